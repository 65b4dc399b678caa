"""A workbook being drawn up: sheets that hold cells, and defined names. `layout` says where cells go."""

import math
import re
import unicodedata
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Literal, TypeVar, cast

import numpy as np
import openpyxl
from numpy.typing import NDArray
from openpyxl.utils import get_column_letter
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.hyperlink import Hyperlink
from openpyxl.worksheet.pagebreak import Break

from gdsheet import limits
from gdsheet.algebra.expression import Expr, Op
from gdsheet.algebra.to_numpy import Indices
from gdsheet.algebra.tokens import display_width
from gdsheet.errors import InputError
from gdsheet.workbook.cells import (
    NO_VALUE,
    Area,
    Cell,
    Cells,
    Name,
    Reference,
    Rows,
    Spelling,
    Value,
    as_stored,
    as_value,
    quoted,
    spell,
    spread,
    value_of,
)
from gdsheet.workbook.styles import LOGICAL, ROW_HEIGHT, RULE, Style
from gdsheet.workbook.xlsx.rows_xml import Strip

if TYPE_CHECKING:
    from gdsheet.workbook.layout import Stack

COLUMN_WIDTH = 12.0
_NUMBER_WIDTH = 12.0  # holds the longest tidied number, -1.00E+100, so that none shows as ###

Content = Expr | Value | float | str | None  # a formula, constants, or nothing but a style
Mask = NDArray[np.bool_]
Made = TypeVar("Made")


class Book:
    def __init__(self, title: str, font: str) -> None:
        self.package = openpyxl.Workbook()
        self.package.remove(self.package.worksheets[0])
        self.title = title
        self.font = font
        self.sheets: list[Sheet] = []
        self.styles: dict[Style, int] = {}
        self.workings: Stack | None = None  # where the tables that charts draw go
        self.chart_caches: dict[str, Value] = {}
        self.signs: dict[str, int] = {}  # each needs a number format of its own
        self.formulas = 0
        self.places: dict[str, Reference] = {}  # of the defined names
        self._taken: set[str] = set()

    def sheet(self, name: str, *, handout: bool = True) -> "Sheet":
        """Without `handout`, the sheet is working: its tab is grey, and a PDF leaves it out."""
        self.sheets.append(Sheet(self, name, handout))
        if not handout:
            self.sheets[-1].settings.sheet_properties.tabColor = RULE
        return self.sheets[-1]

    def name(self, wanted: str, value: object) -> Name:
        """Characters that a name cannot hold become _, and a clash gains _2. Names ignore case."""
        legal = "".join(
            c if re.match("[0-9_]", c) or unicodedata.category(c)[0] == "L" else "_" for c in wanted
        )
        name, number = legal[:200], 1
        while name.casefold() in self._taken:
            number += 1
            name = f"{legal[:200]}_{number}"
        self._taken.add(name.casefold())
        return Name(name, as_value(value))

    def bind(self, name: Name, cells: Reference) -> Name:
        self.places[name.name] = cells
        self.package.defined_names[name.name] = DefinedName(name.name, attr_text=cells.fixed.spell(None))
        return name

    def define(self, wanted: str, cells: Reference) -> Name:
        return self.bind(self.name(wanted, cells.value), cells)

    def style_number(self, style: Style) -> int:
        # Number 0 is the default that openpyxl always writes.
        return self.styles.setdefault(_untidied(style), len(self.styles) + 1)


class Sheet:
    def __init__(self, book: Book, name: str, handout: bool) -> None:
        self.book = book
        self.name = name
        self.handout = handout
        self.settings = book.package.create_sheet(name)
        self.strips: list[Strip] = []
        self.heights: dict[int, float] = {}
        self.widths: dict[int, float] = {}
        self.hidden: set[int] = set()  # columns
        self.tidied: dict[int, list[tuple[int, int]]] = {}  # column → runs of rows
        self.last_row = self.last_column = 1
        # The last to print, if not the usual few pages and every column.
        self.printed_rows: int | None = None
        self.printed_columns: int | None = None
        self.finishing: list[Callable[[], None]] = []  # what has to wait until all widths are known
        self._shared: dict[Hashable, tuple[object, object]] = {}

    def put(
        self, row: int, column: int, content: Content, style: Style, array: tuple[int, int] | None = None
    ) -> Cell:
        """With `array`, a formula fills that many rows and columns, and this is the first of its cells."""
        spelling, value = self._worked_out(content, None)
        if value is not None:
            value = np.asarray(value.flat[0], dtype=value.dtype)
        texts = spelling.texts if spelling else []
        for rows in spelling.rows if spelling else ():
            texts = [f"{texts[0]}{rows.item()}{texts[1]}", *texts[2:]]
        shape = array or ((1, 1) if spelling and spelling.array_entry else None)
        self._add(row, column, style, value, texts, [], shape)
        return Cell(self.name, NO_VALUE if value is None else value, row, column)

    def fill(
        self,
        rows: Indices,
        column: int,
        content: Content,
        style: Style,
        *,
        where: Mask | None = None,
        value: Value | None = None,
        width: int = 1,
    ) -> Cells:
        """Cells outside `where` stay blank, and count as 0. `value` spares working out one already known.

        With a `width`, each formula fills that many columns, and these are the first of its cells.
        """
        spelling, value = self._worked_out(content, value)
        values = spread(NO_VALUE if value is None else value, rows.shape)
        flat = self.shared(_flat, rows, rows, where)
        if len(flat):
            texts, gaps = (spelling.texts, spelling.rows) if spelling else ([], [])
            shape = (1, width) if spelling and (spelling.array_entry or width > 1) else None
            stored = value if value is None or not value.ndim else _flat(values, rows, where)
            gaps = [self.shared(_flat, gap, rows, where) for gap in gaps]
            self._add(flat, column, style, stored, texts, gaps, shape)
        return Cells(self.name, values if where is None else np.where(where, values, 0), rows, column)

    def _worked_out(self, content: Content, value: Value | None) -> tuple[Spelling | None, Value | None]:
        if not isinstance(content, Expr):
            return None, None if content is None else as_value(content)
        spelling = spell(content, self.name)
        if spelling.longest > limits.EXCEL_FORMULA_CHARACTERS:
            limit = limits.EXCEL_FORMULA_CHARACTERS
            raise InputError("book.long_formula", sheet=self.name, length=spelling.longest, limit=limit)
        if spelling.longest > 4 * limits.EXCEL_NESTING and spelling.nesting > limits.EXCEL_NESTING:
            raise InputError("book.deep_formula", sheet=self.name, limit=limits.EXCEL_NESTING)
        if value is None and isinstance(content, Op):
            return spelling, value_of(content)  # which is as stored already
        value = value_of(content) if value is None else value
        return spelling, as_stored(value) if value.dtype == float else value

    def _add(
        self,
        rows: Rows,
        column: int,
        style: Style,
        values: Value | None,
        texts: Sequence[str],
        gaps: Sequence[Indices],
        array: tuple[int, int] | None,
    ) -> None:
        if values is not None and values.dtype == bool:
            style = style.but(format=LOGICAL, tidy=False)
        self.strips.append(Strip(rows, column, self.book.style_number(style), values, texts, gaps, array))
        first, last, count = (
            (rows, rows, 1) if isinstance(rows, int) else (int(rows[0]), int(rows[-1]), len(rows))
        )
        self.reach(last, column)
        if texts:
            self.book.formulas += count
            if self.book.formulas > limits.FORMULAS:
                raise InputError("book.too_many_formulas", limit=limits.FORMULAS)
        if style.tidy:
            self.widths[column] = max(self.width(column), _NUMBER_WIDTH)
            self.tidied.setdefault(column, []).append((first, last))

    @property
    def array_formulas(self) -> Area | None:
        """One range that holds them all."""
        strips = [strip for strip in self.strips if strip.array]
        if not strips:
            return None
        rows, columns = np.hstack([strip.rows for strip in strips]), [strip.column for strip in strips]
        corners = (int(rows.min()), min(columns)), (int(rows.max()), max(columns))
        return Area(self.name, NO_VALUE, *corners).fixed

    def reach(self, row: int, column: int) -> None:
        if row <= self.last_row and column <= self.last_column:
            return
        self.last_row, self.last_column = max(self.last_row, row), max(self.last_column, column)
        if self.last_row > limits.EXCEL_ROWS or self.last_column > limits.EXCEL_COLUMNS:
            raise InputError(
                "book.large_sheet", sheet=self.name, rows=limits.EXCEL_ROWS, columns=limits.EXCEL_COLUMNS
            )

    def shared(self, make: Callable[..., Made], *arrays: Value | None) -> Made:
        """What is made of some arrays, once. Strips that share their rows' very array are written as one."""
        key = (make, *map(id, arrays))
        if key not in self._shared:
            self._shared[key] = make(*arrays), arrays  # kept alive, so that their ids stay theirs
        return cast(Made, self._shared[key][0])

    def width(self, column: int) -> float:
        return self.widths.get(column, COLUMN_WIDTH)

    def widen(self, column: int, text: str) -> None:
        """Make room for text on one line."""
        self.widths[column] = max(self.width(column), min(60, 1.1 * display_width(text) + 2))

    def make_room(self, rows: Rows, columns: range, text: str, style: Style) -> None:
        """Make rows tall enough for text that wraps over these columns."""

        def heighten() -> None:
            # Neither program grows a row to fit merged cells, so the lines are counted here, generously.
            room = (sum(map(self.width, columns)) - 1) * 11 / style.size / (1.06 if style.bold else 1)
            lines = sum(_lines(line, room) for line in text.split("\n"))
            height = min(400, round(lines * style.size * 1.4 + 2 + style.padding, 1))
            every = np.ravel(rows).tolist()
            if height > self.heights.get(every[0], ROW_HEIGHT):
                self.heights.update(dict.fromkeys(every, height))

        self.finishing.append(heighten)

    def merge(self, row: int, columns: range) -> None:
        if len(columns) > 1:
            self.settings.merged_cells.ranges.add(CellRange(None, columns[0], row, columns[-1], row))
            self.reach(row, columns[-1])

    def freeze(self, rows: int, columns: int = 0) -> None:
        self.settings.freeze_panes = f"{get_column_letter(columns + 1)}{rows + 1}"

    def filter(self, area: Reference) -> None:
        self.settings.auto_filter.ref = area.local

    def repeat_in_print(self, row: int) -> None:
        self.settings.print_title_rows = f"{row}:{row}"

    def break_page(self, after: int) -> None:
        self.settings.row_breaks.append(Break(after))

    def select(self, cell: Cell) -> None:
        for selection in self.settings.sheet_view.selection:
            selection.activeCell = selection.sqref = cell.local

    def link(self, cell: Cell, target: "Sheet") -> None:
        self.settings[cell.local].hyperlink = Hyperlink(cell.local, location=f"{quoted(target.name)}!A1")

    def accept(
        self,
        areas: Sequence[Reference],
        message: str,
        low: float = -1e300,
        high: float | None = 1e300,
        kind: Literal["decimal", "whole"] = "decimal",
    ) -> None:
        """Validation: numbers from `low` to `high`, or with no `high` any above `low`."""
        bounds = [None if bound is None else f"{bound:G}" for bound in (low, high)]
        rule = DataValidation(kind, bounds[0], bounds[1], allow_blank=True, showErrorMessage=True)
        rule.operator = "greaterThan" if high is None else "between"
        rule.error = message[:255]
        rule.sqref = " ".join(area.local for area in areas)
        self.settings.add_data_validation(rule)


def _flat(numbers: Value, rows: Indices, where: Mask | None) -> Value:
    """One for each cell of a strip."""
    each = spread(numbers, rows.shape)
    return each.ravel() if where is None else each[spread(where, rows.shape)]


@cache
def _untidied(style: Style) -> Style:
    return style.but(tidy=False, padding=0)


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
