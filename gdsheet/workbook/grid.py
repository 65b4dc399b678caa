"""A workbook being drawn up: sheets to put cells on, and defined names."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import openpyxl
from openpyxl.utils import get_column_letter
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation

from gdsheet import limits
from gdsheet.algebra.expression import Expr
from gdsheet.algebra.tokens import display_width
from gdsheet.errors import InputError
from gdsheet.workbook.live import Name, Ref, Rows, as_stored, spell, value_of
from gdsheet.workbook.rows_xml import Strip
from gdsheet.workbook.styles import LOGICAL, NOTE, PLAIN, ROW_HEIGHT, RULE, TITLE, Style

COLUMN_WIDTH = 12.0
_NUMBER_WIDTH = 12.0  # holds the longest tidied number, -1.00E+100, so that none shows as ###


class Book:
    def __init__(self, title: str, font: str) -> None:
        self.package = openpyxl.Workbook()
        self.package.remove(self.package.worksheets[0])
        self.title = title
        self.font = font
        self.sheets: list[Sheet] = []
        self.styles: dict[Style, int] = {}
        self.chart_caches: dict[str, Any] = {}
        self._taken: set[str] = set()

    def sheet(self, name: str, *, handout: bool = True) -> "Sheet":
        """Without `handout`, the sheet is working: its tab is grey, and a PDF leaves it out."""
        self.sheets.append(Sheet(self, name, handout))
        if not handout:
            self.sheets[-1].settings.sheet_properties.tabColor = RULE
        return self.sheets[-1]

    def name(self, wanted: str, value: Any) -> Name:
        """Characters that a name cannot hold become _, and a clash gains _2. Names ignore case."""
        legal = "".join(
            c if re.match("[0-9_]", c) or unicodedata.category(c)[0] == "L" else "_" for c in wanted
        )
        name, number = legal[:200], 1
        while name.casefold() in self._taken:
            number += 1
            name = f"{legal[:200]}_{number}"
        self._taken.add(name.casefold())
        return Name(name, value)

    def bind(self, name: Name, cells: Ref) -> Name:
        self.package.defined_names[name.name] = DefinedName(name.name, attr_text=cells.fixed.spell(None))
        return name

    def define(self, wanted: str, cells: Ref) -> Name:
        return self.bind(self.name(wanted, cells.value), cells)

    def style_number(self, style: Style) -> int:
        # Number 0 is the default that openpyxl always writes.
        return self.styles.setdefault(_untidied(style), len(self.styles) + 1)


class Sheet:
    """Cells go through `put`. Everything else is set on `settings`, the openpyxl worksheet."""

    def __init__(self, book: Book, name: str, handout: bool) -> None:
        self.book = book
        self.name = name
        self.handout = handout
        self.settings = book.package.create_sheet(name)
        self.strips: list[Strip] = []
        self.heights: dict[int, float] = {}
        self.widths: dict[int, float] = {}
        self.tidied: dict[int, list[tuple[int, int]]] = {}  # column → runs of rows
        self.last_row = self.last_column = 1
        self.printed: tuple[int, int] | None = None  # the last row and column to print, if not all
        self._flattened: dict[tuple[Any, ...], tuple[Any, ...]] = {}

    def put(
        self,
        row: Rows,
        column: int,
        content: Any,
        style: Style = PLAIN,
        *,
        where: Any = None,
        value: Any = None,
    ) -> Ref:
        """Write a formula (an Expr), a constant or an array of constants, at one row or an array of rows.

        Cells outside `where` stay blank, and count as 0. `value` spares working out a value already known.
        """
        parts: Sequence[Any] = ()
        array_entry = False
        if isinstance(content, Expr):
            parts, array_entry = spelling = spell(content, self.name)
            if spelling.longest > limits.EXCEL_FORMULA_CHARACTERS:
                limit = limits.EXCEL_FORMULA_CHARACTERS
                raise InputError("book.long_formula", sheet=self.name, length=spelling.longest, limit=limit)
            if spelling.longest > 4 * limits.EXCEL_NESTING and spelling.nesting > limits.EXCEL_NESTING:
                raise InputError("book.deep_formula", sheet=self.name, limit=limits.EXCEL_NESTING)
            content = value_of(content) if value is None else value
            if np.asarray(content).dtype == float:
                content = as_stored(content)
        if getattr(content, "dtype", None) == np.bool_:
            style = style.but(format=LOGICAL)
        number = self.book.style_number(style)
        if isinstance(row, np.ndarray):
            uniform = not isinstance(content, np.ndarray)
            values = np.broadcast_to(
                np.array(content, dtype=object) if content is None else content, row.shape
            )
            rows = self._flat(row, row, where)
            parts = [part if isinstance(part, str) else self._flat(part, row, where) for part in parts]
            kept = (
                content
                if uniform
                else values.ravel()
                if where is None
                else values[np.broadcast_to(where, row.shape)]
            )
            if len(rows):
                self._add(Strip(rows, column, number, kept, parts, array_entry), rows[0], rows[-1], style)
            return Ref(self.name, row, column, values if where is None else np.where(where, values, 0))
        single = content.item() if isinstance(content, np.ndarray | np.generic) else content
        parts = [part if isinstance(part, str) else str(part.item()) for part in parts]
        self._add(Strip(int(row), column, number, single, parts, array_entry), row, row, style)
        return Ref(
            self.name, int(row), column, np.array(single, dtype=object) if isinstance(single, str) else single
        )

    def _add(self, strip: Strip, first: int, last: int, style: Style) -> None:
        self.strips.append(strip)
        self.last_row, self.last_column = max(self.last_row, int(last)), max(self.last_column, strip.column)
        if self.last_row > limits.EXCEL_ROWS or self.last_column > limits.EXCEL_COLUMNS:
            raise InputError(
                "book.large_sheet", sheet=self.name, rows=limits.EXCEL_ROWS, columns=limits.EXCEL_COLUMNS
            )
        if style.tidy:
            self.widths[strip.column] = max(self.width(strip.column), _NUMBER_WIDTH)
            self.tidied.setdefault(strip.column, []).append((int(first), int(last)))

    def _flat(self, numbers: Any, rows: Any, where: Any) -> Any:
        """Row numbers for each cell of a strip. Like strips share the array, which makes them one band."""
        key = (id(numbers), id(rows), id(where))
        if key not in self._flattened:
            spread = np.broadcast_to(numbers, rows.shape)
            flat = spread.ravel() if where is None else spread[np.broadcast_to(where, rows.shape)]
            self._flattened[key] = (flat, numbers, rows, where)  # kept alive, so that their ids stay theirs
        return self._flattened[key][0]

    def width(self, column: int) -> float:
        return self.widths.get(column, COLUMN_WIDTH)

    def widen(self, column: int, text: str) -> None:
        """Make room for text on one line."""
        self.widths[column] = max(self.width(column), min(60, 1.1 * display_width(text) + 2))

    def heading(self, row: Rows, column: int, text: str, style: Style) -> Ref:
        """A wrapped heading, in a column wide enough for its longest word and a row tall enough for all."""
        self.widen(column, max(text.split() or [""], key=display_width)[:24])
        self.make_room(row, text, self.width(column), style)
        return self.put(row, column, text, style)

    def paragraph(
        self, row: int, first: int, last: int, content: Any, style: Style, longest: str = ""
    ) -> Ref:
        """Wrapped text over several columns. A formula's `longest` text sets the height."""
        if last > first:
            self.settings.merged_cells.add(f"{get_column_letter(first)}{row}:{get_column_letter(last)}{row}")
            self.last_column = max(self.last_column, last)
        room = sum(map(self.width, range(first, last + 1)))
        self.make_room(row, content if isinstance(content, str) else longest, room, style)
        return self.put(row, first, content, style)

    def make_room(self, rows: Rows, text: str, width: float, style: Style) -> None:
        # Neither program grows a row to fit merged cells, so the lines are counted here, generously.
        room = (width - 1) * 11 / style.size / (1.06 if style.bold else 1)
        lines = sum(_lines(line, room) for line in text.split("\n"))
        height = min(400, max(ROW_HEIGHT, round(lines * style.size * 1.4 + 2, 1)))
        every = np.ravel(rows).tolist()
        if height > self.heights.get(every[0], ROW_HEIGHT):
            self.heights.update(dict.fromkeys(every, height))

    def band(self, row: Rows, first: int, last: int, text: str, style: Style) -> None:
        """Text at the left of a run of cells in one style."""
        for column in range(first, last + 1):
            self.put(row, column, text if column == first else None, style)

    def introduce(self, title: str, explanation: str, columns: int = 9) -> None:
        """Rows 1 and 2. Set the columns' widths first."""
        self.put(1, 1, title, TITLE)
        self.heights[1] = 27
        self.paragraph(2, 1, columns, explanation, NOTE)

    def freeze(self, rows: int, columns: int = 0) -> None:
        self.settings.freeze_panes = f"{get_column_letter(columns + 1)}{rows + 1}"

    def accept(
        self, cells: Ref | list[Ref], message: str, kind: Any, operator: Any = None, *bounds: object
    ) -> None:
        """Validation: refuse other input with this message."""
        first, second = [*map(str, bounds), None, None][:2]
        rule = DataValidation(kind, first, second, operator=operator, allow_blank=True, showErrorMessage=True)
        rule.error = message[:255]
        areas = cells if isinstance(cells, list) else [cells]
        rule.sqref = " ".join(area.spell(self.name) for area in areas).replace("$", "")
        self.settings.add_data_validation(rule)

    def accept_numbers(self, cells: Ref | list[Ref], message: str) -> None:
        self.accept(cells, message, "decimal", "between", "-1E+300", "1E+300")


@cache
def _untidied(style: Style) -> Style:
    return style.but(tidy=False)


def _lines(text: str, room: float) -> int:
    """Lines after wrapping at spaces; text without spaces, such as Japanese, breaks anywhere."""
    lines, used = 1, 0.0
    for word in text.split(" "):
        size = display_width(word) * (0.95 if word.isascii() else 1.05)
        if used and used + size > room >= size:
            lines, used = lines + 1, 0.0
        extra = max(0, math.ceil((used + size) / room) - 1)
        lines, used = lines + extra, used + size - extra * room + 0.6
    return lines
