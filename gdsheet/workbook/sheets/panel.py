"""The kinds of line that Start is made of."""

from collections.abc import Sequence

from gdsheet.workbook.cells import Cell
from gdsheet.workbook.layout import Line, Stack
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.styles import ASIDE, PROSE, SECTION, Style
from gdsheet.workbook.xlsx.book import Content
from gdsheet.workbook.xlsx.charts import Chart


class Panel:
    def __init__(self, setup: Setup) -> None:
        self.setup, self.say = setup, setup.say
        self.stack = Stack(setup.tabs["start"], widths=[26, 16, 16, 16, 16])
        self._gallery: Stack | None = None

    def gallery(self) -> Stack:
        """To the right, level with the next line. The charts then go under it."""
        self._gallery = self.stack.beside(gap=1, top=self.stack.bottom + 1)
        return self._gallery

    def charts(self, charts: Sequence[Chart], size: tuple[float, float]) -> None:
        if self._gallery:
            self._gallery.charts_under(charts, size)
        else:
            self.stack.beside().charts(charts, size)

    def paragraph(self, text: str, style: Style = PROSE) -> None:
        self.stack.line().paragraph(text, style)

    def space(self) -> None:
        self.stack.line(height=6)

    def section(self, key: str) -> None:
        self.space()
        self.stack.line(height=19).band(self.say(f"start.{key}"), SECTION)

    def labelled(self, label: str, style: Style = PROSE) -> tuple[Cell, Line]:
        """The label's cell, and the rest of its line."""
        line = self.stack.line()
        return line.paragraph(label, style, columns=1), line

    def cell(self, label: str, content: Content, style: Style, aside: str = "") -> Cell:
        _, line = self.labelled(label)
        cell = line.put(content, style)
        if aside:
            self.aside(line, aside)
        return cell.fixed

    def aside(self, line: Line, words: str) -> None:
        line.paragraph(words, ASIDE)

    def sentence(self, label: str, content: Content, style: Style = PROSE, longest: str = "") -> Cell:
        if isinstance(content, str) and "\n" in content:
            style = style.but(padding=6)  # or the lines of two labels run together
        return self.labelled(label)[1].paragraph(content, style, longest).fixed
