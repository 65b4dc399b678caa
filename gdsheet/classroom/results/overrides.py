"""The marks that a teacher has typed into the grade workbook."""

from collections.abc import Collection
from typing import NamedTuple

from gdsheet.classroom.key import digest
from gdsheet.classroom.papers.skills import FULL_MARKS
from gdsheet.data.cells import Row, as_text, excerpt
from gdsheet.data.numerals import read_numeral
from gdsheet.data.spreadsheet import Spreadsheet
from gdsheet.errors import InputError
from gdsheet.locales import Catalogue


class Edits(NamedTuple):
    overrides: dict[str, float] | None  # by ID; None if their column is gone
    rest: str  # a digest of every other cell, in whatever order the rows have been sorted


def read_edits(raw: bytes, file: str, ids: Collection[str], say: Catalogue) -> Edits:
    book = Spreadsheet(raw, file)
    headings = [say("classroom.table.id"), say("classroom.table.override")]
    overrides, rest = None, []
    for sheet in book.sheets:
        rows, column = list(book.rows(sheet)), None
        if top := next((row for row in rows if all(heading in row.cells for heading in headings)), None):
            owner, column = map(top.cells.index, headings)
            typed = [row for row in rows if row.line > top.line and row.at(column) != ""]
            overrides = dict(_override(row, owner, column, file, ids) for row in typed)
        rest += [
            [as_text(c) for place, c in enumerate(row.cells) if c != "" and place != column] for row in rows
        ]
    return Edits(overrides, digest(sorted(rest)))


def _override(row: Row, owner: int, column: int, file: str, ids: Collection[str]) -> tuple[str, float]:
    student, numeral = as_text(row.at(owner)), read_numeral(row.at(column))
    if student not in ids:
        raise InputError("classroom.error.nobodys_override", file=file, line=row.line)
    mark = None if numeral is None or numeral.unit == "%" else numeral.value(numeral.only_mark or ".")
    if mark is None or not 0 <= mark <= FULL_MARKS:
        value = excerpt(row.at(column))
        raise InputError(
            "classroom.error.bad_override", file=file, line=row.line, value=value, most=FULL_MARKS
        )
    return student, mark
