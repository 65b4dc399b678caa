"""The printable pages: a worksheet, its answer sheet, and the feedback on a submission."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from markupsafe import Markup, escape

from gdsheet.algebra import numerals
from gdsheet.algebra.expression import Expr, Kind, Sym, symbols
from gdsheet.algebra.to_numpy import evaluate
from gdsheet.algebra.to_text import TextPrinter
from gdsheet.classroom.papers import judgement
from gdsheet.classroom.papers.paper import Item, Paper, Part, PrintedTable, Spot, Student
from gdsheet.classroom.papers.skills import FULL_MARKS, SHARES, skill_of, worths
from gdsheet.classroom.results.charging import BLANK, DOLLAR, UNSHOWN, Charge
from gdsheet.classroom.results.scoring import Script
from gdsheet.data.cells import Cell, excerpt
from gdsheet.locales import catalogue, first_few
from gdsheet.page.templating import render
from gdsheet.workbook.words import ROLES

# What fits on a sheet of A4 with boxes for a pencil: columns, and lines under a part's rules.
_WIDEST, _TALLEST = 6, 16
# Around a negative number that comes first, or that a function's own brackets enclose.
_NEEDLESS_BRACKETS = re.compile(r"(?:^|(?<=\())\((−[\d.]+)\)(?=$|[ )])")


class Box(NamedTuple):
    """A cell of a printed table."""

    text: str
    look: str = ""
    heading: bool = False
    correct: str = ""


class Section(NamedTuple):
    """Tables that are printed on one page, under the rules that they need."""

    title: str
    rules: Sequence[tuple[str, Markup]]
    tables: Sequence[PrintedTable]


class Explanation(NamedTuple):
    """Of one charge, for the feedback."""

    charge: Charge
    labels: Sequence[str]  # of the cells
    answer: str = ""
    own: str = ""  # the working from the student's earlier answers
    true: str = ""


class Pages:
    def __init__(self, paper: Paper) -> None:
        self.paper = paper
        self.say = catalogue(paper.language)
        self._blanks = {item.spot for item in paper.blanks}
        self._arithmetic = {item.spot: _Arithmetic(item.expr) for item in paper.items}
        self._sections = list(self._laid_out())
        self._shares: dict[str, float] = defaultdict(float)
        for item, worth in zip(paper.blanks, worths(paper), strict=True):
            self._shares[skill_of(item)] += worth

    def who(self, student: Student) -> str:
        return f"{student.id}  {student.name}".strip()

    def worksheet(self, who: str, values: Mapping[Sym, float]) -> bytes:
        shown = {spot: value for spot, value in values.items() if spot not in self._blanks}
        worked = [self._working(item, shown) for item in self.paper.items if not item.name]
        return self._render("worksheet", who, self._boxes(shown), workings=worked)

    def answer_sheet(self, who: str, values: Mapping[Sym, float]) -> bytes:
        workings = [self._working(item, values) for item in self.paper.items]
        return self._render("answers", who, self._boxes(values), workings=workings)

    def feedback(self, who: str, script: Script, override: float | None) -> bytes:
        boxes = self._boxes(script.truth)
        for mark in script.marks:
            look = "wrong" if mark.fault else "right" if mark.is_true else "follows"
            correct = "" if mark.is_true else numeral(script.truth[mark.item.spot])
            sign = self.say(f"classroom.sign.{look}")
            boxes[mark.item.spot] = Box(f"{_typed(mark.answer)} {sign}", look, False, correct)
        left = dict(self._shares)
        for charge in script.charges:
            left[skill_of(charge.marks[0].item)] -= charge.points
        return self._render(
            "feedback",
            who,
            boxes,
            script=script,
            override=override,
            most=FULL_MARKS,
            points=_points,
            skills=[(skill, left[skill], self._shares[skill]) for skill in SHARES if skill in left],
            explanations=[self._explained(charge, script) for charge in script.charges],
            workings=[self._working(m.item, script.truth) for m in script.marks if m.fault == BLANK],
        )

    def _laid_out(self) -> Iterator[Section]:
        for step, (now, working, updates) in enumerate(self.paper.tables):
            if not self.paper.has_rows:
                rules = [rule for part in Part for rule in self._rules(part)]
                tables = [*_narrowed(now), working, *_narrowed(updates)]
                yield Section(self.say("steps.step", step=step), rules, tables)
                continue
            rows = [line for line in working if "" not in line[1:]]
            loss = [[cell for cell in line if cell != ""] for line in working[len(rows) :]]
            parts = {
                Part.ROWS: [*_narrowed(now), *_narrowed(rows), *([line] for line in loss)],
                Part.PARAMETERS: _narrowed([*now, *updates[1:]]),
            }
            for part, tables in parts.items():
                title = self.say(f"classroom.page.{part}", step=self.say("steps.step", step=step))
                yield from (Section(title, self._rules(part), page) for page in _paged(tables))
        if self.paper.question:
            text = self.say("classroom.question.text", rate=self.paper.question[1][0])
            yield Section(self.say("classroom.question.title"), [("", escape(text))], [self.paper.question])

    def _rules(self, part: Part) -> list[tuple[str, Markup]]:
        if not self.paper.printed_rules:
            return [(label, escape(statement)) for label, statement in self.paper.rules]
        return [(rule.label, Markup(rule.html)) for rule in self.paper.printed_rules if rule.part == part]

    def _explained(self, charge: Charge, script: Script) -> Explanation:
        labels, (item, answer, *_) = [mark.item.label for mark in charge.marks], charge.marks[0]
        if charge.fault in (BLANK, UNSHOWN, DOLLAR):
            return Explanation(charge, first_few(labels, 6))
        arithmetic, own = self._arithmetic[item.spot], ""
        if arithmetic(script.written) != arithmetic(script.truth):
            result = float(evaluate(item.expr, script.written.__getitem__))
            own = f"{arithmetic(script.written)} = {numeral(result)}"
        return Explanation(charge, labels[:1], _typed(answer), own, self._working(item, script.truth)[1])

    def _working(self, item: Item, values: Mapping[Sym, float]) -> tuple[str, str]:
        if item.spot == judgement.JUDGEMENT:
            return item.label, self.say(
                "classroom.question.working",
                start=numeral(values[Spot(Kind.LOSS)]),
                losses=[numeral(values[spot]) for spot in judgement.LOSSES],
                answer=numeral(values[item.spot]),
            )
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

        def filled(table: PrintedTable) -> list[list[Box]]:
            return [
                [boxes.get(c, empty) if isinstance(c, Spot) else Box(c, heading=True) for c in line]
                for line in table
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
            sections=[(title, rules, map(filled, tables)) for title, rules, tables in self._sections],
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


def _points(marks: float) -> str:
    return f"{abs(round(marks, 1)):g}"


def _typed(answer: Cell) -> str:
    return excerpt(answer) if isinstance(answer, str) else numeral(answer)


def _narrowed(table: PrintedTable) -> list[PrintedTable]:
    """A wide table as several, each with the first column."""
    width = len(table[0]) - 1
    each = math.ceil(width / math.ceil(width / _WIDEST))
    return [[[line[0], *line[first : first + each]] for line in table] for first in range(1, width + 1, each)]


def _shortened(table: PrintedTable) -> list[PrintedTable]:
    """A tall table as several, each with the first line."""
    if len(table) <= _TALLEST:
        return [table]
    each = _TALLEST - 3  # so that the last piece of a table just too tall is no stray line
    return [[table[0], *table[first : first + each]] for first in range(1, len(table), each)]


def _paged(tables: Sequence[PrintedTable]) -> list[list[PrintedTable]]:
    pages: list[list[PrintedTable]] = [[]]
    for table in (piece for whole in tables for piece in _shortened(whole)):
        if pages[-1] and len(table) > 1 and sum(map(len, pages[-1])) + len(table) > _TALLEST:
            pages.append([])
        pages[-1].append(table)
    return pages
