"""The ways in: a file of any supported kind, or columns already in memory."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gdsheet import limits
from gdsheet.data.cells import Cell, as_text, plain, to_cell
from gdsheet.data.column import Column
from gdsheet.data.numerals import MARKS
from gdsheet.data.table import Table, check_row_count
from gdsheet.errors import InputError, suggestion

# Content decides, since many a downloaded ".xls" is text: a zip package, or Excel 97's container.
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    path: Path,
    *,
    sheet: str | None = None,
    header_row: int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    max_rows: int | None = limits.ROWS,
    prose: str | None = None,
) -> Table:
    """`header_row` is the header's line, counted from 1, or 0 if there is none.

    `prose` names a column of sentences. If it is the only one, each line is one cell, commas and all.
    """
    from gdsheet.data import delimited, spaced  # a lesson file with its own numbers needs none of these
    from gdsheet.data.grid import table_from_rows

    if decimal not in (None, *MARKS):
        raise InputError("data.bad_decimal", value=decimal)
    if header_row is not None and header_row < 0:
        raise InputError("data.bad_header_row", value=header_row)
    raw = _read_bytes(path)
    if raw.startswith(_WORKBOOK_SIGNATURES):
        return _read_workbook(raw, path.name, sheet, header_row, decimal, max_rows)
    text = delimited.decode(raw, encoding, path.name)
    del raw  # up to 100 MB
    is_prose = prose is not None and plain(text.lstrip().partition("\n")[0].strip('\r" ')) == plain(prose)
    separator = delimited.NO_SEPARATOR if is_prose else delimited.find_separator(text)
    rows = delimited.read_rows(text, separator, path.name)
    del text  # the reader has its own copy
    if separator in (delimited.SPACES, delimited.ALIGNED):
        rows = spaced.table_rows(rows, path.name, header_row)
    return table_from_rows(
        rows, path.name, separator=separator, header_row=header_row, decimal=decimal, max_rows=max_rows
    )


def table_from_columns(columns: Any, source: str, max_rows: int | None = limits.ROWS) -> Table:
    """From a dict of lists or arrays, or a DataFrame. Rows are numbered from 1."""
    arrays = [(as_text(to_cell(name)), _one_column(name, values, source)) for name, values in columns.items()]
    if not arrays:
        raise InputError("data.empty", file=source)
    first, count = arrays[0][0], len(arrays[0][1])
    for name, values in arrays:
        if len(values) != count:
            raise InputError(
                "data.uneven", file=source, name=name, found=len(values), first=first, expected=count
            )
    check_row_count(count, max_rows, source)
    named = [Column(name, _cells(values)) for name, values in arrays]
    return Table(source, named, range(1, count + 1), usual_decimal=".")


def _one_column(name: object, values: Any, source: str) -> Any:
    if (
        isinstance(values, str | bytes | dict | set)
        or not hasattr(values, "__len__")
        or getattr(values, "ndim", 1) != 1
    ):
        raise InputError("data.not_a_column", file=source, name=str(name))
    return values


def _cells(values: Any) -> list[Cell]:
    if isinstance(values, np.ndarray) and values.dtype.kind in "mM":
        values = values.astype(str)  # as a list, these would be counts of nanoseconds
    return [to_cell(value) for value in (values.tolist() if hasattr(values, "tolist") else values)]


def _read_bytes(path: Path) -> bytes:
    if path.is_dir():
        raise InputError("data.is_folder", file=str(path))
    try:
        with path.open("rb") as file:
            # A pipe has no size to ask for, so the read is bounded too.
            too_large = path.stat().st_size > limits.FILE_BYTES
            raw = b"" if too_large else file.read(limits.FILE_BYTES + 1)
    except FileNotFoundError:
        raise InputError("data.not_found", file=str(path)) from None
    except OSError as error:
        raise InputError("data.unreadable", file=str(path), reason=error.strerror) from None
    if too_large or len(raw) > limits.FILE_BYTES:
        raise InputError("data.too_large", file=path.name, limit=limits.FILE_BYTES // 10**6)
    if not raw:
        raise InputError("data.empty", file=path.name)
    return raw


def _read_workbook(
    raw: bytes,
    source: str,
    sheet: str | None,
    header_row: int | None,
    decimal: str | None,
    max_rows: int | None,
) -> Table:
    from gdsheet.data.grid import table_from_rows
    from gdsheet.data.own_workbook import data_sheet, read_own_workbook
    from gdsheet.data.spreadsheet import Spreadsheet

    book = Spreadsheet(raw, source)
    names = book.visible_sheets
    if sheet is not None:
        names = [name for name in book.sheets if plain(name).strip() == plain(sheet).strip()]
        if not names:
            raise InputError("data.no_sheet", file=source, name=sheet, hint=suggestion(sheet, book.sheets))
    own = data_sheet(book)
    if own and (sheet is None or own in names):
        table = read_own_workbook(book, decimal, max_rows)
        table.sheet = own
        return table

    read = partial(
        table_from_rows,
        source=source,
        separator=None,
        header_row=header_row,
        decimal=decimal,
        max_rows=max_rows,
    )
    # The first sheet with a table of numbers wins over covers and notes; failing that, the largest.
    tables, errors = [], []
    for name in names:
        try:
            table = read(book.rows(name))
        except InputError as error:
            if error.message.key not in ("data.empty", "data.no_rows", "data.blank_header"):
                raise
            errors.append(error)
            continue
        table.sheet = name
        if len(table) > 1 and len(table.names) > 1 and any(map(table.is_numeric, table.names)):
            return table
        tables.append(table)
    if not tables:
        raise errors[0] if errors else InputError("data.empty", file=source)
    return max(tables, key=lambda table: len(table) * len(table.names))
