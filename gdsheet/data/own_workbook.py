"""A gdsheet workbook as a data file. Its sheets' names are translated, so defined names lead the way."""

import re
from typing import NamedTuple

from gdsheet.data.cells import Row, as_text, excerpt
from gdsheet.data.column import Column
from gdsheet.data.grid import check_row_count
from gdsheet.data.numerals import read_numeral
from gdsheet.data.spreadsheet import Spreadsheet, column_index
from gdsheet.data.table import Table
from gdsheet.errors import InputError

# Excel's 'My data'!$B$5:$B$9, or OpenDocument's $'My data'.$B$5:.$B$9.
REFERENCE = re.compile(r"\$?(?:'((?:[^']|'')+)'|([^'!]+?))[!.]\$?([A-Z]{1,3})\$?(\d+)(?::[^#]*)?")
# The defined names of the columns. Each `TYPED` one runs from a heading down, and is what the workbook reads.
# Workbooks of release 0.1 have only the others, which start under the heading.
TYPED, TYPED_SWITCH = "typed_", "switch_column"
DATA, SWITCH = "data_", "use_row"
HELD_OUT = "held_out_"  # and then the number of test rows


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
