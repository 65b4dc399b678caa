"""The gradient beside a finite-difference estimate, on Inspect."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from gdsheet.algebra.axes import member, of
from gdsheet.algebra.expression import Expr, Kind, Sym, call
from gdsheet.algebra.logic import all_of, at_most, equal, holds
from gdsheet.algebra.simplify import mul
from gdsheet.methods.optimizers import GRADIENT
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import ROW_LOSS
from gdsheet.program.thinning import spread_out
from gdsheet.workbook import formulas as f
from gdsheet.workbook.arrays.passes import put_losses
from gdsheet.workbook.cells import Cell, Cells, Scope
from gdsheet.workbook.layout import Heading, Stack, area
from gdsheet.workbook.rows import RowSet, add_rows
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.styles import BAD, LABEL, NUMBER, PLAIN, SECTION, Role
from gdsheet.workbook.sums import InOneCell
from gdsheet.workbook.xlsx.appearance import highlight

_COLUMNS = ("parameter", "gradient", "estimate", "agrees", "nudge", "up", "down")
# A nudge shows only from the fifth digit on.
_ALL_DIGITS = NUMBER.but(tidy=False, format="[<0.01]0.000000E+00;[<100000]0.0000000;0.000000E+00")
# `verify` allows these cells more rounding, as they divide a tiny difference by a tiny step.
ESTIMATES = "finite_differences"
_BUDGET = 60_000  # cells
_PIECE = 5000  # rows

Used = Mapping[Sym, tuple[Expr, Expr]]  # each gradient as Inspect works it out, and as the descent used it


class Check:
    """Takes its place on the sheet at once, and is filled when the shown step has been worked out."""

    def __init__(self, setup: Setup, stack: Stack, *, of_one_row: bool) -> None:
        self.setup, self.stack, self.free = (
            setup,
            stack,
            _checked(setup) if of_one_row else setup.problem.free,
        )
        stack.line().band(
            setup.say("check.title_row" if of_one_row else "check.title"), SECTION, len(_COLUMNS)
        )
        listing = stack.listing(len(self.free))
        headings = [
            Heading(setup.say(f"check.{key}"), width=16 if key in ("up", "down") else None)
            for key in _COLUMNS
        ]
        self.places = dict(zip(_COLUMNS, listing.reserve(headings), strict=True))
        self.foot = stack.rows(1)

    def over_rows(self, rows: RowSet, scope: Scope, used: Used, first_loss: Expr) -> Cell:
        """Over the block's rows."""
        setup, recipe = self.setup, self.setup.recipe
        assert setup.plan.inlined
        sums = InOneCell(setup.plan.inlined, rows, scope, not setup.problem.is_least_squares)

        def loss_at(point: Scope) -> Expr:
            return setup.objective.loss(sums.losses(point), {**scope, **point})

        gradients = [rows.summed(recipe.totals[member(GRADIENT, p)], scope) for p in self.free]
        return self.of_loss(loss_at, gradients, scope, used, first_loss)

    def of_loss(
        self,
        loss_at: Callable[[Scope], Expr],
        gradients: Sequence[Expr],
        scope: Scope,
        used: Used,
        first_loss: Expr,
    ) -> Cell:
        """Nudges each parameter inside a loss that fits into one cell."""
        nudges = self._put_nudges(scope)
        moved = [
            [loss_at({p: value}) for p, value in zip(self.free, each, strict=True)]
            for each in self._moved(scope, nudges)
        ]
        return self._put_outcome(loss_at({}), gradients, nudges, moved, used, first_loss)

    def for_one_row(self, row: Scope, used: Used, first_loss: Expr) -> Cell:
        """A network does not fit into one cell, so each nudge gets a forward pass of its own on Workings."""
        setup, free, count = self.setup, self.free, len(self.free)
        nudges, every = self._put_nudges(row), setup.problem.free
        names = [p.name for p in every] + [p.name + change for change in (" + h", " − h") for p in free]
        table = setup.table("nudges", len(names))
        table.name(setup.say("check.parameter"), names)
        ups, downs = self._moved(row, nudges)
        values = table.column(setup.say("workings.value")).put_each([*(row[p] for p in every), *ups, *downs])
        # The last pass nudges nothing.
        passes = np.arange(2 * count + 1)[:, None]
        nudged = np.array([*map(every.index, free)] * 2 + [-1])[:, None]
        point = {
            p: values[np.where(nudged == place, len(every) + passes, place)].fixed
            for place, p in enumerate(every)
        }
        listing = setup.table("nudged", (len(passes), 1))
        listing.name(setup.say("check.parameter"), [*names[len(every) :], ""])
        data = add_rows(
            setup.table("checked_row", 1),
            [setup.words.column(s) for s in setup.problem.columns if s in row],
            row,
        )
        given = {**setup.scope, **{symbol: cells.at(0) for symbol, cells in data.items()}, **point}
        losses = put_losses(setup, listing, "nudged", given)[ROW_LOSS]
        moved = [[losses.at(first + place) for place in range(count)] for first in (0, count)]
        gradients = [mul(setup.recipe.gain, row[of(Kind.TERM, p)]) for p in free]
        return self._put_outcome(losses.at(-1), gradients, nudges, moved, used, first_loss)

    def _put_nudges(self, scope: Scope) -> Cells:
        names = [self.setup.words.parameter(parameter) for parameter in self.free]
        self.stack.sheet.widen(self.places["parameter"].column, max(names, key=len))
        self.places["parameter"].put(np.array(names, dtype=object), LABEL)
        sizes = natural_sizes(self.setup.problem)
        return self.places["nudge"].put_each(
            [1e-5 * call("max", call("abs", scope[p]), sizes[p]) for p in self.free]
        )

    def _moved(self, scope: Scope, nudges: Cells) -> tuple[list[Expr], list[Expr]]:
        pairs = [(scope[parameter], nudges.at(place).loose) for place, parameter in enumerate(self.free)]
        return [value + h for value, h in pairs], [value - h for value, h in pairs]

    def _put_outcome(
        self,
        loss: Expr,
        gradients: Sequence[Expr],
        nudge: Cells,
        moved: Sequence[Sequence[Expr]],
        used: Used,
        first_loss: Expr,
    ) -> Cell:
        say, places = self.setup.say, self.places
        foot = {key: each.on(self.foot).at(0) for key, each in places.items()}
        foot["up"].put(say("check.loss"), LABEL)
        level = foot["down"].put(loss, _ALL_DIGITS).fixed
        gradient = places["gradient"].put_each(gradients, Role.GRADIENT.strong)
        up, down = (
            places["up"].put_each(moved[0], _ALL_DIGITS),
            places["down"].put_each(moved[1], _ALL_DIGITS),
        )
        self.estimates = estimate = places["estimate"].put((up - down) / (2 * nudge), Role.GRADIENT.cell)
        self.setup.book.define(ESTIMATES, estimate.whole)

        def agrees(place: int, here: Expr, there: Expr) -> Expr:
            g, e, u, d, h = (cells.at(place).loose for cells in (gradient, estimate, up, down, nudge))
            rounding = 1e-13 * (call("abs", level) + call("abs", first_loss)) / h
            # The two one-sided slopes lie this far either side of the estimate: far apart at a ReLU's kink.
            bend = call("abs", u - 2 * level + d) / (2 * h)
            between = at_most(call("abs", g - e), 1.01 * bend + 1e-6 * call("abs", g) + rounding)
            return holds(
                all_of(between, at_most(call("abs", here - there), 1e-6 * call("abs", here) + rounding))
            )

        agreed = places["agrees"].put_each(
            [agrees(place, *used[p]) for place, p in enumerate(self.free)], LABEL
        )
        foot["estimate"].put(say("check.all"), LABEL)
        passed = holds(equal(f.count_true(agreed.whole), len(self.free)))
        column = area(places["agrees"], places["agrees"].on(self.foot))
        highlight(self.stack.sheet, column, f"NOT({agreed.at(0).local})", fill=BAD)
        self.passed = foot["agrees"].put(passed, PLAIN.but(bold=True, align="right")).fixed
        return self.passed


def _checked(setup: Setup) -> list[Sym]:
    """Each takes two forward passes, so of a large network an even spread has to do."""
    free = setup.problem.free
    return [free[place] for place in spread_out(len(free), max(12, _BUDGET // (2 * setup.plan.one_pass)))]


def natural_sizes(problem: Problem) -> dict[Sym, float]:
    """For each parameter, the power of ten by which it would have to change to change the fit entirely."""
    if problem.design is None:
        widest = max(
            (float(np.abs(problem.columns[symbol]).max()) for symbol in problem.model.inputs), default=1.0
        )
        sizes = np.full(len(problem.free), 1 / max(1.0, widest / 10))
    else:
        with np.errstate(all="ignore"):
            # A piece at a time, as a softmax's matrix repeats the table for every class.
            pieces = (
                slice(first, min(first + _PIECE, problem.rows)) for first in range(0, problem.rows, _PIECE)
            )
            tops = [np.abs(problem.design.matrix(problem.known(rows))).max(axis=0) for rows in pieces]
            *inputs, goal = np.max(tops, axis=0)
            sizes = np.nan_to_num(goal / np.array(inputs), nan=1.0, posinf=1.0)
    return {
        p: float(f"1e{np.floor(np.log10(size or 1.0)):.0f}")
        for p, size in zip(problem.free, sizes, strict=True)
    }
