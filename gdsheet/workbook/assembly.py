"""The whole workbook: which sheets it has, and what each takes from the others."""

from dataclasses import dataclass

import numpy as np

from gdsheet.algebra.expression import Expr, Sym
from gdsheet.descent.recipe import LOSS
from gdsheet.descent.run import Run
from gdsheet.methods.optimizers import RATE
from gdsheet.report.cells import Cells
from gdsheet.workbook.columns import Scope
from gdsheet.workbook.draft import Draft
from gdsheet.workbook.grid import Sheet
from gdsheet.workbook.live import Name, Ref
from gdsheet.workbook.package import Package
from gdsheet.workbook.plan import SHOWN, refuse_if_too_large
from gdsheet.workbook.sheets import (
    compare,
    data,
    descent,
    epochs,
    exact,
    figures,
    inspect,
    result,
    start,
    steps,
    surface,
)
from gdsheet.workbook.sheets.workings import Workings
from gdsheet.workbook.sums import OverRows, Sums

_WORKING_SHEETS = ("exact", "epochs", "workings")


@dataclass(frozen=True)
class Workbook:
    package: Package
    cells: Cells


@dataclass(frozen=True)
class _Track:
    """One descent's cells."""

    written: Scope
    descent: dict[Sym, Ref]
    epochs: dict[Sym, Ref] | None


def build_workbook(run: Run) -> Workbook:
    refuse_if_too_large(run.problem, run.steps)
    return _Assembly(run).workbook()


class _Assembly:
    def __init__(self, run: Run) -> None:
        self.run, self.problem = run, run.problem
        self.draft = draft = Draft(run)
        optional = {
            "compare": bool(run.contenders),
            "exact": run.judge.exact is not None,
            "epochs": run.problem.batched,
        }
        keys = (
            "start",
            "data",
            "steps",
            "descent",
            "inspect",
            "surface",
            "compare",
            "result",
            *_WORKING_SHEETS,
        )
        self.tabs = {
            key: draft.book.sheet(draft.say(f"tab.{key}.name"), handout=key not in _WORKING_SHEETS)
            for key in keys
            if optional.get(key, True)
        }
        self.workings = Workings(draft, self.tabs["workings"])
        self.data = data.write(draft, self.tabs["data"])
        self.exact = (
            exact.write_least_squares(draft, self.tabs["exact"], self.data)
            if run.problem.is_least_squares
            else None
        )
        self.products = self.exact.products if self.exact and draft.plan.uses_products(run.steps) else None
        self.sums, self.rest = self._sums()

    def _sums(self) -> tuple[Sums | None, Sums | None]:
        """How a step sums over all rows in one cell, and over those that a block does not show."""
        plan, scope = self.draft.plan, self.draft.scope
        if self.exact and self.products:
            return self.products, self.exact.rest
        if not plan.compactable or plan.inlined is None:
            return None, None
        sums = OverRows(plan.inlined, {**scope, **self.data.ranges})
        if plan.inspected_rows == plan.rows:
            return sums, None
        hidden = {symbol: cells[SHOWN : plan.rows].whole for symbol, cells in self.data.columns.items()}
        return sums, OverRows(plan.inlined, {**scope, **hidden})

    def _track(self, run: Run, rate: Expr, number: int = 0) -> _Track:
        """The main descent is number 0. A contender is written out only if there is no other way."""
        draft = self.draft

        def tab(key: str) -> Sheet:
            return (
                draft.book.sheet(f"{self.tabs[key].name} {number}", handout=False)
                if number
                else self.tabs[key]
            )

        scope, written = {**draft.scope, RATE: rate}, {}
        if not number or self.sums is None:
            written = steps.write(
                draft, tab("steps"), run, self.data, scope, draft.plan.detail(run.steps), self.rest
            )
        cells = descent.write(draft, tab("descent"), run, scope, written, self.sums)
        return _Track(
            written,
            cells,
            epochs.write(draft, tab("epochs"), run, self.data, cells) if self.problem.batched else None,
        )

    def workbook(self) -> Workbook:
        draft, tabs, workings, table = self.draft, self.tabs, self.workings, self.data
        main = self._track(self.run, draft.rate)
        final = {parameter: main.descent[parameter].at(-1) for parameter in self.problem.free}
        rows = result.write_rows(draft, tabs["result"], table, final)
        solved = self.exact
        if "exact" in tabs and not solved:
            solved = exact.write_newton_step(draft, tabs["exact"], table, final, rows)
        outcome = result.write_summary(
            draft, tabs["result"], rows, solved, (main.epochs or main.descent)[LOSS], table
        )
        shown = inspect.write(draft, tabs["inspect"], table, main.written, main.descent, self.rest, workings)

        drawn = figures.thinned(workings, main.descent, [LOSS, *draft.pair])
        path = figures.path_figure(draft, workings, drawn, shown.point)
        fit, *more = figures.fit_figures(draft, workings, table, rows, shown.point, final)
        pictures = [fit, figures.loss_figure(draft, drawn, main.epochs), *more, path]
        surface.write(
            draft,
            tabs["surface"],
            workings,
            main.descent,
            rows,
            outcome.measures["loss"],
            self.products,
        )
        if self.run.contenders:
            rates = compare.write_rates(draft, tabs["compare"])
            tracks = [
                self._track(run, rate.fixed, n)
                for n, (run, rate) in enumerate(zip(self.run.contenders, rates, strict=True), 1)
            ]
            paths = [figures.thinned(workings, track.descent, [LOSS, *draft.pair]) for track in tracks]
            losses = [track.epochs or path for track, path in zip(tracks, paths, strict=True)]
            pictures.insert(0, compare.write_curves(draft, tabs["compare"], rates, losses, paths))
        findings = start.Findings(table, final, outcome, solved, shown.gradient_check, pictures, tabs)
        start.write(draft, tabs["start"], workings, findings)
        names = {key: sheet.name for key, sheet in tabs.items()}
        return Workbook(Package(draft.book), Cells(lambda *where: self._address(main, *where), names))

    def _address(self, track: _Track, symbol: Sym, step: int, row: int | None) -> str | None:
        cells = track.written.get(symbol)
        if isinstance(cells, Name):
            return str(self.draft.book.package.defined_names[cells.name].attr_text).replace("$", "")
        if not isinstance(cells, Ref):
            return None
        if np.ndim(cells.row) == 2:
            cells = cells if step < len(cells.row) else track.descent.get(symbol)
            if cells is None:
                return None
            cells = cells[step]
        if np.size(cells.row) > 1 and row is None:
            cells = cells[: len(self.run.batches[step]) if self.problem.batched else None].whole
        elif np.ndim(cells.row):
            place = row if row and np.size(cells.row) > 1 else 0
            if place >= np.size(cells.row):
                return None
            cells = cells.at(place)
        return str(cells.spell(None).replace("$", ""))
