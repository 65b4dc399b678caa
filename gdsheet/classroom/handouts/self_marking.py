"""A practice workbook's own marking: a hidden sheet that applies the rule, and the ticks and hints."""

from collections import defaultdict

from gdsheet.algebra.expression import Expr, Sym, substitute, wrap
from gdsheet.algebra.logic import equal
from gdsheet.classroom.handouts.exercise_book import ExerciseBook
from gdsheet.classroom.papers.marking import Code, Entry, judge
from gdsheet.classroom.papers.paper import Item, Spot
from gdsheet.workbook import formulas as f
from gdsheet.workbook.cells import Cell, joined
from gdsheet.workbook.layout import Stack
from gdsheet.workbook.styles import BAD, GOOD, NOTE, PLAIN, PROSE, Role
from gdsheet.workbook.xlsx.appearance import sign

_HINT_WIDTH = 120
_FOLLOWS = "DDE3EA"  # the usual amber is too like an empty blank's yellow
_LOOKS = (
    (f"={Code.RIGHT}", GOOD, "right"),
    (f"={Code.FOLLOWS}", _FOLLOWS, "follows"),
    (f">{Code.BLANK}", BAD, "wrong"),
)


class SelfMarking:
    """A line for each blank: its label, its true value, its code, its hint, and then the working."""

    def __init__(self, drawn: ExerciseBook) -> None:
        self.drawn, self.say, self.paper = drawn, drawn.say, drawn.paper
        self.stack = Stack(drawn.book.sheet(self.say("classroom.tab.marking"), handout=False), widths=[40])
        self.stack.line().put(self.say("classroom.book.marking"), PLAIN)
        self.stack.line()
        self.lines = {item.spot: self.stack.line() for item in self.paper.blanks}

    def add(self) -> None:
        blanks = self.paper.blanks
        truth: dict[Sym, Expr] = {spot: wrap(float(self.drawn.values[spot])) for spot in self.paper.givens}
        truth |= self.drawn.cells
        for item in blanks:
            self.lines[item.spot].put(item.label, PLAIN)
            truth[item.spot] = self._keep(item, substitute(item.expr, truth))
        places = {spot: (line.next(), line.next()) for spot, line in self.lines.items()}
        verdicts = judge(self.paper, truth, {item.spot: self._entry(item) for item in blanks}, self._keep)
        codes = {spot: code.put(verdicts[spot].code, PLAIN) for spot, (code, _) in places.items()}
        hints = {
            item.spot: places[item.spot][1].put(self._hint(item, codes[item.spot]), PLAIN) for item in blanks
        }
        self._show_progress(list(codes.values()), list(hints.values()))
        self._show_beside(hints, codes)

    def _keep(self, item: Item, expr: Expr) -> Cell:
        return self.lines[item.spot].put(expr, PLAIN)

    def _entry(self, item: Item) -> Entry:
        cell, empty = self.drawn.cells[item.spot], not self.drawn.filled
        number = f.formula("IF(ISNUMBER({0}),{0},0)", cell, value=cell.value)
        code = f"IF(ISNUMBER({{0}}),0,IF(ISBLANK({{0}}),{Code.BLANK},{Code.TEXT}))"
        return Entry(
            self._keep(item, number), self._keep(item, f.formula(code, cell, value=float(Code.BLANK * empty)))
        )

    def _hint(self, item: Item, code: Cell) -> Expr:
        cell = self.drawn.cells[item.spot].local
        hints = [
            self.say("classroom.book.hint", cell=cell, hint=self.say(f"classroom.mistake.{name}.hint"))
            for name in ("text", item.other_mistake, *(mistake.name for mistake in item.mistakes))
        ]
        return f.choose(code, "", "", "", *hints)

    def _show_progress(self, codes: list[Cell], hints: list[Cell]) -> None:
        drawn = self.drawn
        right = sum(float(code.value == Code.RIGHT) for code in codes)
        self.stack.line()
        counted = self.stack.line().put(
            f.formula(f"COUNTIF({{}},{Code.RIGHT})", joined(codes).fixed, value=right), PLAIN
        )
        drawn.book.define("progress", counted)
        shown = f.formula("{}", counted, value=f"{right:.0f}")
        progress = f.fill_in(self.say.pieces("classroom.book.progress", total=len(codes)), right=shown)
        drawn.status.paragraph(progress, PROSE.but(bold=True, colour=Role.FORWARD.dark), columns=2)
        # Each line takes the first hint from itself or from below, so the top one has the first of all.
        first: Expr = f.formula('""', value="")
        for item, hint in zip(self.paper.blanks[::-1], hints[::-1], strict=True):
            first = self._keep(item, f.formula('IF({0}="",{1},{0})', hint, first, value=""))
        message = f.either(equal(counted, len(codes)), self.say("classroom.book.finished"), first)
        drawn.book.define("hint", drawn.status.paragraph(message, PROSE.but(colour=Role.ERROR.dark), "\n"))
        drawn.status.freeze()
        drawn.sheet.select(drawn.cells[self.paper.blanks[0].spot])

    def _show_beside(self, hints: dict[Spot, Cell], codes: dict[Spot, Cell]) -> None:
        """Beside each line, the hint for its first wrong cell.

        Excel 2007's conditional formats cannot see another sheet, so hidden columns then repeat the codes.
        """
        sheet, by_row = self.drawn.sheet, defaultdict(list)
        for spot in hints:
            by_row[self.drawn.cells[spot].row].append(spot)
        for spots in by_row.values():
            line = self.drawn.stack.margin(self.drawn.cells[spots[0]])
            first: Expr = hints[spots[-1]]
            for spot in reversed(spots[:-1]):
                first = f.formula('IF({0}="",{1},{0})', hints[spot], first, value="")
            sheet.widths[line.put(first, NOTE.but(wrap=False, colour=Role.ERROR.dark)).column] = _HINT_WIDTH
            for spot in spots:
                copy = line.put(codes[spot], PLAIN)
                sheet.hidden.add(copy.column)
                for test, fill, name in _LOOKS:
                    sign(
                        sheet,
                        self.drawn.cells[spot],
                        copy.local + test,
                        self.say(f"classroom.sign.{name}"),
                        fill,
                    )
