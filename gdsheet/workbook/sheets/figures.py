"""The program's figures as charts, with the tables on Workings that they draw."""

from collections.abc import Mapping, Sequence

import numpy as np

from gdsheet.algebra.axes import trailed
from gdsheet.algebra.expression import ONE, UNIT, Expr, Sym, call, substitute, symbols
from gdsheet.algebra.logic import above, if_error, when
from gdsheet.algebra.to_numpy import Array
from gdsheet.descent.rounding import round_down
from gdsheet.locales import Message
from gdsheet.program import figures
from gdsheet.program.figures import ROW_NUMBER, STEP_NUMBER, Figure, Look, Over, Series
from gdsheet.program.thinning import DRAWN_ROWS, drawn_steps, spread_out
from gdsheet.workbook import formulas as f
from gdsheet.workbook.cells import Cell, Cells, Scope
from gdsheet.workbook.layout import Listing
from gdsheet.workbook.rows import add_rows
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets.descent import Track
from gdsheet.workbook.sheets.readings import Readings
from gdsheet.workbook.styles import INDEX, INK, SERIES, Role
from gdsheet.workbook.xlsx.charts import Chart, Stroke, Trace

_MOST_STEPS = 1500
_COLOURS = {"shown": SERIES[1], "last": SERIES[0]}
_STROKES: dict[Look, Stroke] = {
    Look.DOTS: "dots",
    Look.LINE: "line",
    Look.GUIDE: "thin",
    Look.REGION: "shade",
}


class Points:
    """A table of rows or of grid values, which gains a column for whatever is asked of it."""

    def __init__(self, setup: Setup, listing: Listing, given: Scope) -> None:
        self.setup, self.listing = setup, listing
        self._given = {**setup.scope, ONE: UNIT, **given}
        self._scopes: dict[str, Scope] = {}
        self._copies: dict[Expr, Cells] = {}

    def expr(self, expr: Expr, moment: str = "", point: Mapping[Sym, Expr] | None = None) -> Expr:
        """With the parameters at a point, which `moment` names."""
        scope = self._scopes.setdefault(moment, {**self._given, **(point or {})})
        equations = self.setup.problem.program.needed(symbols(expr), scope)
        scope |= add_rows(self.listing, self.setup.words.columns(equations), scope)
        return substitute(expr, scope)

    def column(self, symbol: Expr, moment: str = "", point: Mapping[Sym, Expr] | None = None) -> Cells:
        assert isinstance(symbol, Sym)
        cells = self.expr(symbol, moment, point)
        if isinstance(cells, Cells) and cells.rows is self.listing.rows:
            return cells
        if symbol not in self._copies:
            self._copies[symbol] = self.listing.add(self.setup.words.heading(symbol), cells)
        return self._copies[symbol]


class Charts:
    def __init__(
        self, setup: Setup, readings: Readings, shown: Mapping[Sym, Cell], final: Mapping[Sym, Cell]
    ) -> None:
        self.setup, self.say, self.readings = setup, setup.say, readings
        self.moments = {"shown": shown, "last": final}
        self._points: dict[tuple[Sym, ...], Points] = {}
        self._step_tables: dict[int, Listing] = {}

    def fit(self) -> list[Chart]:
        """With the shown step and the last. A figure whose colours are taken by classes comes twice."""
        figure = figures.fit(self.setup.problem)
        series = [each for each in figure.series if each.look in _STROKES]
        series.sort(key=lambda each: each.moves)
        if figure.edge:
            edges = [self._edge(figure.edge, series[-1].grid, moment) for moment in self.moments]
            return [self._chart(figure, [*(self._trace(each) for each in series if not each.moves), *edges])]
        if all(each.group is None for each in series):
            pairs = [(each, moment) for each in series for moment in (self.moments if each.moves else [""])]
            return [self._chart(figure, [self._trace(*pair) for pair in pairs])]
        charts = []
        for moment in reversed(self.moments):
            chart = self._chart(figure, [self._trace(each, moment if each.moves else "") for each in series])
            charts.append(
                chart._replace(title=self.say("chart.at", title=chart.title, step=Message(f"chart.{moment}")))
            )
        return charts

    def loss(self, track: Track) -> Chart:
        figure = figures.loss(self.setup.problem)
        looks: dict[Look, tuple[str, Stroke]] = {
            Look.LINE: (Role.ERROR.dark, "line"),
            Look.THIN: (SERIES[4], "thin"),
        }
        traces = [
            Trace(self.say.say(each.name), *self.along(each, track), *looks[each.look])
            for each in figure.series
        ]
        return self._chart(figure, traces)._replace(x_end=self.setup.run.steps)

    def path(self, track: Track) -> Chart:
        figure = figures.path(self.setup.run.pair)
        (route,) = figure.series
        here: Scope = {STEP_NUMBER: self.setup.shown_step, **self.moments["shown"]}
        listing = self.setup.table("shown", 1)
        x, y = (
            listing.add(self.say.say(title), here[trailed(trail)])
            for title, trail in zip((figure.x_title, figure.y_title), symbols(route.x, route.y), strict=True)
        )
        spot = Trace(self.say("chart.shown"), x, y, _COLOURS["shown"], "spot")
        return self._chart(
            figure,
            [Trace(self.say.say(route.name), *self.along(route, track), _COLOURS["last"], "trail"), spot],
        )

    def along(self, series: Series, track: Track) -> tuple[Cells, Cells]:
        """A series over the steps: all of them, or of a long run the early ones and an even spread."""
        trails = track.marks if series.over == Over.MARKS else track.steps
        x, y = (
            self._thin(trails[trailed(trail)], trailed(trail), id(trails))
            for trail in symbols(series.x, series.y)
        )
        return x, y

    def _thin(self, cells: Cells, symbol: Sym, table: int) -> Cells:
        if len(cells) <= _MOST_STEPS + 1:
            return cells
        steps = drawn_steps(len(cells))
        if table not in self._step_tables:
            self._step_tables[table] = self.setup.table("steps", len(steps))
        heading = self.say("word.step") if symbol == STEP_NUMBER else self.setup.words.spell(symbol)
        return self._step_tables[table].add(heading, cells[steps, 0])

    def _chart(self, figure: Figure, traces: Sequence[Trace]) -> Chart:
        low, high = figure.y_ends or (self._lowest() if figure.key == "boundary" else None, None)
        titles = map(self.say.say, (Message(f"chart.{figure.key}"), figure.x_title, figure.y_title))
        return Chart(next(titles), next(titles), next(titles), traces, y_start=low, y_end=high)

    def _lowest(self) -> float | None:
        """Left to itself, an axis starts at 0 and squeezes data like 170 to 210 into a strip."""
        every = self.setup.problem.columns[self.setup.problem.original.inputs[1]]
        spread = float(np.ptp(every))
        if not spread or every.min() <= spread or self.setup.problem.settings.spare_rows:
            return None
        return float(every.min() // round_down(spread / 4) - 1) * round_down(spread / 4)

    def _trace(self, series: Series, moment: str = "") -> Trace:
        points, point = self._points_of(series), self.moments.get(moment)
        x, y = (points.column(symbol, moment, point) for symbol in (series.x, series.y))
        name, stroke = self.say.say(series.name), _STROKES[series.look]
        if series.where:
            x, y = self._only(points.listing, points.expr(series.where, moment, point), name, series, x, y)
        if series.group is not None:
            colour = SERIES[series.group % len(SERIES)]
            return Trace(
                name, x, y, _pale(colour) if series.look == Look.REGION else colour, stroke, series.group
            )
        if not moment:
            return Trace(name, x, y, SERIES[-1] if series.look == Look.GUIDE else INK, stroke)
        if moment == "shown":
            return Trace(
                self.say("chart.shown"), x, y, _COLOURS[moment], "dashed" if stroke == "line" else stroke, 1
            )
        return Trace(self.say("chart.last"), x, y, _COLOURS[moment], stroke)

    def _only(
        self, listing: Listing, where: Expr, name: str, series: Series, x: Cells, y: Cells
    ) -> tuple[Cells, Cells]:
        """The other points hide under the first that is kept, as #N/A would be an error."""
        kept = listing.add(name, when(above(where, 0), 1, 0), INDEX)
        firsts, rows = self.setup.table("firsts", 1), self._points_of(series._replace(grid=()))
        columns = []
        for cells, symbol in ((x, series.x), (y, series.y)):
            spare = rows.column(symbol) if series.grid else cells
            first = firsts.add(name, if_error(f.index(cells.whole, f.match(1, kept.whole)), spare.at(0)))
            columns.append(listing.add(name, when(kept, cells, first.at(0))))
        return columns[0], columns[1]

    def _points_of(self, series: Series) -> Points:
        if series.grid not in self._points:
            if series.grid:
                self._points[series.grid] = self._grid("grid", series.grid, _shares(series))
            else:
                rows = spread_out(self.setup.plan.rows, DRAWN_ROWS)
                listing = self.setup.table("rows", len(rows))
                data: Scope = {symbol: cells[rows] for symbol, cells in self.readings.columns.items()}
                self._points[()] = Points(
                    self.setup, listing, data | {ROW_NUMBER: listing.count("i", rows + 1)}
                )
        return self._points[series.grid]

    def _grid(self, key: str, columns: Sequence[Sym], shares: Sequence[Array]) -> Points:
        """Values of some columns, at these shares of the way from their least to their greatest."""
        ends, listing = self.setup.table("ends", 1), self.setup.table(key, len(shares[0]))
        given: Scope = {}
        for symbol, share in zip(columns, shares, strict=True):
            cells = self.readings.rows(self.readings.training).range_of(symbol)
            low, high = (
                ends.add(f"{name} {symbol.name}", find(cells)).at(0)
                for name, find in (("min", f.smallest), ("max", f.largest))
            )
            given[symbol] = listing.add(
                symbol.name, low + listing.add(self.say("workings.share"), share) * (high - low)
            )
        return Points(self.setup, listing, given)

    def _edge(self, score: Sym, inputs: Sequence[Sym], moment: str) -> Trace:
        """Where the score is 0, between the two points at which that leaves the data's box."""
        corners = self._grid("corners", inputs, [np.array([0.0, 1, 0]), np.array([0.0, 0, 1])])
        xs, ys, scores = (corners.column(symbol, moment, self.moments[moment]) for symbol in (*inputs, score))
        base, along, up = scores.at(0), scores.at(1) - scores.at(0), scores.at(2) - scores.at(0)
        ends = self.setup.table("boundary", 2)
        side = ends.add(self.say("workings.share"), np.array([0.0, 1.0]))

        def within(share: Expr) -> Expr:
            return if_error(call("max", 0, call("min", 1, share)), side)

        across = ends.add(self.say("workings.share"), within(-(base + side * up) / along))
        x = ends.add(inputs[0].name, xs.at(0) + across * (xs.at(1) - xs.at(0)))
        y = ends.add(inputs[1].name, ys.at(0) + within(-(base + across * along) / up) * (ys.at(2) - ys.at(0)))
        look: tuple[str, Stroke] = (INK, "line") if moment == "last" else (SERIES[-1], "dashed")
        return Trace(self.say(f"chart.{moment}"), x, y, *look)


def _shares(series: Series) -> list[Array]:
    """A region is small dots, as programs differ on which series is on top."""
    if series.look == Look.REGION:
        return [each.ravel() for each in np.meshgrid(np.linspace(-0.1, 1.1, 37), np.linspace(-0.1, 1.1, 15))]
    return [np.linspace(0, 1, 2 if series.look == Look.GUIDE else 41)]


def _pale(colour: str) -> str:
    return "".join(f"{255 - (255 - part) // 2:02X}" for part in bytes.fromhex(colour))
