"""Result: every row at the last step, how good the fit is, and the tests behind the verdict."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from gdsheet.algebra.expression import ONE, ZERO, Expr, Kind, Sym, call, substitute
from gdsheet.algebra.simplify import add, mul
from gdsheet.descent import criteria
from gdsheet.descent.judge import class_shares
from gdsheet.descent.recipe import COUNTED, ROW_LOSS, ROWS
from gdsheet.workbook import formulas as f
from gdsheet.workbook.appearance import blank_unused
from gdsheet.workbook.columns import Scope, as_ranges, put_groups, put_headings, put_rows
from gdsheet.workbook.draft import Draft, Point
from gdsheet.workbook.grid import Sheet
from gdsheet.workbook.live import Ref, across, down
from gdsheet.workbook.sheets.data import DataCells
from gdsheet.workbook.sheets.exact import ExactCells
from gdsheet.workbook.styles import HEADING, INDEX, LABEL, NOTE, NUMBER, PERCENT, PLAIN, SECTION, Role

ACTUAL_CLASS, PREDICTED_CLASS = Sym(Kind.VALUE, "", "actual class"), Sym(Kind.VALUE, "", "predicted class")
_GROUPS, _HEADINGS = 3, 4


class Outcome(IntEnum):
    CONVERGED = 1
    UNFINISHED = 2
    BOUNCING = 3
    ALL_RIGHT = 4
    STUCK = 5
    DIVERGED = 6
    UNDEFINED = 7


@dataclass(frozen=True)
class ResultCells:
    outcome: Ref
    measures: Mapping[str, Ref]  # by catalogue key


def class_number(cells: list[Ref], threshold: float) -> Expr:
    """Counting from 1: the largest of several neighbouring cells, or which side of the threshold one is."""
    if len(cells) == 1:
        return f.if_(f.above(cells[0], threshold), 2, 1)
    stacked = np.stack(np.broadcast_arrays(*(cell.value for cell in cells)))
    found = np.where(np.isnan(stacked).any(axis=0), np.nan, stacked.argmax(axis=0) + 1.0)
    return f.formula("MATCH(MAX({0}),{0},0)", across(cells), value=found)


def write_rows(draft: Draft, sheet: Sheet, data: DataCells, final: Point) -> Scope:
    """The rows, to the right of where `write_summary` goes."""
    problem, recipe = draft.problem, draft.recipe
    first = 4 + max(3, len(problem.classes))
    rows = _HEADINGS + 1 + np.arange(len(data.columns[ONE].row))
    needs_deltas = draft.run.judge.exact is None
    columns = draft.words.columns([*recipe.scoring, *(recipe.backward if needs_deltas else ())])
    columns[:0] = [
        column for column in draft.words.given(recipe) if column.symbol in (*problem.model.targets, COUNTED)
    ]
    sheet.widths[first - 1], sheet.widths[first] = 3, 9
    sheet.put(_HEADINGS, first, "i", HEADING)
    sheet.put(rows, first, np.arange(1, len(rows) + 1), INDEX)
    put_headings(sheet, _HEADINGS, first + 1, columns)
    put_groups(sheet, _GROUPS, first + 1, columns)
    scope = {**draft.scope, **data.columns, **final}
    put_rows(sheet, rows, first + 1, columns, scope)
    if problem.classes:
        targets = [data.columns[target] for target in problem.model.targets]
        classes = {
            ACTUAL_CLASS: ("result.actual_class", class_number(targets, 0.5)),
            PREDICTED_CLASS: (
                "result.predicted_class",
                class_number([scope[s] for s in problem.model.scores], 0),
            ),
        }
        for place, (symbol, (key, number)) in enumerate(classes.items(), first + 1 + len(columns)):
            sheet.heading(_HEADINGS, place, draft.say(key), HEADING)
            scope[symbol] = sheet.put(rows, place, number, INDEX)
    if COUNTED in scope:
        area = Ref(sheet.name, int(rows[0]), first + 1, None, (int(rows[-1]), sheet.last_column))
        blank_unused(sheet, area, scope[COUNTED].column)
    sheet.handout = bool(problem.classes)  # for the confusion matrix; Start has the rest
    sheet.printed = (_HEADINGS + 28, sheet.last_column if len(columns) < 8 else first - 2)
    return scope


def write_summary(
    draft: Draft, sheet: Sheet, rows: Scope, exact: ExactCells | None, losses: Ref, data: DataCells
) -> ResultCells:
    """`losses` are over all training rows: a cell per step, or per epoch."""
    summary = _Summary(draft, sheet, rows, data)
    summary.put_measures(losses)
    outcome = summary.put_outcome(exact, losses)
    key = [f"{number} = {label}" for number, label in enumerate(draft.problem.classes, 1)]
    explanation = [draft.say("result.explanation"), *[draft.say("result.class_numbers", key=key)] * bool(key)]
    sheet.introduce(draft.say("result.title"), " ".join(explanation), 4)
    return ResultCells(outcome, summary.measures)


class _Summary:
    def __init__(self, draft: Draft, sheet: Sheet, rows: Scope, data: DataCells) -> None:
        self.draft, self.sheet, self.say, self.problem = draft, sheet, draft.say, draft.problem
        self.rows, self.data = rows, data
        self.row = _HEADINGS
        self.learnt: Ref | None = None  # FALSE on a plateau
        self.measures: dict[str, Ref] = {}
        self.training = {**as_ranges(rows, slice(draft.plan.rows)), **data.ranges}
        sheet.widths[1] = 30

    def line(self, label: str, content: Any, style: Any = NUMBER) -> Ref:
        self.row += 1
        self.sheet.widen(1, label)
        self.sheet.put(self.row, 1, label, LABEL)
        return self.sheet.put(self.row, 2, content, style).fixed

    def measure(self, key: str, content: Expr, style: Any = NUMBER) -> None:
        self.measures[key] = self.line(self.say(f"measure.{key}"), content, style)

    def section(self, title: str, note: str = "") -> None:
        self.row += 2
        self.sheet.band(self.row, 1, 4, title, SECTION)
        if note:
            self.row += 1
            # Rows are shared with the table beside, so the note takes several rather than one tall one.
            self.sheet.settings.merged_cells.add(f"A{self.row}:D{self.row + 2}")
            self.sheet.put(self.row, 1, note, NOTE)
            self.row += 2

    def put_measures(self, losses: Ref) -> None:
        parts = {"": self.training}
        if held_out := self.problem.settings.test_rows:
            parts["test_"] = {**as_ranges(self.rows, slice(self.problem.rows, None)), ROWS: mul(held_out)}
        self.measure("first_loss", losses.at(0))
        for prefix, part in parts.items():
            self.measure(
                f"{prefix}loss", substitute(self.draft.recipe.loss_of(f.total(part[ROW_LOSS])), part)
            )
        if not self.problem.classes:
            return
        for prefix, part in parts.items():
            right = mul(f.equal(part[ACTUAL_CLASS], part[PREDICTED_CLASS]), part.get(COUNTED, 1))
            self.measure(f"{prefix}accuracy", f.total(mul(right, part[ONE])) / part[ROWS], PERCENT)
        for prefix, part in parts.items():
            self.put_confusion(self.say(f"result.{prefix}confusion"), part)

    def put_confusion(self, title: str, part: Scope) -> None:
        self.section(title)
        self.row += 1
        self.sheet.put(self.row, 1, self.say("result.confusion_corner"), LABEL)
        classes = list(enumerate(self.problem.classes, 1))
        for number, label in classes:
            self.sheet.widen(1 + number, label)
            self.sheet.put(self.row, 1 + number, label, HEADING)
            self.sheet.put(self.row + number, 1, label, HEADING)
            for other, _ in classes:
                both = f.equal(part[ACTUAL_CLASS], number) * f.equal(part[PREDICTED_CLASS], other)
                style = (Role.FORWARD.strong if other == number else Role.DATA.cell).but(tidy=False)
                self.sheet.put(self.row + number, 1 + other, f.total(mul(both, part.get(COUNTED, 1))), style)
        self.row += len(classes)

    def put_outcome(self, exact: ExactCells | None, losses: Ref) -> Ref:
        final, first = self.measures["loss"], self.measures["first_loss"]
        if exact and self.draft.run.judge.dependent:
            assert exact.loss
            self.section(self.say("result.converged"), self.say("result.test_predictions"))
            converged = _passes(criteria.same_predictions(final, exact.loss, *self.baseline_losses()))
        elif exact:
            converged = self.put_near_exact(exact.parameters)
        else:
            converged = self.put_gradient_test()
        cases: list[tuple[Expr, Outcome]] = [
            (f.is_error(first), Outcome.UNDEFINED),
            (f.is_error(final), Outcome.DIVERGED),
        ]
        if self.problem.loss.link and self.problem.classes:
            cases.append((f.equal(self.measures["accuracy"], 1), Outcome.ALL_RIGHT))
        passed = self.line(
            self.say("result.converged"), f.holds(converged), PLAIN.but(bold=True, align="right")
        )
        cases += [(passed, Outcome.CONVERGED), (f.above(*criteria.no_worse(final, first)), Outcome.DIVERGED)]
        if self.learnt:
            cases.append((f.equal(1 * self.learnt, 0), Outcome.STUCK))
        if not self.problem.batched:
            cases.append((f.above(*criteria.no_worse(losses.at(-1), losses.at(-2))), Outcome.BOUNCING))
        outcome: Any = int(Outcome.UNFINISHED)
        for test, result in reversed(cases):
            outcome = f.if_(test, int(result), outcome)
        return self.line(self.say("result.outcome"), outcome, INDEX)

    def per_parameter(self, headings: list[str], cells_of: Any) -> Expr:
        """A table whose last column is a test; true if every parameter passes."""
        self.row += 1
        for place, key in enumerate(headings, 2):
            self.sheet.widen(place, self.say(key))
            self.sheet.put(self.row, place, self.say(key), HEADING)
        results = []
        for parameter in self.problem.free:
            self.row += 1
            self.sheet.put(self.row, 1, parameter.name, LABEL)
            test = cells_of(
                parameter, lambda place, content: self.sheet.put(self.row, place, content, NUMBER)
            )
            results.append(self.sheet.put(self.row, 1 + len(headings), f.holds(_passes(test)), LABEL))
        return f.equal(f.count_true(down(results)), len(results))

    def put_near_exact(self, exact: Point) -> Expr:
        problem = self.problem
        assert problem.original_design
        self.section(self.say("result.converged"), self.say("result.test_exact"))
        forms = problem.original_design.forms
        target_size = self.line(self.say("result.target_rms"), self.rms([form.actual for form in forms]))

        def cells_of(parameter: Sym, put: Any) -> criteria.Test:
            found, wanted = (
                put(place, substitute(problem.scaling.original(parameter), {**self.rows, **point}))
                for place, point in ((2, {}), (3, exact))
            )
            return criteria.near_exact(
                found, wanted, put(4, self.rms([form.inputs[parameter] for form in forms])), target_size
            )

        return self.per_parameter(
            ["start.last", "start.exact", "result.input_rms", "result.passes"], cells_of
        )

    def put_gradient_test(self) -> Expr:
        self.section(self.say("result.converged"), self.say("result.test_gradient"))
        terms = {term.name: substitute(expr, self.training) for term, expr in self.draft.recipe.terms}

        problem, loss = self.problem, self.measures["loss"]
        sizes: dict[Sym, Ref] = {}

        def cells_of(parameter: Sym, put: Any) -> criteria.Test:
            term = terms[parameter.name]
            sizes[parameter] = put(2, f.total(call("abs", term)))
            return criteria.pulls_cancel(f.total(term), sizes[parameter])

        settled = self.per_parameter(["result.term_sizes", "result.passes"], cells_of)
        baselines = () if problem.loss.link else self.baseline_losses()
        if not problem.design:
            tests = [criteria.beats_a_constant(loss, baselines[0] if baselines else self.entropy())]
            total = self.line(self.say("result.total_loss"), f.total(self.training[ROW_LOSS]))
            tests += [
                criteria.has_a_say(self.rows[p], sizes[p], total) for p in problem.free if problem.is_curve
            ]
            self.learnt = self.line(self.say("result.learnt"), f.holds(f.all_(*map(_passes, tests))), LABEL)
            settled = f.all_(settled, self.learnt)
        return f.any_(settled, _passes(criteria.perfect_fit(loss, *baselines))) if baselines else settled

    def mean(self, column: Expr) -> Expr:
        count: Expr = self.training[ROWS]
        return f.total(substitute(mul(column, self.training.get(COUNTED, 1)), self.training)) / count

    def entropy(self) -> Expr:
        means = [self.line(target.name, self.mean(target)) for target in self.problem.model.targets]
        return self.line(self.say("result.spread_loss"), criteria.entropy(*class_shares(self.problem, means)))

    def squares(self, columns: list[Expr]) -> Expr:
        weight = self.training.get(COUNTED, 1)
        return add(
            *(
                f.total(substitute(mul(column**2, weight), self.training))
                for column in columns
                if column != ZERO
            )
        )

    def rms(self, columns: list[Expr]) -> Expr:
        return call("sqrt", self.squares(columns) / mul(len(columns), self.training[ROWS]))

    def baseline_losses(self) -> tuple[Expr, Expr]:
        targets: list[Expr] = list(self.problem.model.targets)
        centred = [target - self.mean(target) for target in targets]
        spread, size = (
            self.line(
                self.say(key),
                substitute(self.draft.recipe.loss_of_squares(self.squares(columns)), self.training),
            )
            for key, columns in (("result.spread_loss", centred), ("result.size_loss", targets))
        )
        return spread, size


def _passes(test: criteria.Test) -> Expr:
    return f.at_most(*test)
