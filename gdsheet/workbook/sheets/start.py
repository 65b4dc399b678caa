"""Start: what this is, which cells to change, and what happened."""

from collections.abc import Sequence
from typing import NamedTuple

from gdsheet.algebra.expression import call, substitute
from gdsheet.algebra.logic import above, all_of, at_most, equal, fails
from gdsheet.program.verdict import STABLE_RATE
from gdsheet.report.wording import model_lines
from gdsheet.workbook import formulas as f
from gdsheet.workbook.cells import Cell, Name, Scope
from gdsheet.workbook.layout import Line
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets import faults, guide, phrases
from gdsheet.workbook.sheets.answer import Answer
from gdsheet.workbook.sheets.data import FINE
from gdsheet.workbook.sheets.exact import WITHHELD
from gdsheet.workbook.sheets.panel import Panel
from gdsheet.workbook.sheets.result import Result
from gdsheet.workbook.sheets.verdict import Sentence
from gdsheet.workbook.styles import BAD, GOOD, INPUT, NOTE, NUMBER, PERCENT, PROSE, TITLE, WARNING, Role
from gdsheet.workbook.xlsx.appearance import highlight
from gdsheet.workbook.xlsx.charts import Chart

_CHART_SIZE = (14.0, 7.6)
_FEW_PARAMETERS = 6
_PRINTED_ROWS = 85


class Findings(NamedTuple):
    """What the other sheets worked out."""

    result: Result
    verdict: Sentence
    answer: Answer | None
    table_fault: Cell
    gradient_check: Cell
    charts: Sequence[Chart]


def write(setup: Setup, findings: Findings) -> None:
    page = _Start(setup, findings)
    panel, few = page.panel, len(setup.problem.parameters) <= _FEW_PARAMETERS
    verdict = page.opening(with_losses=not few)
    page.controls()
    if few:
        panel.space()
        page.parameters()
    else:
        panel.paragraph(setup.say("start.starts_below"), NOTE)
    page.check()
    guide.mathematics(panel)
    guide.prediction(panel, {p: page.scope[p] for p in setup.problem.free})
    guide.things_to_try(panel)
    guide.way_around(panel)
    panel.stack.print_to_here()
    if not few:
        panel.section("parameters")
        page.parameters()
    if panel.stack.bottom < _PRINTED_ROWS:
        panel.stack.print_to_here()
    page.verdict(verdict)
    panel.stack.beside().charts(findings.charts, _CHART_SIZE)


class _Start:
    def __init__(self, setup: Setup, findings: Findings) -> None:
        self.setup, self.findings, self.panel = setup, findings, Panel(setup)
        self.say, self.problem, self.book, self.sheet = (
            setup.say,
            setup.problem,
            setup.book,
            setup.tabs["start"],
        )
        self.scope, self.measures = findings.result.review.scope, findings.result.measures
        self.loss_name = self.book.name("final_loss", self.measures["loss"].value)
        self.inputs: list[faults.Input] = []

    def opening(self, *, with_losses: bool) -> Line:
        """Gives the line for the verdict."""
        panel = self.panel
        panel.paragraph(self.book.title, TITLE.but(wrap=True, align="left"))
        if introduction := self.problem.settings.introduction:
            panel.paragraph(introduction)
        panel.paragraph(self.say("start.what"), NOTE)
        panel.section("happened")
        verdict = panel.stack.line()
        for key, cell in self.measures.items():
            label = self.say(f"measure.{key}")
            if key not in ("first_loss", "loss"):
                self.book.define(key, panel.cell(label, cell, PERCENT if "accuracy" in key else NUMBER))
            elif with_losses:
                panel.cell(label, cell, NUMBER)
        return verdict

    def input(self, label: str, name: Name, limits: faults.Checks) -> tuple[Cell, Line]:
        labelled, line = self.panel.labelled(label)
        self.book.bind(name, cell := line.put(name.value, INPUT))
        self.inputs.append(faults.Input(name, labelled, limits))
        return cell, line

    def controls(self) -> None:
        setup, say, sheet, panel = self.setup, self.say, self.sheet, self.panel
        panel.section("inputs")
        label = say("start.rate", symbol=self.problem.settings.rate_symbol)
        rate, line = self.input(label, setup.rate, {"zero_rate": fails(equal(call("sign", setup.rate), 0))})
        line.paragraph(" " + say("start.rate_aside"), NOTE)
        sheet.accept([rate], say("input.positive"), 0, None)
        if STABLE_RATE in self.scope:
            panel.cell(say("start.limit"), self.scope[STABLE_RATE], NUMBER, say("start.limit_aside"))
        last = setup.run.steps
        shown = panel.cell(
            say("start.shown"), setup.shown_step.value, INPUT, say("start.shown_aside", last=last)
        )
        self.book.bind(setup.shown_step, shown)
        sheet.accept([shown], say("input.whole", low=0, high=last), 0, last, "whole")
        for symbol, name in setup.constants.items():
            users = [
                run.optimizer.name
                for run in (setup.run, *setup.run.contenders)
                if symbol in run.optimizer.constants
            ]
            label = say(
                "start.constant",
                letter=symbol.name,
                optimizers=[say(f"optimizer.{user}.name") for user in dict.fromkeys(users)],
            )
            constant, _ = self.input(label, name, {"share": all_of(at_most(0, name), above(1, name))})
            sheet.accept([constant], say("input.share"), 0, 1)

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
            start, line = self.input(label, self.setup.starts[parameter], {})
            self.sheet.accept([start], say("input.number"))
            cell = line.put(self.scope[parameter], Role.PARAMETER.cell)
            if scaled:
                cell = line.put(
                    substitute(problem.scaling.original(parameter), self.scope), Role.PARAMETER.cell
                )
            found[parameter] = self.book.define(f"final_{parameter.name}", cell)
            if answer:
                excuse = say(f"start.{answer.excuse}") if answer.excuse else WITHHELD
                best[parameter] = line.put(f.either(answer.valid, answer.parameters[parameter], excuse)).fixed
        self._put_losses(scaled)
        self._put_equations(found, best)

    def _put_losses(self, scaled: bool) -> None:
        _, line = self.panel.labelled(self.say("start.loss"))
        self.column = line.put(self.measures["first_loss"], Role.ERROR.cell)
        if scaled:
            line.put(self.measures["loss"], Role.ERROR.cell)
        self.book.bind(self.loss_name, line.put(self.measures["loss"], Role.ERROR.cell))
        if (answer := self.findings.answer) and answer.loss:
            line.put(f.either(answer.valid, answer.loss, WITHHELD))

    def _put_equations(self, found: Scope, best: Scope) -> None:
        say, answer = self.say, self.findings.answer
        longest = model_lines(self.problem, say)[0] + "0000" * len(found)
        if fitted := phrases.equation(self.setup, found):
            shown = f.either(self.findings.verdict.diverged, WITHHELD, f.or_else(fitted, WITHHELD))
            self.panel.sentence(say("start.fitted"), shown, PROSE.but(bold=True), longest)
        if answer and answer.excuse and (equation := phrases.equation(self.setup, best)):
            excuse = say(f"start.{answer.excuse}_words")
            self.panel.sentence(
                say(f"start.{answer.key}_equation"), f.either(answer.valid, equation, excuse), PROSE, longest
            )

    def check(self) -> None:
        say, passed = self.say, self.findings.gradient_check
        self.book.define("gradient_check", passed)
        words = f.either(passed, say("start.check_passed"), say("start.check_failed"))
        self.panel.sentence(say("start.check"), words, NOTE, say("start.check_failed"))

    def verdict(self, line: Line) -> None:
        """Last, because a fault in any input takes its place."""
        table, sentence = self.findings.table_fault, self.findings.verdict
        fault = faults.in_the_inputs(self.setup, self.inputs, self.column)
        judged = f.either(f.formula("LEFT({},1)={}", table, FINE, value=1.0), sentence.formula, table)
        formula = f.or_else(
            f.either(f.formula('{}=""', fault, value=1.0), judged, fault), self.say("fault.broken")
        )
        longest = max(sentence.longest, self.say("fault.blank", rows=0), key=len)
        cell = line.paragraph(formula, PROSE.but(bold=True, fill=WARNING, padding=6), longest)
        self.book.define("verdict", cell)
        opening = f"LEFT({cell.fixed.spell(self.sheet.name)},1)"
        highlight(self.sheet, cell, f'{opening}="✓"', fill=GOOD)
        highlight(self.sheet, cell, f'{opening}="✗"', fill=BAD)
