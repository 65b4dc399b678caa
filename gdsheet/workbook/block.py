"""One step with every row worked out: left to right for a row, top to bottom for a parameter.

Step 0                                                   a      b
                                          now
 i   x   1   y   prediction  residual  ½ residual²       residual × x   residual × 1
 …
                                loss Σ          gradient
                                           −η × gradient
                                                    next
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gdsheet.algebra.expression import Expr, Kind, Sym, substitute
from gdsheet.descent.recipe import COUNTED, LOSS, ROW_LOSS, ROWS, Recipe
from gdsheet.methods.optimizers import Optimizer
from gdsheet.workbook.appearance import blank_unused
from gdsheet.workbook.columns import Column, Scope, Words, put_groups, put_headings, put_rows
from gdsheet.workbook.draft import of
from gdsheet.workbook.formulas import total
from gdsheet.workbook.grid import Sheet
from gdsheet.workbook.live import Ref, Rows, across
from gdsheet.workbook.styles import HEADING, LABEL, Role
from gdsheet.workbook.sums import Sums

INDEX_COLUMN = 1


@dataclass(frozen=True, eq=False)
class Block:
    """Where everything stands. `top` has the first row of each block, with shape (blocks, 1)."""

    words: Words
    recipe: Recipe
    top: Rows
    size: int  # data rows shown
    rest: Sums | None = None  # the sums over the rows not shown

    @cached_property
    def working(self) -> list[Column]:
        recipe = self.recipe
        return self.words.given(recipe) + self.words.columns([*recipe.scoring, *recipe.backward])

    @cached_property
    def terms(self) -> list[Column]:
        return self.words.columns(self.recipe.terms)

    @property
    def label_column(self) -> int:
        return INDEX_COLUMN + len(self.working) + 1

    @cached_property
    def parameter_columns(self) -> dict[Sym, int]:
        return {
            parameter: place for place, parameter in enumerate(self.words.problem.free, self.label_column + 1)
        }

    @property
    def last_column(self) -> int:
        return self.label_column + len(self.terms)

    @cached_property
    def now(self) -> Rows:
        return self.top + 1

    @cached_property
    def headings(self) -> Rows:
        return self.top + 2

    @cached_property
    def rows(self) -> Rows:
        return self.top + 3 + np.arange(self.size)

    @cached_property
    def sums(self) -> Rows:
        return self.top + 3 + self.size + bool(self.rest)

    @staticmethod
    def height(size: int, optimizer: Optimizer, *, rest: bool) -> int:
        """From one block's top to the next, with the update's lines and a blank row."""
        return 3 + size + rest + 1 + len(optimizer.rules("")) + 1

    def label(self, sheet: Sheet, row: Rows, words: str) -> None:
        sheet.widen(self.label_column, words)
        sheet.put(row, self.label_column, words, LABEL)

    def put_groups(self, sheet: Sheet, row: int) -> None:
        put_groups(sheet, row, INDEX_COLUMN + 1, self.working)
        put_groups(sheet, row, self.label_column + 1, self.terms)

    def put_headings(self, sheet: Sheet, row: Rows) -> None:
        sheet.widths[INDEX_COLUMN] = 9
        sheet.put(row, INDEX_COLUMN, "i", HEADING)
        put_headings(sheet, row, INDEX_COLUMN + 1, self.working)
        put_headings(sheet, row, self.label_column + 1, self.terms)

    def put_frame(self, sheet: Sheet) -> None:
        """The headings, and the parameters' names above their `now` cells."""
        self.put_headings(sheet, self.headings)
        self.label(sheet, self.now, self.words.say("column.now"))
        for parameter, column in self.parameter_columns.items():
            sheet.heading(self.top, column, parameter.name, Role.PARAMETER.heading)

    def put_rows(self, sheet: Sheet, scope: Scope, where: Any = None) -> None:
        """The scope holds the `now` cells and the data's, and gains each column's cells."""
        put_rows(sheet, self.rows, INDEX_COLUMN + 1, self.working, scope, where)
        put_rows(sheet, self.rows, self.label_column + 1, self.terms, scope, where)
        if COUNTED in scope:
            area = Ref(
                sheet.name,
                int(self.rows.min()),
                INDEX_COLUMN + 1,
                None,
                (int(self.rows.max()), self.last_column),
            )
            blank_unused(sheet, area, scope[COUNTED].column)

    def put_sums(self, sheet: Sheet, scope: Scope, count: Any) -> None:
        """The loss and the gradients, given the cell that holds N."""
        recipe, free = self.recipe, self.words.problem.free
        summed: dict[Sym, Expr] = {
            symbol: total(scope[symbol].span) for symbol in (ROW_LOSS, *(of(Kind.TERM, p) for p in free))
        }
        loss_column = scope[ROW_LOSS].column
        if self.rest:
            rest = self._put_rest(
                sheet, self.rest, {parameter: scope[parameter] for parameter in free}, loss_column
            )
            summed = {symbol: summed[symbol] + rest[symbol] for symbol in summed}
        sheet.widen(loss_column - 1, self.words.loss(recipe))
        sheet.put(self.sums, loss_column - 1, self.words.loss(recipe), LABEL)
        loss = substitute(recipe.loss_of(summed[ROW_LOSS]), {ROWS: count})
        scope[LOSS] = sheet.put(self.sums, loss_column, loss, Role.ERROR.strong.but(line="above"))
        self.label(sheet, self.sums, self.words.gradient(recipe))
        for parameter, column in self.parameter_columns.items():
            gradient = substitute(recipe.gradient_of(summed[of(Kind.TERM, parameter)]), {ROWS: count})
            style = Role.GRADIENT.strong.but(line="above")
            scope[of(Kind.GRADIENT, parameter)] = sheet.put(self.sums, column, gradient, style)

    def _put_rest(self, sheet: Sheet, rest: Sums, point: dict[Sym, Ref], loss_column: int) -> dict[Sym, Ref]:
        row = self.sums - 1
        sheet.put(
            row, INDEX_COLUMN, self.words.say("steps.rest", first=self.size + 1), LABEL.but(align="left")
        )
        cells = {
            of(Kind.TERM, parameter): sheet.put(row, column, rest.term(parameter, point), Role.GRADIENT.cell)
            for parameter, column in self.parameter_columns.items()
        }
        pull = total(across(list(point.values())), across(list(cells.values())))
        return cells | {ROW_LOSS: sheet.put(row, loss_column, rest.row_loss(point, pull), Role.ERROR.cell)}
