"""Exact: the optimum without descent, by one step of Newton's method from a guess.

On a bowl that step lands on the bottom from anywhere, so the guess is the answer found at build time and the
step corrects it for edits. A logistic loss is a bowl only close by, so there the guess is the last step.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from gdsheet.algebra.axes import member
from gdsheet.algebra.expression import UNIT, Expr, Sym, call, substitute
from gdsheet.algebra.logic import all_of, at_most, holds
from gdsheet.algebra.simplify import add, mul
from gdsheet.methods.constants import L2
from gdsheet.program.convergence import EXACT, LOWEST_LOSS, STEEPEST, by_least_squares
from gdsheet.program.ranges import matrix_form
from gdsheet.workbook import formulas as f
from gdsheet.workbook.cells import Area, Cell, Cells, Scope, joined, side_by_side
from gdsheet.workbook.layout import Heading, Listing, Stack, put_across, put_matrix
from gdsheet.workbook.rows import Placed, RowSet
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets.readings import Readings
from gdsheet.workbook.styles import LABEL, NUMBER, WITHHELD, Role, Style
from gdsheet.workbook.sums import ByMatrix, FromProducts

_ROUNDS = 60
# Solving loses about as many digits as this has, which leaves six of a spreadsheet's fifteen.
_WORST_CONDITION = 1e9


class ExactSheet:
    def __init__(self, setup: Setup, readings: Readings) -> None:
        self.landscape = setup.run.landscape.rival or setup.run.landscape
        self.problem = problem = self.landscape.problem
        assert problem.design
        self.setup, self.say, self.readings = setup, setup.say, readings
        self.free, self.design, self.recipe = problem.free, problem.design, problem.recipe
        self.stack = Stack(setup.tabs["exact"])
        key = "exact" if problem.is_least_squares else "exact.newton"
        key = "exact.rival" if setup.run.landscape.rival else key
        self.stack.title(self.say(f"{key}.title"), self.say(f"{key}.explanation"))
        self._products: dict[int | None, FromProducts] = {}

    def products(self, rows: slice) -> FromProducts:
        """XᵀX, Xᵀy and yᵀy over these rows."""
        if rows.start not in self._products:
            chosen, scope, forms = self.readings.rows(rows), self.setup.scope, self.design.forms
            inputs = self._put_curvature(self._key_of(rows), rows, [UNIT] * len(forms))
            goals = (chosen.weighted(chosen.over_ranges(form.goal, scope)) for form in forms)
            crossed = self._put_line("goals", add(*map(f.column_products, goals, self._matrices(rows))))
            squares = add(*(chosen.total(form.goal * form.goal, scope) for form in forms))
            squared = self.stack.field(self.say("exact.goal_squares"), squares)
            self._products[rows.start] = FromProducts(inputs, crossed, squared, self.recipe.gain)
        return self._products[rows.start]

    def solve(self, final: Mapping[Sym, Cell], last_rows: Placed) -> Scope:
        """The landmarks that the verdict needs. `last_rows` are every row's numbers at the last step."""
        setup, training = self.setup, self.readings.training
        form = matrix_form(self.recipe, self.design)
        assert form
        sums = self.readings.by_matrix(form, training)
        if not self.problem.is_least_squares:
            chances = map(RowSet.of(last_rows, training).range_of, setup.problem.model.predictions)
            curvature = self._put_curvature("newton.curvature", training, [p * (1 - p) for p in chances])
            return self._named(self._put_step(self._stiffened(curvature), list(final.values()), sums, None))
        assert self.landscape.exact is not None
        products = self.products(training)
        curvature = self._stiffened(products.inputs)
        best = self._put_step(curvature, self.landscape.exact.tolist(), sums, products)
        if self.recipe.penalised:
            best = self._put_line("for_penalty", [self._at_this_penalty(cell) for cell in best])
        point = dict(zip(self.free, best, strict=True))
        if self.landscape is not setup.run.landscape:
            return {by_least_squares(parameter): cell for parameter, cell in point.items()}
        loss = setup.objective.loss(sums.losses(point), {**setup.scope, **point})
        found = self._named(best) | {LOWEST_LOSS: self.stack.field(self.say("quantity.lowest_loss"), loss)}
        if setup.run.verdict.has_limit:
            steepest = self._put_steepest(side_by_side([column.whole for column in curvature]))
            found[STEEPEST] = substitute(self.recipe.scaled_sum(self._at_this_penalty(steepest)), setup.scope)
        return found

    def _at_this_penalty(self, cell: Cell) -> Expr:
        """It names the penalty itself, so that LibreOffice follows an edit before it has drawn a sheet."""
        if not self.recipe.penalised:
            return cell
        return f.formula("IF(COUNT({})>=0,{})", self.setup.scope[L2], cell, value=cell.value)

    def _key_of(self, rows: slice) -> str:
        return "products" if rows.start is None else "tested" if rows == self.problem.test_rows else "rest"

    @cached_property
    def _stiffness(self) -> Cell:
        formula = substitute(2 * L2 / self.recipe.factor, self.setup.scope)
        self.stack.line()
        return self.stack.field(self.say("exact.stiffness"), formula)

    def _stiffened(self, curvature: Sequence[Cells]) -> Sequence[Cells]:
        """With the penalty's curvature added to each weight's own."""
        if not self.recipe.penalised:
            return curvature
        stiffness, listing = self._stiffness, self._table("penalised", len(self.free))
        listing.name("", [parameter.name for parameter in self.free])
        columns = []
        for place, (places, cells) in enumerate(zip(listing.reserve(self._headings), curvature, strict=True)):
            stiff = (np.arange(len(self.free)) == place) & (self.free[place] in self.recipe.penalised)
            parts = places.put(cells, where=~stiff), places.put(cells + stiffness, where=stiff)
            columns.append(places.holding(parts[0].value + parts[1].value))
        return columns

    def _named(self, cells: Sequence[Cell]) -> Scope:
        return {member(EXACT, parameter): cell for parameter, cell in zip(self.free, cells, strict=True)}

    def _matrices(self, rows: slice) -> list[Expr]:
        return [self.readings.matrix(tuple(form.inputs.values()), rows) for form in self.design.forms]

    def _table(self, key: str, shape: int | tuple[int, int]) -> Listing:
        self.stack.caption(self.say(f"exact.{key}"))
        return self.stack.listing(shape)

    @property
    def _headings(self) -> list[Heading]:
        return [Heading(parameter.name) for parameter in self.free]

    def _put_curvature(self, key: str, rows: slice, weights: Sequence[Expr]) -> Sequence[Cells]:
        listing, chosen = self._table(key, len(self.free)), self.readings.rows(rows)
        listing.name("", [parameter.name for parameter in self.free])
        pairs = zip(self._matrices(rows), weights, strict=True)
        products = (
            f.column_products(chosen.weighted(mul(matrix, weight)), matrix) for matrix, weight in pairs
        )
        return put_matrix(listing.reserve(self._headings), add(*products))

    def _put_line(
        self, key: str, content: Expr | Sequence[Expr | float], style: Style = NUMBER
    ) -> list[Cell]:
        """One formula for all parameters, or one for each."""
        places = self.stack.strip(self.say(f"exact.{key}"), len(self.free))
        if isinstance(content, Expr):
            return [cells.at(0) for cells in put_across(places, content, style)]
        return [each.at(0).put(item, style).fixed for each, item in zip(places, content, strict=True)]

    def _put_step(
        self,
        curvature: Sequence[Cells],
        guesses: Sequence[Expr | float],
        sums: ByMatrix,
        products: FromProducts | None,
    ) -> list[Cell]:
        heads = self._table("step", 0)
        heads.next()
        heads.reserve(self._headings)
        guess = self._put_line("guess" if products else "newton.guess", guesses)
        places = dict(zip(self.free, self.stack.strip(self.say("exact.pull"), len(self.free)), strict=True))
        point = dict(zip(self.free, guess, strict=True))
        pull = joined(
            [
                cells.at(0)
                for parameters, summed in sums.terms(point)
                for cells in put_across([places[parameter] for parameter in parameters], summed, NUMBER)
            ]
        )
        if self.recipe.penalised:
            weights = self.setup.objective.weights_among(self.free, point)
            pull = joined(self._put_line("penalised_pull", pull + self._stiffness * weights))
        lengths = [call("sqrt", column.at(place)) + 1e-300 for place, column in enumerate(curvature)]
        sizes = joined(self._put_line("size", lengths))
        inverse = f.inverse(side_by_side([column.whole for column in curvature]), sizes)
        solvable = self.stack.field(
            self.say("exact.solvable"), holds(at_most(f.norm(inverse), _WORST_CONDITION)), LABEL
        )
        otherwise: f.Argument = WITHHELD
        if products and not solvable.value:
            otherwise = f.either(self._put_unchanged(products, sizes), joined(guess), WITHHELD)
        answer = f.either(solvable, joined(guess) - f.times(pull / sizes, inverse) / sizes, otherwise)
        return self._put_line("answer", answer, Role.PARAMETER.strong)

    def _put_unchanged(self, products: FromProducts, sizes: Area) -> Cell:
        """A table too near collinear to solve here keeps the stored answer until it is edited."""
        goals = joined(products.goals)
        old_goals = joined(self._put_line("stored_goals", goals.value.tolist()))
        old_sizes = joined(self._put_line("stored_size", sizes.value.tolist()))
        allowed = 1e-12 * len(self.free)
        same = all_of(
            at_most(
                f.total(call("abs", goals - old_goals) / sizes), allowed * call("sqrt", products.goal_squares)
            ),
            at_most(f.total(call("abs", sizes - old_sizes) / sizes), allowed),
        )
        return self.stack.field(self.say("exact.unchanged"), holds(same), LABEL)

    def _put_steepest(self, matrix: Area) -> Cell:
        """The largest eigenvalue, by multiplying a guess by the matrix again and again."""
        with np.errstate(all="ignore"):
            # Today's answer is the best guess. The nudge gives it a part along every other direction too.
            nudge = 1 / np.arange(1, len(matrix.value) + 1) ** 0.5
            sizes, directions = np.linalg.eigh(np.nan_to_num(matrix.value))
            # As a projection, it depends neither on an eigenvector's sign nor on the order of tied ones.
            steepest = directions[:, sizes >= sizes[-1] - 1e-9 * abs(sizes[-1])]
            direction = steepest @ (nudge @ steepest)
            guesses = [np.round(direction / (np.linalg.norm(direction) or 1) + 0.01 * nudge**2, 4)]
            for _ in range(_ROUNDS):
                guesses.append(guesses[-1] @ matrix.value / np.linalg.norm(guesses[-1]))
        listing, values = self._table("curvature", (len(guesses), 1)), np.array(guesses)
        listing.next()
        places = listing.reserve(self._headings)
        columns = [each.holding(values[:, place, None]) for place, each in enumerate(places)]
        lengths = listing.add(
            self.say("exact.length"), f.array_entered(call("sqrt", f.total(joined(columns), joined(columns))))
        )
        for each, value in zip(places, values[0].tolist(), strict=True):
            each.at(0).put(value)
        turned = f.times(joined([column[:-1] for column in columns]).fixed, matrix) / lengths[:-1].fixed
        later = listing.rows[1:]
        put_across([each.on(later) for each in places], turned, NUMBER, values[1:])
        return lengths.at(-1)
