"""The class's results: as a workbook, as CSV, and as a few lines for the console."""

import codecs
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gdsheet.classroom.handed_in.submissions import Status
from gdsheet.classroom.papers.paper import Paper
from gdsheet.classroom.papers.skills import FULL_MARKS
from gdsheet.classroom.results.scoring import Script
from gdsheet.locales import Message, catalogue, first_few
from gdsheet.report.export import csv_bytes
from gdsheet.workbook.layout import Listing, Stack, area
from gdsheet.workbook.styles import HEADING, INPUT, NOTE, PLAIN, TITLE, WARNING, Style
from gdsheet.workbook.xlsx.book import Book
from gdsheet.workbook.xlsx.package import Package

WORKBOOK, CSV = "grades.xlsx", "grades.csv"
COLUMNS = ("id", "name", "score", "max_score", "percent", "status", "mistakes", "file", "note")
_OVERRIDE = COLUMNS.index("status")  # where the workbook has a column more
_TEXT = Style(align="left", wrap=True, line="below", format="@")
_NUMBER = Style(align="center", line="below")
_WIDEST = 50


@dataclass(frozen=True)
class Grade:
    """A score of None means that there was nothing to mark, which is not a 0."""

    id: str
    name: str
    score: float | None
    max_score: int | None
    status: Status
    file: str = ""
    note: Message | None = field(default=None, repr=False)
    script: Script | None = field(default=None, repr=False)
    override: float | None = field(default=None, repr=False)

    @property
    def mistakes(self) -> list[str]:
        return self.script.mistakes if self.script else []


class GradeTable:
    def __init__(self, paper: Paper, rows: Sequence[Grade]) -> None:
        self.paper, self.rows = paper, rows
        self.say = catalogue(paper.language)
        self.scores = [row.score for row in rows if row.score is not None]
        self.statuses = Counter(row.status for row in rows)
        self.commonest = Counter(mistake for row in rows for mistake in row.mistakes).most_common()

    def csv(self) -> bytes:
        """Headings and statuses are for programs, so they are the same in every language."""
        lines = [self._line(row, row.status.value) for row in self.rows]
        return codecs.BOM_UTF8 + csv_bytes([COLUMNS, *lines])  # without the mark, Excel misreads UTF-8

    def workbook(self) -> bytes:
        say = self.say
        book = Book(self.paper.title, say("language.font"))
        grades = book.sheet(say("classroom.tab.grades"))
        lines = [self._line(row, self._status(row.status)) for row in self.rows]
        for line, row in zip(lines, self.rows, strict=True):
            line.insert(_OVERRIDE, row.override)
        flagged = [row.status != Status.GRADED for row in self.rows]
        columns = (*COLUMNS[:_OVERRIDE], "override", *COLUMNS[_OVERRIDE:])
        listing = self._put_table(Stack(grades), columns, lines, flagged)
        overrides = listing.columns[_OVERRIDE]
        grades.accept(
            [area(overrides, overrides)], say("classroom.table.mark", most=FULL_MARKS), 0, FULL_MARKS
        )
        listing.freeze(columns=1)
        listing.stack.print_to_here()
        grades.filter(area(listing.columns[0].on(listing.headings), listing.columns[-1]))

        summary = Stack(book.sheet(say("classroom.tab.summary")))
        summary.line().paragraph(self.paper.title, TITLE.but(wrap=True), columns=3)
        summary.line().put(self._headline(), PLAIN)
        summary.line().paragraph(say("classroom.table.overriding"), NOTE, columns=3)
        summary.line()
        statuses = [[self._status(s), self.statuses[s], self._meaning(s)] for s in Status if self.statuses[s]]
        self._put_table(summary, ("status", "count", "meaning"), statuses)
        summary.caption(say("classroom.table.commonest"))
        mistakes = [[self._mistake(m), n, say(f"classroom.mistake.{m}.hint")] for m, n in self.commonest]
        self._put_table(summary, ("mistake", "students", "meaning"), mistakes)
        stream = io.BytesIO()
        Package(book).write(stream)
        return stream.getvalue()

    def summary(self, files: Sequence[Path]) -> str:
        say, lines = self.say, [self._headline()]
        for status in list(Status)[1:]:
            if named := [row.id or row.file for row in self.rows if row.status == status]:
                shown = first_few(named, 10)
                lines.append(
                    say("classroom.graded.status", status=self._status(status), count=len(named), names=shown)
                )
                if status in (Status.UNEXPORTED, Status.UNKNOWN_ID):
                    lines.append(f"  {self._meaning(status)}")
        if self.commonest:
            lines.append(say("classroom.graded.commonest"))
            lines += [f"{count:>5}  {self._mistake(mistake)}" for mistake, count in self.commonest[:5]]
        return "\n".join([*lines, say("classroom.graded.written", files=files)])

    def _headline(self) -> str:
        students = sum(bool(row.id) for row in self.rows)
        if not self.scores:
            return self.say("classroom.graded.nobody", students=students)
        mean, most = sum(self.scores) / len(self.scores), FULL_MARKS
        return self.say(
            "classroom.graded.headline", count=len(self.scores), students=students, mean=mean, most=most
        )

    def _line(self, row: Grade, status: str) -> list[Any]:
        percent = None if row.score is None else round(100 * row.score / FULL_MARKS, 1)
        score = (
            int(row.score) if row.score is not None and row.score % 1 == 0 else row.score
        )  # 100, not 100.0
        mistakes = self.say("classroom.table.separator").join(map(self._mistake, row.mistakes))
        usual = "" if row.status == Status.GRADED else self._meaning(row.status)
        note = self.say.say(row.note) if row.note else usual
        return [row.id, row.name, score, row.max_score, percent, status, mistakes, row.file, note]

    def _status(self, status: Status) -> str:
        return self.say(f"classroom.status.{status}.name")

    def _meaning(self, status: Status) -> str:
        return self.say(f"classroom.status.{status}.meaning")

    def _mistake(self, mistake: str) -> str:
        return self.say(f"classroom.mistake.{mistake}.name")

    def _put_table(
        self,
        stack: Stack,
        columns: Sequence[str],
        lines: Sequence[Sequence[Any]],
        flagged: Sequence[bool] = (),
    ) -> Listing:
        listing, sheet = stack.listing(len(lines)), stack.sheet
        for name, *cells in zip(columns, *lines, strict=True):
            heading, places = self.say(f"classroom.table.{name}"), listing.next()
            is_text = any(isinstance(cell, str) for cell in cells)
            for text in (heading + "   ", *(cell for cell in cells if isinstance(cell, str))):
                sheet.widen(places.column, text)
            sheet.widths[places.column] = min(sheet.width(places.column), _WIDEST)
            places.on(listing.headings).put(heading, HEADING.but(align="left" if is_text else "center"))
            for place, cell in enumerate(cells):
                style = (_TEXT if is_text else _NUMBER).but(
                    fill=WARNING if flagged and flagged[place] else None
                )
                places.at(place).wrapped(None if cell == "" else cell, INPUT if name == "override" else style)
        return listing
