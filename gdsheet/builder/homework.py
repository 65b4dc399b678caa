"""Homework: an exercise and its key as two zips, and later the marks."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from gdsheet.builder.commands import command, keywords
from gdsheet.builder.exchange import Download, Reply, Request
from gdsheet.classroom import Grades, exercise, grade
from gdsheet.classroom import key as keys
from gdsheet.classroom.results import record
from gdsheet.classroom.results.grade_table import CSV, WORKBOOK
from gdsheet.classroom.results.uploads import FEEDBACK, MARKS
from gdsheet.errors import InputError
from gdsheet.files import safe_name
from gdsheet.settings import flag

_DOWNLOADS = Path(".downloads")  # no exercise can have this name
_MARKS = Path("marks")
_TABLES = {WORKBOOK: "grades", CSV: "grades_csv", MARKS: "gradebook", FEEDBACK: "platform_feedback"}


def homework(request: Request) -> Iterator[Reply]:
    say, options = request.say, keywords(request)
    own: dict[str, Any] = dict(request.own)
    folder = Path(safe_name(own.pop("output", "") or say("builder.file.homework")))
    if rosters := request.files.get("roster"):
        own["roster"] = rosters[0]
    if earlier := request.files.get("class_key"):
        (folder / keys.FOLDER).mkdir(parents=True, exist_ok=True)
        _key_in(earlier).replace(folder / keys.FOLDER / keys.FILE)
    # The folder holds only copies, so nobody's work can be lost in it.
    handout = exercise(request.source, output=folder, force=True, **options, **own)

    key = keys.read_key(keys.find_key(handout.key))
    # Each making draws other numbers, and the code tells which key goes with which handout.
    stem = f"{folder}-{key.fingerprint[:4]}"
    secret = [path for path in handout.files if path.is_relative_to(handout.key)]
    public = [path for path in handout.files if path not in secret]
    students = Download("students", _zipped(f"{stem}-{say('builder.file.students')}", public))
    answers = Download("key", _zipped(f"{stem}-{say('builder.file.key')}", secret))
    words = []
    for name, value in own.items():
        words += [flag(name), None if value is True else Path(value).name if name == "roster" else value]
    html = request.part(
        "homework",
        title=key.paper.title,
        students=students,
        key=answers,
        is_practice=key.practice,
        summary=[line for line in repr(handout).splitlines() if f"{folder}/" not in line],  # no folders here
        command=command("exercise", request.source, *words, "-o", str(folder), options=options),
    )
    yield Reply(parts={"homework": html}, files=[str(students.path), str(answers.path)])


def marking(request: Request) -> Iterator[Reply]:
    say, submissions = request.say, request.files.get("submissions", [])
    key = _key_in(request.files["key"])
    grades = _graded(key, submissions, request.files.get("marks", []))
    written = [path for path in grades.files if path.is_relative_to(_MARKS)]
    downloads = [Download(kind, _MARKS / name) for name, kind in _TABLES.items() if _MARKS / name in written]
    if pages := [path for path in written if path.suffix == ".html"]:
        downloads.insert(1, Download("feedback", _zipped(say("builder.file.feedback"), pages)))
    downloads.append(Download("marks", _zipped(say("builder.file.marks"), written)))
    html = request.part(
        "marks",
        title=keys.read_key(key).paper.title,
        rows=grades.rows,
        summary=repr(grades).rpartition("\n")[0],  # the last line lists the files
        downloads=downloads,
        command=command("grade", keys.FOLDER, *(Path(path).name for path in submissions), "-o", str(_MARKS)),
    )
    yield Reply(parts={"marking": html}, files=[str(download.path) for download in downloads])


def _graded(key: Path, submissions: Sequence[str], earlier: Sequence[str]) -> Grades:
    """`earlier` may hold the marks so far, and a grade workbook with the teacher's overrides."""
    _MARKS.mkdir(exist_ok=True)
    kept = {record.FILE: b"", WORKBOOK: b""}
    # A workbook that is given by itself is newer than the one in the zip.
    for path in sorted(map(Path, earlier), key=lambda path: path.suffix.lower() != ".zip"):
        name = WORKBOOK if path.suffix.lower() == ".xlsx" else record.FILE
        found = _members(path, kept) if path.suffix.lower() == ".zip" else {name: path.read_bytes()}
        if not found:
            raise InputError("builder.error.no_marks", file=path.name)
        kept |= found
    if kept[record.FILE]:
        (_MARKS / record.FILE).write_bytes(kept[record.FILE])
    elif kept[WORKBOOK]:
        grade(key, *submissions, output=_MARKS)  # overrides are read only beside a record
    if kept[WORKBOOK]:
        (_MARKS / WORKBOOK).write_bytes(kept[WORKBOOK])
    return grade(key, *submissions, output=_MARKS, force=True)


def _key_in(paths: Sequence[str]) -> Path:
    """From the key's zip, or key.json itself."""
    given = Path(paths[0])
    if not zipfile.is_zipfile(given):
        return given
    if not (found := _members(given, [keys.FILE])):
        raise InputError("classroom.error.no_key", path=given.name, file=keys.FILE)
    (path := given.with_name(keys.FILE)).write_bytes(found[keys.FILE])
    return path


def _members(path: Path, names: Iterable[str]) -> dict[str, bytes]:
    """The files of these names, in whatever folder of a zip. A damaged zip has none."""
    with suppress(zipfile.BadZipFile, zlib.error, RuntimeError, EOFError), zipfile.ZipFile(path) as archive:
        members = {PurePosixPath(member).name: member for member in archive.namelist()}
        return {name: archive.read(members[name]) for name in names if name in members}
    return {}


def _zipped(stem: str, paths: Iterable[Path]) -> Path:
    _DOWNLOADS.mkdir(exist_ok=True)
    target = _DOWNLOADS / f"{stem}.zip"
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in paths:
            archive.write(path)
    return target
