"""A figure of series over the rows or over a grid, such as the fit or the regions of each class."""

import numpy as np

from gdsheet.algebra.axes import ROW
from gdsheet.algebra.expression import ONE, Expr, Sym
from gdsheet.algebra.program import Values
from gdsheet.algebra.to_numpy import Array
from gdsheet.descent.landscape import Landscape
from gdsheet.page import geometry
from gdsheet.page.blocks import Picture
from gdsheet.page.context import Page
from gdsheet.page.geometry import GRID
from gdsheet.page.plot import Axis, Plot, series, shape_of, swatch
from gdsheet.page.script import Json, Script
from gdsheet.page.views.surface import region
from gdsheet.page.views.view import View, quantities
from gdsheet.program.figures import ROW_NUMBER, Figure, Look, Series
from gdsheet.program.thinning import DRAWN_ROWS, spread_out

STICKS = 40  # with more rows than this, the residuals' sticks would hide the points
_STYLES = {Look.DOTS: "data", Look.STICKS: "stick", Look.LINE: "model", Look.GUIDE: "guide"}


def style_of(each: Series) -> str:
    return _STYLES[each.look] if each.group is None else series(each.group)


class Fit(View):
    module = "fit"

    def __init__(self, page: Page, figure: Figure) -> None:
        super().__init__(page)
        self.figure, self.problem = figure, page.trials.problem
        self.rows = spread_out(self.problem.rows, DRAWN_ROWS)
        self.axes = self._axes()

    def _axes(self) -> list[Axis]:
        figure, start = self.figure, self._over_rows(self.problem.start_point)
        plotted = [each for each in figure.series if not each.grid]
        x_title, y_title = map(self.page.catalogue.say, (figure.x_title, figure.y_title))
        across = Axis.around(x_title, *(start.of(each.x) for each in plotted), margin=0.12)
        if figure.y_ends:
            return [across._replace(whole=True), Axis.around(y_title, figure.y_ends, margin=0.05)]
        data = np.concatenate(
            [start.of(each.base or each.y) for each in plotted if each.base or not each.moves]
        )
        # The first predictions are framed too, unless that would squash the data.
        first = self._predictions(start)
        nearby = first[np.abs(first - data.mean()) < 1.5 * np.ptp(data)]
        return [across, Axis.around(y_title, data, nearby, margin=0.12)]

    def _is_shown(self, each: Series) -> bool:
        return each.look != Look.STICKS or len(self.rows) <= STICKS

    def _predictions(self, values: Values) -> Array:
        """What the upright axis stretches to take in."""
        found = np.ravel([values.of(each.y) * values[ONE] for each in self.figure.series if each.base])
        return np.extract(np.abs(found) < 1e150, found)

    def still(self) -> Picture:
        page, point, up = self.page, self.page.run.path[-1], self.axes[1]
        rows = self._over_rows(point)
        first, now = self._predictions(self._over_rows(self.problem.start_point)), self._predictions(rows)
        if len(first) and len(now):
            reached = first.min(), first.max(), now.min(), now.max()
            low, high = geometry.stretched.numbers(up.low, up.high, *reached)
            up = up._replace(low=low, high=high)
        plot = Plot(self.axes[0], up)
        for each in filter(self._is_shown, self.figure.series):
            self._draw(plot, each, self._over_grid(each.grid, point) if each.grid else rows)
        caption = page.say(f"figure.{self.figure.key}")
        if len(self.rows) < self.problem.rows:
            caption += page.say("figure.thinned", rows=len(self.rows))
        legend = [
            (swatch(f"dots {style_of(each)}", f"M20 5{shape_of(each.group)}"), page.catalogue.say(each.name))
            for each in self.figure.series
            if each.look == Look.DOTS and each.group is not None
        ]
        return Picture(plot.svg(caption, page.say), caption, legend)

    def _over_rows(self, point: Array) -> Values:
        values = self.problem.work_out(point, self.rows)
        values[ROW_NUMBER] = self.rows.astype(float) + 1
        return values

    def _over_grid(self, columns: tuple[Sym, ...], point: Array) -> Values:
        spans = [np.linspace(axis.low, axis.high, GRID) for axis in self.axes[: len(columns)]]
        grid = [values.ravel() for values in np.meshgrid(*spans, indexing="ij")]
        given = dict(zip((*columns, *self.problem.free), (*grid, *point), strict=True))
        ones = np.ones(len(grid[0]))
        return Values(self.problem.program, {**self.problem.constants, **given, ROW: ones, ONE: ones})

    def _draw(self, plot: Plot, each: Series, values: Values) -> None:
        def along(expr: Expr) -> Array:
            return values.of(expr) * values[ONE]

        xs, ys, style = along(each.x), along(each.y), style_of(each)
        if each.look == Look.REGION and each.where:
            depths = -along(each.where).reshape(GRID, GRID)
            plot.lines(region(xs[::GRID], ys[:GRID], depths, 0), f"region {style}")
        elif each.base:
            ends = zip(xs, along(each.base), ys, strict=True)
            plot.lines((([x, x], pair) for x, *pair in ends), f"line {style}")
            plot.arrows(xs, ys, style)
        elif each.look == Look.DOTS:
            kept = along(each.where) > 0 if each.where else slice(None)
            plot.dots(xs[kept], ys[kept], style, shape_of(each.group))
        else:
            plot.line(xs, ys, style)

    def describe(self, script: Script) -> Json:
        def coordinates(each: Series, landscape: Landscape) -> Json:
            exprs = {"x": each.x, "y": each.y, "base": each.base, "where": each.where}
            name = f"{self.figure.key} {self.figure.series.index(each)}"
            return quantities(script, landscape.problem, name, ((k, e) for k, e in exprs.items() if e))

        def described(each: Series) -> Json:
            return {
                "look": each.look,
                "style": style_of(each),
                "shape": shape_of(each.group),
                "grid": script.slots(each.grid),
                "rows": script.once(self.rows.tolist()),
                "shown": self._is_shown(each),
                "coordinates": self.by_scale(lambda landscape: coordinates(each, landscape)),
            }

        return {
            "axes": [axis.described() for axis in self.axes],
            "series": list(map(described, self.figure.series)),
            "rowNumber": script.slot(ROW_NUMBER),
        }
