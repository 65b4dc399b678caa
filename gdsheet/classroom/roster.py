"""A class list: each student's ID and name, and a file name that is theirs alone."""

import hashlib
import re
from collections.abc import Container, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

import openpyxl

from gdsheet.classroom.papers.paper import Student
from gdsheet.classroom.platforms import Export, Gradebook, read_export
from gdsheet.data import Table, read_table
from gdsheet.errors import InputError
from gdsheet.files import name_key, safe_name

MOST_STUDENTS = 2000
_NAME_HEADING = re.compile(
    r"(?:(?:first|last|full|given|family|student|sur)[ _]?)?name|(?:学生|生徒)?氏 ?名|名前|[姓名]", re.I
)
# The likelier first.
_ID_HEADINGS = (
    r"(?:.*[ _])?id|(?:student|id)[ _]?(?:id|no\.?|number)|(?:学籍|学生|生徒)番号",
    r"no\.?|number|.*番号",
    r"e-?mail.*|メール.*",
)


class Roster(NamedTuple):
    names: dict[str, str]  # by ID
    skipped: list[int]  # lines passed over as totals or notes
    column: str = ""  # that the IDs came from
    aliases: Mapping[str, Sequence[str]] = MappingProxyType(
        {}
    )  # what a platform's students know themselves by
    gradebook: Gradebook | None = None


def read_roster(path: Path, known: Sequence[Student], titles: Sequence[str]) -> Roster:
    """The `known` students are in the key already. `titles` are what the assignment may be called."""
    export = read_export(path, titles)
    roster = _from_export(path, export, known) if export else _from_table(path, known)
    if len(roster.names) > MOST_STUDENTS:
        raise InputError("classroom.error.large_roster", file=path.name, limit=MOST_STUDENTS)
    return roster


def _from_export(path: Path, export: Export, known: Sequence[Student]) -> Roster:
    """Whoever is known keeps their ID, even if the platform has since given them an ID number."""
    ids = {alias: student.id for student in known for alias in (*student.aliases, student.id)}
    lines: dict[str, int] = {}
    for person in export.people:
        earlier = next((ids[each] for each in (*person.aliases, person.label) if each in ids), None)
        _add(lines, earlier or (*person.aliases, person.label)[0], person.line, path)
    people = dict(zip(lines, export.people, strict=True))
    return Roster(
        {student: person.name for student, person in people.items()},
        [],
        aliases={student: person.aliases for student, person in people.items()},
        gradebook=export.gradebook._replace(ids=list(people)),
    )


def _add(lines: dict[str, int], student: str, line: int, path: Path) -> None:
    if lines.setdefault(student, line) != line:
        raise InputError(
            "classroom.error.same_id", file=path.name, id=student, first=lines[student], line=line
        )


def _from_table(path: Path, known: Sequence[Student]) -> Roster:
    table = _table(path)
    column = table.find("id") or _id_column(table, {student.id for student in known})
    parts = [table.texts(name) for name in table.names if name != column and _NAME_HEADING.fullmatch(name)]
    padded = _padded_numbers(path, table)
    names: dict[str, str] = {}
    lines: dict[str, int] = {}
    for line, student, *name in zip(table.lines.tolist(), table.texts(column), *parts, strict=True):
        if not student:
            raise InputError("classroom.error.no_id", file=path.name, line=line, column=column)
        student = padded.get((line, student), student)
        _add(lines, student, line, path)
        names[student] = " ".join(filter(None, name))
    return Roster(names, table.skipped, column)


def _id_column(table: Table, known: set[str]) -> str:
    """The first, unless it holds names or a class, and another is headed like an ID. A key keeps its own."""

    def tells_apart(column: str) -> bool:
        return len(set(filter(None, table.texts(column)))) == len(table)

    first = table.names[0]
    if known.intersection(table.texts(first)) and tells_apart(first):
        return first
    headed = [name for pattern in _ID_HEADINGS for name in table.names if re.fullmatch(pattern, name, re.I)]
    if first in headed:  # a repeat in it is a slip, which the teacher should hear of
        return first
    candidates = headed if _NAME_HEADING.fullmatch(first) else [first, *headed]
    return next(filter(tells_apart, candidates), first)


def _table(path: Path) -> Table:
    """IDs mix digits and words, which can mislead the search for a header. A first line with `id` is one."""
    try:
        table = read_table(path, header_row=1)
    except InputError:
        return read_table(path)
    return table if table.find("id") else read_table(path)


def _padded_numbers(path: Path, table: Table) -> dict[tuple[int, str], str]:
    """Excel shows the number 7 as 007 under the format 000, and that is the ID which the teacher sees."""
    if table.sheet is None or path.suffix.lower() != ".xlsx":
        return {}
    try:
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            return {
                (line, str(cell.value)): str(cell.value).zfill(len(cell.number_format))
                for line, row in enumerate(book[table.sheet].iter_rows(min_row=1), 1)
                for cell in row
                if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format)
            }
    except Exception as error:  # openpyxl has no one error for a file that it cannot read
        raise InputError("data.damaged", file=path.name) from error


def file_stem(student: str, taken: Container[str]) -> str:
    """The ID itself where that is a safe name, and not `taken` even if case is ignored."""
    stem = safe_name(student)
    if stem == student and name_key(stem) not in taken:
        return stem
    return f"{stem}-{hashlib.sha256(student.encode()).hexdigest()[:8]}"
