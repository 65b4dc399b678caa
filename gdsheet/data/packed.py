"""A file's rows in a few arrays. As Python strings, its cells would take seven times the file's size."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from gdsheet.data.cells import Row

Cells = NDArray[Any]
Counts = NDArray[np.int64]
_AT_A_TIME = 500  # rows


class PackedRows(Sequence[Row]):
    def __init__(self, cells: Cells, lines: Counts, starts: Counts, lengths: Counts) -> None:
        self.cells = cells  # of every row, end to end
        self.lines, self.starts, self.lengths = lines, starts, lengths

    @classmethod
    def of(cls, rows: Iterator[Row], *, only_text: bool) -> "PackedRows":
        kind = np.dtypes.StringDType() if only_text else object
        cells, places = [np.array([], kind)], [np.empty((0, 2), np.int64)]
        while some := list(islice(rows, _AT_A_TIME)):
            cells.append(np.array(list(chain.from_iterable(row.cells for row in some)), kind))
            places.append(np.array([(row.line, len(row.cells)) for row in some], np.int64))
        lines, lengths = np.concatenate(places).T
        return cls(np.concatenate(cells), lines, np.cumsum(lengths) - lengths, lengths)

    def __len__(self) -> int:
        return len(self.lines)

    @overload
    def __getitem__(self, index: int) -> Row: ...

    @overload
    def __getitem__(self, index: slice | NDArray[np.bool_]) -> "PackedRows": ...

    def __getitem__(self, index: int | slice | NDArray[np.bool_]) -> "Row | PackedRows":
        if not isinstance(index, int):
            return PackedRows(self.cells, self.lines[index], self.starts[index], self.lengths[index])
        start = self.starts[index]
        return Row(int(self.lines[index]), tuple(self.cells[start : start + self.lengths[index]].tolist()))

    def column(self, position: int) -> Cells:
        """Blank where a row is too short."""
        cells: Cells = self.cells[self.starts + np.minimum(position, self.lengths - 1)]
        cells[self.lengths <= position] = ""
        return cells

    def holds(self, position: int, texts: Iterable[str]) -> NDArray[np.bool_]:
        """For each row, whether that cell is one of the texts."""
        column = self.column(position)
        return np.asarray(np.any([column == text for text in texts], axis=0))
