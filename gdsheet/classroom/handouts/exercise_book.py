"""The exercise as a workbook: the blocks of Steps, with blanks where their formulas would be."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import pairwise

import numpy as np

from gdsheet.algebra.expression import Expr, Kind, Sym, substitute
from gdsheet.algebra.to_numpy import Numbers
from gdsheet.classroom.papers import judgement
from gdsheet.classroom.papers.outline import Outline
from gdsheet.classroom.papers.paper import Paper, Spot
from gdsheet.methods.optimizers import GRADIENT, PARAMETERS, RATE
from gdsheet.program.recipe import LOSS
from gdsheet.workbook import formulas as f
from gdsheet.workbook.block import Block
from gdsheet.workbook.cells import Cell
from gdsheet.workbook.layout import Place, Stack
from gdsheet.workbook.styles import INDEX, INPUT, NOTE, PROSE, SECTION, TITLE, Role, Style
from gdsheet.workbook.words import ROLES
from gdsheet.workbook.xlsx.book import Book

Locator = Callable[[Sym, Sym], Place]  # from a parameter and a line
_BLANK_WIDTH = 13.0
_SHORT_RULES = 10  # lines, which leave room for a step on the first printed page


class ExerciseBook:
    """Drawn with one student's values. `personal` says which of the sheet's strips hold whose value.

    The given numbers have their places, and are left to `put_givens`.
    """

    def __init__(
        self,
        outline: Outline,
        paper: Paper,
        values: Mapping[Sym, Numbers],
        instructions: str,
        *,
        filled: bool,
    ) -> None:
        self.outline, self.paper, self.values, self.filled = outline, paper, values, filled
        self.say = say = outline.words.say
        self.book = Book(paper.title, say("language.font"))
        self.sheet = self.book.sheet(say("classroom.tab.exercise"))
        self.cells: dict[Sym, Cell] = {}
        self.personal: dict[int, Spot] = {}
        self.givens: list[tuple[Spot, Place]] = []
        # Steps repeat the data, and a formula should use the copy beside it. By step and row.
        self._beside: dict[tuple[int, int], dict[Sym, Cell]] = defaultdict(dict)
        self._places: dict[Spot, Place] = {}

        self.stack = stack = Stack(self.sheet)
        self.corner = stack.line().paragraph(paper.title, TITLE.but(wrap=True))
        self.status = stack.line()
        stack.line().paragraph(instructions, NOTE)
        stack.line()
        for label, statement in paper.rules:
            line = stack.line()
            line.next().label(label, PROSE.but(bold=True))
            line.paragraph(statement, PROSE)
        stack.line()
        self._put_constants()
        stack.line()
        frames = [self._put_frame(step) for step in range(outline.steps)]
        if paper.question:
            self._put_question()
        self._put_items()
        for step, now in enumerate(frames[1:], 1):
            self._carry_over(step, now)
        stack.print_to_here()
        self.sheet.printed_columns = stack.right if outline.size else None

    def put_student(self) -> int:
        """A line for the student's ID and name. Returns the position of its strip."""
        self.status.paragraph("", PROSE.but(bold=True))
        return len(self.sheet.strips) - 1

    def put_givens(self, content: Callable[[Spot], Expr | float]) -> None:
        for spot, place in self.givens:
            self._put(spot, place, content(spot))

    def _reserve_given(self, spot: Spot, place: Place) -> Cell:
        self.givens.append((spot, place))
        return place.holding(float(self.values[spot]))

    def _put_constants(self) -> None:
        """Cells for formulas to refer to."""
        listing = self.stack.listing(1)
        listing.next()
        for spot, value in self.paper.constants.items():
            heading = self.outline.words.spell(Sym(spot.kind, spot.name, spot.owner))
            self.cells[spot] = listing.add(heading, value, Role.DATA.cell).at(0)
        self.book.define("learning_rate", self.cells[Spot.of(RATE)])

    def _put_frame(self, step: int) -> dict[Sym, Place]:
        """Gives the places of the parameters' values."""
        under = self._put_rows(step) if self.outline.size else self._put_hop(step)
        for parameter in self.outline.problem.free:
            for line, symbol in zip(self.outline.line_labels, self.outline.lines(parameter), strict=True):
                self._places[self.outline.spot(symbol, step)] = under(parameter, line)
            if not step:
                spot = Spot.of(parameter)
                self.cells[spot] = self._reserve_given(spot, under(parameter, PARAMETERS)).fixed
        return {parameter: under(parameter, PARAMETERS) for parameter in self.outline.problem.free}

    def _put_hop(self, step: int) -> Locator:
        """A function's step: a column for each variable."""
        free, say = self.outline.problem.free, self.say
        line = self.stack.line()
        line.put(say("steps.step", step=step), SECTION.but(line=""))
        for parameter in free:
            line.next().heading(parameter.name, Role.PARAMETER.heading)
        lines = {PARAMETERS: self.stack.strip(say("column.now"), len(free))}
        self._places[self.outline.spot(LOSS, step)] = self.stack.strip(say("classroom.quantity.loss"), 1)[
            0
        ].at(0)
        lines |= {key: self.stack.strip(label, len(free)) for key, label in self.outline.line_labels.items()}
        self.stack.line()
        return lambda parameter, key: lines[key][free.index(parameter)].at(0)

    def _put_rows(self, step: int) -> Locator:
        outline = self.outline
        if step or sum(len(rule.splitlines()) for _, rule in self.paper.rules) > _SHORT_RULES:
            self.stack.new_page()
        title = self.say("steps.step", step=step)
        block = Block(outline.words, self.stack, [title], outline.size, outline.columns, outline.line_labels)
        block.numbers.put(np.array(outline.rows), INDEX)
        for column in block.columns:
            places = block.places[column.symbol]
            self.sheet.widen(places.column, column.heading.split("\n")[-1] + " ")
            if column.expr is not None:
                places.at_least(_BLANK_WIDTH)
            for place, number in enumerate(outline.rows):
                spot = outline.spot(column.symbol, step, number)
                if column.expr is None:
                    self.cells[spot] = self._reserve_given(spot, places.at(place))
                    self._beside[step, number][spot] = self._beside[step, 0][spot] = self.cells[spot]
                else:
                    self._places[spot] = places.at(place)
        if (loss := outline.spot(LOSS, step)) in self.values:
            above = block.places[outline.above_loss]
            before = dict(pairwise(reversed(block.listing.columns)))[above]
            before.on(block.parts[GRADIENT]).label(self.say("classroom.quantity.loss"))
            self._places[loss] = above.on(block.parts[GRADIENT]).at(0)
        return lambda parameter, line: block.under(parameter, line).at(0)

    def _put_question(self) -> None:
        (_, *headings), (rate, *_) = self.paper.question
        self.stack.line().put(self.say("classroom.question.title"), SECTION.but(line=""))
        self.stack.line().paragraph(self.say("classroom.question.text", rate=rate), PROSE)
        listing = self.stack.listing(1)
        listing.next().label(str(rate))
        *rates, answer = (listing.column(str(heading)).at(0) for heading in headings)
        for spot, place in zip(judgement.RATES, rates, strict=True):
            self._reserve_given(spot, place)
        self._places[judgement.JUDGEMENT] = answer

    def _put_items(self) -> None:
        for item in self.paper.items:
            spot, place = item.spot, self._places[item.spot]
            if item.name and not self.filled:
                cell = place.put(None, INPUT)
            elif spot == judgement.JUDGEMENT:
                cell = self._put(spot, place, float(self.values[spot]), INPUT)
            else:
                scope = self.cells | self._beside[spot.step, spot.row]
                cell = self._put(spot, place, substitute(item.expr, scope), INPUT if item.name else None)
            self.cells[spot] = cell.fixed if spot.kind == Kind.NEXT else cell
            if item.name:
                self.book.define(item.name, cell)
        blanks = [self.cells[item.spot] for item in self.paper.blanks]
        self.sheet.accept(blanks, self.say("classroom.book.number"))
        self.sheet.select(blanks[0])

    def _carry_over(self, step: int, now: Mapping[Sym, Place]) -> None:
        """A later step starts from whatever the student arrived at."""
        for parameter in self.outline.problem.free:
            spot = self.outline.spot(parameter, step)
            value = float(self.values[spot]) if self.filled else ""
            copy = f.formula('IF(ISNUMBER({0}),{0},"")', self.cells[spot], value=value)
            if self.filled:
                self.personal[len(self.sheet.strips)] = spot
            now[parameter].put(copy, Role.PARAMETER.strong.but(tidy=False, format=self._worked_format))

    @property
    def _worked_format(self) -> str:
        """Only a least-squares model without square roots in its update has short decimals."""
        is_short = self.outline.problem.is_least_squares and self.outline.optimizer.stability
        return "General" if is_short else "0.0000"

    def _put(self, spot: Spot, place: Place, content: Expr | float, style: Style | None = None) -> Cell:
        role = ROLES[spot.kind]
        usual = role.strong if spot.kind == Kind.PARAMETER else role.cell
        self.personal[len(self.sheet.strips)] = spot
        is_worked = spot in self._places and isinstance(content, Expr)
        return place.put(
            content, (style or usual).but(tidy=False, format=self._worked_format if is_worked else "General")
        )
