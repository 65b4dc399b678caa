"""Named columns. Each is parsed on first use, so a fault in an unused column does not matter."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gdsheet.data.cells import Cell, as_text, excerpt, plain
from gdsheet.data.column import Column, Unfit
from gdsheet.data.numerals import read_numeral
from gdsheet.errors import InputError, suggestion


class Table:
    """`lines` holds each row's line in the file.

    `excluded` lists the lines that a workbook's 1/0 column drops, and `skipped` those of totals and
    notes. `decimal` is the user's decimal mark, and `usual_decimal` the one that the kind
    of file implies, if it implies one.
    """

    def __init__(
        self,
        source: str,
        columns: Sequence[Column],
        lines: Sequence[int] | NDArray[np.int64],
        *,
        decimal: str | None = None,
        usual_decimal: str | None = None,
        excluded: Sequence[int] = (),
        skipped: Sequence[int] = (),
    ) -> None:
        self.source = source
        self.names = _distinct_names([column.heading for column in columns])
        self.lines: NDArray[np.int64] = np.array(lines, dtype=np.int64)
        self.excluded = list(excluded)
        self.skipped = list(skipped)
        self.sheet: str | None = None
        self.held_out = 0  # how many of the last rows are a workbook's test rows
        self._columns = dict(zip(self.names, columns, strict=True))
        self._decimal = decimal
        self._usual_decimal = usual_decimal

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, name: str) -> str | None:
        """The column with this name, or the only one that differs just in case, width or spaces."""
        if name in self._columns:
            return name
        for key in (_without_spaces, lambda text: _without_spaces(plain(text))):
            matches = [known for known in self.names if key(known) == key(name)]
            if len(matches) == 1:
                return matches[0]
        return None

    def require(self, name: str) -> str:
        if (found := self.find(name)) is None:
            raise InputError("data.no_column", file=self.source, name=name, hint=suggestion(name, self.names))
        return found

    def is_numeric(self, name: str) -> bool:
        """Whether at least half of the values are numbers. `numbers` reports the others."""
        return self._column(name).is_numeric

    def unfit(self, name: str) -> Unfit | None:
        """Why the column is not a default feature."""
        return self._column(name).unfit()

    def texts(self, name: str) -> list[str | None]:
        return list(self._column(name).texts)

    def numbers(self, name: str) -> NDArray[np.float64]:
        """The column's values, with NaN where one is missing."""
        column = self._column(name)
        if column.bare and column.bare.mark is None:
            return column.bare.values.copy()
        mark = self._decimal or column.proven_mark or self._mark_from_context(name)
        if column.bare and column.bare.mark == mark:
            return column.bare.values.copy()
        values: dict[Cell, float] = {}
        for cell, numeral in column.numerals.items():
            if numeral is None:
                raise self._fault("data.not_a_number", name, cell)
            if (value := numeral.value(mark)) is None:
                raise self._fault("data.other_decimal", name, cell, mark=mark)
            values[cell] = value
        if clash := column.odd_unit():
            raise self._fault("data.mixed_units", name, clash[0], other=excerpt(clash[1]))
        return np.array([values.get(cell, np.nan) for cell in column.cells], dtype=np.float64)

    def _column(self, name: str) -> Column:
        return self._columns[self.require(name)]

    def _mark_from_context(self, name: str) -> str:
        """Settle a column of values like 1,234 by the other columns, or else by the kind of file."""
        numerals = ((cell, read_numeral(cell)) for cell in self._column(name).cells)
        doubtful = next((cell for cell, read in numerals if read and read.point != read.comma), None)
        if doubtful is None:
            return "."
        usual = self._usual_decimal
        proven = {other.proven_mark for other in self._columns.values() if other.is_numeric}
        marks = {mark for mark in proven if mark}
        if usual and (not marks or usual in as_text(doubtful)):
            marks.add(usual)
        if len(marks) != 1:
            raise self._fault("data.ambiguous_decimal", name, doubtful)
        return marks.pop()

    def _fault(self, key: str, name: str, cell: Cell, **values: object) -> InputError:
        line = int(self.lines[self._column(name).cells.index(cell)])
        column = self.require(name)
        return InputError(key, file=self.source, line=line, column=column, value=excerpt(cell), **values)


def _without_spaces(text: str) -> str:
    return "".join(as_text(text).split())


def _distinct_names(headings: Sequence[str]) -> tuple[str, ...]:
    names: dict[str, None] = {}
    taken = set(headings)
    copies: dict[str, int] = {}
    for position, heading in enumerate(headings, 1):
        name = stem = heading or f"column{position}"
        while name in names or (name != heading and name in taken):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        names[name] = None
    return tuple(names)


def check_row_count(count: int, max_rows: int | None, source: str) -> None:
    if not count:
        raise InputError("data.no_rows", file=source)
    if max_rows is not None and count > max_rows:
        raise InputError("data.too_many_rows", file=source, limit=max_rows)
