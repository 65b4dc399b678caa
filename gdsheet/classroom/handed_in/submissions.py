"""From a file that was handed in to whose it is, and the answers that it shows."""

import os
import re
import tempfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path, PurePosixPath

from msgspec import Struct
from msgspec.structs import replace

from gdsheet.classroom.handed_in.anchoring import with_dollars
from gdsheet.classroom.handed_in.locating import Grid, Locator
from gdsheet.classroom.handed_in.unpacking import File, unpack
from gdsheet.classroom.handouts.class_book import ID_CELL, as_compared, typed_ids
from gdsheet.classroom.handouts.stencil import IDENTITY
from gdsheet.classroom.key import Key, digest
from gdsheet.classroom.papers.paper import Spot, Student
from gdsheet.data.cells import Cell, as_text
from gdsheet.data.own_workbook import REFERENCE
from gdsheet.data.spreadsheet import Spreadsheet, column_index
from gdsheet.errors import GdsheetError, InputError
from gdsheet.locales import catalogue
from gdsheet.office import convert
from gdsheet.workbook.xlsx.saved_formulas import Address, saved_formulas

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_DRAFT = re.compile(r"/(?:working files|作業(?:中の|用)?ファイル)/", re.I)  # Teams keeps both copies
_UNCHANGED = 0.75  # of the given numbers, for a workbook to be recognised by them


class Status(StrEnum):
    GRADED = "graded"
    OVERRIDDEN = "overridden"
    OTHER_NUMBERS = "other-numbers"
    DUPLICATE = "duplicate"
    UNCALCULATED = "uncalculated"
    MISSING = "missing"
    UNKNOWN_ID = "unknown-id"
    UNEXPORTED = "unexported"
    FOREIGN = "foreign"
    CORRUPT = "corrupt"


class Submission(Struct, frozen=True):
    file: str
    status: Status
    code: str = ""
    answers: Sequence[Cell] = ()
    # The answers into which a formula was filled without its $, and all answers as they would be with it.
    unanchored: Sequence[int] = ()
    mended: Sequence[Cell] = ()
    source: str = ""  # the same whenever this path is graded
    is_draft: bool = False


def read_submissions(
    given: Iterable[str | os.PathLike[str]], key: Key, ours: Collection[Path]
) -> list[Submission]:
    reader = _Reader(key)
    submissions: list[Submission] = []
    waiting: dict[int, File] = {}
    for file in unpack(given, ours):
        submissions.append(reader.read(file))
        if submissions[-1].status == Status.UNCALCULATED:
            waiting[len(submissions) - 1] = file
    recalculated = _recalculated([file.raw for file in waiting.values()])
    for (position, file), raw in zip(waiting.items(), recalculated, strict=True):
        submissions[position] = reader.read(file._replace(raw=raw))
    return submissions


class _Workbook:
    """The exercise's sheet in a saved workbook, and where the paper's cells are on it."""

    def __init__(self, file: File, locator: Locator, blanks: Mapping[str, Spot]) -> None:
        book = Spreadsheet(file.raw, file.name)
        references = {name.lower(): REFERENCE.fullmatch(text) for name, text in book.defined_names.items()}
        self.codes = {name.removeprefix(IDENTITY) for name in references if name.startswith(IDENTITY)}
        homes = {name: parts[2] or parts[1].replace("''", "'") for name, parts in references.items() if parts}
        named = {homes[name] for name in blanks if name in homes}
        self.grid, self.places = Grid("", []), dict[Spot, Address]()
        for sheet in sorted(book.sheets, key=lambda sheet: sheet not in named):
            grid = Grid(sheet, book.rows(sheet))
            if (places := locator.places(grid)) or sheet in named:
                self.grid, self.places = grid, places
                break
        self.names = {
            name: (int(parts[4]), column_index(parts[3]))
            for name, parts in references.items()
            if parts and homes[name] == self.grid.sheet
        }
        self.places = {
            spot: self.names[name] for name, spot in blanks.items() if name in self.names
        } | self.places
        self.formulas = saved_formulas(file.raw, self.grid.sheet, book.parts.get(self.grid.sheet))

    def at(self, spot: Spot) -> Cell:
        return self.grid[self.places[spot]] if spot in self.places else ""

    def lacks_values(self, spots: Iterable[Spot]) -> bool:
        """Whether one of these cells holds a formula that no program has worked out."""
        addresses = {self.places[spot] for spot in spots if spot in self.places}
        return any(not formula.has_value for at, formula in self.formulas.items() if at in addresses)


class _Reader:
    def __init__(self, key: Key) -> None:
        self.key, self.locator = key, Locator(key.paper)
        self.blanks = {item.name: item.spot for item in key.paper.blanks}
        self.by_code = {student.code: student for student in key.students}
        self.by_id = {student.id: student for student in key.students}
        self.by_typed_id = dict(typed_ids(key.students))

    def read(self, file: File) -> Submission:
        submission = Submission(file.name, Status.UNEXPORTED) if file.is_numbers else self._read(file)
        return replace(submission, source=digest(file.path), is_draft=bool(_DRAFT.search(file.path)))

    def _read(self, file: File) -> Submission:
        try:
            book = _Workbook(file, self.locator, self.blanks)
        except InputError:
            is_workbook = not file.raw or PurePosixPath(file.name).suffix.lower() in (*_WORKBOOKS, ".zip")
            return Submission(file.name, Status.CORRUPT if is_workbook else Status.FOREIGN)
        owner = self._by_name(book) if book.codes else self._by_sight(book)
        if isinstance(owner, Status):
            return Submission(file.name, owner)
        spots = list(self.blanks.values())
        if book.places.keys().isdisjoint(spots):
            return Submission(file.name, Status.CORRUPT, owner.code)
        if book.lacks_values(spots):
            return Submission(file.name, Status.UNCALCULATED, owner.code)
        places = {spot: book.places[spot] for spot in spots if spot in book.places}
        unanchored, mended = with_dollars(book.grid, book.formulas, book.names, places)
        return Submission(
            file.name,
            Status.GRADED,
            owner.code,
            [book.at(spot) for spot in spots],
            [spots.index(spot) for spot in unanchored],
            [mended.get(spot, book.at(spot)) for spot in spots] if unanchored else [],
        )

    def _by_name(self, book: _Workbook) -> Student | Status:
        if self.key.code() in book.codes:
            return self.by_typed_id.get(self._typed_id(book) or "", Status.UNKNOWN_ID)
        own = book.codes & self.by_code.keys()
        return self.by_code[own.pop()] if len(own) == 1 else Status.FOREIGN

    def _by_sight(self, book: _Workbook) -> Student | Status:
        """By the ID on the sheet. Last week's workbook has that too, so the given numbers must also fit."""
        givens = self.key.paper.givens
        if not book.places:
            return Status.FOREIGN
        if book.lacks_values(givens):
            return Status.UNCALCULATED
        if self.key.one_file and (typed := self._typed_id(book)) is not None:
            if typed not in self.by_typed_id:
                return Status.UNKNOWN_ID
            candidates = [self.by_typed_id[typed]]
        else:
            ids = (as_text(cell).split("  ")[0] for row in book.grid.rows.values() for cell in row.cells)
            candidates = [self.by_id[each] for each in ids if each in self.by_id]
        for student in self.key.students if self.key.practice else candidates:
            fits = [book.at(s) == n for s, n in zip(givens, student.numbers, strict=True) if s in book.places]
            if sum(fits) > _UNCHANGED * len(fits):
                return student
        return Status.FOREIGN

    def _typed_id(self, book: _Workbook) -> str | None:
        typed = book.grid.beside(catalogue(self.key.paper.language)("classroom.book.id"))
        if typed is None and ID_CELL in book.names:
            typed = book.grid[book.names[ID_CELL]]
        return None if typed is None else as_compared(as_text(typed))


def _recalculated(workbooks: Sequence[bytes]) -> list[bytes]:
    """Through LibreOffice. A workbook that it cannot do comes back as it was."""
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, f"{number}.xlsx") for number in range(len(workbooks))]
        for path, raw in zip(paths, workbooks, strict=True):
            path.write_bytes(raw)
        try:
            return [
                path.read_bytes() for path in convert(paths, "xlsx", Path(scratch, "out"), recalculate=True)
            ]
        except GdsheetError:
            # One bad file must not cost the others their marks.
            return [_recalculated([raw])[0] for raw in workbooks] if len(workbooks) > 1 else list(workbooks)
