"""`grade`: from a key and what was handed in to the grade table and each student's feedback."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from gdsheet.classroom.handed_in.submissions import Status, Submission, read_submissions
from gdsheet.classroom.key import Key, digest, find_key, read_key
from gdsheet.classroom.pages import Pages
from gdsheet.classroom.papers.paper import Student
from gdsheet.classroom.papers.skills import FULL_MARKS
from gdsheet.classroom.results import record as records
from gdsheet.classroom.results.grade_table import CSV, WORKBOOK, Grade, GradeTable
from gdsheet.classroom.results.overrides import read_edits
from gdsheet.classroom.results.record import Record
from gdsheet.classroom.results.scoring import Script, score
from gdsheet.classroom.results.uploads import FEEDBACK, MARKS, uploads
from gdsheet.errors import GdsheetError, InputError, speaking
from gdsheet.files import check_targets, write_files
from gdsheet.locales import Message, catalogue

_TABLES = (WORKBOOK, CSV, MARKS, FEEDBACK)


@dataclass(frozen=True, repr=False)
class Grades:
    """What `grade` found and wrote. Printing it gives a summary."""

    rows: list[Grade]  # one for each student, then one for each file that is nobody's
    files: list[Path]
    _summary: str

    def __repr__(self) -> str:
        return self._summary


def grade(
    key: str | os.PathLike[str],
    *submissions: str | os.PathLike[str],
    output: str | os.PathLike[str] = "out",
    force: bool = False,
) -> Grades:
    """Mark workbooks, folders of them or zips of them against the `key` folder that `exercise` wrote.

    What was marked in `output` before still counts, and so do the marks typed into its grade workbook.
    """
    key_file, folder = find_key(Path(key)), Path(output)
    known = read_key(key_file)
    with speaking(known.paper.language):
        earlier = records.read_record(folder, known)
        if not submissions and not earlier.table:
            raise InputError("classroom.error.no_submissions")
        overrides, only_overridden = _overrides(folder / WORKBOOK, known, earlier)
        ours = {path.resolve() for path in (key_file.parent, *(folder / name for name in _TABLES))}
        found = records.together(earlier.submissions, read_submissions(submissions, known, ours))
        rows = _rows(known, found, overrides)
        records.refuse_to_lose_marks(folder, known, {row.id for row in rows if row.script})

        table = GradeTable(known.paper, rows)
        tables, feedback = _contents(known, table)
        record = structs.replace(
            earlier,
            submissions=[each for each in found if each.status == Status.GRADED],
            overrides=overrides,
            table=read_edits(tables[WORKBOOK], WORKBOOK, overrides, table.say).rest,
            pages={name: digest(page.decode()) for name, page in feedback.items()},
        )
        contents = {**tables, **feedback, records.FILE: record.as_bytes()}
        # A page with nothing new to say is left alone, with any remarks that the teacher has added to it.
        same = {name for name, _ in record.pages.items() & earlier.pages.items() if (folder / name).is_file()}
        changed = {name: content for name, content in contents.items() if force or name not in same}
        check_targets(folder, changed.keys() - {WORKBOOK} if only_overridden else changed, force=force)
        write_files(folder, changed, force=True, inputs=[key_file])
    listed = [*tables, "feedback"] if feedback else tables
    return Grades(
        rows, [folder / name for name in contents], table.summary([folder / name for name in listed])
    )


def _contents(key: Key, table: GradeTable) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """The files for the teacher, and the students' feedback, each by its path."""
    pages = Pages(key.paper)
    feedback = {
        student.id: pages.feedback(pages.who(student), row.script, row.override)
        for student, row in zip(key.students, table.rows, strict=False)
        if row.script
    }
    tables = {WORKBOOK: table.workbook(), CSV: table.csv()}
    if key.gradebook:
        tables |= uploads(key.gradebook, table.rows, feedback)
    return tables, {f"feedback/{s.stem}.html": feedback[s.id] for s in key.students if s.id in feedback}


def _overrides(path: Path, key: Key, earlier: Record) -> tuple[Mapping[str, float], bool]:
    """The teacher's marks, and whether nothing else in their workbook would be lost by writing it anew."""
    if not (earlier.table and path.is_file()):
        return earlier.overrides, False
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise GdsheetError("files.locked", file=str(path)) from error
    edits = read_edits(
        raw, str(path), {student.id for student in key.students}, catalogue(key.paper.language)
    )
    return earlier.overrides if edits.overrides is None else edits.overrides, edits.rest == earlier.table


def _rows(key: Key, found: Sequence[Submission], overrides: Mapping[str, float]) -> list[Grade]:
    readable = [submission for submission in found if submission.status == Status.GRADED]
    scripts, unread = defaultdict(list), defaultdict(list)
    for submission, script in zip(readable, score(key, readable), strict=True):
        scripts[submission.code].append(script)
    for submission in found:
        if submission.status != Status.GRADED:
            unread[submission.code].append(submission)
    rows = [_row(each, scripts[each.code], unread[each.code], one_file=key.one_file) for each in key.students]
    strays = [Grade("", "", None, None, submission.status, submission.file) for submission in unread[""]]
    return [_overridden(row, overrides[row.id]) if row.id in overrides else row for row in rows] + strays


def _row(
    student: Student, scripts: Sequence[Script], unread: Sequence[Submission], *, one_file: bool
) -> Grade:
    row = Grade(student.id, student.name, None, FULL_MARKS, Status.MISSING)
    if not scripts:
        return replace(row, status=unread[0].status, file=unread[0].file) if unread else row
    best = max(scripts, key=lambda script: script.score)
    row = replace(row, score=best.score, status=Status.GRADED, file=best.file, script=best)
    others = [f"{script.file} ({script.score:g})" for script in scripts if script is not best]
    if others := others + [submission.file for submission in unread]:
        note = Message("classroom.note.id_twice" if one_file else "classroom.note.others", files=others)
        return replace(row, status=Status.DUPLICATE, note=note)
    if best.fits:
        return replace(row, status=Status.OTHER_NUMBERS, note=Message("classroom.note.fits", id=best.fits.id))
    return row


def _overridden(row: Grade, mark: float) -> Grade:
    note = None if row.score is None else Message("classroom.note.overridden", score=f"{row.score:g}")
    return replace(row, score=mark, override=mark, status=Status.OVERRIDDEN, note=note)
