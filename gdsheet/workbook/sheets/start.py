"""Start: what this is, which cells to change, and what happened."""

from collections.abc import Sequence

from msgspec import Struct

from gdsheet.algebra.expression import Expr, substitute
from gdsheet.program.course import FIRST_LOSS
from gdsheet.program.recipe import LOSS
from gdsheet.report.wording import model_lines
from gdsheet.workbook import formulas as f
from gdsheet.workbook.cells import Cell, Scope, value_of
from gdsheet.workbook.review import Review
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets import faults, phrases
from gdsheet.workbook.sheets.answer import Answer
from gdsheet.workbook.sheets.controls import Controls
from gdsheet.workbook.sheets.data import FINE
from gdsheet.workbook.sheets.panel import Panel
from gdsheet.workbook.sheets.verdict import Sentence
from gdsheet.workbook.styles import BAD, GOOD, NOTE, NUMBER, PROSE, TITLE, WARNING, WITHHELD, Role
from gdsheet.workbook.xlsx.appearance import highlight
from gdsheet.workbook.xlsx.charts import Chart

_CHART_SIZE = (14.0, 7.6)


class Findings(Struct, frozen=True):
    """What the other sheets worked out."""

    review: Review
    verdict: Sentence
    answer: Answer | None
    table_fault: Cell | None
    gradient_check: Cell
    charts: Sequence[Chart]


class Start:
    """Its blocks, for an assembly to put in order: `opening` first, and `finish` last."""

    def __init__(self, setup: Setup, findings: Findings) -> None:
        self.setup, self.findings, self.panel = setup, findings, Panel(setup)
        self.say, self.problem, self.book = setup.say, setup.problem, setup.book
        self.sheet, self.scope, self.controls = (
            setup.tabs["start"],
            findings.review.scope,
            Controls(self.panel),
        )
        self.loss_name = self.book.name("final_loss", value_of(self.scope[LOSS]))
        self.book.define("gradient_check", findings.gradient_check)

    def opening(self, note: str) -> None:
        panel = self.panel
        panel.paragraph(self.book.title, TITLE.but(wrap=True, align="left"))
        if introduction := self.problem.settings.introduction:
            panel.paragraph(introduction)
        panel.paragraph(self.say(note), NOTE)

    def happened(self, *, with_losses: bool = False) -> None:
        panel = self.panel
        panel.section("happened")
        self._verdict = panel.stack.line()
        if with_losses:
            panel.cell(self.say("measure.first_loss"), self.scope[FIRST_LOSS], NUMBER)
            panel.cell(self.say("measure.loss"), self.scope[LOSS], NUMBER)

    def parameters(self) -> None:
        say, problem, answer = self.say, self.problem, self.findings.answer
        scaled = bool(problem.scaling.conversions)
        headings = ["first_scaled", "last_scaled", "original"] if scaled else ["first", "last"]
        _, line = self.panel.labelled(say("check.parameter"), Role.PARAMETER.heading.but(align="left"))
        for key in [*headings, answer.key] if answer else headings:
            line.next().heading(say(f"start.{key}"), Role.PARAMETER.heading)
        found: Scope = {}
        best: Scope = {}
        for parameter in problem.parameters:
            label = self.setup.words.parameter(parameter)
            label = label if parameter in problem.free else say("start.frozen", name=label)
            start, line = self.controls.input(label, self.setup.starts[parameter], {})
            self.sheet.accept([start], say("input.number"))
            cell = line.put(self.scope[parameter], Role.PARAMETER.cell)
            if scaled:
                cell = line.put(
                    substitute(problem.scaling.original(parameter), self.scope), Role.PARAMETER.cell
                )
            found[parameter] = self.book.define(f"final_{parameter.name}", cell)
            if answer:
                excuse = say(f"start.{answer.excuse}") if answer.excuse else WITHHELD
                cell = line.put(answer.shown(answer.parameters[parameter], excuse))
                best[parameter] = self.book.define(f"exact_{parameter.name}", cell)
        self._put_losses(scaled)
        self._put_equations(found, best)

    def _put_losses(self, scaled: bool) -> None:
        _, line = self.panel.labelled(self.say("start.loss"))
        self.column = line.put(self.scope[FIRST_LOSS], Role.ERROR.cell)
        if scaled:
            line.put(self.scope[LOSS], Role.ERROR.cell)
        self.book.bind(self.loss_name, line.put(self.scope[LOSS], Role.ERROR.cell))
        if (answer := self.findings.answer) and answer.loss:
            line.put(answer.shown(answer.loss, WITHHELD))

    def _put_equations(self, found: Scope, best: Scope) -> None:
        say, answer = self.say, self.findings.answer
        longest = model_lines(self.problem, say)[0] + "0000" * len(found)
        if fitted := phrases.equation(self.setup, found):
            shown = f.either(self.findings.verdict.diverged, WITHHELD, f.or_else(fitted, WITHHELD))
            self.panel.sentence(say("start.fitted"), shown, PROSE.but(bold=True), longest)
        if answer and answer.excuse and (equation := phrases.equation(self.setup, best)):
            excuse = say(f"start.{answer.excuse}_words")
            self.panel.sentence(
                say(f"start.{answer.key}_equation"), answer.shown(equation, excuse), PROSE, longest
            )

    def check(self) -> None:
        say, passed = self.say, self.findings.gradient_check
        words = f.either(passed, say("start.check_passed"), say("start.check_failed"))
        self.panel.sentence(say("start.check"), words, NOTE, say("start.check_failed"))

    def finish(self) -> None:
        """The charts, and the verdict, whose place a fault in any input takes."""
        table, sentence = self.findings.table_fault, self.findings.verdict
        fault = faults.in_the_inputs(self.setup, self.controls.inputs, self.column)
        judged: Expr = sentence.formula
        if table:
            judged = f.either(f.formula("LEFT({},1)={}", table, FINE, value=1.0), judged, table)
        formula = f.or_else(
            f.either(f.formula('{}=""', fault, value=1.0), judged, fault), self.say("fault.broken")
        )
        longest = max(sentence.longest, self.say("fault.blank", rows=0), key=len)
        cell = self._verdict.paragraph(formula, PROSE.but(bold=True, fill=WARNING, padding=6), longest)
        self.book.define("verdict", cell)
        opening = f"LEFT({cell.fixed.spell(self.sheet.name)},1)"
        highlight(self.sheet, cell, f'{opening}="✓"', fill=GOOD)
        highlight(self.sheet, cell, f'{opening}="✗"', fill=BAD)
        self._wake_array_formulas(cell)
        self.panel.charts(self.findings.charts, _CHART_SIZE)

    def _wake_array_formulas(self, beside: Cell) -> None:
        """LibreOffice passes no edit through an array formula that it has not worked out since opening.

        This blank cell is one too, so drawing the first screen works it out, and with it all that it counts.
        """
        areas = [
            area for sheet in self.book.sheets if sheet is not self.sheet and (area := sheet.array_formulas)
        ]
        if areas:
            template = f'IF(COUNT({",".join(["{}"] * len(areas))})>=0,"")'
            self.panel.stack.margin(beside).put(f.array_entered(f.formula(template, *areas, value="")), NOTE)
