"""The whole workbook: which sheets it has, and what each takes from the others.

What only functions or layered models need is imported where it is used, so that a first lesson starts sooner.
"""

from collections.abc import Mapping
from functools import partial

from gdsheet import progress
from gdsheet.algebra.expression import ONE, Expr
from gdsheet.descent.plan import HEAVY, SHOWN, Plan, Way
from gdsheet.descent.run import Run
from gdsheet.methods.optimizers import RATE
from gdsheet.program.function import FunctionProblem
from gdsheet.program.network.model import LayeredModel
from gdsheet.report.addresses import Addresses
from gdsheet.workbook.cells import Scope
from gdsheet.workbook.product import Workbook, address_in
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets import (
    answer,
    compare,
    data,
    descent,
    exact,
    faults,
    guide,
    inspect,
    quality,
    readings,
    result,
    steps,
    surface,
    verdict,
)
from gdsheet.workbook.sheets.descent import Track
from gdsheet.workbook.sheets.figures import Charts
from gdsheet.workbook.sheets.marks import Marks
from gdsheet.workbook.sheets.start import Findings, Start
from gdsheet.workbook.styles import NOTE
from gdsheet.workbook.sums import FromProducts, InOneCell, Sums
from gdsheet.workbook.xlsx.package import Package

_TABS = ("start", "data", "steps", "descent", "inspect", "surface", "compare", "result")
_FEW_PARAMETERS, _PRINTED_ROWS = 6, 85


def build_workbook(run: Run) -> Workbook:
    problem = run.problem
    Plan(problem).refuse_if_too_large(run.steps)
    if isinstance(problem, FunctionProblem):
        from gdsheet.workbook import function_book

        return function_book.build(run)
    optional = {
        "compare": run.contenders,
        "exact": run.landscape.is_solvable or run.landscape.rival,
        "epochs": problem.batched,
        "testing": problem.test_rows,
        "passes": problem.settings.is_layered,
        "surface": not problem.settings.is_layered,
    }
    tabs = [
        key for key in (*_TABS, "exact", "epochs", "testing", "passes", "workings") if optional.get(key, True)
    ]
    return _Assembly(Setup(run, tabs)).workbook()


class _Assembly:
    def __init__(self, setup: Setup) -> None:
        self.setup, self.plan = setup, setup.plan
        self.data = data.DataSheet(setup)
        self.readings = readings.Readings(setup, self.data.typed)
        self.exact = exact.ExactSheet(setup, self.readings) if "exact" in setup.tabs else None
        self.way = self.plan.way(setup.run.steps)
        self.sums = self._sums(self.readings.training)
        self.rest = None
        if self.plan.inspected_rows < self.plan.batch_rows:
            self.rest = self._sums(slice(SHOWN, self.plan.rows))

    def _sums(self, rows: slice) -> Sums | None:
        setup, plan, chosen = self.setup, self.plan, self.readings.rows(rows)
        if self.way == Way.PRODUCTS and self.exact:
            return self.exact.products(rows)
        if self.way == Way.MATRIX and plan.matrices:
            return self.readings.by_matrix(plan.matrices, rows)
        if self.way == Way.SUMPRODUCT and plan.inlined:
            return InOneCell(plan.inlined, chosen, setup.scope, not setup.problem.is_least_squares)
        return None

    def _losses(self, rows: slice, sums: Sums | None) -> Sums | None:
        """For a mark, which needs no gradient."""
        inlined = None if sums else self.plan.loss_in_one_cell(len(self.readings.columns[ONE].rows[rows]))
        return InOneCell(inlined, self.readings.rows(rows), self.setup.scope, True) if inlined else sums

    def _track(self, run: Run, rate: Expr, number: int = 0) -> Track:
        """The main descent is number 0. A contender is written out only if there is no other way."""
        setup, table = self.setup, self.readings
        scope, written = {**setup.scope, RATE: rate}, {}
        if not number or not self.plan.is_compact:
            written = steps.write(setup, setup.tab("steps", number), run, table, scope, self.rest)
        marks = lines = descent.write(setup, setup.tab("descent", number), run, scope, written, self.sums)
        if setup.problem.batched:
            marks = Marks(setup, setup.tab("epochs", number), run, table, lines).of_training_rows(
                self._losses(table.training, self.sums)
            )
        if (rows := setup.problem.test_rows) and not number:
            marks = marks | Marks(setup, setup.tab("testing"), run, table, lines).of_test_rows(
                rows, self._losses(rows, self._sums(rows))
            )
        return Track(written, lines, marks)

    def workbook(self) -> Workbook:
        setup, table = self.setup, self.readings
        progress.report("progress.drawing", 0.1)
        main = self._track(setup.run, setup.rate)
        progress.report("progress.drawing", 0.35)
        final = descent.last_step(setup, main.steps)
        outcome = result.write(setup, table, main, final)
        review = outcome.review
        review.scope |= self.exact.solve(final, review.rows) if self.exact else {}
        sentence = verdict.write(setup, review)
        best = answer.find(setup, table, review, sentence.converged)
        warning = faults.in_the_table(setup, self.data.typed, table)
        self.data.finish(table, warning)
        progress.report("progress.drawing", 0.6)
        shown = inspect.write(setup, table, main, self.rest)
        progress.report("progress.drawing", 0.85)

        charts = Charts(setup, table, shown.point, final, main)
        if isinstance(model := setup.problem.model, LayeredModel):
            from gdsheet.workbook.sheets.layered_charts import of_layers

            pictures = of_layers(charts, model, review.scope)
        else:
            fit, *more = charts.fit(review.scope)
            pictures = [fit, charts.loss(review.scope), *more, charts.weights() or charts.path()]
            products = self.sums if isinstance(self.sums, FromProducts) else None
            surface.write(setup, main.steps, final, *surface.of_a_table(setup, review, final, products))
        if setup.run.contenders:
            pictures.insert(0, compare.write(setup, self._track, charts))
        findings = Findings(review, sentence, best, warning, shown.gradient_check, pictures)
        _put_start(Start(setup, findings), outcome, table, {"shown": dict(shown.point), "last": dict(final)})
        names = {key: sheet.name for key, sheet in setup.tabs.items()}
        # A network's file is large. A deeper model's or a long table's is slow enough to write as it is.
        is_dense = setup.problem.is_layered and not setup.problem.settings.is_layered
        package = Package(setup.book, is_squeezed=is_dense and setup.book.formulas <= HEAVY)
        return Workbook(package, Addresses(partial(address_in, setup, main), names))


def _put_start(
    start: Start, outcome: result.Result, table: readings.Readings, moments: Mapping[str, Scope]
) -> None:
    panel, problem = start.panel, start.problem
    few = len(problem.parameters) <= _FEW_PARAMETERS
    start.opening("start.what")
    has_prediction = False
    if problem.settings.is_layered:
        from gdsheet.workbook.sheets import play

        has_prediction = play.write(panel, table, moments)
    start.happened(with_losses=not few)
    start.controls.put(outcome.review.scope, "start.shown_aside")
    if few:
        panel.space()
        start.parameters()
    else:
        panel.paragraph(start.say("start.starts_below"), NOTE)
    start.check()
    quality.put(panel, outcome)
    guide.things_to_try(
        panel, "try_spare" if problem.settings.spare_rows else "try_row" if problem.is_network else "try_data"
    )
    guide.mathematics(panel)
    if not has_prediction:
        guide.prediction(panel, table, moments["last"])
    guide.colours(panel)
    guide.sheets(panel)
    panel.stack.print_to_here()
    if not few:
        panel.section("parameters")
        start.parameters()
    if panel.stack.bottom < _PRINTED_ROWS:
        panel.stack.print_to_here()
    start.finish()
