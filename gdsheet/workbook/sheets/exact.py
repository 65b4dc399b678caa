"""Exact: the optimum without descent, by Cholesky's method in ordinary cells.

LINEST would be shorter, but it cannot pass over unused rows, and programs differ on collinear inputs.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gdsheet.algebra.expression import ONE, ZERO, Expr, Kind, Sym, call, substitute
from gdsheet.algebra.simplify import add, mul, neg
from gdsheet.descent.linear import CONSTANT, DEPENDENT
from gdsheet.descent.recipe import COUNTED, ROWS
from gdsheet.workbook import formulas as f
from gdsheet.workbook.draft import Draft, Point
from gdsheet.workbook.grid import Sheet
from gdsheet.workbook.live import Ref, across, down
from gdsheet.workbook.plan import SHOWN
from gdsheet.workbook.sheets.data import DataCells
from gdsheet.workbook.styles import HEADING, LABEL, NUMBER, SECTION, Role
from gdsheet.workbook.sums import Products

_ITERATIONS = 25
Matrix = list[list[Any]]


@dataclass(frozen=True)
class ExactCells:
    parameters: Mapping[Sym, Expr]  # in the units descended in
    loss: Expr | None = None
    products: Products | None = None
    rest: Products | None = None  # over the rows that a long table's blocks do not show
    curvature: Expr | None = None  # the steepest


class _Solver:
    """Solves (Xᵀ W X) θ = Xᵀ W goal. Columns are centred first, which keeps the digits of the others."""

    def __init__(
        self, draft: Draft, sheet: Sheet, data: DataCells, weights: Sequence[Expr], goals: Sequence[Expr]
    ) -> None:
        design = draft.problem.design
        assert design
        self.draft, self.sheet, self.say, self.design = draft, sheet, draft.say, design
        self.scope = {**draft.scope, **data.ranges}
        self.weights = weights
        self.free = draft.problem.free
        self.names = [*(parameter.name for parameter in self.free), self.say("exact.target")]
        # For each output, a column per parameter and then the goal.
        self.columns = [[*form.inputs.values(), goal] for form, goal in zip(design.forms, goals, strict=True)]
        self.intercept = self.free.index(design.intercept) if design.intercept else None
        self.order = [index for index in range(len(self.names)) if index != self.intercept]
        self.row = 3

    def table(self, key: str, rows: Sequence[str], columns: Sequence[str]) -> int:
        """Labels a matrix, and gives its first row."""
        self.sheet.put(self.row + 1, 1, self.say(f"exact.{key}"), SECTION.but(line=""))
        for place, name in enumerate(columns, 2):
            self.sheet.heading(self.row + 2, place, name, HEADING)
        for row, name in enumerate(rows, self.row + 3):
            self.sheet.widen(1, name)
            self.sheet.put(row, 1, name, LABEL)
        first, self.row = self.row + 3, self.row + 3 + len(rows)
        return first

    def summed(
        self, term: Callable[[Sequence[Expr], Expr], Expr], scope: Mapping[Sym, Any] | None = None
    ) -> Expr:
        terms = [term(columns, weight) for columns, weight in zip(self.columns, self.weights, strict=True)]
        return add(*(f.total(substitute(each, scope or self.scope)) for each in terms if each != ZERO))

    def centre(self) -> None:
        self.means: list[Expr] = [ZERO] * len(self.names)
        if self.intercept is None:
            return
        row = self.table(
            "means",
            [self.say("data_sheet.mean")],
            [*(self.names[i] for i in self.order), self.say("exact.weight")],
        )
        weight = self.summed(lambda _, w: mul(w, ONE))
        self.weight = self.sheet.put(row, len(self.order) + 2, weight, NUMBER).fixed
        for place, i in enumerate(self.order, 2):
            mean = self.summed(lambda x, w, i=i: mul(w, x[i])) / self.weight  # type: ignore[misc]
            self.means[i] = self.sheet.put(row, place, mean, NUMBER).fixed

    def centred_product(self, i: int, j: int) -> Expr:
        def term(x: Sequence[Expr], weight: Expr) -> Expr:
            a, b = (add(x[k], neg(self.means[k])) for k in (i, j))
            return mul(weight, a, b)

        return self.summed(term)

    def solve(self) -> tuple[dict[Sym, Expr], Expr]:
        """The solution, and the weighted sum of squares that it leaves."""
        sheet, order = self.sheet, self.order
        names = [self.names[i] for i in order]
        self.centre()
        top = self.table("products", names, names)
        self.centred = [
            [
                sheet.put(top + a, 2 + b, self.centred_product(i, j), NUMBER)
                for b, j in enumerate(order[: a + 1])
            ]
            for a, i in enumerate(order)
        ]
        top = self.table("factor", names, names)
        factor: Matrix = []
        for a, products in enumerate(self.centred):
            factor.append([])
            for b, product in enumerate(products):
                left = product - f.total(across(factor[a][:b]), across(factor[b][:b])) if b else product
                if a == b:
                    # What is left of a column that the earlier ones explain is rounding noise.
                    noise = 10 * DEPENDENT**2 * product
                    if self.intercept is not None:
                        noise += CONSTANT**2 * self.weight * self.means[order[a]] ** 2
                    entry = f.if_(f.above(left, noise), call("sqrt", left), 0)
                else:
                    entry = f.if_(f.above(factor[b][b], 0), left / factor[b][b], 0)
                factor[a].append(sheet.put(top + a, 2 + b, entry, NUMBER))
        return self.substitute_back(factor), factor[-1][-1] ** 2

    def substitute_back(self, factor: Matrix) -> dict[Sym, Expr]:
        slopes = self.order[:-1]
        listed = [*slopes, *[self.intercept] * (self.intercept is not None)]
        top = self.table(
            "solution", [self.names[i] for i in listed if i is not None], [self.say("exact.value")]
        )
        found: list[Ref] = []
        for a in reversed(range(len(slopes))):
            later = [row[a] for row in factor[a + 1 : -1]]
            left = factor[-1][a] - f.total(down(later), down(found)) if found else factor[-1][a]
            entry = f.if_(f.above(factor[a][a], 0), left / factor[a][a], 0)
            found.insert(0, self.sheet.put(top + a, 2, entry, Role.PARAMETER.strong).fixed)
        solution: dict[Sym, Expr] = {self.free[i]: cell for i, cell in zip(slopes, found, strict=True)}
        if self.intercept is not None:
            shifts = [neg(self.means[i] * cell) for i, cell in zip(slopes, found, strict=True)]
            intercept = self.sheet.put(
                top + len(slopes), 2, add(self.means[-1], *shifts), Role.PARAMETER.strong
            )
            solution[self.free[self.intercept]] = intercept.fixed
        return solution

    def matrix(self, key: str, entry: Callable[[int, int], Expr]) -> Matrix:
        """A symmetric matrix over the parameters and the goal, of which only half is worked out."""
        top, size = self.table(key, self.names, self.names), range(len(self.names))
        lower = {
            (i, j): self.sheet.put(top + i, 2 + j, entry(i, j), NUMBER) for i in size for j in size if j <= i
        }
        return [
            [lower[i, j] if j <= i else self.sheet.put(top + i, 2 + j, lower[j, i], NUMBER) for j in size]
            for i in size
        ]

    def raw_product(self, i: int, j: int) -> Expr:
        if self.intercept is None:
            return self.centred[i][j]
        shift = mul(self.weight, *(self.means[k] for k in (i, j) if k != self.intercept))
        if self.intercept in (i, j):
            return shift
        return self.centred[self.order.index(i)][self.order.index(j)] + shift

    def steepest(self, products: Matrix) -> Expr:
        """The largest eigenvalue of XᵀX, by multiplying a guess by it again and again."""
        rows = [across(row[:-1]).fixed for row in products[:-1]]
        matrix = np.array([row.value for row in rows])
        with np.errstate(all="ignore"):
            # Today's answer is the best guess. The nudge gives it a part along every other direction too.
            direction = np.linalg.eigh(np.nan_to_num(matrix))[1][:, -1]
            guesses = [
                np.round(direction * np.sign(direction.sum() or 1) + 0.03 / np.arange(1, len(rows) + 1), 3)
            ]
            for _ in range(_ITERATIONS):
                guesses.append(matrix @ guesses[-1] / np.linalg.norm(guesses[-1]))
        top = self.table("curvature", [self.say("exact.guess")], [*self.names[:-1], self.say("exact.length")])
        numbers = top + np.arange(len(guesses))[:, None]
        self.row = top + len(guesses)
        vectors = Ref(self.sheet.name, numbers, 2, np.array(guesses), (numbers, 1 + len(rows)))
        lengths = self.sheet.put(numbers, 2 + len(rows), call("sqrt", f.total(vectors, vectors)), NUMBER)
        earlier, later = numbers[:-1], numbers[1:]
        previous = Ref(self.sheet.name, earlier, 2, vectors.value[:-1], (earlier, 1 + len(rows))).fixed
        for place, row in enumerate(rows, 2):
            self.sheet.put(top, place, guesses[0][place - 2], NUMBER)
            self.sheet.put(later, place, f.total(row, previous) / lengths[:-1].fixed, NUMBER)
        return lengths.at(-1)


def write_least_squares(draft: Draft, sheet: Sheet, data: DataCells) -> ExactCells:
    problem, recipe = draft.problem, draft.recipe
    assert problem.design
    forms = problem.design.forms
    weight = COUNTED if COUNTED in data.ranges else mul()
    solver = _Solver(draft, sheet, data, [weight] * len(forms), [form.goal for form in forms])
    solution, squares = solver.solve()
    products = solver.matrix("raw", solver.raw_product)
    rest = None
    if draft.plan.inspected_rows < draft.plan.batch_rows:
        shown = {**draft.scope, **{symbol: cells[:SHOWN].whole for symbol, cells in data.columns.items()}}

        def remainder(i: int, j: int) -> Expr:
            return add(products[i][j], neg(solver.summed(lambda x, w: mul(w, x[i], x[j]), shown)))

        rest = Products(problem.free, solver.matrix("rest", remainder), recipe.gain)
    curvature = None
    if draft.run.stable_rate:
        curvature = substitute(recipe.gradient_of(solver.steepest(products)), draft.scope)
    sheet.introduce(draft.say("exact.title"), draft.say("exact.explanation"))
    loss = substitute(recipe.loss_of_squares(squares), {ROWS: draft.scope[ROWS]})
    return ExactCells(solution, loss, Products(problem.free, products, recipe.gain), rest, curvature)


def write_newton_step(
    draft: Draft, sheet: Sheet, data: DataCells, final: Point, rows: Mapping[Sym, Ref]
) -> ExactCells:
    """A logistic model has no formula for its optimum, but from close by one Newton step lands on it."""
    weights, goals = [], []
    for prediction in draft.problem.model.predictions:
        chance, residual = (
            rows[symbol][: draft.plan.rows].whole
            for symbol in (prediction, Sym(Kind.RESIDUAL, prediction.name))
        )
        # The floor keeps a row whose probability has rounded to 0 or 1 from dividing by 0.
        slope = chance * (1 - chance) + 1e-12
        weights.append(slope * COUNTED if COUNTED in data.ranges else slope)
        goals.append(-residual / slope)
    correction, _ = _Solver(draft, sheet, data, weights, goals).solve()
    sheet.introduce(draft.say("exact.newton_title"), draft.say("exact.newton_explanation"))
    return ExactCells({parameter: final[parameter] + correction[parameter] for parameter in final})
