"""The shape of an exercise: which of a problem's equations apply at which step and row."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from msgspec import Struct

from gdsheet.algebra.axes import ROW, of, with_sums
from gdsheet.algebra.expression import ONE, Carry, Equation, Expr, Kind, Sym, rewrite, substitute, wrap
from gdsheet.algebra.program import Values
from gdsheet.algebra.simplify import add
from gdsheet.algebra.to_numpy import Array, Numbers
from gdsheet.classroom.papers.paper import Spot
from gdsheet.descent.scheduling import Scheduling
from gdsheet.locales import catalogue
from gdsheet.methods.constants import THRESHOLD
from gdsheet.methods.optimizers import GRADIENT, STEP_NUMBER, STEP_RATE, TIME, UPDATE, Optimizer
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import LOSS, ROW_LOSS, ROWS
from gdsheet.workbook.words import Column, Words

WORKED_ROW, RULES_GIVEN, BLANK_TABLE = 1, 2, 3
_ONCE_A_STEP = (Kind.LOSS, Kind.GRADIENT, Kind.STATE, Kind.UPDATE, Kind.NEXT)


class Outline(Struct, frozen=True, dict=True):
    problem: Problem
    steps: int
    size: int  # data rows in a step
    level: int

    @cached_property
    def words(self) -> Words:
        return Words(self.problem, catalogue(self.problem.settings.lang))

    @cached_property
    def optimizer(self) -> Optimizer:
        return Scheduling(self.problem.settings).optimizer(self.steps)

    @property
    def constants(self) -> dict[Sym, float]:
        """The given numbers that all students share, but for the rate."""
        problem = self.problem
        frozen = {p: value for p, value in problem.start.items() if p not in problem.free}
        dials = {symbol: value for symbol, value in problem.dials.items() if symbol != THRESHOLD}
        return {
            **({ROWS: float(self.size)} if self.size else {}),
            **self.optimizer.constants,
            **dials,
            **frozen,
        }

    def is_worked(self, step: int, row: int) -> bool:
        """The first row is; with no rows the whole first step, if another is left."""
        return self.level == WORKED_ROW and step == 0 and (row == 1 if self.size else self.steps > 1)

    @property
    def rows(self) -> range:
        return range(1, self.size + 1)

    @property
    def batches(self) -> int:
        """How many different sets of rows the steps use."""
        return self.steps if self.problem.batched else 1

    @cached_property
    def data(self) -> list[Sym]:
        return [column.symbol for column in self.words.given if column.symbol != ONE]

    @cached_property
    def givens(self) -> list[Spot]:
        """What may differ between students: the data, row by row, and then the start."""
        data = [
            Spot.of(symbol, batch, row)
            for batch in range(self.batches)
            for row in self.rows
            for symbol in self.data
        ]
        return data + [Spot.of(parameter) for parameter in self.problem.free]

    @cached_property
    def working(self) -> list[Equation]:
        """A row's equations before its terms. The loss is asked for as a whole, so a row's is left out."""
        recipe = self.problem.recipe
        return [*recipe.forward, *recipe.residuals, *recipe.backward]

    @cached_property
    def loss(self) -> Expr:
        recipe = self.problem.recipe
        return substitute(recipe.objective, {ROW_LOSS: recipe.written_loss})

    @property
    def above_loss(self) -> Sym:
        """The column under which the loss stands."""
        return self.problem.recipe.residuals[-1].symbol

    def loss_at(self, point: Mapping[Sym, Array], values: Mapping[Sym, Array]) -> Array:
        """The loss of the first step's rows at other parameters, for many sets of numbers at once."""
        rows = {s: np.stack([values[self.spot(s, 0, row)] for row in self.rows], axis=-1) for s in self.data}
        parameters = {parameter: value[..., None] for parameter, value in point.items()}
        ones = np.ones(self.size)
        given: dict[Sym, Numbers] = {**self.problem.constants, **rows, **parameters, ROW: ones, ONE: ones}
        return Values(self.problem.program, given)[LOSS][..., 0]

    @cached_property
    def columns(self) -> list[Column]:
        return self.words.given + self.words.columns(self.working)

    @cached_property
    def _per_row(self) -> set[Sym]:
        return {*self.data, *(symbol for symbol, _ in self.problem.recipe.row)}

    def lines(self, parameter: Sym) -> list[Sym]:
        """What stands under a parameter's terms, from its gradient to its next value."""
        return [of(Kind.GRADIENT, parameter), *(symbol for symbol, _ in self.optimizer.rules(parameter))]

    @cached_property
    def line_labels(self) -> dict[Sym, str]:
        words = self.words
        labels = {
            GRADIENT: words.gradient if self.size else words.say("column.gradient"),
            **{s: words.rule(self.optimizer, s) for s, _ in self.optimizer.rules()},
        }
        if self.level == BLANK_TABLE:
            labels |= {GRADIENT: words.say("column.gradient"), UPDATE: words.say("column.update")}
        return labels

    @cached_property
    def _carries(self) -> dict[Sym, Carry]:
        return {carry.symbol: carry for p in self.problem.free for carry in self.optimizer.carries(p)}

    def spot(self, symbol: Sym, step: int, row: int = 0) -> Spot:
        if symbol in self.data:
            return Spot.of(symbol, step % self.batches, row)
        if symbol in self._per_row:
            return Spot.of(symbol, step, row)
        if step and symbol in self._carries:
            later = self._carries[symbol].later
            assert isinstance(later, Sym)
            return Spot.of(later, step - 1)
        return Spot.of(symbol, step if symbol.kind in _ONCE_A_STEP else 0)

    def located(self, expr: Expr, step: int, row: int = 0) -> Expr:
        """The expression over the cells of one step and row, with each Σ written out."""

        def cell(node: Expr) -> Expr | None:
            if not isinstance(node, Sym) or isinstance(node, Spot):
                return None
            if node in (TIME, STEP_NUMBER):
                return wrap(step + 1 if node == TIME else step)
            if node == STEP_RATE:
                return self.located(dict(self.optimizer.timing)[node], step)
            # A parameter's start is a given number with a cell of its own.
            opens = not step and node in self._carries and node.kind != Kind.PARAMETER
            return self._carries[node].first if opens else self.spot(node, step, row)

        return rewrite(
            with_sums(expr, lambda body: add(*(self.located(body, step, i) for i in self.rows))), cell
        )
