"""Leaves that let an expression stand in a cell: each has both a spelling and numpy's value.

An expression over these prints as a formula and evaluates to the value stored beside it. Rows and values may
be arrays, so that one expression fills a column of every step at once. By convention the last axis runs
over data rows, and a quantity of a whole step has length 1 there. NaN stands for an error value.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from openpyxl.utils import get_column_letter

from gdsheet.algebra.expression import Expr, Op, walk
from gdsheet.algebra.functions import FUNCTIONS
from gdsheet.algebra.to_excel import ExcelPrinter
from gdsheet.algebra.to_numpy import evaluate

Rows = Any  # a row number, or an array of them
_TINY = 2.3e-308
_MARK = "\0"


@dataclass(frozen=True, eq=False)
class Ref(Expr):
    """A cell, or with `end` a range."""

    sheet: str
    row: Rows
    column: int
    value: Any
    end: tuple[Rows, int] | None = None
    anchored: bool = False

    @property
    def fixed(self) -> "Ref":
        return replace(self, anchored=True)

    def __getitem__(self, index: Any) -> "Ref":
        return replace(self, row=self.row[index], value=self.value[index])

    def at(self, index: int) -> "Ref":
        """One cell of many, anchored."""
        row, value = np.ravel(self.row)[index], np.ravel(self.value)[index]
        return replace(self, row=int(row), value=value, anchored=True)

    @property
    def span(self) -> "Ref":
        """The range along the last axis: within a block, that block's rows."""
        first, last = self.row[..., :1], self.row[..., -1:]
        if first.size == 1:
            first, last = first.item(), last.item()
        return replace(self, row=first, end=(last, self.column))

    @property
    def whole(self) -> "Ref":
        """All of these cells as one anchored range."""
        return replace(self, row=np.ravel(self.row), value=np.ravel(self.value)).span.fixed

    def spell(self, home: str | None, row: Callable[[Rows], str] = str) -> str:
        anchor = "$" if self.anchored else ""
        corners = [(self.row, self.column), *[self.end] * bool(self.end)]
        address = ":".join(f"{anchor}{get_column_letter(c[1])}{anchor}{row(c[0])}" for c in corners if c)
        return address if self.sheet == home else f"{quoted(self.sheet)}!{address}"


def quoted(sheet: str) -> str:
    return sheet if sheet.isascii() and sheet.isalpha() else f"'{sheet}'"


def across(cells: Sequence[Ref]) -> Ref:
    """Neighbours in a row as one range."""
    values = np.concatenate([np.atleast_1d(cell.value) for cell in cells], axis=-1)
    return replace(cells[0], value=values, end=(cells[-1].row, cells[-1].column))


def down(cells: Sequence[Ref]) -> Ref:
    """Single cells, one under the other, as one anchored range."""
    return across(cells).fixed


@dataclass(frozen=True, eq=False)
class Name(Expr):
    """A defined name. `Book.bind` says later where it lies."""

    name: str
    value: Any


@dataclass(frozen=True, eq=False)
class Call(Expr):
    """A spreadsheet function that the algebra does not have, with numpy's way to the same value."""

    template: str
    args: tuple[Expr, ...]
    compute: Callable[..., Any]
    over_ranges: bool = False

    @cached_property
    def value(self) -> Any:
        with np.errstate(all="ignore"):
            return self.compute(*map(value_of, self.args))


def value_of(expr: Expr) -> Any:
    if isinstance(expr, Ref | Name | Call):
        return expr.value
    return as_stored(evaluate(expr, lambda leaf: leaf.value, strict=True))


def as_stored(value: Any) -> Any:
    """A spreadsheet has no infinity, no negative zero and no subnormal numbers."""
    if isinstance(value, float):  # most cells are single, and numpy is slow on one number
        return np.float64(0.0 if abs(value) < _TINY else value if abs(value) < np.inf else np.nan)
    size = np.abs(value)
    return np.where(size < np.inf, np.where(size < _TINY, 0.0, value), np.nan)


class Spelling(NamedTuple):
    """A formula's text, broken where the row numbers differ from cell to cell."""

    parts: list[Any]  # text, rows, text, rows, …, text
    array_entry: bool

    @property
    def nesting(self) -> int:
        """How deep functions lie within functions."""
        opened: list[bool] = []
        deepest = 0
        for token in re.findall(r'"[^"]*"|[A-Z0-9]?\(|\)', "".join(self.parts[::2])):
            if token.endswith("("):
                opened.append(token != "(")
                deepest = max(deepest, sum(opened))
            elif token == ")":
                opened.pop()
        return deepest

    @property
    def longest(self) -> int:
        return sum(map(len, self.parts[::2])) + 7 * (len(self.parts) // 2)


def spell(expr: Expr, home: str) -> Spelling:
    arrays: list[Any] = []
    array_entry = False

    def row(rows: Rows) -> str:
        if not isinstance(rows, np.ndarray):
            return str(rows)
        arrays.append(rows)
        return f"{_MARK}{len(arrays) - 1}{_MARK}"

    def name(leaf: Expr) -> str:
        nonlocal array_entry
        if isinstance(leaf, Ref):
            return leaf.spell(home, row)
        if isinstance(leaf, Name):
            return leaf.name
        assert isinstance(leaf, Call), f"{leaf} has no cell"
        # Excel and LibreOffice need no array entry for EXP(range) inside SUMPRODUCT, but other readers do.
        array_entry |= leaf.over_ranges and any(map(_calls_function, leaf.args))
        printer = ExcelPrinter(name, array=leaf.over_ranges)
        return leaf.template.format(*map(printer.formula, leaf.args))

    parts: list[Any] = ExcelPrinter(name).formula(expr).split(_MARK)
    parts[1::2] = [arrays[int(index)] for index in parts[1::2]]
    return Spelling(parts, array_entry)


def _calls_function(expr: Expr) -> bool:
    return any(isinstance(node, Op) and node.name in FUNCTIONS for node in walk(expr))
