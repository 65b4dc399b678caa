"""The yellow cells on Start, each with the checks that put a fault in the verdict's place."""

from gdsheet.algebra.expression import Expr, Sym, call
from gdsheet.algebra.logic import above, all_of, at_most, equal, fails
from gdsheet.methods.constants import CONSTANTS
from gdsheet.program.verdict import STABLE_RATE
from gdsheet.report.wording import constant_meaning, constant_name
from gdsheet.workbook.cells import Cell, Name, Scope
from gdsheet.workbook.layout import Line
from gdsheet.workbook.sheets import faults
from gdsheet.workbook.sheets.panel import Panel
from gdsheet.workbook.styles import INPUT, NUMBER


class Controls:
    def __init__(self, panel: Panel) -> None:
        self.panel, self.setup, self.say, self.sheet = panel, panel.setup, panel.say, panel.stack.sheet
        self.inputs: list[faults.Input] = []

    def input(self, label: str, name: Name, limits: faults.Checks, aside: str = "") -> tuple[Cell, Line]:
        labelled, line = self.panel.labelled(label)
        self.setup.book.bind(name, cell := line.put(name.value, INPUT))
        self.inputs.append(faults.Input(name, labelled, limits))
        if aside:
            self.panel.aside(line, aside)
        return cell, line

    def put(self, scope: Scope, shown_aside: str) -> None:
        """All but the starting values."""
        setup, say, panel, last = self.setup, self.say, self.panel, self.setup.run.steps
        panel.section("inputs")
        label = say("start.rate", symbol=setup.problem.settings.rate_symbol)
        aside = say("start.rate_scheduled" if setup.run.optimizer.schedule else "start.rate_aside")
        rate, _ = self.input(
            label, setup.rate, {"zero_rate": fails(equal(call("sign", setup.rate), 0))}, aside
        )
        self.sheet.accept([rate], say("input.positive"), 0, None)
        if STABLE_RATE in scope:
            panel.cell(say("start.limit"), scope[STABLE_RATE], NUMBER, say("start.limit_aside"))
        for symbol, name in setup.constants.items():
            self._put_constant(symbol, name)
        shown = panel.cell(say("start.shown"), setup.shown_step.value, INPUT, say(shown_aside, last=last))
        setup.book.bind(setup.shown_step, shown)
        self.sheet.accept([shown], say("input.whole", low=0, high=last), 0, last, "whole")
        step = setup.last_step
        is_a_step = all_of(at_most(1, step), at_most(step, last), equal(step, call("floor", step)))
        stop, _ = self.input(say("start.stop"), step, {"step": is_a_step}, say("start.stop_aside", last=last))
        self.sheet.accept([stop], say("input.whole", low=1, high=last), 1, last, "whole")

    def _put_constant(self, symbol: Sym, name: Name) -> None:
        limits, run = CONSTANTS[symbol.owner].limits, self.setup.run
        low: Expr = at_most(0, name) if limits.has_zero else above(name, 0)
        checks = {limits.key: all_of(low, above(limits.high, name))}
        cell, _ = self.input(
            constant_name(symbol, run, self.say),
            name,
            checks,
            constant_meaning(symbol, run.problem, self.say),
        )
        message = self.say("input.within", limits=self.say(f"limits.{limits.key}"))
        self.sheet.accept([cell], message, 0, limits.high)
