"""What was handed in: wildcards, folders and zips, down to single files."""

import glob
import io
import os
import re
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gdsheet import progress
from gdsheet.data.delimited import decode
from gdsheet.errors import InputError

MOST_BYTES = 20_000_000
_ZIP_DEPTH = 2  # a platform's zip, and a student's own inside it
# Lock files, and the receipts and index pages that learning platforms add.
_CLUTTER = re.compile(r"(?:.*/)?(?:(?:\.|~\$)[^/]*|thumbs\.db|desktop\.ini|[^/]*\.(?:html?|txt|json))", re.I)
_UNPACKING_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError)
_NUMBERS_PART = "Index/Document.iwa"
_DOCUMENT_PARTS = {"[Content_Types].xml", "mimetype", _NUMBERS_PART}
# Numbers can also save a document as a folder.
_NUMBERS_NAME = re.compile(r".*?\.numbers(?=/|$)", re.I)


class File(NamedTuple):
    name: str  # for the grade table
    path: str  # in full, through any zips
    raw: bytes

    @property
    def is_numbers(self) -> bool:
        is_named_so = _NUMBERS_NAME.match(self.name) and b"[Content_Types].xml" not in self.raw
        return bool(is_named_so) or _NUMBERS_PART.encode() in self.raw


def unpack(given: Iterable[str | os.PathLike[str]], ours: Collection[Path]) -> Iterator[File]:
    """A search through a folder passes over what is `ours`."""
    files = dict(file for pattern in given for file in _files(os.fspath(pattern), ours))
    documents = set()
    for done, (path, name) in enumerate(files.items()):
        progress.report("classroom.progress.reading", done / len(files))
        for inner, raw in _unpacked("", _bytes(path), _ZIP_DEPTH):
            file = File(name + inner, _printable(path.as_posix()) + inner, raw)
            if not (file.is_numbers and (whole := _NUMBERS_NAME.match(file.name))):
                yield file
            elif (folder := file.path.removesuffix(file.name[whole.end() :])) not in documents:
                documents.add(folder)
                yield File(whole[0], folder, b"")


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
                yield file, _printable((root.name / name if root.suffix == ".numbers" else name).as_posix())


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
    if not depth or _DOCUMENT_PARTS.intersection(archive.namelist()):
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
