"""The printable pages: a worksheet, its answer sheet, and the feedback on a submission."""

import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from gdsheet.algebra import numerals
from gdsheet.algebra.expression import Expr, Sym, symbols
from gdsheet.algebra.to_numpy import evaluate
from gdsheet.algebra.to_text import TextPrinter
from gdsheet.classroom.paper import Item, Paper, PrintedTable, Spot, Student
from gdsheet.classroom.scoring import Mark, Script
from gdsheet.data.cells import Cell, excerpt
from gdsheet.locales import catalogue
from gdsheet.page.templating import render
from gdsheet.workbook.words import ROLES

_WIDEST = 7  # columns that fit across a sheet of A4
# Around a negative number that comes first, or that a function's own brackets enclose.
_NEEDLESS_BRACKETS = re.compile(r"(?:^|(?<=\())\((−[\d.]+)\)(?=$|[ )])")
_SIGNS = {"repeated": "follows", "blank": "wrong"}


class Box(NamedTuple):
    """A cell of a printed table."""

    text: str
    look: str = ""
    heading: bool = False
    correct: str = ""


class Pages:
    def __init__(self, paper: Paper) -> None:
        self.paper = paper
        self.say = catalogue(paper.language)
        self._blanks = {item.spot for item in paper.blanks}
        self._arithmetic = {item.spot: _Arithmetic(item.expr) for item in paper.items}
        self._tables = [
            [now, *(part for table in rest for part in _narrowed(table))] for now, *rest in paper.tables
        ]

    def who(self, student: Student) -> str:
        return f"{student.id}  {student.name}".strip()

    def worksheet(self, who: str, values: Mapping[Sym, float]) -> bytes:
        shown = {spot: value for spot, value in values.items() if spot not in self._blanks}
        worked = [self._working(item, shown) for item in self.paper.items if not item.name]
        return self._render("worksheet", who, self._boxes(shown), workings=worked)

    def answer_sheet(self, who: str, values: Mapping[Sym, float]) -> bytes:
        workings = [self._working(item, values) for item in self.paper.items]
        return self._render("answers", who, self._boxes(values), workings=workings)

    def feedback(self, who: str, script: Script) -> bytes:
        boxes = self._boxes(script.truth)
        for mark in script.marks:
            correct = "" if mark.outcome == "right" else numeral(script.truth[mark.item.spot])
            sign = self.say(f"classroom.sign.{_SIGNS.get(mark.outcome, mark.outcome)}")
            boxes[mark.item.spot] = Box(f"{_typed(mark.answer)} {sign}", mark.outcome, False, correct)
        return self._render(
            "feedback",
            who,
            boxes,
            script=script,
            mistakes=[self._explained(mark, script) for mark in script.marks if mark.outcome == "wrong"],
            workings=[self._working(m.item, script.truth) for m in script.marks if m.outcome == "blank"],
        )

    def _explained(self, mark: Mark, script: Script) -> dict[str, Any]:
        arithmetic, own = self._arithmetic[mark.item.spot], ""
        if arithmetic(script.written) != arithmetic(script.truth):
            result = float(evaluate(mark.item.expr, script.written.__getitem__))
            own = f"{arithmetic(script.written)} = {numeral(result)}"
        repeats = [
            other.item.label
            for other in script.marks
            if other.outcome == "repeated"
            and (other.mistake, other.item.spot.kind) == (mark.mistake, mark.item.spot.kind)
        ]
        return {
            "label": mark.item.label,
            "mistake": mark.mistake,
            "answer": _typed(mark.answer),
            "true": self._working(mark.item, script.truth)[1],
            "own": own,
            "repeats": len(repeats),
        }

    def _working(self, item: Item, values: Mapping[Sym, float]) -> tuple[str, str]:
        parts = [item.formula, self._arithmetic[item.spot](values), numeral(values[item.spot])]
        return item.label, " = ".join(dict.fromkeys(parts))

    def _boxes(self, values: Mapping[Sym, float]) -> dict[Sym, Box]:
        return {
            spot: Box(
                numeral(value), "answer" if spot in self._blanks else ROLES[spot.kind].name.lower() + "-cell"
            )
            for spot, value in values.items()
            if spot.kind in ROLES
        }

    def _render(self, kind: str, who: str, boxes: Mapping[Sym, Box], **context: object) -> bytes:
        empty = Box("", "answer")
        steps = [
            [
                [
                    [boxes.get(c, empty) if isinstance(c, Spot) else Box(c, heading=True) for c in line]
                    for line in table
                ]
                for table in step
            ]
            for step in self._tables
        ]
        heading = self.say(f"classroom.page.{kind}")
        return render(
            f"classroom/{kind}.html",
            language=self.paper.language,
            title=" – ".join(filter(None, [self.paper.title, heading, who])),
            heading=heading,
            say=self.say,
            paper=self.paper,
            who=who,
            steps=steps,
            **context,
        ).encode()


class _SpacedPrinter(TextPrinter):
    times, over = " × ", " / "


class _Arithmetic:
    """Call it with values, for an expression with the numbers put in. It is printed once per class."""

    def __init__(self, expr: Expr) -> None:
        self.leaves = symbols(expr)
        gaps: dict[Expr, str] = {leaf: f"{{{place}}}" for place, leaf in enumerate(self.leaves)}
        self.pattern = _SpacedPrinter(gaps.__getitem__)(expr)

    def __call__(self, values: Mapping[Sym, float]) -> str:
        numerals = [numeral(values[leaf]) for leaf in self.leaves]
        spelt = self.pattern.format(
            *(f"({text})" if text[0] == "−" or "×" in text else text for text in numerals)
        )
        return _NEEDLESS_BRACKETS.sub(r"\1", spelt)


def numeral(value: float) -> str:
    """Six digits, which is enough to redo the next line from."""
    return numerals.numeral(round(value, 12), 6) if math.isfinite(value) else "?"


def _typed(answer: Cell) -> str:
    return excerpt(answer) if isinstance(answer, str) else numeral(answer)


def _narrowed(table: PrintedTable) -> list[PrintedTable]:
    """A wide table as several, each with the first column."""
    width = len(table[0]) - 1
    each = math.ceil(width / math.ceil(width / _WIDEST))
    return [[[line[0], *line[first : first + each]] for line in table] for first in range(1, width + 1, each)]
