"""A practice workbook's own marking: a hidden sheet that applies the rule, and the ticks and hints."""

from collections import defaultdict
from dataclasses import replace
from itertools import count

from openpyxl.formatting.rule import Rule
from openpyxl.styles import Font, PatternFill
from openpyxl.styles.differential import DifferentialStyle
from openpyxl.styles.numbers import NumberFormat
from openpyxl.utils import get_column_letter

from gdsheet.algebra.expression import Expr, Sym, substitute
from gdsheet.classroom.exercise_book import STATUS_ROW, ExerciseBook
from gdsheet.classroom.marking import Code, Entry, judge
from gdsheet.classroom.paper import Item, Spot
from gdsheet.workbook import formulas as f
from gdsheet.workbook.live import Ref, down
from gdsheet.workbook.styles import BAD, GOOD, INK, NOTE, PROSE, Role

_LABEL, _TRUE, _CODE, _HINT, _SCRATCH = range(1, 6)
_FIRST_ROW = 3
_FIRST_FORMAT = 400
_HINT_WIDTH = 120
_FOLLOWS = "DDE3EA"  # the usual amber is too like an empty blank's yellow
_LOOKS = (
    (f"={Code.RIGHT}", GOOD, "right"),
    (f"={Code.FOLLOWS}", _FOLLOWS, "follows"),
    (f">{Code.BLANK}", BAD, "wrong"),
)


class SelfMarking:
    def __init__(self, drawn: ExerciseBook) -> None:
        self.drawn, self.say, self.paper = drawn, drawn.say, drawn.paper
        self.sheet = drawn.book.sheet(self.say("classroom.tab.marking"), handout=False)
        self.sheet.put(1, _LABEL, self.say("classroom.book.marking"))
        self.sheet.widths[_LABEL] = 40
        self.rows = {item.spot: row for row, item in enumerate(self.paper.blanks, _FIRST_ROW)}
        self._columns = {spot: count(_SCRATCH) for spot in self.rows}

    def add(self) -> None:
        blanks, truth = self.paper.blanks, dict[Sym, Expr](self.drawn.cells)
        for item in blanks:
            self.sheet.put(self.rows[item.spot], _LABEL, item.label)
            truth[item.spot] = self.sheet.put(self.rows[item.spot], _TRUE, substitute(item.expr, truth))
        verdicts = judge(self.paper, truth, {item.spot: self._entry(item) for item in blanks}, self._keep)
        codes = {spot: self.sheet.put(row, _CODE, verdicts[spot].code) for spot, row in self.rows.items()}
        hints = {item.spot: self._put_hint(item, codes[item.spot]) for item in blanks}
        self._show_progress(list(codes.values()), list(hints.values()))
        self._show_hints(hints)
        self._show_ticks(codes)

    def _keep(self, item: Item, expr: Expr) -> Ref:
        return self.sheet.put(self.rows[item.spot], next(self._columns[item.spot]), expr)

    def _entry(self, item: Item) -> Entry:
        cell = self.drawn.cells[item.spot]
        empty = cell.value is None
        number = f.formula("IF(ISNUMBER({0}),{0},0)", cell, value=0.0 if empty else cell.value)
        code = f"IF(ISNUMBER({{0}}),0,IF(ISBLANK({{0}}),{Code.BLANK},{Code.TEXT}))"
        return Entry(
            self._keep(item, number), self._keep(item, f.formula(code, cell, value=float(Code.BLANK * empty)))
        )

    def _put_hint(self, item: Item, code: Ref) -> Ref:
        cell = self.drawn.cells[item.spot].spell(self.drawn.sheet.name).replace("$", "")
        hints = [
            self.say("classroom.book.hint", cell=cell, hint=self.say(f"classroom.mistake.{name}.hint"))
            for name in ("text", "other", *(mistake.name for mistake in item.mistakes))
        ]
        return self.sheet.put(self.rows[item.spot], _HINT, f.choose(code, "", "", "", *hints))

    def _show_progress(self, codes: list[Ref], hints: list[Ref]) -> None:
        drawn, sheet, below = self.drawn, self.drawn.sheet, _FIRST_ROW + len(codes) + 1
        right = sum(float(code.value == Code.RIGHT) for code in codes)
        counted = self.sheet.put(
            below, _CODE, f.formula(f"COUNTIF({{}},{Code.RIGHT})", down(codes), value=right)
        )
        drawn.book.define("progress", counted)
        shown = f.formula("{}", counted, value=f"{right:.0f}")
        progress = f.fill_in(self.say("classroom.book.progress", total=len(codes)), right=shown)
        sheet.paragraph(STATUS_ROW, 1, 2, progress, PROSE.but(bold=True, colour=Role.FORWARD.dark))
        # Each line takes the first hint from itself or from below, so the top one has the first of all.
        first: Expr = f.formula('""', value="")
        for item, hint in zip(self.paper.blanks[::-1], hints[::-1], strict=True):
            first = self._keep(item, f.formula('IF({0}="",{1},{0})', hint, first, value=""))
        message = f.if_(f.equal(counted, len(codes)), self.say("classroom.book.finished"), first)
        style = PROSE.but(colour=Role.ERROR.dark)
        drawn.book.define("hint", sheet.paragraph(STATUS_ROW, 3, drawn.text_columns, message, style, "\n"))
        selection = sheet.settings.sheet_view.selection[0]
        active = selection.activeCell
        sheet.freeze(STATUS_ROW)
        selection.activeCell = selection.sqref = active

    def _show_hints(self, hints: dict[Spot, Ref]) -> None:
        """Beside each line, the hint for its first wrong cell."""
        sheet, column = self.drawn.sheet, self.drawn.steps[0].last_column + 1
        lines = defaultdict(list)
        for spot, hint in hints.items():
            lines[self.drawn.cells[spot].row].append(hint)
        sheet.widths[column] = _HINT_WIDTH
        for row, (*earlier, last) in lines.items():
            first: Expr = last
            for hint in reversed(earlier):
                first = f.formula('IF({0}="",{1},{0})', hint, first, value="")
            sheet.put(row, column, first, NOTE.but(wrap=False, colour=Role.ERROR.dark))

    def _show_ticks(self, codes: dict[Spot, Ref]) -> None:
        """Excel 2007's conditional formats cannot see another sheet, so hidden columns repeat the codes."""
        sheet = self.drawn.sheet
        shift = sheet.last_column
        signs = {sign: self.say(f"classroom.sign.{sign}") for *_, sign in _LOOKS}
        cells = {spot: replace(self.drawn.cells[spot], anchored=False) for spot in codes}
        for spot, cell in cells.items():
            copy = sheet.put(cell.row, cell.column + shift, codes[spot]).spell(sheet.name)
            for number, (test, fill, sign) in enumerate(_LOOKS, _FIRST_FORMAT):
                look = DifferentialStyle(
                    font=Font(color=INK),
                    numFmt=NumberFormat(number, f'0.0###" {signs[sign]}"'),
                    fill=PatternFill("solid", bgColor=fill),
                )
                rule = Rule("expression", dxf=look, formula=[copy + test])
                sheet.settings.conditional_formatting.add(cell.spell(sheet.name), rule)
        for column in range(shift + 1, sheet.last_column + 1):
            sheet.settings.column_dimensions[get_column_letter(column)].hidden = True
