"""A gdsheet workbook as a data file. Its sheets' names are translated, so defined names lead the way."""

import math
import re
from collections import defaultdict
from typing import NamedTuple

from gdsheet.data.cells import Cell, Row, as_text, excerpt, plain
from gdsheet.data.column import Column
from gdsheet.data.defined_names import DATA, HELD_OUT, RATINGS, SWITCH, TYPED, TYPED_SWITCH
from gdsheet.data.numerals import read_numeral
from gdsheet.data.spreadsheet import Spreadsheet, column_index
from gdsheet.data.table import Table, check_row_count
from gdsheet.errors import InputError

# Excel's 'My data'!$B$5:$B$9, or OpenDocument's $'My data'.$B$5:.$B$9.
REFERENCE = re.compile(r"\$?(?:'((?:[^']|'')+)'|([^'!]+?))[!.]\$?([A-Z]{1,3})\$?(\d+)(?::[^#]*)?")


class _Start(NamedTuple):
    sheet: str
    column: int
    line: int
    name: str


def data_sheet(book: Spreadsheet) -> str | None:
    """The sheet that holds the data, if gdsheet made this workbook."""
    starts = _data_starts(book)
    return starts[0].sheet if starts and "learning_rate" in book.defined_names else None


def read_own_workbook(book: Spreadsheet, decimal: str | None, max_rows: int | None) -> Table:
    starts = _data_starts(book)
    first = min(start.line for start in starts)
    rows = list(book.rows(starts[0].sheet))
    header = next((row for row in rows if row.line == first - 1), Row(first - 1, ()))
    body = [row for row in rows if row.line >= first and any(row.at(start.column) != "" for start in starts)]
    excluded = set()
    if switch := _start(book, TYPED_SWITCH) or _start(book, SWITCH):
        excluded = {row.line for row in body if not _is_used(row, switch.column, book.source)}
        body = [row for row in body if row.line not in excluded]
    check_row_count(len(body), max_rows, book.source)
    if (grid := _start(book, RATINGS)) and len(starts) == 3:
        body = _with_typed_ratings(body, [start.column for start in starts], _ratings(book, grid))
    columns = [
        Column(
            as_text(header.at(start.column)) or start.name.partition("_")[2],
            [row.at(start.column) for row in body],
        )
        for start in starts
    ]
    table = Table(
        book.source, columns, [row.line for row in body], decimal=decimal, excluded=sorted(excluded)
    )
    counts = (re.fullmatch(rf"{HELD_OUT}(\d+)", name) for name in book.defined_names)
    table.held_out = next((int(count[1]) for count in counts if count), 0)
    return table


def _ratings(book: Spreadsheet, grid: _Start) -> dict[tuple[str, str], float]:
    """By the labels of their row and column."""
    last = re.findall(r"([A-Z]+)\$?(\d+)", book.defined_names[RATINGS])[-1]
    headings, *rows = (row for row in book.rows(grid.sheet) if grid.line - 1 <= row.line <= int(last[1]))
    return {
        (_label(row.at(grid.column - 1)), _label(headings.at(column))): rating
        for row in rows
        for column in range(grid.column, column_index(last[0]) + 1)
        if isinstance(rating := row.at(column), float)
    }


def _with_typed_ratings(
    body: list[Row], columns: list[int], shown: dict[tuple[str, str], float]
) -> list[Row]:
    """The grid shows the mean of a pair's rows. Where it shows another number, the steps learn that."""
    who, what, rating = columns
    pairs = [(_label(row.at(who)), _label(row.at(what))) for row in body]
    given = defaultdict(list)
    for pair, row in zip(pairs, body, strict=True):
        if pair in shown and isinstance(value := row.at(rating), float):
            given[pair].append(value)
    typed = {
        pair: shown[pair]
        for pair, each in given.items()
        if not math.isclose(sum(each) / len(each), shown[pair])
    }
    return [
        Row(row.line, [*row.cells[:rating], typed[pair]]) if pair in typed else row
        for pair, row in zip(pairs, body, strict=True)
    ]


def _label(cell: Cell) -> str:
    return plain(as_text(cell))


def _data_starts(book: Spreadsheet) -> list[_Start]:
    prefix = TYPED if any(name.startswith(TYPED) for name in book.defined_names) else DATA
    starts = (_start(book, name) for name in book.defined_names if name.startswith(prefix))
    return sorted(start._replace(line=start.line + (prefix == TYPED)) for start in starts if start)


def _start(book: Spreadsheet, name: str) -> _Start | None:
    """None if the name is absent, or its column was deleted."""
    if not (parts := REFERENCE.fullmatch(book.defined_names.get(name, ""))):
        return None
    sheet = parts[2] or parts[1].replace("''", "'")
    return _Start(sheet, column_index(parts[3]), int(parts[4]), name) if sheet in book.sheets else None


def _is_used(row: Row, column: int, source: str) -> bool:
    cell = row.at(column)
    if cell == "":
        return True
    numeral = read_numeral(cell)
    if numeral is None or numeral.point not in (0, 1):
        raise InputError("data.not_one_or_zero", file=source, line=row.line, value=excerpt(cell))
    return numeral.point == 1
