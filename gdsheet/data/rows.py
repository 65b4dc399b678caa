"""What a row holds, before it is known whether it is a title, a header, data or a note."""

from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate

from gdsheet.data.cells import Cell, Row, is_missing_number
from gdsheet.data.numerals import read_numeral

# How many rows at each end of a file are searched for what is not data.
MARGIN = 300
_TOP_CELLS, _TOP_ROWS = 6000, 30


def top_of(rows: Sequence[Row]) -> list[Row]:
    """The rows that show a table's shape. Fewer of them do for a wide one."""
    top = list(rows[:MARGIN])
    return top[: max(_TOP_ROWS, bisect(list(accumulate(map(filled, top))), _TOP_CELLS))]


def number(cell: Cell) -> float | None:
    numeral = read_numeral(cell)
    return numeral and (numeral.comma if numeral.point is None else numeral.point)


def numbers_in(row: Row) -> dict[int, float]:
    values = ((column, number(cell)) for column, cell in enumerate(row.cells) if cell != "")
    return {column: value for column, value in values if value is not None}


def words_in(row: Row) -> list[int]:
    cells = enumerate(row.cells)
    return [
        column for column, cell in cells if not (cell == "" or read_numeral(cell) or is_missing_number(cell))
    ]


def filled(row: Row) -> int:
    return len(row.cells) - row.cells.count("")


def is_all_words(row: Row) -> bool:
    return bool(words_in(row)) and not numbers_in(row)


def is_year(value: float) -> bool:
    return value.is_integer() and 1800 <= value <= 2200
