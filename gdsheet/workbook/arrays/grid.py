"""An array's cells, and the ranges that some of them make."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from gdsheet.algebra.arrays import runtime
from gdsheet.algebra.expression import Expr
from gdsheet.algebra.to_numpy import Indices
from gdsheet.workbook.cells import NO_VALUE, Area, Reference, Value

Picks = tuple[Indices, ...]  # for each axis, the index of every item that is picked


class Box(Struct, frozen=True):
    """The smallest range around some items."""

    area: Area
    pattern: Hashable  # where in it they lie; SUMPRODUCT pairs up boxes that agree in this
    is_full: bool
    is_exact: bool  # whether all else in it is blank
    height: int
    width: int


class Grid(Expr, frozen=True, eq=False, dict=True):
    """Each item is a cell, or like cells in every block and row. They all lie on one sheet, in step."""

    cells: NDArray[Any]  # None for an item that does not exist
    value: Value
    is_airy: bool = False  # whether what lies between its cells is blank

    @classmethod
    def of(cls, members: Sequence[Reference], shape: tuple[int, ...], *, is_airy: bool = False) -> "Grid":
        cells = np.fromiter(members, dtype=object)
        return cls(cells.reshape(shape), runtime.packed(shape, [each.value for each in members]), is_airy)

    @cached_property
    def exists(self) -> NDArray[np.bool_]:
        return np.reshape([cell is not None for cell in self.cells.flat], self.cells.shape)

    @cached_property
    def is_whole(self) -> bool:
        return bool(self.exists.all())

    @cached_property
    def _spots(self) -> tuple[Indices, Indices]:
        """The line and the column of each item, in the first block and row."""
        corners = [cell.corners[0] if cell is not None else (0, 0) for cell in self.cells.flat]
        lines, columns = np.array([(np.asarray(rows).item(0), column) for rows, column in corners]).T
        return lines.reshape(self.cells.shape), columns.reshape(self.cells.shape)

    def box(self, picks: Picks, *, over_rows: bool = False) -> Box:
        """With `over_rows`, it runs from the first row's items to the last row's."""
        every_line, every_column = self._spots
        # Python is quicker than numpy on so few.
        lines, columns = every_line[picks].ravel().tolist(), every_column[picks].ravel().tolist()
        top, bottom, left, right = min(lines), max(lines), min(columns), max(columns)
        sample = self.cells[tuple([pick.item(0) for pick in picks])]
        first = sample.corners[0][0] + (top - lines[0])
        height, width, last, pitch = bottom - top + 1, right - left + 1, first + (bottom - top), 0
        if over_rows:
            pitch = int(first.flat[1] - first.flat[0])
            first, last = first[..., :1], last[..., -1:]
        is_exact = is_full = height * width == len(lines) and pitch in (0, height)
        if self.is_airy and not is_full:
            inside = self.exists & (left <= every_column) & (every_column <= right)
            inside &= over_rows | ((top <= every_line) & (every_line <= bottom))
            is_exact = np.count_nonzero(inside) == len(lines)
        area = Area(sample.sheet, NO_VALUE, (first, left), (last, right), anchored=sample.anchored)
        pattern = tuple([line - top for line in lines]), tuple([column - left for column in columns]), pitch
        return Box(area, pattern, is_full, is_exact, height, width)
