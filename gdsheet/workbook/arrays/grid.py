"""An array's cells, and the ranges that some of them make."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdsheet.algebra.arrays import runtime
from gdsheet.algebra.expression import Expr
from gdsheet.algebra.to_numpy import Indices
from gdsheet.workbook.cells import Area, Reference, Value, as_value

Picks = tuple[Indices, ...]  # for each axis, the index of every item that is picked


class Box(NamedTuple):
    """The smallest range around some items."""

    area: Area
    pattern: tuple[bytes, bytes, int]  # where in it they lie; SUMPRODUCT pairs up boxes that agree in this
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
    def _spots(self) -> tuple[Indices, Indices]:
        """The line and the column of each item, in the first block and row."""
        corners = [cell.corners[0] if cell is not None else (0, 0) for cell in self.cells.flat]
        lines, columns = np.array([(np.ravel(rows)[0], column) for rows, column in corners]).T
        return lines.reshape(self.cells.shape), columns.reshape(self.cells.shape)

    def box(self, picks: Picks, *, over_rows: bool = False) -> Box:
        """With `over_rows`, it runs from the first row's items to the last row's."""
        every_line, every_column = self._spots
        lines, columns = np.atleast_1d(every_line[picks], every_column[picks])
        top, bottom, left, right = lines.min(), lines.max(), int(columns.min()), int(columns.max())
        sample = self.cells[tuple(pick.flat[0] for pick in picks)]
        rows = sample.corners[0][0] - lines[0]
        height, pitch = int(bottom - top) + 1, 0
        first, last = rows + top, rows + bottom
        inside = self.exists & (left <= every_column) & (every_column <= right)
        if over_rows:
            pitch = int(rows.flat[1] - rows.flat[0])
            first, last = first[..., :1], last[..., -1:]
        else:
            inside &= (top <= every_line) & (every_line <= bottom)
        is_full = height * (right - left + 1) == len(lines) and pitch in (0, height)
        return Box(
            Area(sample.sheet, as_value(0.0), (first, left), (last, right), anchored=sample.anchored),
            ((lines - top).tobytes(), (columns - left).tobytes(), pitch),
            is_full,
            is_full or (self.is_airy and inside.sum() == len(lines)),
            height,
            right - left + 1,
        )
