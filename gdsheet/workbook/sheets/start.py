"""Start: what this is, which cells to change, and what happened."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from openpyxl.worksheet.hyperlink import Hyperlink

from gdsheet.algebra.expression import Expr, Kind, Sym, substitute
from gdsheet.algebra.simplify import add, tidy
from gdsheet.algebra.to_text import text
from gdsheet.methods.optimizers import RATE
from gdsheet.report.wording import model_lines, units_text
from gdsheet.workbook import formulas as f
from gdsheet.workbook.appearance import highlight
from gdsheet.workbook.charts import Figure, draw
from gdsheet.workbook.draft import Draft, Point
from gdsheet.workbook.grid import Sheet
from gdsheet.workbook.live import Ref, quoted
from gdsheet.workbook.sheets import phrases
from gdsheet.workbook.sheets.data import DataCells, is_label
from gdsheet.workbook.sheets.exact import ExactCells
from gdsheet.workbook.sheets.result import Outcome, ResultCells, class_number
from gdsheet.workbook.sheets.workings import Workings
from gdsheet.workbook.styles import (
    BAD,
    GOOD,
    INPUT,
    NOTE,
    NUMBER,
    PERCENT,
    PLAIN,
    PROSE,
    ROW_HEIGHT,
    SECTION,
    TITLE,
    WARNING,
    Role,
    Style,
)

_LABEL, _VALUE, _ASIDE, _LAST, _GAP, _CHARTS = 1, 2, 3, 5, 6, 7
_CHART_SIZE = (14.0, 7.6)
_POINTS_PER_CM = 72 / 2.54
_FEW_PARAMETERS = 6


@dataclass(frozen=True)
class Findings:
    """What the other sheets worked out."""

    data: DataCells
    final: Point
    result: ResultCells
    exact: ExactCells | None
    gradient_check: Ref
    figures: Sequence[Figure]
    tabs: Mapping[str, Sheet]


def write(draft: Draft, sheet: Sheet, workings: Workings, findings: Findings) -> None:
    page = _Page(draft, sheet, workings, findings)
    few = len(draft.problem.parameters) <= _FEW_PARAMETERS
    page.opening()
    page.inputs()
    if few:
        page.parameters()
    page.check()
    page.mathematics()
    page.prediction()
    page.things_to_try()
    page.guide()
    if not few:
        page.parameters()
    page.charts()


class _Page:
    def __init__(self, draft: Draft, sheet: Sheet, workings: Workings, findings: Findings) -> None:
        self.draft, self.sheet, self.workings, self.findings = draft, sheet, workings, findings
        self.say, self.problem, self.book = draft.say, draft.problem, draft.book
        self.row = 0
        self.outcome = self.book.define("outcome", findings.result.outcome)
        self.loss_name = self.book.name("final_loss", findings.result.measures["loss"].value)
        sheet.widths |= {_LABEL: 26, **dict.fromkeys(range(_VALUE, _LAST + 1), 16), _GAP: 3}

    def paragraph(self, content: Any, style: Style = PROSE, longest: str = "") -> Ref:
        self.row += 1
        return self.sheet.paragraph(self.row, _LABEL, _LAST, content, style, longest)

    def section(self, key: str) -> None:
        self.sheet.heights[self.row + 1] = 6
        self.row += 2
        self.sheet.band(self.row, _LABEL, _LAST, self.say(f"start.{key}"), SECTION)
        self.sheet.heights[self.row] = 19

    def label(self, words: str, style: Style = PROSE) -> None:
        self.row += 1
        self.sheet.paragraph(self.row, _LABEL, _LABEL, words, style)

    def cell(self, label: str, content: Any, style: Style, aside: str = "") -> Ref:
        self.label(label)
        if aside:
            self.sheet.paragraph(self.row, _ASIDE, _LAST, " " + aside, NOTE)
        return self.sheet.put(self.row, _VALUE, content, style)

    def sentence(self, label: str, content: Any, style: Style = PROSE, longest: str = "") -> None:
        self.label(label)
        self.sheet.paragraph(self.row, _VALUE, _LAST, content, style, longest)

    def opening(self) -> None:
        self.paragraph(self.book.title, TITLE.but(wrap=True, align="left"))
        if introduction := self.problem.settings.introduction:
            self.paragraph(introduction)
        self.paragraph(self.say("start.what"), NOTE)
        self.section("happened")
        self.verdict_row = self.row = self.row + 1
        for key, cell in self.findings.result.measures.items():
            label = self.say(f"measure.{key}")
            if key not in ("first_loss", "loss"):
                self.book.define(key, self.cell(label, cell, PERCENT if "accuracy" in key else NUMBER))
            elif len(self.problem.parameters) > _FEW_PARAMETERS:
                self.cell(label, cell, NUMBER)

    def inputs(self) -> None:
        draft, say, sheet = self.draft, self.say, self.sheet
        self.section("inputs")
        label = say("start.rate", symbol=self.problem.settings.rate_symbol)
        rate = self.cell(label, draft.rate.value, INPUT, say("start.rate_aside"))
        self.book.bind(draft.rate, rate)
        sheet.accept(rate, say("input.positive"), "decimal", "greaterThan", 0)
        limit, exact, stability = None, self.findings.exact, draft.run.optimizer.stability
        if exact and exact.curvature and stability:
            largest = substitute(stability, draft.scope) / exact.curvature
            limit = self.cell(say("start.limit"), largest, NUMBER, say("start.limit_aside")).fixed
        last = draft.run.steps
        shown = self.cell(
            say("start.shown"), draft.shown_step.value, INPUT, say("start.shown_aside", last=last)
        )
        self.book.bind(draft.shown_step, shown)
        sheet.accept(shown, say("input.whole", low=0, high=last), "whole", "between", 0, last)
        for symbol, value in draft.constants.items():
            users = [
                run.optimizer.name
                for run in (draft.run, *draft.run.contenders)
                if symbol in run.optimizer.constants
            ]
            names = [say(f"optimizer.{name}.name") for name in dict.fromkeys(users)]
            constant = self.cell(say("start.constant", letter=symbol.name, optimizers=names), value, INPUT)
            self.book.bind(draft.scope[symbol], constant)
            sheet.accept(constant, say("input.share"), "decimal", "between", 0, 1)
        if len(self.problem.parameters) > _FEW_PARAMETERS:
            self.paragraph(say("start.starts_below"), NOTE)
        self.verdict(limit)

    def verdict(self, limit: Ref | None) -> None:
        formula, longest = phrases.verdict(self.draft, self.outcome, self.findings.data.warning, limit)
        style = PROSE.but(bold=True, fill=WARNING)
        cell = self.sheet.paragraph(self.verdict_row, _LABEL, _LAST, formula, style, longest)
        self.sheet.heights[self.verdict_row] = self.sheet.heights.get(self.verdict_row, ROW_HEIGHT) + 6
        self.book.define("verdict", cell)
        self.book.define("gradient_check", self.findings.gradient_check)
        opening = f"LEFT({cell.fixed.spell(self.sheet.name)},1)"
        highlight(self.sheet, cell, f'{opening}="✓"', fill=GOOD)
        highlight(self.sheet, cell, f'{opening}="✗"', fill=BAD)

    def parameters(self) -> None:
        draft, say, sheet, findings = self.draft, self.say, self.sheet, self.findings
        scaling, exact = self.problem.scaling, findings.exact
        if len(self.problem.parameters) > _FEW_PARAMETERS:
            self.section("parameters")
        else:
            self.row += 1
            sheet.heights[self.row] = 6
        headings = ["first", "last", *["original"] * bool(scaling.conversions), *["exact"] * bool(exact)]
        self.label(say("check.parameter"), Role.PARAMETER.heading.but(align="left"))
        for column, key in enumerate(headings, _VALUE):
            scaled = bool(scaling.conversions) and key in ("first", "last")
            sheet.heading(
                self.row,
                column,
                say(f"start.{key}_scaled" if scaled else f"start.{key}"),
                Role.PARAMETER.heading,
            )
        found, wanted = {}, {}
        for parameter in self.problem.parameters:
            name = (
                parameter.name if parameter in self.problem.free else say("start.frozen", name=parameter.name)
            )
            start = self.cell(name, draft.starts[parameter].value, INPUT)
            self.book.bind(draft.starts[parameter], start)
            sheet.accept_numbers(start, say("input.number"))
            places = iter(range(_VALUE + 1, _LAST + 1))
            conversions = [parameter, *[scaling.original(parameter)] * bool(scaling.conversions)]
            for expr in conversions:
                cell = sheet.put(
                    self.row,
                    next(places),
                    substitute(expr, {**draft.scope, **findings.final}),
                    Role.PARAMETER.cell,
                )
            found[parameter] = self.book.define(f"final_{parameter.name}", cell)
            if exact:
                best = substitute(conversions[-1], {**draft.scope, **exact.parameters})
                if exact.loss:
                    wanted[parameter] = sheet.put(self.row, next(places), best, NUMBER).fixed
                else:  # a Newton step is exact only from close by
                    close = f.equal(self.outcome, Outcome.CONVERGED.value)
                    sheet.put(self.row, next(places), f.if_(close, best, "—"), NUMBER)
        measures = findings.result.measures
        self.cell(say("start.loss"), measures["first_loss"], Role.ERROR.cell)
        for column in range(_VALUE + 1, _VALUE + 1 + len(conversions)):
            loss = sheet.put(self.row, column, measures["loss"], Role.ERROR.cell)
        self.book.bind(self.loss_name, loss)
        if exact and exact.loss:
            sheet.put(self.row, loss.column + 1, exact.loss, NUMBER)
        for key, values, outcome in (("fitted", found, self.outcome), ("exact_equation", wanted, None)):
            if values and (equation := phrases.equation(draft, self.workings, values, outcome)):
                longest = model_lines(self.problem, say)[0] + "0000" * len(values)
                self.sentence(say(f"start.{key}"), equation, PROSE.but(bold=key == "fitted"), longest)

    def check(self) -> None:
        passed = f.if_(
            self.findings.gradient_check.fixed, self.say("start.check_passed"), self.say("start.check_failed")
        )
        self.sentence(self.say("start.check"), passed, NOTE, self.say("start.check_failed"))

    def mathematics(self) -> None:
        draft, say, problem = self.draft, self.say, self.problem
        recipe, words = problem.recipe, draft.words
        self.section("how")
        self.sentence(say("start.model"), "\n".join(model_lines(problem, say)), PROSE.but(bold=True))
        if problem.scaling.columns:
            centred = all(column.centred for column in problem.scaling.columns)
            self.sentence(
                say("start.scaling"), say("start.scaling_words" if centred else "start.scaling_only")
            )
        if problem.scaling.units:
            self.sentence(say("start.units"), say("summary.units", units=units_text(problem)))
        self.sentence(say("start.residual"), say("start.residual_words"))

        def summed(scale: Any, expr: Expr) -> str:
            bracket = "({})" if getattr(expr, "name", "") == "add" else "{}"
            return (
                words.spell(scale(Sym(Kind.VALUE, "Σ"))).replace("Σ/N", "1/N × Σ")
                + " "
                + bracket.format(words.spell(expr))
            )

        name = say(f"loss.{problem.loss.name}.name")
        row_loss = recipe.row_loss.expr if not problem.loss.link else Sym(Kind.VALUE, say("start.surprise"))
        self.sentence(say("start.loss"), f"E = {summed(recipe.loss_of, row_loss)}   ({name})")
        lines = [f"∂E/∂{term.name} = {summed(recipe.gradient_of, expr)}" for term, expr in recipe.terms]
        if len(lines) > 4 or max(map(len, lines)) > 120:
            lines = [say("start.gradient_network" if problem.is_network else "start.gradient_many")]
        self.sentence(say("start.gradient"), "\n".join(lines))
        optimizer = draft.run.optimizer
        names = {RATE: problem.settings.rate_symbol, Sym(Kind.GRADIENT): say("column.gradient")}
        names |= {Sym(Kind.PREVIOUS, state.name): state.name for state in optimizer.state}
        parameter = Sym(Kind.VALUE, say("check.parameter"))
        rules = [f"{state.name} ← {text(rule, names)}" for state, rule in optimizer.state.items()]
        rules.append(f"{text(parameter)} ← {text(add(parameter, tidy(optimizer.update)), names)}")
        self.sentence(say("start.update"), "\n".join([*rules, say("start.update_words")]).replace("·", " × "))

    def prediction(self) -> None:
        say, problem, dataset = self.say, self.problem, self.problem.dataset
        self.section("predict")
        typed = {}
        for name in dataset.inputs:
            example = dataset.numbers[name][0] if name in dataset.numbers else dataset.labels[name][0]
            typed[name] = self.cell(name, example, INPUT).fixed
            if name in dataset.numbers:
                self.sheet.accept_numbers(typed[name], say("input.number"))
        inputs: dict[Sym, Expr] = {}
        for symbol in problem.original.inputs:
            column, label = (symbol.name, None) if symbol.name in typed else dataset.indicators[symbol]
            inputs[symbol] = typed[column] if label is None else is_label(typed[column], label)
        scope = self.workings.table("prediction", 1).predict(inputs, self.findings.final)
        predictions = problem.model.predictions
        labels = problem.classes[-len(predictions) :] or [prediction.name for prediction in predictions]
        for prediction, label in zip(predictions, labels, strict=True):
            key = "start.probability" if problem.classes else "start.predicted"
            self.cell(say(key, name=label), scope[prediction].at(0), Role.FORWARD.strong)
        if problem.classes:
            number = class_number([scope[score].at(0) for score in problem.model.scores], 0)
            self.cell(
                say("start.class"),
                f.choose(number, *problem.classes),
                Role.FORWARD.strong.but(tidy=False),
            )

    def things_to_try(self) -> None:
        self.section("try")
        third = (
            "try_spare"
            if self.problem.settings.spare_rows
            else "try_row"
            if self.problem.is_network
            else "try_data"
        )
        for key in ("try_small", "try_large", third):
            self.paragraph(self.say(f"start.{key}"))

    def guide(self) -> None:
        self.section("colours")
        styles = {
            "input": INPUT,
            **{role.name.lower(): role.strong.but(bold=False, tidy=False) for role in Role},
        }
        for key, style in styles.items():
            self.label(self.say(f"legend.{key}.name"), style.but(align="left"))
            self.sheet.paragraph(self.row, _VALUE, _LAST, " " + self.say(f"legend.{key}.meaning"), NOTE)
        self.section("sheets")
        for key, tab in self.findings.tabs.items():
            if tab is not self.sheet:
                self.label(tab.name, PLAIN.but(colour=Role.PARAMETER.dark, bold=True))
                self.sheet.settings._hyperlinks.append(
                    Hyperlink(f"A{self.row}", location=f"{quoted(tab.name)}!A1")
                )
                self.sheet.paragraph(self.row, _VALUE, _LAST, self.say(f"tab.{key}.holds"), NOTE)
        if credit := self.problem.settings.credit:
            self.paragraph(credit, NOTE)
        self.guide_row = self.row

    def charts(self) -> None:
        pitch = _CHART_SIZE[1] * _POINTS_PER_CM + 4
        for number, figure in enumerate(self.findings.figures):
            draw(self.sheet, figure, 1, _CHARTS, _CHART_SIZE, 2 + number * pitch)
        self.sheet.widths[_CHARTS] = 78
        self.sheet.last_column = _CHARTS
        chart_rows = int(len(self.findings.figures) * pitch / ROW_HEIGHT) + 1
        self.sheet.printed = (max(self.row if self.row < 85 else self.guide_row, chart_rows), _CHARTS)
