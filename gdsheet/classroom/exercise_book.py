"""The exercise as a workbook: the blocks of Steps, with blanks where their formulas would be."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from openpyxl.worksheet.pagebreak import Break

from gdsheet.algebra.expression import Expr, Kind, Sym, substitute
from gdsheet.classroom.outline import Outline
from gdsheet.classroom.paper import Paper, Spot
from gdsheet.methods.optimizers import RATE
from gdsheet.workbook import formulas as f
from gdsheet.workbook.block import INDEX_COLUMN, Block
from gdsheet.workbook.columns import ROLES, Column
from gdsheet.workbook.grid import Book
from gdsheet.workbook.live import Ref
from gdsheet.workbook.styles import INDEX, INPUT, NOTE, PROSE, SECTION, TITLE, Role, Style

STATUS_ROW = 2
_TEXT_COLUMNS = 10
_BLANK_WIDTH = 13.0


@dataclass(frozen=True, eq=False)
class _Step(Block):
    columns: list[Column] = field(default_factory=list)

    @cached_property
    def working(self) -> list[Column]:
        return self.columns


class ExerciseBook:
    """Drawn with one student's values. `personal` says which of the sheet's strips hold whose value."""

    def __init__(
        self, outline: Outline, paper: Paper, values: Mapping[Sym, Any], instructions: str, *, filled: bool
    ) -> None:
        self.outline, self.paper, self.values, self.filled = outline, paper, values, filled
        self.say = say = outline.words.say
        self.book = Book(paper.title, say("language.font"))
        self.sheet = sheet = self.book.sheet(say("classroom.tab.exercise"))
        self.cells: dict[Sym, Ref] = {}
        self.personal: dict[int, Spot] = {}
        self._places: dict[Spot, tuple[int, int]] = {}

        first_rule = STATUS_ROW + 3
        top = self._put_constants(first_rule + len(paper.rules) + 1) + 2
        height = Block.height(outline.size, outline.optimizer, rest=False) + 1
        self.steps = [
            _Step(
                outline.words,
                outline.problem.recipe,
                top + 1 + height * step,
                outline.size,
                None,
                outline.columns,
            )
            for step in range(outline.steps)
        ]
        for step, block in enumerate(self.steps):
            self._put_frame(step, block)
        self._put_items()
        for step, block in enumerate(self.steps[1:], 1):
            self._carry_over(step, block)
            sheet.settings.row_breaks.append(Break(block.top - 2))

        sheet.printed = (sheet.last_row, sheet.last_column)
        self.text_columns = min(self.steps[0].last_column, _TEXT_COLUMNS)
        sheet.paragraph(1, 1, self.text_columns, paper.title, TITLE.but(wrap=True))
        sheet.paragraph(STATUS_ROW + 1, 1, self.text_columns, instructions, NOTE)
        for row, (label, statement) in enumerate(paper.rules, first_rule):
            sheet.widen(INDEX_COLUMN, label)
            sheet.put(row, INDEX_COLUMN, label, PROSE.but(bold=True))
            sheet.paragraph(row, INDEX_COLUMN + 1, self.text_columns, statement, PROSE)

    def put_student(self) -> int:
        """A line for the student's ID and name. Returns the position of its strip."""
        self.sheet.paragraph(STATUS_ROW, 1, self.text_columns, "", PROSE.but(bold=True))
        return len(self.sheet.strips) - 1

    def _put_constants(self, row: int) -> int:
        """Cells for formulas to refer to. Returns their row."""
        for column, (spot, value) in enumerate(self.paper.constants.items(), INDEX_COLUMN + 1):
            heading = self.outline.words.spell(Sym(spot.kind, spot.name, spot.owner))
            self.sheet.heading(row, column, heading, Role.DATA.heading)
            self.cells[spot] = self.sheet.put(row + 1, column, value, Role.DATA.cell).fixed
        self.book.define("learning_rate", self.cells[Spot.of(RATE)])
        return row + 1

    def _put_frame(self, step: int, block: _Step) -> None:
        outline, sheet = self.outline, self.sheet
        for place, column in enumerate(block.working, INDEX_COLUMN + 1):
            sheet.widen(place, column.heading.split("\n")[-1] + " ")
        block.put_frame(sheet)
        block.put_groups(sheet, block.top - 1)
        title = self.say("steps.step", step=step)
        sheet.put(block.top, INDEX_COLUMN, title, SECTION.but(line=""))
        sheet.widen(INDEX_COLUMN, title + " ")
        columns = [
            *enumerate(block.working, INDEX_COLUMN + 1),
            *enumerate(block.terms, block.label_column + 1),
        ]
        for number, row in zip(outline.rows, block.rows.tolist(), strict=True):
            sheet.put(row, INDEX_COLUMN, number, INDEX)
            for place, column in columns:
                spot = outline.spot(column.symbol, step, number)
                if column.expr is None:
                    self.cells[spot] = self._put(spot, row, place, float(self.values[spot]))
                else:
                    self._places[spot] = (row, place)
                    sheet.widths[place] = max(sheet.width(place), _BLANK_WIDTH)
        for row, label in enumerate(outline.line_labels, block.sums):
            block.label(sheet, row, label)
        for parameter, place in block.parameter_columns.items():
            for row, symbol in enumerate(outline.lines(parameter), block.sums):
                self._places[outline.spot(symbol, step)] = (row, place)
            if not step:
                spot = Spot.of(parameter)
                self.cells[spot] = self._put(spot, block.now, place, float(self.values[spot])).fixed

    def _put_items(self) -> None:
        for item in self.paper.items:
            spot, (row, column) = item.spot, self._places[item.spot]
            if item.name and not self.filled:
                cell = self.sheet.put(row, column, None, INPUT)
            else:
                style = INPUT if item.name else None
                cell = self._put(spot, row, column, substitute(item.expr, self.cells), style)
            self.cells[spot] = cell.fixed if spot.kind == Kind.NEXT else cell
            if item.name:
                self.book.define(item.name, cell)
        blanks = [self.cells[item.spot] for item in self.paper.blanks]
        self.sheet.accept_numbers(blanks, self.say("classroom.book.number"))
        selection = self.sheet.settings.sheet_view.selection[0]
        selection.activeCell = selection.sqref = blanks[0].spell(self.sheet.name)

    def _carry_over(self, step: int, block: _Step) -> None:
        """A later step starts from whatever the student arrived at."""
        for parameter, column in block.parameter_columns.items():
            spot = self.outline.spot(parameter, step)
            value = float(self.values[spot]) if self.filled else ""
            copy = f.formula('IF(ISNUMBER({0}),{0},"")', self.cells[spot], value=value)
            if self.filled:
                self.personal[len(self.sheet.strips)] = spot
            self.sheet.put(block.now, column, copy, Role.PARAMETER.strong.but(tidy=False))

    def _put(self, spot: Spot, row: int, column: int, content: Any, style: Style | None = None) -> Ref:
        role = ROLES[spot.kind]
        usual = role.strong if spot.kind == Kind.PARAMETER else role.cell
        self.personal[len(self.sheet.strips)] = spot
        endless = isinstance(content, Expr) and not self.outline.problem.is_least_squares
        style = (style or usual).but(tidy=False, format="0.0000" if endless else "General")
        return self.sheet.put(row, column, content, style)
