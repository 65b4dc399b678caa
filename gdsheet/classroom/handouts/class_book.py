"""One workbook for a whole class: a student's ID picks their line of numbers on a hidden sheet."""

import io
import string
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gdsheet.algebra.expression import Expr
from gdsheet.algebra.logic import above
from gdsheet.classroom.handouts.exercise_book import ExerciseBook
from gdsheet.classroom.handouts.stencil import IDENTITY
from gdsheet.classroom.key import Key, digest
from gdsheet.classroom.papers.paper import Spot, Student
from gdsheet.errors import InputError
from gdsheet.workbook import formulas as f
from gdsheet.workbook.cells import Cell
from gdsheet.workbook.layout import Stack
from gdsheet.workbook.styles import INDEX, INPUT, LABEL, PLAIN, PROSE, Role
from gdsheet.workbook.xlsx.package import Package
from gdsheet.workbook.xlsx.validation import accept_if

FILE, ID_CELL = "students/class.xlsx", "student_id"
_USUAL_LETTERS = string.digits + string.ascii_lowercase + string.punctuation


def as_compared(typed: str) -> str:
    """What LOWER and TRIM make of an ID."""
    return " ".join(typed.split()).lower()


def typed_ids(students: Iterable[Student]) -> Iterator[tuple[str, Student]]:
    for student in students:
        for typed in dict.fromkeys(map(as_compared, (student.id, *student.aliases))):
            yield typed, student


class _Hash:
    """Σ each letter's place in an alphabet × a large weight for its position, which one formula can do."""

    def __init__(self, ids: Sequence[str], salt: str) -> None:
        self.letters = "".join(sorted({" ", *_USUAL_LETTERS, *"".join(ids)}))
        width = max(map(len, ids)) + 2  # so that whatever follows a real ID changes the sum
        largest = 10**13 // (width * len(self.letters))  # spreadsheets compare only 15 digits
        self.weights = [1 + int(digest([salt, place]), 16) % largest for place in range(width)]

    def __call__(self, typed: str) -> int:
        padded = typed.ljust(len(self.weights))
        return sum((self.letters.index(c) + 1) * w for c, w in zip(padded, self.weights, strict=True))

    def codes(self, typed: Cell, places: Expr, letters: Expr) -> Expr:
        """As a formula: where the letter at each place stands in the alphabet. The ID is empty at first."""
        template = 'FIND(MID(LOWER(TRIM({}))&REPT(" ",{}),{},1),{})'
        return f.formula(template, typed, len(self.weights), places, letters, value=1.0)


def _line_of(codes: Expr, weights: Expr, hashes: Expr) -> Expr:
    return f.formula("IFERROR(MATCH(SUMPRODUCT({},{}),{},0),0)", codes, weights, hashes, value=0.0)


def class_book(drawn: ExerciseBook, key: Key) -> bytes:
    say, book = drawn.say, drawn.book
    drawn.status.next().label(say("classroom.book.id"), LABEL.but(bold=True))
    typed = drawn.status.paragraph(None, INPUT.but(align="left", format="@"), columns=3)
    book.define(ID_CELL, typed)
    line = _put_numbers(drawn, key, typed.fixed)
    status = f.either(above(line, 0), say("classroom.book.id_found"), say("classroom.book.id_wanted"))
    drawn.status.paragraph(
        status, PROSE.but(bold=True, colour=Role.ERROR.dark), say("classroom.book.id_wanted")
    )
    drawn.sheet.select(typed)
    book.define(IDENTITY + key.code(), drawn.corner)
    stream = io.BytesIO()
    Package(book).write(stream, handout=True)
    return stream.getvalue()


def _put_numbers(drawn: ExerciseBook, key: Key, typed: Cell) -> Cell:
    """Returns the cell that says which line is the typed ID's, or 0."""
    say, book = drawn.say, drawn.book
    ids = list(typed_ids(key.students))
    hashed = _Hash([text for text, _ in ids], key.code())
    owners: dict[int, Student] = {}
    for text, student in ids:
        if (first := owners.setdefault(hashed(text), student)) != student:
            raise InputError("classroom.error.alike_ids", first=first.id, second=student.id)
    hashes = sorted(owners)  # the roster's order would say whose each line is

    stack = Stack(book.sheet(say("classroom.tab.numbers"), handout=False))
    stack.line().put(say("classroom.book.numbers"), PLAIN)
    letters, found = stack.line().put(hashed.letters, PLAIN).fixed, stack.line().next()
    listing = stack.listing(len(hashed.weights))
    places = listing.next().put(np.arange(len(hashed.weights)) + 1.0, INDEX)
    weights = listing.next().put(np.array(hashed.weights, dtype=float), INDEX).whole
    codes = listing.next().put(f.or_else(hashed.codes(typed, places, letters), 0), INDEX).whole
    listing = stack.listing(len(hashes))
    known = listing.next().put(np.array(hashes, dtype=float), INDEX).whole
    line = found.put(_line_of(codes, weights, known), PLAIN).fixed

    # Validation runs before the cells are recalculated, and in Excel 2007 reaches another sheet only by name.
    all_codes = hashed.codes(
        typed, book.define("id_places", places.whole), book.define("id_letters", letters)
    )
    wanted = _line_of(all_codes, book.define("id_weights", weights), book.define("id_hashes", known))
    accept_if(drawn.sheet, typed, above(wanted, 0), say("classroom.book.id_refused"))

    numbers = dict(zip(key.paper.givens, np.array([owners[each].numbers for each in hashes]).T, strict=True))
    shown = {spot for spot, _ in drawn.givens}  # the others hold the answer to the judgement
    columns = {spot: listing.next().put(numbers[spot], PLAIN).whole for spot in numbers if spot in shown}

    def given(spot: Spot) -> Expr | float:
        if spot not in columns:
            return float(drawn.values[spot])  # the intercept's 1
        return f.formula('IF({0}>0,INDEX({1},{0}),"")', line, columns[spot], value="")

    drawn.put_givens(given)
    return line
