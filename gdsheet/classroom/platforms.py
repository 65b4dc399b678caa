"""Moodle's and Canvas's exports: the people in them, and the layout in which marks go back."""

import codecs
import re
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from gdsheet import limits
from gdsheet.classroom.papers.skills import FULL_MARKS
from gdsheet.data.cells import Row, as_text, plain
from gdsheet.data.delimited import decode, read_rows
from gdsheet.data.numerals import read_numeral
from gdsheet.data.spreadsheet import Spreadsheet
from gdsheet.errors import InputError

# Moodle heads its columns in the teacher's language, and has changed some words between versions.
_IDENTIFIER = ("identifier", "id")
_FULL_NAME = ("full name", "フルネーム", "氏名")
_FIRST_NAME, _LAST_NAME = ("first name", "名"), ("last name", "surname", "姓")
_KNOWN_BY = (("id number", "idナンバー"), ("email address", "メールアドレス"), ("username", "ユーザ名"))
_MAXIMUM, _SCALE = ("maximum grade", "最大評点"), ("scale", "評価尺度")
_ASSIGNMENT = re.compile(r"(.*) \(\d+\)")  # Canvas puts an assignment's number after its title


class Platform(StrEnum):
    MOODLE_WORKSHEET = "moodle-worksheet"
    MOODLE_PARTICIPANTS = "moodle-participants"
    CANVAS = "canvas"


class Gradebook(NamedTuple):
    """The file to upload, before the marks are in it."""

    platform: str
    head: Sequence[Sequence[str]]
    lines: Sequence[Sequence[str]]  # one for each student
    column: int  # of the marks
    most: float  # full marks on the platform
    has_bom: bool = False
    ids: Sequence[str] = ()  # whose each line is

    @property
    def heading(self) -> str:
        return self.head[0][self.column]


class Person(NamedTuple):
    line: int
    label: str  # what the platform lists the person under
    name: str
    aliases: Sequence[str]  # the ID number, the email and the login, as far as there are any


class Export(NamedTuple):
    people: Sequence[Person]
    gradebook: Gradebook


class _Sheet:
    """An export's rows, with each cell as it was written."""

    def __init__(self, file: str, rows: Sequence[Row]) -> None:
        self.file = file
        self.headings = [as_text(cell) for cell in rows[0].cells]
        self.body = {row.line: [as_text(row.at(c)) for c in range(len(self.headings))] for row in rows[1:]}

    def find(self, headings: Sequence[str]) -> int | None:
        return next((place for place, text in enumerate(self.headings) if plain(text) in headings), None)

    def people(self, names: Sequence[Sequence[str]], known_by: Sequence[Sequence[str]]) -> list[Person]:
        def filled(cells: Sequence[str], columns: Sequence[Sequence[str]]) -> list[str]:
            return [cells[place] for place in map(self.find, columns) if place is not None and cells[place]]

        return [
            Person(line, cells[0], " ".join(filled(cells, names)), filled(cells, known_by))
            for line, cells in self.body.items()
        ]


def read_export(path: Path, titles: Sequence[str]) -> Export | None:
    """None for any other file. A new column of marks is headed by the last of the `titles`."""
    try:
        if path.stat().st_size > limits.FILE_BYTES or not path.is_file():
            return None
        raw = path.read_bytes()
        rows = _rows(raw, path.name)
    except (OSError, InputError):
        return None  # reading it as a table says what is wrong
    if len(rows) < 2:
        return None
    sheet = _Sheet(path.name, rows)
    export = _canvas(sheet, titles) or _moodle_worksheet(sheet) or _moodle_participants(sheet, titles[-1])
    if export is None:
        return None
    if not export.people:
        raise InputError("data.no_rows", file=path.name)
    return Export(export.people, export.gradebook._replace(has_bom=raw.startswith(codecs.BOM_UTF8)))


def _rows(raw: bytes, file: str) -> list[Row]:
    if raw.startswith(b"PK"):
        book = Spreadsheet(raw, file)
        return [row for sheet in book.visible_sheets[:1] for row in book.rows(sheet)]
    text = decode(raw, None, file)
    return list(read_rows(text, max(",;\t", key=text.partition("\n")[0].count), file))


def _moodle_worksheet(sheet: _Sheet) -> Export | None:
    lines = list(sheet.body.values())
    if sheet.find(_IDENTIFIER) != 0 or not all(re.fullmatch(r"\D+\d+", cells[0]) for cells in lines):
        return None
    maximum = sheet.find(_MAXIMUM)
    if maximum is None and sheet.find(_SCALE) is None:
        return None
    if maximum is None or not (most := _points(lines[0][maximum])):
        raise InputError("classroom.error.no_points", file=sheet.file)
    gradebook = Gradebook(Platform.MOODLE_WORKSHEET, [sheet.headings], lines, maximum - 1, most)
    return Export(sheet.people([_FULL_NAME], _KNOWN_BY), gradebook)


def _moodle_participants(sheet: _Sheet, title: str) -> Export | None:
    if {sheet.find(_FIRST_NAME), sheet.find(_LAST_NAME)} != {0, 1} or sheet.find(["id"]) is not None:
        return None
    if all(sheet.find(headings) is None for headings in _KNOWN_BY):
        return None
    is_japanese = not sheet.headings[0].isascii()
    people = sheet.people([_LAST_NAME, _FIRST_NAME] if is_japanese else [_FIRST_NAME, _LAST_NAME], _KNOWN_BY)
    head, lines = [[*sheet.headings, title]], [[*cells, ""] for cells in sheet.body.values()]
    return Export(
        people, Gradebook(Platform.MOODLE_PARTICIPANTS, head, lines, len(sheet.headings), FULL_MARKS)
    )


def _canvas(sheet: _Sheet, titles: Sequence[str]) -> Export | None:
    """Only one assignment goes back, so that marks given in Canvas since the export are left alone."""
    section, number = sheet.find(["section"]), sheet.find(["id"])
    points = next((cells for cells in sheet.body.values() if cells[0] == "Points Possible"), None)
    if sheet.headings[0] not in ("Student", "LastName") or not (section and number and points):
        return None
    sheet.body = {
        line: cells
        for line, cells in sheet.body.items()
        if cells[number] and ", ".join(cells[:number]) != "Student, Test"
    }
    column = _assignment(sheet, points, titles)

    def kept(cells: Sequence[str], otherwise: str) -> list[str]:
        return [*cells[: section + 1], otherwise if column is None else cells[column]]

    head = [kept(sheet.headings, titles[-1]), kept(["    Points Possible", *points[1:]], f"{FULL_MARKS:.2f}")]
    lines = [kept(cells, "") for cells in sheet.body.values()]
    people = sheet.people([["student"], ["firstname"], ["lastname"]], [["sis user id"], ["sis login id"]])
    people = [person._replace(label=cells[number]) for person, cells in zip(people, lines, strict=True)]
    return Export(people, Gradebook(Platform.CANVAS, head, lines, section + 1, _points(head[1][-1])))


def _assignment(sheet: _Sheet, points: Sequence[str], titles: Sequence[str]) -> int | None:
    """The column with one of the titles, or else the only one that has no marks yet."""
    assignments = {
        place: {_letters(heading), _letters(found[1])}
        for place, heading in enumerate(sheet.headings)
        if (found := _ASSIGNMENT.fullmatch(heading)) and _points(points[place])
    }
    for title in titles:
        if len(named := [place for place, names in assignments.items() if _letters(title) in names]) == 1:
            return named[0]
    unmarked = [p for p in assignments if not any(read_numeral(cells[p]) for cells in sheet.body.values())]
    return unmarked[0] if len(unmarked) == 1 else None


def _letters(title: str) -> str:
    return "".join(filter(str.isalnum, plain(title)))


def _points(cell: str) -> float:
    """Neither platform separates thousands, so a comma is a decimal one."""
    numeral = read_numeral(cell.replace(",", "."))
    return (numeral and numeral.point) or 0.0
