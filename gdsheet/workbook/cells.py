"""Leaves that let an expression stand in a cell: each has both a spelling and numpy's value.

An expression over these prints as a formula and evaluates to the value stored beside it. `Cells` are many at
once, so that one expression fills a column of every step. By convention the last axis of a value runs over
data rows, and a quantity of a whole step has length 1 there. NaN stands for an error value.
"""

import math
import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray
from openpyxl.utils import get_column_letter

from gdsheet.algebra.expression import Expr, Num, Op, Sym, walk
from gdsheet.algebra.functions import FUNCTIONS, is_logical
from gdsheet.algebra.to_excel import ExcelPrinter
from gdsheet.algebra.to_numpy import Indices, evaluate

Rows = int | Indices
Value = NDArray[Any]  # numbers, truth values or texts; with no axes for a single one
Scope = dict[Sym, Expr]  # what stands for each symbol in a formula
NO_VALUE = np.zeros(())  # of a blank cell, or of a range whose value nothing asks for
_TINY = 2.3e-308
_SMALL = 2000  # cells
_MARK = "\0"


class _Anchorable(Expr, frozen=True, eq=False, kw_only=True):
    anchored: bool = False


class Reference(_Anchorable, frozen=True):
    sheet: str
    value: Value

    @property
    def corners(self) -> Sequence[tuple[Rows, int]]:
        raise NotImplementedError

    @property
    def fixed(self) -> Self:
        return self if self.anchored else replace(self, anchored=True)

    @property
    def loose(self) -> Self:
        return replace(self, anchored=False) if self.anchored else self

    @property
    def local(self) -> str:
        """The address on its own sheet, without anchors."""
        return self.loose.spell(self.sheet)

    def spell(self, home: str | None, row: Callable[[Rows], str] = str) -> str:
        anchor = "$" if self.anchored else ""
        text = "" if self.sheet == home else f"{quoted(self.sheet)}!"
        for line, column in self.corners:
            text += f"{anchor}{get_column_letter(column)}{anchor}{row(line)}:"
        return text[:-1]


class Cell(Reference, frozen=True, eq=False):
    row: int
    column: int

    @property
    def corners(self) -> Sequence[tuple[Rows, int]]:
        return [(self.row, self.column)]


class Area(Reference, frozen=True, eq=False):
    """A range, or one like it in every block."""

    first: tuple[Rows, int]
    last: tuple[Rows, int]

    @property
    def corners(self) -> Sequence[tuple[Rows, int]]:
        return [self.first, self.last]

    def line(self, index: int) -> "Area":
        """One row of a matrix."""
        row = self.first[0] + index
        return replace(self, value=self.value[:, index], first=(row, self.first[1]), last=(row, self.last[1]))


class Cells(Reference, frozen=True, eq=False):
    """Cells of one column. A formula that is filled down refers to each in turn."""

    rows: Indices
    column: int

    @property
    def corners(self) -> Sequence[tuple[Rows, int]]:
        return [(self.rows, self.column)]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: slice | Indices | int | tuple[Indices, int]) -> "Cells":
        return replace(self, rows=self.rows[index], value=self.value[index])

    def at(self, index: int) -> Cell:
        """One cell of many, anchored."""
        value = np.asarray(self.value.flat[index], dtype=self.value.dtype)
        return Cell(self.sheet, value, int(self.rows.flat[index]), self.column, anchored=True)

    @property
    def stride(self) -> int:
        """How far apart the blocks are."""
        return int(self.rows[1, 0] - self.rows[0, 0])

    @property
    def pitch(self) -> int:
        """How far apart a block's rows are."""
        return int(np.diff(self.rows[0]).max(initial=1))

    @property
    def span(self) -> Area:
        """The range along the last axis: within a block, that block's rows."""
        first, last = self.rows[..., :1], self.rows[..., -1:]
        ends: tuple[Rows, Rows] = (first.item(), last.item()) if first.size == 1 else (first, last)
        return Area(self.sheet, self.value, (ends[0], self.column), (ends[1], self.column))

    @property
    def whole(self) -> Area:
        """All of these cells as one anchored range."""
        return replace(self, rows=self.rows.ravel(), value=self.value.ravel()).span.fixed


@cache
def quoted(sheet: str) -> str:
    return sheet if sheet.isascii() and sheet.isalpha() else f"'{sheet}'"


def joined(cells: Sequence[Reference]) -> Area:
    """Neighbours along a row or down a column, as one range."""
    values = np.concatenate([np.atleast_1d(cell.value) for cell in cells], axis=-1)
    return Area(cells[0].sheet, values, cells[0].corners[0], cells[-1].corners[-1])


def side_by_side(columns: Sequence[Area]) -> Area:
    """Neighbouring columns as one matrix. Its value has a line for each column."""
    return replace(columns[0], value=np.stack([column.value for column in columns]), last=columns[-1].last)


class Name(Expr, frozen=True, eq=False):
    """A defined name. `Book.bind` says later where it lies."""

    name: str
    value: Value


class Call(Expr, frozen=True, eq=False, dict=True):
    """A spreadsheet function that the algebra does not have, with numpy's way to the same value."""

    template: str
    args: tuple[Expr, ...]
    compute: Callable[..., object]
    over_ranges: bool = False
    is_matrix: bool = False

    @cached_property
    @np.errstate(all="ignore")
    def value(self) -> Value:
        return as_value(self.compute(*map(value_of, self.args)))


_LEAVES = (Reference, Name, Call)


def as_value(content: object) -> Value:
    return np.asarray(content, dtype=object if isinstance(content, str) else None)


def value_of(expr: Expr) -> Value:
    if isinstance(expr, _LEAVES):
        return expr.value
    if isinstance(expr, Num):
        return as_stored(expr.value)
    value = as_stored(evaluate(expr, _as_number, strict=True))
    return value.astype(bool) if is_logical(expr) and not np.isnan(value).any() else value


def _as_number(leaf: Reference | Name | Call) -> Value:
    """Arithmetic on text is an error."""
    if leaf.value.dtype.kind not in "OU":
        return leaf.value
    return np.reshape(
        [np.nan if isinstance(item, str) else item for item in leaf.value.flat], leaf.value.shape
    )


def as_stored(value: Value | float) -> Value:
    """A spreadsheet has no infinity, no negative zero and no subnormal numbers."""
    # Most cells are single, and numpy is slow on one number.
    if not isinstance(value, np.ndarray) or not value.ndim:
        number = float(value)
        return np.asarray(0.0 if abs(number) < _TINY else number if abs(number) < np.inf else np.nan)
    size = np.abs(value)
    stored = np.where(size < _TINY, 0.0, value)
    stored[size == np.inf] = np.nan
    return stored


def spread(values: Value, shape: tuple[int, ...]) -> Value:
    """`broadcast_to` is slow even where there is nothing to do, and on small arrays slower than a copy."""
    if values.shape == shape:
        return values
    return np.full(shape, values) if math.prod(shape) < _SMALL else np.broadcast_to(values, shape)


class Spelling(Struct, frozen=True):
    """A formula's text, broken where the row numbers differ from cell to cell."""

    texts: list[str]
    rows: list[Indices]  # between each text and the next
    array_entry: bool

    @property
    def nesting(self) -> int:
        """How deep functions lie within functions."""
        opened: list[bool] = []
        deepest = 0
        for token in re.findall(r'"[^"]*"|[A-Z0-9]?\(|\)', "".join(self.texts)):
            if token.endswith("("):
                opened.append(token != "(")
                deepest = max(deepest, sum(opened))
            elif token == ")":
                opened.pop()
        return deepest

    @property
    def longest(self) -> int:
        return sum(map(len, self.texts)) + 7 * len(self.rows)


def spell(expr: Expr, home: str) -> Spelling:
    arrays: list[Indices] = []
    array_entry = False

    def row(rows: Rows) -> str:
        if not isinstance(rows, np.ndarray):
            return str(rows)
        arrays.append(rows)
        return f"{_MARK}{len(arrays) - 1}{_MARK}"

    def name(leaf: Expr) -> str:
        nonlocal array_entry
        if isinstance(leaf, Reference):
            return leaf.spell(home, row)
        if isinstance(leaf, Name):
            return leaf.name
        assert isinstance(leaf, Call), f"{leaf} has no cell"
        # Excel and LibreOffice need no array entry for EXP(range) inside SUMPRODUCT, but other readers do.
        array_entry |= leaf.is_matrix or (leaf.over_ranges and any(map(_calls_function, leaf.args)))
        printer = ExcelPrinter(name, array=True) if leaf.over_ranges else plain
        return leaf.template.format(*map(printer.formula, leaf.args))

    plain = ExcelPrinter(name)
    parts = plain.formula(expr).split(_MARK)
    return Spelling(parts[::2], [arrays[int(index)] for index in parts[1::2]], array_entry)


def _calls_function(expr: Expr) -> bool:
    """A comparison is an operator."""
    names = {node.name for node in walk(expr) if isinstance(node, Op)}
    return bool(names & FUNCTIONS.keys() - {"equal", "above", "at_most"})
