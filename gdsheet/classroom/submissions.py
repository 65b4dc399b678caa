"""What was handed in: files, folders and zips, down to each workbook's identity and answers."""

import glob
import io
import math
import os
import re
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from openpyxl.utils import get_column_letter

from gdsheet import progress
from gdsheet.classroom.stencil import IDENTITY
from gdsheet.data.cells import Cell, as_text
from gdsheet.data.delimited import decode
from gdsheet.data.numerals import read_numeral
from gdsheet.data.own_workbook import REFERENCE
from gdsheet.data.spreadsheet import Spreadsheet, column_index
from gdsheet.errors import GdsheetError, InputError
from gdsheet.office import convert

MOST_BYTES = 20_000_000
_ZIP_DEPTH = 2  # a platform's zip, and a student's own inside it
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
# Lock files, and the receipts and index pages that learning platforms add.
_CLUTTER = re.compile(r"(?:.*/)?(?:(?:\.|~\$)[^/]*|thumbs\.db|desktop\.ini|[^/]*\.(?:html?|txt|json))", re.I)
_JAPANESE_KEYS = str.maketrans("ーｰ。", "--.")  # what the minus and point keys give with kana input on
_UNPACKING_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError)


class Status(StrEnum):
    GRADED = "graded"
    OTHER_NUMBERS = "other-numbers"
    DUPLICATE = "duplicate"
    UNCALCULATED = "uncalculated"
    MISSING = "missing"
    FOREIGN = "foreign"
    CORRUPT = "corrupt"


@dataclass(frozen=True)
class Submission:
    file: str
    status: Status
    code: str = ""
    answers: Sequence[Cell] = ()


def read_submissions(
    given: Iterable[str | os.PathLike[str]],
    codes: Collection[str],
    names: Sequence[str],
    ours: Collection[Path],
) -> list[Submission]:
    """`names` are the answers' defined names. A search through a folder passes over what is `ours`."""
    files = dict(file for pattern in given for file in _files(os.fspath(pattern), ours))
    submissions: list[Submission] = []
    waiting: dict[int, bytes] = {}
    for done, path in enumerate(files):
        progress.report("classroom.progress.reading", done / len(files))
        for file, raw in _unpacked(files[path], _bytes(path), _ZIP_DEPTH):
            submissions.append(_read(file, raw, codes, names))
            if submissions[-1].status == Status.UNCALCULATED:
                waiting[len(submissions) - 1] = raw
    for position, raw in zip(waiting, _recalculated(list(waiting.values())), strict=True):
        again = _read(submissions[position].file, raw, codes, names)
        if again.status == Status.GRADED:
            submissions[position] = again
    return submissions


def _files(pattern: str, ours: Collection[Path]) -> Iterator[tuple[Path, str]]:
    """Each file, with a name for the grade table. Windows' shells leave wildcards to the program."""
    found = [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern))  # noqa: PTH110, PTH207
    if not found:
        raise InputError("classroom.error.no_submission", path=pattern)
    for path in map(Path, found):
        if not path.is_dir():
            if not path.name.startswith("~$"):
                yield path.resolve(), _printable(path.name)
            continue
        root = path.resolve()
        for file in sorted(root.rglob("*")):
            name = file.relative_to(root)
            is_ours = any(root / part in ours for part in (name, *name.parents[:-1]))
            if file.is_file() and not is_ours and not _CLUTTER.fullmatch(name.as_posix()):
                yield file, _printable(name.as_posix())


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def _bytes(path: Path) -> bytes:
    """Nothing, for a file that cannot be read: it is then reported as corrupt."""
    try:
        return path.read_bytes()
    except OSError:
        return b""


def _unpacked(file: str, raw: bytes, depth: int) -> Iterator[tuple[str, bytes]]:
    """A workbook is a zip too, so its content tells it from a zip of workbooks."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(raw))
    except _UNPACKING_ERRORS:
        yield file, raw
        return
    if not depth or {"[Content_Types].xml", "mimetype"}.intersection(archive.namelist()):
        yield file, raw
        return
    members = [m for m in archive.infolist() if not m.is_dir() and not _CLUTTER.fullmatch(m.filename)]
    if not members:
        yield file, raw
    for member in members:
        content = b""
        if member.file_size <= MOST_BYTES:
            with suppress(*_UNPACKING_ERRORS):
                content = archive.read(member)
        yield from _unpacked(f"{file}/{_member_name(member)}", content, depth - 1)


def _member_name(member: zipfile.ZipInfo) -> str:
    """Without the UTF-8 flag, a name is in the encoding of whoever zipped it."""
    if not member.flag_bits & 0x800 and not member.filename.isascii():
        with suppress(InputError, UnicodeError):
            return decode(member.filename.encode("cp437"), None, member.filename)
    return member.filename


def _read(file: str, raw: bytes, codes: Collection[str], names: Sequence[str]) -> Submission:
    try:
        book = Spreadsheet(raw, file)
        defined = {name.lower(): reference for name, reference in book.defined_names.items()}
        found = {name.removeprefix(IDENTITY) for name in defined if name.startswith(IDENTITY)}
        if len(own := [code for code in found if code in codes]) != 1:
            return Submission(file, Status.FOREIGN)
        places = [_place(defined.get(name, "")) for name in names]
        sheets = {place[0] for place in places if place}.intersection(book.sheets)
        rows = {(sheet, row.line): row for sheet in sheets for row in book.rows(sheet)}
    except InputError:
        is_workbook = not raw or PurePosixPath(file).suffix.lower() in (*_WORKBOOKS, ".zip")
        return Submission(file, Status.CORRUPT if is_workbook else Status.FOREIGN)
    if not sheets:
        return Submission(file, Status.CORRUPT, own[0])
    answers = [_answer(rows[p[:2]].at(p[2])) if p and p[:2] in rows else "" for p in places]
    empty = [place for place, answer in zip(places, answers, strict=True) if place and answer == ""]
    waiting = any(
        _lacks_values(
            raw,
            book.parts.get(sheet),
            {f"{get_column_letter(column + 1)}{line}" for home, line, column in empty if home == sheet},
        )
        for sheet in sheets.intersection(place[0] for place in empty)
    )
    return Submission(file, Status.UNCALCULATED if waiting else Status.GRADED, own[0], answers)


def _place(reference: str) -> tuple[str, int, int] | None:
    """The sheet, line and column; None if the cell was deleted."""
    if not (parts := REFERENCE.fullmatch(reference)):
        return None
    return parts[2] or parts[1].replace("''", "'"), int(parts[4]), column_index(parts[3])


def _answer(cell: Cell) -> Cell:
    """A number that was typed as text is a number."""
    numeral = read_numeral(cell.translate(_JAPANESE_KEYS).lstrip("=＝")) if isinstance(cell, str) else None
    number = cell if numeral is None else numeral.comma if numeral.point is None else numeral.point
    return number if isinstance(number, float) and math.isfinite(number) else as_text(cell)


def _lacks_values(raw: bytes, part: str | None, cells: Collection[str]) -> bool:
    """Whether one of these cells holds a formula that no program has worked out. Only xlsx has a `part`."""
    with (
        suppress(*_UNPACKING_ERRORS, KeyError, ElementTree.ParseError),
        zipfile.ZipFile(io.BytesIO(raw)) as package,
    ):
        if part is None:
            formulas = re.findall(
                rb"<[^<>]* table:formula=[^<>]*>(?:\s*<text:p)?", package.read("content.xml")
            )
            return any(b"value" not in tag and b"<text:p" not in tag for tag in formulas)
        return any(
            cell.get("r") in cells and (cell.get("t") != "str" or cell.find("{*}v") is None)
            for cell in ElementTree.fromstring(package.read(part)).iterfind("{*}sheetData/*/*[{*}f]")
        )
    return False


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
