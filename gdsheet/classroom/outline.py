"""The shape of an exercise: which of a problem's equations apply at which step and row."""

from dataclasses import dataclass
from functools import cached_property

from gdsheet.algebra.expression import ONE, ZERO, Equation, Expr, Kind, Sym, rewrite, wrap
from gdsheet.algebra.simplify import add
from gdsheet.classroom.paper import Spot
from gdsheet.descent.problem import Problem
from gdsheet.descent.recipe import ROW_LOSS
from gdsheet.locales import catalogue
from gdsheet.methods.optimizers import OPTIMIZERS, Optimizer
from gdsheet.workbook.columns import Column, Words
from gdsheet.workbook.draft import of

WORKED_ROW, RULES_GIVEN, BLANK_TABLE = 1, 2, 3


@dataclass(frozen=True)
class Outline:
    problem: Problem
    steps: int
    size: int  # data rows in a step
    level: int

    @cached_property
    def words(self) -> Words:
        return Words(self.problem, catalogue(self.problem.settings.lang))

    @property
    def optimizer(self) -> Optimizer:
        return OPTIMIZERS[self.problem.settings.optimizer]

    @property
    def rows(self) -> range:
        return range(1, self.size + 1)

    @property
    def batches(self) -> int:
        """How many different sets of rows the steps use."""
        return self.steps if self.problem.batched else 1

    @cached_property
    def data(self) -> list[Sym]:
        return [column.symbol for column in self.words.given(self.problem.recipe) if column.symbol != ONE]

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
        """A row's equations before its terms. No update needs the row's loss, so it is left out."""
        recipe = self.problem.recipe
        return [equation for equation in (*recipe.scoring, *recipe.backward) if equation.symbol != ROW_LOSS]

    @cached_property
    def columns(self) -> list[Column]:
        return self.words.given(self.problem.recipe) + self.words.columns(self.working)

    @cached_property
    def _per_row(self) -> set[Sym]:
        return {*self.data, *(symbol for symbol, _ in self.problem.recipe.row)}

    def lines(self, parameter: Sym) -> list[Sym]:
        """What stands under a parameter's terms, from its gradient to its next value."""
        return [of(Kind.GRADIENT, parameter), *(symbol for symbol, _ in self.optimizer.rules(parameter.name))]

    @cached_property
    def line_labels(self) -> list[str]:
        words, rules = self.words, self.optimizer.rules("")
        labels = [words.gradient(self.problem.recipe), *(words.rule(self.optimizer, s) for s, _ in rules)]
        if self.level == BLANK_TABLE:
            labels[0], labels[-2] = words.say("column.gradient"), words.say("column.update")
        return labels

    def spot(self, symbol: Sym, step: int, row: int = 0) -> Spot:
        if symbol in self.data:
            return Spot.of(symbol, step % self.batches, row)
        if symbol in self._per_row:
            return Spot.of(symbol, step, row)
        if symbol in self.problem.free and step:
            return Spot.of(of(Kind.NEXT, symbol), step - 1)
        return Spot.of(symbol, step * (symbol.kind in (Kind.GRADIENT, Kind.STATE, Kind.UPDATE, Kind.NEXT)))

    def located(self, expr: Expr, step: int, row: int = 0) -> Expr:
        """The expression over the cells of one step and row."""

        def cell(node: Expr) -> Expr | None:
            if not isinstance(node, Sym) or isinstance(node, Spot):
                return None
            if node.kind == Kind.TIME:
                return wrap(step + 1)
            if node.kind == Kind.PREVIOUS:
                return Spot(Kind.STATE, node.name, node.owner, step - 1) if step else ZERO
            return self.spot(node, step, row)

        return rewrite(expr, cell)

    def summed(self, expr: Expr, step: int) -> Expr:
        return add(*(self.located(expr, step, row) for row in self.rows))
