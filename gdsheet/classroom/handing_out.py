"""`exercise`: from a source and a roster to the files to hand out, and their key."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gdsheet import progress
from gdsheet.classroom import key as keys
from gdsheet.classroom.composing import compose
from gdsheet.classroom.exercise_book import ExerciseBook
from gdsheet.classroom.key import Key
from gdsheet.classroom.outline import BLANK_TABLE, RULES_GIVEN, WORKED_ROW, Outline
from gdsheet.classroom.pages import Pages
from gdsheet.classroom.paper import Student
from gdsheet.classroom.replacing import replace_files
from gdsheet.classroom.roster import Roster, file_stem, read_roster
from gdsheet.classroom.stencil import Stencil
from gdsheet.classroom.variants import Variants
from gdsheet.descent.posing import pose
from gdsheet.errors import GdsheetError, InputError, speaking
from gdsheet.files import name_key
from gdsheet.locales import Message, catalogue
from gdsheet.program.problem import Problem
from gdsheet.settings import flag, read_options
from gdsheet.source import open_job

PRACTICE = "practice"
MOST_PARAMETERS, MOST_ROWS, MOST_STEPS = 12, 10, 5
_KEY = f"{keys.FOLDER}/{keys.FILE}"
_DIGITS_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")


@dataclass(frozen=True, repr=False)
class Handout:
    """What `exercise` wrote. Printing it gives a summary."""

    files: list[Path]
    key: Path  # the folder to give to `grade`
    _summary: str

    def __repr__(self) -> str:
        return self._summary


def exercise(
    source: Any,
    *,
    roster: str | os.PathLike[str] | None = None,
    level: int | str | None = None,
    rows: int | str | None = None,
    steps: int | str | None = None,
    output: str | os.PathLike[str] = "out",
    force: bool = False,
    **options: Any,
) -> Handout:
    """Write a self-marking practice workbook or, with a roster, a different exercise for each student.

    `source` and the other options are those of `gdsheet.build`.
    """
    job = open_job(source, options)
    with speaking(job.settings.lang):
        folder, assessed = Path(output), roster is not None
        listed = Roster({PRACTICE: ""}, []) if roster is None else read_roster(Path(roster))
        if options.get("epochs") is not None:
            raise InputError("classroom.error.epochs")
        outline = _outline(pose(job.table, job.settings), steps, rows, level, assessed=assessed)
        earlier = keys.read_key(folder / _KEY) if (folder / _KEY).is_file() else None
        older = (*_files_of(PRACTICE), _KEY) if earlier and earlier.practice else ()
        class_key = None if older else earlier
        key = _key(outline, read_options(options), listed.names, class_key, assessed=assessed)
        contents = dict(_contents(outline, key, listed.names))
        if _would_lose_a_key(folder, class_key, key, contents, older):
            raise GdsheetError("classroom.error.other_key", folder=str(folder / keys.FOLDER))
        inputs = [*job.inputs, *([] if roster is None else [Path(roster)])]
        files = replace_files(folder, older, contents, force=force, inputs=inputs)
    return Handout(files, folder / keys.FOLDER, _summary(key, listed, folder))


def _outline(problem: Problem, steps: Any, rows: Any, level: Any, *, assessed: bool) -> Outline:
    if len(problem.free) > MOST_PARAMETERS:
        raise InputError("classroom.error.large_model", count=len(problem.free), limit=MOST_PARAMETERS)
    # Four rows tell a missing 2 from a missing 1/N, and dividing by 4 leaves short decimals.
    usual_rows, usual_steps = (2, 1) if problem.is_network else (4, 2)
    return Outline(
        problem,
        _whole("steps", steps, MOST_STEPS) or usual_steps,
        _whole("rows", rows, min(MOST_ROWS, problem.rows)) or min(usual_rows, problem.batch_size),
        _whole("level", level, BLANK_TABLE) or (RULES_GIVEN if assessed else WORKED_ROW),
    )


def _whole(option: str, value: Any, most: int) -> int | None:
    if value is not None and str(value) not in map(str, range(1, most + 1)):
        expected = Message("option.expects.whole", low=1, high=most)
        raise InputError("option.unfit", place=flag(option), value=repr(value), expected=expected)
    return None if value is None else int(value)


def _key(
    outline: Outline,
    options: Mapping[str, Any],
    names: Mapping[str, str],
    earlier: Key | None,
    *,
    assessed: bool,
) -> Key:
    """The folder's key with any new students added. Whoever is in it keeps their numbers, and stays in it."""
    settings = outline.problem.settings
    lesson_start = {} if assessed else {name: value for name, value in (settings.init or {}).items() if value}
    fixed = lesson_start | options.get("init", {})
    variants = Variants(outline, fixed, assessed=assessed)
    paper = compose(outline, options.get("learning_rate") or variants.rate(settings.learning_rate))
    made_from = [keys.paper_as_json(paper), variants.table.tolist(), fixed, settings.seed, assessed]
    fingerprint = keys.digest(made_from)
    if earlier is None or earlier.fingerprint != fingerprint:
        earlier = Key(paper, fingerprint, [])
    students = {
        student.id: student._replace(name=names.get(student.id, student.name)) for student in earlier.students
    }
    _refuse_renumbering(earlier.students, names)
    stems = {name_key(student.stem) for student in earlier.students}
    new = [student for student in names if student not in students]
    drawn = variants.assign(paper, new, [student.numbers for student in earlier.students])
    for student, numbers in zip(new, drawn, strict=True):
        stem = file_stem(student, stems)
        stems.add(name_key(stem))
        code = keys.digest([fingerprint, student, numbers])[:20].translate(_DIGITS_AS_LETTERS)
        students[student] = Student(student, names[student], stem, code, numbers)
    return Key(paper, fingerprint, list(students.values()), practice=not assessed)


def _refuse_renumbering(students: Sequence[Student], names: Mapping[str, str]) -> None:
    """Where IDs are line numbers, an inserted line would give each later student a neighbour's marks."""
    known = {(student.id, student.name) for student in students}
    holders = {name: student for student, name in names.items() if name and (student, name) not in known}
    for student in students:
        if names.get(student.id, student.name) != student.name and student.name in holders:
            raise InputError(
                "classroom.error.renumbered", name=student.name, old=student.id, new=holders[student.name]
            )


def _files_of(stem: str) -> tuple[str, ...]:
    return (
        f"students/{stem}.xlsx",
        f"worksheets/{stem}.html",
        f"{keys.FOLDER}/{stem}.xlsx",
        f"{keys.FOLDER}/{stem}.html",
    )


def _contents(outline: Outline, key: Key, listed: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
    paper, say = key.paper, outline.words.say
    students = [student for student in key.students if student.id in listed]
    solved = paper.solve(np.array([student.numbers for student in students]).T)
    columns = [np.broadcast_to(value, len(students)).tolist() for value in solved.values()]
    values = [dict(zip(solved, own, strict=True)) for own in zip(*columns, strict=True)]
    hints = [
        "practice" if key.practice else "assessed",
        *["worked"] * (outline.level == WORKED_ROW),
        "rounding",
    ]
    instructions = "\n".join(say(f"classroom.instructions.{name}") for name in hints)
    blank, filled = (
        Stencil(ExerciseBook(outline, paper, values[0], instructions, filled=filled), practice=key.practice)
        for filled in (False, True)
    )
    pages = Pages(paper)
    for done, (student, own) in enumerate(zip(students, values, strict=True)):
        progress.report("classroom.progress.writing", done / len(students))
        who = "" if key.practice else pages.who(student)
        workbook, worksheet, solution, answer_sheet = _files_of(student.stem)
        yield workbook, blank.copy(student.code, who, own)
        yield worksheet, pages.worksheet(who, own)
        yield solution, filled.copy(student.code, who, own)
        yield answer_sheet, pages.answer_sheet(who, own)
    yield _KEY, keys.key_bytes(key)


def _would_lose_a_key(
    folder: Path, class_key: Key | None, key: Key, contents: Mapping[str, bytes], older: Sequence[str]
) -> bool:
    if class_key:
        return class_key.fingerprint != key.fingerprint
    # With key.json lost, the filled-in workbooks are the only key left. The same command restores it.
    return any(
        (folder / name).is_file() and (folder / name).read_bytes() != content
        for name, content in contents.items()
        if name.startswith(keys.FOLDER) and name not in older
    )


def _summary(key: Key, roster: Roster, folder: Path) -> str:
    say = catalogue(key.paper.language)
    places = {name: folder / name for name in ("students", "worksheets", keys.FOLDER)}
    kind = "practice" if key.practice else "assessed"
    lines = [
        say(f"classroom.written.{kind}", count=len(roster.names), blanks=len(key.paper.blanks), **places)
    ]
    if roster.column not in ("", "id"):
        lines.append(say("classroom.written.id_column", column=roster.column))
    if roster.skipped:
        lines.append(say("classroom.written.skipped", lines=roster.skipped))
    if kept := [student.id for student in key.students if student.id not in roster.names]:
        lines.append(say("classroom.written.kept", ids=kept))
    return "\n".join(lines)
