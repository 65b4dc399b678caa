"""The whole workbook: which sheets it has, and what each takes from the others."""

from dataclasses import dataclass
from functools import partial

from gdsheet.algebra.expression import Expr, Sym
from gdsheet.descent.plan import SHOWN, Way
from gdsheet.descent.run import Run
from gdsheet.methods.optimizers import RATE
from gdsheet.report.addresses import Addresses
from gdsheet.workbook.cells import Cells, Name
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets import (
    answer,
    compare,
    data,
    descent,
    epochs,
    exact,
    faults,
    inspect,
    readings,
    result,
    start,
    steps,
    surface,
    verdict,
)
from gdsheet.workbook.sheets.descent import Track
from gdsheet.workbook.sheets.figures import Charts
from gdsheet.workbook.sums import FromProducts, InOneCell, Sums
from gdsheet.workbook.xlsx.book import Sheet
from gdsheet.workbook.xlsx.package import Package


@dataclass(frozen=True)
class Workbook:
    package: Package
    addresses: Addresses


def build_workbook(run: Run) -> Workbook:
    setup = Setup(run)
    setup.plan.refuse_if_too_large(run.steps)
    return _Assembly(setup).workbook()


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

    def _track(self, run: Run, rate: Expr, number: int = 0) -> Track:
        """The main descent is number 0. A contender is written out only if there is no other way."""
        setup = self.setup

        def tab(key: str) -> Sheet:
            main = setup.tabs[key]
            return setup.book.sheet(f"{main.name} {number}", handout=False) if number else main

        scope, written = {**setup.scope, RATE: rate}, {}
        if not number or not self.plan.is_compact:
            written = steps.write(setup, tab("steps"), run, self.readings, scope, self.rest)
        lines = descent.write(setup, tab("descent"), run, scope, written, self.sums)
        if not setup.problem.batched:
            return Track(written, lines, lines)
        return Track(written, lines, epochs.write(setup, tab("epochs"), run, self.readings, lines, self.sums))

    def workbook(self) -> Workbook:
        setup, table = self.setup, self.readings
        main = self._track(setup.run, setup.rate)
        final = descent.last_step(setup, main.steps)
        outcome = result.write(setup, table, main, final)
        solved = self.exact.solve(final, outcome.review.rows) if self.exact else {}
        outcome.review.scope |= solved
        sentence = verdict.write(setup, outcome.review)
        best = answer.find(setup, table, outcome.review, sentence.converged)
        warning = faults.in_the_table(setup, self.data.typed, table)
        self.data.finish(table, warning)
        shown = inspect.write(setup, table, main, self.rest)

        charts = Charts(setup, table, shown.point, final)
        fit, *more = charts.fit()
        pictures = [fit, charts.loss(main), *more, charts.path(main)]
        surface.write(
            setup, main.steps, outcome.review, self.sums if isinstance(self.sums, FromProducts) else None
        )
        if setup.run.contenders:
            sheet = compare.CompareSheet(setup)
            runs = zip(setup.run.contenders, sheet.rates, strict=True)
            tracks = [self._track(run, rate, number) for number, (run, rate) in enumerate(runs, 1)]
            pictures.insert(0, sheet.finish(tracks, charts))
        start.write(setup, start.Findings(outcome, sentence, best, warning, shown.gradient_check, pictures))
        names = {key: sheet.name for key, sheet in setup.tabs.items()}
        return Workbook(Package(setup.book), Addresses(partial(self._address, main), names))

    def _address(self, track: Track, symbol: Sym, step: int, row: int | None) -> str | None:
        if isinstance(name := self.setup.scope.get(symbol), Name):
            return self.setup.book.places[name.name].loose.spell(None)
        every = track.written.get(symbol)
        if every is not None and step >= len(every):
            every = track.steps.get(symbol)
        if every is None:
            return None
        cells: Cells = every[step]
        if len(cells) > 1 and row is None:
            count = len(self.setup.run.batches[step]) if self.setup.problem.batched else None
            return cells[:count].whole.loose.spell(None)
        place = row if row and len(cells) > 1 else 0
        return cells.at(place).loose.spell(None) if place < len(cells) else None
