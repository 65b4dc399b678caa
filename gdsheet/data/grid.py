"""Rows of cells to a table of named columns."""

from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest

from gdsheet import limits
from gdsheet.data.cells import Row
from gdsheet.data.column import Column
from gdsheet.data.delimited import ALIGNED, SPACES
from gdsheet.data.headings import Header, read_header
from gdsheet.data.keys import key_kind
from gdsheet.data.layout import Layout, is_subtotal
from gdsheet.data.rows import MARGIN
from gdsheet.data.table import Table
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
    found = list(islice(below_header, most))
    if len(found) == most:
        check_row_count(most, max_rows, source)
    if header_row and (not found or found[0].line != header_row):
        raise InputError("data.blank_header", file=source, line=header_row)
    if not found:
        raise InputError("data.empty", file=source)
    check_extent(len(found), max(len(row.cells) for row in found), source)

    layout = Layout(found, source)
    if header_row is None:
        header, start = layout.find_header()
    else:
        header, start = (read_header(found[:1]), layout.below_header()) if header_row else (None, 0)
    end = layout.find_end(start)
    body = [row for row in found[start:end] if not is_subtotal(row)]
    kept = {row.line for row in body}
    check_row_count(len(body), max_rows, source)
    if separator:
        header = _line_up(header, body, separator, source)
    return Table(
        source,
        _columns(header, body),
        [row.line for row in body],
        decimal=decimal,
        # A program that separates by commas or spaces writes decimal points.
        usual_decimal="." if separator in (",", SPACES, ALIGNED) else None,
        skipped=[row.line for row in found[1 if header_row else start :] if row.line not in kept],
    )


def check_row_count(count: int, max_rows: int | None, source: str) -> None:
    if not count:
        raise InputError("data.no_rows", file=source)
    if max_rows is not None and count > max_rows:
        raise InputError("data.too_many_rows", file=source, limit=max_rows)


def check_extent(height: int, width: int, source: str) -> None:
    if width > limits.EXCEL_COLUMNS or height * width > MOST_CELLS:
        raise InputError("data.too_many_cells", file=source, rows=height, columns=width)


def _line_up(header: Header | None, body: Sequence[Row], separator: str, source: str) -> Header | None:
    """Refuse a row whose values would land under the wrong headings, as after an unquoted 1,250."""
    if header and all(len(row.cells) == len(header.names) + 1 and row.cells[-1] != "" for row in body):
        labels = Column("", [row.cells[0] for row in body])
        counts = list(labels.cells) == [str(number + 1) for number in range(len(body))]
        if counts or not labels.is_numeric or (separator != "," and labels.unfit() == "index"):
            header = Header(["", *header.names])  # R writes no field above its row names
    lengths = sorted(len(row.cells) for row in body)
    width = len(header.names) if header else lengths[(len(lengths) - 1) // 2]
    for row in body:
        too_short = separator in (SPACES, ALIGNED) and len(row.cells) < width
        if too_short or (len(row.cells) > width and any(row.cells[width:])):
            raise InputError("data.ragged", file=source, line=row.line, found=len(row.cells), expected=width)
    return header


def _columns(header: Header | None, body: Sequence[Row]) -> list[Column]:
    columns = []
    blank = ("",) * len(body)
    by_column = zip_longest(*(row.cells for row in body), fillvalue="")
    names, flags = header or Header([])
    for position, (name, cells) in enumerate(zip_longest(names, by_column)):
        cells = cells or blank
        filled = len(cells) - cells.count("")
        # A few cells without a heading are jottings beside the table.
        if name or (filled and (header is None or 2 * filled > len(cells))):
            columns.append(Column(name or "", cells, "flag" if position in flags else None))
    if header is None:
        for position, column in enumerate(columns, 1):
            column.heading = f"x{position}" if position < len(columns) else "y"
        columns[0].role = key_kind(columns)
    return columns
