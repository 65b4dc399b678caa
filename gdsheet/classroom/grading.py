"""`grade`: from a key and what was handed in to the grade table and each student's feedback."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gdsheet.classroom.grade_table import Grade, GradeTable
from gdsheet.classroom.key import Key, find_key, read_key
from gdsheet.classroom.pages import Pages
from gdsheet.classroom.paper import Student
from gdsheet.classroom.replacing import replace_files
from gdsheet.classroom.scoring import Script, score
from gdsheet.classroom.submissions import Status, Submission, read_submissions
from gdsheet.errors import InputError, speaking
from gdsheet.files import Writer
from gdsheet.locales import Message

_TABLES = ("grades.xlsx", "grades.csv")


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
    """Mark workbooks, folders of them or zips of them against the `key` folder that `exercise` wrote."""
    key_file, folder = find_key(Path(key)), Path(output)
    known = read_key(key_file)
    paper = known.paper
    with speaking(paper.language):
        if not submissions:
            raise InputError("classroom.error.no_submissions")
        ours = {path.resolve() for path in (key_file.parent, *(folder / name for name in _TABLES))}
        codes = {student.code for student in known.students}
        found = read_submissions(submissions, codes, [item.name for item in paper.blanks], ours)
        rows = _rows(known, found)
        table, pages = GradeTable(paper, rows), Pages(paper)
        contents: dict[str, Writer] = dict(zip(_TABLES, (table.workbook(), table.csv()), strict=True))
        feedback = [f"feedback/{student.stem}.html" for student in known.students]
        for name, student, row in zip(feedback, known.students, rows, strict=False):
            if row.script:
                contents[name] = pages.feedback(pages.who(student), row.script)
        files = replace_files(folder, feedback, contents, force=force, inputs=[key_file])
    return Grades(rows, files, table.summary(folder))


def _rows(key: Key, found: Sequence[Submission]) -> list[Grade]:
    readable = [submission for submission in found if submission.status == Status.GRADED]
    scripts, unread = defaultdict(list), defaultdict(list)
    for submission, script in zip(readable, score(key, readable), strict=True):
        scripts[submission.code].append(script)
    for submission in found:
        if submission.status != Status.GRADED:
            unread[submission.code].append(submission)
    most = len(key.paper.blanks)
    strays = [Grade("", "", None, None, submission.status, submission.file) for submission in unread[""]]
    return [_row(each, most, scripts[each.code], unread[each.code]) for each in key.students] + strays


def _row(student: Student, most: int, scripts: Sequence[Script], unread: Sequence[Submission]) -> Grade:
    row = Grade(student.id, student.name, None, most, Status.MISSING)
    if not scripts:
        return replace(row, status=unread[0].status, file=unread[0].file) if unread else row
    best = max(scripts, key=lambda script: script.score)
    row = replace(row, score=best.score, status=Status.GRADED, file=best.file, script=best)
    others = [f"{script.file} ({script.score})" for script in scripts if script is not best]
    if others := others + [submission.file for submission in unread]:
        return replace(row, status=Status.DUPLICATE, note=Message("classroom.note.others", files=others))
    if best.fits:
        return replace(row, status=Status.OTHER_NUMBERS, note=Message("classroom.note.fits", id=best.fits.id))
    return row
