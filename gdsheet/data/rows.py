"""What a row holds, before it is known whether it is a title, a header, data or a note."""

from gdsheet.data.cells import Cell, Row, is_missing_number
from gdsheet.data.numerals import read_numeral

# How many rows at each end of a file are searched for what is not data.
MARGIN = 300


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
