"""Workings: small tables, one under the other, that feed the charts, the checks and the Start sheet."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gdsheet.algebra.expression import ONE, UNIT, Equation, Sym
from gdsheet.workbook.columns import Column, Scope, put_headings, put_rows
from gdsheet.workbook.draft import Draft, Point
from gdsheet.workbook.grid import Sheet
from gdsheet.workbook.live import Ref
from gdsheet.workbook.styles import HEADING, NUMBER, SECTION, Style


class Workings:
    def __init__(self, draft: Draft, sheet: Sheet) -> None:
        self.draft = draft
        self.sheet = sheet
        self._next_row = 4
        sheet.introduce(draft.say("workings.title"), draft.say("workings.explanation"))

    def table(self, key: str, size: int) -> "Table":
        self.sheet.put(self._next_row, 1, self.draft.say(f"workings.{key}"), SECTION.but(line=""))
        table = Table(self.draft, self.sheet, self._next_row + 1, size)
        self._next_row += size + 3
        return table


class Table:
    """Grows a column at a time."""

    def __init__(self, draft: Draft, sheet: Sheet, headings: int, size: int) -> None:
        self.draft, self.sheet, self.headings = draft, sheet, headings
        self.rows = headings + 1 + np.arange(size)
        self.width = 0

    def add(self, heading: str, content: Any, style: Style = NUMBER) -> Ref:
        self.width += 1
        self.sheet.heading(self.headings, self.width, heading, HEADING)
        return self.sheet.put(self.rows, self.width, content, style)

    def add_cells(self, heading: str, contents: Sequence[Any], style: Style = NUMBER) -> Ref:
        """A column whose cells each have a formula of their own."""
        self.width += 1
        self.sheet.heading(self.headings, self.width, heading, HEADING)
        cells = [
            self.sheet.put(row, self.width, each, style)
            for row, each in zip(self.rows.tolist(), contents, strict=True)
        ]
        return Ref(
            self.sheet.name, self.rows, self.width, np.array([np.ravel(cell.value)[0] for cell in cells])
        )

    def work_out(self, equations: list[Equation], scope: Scope) -> Scope:
        columns: list[Column] = self.draft.words.columns(equations)
        put_headings(self.sheet, self.headings, self.width + 1, columns)
        put_rows(self.sheet, self.rows, self.width + 1, columns, scope)
        self.width += len(columns)
        return scope

    def predict(self, inputs: Mapping[Sym, Any], point: Point) -> Scope:
        """The model's columns for inputs in original units."""
        draft = self.draft
        scaling = [column.equation for column in draft.problem.scaling.columns]
        return self.work_out([*scaling, *draft.recipe.forward], {**draft.scope, ONE: UNIT, **inputs, **point})
