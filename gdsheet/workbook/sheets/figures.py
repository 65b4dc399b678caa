"""The program's figures as charts, with the tables on Workings that they draw."""

from collections.abc import Mapping, Sequence

import numpy as np

from gdsheet.algebra.axes import of, trailed
from gdsheet.algebra.expression import ONE, UNIT, Expr, Kind, Sym, call, substitute, symbols, wrap
from gdsheet.algebra.logic import above, if_error, when
from gdsheet.algebra.program import Values
from gdsheet.algebra.to_numpy import Array
from gdsheet.descent.rounding import round_down
from gdsheet.locales import Message
from gdsheet.program import figures
from gdsheet.program.convergence import LOWEST_LOSS, by_least_squares
from gdsheet.program.figures import ROW_NUMBER, STEP_NUMBER, Figure, Look, Over, Series, Span, Tone
from gdsheet.program.thinning import DRAWN_ROWS, drawn_steps, spread_out
from gdsheet.workbook import formulas as f
from gdsheet.workbook.arrays.passes import leading_to
from gdsheet.workbook.cells import Cell, Cells, Scope
from gdsheet.workbook.layout import Listing
from gdsheet.workbook.rows import add_rows
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets.descent import Track
from gdsheet.workbook.sheets.readings import Readings
from gdsheet.workbook.styles import GREY, INDEX, INK, SERIES, Role
from gdsheet.workbook.xlsx.charts import Chart, Stroke, Trace

_MOST_STEPS = 600  # past which a chart draws only some: each point is two formulas
_FINENESS = 50  # of the grid that contours are traced on
_TONES = {Tone.TEST: SERIES[2], Tone.WRONG: INK, Tone.RIVAL: SERIES[3], Tone.BEST: SERIES[0]}
_COLOURS = {"shown": SERIES[1], "last": SERIES[0]}
_MARKS: dict[Tone, Stroke] = {Tone.TEST: "plus", Tone.WRONG: "cross"}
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
        self._copies: dict[tuple[Expr, str], Cells] = {}

    def expr(self, expr: Expr, moment: str = "", point: Mapping[Sym, Expr] | None = None) -> Expr:
        """With the parameters at a point, which `moment` names."""
        scope = self._scopes.setdefault(moment, {**self._given, **(point or {})})
        equations = leading_to(self.setup, symbols(expr), scope)
        columns = self.setup.words.columns(equations)
        if moment:
            step = self.setup.say(f"chart.{moment}")
            columns = [column._replace(heading=f"{column.heading}\n{step}") for column in columns]
        scope |= add_rows(self.listing, columns, scope)
        return substitute(expr, scope)

    def column(
        self, expr: Expr, moment: str = "", point: Mapping[Sym, Expr] | None = None, name: str = ""
    ) -> Cells:
        """`name` heads a column that is no quantity of the program's."""
        cells = self.expr(expr, moment, point)
        if isinstance(cells, Cells) and cells.rows is self.listing.rows:
            return cells
        key = expr, moment if set(symbols(expr)) - self._given.keys() else ""
        if key not in self._copies:
            self._copies[key] = self.listing.add(
                self.setup.words.heading(expr) if isinstance(expr, Sym) else name, cells
            )
        return self._copies[key]


class Charts:
    def __init__(
        self,
        setup: Setup,
        readings: Readings | None,
        shown: Mapping[Sym, Cell],
        final: Mapping[Sym, Cell],
        track: Track,
    ) -> None:
        self.setup, self.say, self.readings, self.track = setup, setup.say, readings, track
        self.moments = {"shown": shown, "last": final}
        self._found: Scope = {}
        self._points: dict[tuple[Over, tuple[Sym, ...]], Points] = {}
        self._floor: float | None = None
        self.lowest_loss: Expr | None = None  # if the fit has an exact answer

    def fit(self, found: Scope) -> list[Chart]:
        """With the shown step and the last. Regions of classes take all the colours, so they come twice."""
        figure, free = figures.fit(self.setup.problem), self.setup.problem.free
        self._found = {s: found[s] for s in map(by_least_squares, free) if s in found}
        self._floor = self._lowest(figure)
        self.lowest_loss = found.get(LOWEST_LOSS) if self.setup.problem.is_least_squares else None
        series = [each for each in figure.series if each.look in _STROKES]
        series.sort(key=lambda each: each.moves)
        if figure.edge:
            edges = [self._edge(figure.edge, series[-1], moment) for moment in self.moments]
            traces = [*(self._trace(each) for each in series if not each.moves), *edges]
            return [self._chart(figure, traces)._replace(y_start=self._floor)]
        if all(each.group is None for each in series):
            pairs = [(each, moment) for each in series for moment in self._moments_of(each)]
            return [self._chart(figure, [self._trace(*pair) for pair in pairs])]
        if figure.key == "mistakes":  # early on, nearly every row would be crossed out
            traces = [self._trace(each, "last" if each.moves else "") for each in series]
            return [self._chart(figure, traces)._replace(y_start=self._floor)]
        charts, still = [], [self._trace(each) for each in series if not each.moves]
        for moment in reversed(self.moments):
            chart = self._chart(
                figure, [*still, *(self._trace(each, moment) for each in series if each.moves)]
            )
            title = self.say("chart.at", title=chart.title, step=Message(f"chart.{moment}"))
            charts.append(chart._replace(title=title, y_start=self._floor))
        return charts

    def _moments_of(self, series: Series) -> list[str]:
        return [""] if not series.moves else ["last"] if series.tone == Tone.TEST else list(self.moments)

    def loss(self, found: Scope) -> Chart:
        figure, traces = figures.loss(self.setup.problem), []
        for each in sorted(figure.series, key=lambda each: (each.look != Look.THIN, each.tone != Tone.USUAL)):
            if each.over == Over.ONCE:
                traces.append(self._spot(each, found, _TONES[each.tone]))
            else:
                colour = _TONES.get(each.tone, SERIES[4] if each.look == Look.THIN else Role.ERROR.dark)
                stroke: Stroke = "thin" if each.look == Look.THIN else "line"
                traces.append(Trace(self.say.say(each.name), *self.along(each, self.track), colour, stroke))
        return self._chart(figure, traces)._replace(x_end=self.setup.run.steps)

    def weights(self) -> Chart | None:
        problem = self.setup.problem
        if (figure := figures.weights(problem) or figures.jitter(problem)) is None:
            return None
        traces = [
            Trace(self.say.say(each.name), *self.along(each, self.track), SERIES[each.group or 0], "fine")
            for each in figure.series
        ]
        return self._chart(figure, traces)._replace(x_end=self.setup.run.steps)

    def path(self) -> Chart:
        return self._with_route(figures.path(self.setup.run.pair))

    def of_function(self) -> Chart:
        return self._with_route(figures.of_function(self.setup.problem, self.setup.run.in_view))

    def _with_route(self, figure: Figure) -> Chart:
        """A figure of the steps themselves, on which the shown one is marked."""
        here: Scope = {STEP_NUMBER: self.setup.shown_step, **self.setup.scope, **self.moments["shown"]}
        here |= {s: substitute(e, here) for s, e in self.setup.recipe.totals.items() if not self.readings}
        traces = []
        for each in figure.series:
            name = self.say.say(each.name)
            if each.look == Look.ROUTE:
                traces.append(Trace(name, *self.along(each, self.track), _COLOURS["last"], "trail"))
                x, y = (trailed(trail) for trail in symbols(each.x, each.y))
                shown = each._replace(name=Message("chart.shown"), x=x, y=y)
            elif each.look == Look.CONTOURS:
                traces.append(self._contours(name, each))
            elif each.over == Over.GRID:
                points = self._points_of(each)
                xs, ys = (points.column(part, "shown", here, name) for part in (each.x, each.y))
                traces.append(
                    Trace(name, xs, ys, *((_COLOURS["shown"], "line") if each.moves else (GREY, "fine")))
                )
        return self._chart(figure, [*traces, self._spot(shown, here, _COLOURS["shown"])])

    def _spot(self, series: Series, scope: Scope, colour: str) -> Trace:
        name, listing = self.say.say(series.name), self.setup.table("spot", 1)
        x, y = (
            listing.add(self.say(f"workings.{axis}", name=name), substitute(part, scope))
            for axis, part in (("across", series.x), ("up", series.y))
        )
        return Trace(name, x, y, colour, "spot")

    def _contours(self, name: str, series: Series) -> Trace:
        """One line, with a gap before each contour. No cell changes the function, so they are stored."""
        from contourpy import contour_generator

        assert series.base
        xs, ys = np.meshgrid(*(np.linspace(*span, _FINENESS) for span in series.spans))
        heights = Values(self.setup.problem.program, dict(zip(series.grid, (xs, ys), strict=True))).of(
            series.base
        )
        levels = np.nanquantile(
            np.where(np.isfinite(heights), heights, np.nan), np.linspace(0.1, 0.95, 8) ** 2
        )
        lines = contour_generator(xs, ys, np.ma.masked_invalid(heights), line_type="Separate")
        traced = [np.asarray(line) for level in levels for line in lines.lines(level)]
        pieces = [np.vstack([line[0], line]) for line in traced]
        dots = np.vstack(pieces)[1:] if pieces else np.vstack([self.setup.problem.start_point])
        gaps = np.cumsum([len(piece) for piece in pieces[:-1]], dtype=int) - 1
        listing = self.setup.table("contours", len(dots))
        x, y = (listing.add(symbol.name, column) for symbol, column in zip(series.grid, dots.T, strict=True))
        return Trace(name, x, y, SERIES[-1], "thin", gaps=gaps.tolist())

    def along(self, series: Series, track: Track) -> tuple[Cells, Cells]:
        """A series over the steps: all of them, or of a long run the early ones and an even spread."""
        trails = track.marks if series.over == Over.MARKS else track.steps
        x, y = (trails[trailed(trail)] for trail in symbols(series.x, series.y))
        if len(x) <= _MOST_STEPS + 1:
            return x, y
        steps = drawn_steps(len(x))
        return x[steps], y[steps]

    def _chart(self, figure: Figure, traces: Sequence[Trace]) -> Chart:
        titles = map(self.say.say, (Message(f"chart.{figure.key}"), figure.x_title, figure.y_title))
        return Chart(next(titles), next(titles), next(titles), traces)

    def _lowest(self, figure: Figure) -> float | None:
        """Where the upright axis of a figure of classes starts.

        Left to itself, it starts at 0 and squeezes data like 170 to 210 into a strip. A series with no
        point to draw hides below it.
        """
        problem, upright = self.setup.problem, figure.series[-1].y
        if not any(each.where for each in figure.series):
            return None
        every = (
            problem.columns[upright] if isinstance(upright, Sym) and upright != ROW_NUMBER else np.arange(2.0)
        )
        unit = round_down((float(np.ptp(every)) or 1) / 4)
        if figure.key == "boundary" and (every.min() <= np.ptp(every) or problem.settings.spare_rows):
            return None
        return float(every.min() // unit - 1) * unit if upright != ROW_NUMBER else 0

    def _trace(self, series: Series, moment: str = "") -> Trace:
        points, point = self._points_of(series), self.moments.get(moment)
        name, stroke = self.say.say(series.name), _STROKES[series.look]
        x, y = (points.column(part, moment, point, name) for part in (series.x, series.y))
        if series.where:
            x, y = self._only(points.listing, points.expr(series.where, moment, point), name, series, x, y)
        stroke = _MARKS.get(series.tone, stroke)
        if series.group is not None:
            colour = SERIES[series.group % len(SERIES)]
            return Trace(
                name, x, y, _pale(colour) if series.look == Look.REGION else colour, stroke, series.group
            )
        if series.tone in _TONES:
            return Trace(name, x, y, _TONES[series.tone], stroke)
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
        firsts, rows = (
            self.setup.table("firsts", 1),
            self._points_of(series._replace(over=Over.ROWS, grid=())),
        )
        hidden: list[Expr] = [rows.column(series.x).at(0), rows.column(series.y).at(0)]
        if self._floor is not None:
            hidden[1] = wrap(self._floor - 10 * (1 + abs(self._floor)))
        columns = []
        for cells, spare in zip((x, y), hidden, strict=True):
            first = firsts.add(name, if_error(f.index(cells.whole, f.match(1, kept.whole)), spare))
            columns.append(listing.add(name, when(kept, cells, first.at(0))))
        return columns[0], columns[1]

    def _points_of(self, series: Series) -> Points:
        if (key := (series.over, series.grid)) not in self._points:
            self._points[key] = (
                self._grid("grid", series, _shares(series)) if series.grid else self._rows(series.over)
            )
        return self._points[key]

    def _rows(self, over: Over) -> Points:
        assert self.readings
        every = np.arange(len(self.readings.columns[ONE]))
        every = every[self.setup.plan.rows :] if over == Over.TEST_ROWS else every[self.readings.training]
        rows = every[spread_out(len(every), DRAWN_ROWS)]
        listing = self.setup.table("rows", len(rows))
        data: Scope = {symbol: cells[rows] for symbol, cells in self.readings.columns.items()}
        return Points(self.setup, listing, data | {ROW_NUMBER: listing.count("i", rows + 1)})

    def _grid(self, key: str, series: Series, shares: Sequence[Array]) -> Points:
        """Values of the grid's columns, at these shares of the way from their least to their greatest."""
        ends, listing = self.setup.table("ends", 1), self.setup.table(key, len(shares[0]))
        given = dict(self._found)
        for place, (symbol, share) in enumerate(zip(series.grid, shares, strict=True)):
            limits = self._limits(symbol, series.spans[place] if series.spans else None)
            low, high = (
                ends.add(f"{name} {symbol.name}", end).at(0)
                for name, end in zip(("min", "max"), limits, strict=True)
            )
            given[symbol] = listing.add(
                symbol.name, low + listing.add(self.say("workings.share"), share) * (high - low)
            )
        return Points(self.setup, listing, given)

    def _limits(self, symbol: Sym, span: Span | None) -> tuple[Expr, Expr]:
        """Of a column of the table; or a span, which for a variable grows to hold its path."""
        if span is None:
            assert self.readings
            cells = self.readings.columns[symbol].whole
            return f.smallest(cells), f.largest(cells)
        if (path := self.track.steps.get(of(Kind.PARAMETER, symbol))) is None:
            return wrap(span[0]), wrap(span[1])
        return (
            if_error(call("min", span[0], f.smallest(path.whole)), span[0]),
            if_error(call("max", span[1], f.largest(path.whole)), span[1]),
        )

    def _edge(self, lead: Expr, region: Series, moment: str) -> Trace:
        """Where the lead is 0, between the two points at which that leaves the data's box."""
        inputs, name = region.grid, self.say("column.score")
        corners = self._grid("corners", region, [np.array([0.0, 1, 0]), np.array([0.0, 0, 1])])
        xs, ys, scores = (
            corners.column(part, moment, self.moments[moment], name) for part in (*inputs, lead)
        )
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
    return [np.linspace(0, 1, 2 if series.look == Look.GUIDE else 81)]


def _pale(colour: str) -> str:
    return "".join(f"{255 - (255 - part) // 2:02X}" for part in bytes.fromhex(colour))
