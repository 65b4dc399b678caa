"""Rows of cells to a table of named columns."""

from collections.abc import Iterable
from itertools import islice, zip_longest

import numpy as np

from gdsheet import limits
from gdsheet.data.cells import Row
from gdsheet.data.column import Column
from gdsheet.data.delimited import ALIGNED, SPACES
from gdsheet.data.headings import Header, read_header
from gdsheet.data.keys import key_kind
from gdsheet.data.layout import Layout, without_subtotals
from gdsheet.data.packed import PackedRows
from gdsheet.data.rows import MARGIN
from gdsheet.data.table import Table, check_row_count
from gdsheet.errors import InputError

# No text file within the size limit fills more cells than this.
MOST_CELLS = limits.FILE_BYTES // 2


def table_from_rows(
    rows: Iterable[Row],
    source: str,
    *,
    separator: str | None,
    header_row: int | None,
    decimal: str | None,
    max_rows: int | None,
) -> Table:
    """`rows` holds no blank ones. `separator` is None for a spreadsheet."""
    below_header = (row for row in rows if row.line >= (header_row or 0))
    most = None if max_rows is None else max_rows + 2 * MARGIN
    found = PackedRows.of(islice(below_header, most), only_text=separator is not None)
    if len(found) == most:
        check_row_count(most, max_rows, source)
    if header_row and (not found or found[0].line != header_row):
        raise InputError("data.blank_header", file=source, line=header_row)
    if not found:
        raise InputError("data.empty", file=source)
    check_extent(len(found), int(found.lengths.max()), source)

    layout = Layout(found, source)
    if header_row is None:
        header, start = layout.find_header()
    else:
        header, start = (read_header(found[:1]), layout.below_header()) if header_row else (None, 0)
    end = layout.find_end(start)
    body = without_subtotals(found[start:end])
    check_row_count(len(body), max_rows, source)
    if separator:
        header = _line_up(header, body, separator, source)
    skipped = np.setdiff1d(found.lines[1 if header_row else start :], body.lines, assume_unique=True)
    columns, lines = _columns(header, body), body.lines
    del found, body, layout  # a second copy of every cell
    if header is None:
        columns[0].role = key_kind(columns)
    return Table(
        source,
        columns,
        lines,
        decimal=decimal,
        # A program that separates by commas or spaces writes decimal points.
        usual_decimal="." if separator in (",", SPACES, ALIGNED) else None,
        skipped=skipped.tolist(),
    )


def check_extent(height: int, width: int, source: str) -> None:
    if width > limits.EXCEL_COLUMNS or height * width > MOST_CELLS:
        raise InputError("data.too_many_cells", file=source, rows=height, columns=width)


def _line_up(header: Header | None, body: PackedRows, separator: str, source: str) -> Header | None:
    """Refuse a row whose values would land under the wrong headings, as after an unquoted 1,250."""
    named = len(header.names) if header else 0
    if header and (body.lengths == named + 1).all() and (body.column(named) != "").all():
        labels = Column("", body.column(0))
        counts = labels.cells == [str(number + 1) for number in range(len(body))]
        if counts or not labels.is_numeric or (separator != "," and labels.unfit() == "index"):
            header = Header(["", *header.names])  # R writes no field above its row names
    width = len(header.names) if header else np.sort(body.lengths)[(len(body) - 1) // 2]
    for row in body[body.lengths != width if separator in (SPACES, ALIGNED) else body.lengths > width]:
        if len(row.cells) < width or any(row.cells[width:]):
            raise InputError(
                "data.ragged", file=source, line=row.line, found=len(row.cells), expected=int(width)
            )
    return header


def _columns(header: Header | None, body: PackedRows) -> list[Column]:
    columns = []
    names, flags = header or Header([])
    for name, position in zip_longest(names, range(max(len(names), body.lengths.max()))):
        cells = body.column(position)
        filled = np.count_nonzero(cells != "")
        # A few cells without a heading are jottings beside the table.
        if name or (filled and (header is None or 2 * filled > len(cells))):
            columns.append(Column(name or "", cells, "flag" if position in flags else None))
    if header is None:
        for position, column in enumerate(columns, 1):
            column.heading = f"x{position}" if position < len(columns) else "y"
    return columns
