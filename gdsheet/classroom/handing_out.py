"""`exercise`: from a source and a roster to the files to hand out, and their key."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gdsheet import progress
from gdsheet.classroom import key as keys
from gdsheet.classroom.enrolling import enrolled, opened_key
from gdsheet.classroom.handouts import class_book
from gdsheet.classroom.handouts.exercise_book import ExerciseBook
from gdsheet.classroom.handouts.replacing import replace_files
from gdsheet.classroom.handouts.stencil import Stencil
from gdsheet.classroom.key import Key
from gdsheet.classroom.pages import Pages
from gdsheet.classroom.papers.outline import BLANK_TABLE, RULES_GIVEN, WORKED_ROW, Outline
from gdsheet.classroom.papers.paper import Student
from gdsheet.classroom.papers.variants import Variants
from gdsheet.classroom.roster import Roster, read_roster
from gdsheet.descent.posing.pose import pose
from gdsheet.errors import GdsheetError, InputError, speaking
from gdsheet.locales import Message, catalogue
from gdsheet.program.problem import Problem
from gdsheet.settings import flag, read_options
from gdsheet.source import open_job

PRACTICE = "practice"
MOST_PARAMETERS, MOST_ROWS, MOST_STEPS = 12, 10, 5
_KEY = f"{keys.FOLDER}/{keys.FILE}"


@dataclass(frozen=True, repr=False)
class Handout:
    """What `exercise` wrote. Printing it gives a summary."""

    files: list[Path]
    key: Path  # the folder to give to `grade`
    _summary: str

    def __repr__(self) -> str:
        return self._summary


def exercise(
    source: Any = None,
    *,
    roster: str | os.PathLike[str] | None = None,
    one_file: bool = False,
    level: int | str | None = None,
    rows: int | str | None = None,
    steps: int | str | None = None,
    output: str | os.PathLike[str] = "out",
    force: bool = False,
    **options: Any,
) -> Handout:
    """Write a self-marking practice workbook or, with a roster, a different exercise for each student.

    With `one_file`, the class shares one workbook, and each student types their ID into it.
    `source` and the other options are those of `gdsheet.build`.
    """
    job = open_job(source, options)
    with speaking(job.settings.lang):
        folder, assessed = Path(output), roster is not None
        if options.get("epochs") is not None:
            raise InputError("classroom.error.epochs")
        if one_file and not assessed:
            raise InputError("classroom.error.no_roster")
        if job.settings.is_layered:
            raise InputError("layers.by_hand")
        outline = _outline(pose(job.table, job.settings), steps, rows, level, assessed=assessed)
        given = read_options(options)
        variants = Variants(outline, _fixed_start(outline, given, assessed=assessed), assessed=assessed)
        stored = keys.read_key(folder / _KEY) if (folder / _KEY).is_file() else None
        key = opened_key(variants, given, None if stored and stored.practice else stored)
        if key is None:
            raise GdsheetError("classroom.error.other_key", folder=str(folder / keys.FOLDER))
        listed = _listed(roster, key, folder)
        key = enrolled(key._replace(one_file=key.one_file or bool(one_file)), listed, variants)
        contents = dict(_contents(outline, key, listed.names))
        inputs = [*job.inputs, *([] if roster is None else [Path(roster)])]
        _write(folder, contents, key, stored, force=force, inputs=inputs)
    return Handout([folder / name for name in contents], folder / keys.FOLDER, _summary(key, listed, folder))


def _listed(roster: str | os.PathLike[str] | None, key: Key, folder: Path) -> Roster:
    if roster is None:
        return Roster({PRACTICE: ""}, [])
    chosen_before = [key.gradebook.heading] if key.gradebook else []
    return read_roster(Path(roster), key.students, [folder.resolve().name, *chosen_before, key.paper.title])


def _write(
    folder: Path,
    contents: Mapping[str, bytes],
    key: Key,
    stored: Key | None,
    *,
    force: bool,
    inputs: Sequence[Path],
) -> None:
    older = [*_files_of(PRACTICE), _KEY] if stored and stored.practice else []
    if stored is None or stored.practice:
        if _would_lose_a_key(folder, contents, older):
            raise GdsheetError("classroom.error.other_key", folder=str(folder / keys.FOLDER))
    elif not force:
        settled = _settled(folder, stored.students, key.students) - {class_book.FILE}
        contents = {name: content for name, content in contents.items() if name not in settled}
    if key.one_file:
        older += [_files_of(student.stem)[0] for student in key.students]
    replace_files(folder, older, contents, force=force, inputs=inputs)


def _outline(problem: Problem, steps: Any, rows: Any, level: Any, *, assessed: bool) -> Outline:
    if len(problem.free) > MOST_PARAMETERS:
        raise InputError("classroom.error.large_model", count=len(problem.free), limit=MOST_PARAMETERS)
    if rows is not None and not problem.rows:
        raise InputError("classroom.error.no_rows")
    # Four rows tell a missing 2 from a missing 1/N, and dividing by 4 leaves short decimals.
    usual_rows, usual_steps = (2, 1) if problem.is_network else (4, 2 if problem.rows else 3)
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


def _fixed_start(outline: Outline, options: Mapping[str, Any], *, assessed: bool) -> dict[str, float]:
    """The starting values that are not drawn."""
    lesson = {} if assessed else outline.problem.settings.init or {}
    return {**{name: value for name, value in lesson.items() if value}, **options.get("init", {})}


def _settled(folder: Path, earlier: Sequence[Student], students: Sequence[Student]) -> set[str]:
    """Files that may have been handed out, and stay as they are even if a later release would draw others."""
    names = {student.id: student.name for student in earlier}
    unchanged = [student for student in students if names.get(student.id) == student.name]
    return {name for student in unchanged for name in _files_of(student.stem) if (folder / name).is_file()}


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

    def drawn(*, filled: bool) -> ExerciseBook:
        hints = ["practice" if key.practice else "one_file" if key.one_file else "assessed"]
        if outline.is_worked(0, 1):
            hints.append("worked" if outline.size else "worked_step")
        instructions = "\n".join(say(f"classroom.instructions.{name}") for name in (*hints, "rounding"))
        return ExerciseBook(outline, paper, values[0], instructions, filled=filled)

    if key.one_file:
        yield class_book.FILE, class_book.class_book(drawn(filled=False), key)
    blank, filled = (Stencil(drawn(filled=filled), practice=key.practice) for filled in (False, True))
    pages = Pages(paper)
    for done, (student, own) in enumerate(zip(students, values, strict=True)):
        progress.report("classroom.progress.writing", done / len(students))
        who = "" if key.practice else pages.who(student)
        workbook, worksheet, solution, answer_sheet = _files_of(student.stem)
        if not key.one_file:
            yield workbook, blank.copy(student.code, who, own)
        yield worksheet, pages.worksheet(who, own)
        yield solution, filled.copy(student.code, who, own)
        yield answer_sheet, pages.answer_sheet(who, own)
    yield _KEY, keys.key_bytes(key)


def _would_lose_a_key(folder: Path, contents: Mapping[str, bytes], older: Sequence[str]) -> bool:
    """With key.json lost, the filled-in workbooks are the only key left. The same --seed restores it."""
    return any(
        (folder / name).is_file() and (folder / name).read_bytes() != content
        for name, content in contents.items()
        if name.startswith(keys.FOLDER) and name not in older
    )


def _summary(key: Key, roster: Roster, folder: Path) -> str:
    say = catalogue(key.paper.language)
    places = {name: folder / name for name in ("students", "worksheets", keys.FOLDER)}
    if key.one_file:
        places["students"] = folder / class_book.FILE
    kind = "practice" if key.practice else "assessed"
    lines = [
        say(f"classroom.written.{kind}", count=len(roster.names), blanks=len(key.paper.blanks), **places)
    ]
    if book := roster.gradebook:
        lines.append(say(f"classroom.platform.{book.platform}", column=book.heading, most=f"{book.most:g}"))
    if roster.column not in ("", "id"):
        lines.append(say("classroom.written.id_column", column=roster.column))
    if roster.skipped:
        lines.append(say("classroom.written.skipped", lines=roster.skipped))
    if kept := [student.id for student in key.students if student.id not in roster.names]:
        lines.append(say("classroom.written.kept", ids=kept))
    return "\n".join(lines)
