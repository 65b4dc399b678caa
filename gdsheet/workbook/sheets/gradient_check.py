"""The gradient beside a finite-difference estimate, on Inspect."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from gdsheet.algebra.expression import Expr, Kind, Sym, call, substitute
from gdsheet.algebra.simplify import mul
from gdsheet.descent.problem import Problem
from gdsheet.descent.recipe import COUNTED, LOSS, ROW_LOSS, Recipe
from gdsheet.workbook import formulas as f
from gdsheet.workbook.appearance import highlight
from gdsheet.workbook.columns import Scope
from gdsheet.workbook.draft import Draft, of
from gdsheet.workbook.grid import Sheet
from gdsheet.workbook.live import Ref, down
from gdsheet.workbook.sheets.workings import Workings
from gdsheet.workbook.styles import BAD, HEADING, LABEL, NUMBER, PLAIN, SECTION, Role, Style
from gdsheet.workbook.sums import OverRows

_HEADINGS = ("parameter", "gradient", "estimate", "agrees", "nudge", "up", "down")
_NAME, _GRADIENT, _ESTIMATE, _AGREES, _NUDGE, _UP, _DOWN = range(len(_HEADINGS))
WIDTH = len(_HEADINGS)
# A nudge shows only from the fifth digit on.
_ALL_DIGITS = NUMBER.but(tidy=False, format="[<0.01]0.000000E+00;[<100000]0.0000000;0.000000E+00")
# `verify` allows these cells more rounding, as they divide a tiny difference by a tiny step.
ESTIMATES = "finite_differences"


def height(problem: Problem) -> int:
    return len(problem.free) + 4


@dataclass(frozen=True)
class Check:
    draft: Draft
    sheet: Sheet
    top: int
    left: int
    block: Scope  # the cells of the shown step
    at_shown_step: Callable[[Sym], Expr]
    descent: Mapping[Sym, Ref]

    def over_rows(self, inlined: Mapping[Sym, Expr], recipe: Recipe) -> Ref:
        """Nudges each parameter inside a one-cell loss over the block's rows."""
        free = self.draft.problem.free
        scope = {symbol: cells.whole if _is_column(cells) else cells for symbol, cells in self.block.items()}
        sums = OverRows(inlined, scope)

        def loss_at(point: Mapping[Sym, Expr]) -> Expr:
            return substitute(recipe.loss_of(sums.row_loss(point)), scope)

        nudges = self._put_frame("check.title")
        gradients = {p: substitute(recipe.gradient_of(f.total(scope[of(Kind.TERM, p)])), scope) for p in free}
        ups, downs = ({p: loss_at({p: move(scope[p], nudges[p])}) for p in free} for move in _MOVES)
        return self._put_verdict(loss_at({}), gradients, nudges, ups, downs)

    def for_one_row(self, row: Scope, block: Scope, workings: Workings) -> Ref:
        """A network does not fit into one cell, so each nudge gets a forward pass of its own on Workings."""
        free, recipe = self.draft.problem.free, self.draft.problem.recipe
        nudges = self._put_frame("check.title_row")
        table = workings.table("nudged", 3 * len(free))
        labels = [f"{parameter.name}{change}" for change in ("", " + h", " − h") for parameter in free]
        table.add(self.draft.say("check.parameter"), np.array(labels, dtype=object), LABEL)
        values = table.add_cells(
            self.draft.say("exact.value"),
            [block[p] for p in free] + [move(block[p], nudges[p]) for move in _MOVES for p in free],
        )
        passes = np.arange(3 * len(free))
        point = {
            p: values[np.where(passes % len(free) == place, passes, place)].fixed
            for place, p in enumerate(free)
        }
        given = {
            column.symbol: table.add(column.heading, row[column.symbol])
            for column in self.draft.words.given(recipe)
        }
        losses = table.work_out(list(recipe.scoring), {**self.draft.scope, **given, **point})[ROW_LOSS]
        counted = row.get(COUNTED, 1)
        ups, downs = (
            {p: mul(counted, losses.at(first + place)) for place, p in enumerate(free)}
            for first in (len(free), 2 * len(free))
        )
        gradients = {p: mul(recipe.gain, row[of(Kind.TERM, p)]) for p in free}
        return self._put_verdict(mul(counted, losses.at(0)), gradients, nudges, ups, downs)

    def _put(self, parameter: Sym, column: int, content: object, style: Style = NUMBER) -> Ref:
        row = self.top + 2 + self.draft.problem.free.index(parameter)
        return self.sheet.put(row, self.left + column, content, style)

    def _put_frame(self, title: str) -> dict[Sym, Ref]:
        say = self.draft.say
        self.sheet.band(self.top, self.left, self.left + WIDTH - 1, say(title), SECTION)
        for place, key in enumerate(_HEADINGS, self.left):
            self.sheet.widen(place, say(f"check.{key}"))
            self.sheet.put(self.top + 1, place, say(f"check.{key}"), HEADING)
        for place in (_UP, _DOWN):
            self.sheet.widen(self.left + place, "0" * 13)
        nudges = {}
        for parameter, size in natural_sizes(self.draft.problem).items():
            self.sheet.widen(self.left, parameter.name)
            self._put(parameter, _NAME, parameter.name, LABEL)
            nudges[parameter] = self._put(
                parameter, _NUDGE, 1e-5 * call("max", call("abs", self.block[parameter]), size)
            )
        return nudges

    def _put_verdict(
        self,
        loss: Expr,
        gradients: Mapping[Sym, Expr],
        nudges: Mapping[Sym, Ref],
        ups: Mapping[Sym, Expr],
        downs: Mapping[Sym, Expr],
    ) -> Ref:
        say, last = self.draft.say, self.top + 2 + len(gradients)
        self.sheet.put(last, self.left + _UP, say("check.loss"), LABEL)
        level = self.sheet.put(last, self.left + _DOWN, loss, _ALL_DIGITS).fixed
        rounding = 1e-13 * (level + self.descent[LOSS].at(0))
        estimates, agreements = [], []
        for parameter, nudge in nudges.items():
            gradient = self._put(parameter, _GRADIENT, gradients[parameter], Role.GRADIENT.strong)
            up, below = (
                self._put(parameter, _UP, ups[parameter], _ALL_DIGITS),
                self._put(parameter, _DOWN, downs[parameter], _ALL_DIGITS),
            )
            estimate = self._put(parameter, _ESTIMATE, (up - below) / (2 * nudge), Role.GRADIENT.cell)
            # The two one-sided slopes lie this far either side of the estimate: far apart at a ReLU's kink.
            bend = call("abs", up - 2 * level + below) / (2 * nudge)
            between = f.at_most(
                call("abs", gradient - estimate),
                1.01 * bend + 1e-6 * call("abs", gradient) + rounding / nudge,
            )
            here, there = (
                self.block[of(Kind.GRADIENT, parameter)].at(0),
                self.at_shown_step(of(Kind.GRADIENT, parameter)),
            )
            as_used = f.at_most(call("abs", here - there), 1e-6 * call("abs", here) + rounding / nudge)
            estimates.append(estimate)
            agreements.append(self._put(parameter, _AGREES, f.holds(f.all_(between, as_used)), LABEL))
        self.draft.book.define(ESTIMATES, down(estimates))
        self.sheet.put(last, self.left + _ESTIMATE, say("check.all"), LABEL)
        passed = f.holds(f.equal(f.count_true(down(agreements)), len(agreements)))
        cell = self.sheet.put(last, self.left + _AGREES, passed, PLAIN.but(bold=True, align="right"))
        column = replace(agreements[0], end=(last, cell.column))
        highlight(self.sheet, column, f"NOT({agreements[0].spell(self.sheet.name)})", fill=BAD)
        return cell


_MOVES: tuple[Callable[[Expr, Expr], Expr], ...] = (lambda value, h: value + h, lambda value, h: value - h)


def _is_column(cells: object) -> bool:
    return isinstance(cells, Ref) and np.ndim(cells.row) > 0


def natural_sizes(problem: Problem) -> dict[Sym, float]:
    """For each parameter, the power of ten by which it would have to change to change the fit entirely."""
    if problem.design is None:
        widest = max(
            (float(np.abs(problem.columns[symbol]).max()) for symbol in problem.model.inputs), default=1.0
        )
        sizes = np.full(len(problem.free), 1 / max(1.0, widest / 10))
    else:
        with np.errstate(all="ignore"):
            *inputs, goal = np.abs(problem.design.matrix(problem.known())).max(axis=0)
            sizes = np.nan_to_num(goal / np.array(inputs), nan=1.0, posinf=1.0)
    return {
        p: float(f"1e{np.floor(np.log10(size or 1.0)):.0f}")
        for p, size in zip(problem.free, sizes, strict=True)
    }
