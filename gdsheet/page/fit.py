"""The figure of the fit, as a still. The playground draws the same series on the same axes."""

import numpy as np

from gdsheet.algebra.axes import ROW
from gdsheet.algebra.expression import ONE, Expr, Sym
from gdsheet.algebra.program import Values
from gdsheet.algebra.to_numpy import Array
from gdsheet.page.blocks import Picture
from gdsheet.page.context import Page
from gdsheet.page.plot import Axis, Plot, series, swatch
from gdsheet.page.surface import region
from gdsheet.program import figures
from gdsheet.program.figures import ROW_NUMBER, Look, Series
from gdsheet.program.thinning import DRAWN_ROWS, spread_out

STICKS = 40  # with more rows than this, the residuals' sticks would hide the points
GRID = 51  # values along each axis
_STYLES = {Look.DOTS: "data", Look.STICKS: "stick", Look.LINE: "model", Look.GUIDE: "guide"}


def style_of(each: Series) -> str:
    return _STYLES[each.look] if each.group is None else series(each.group)


class Fit:
    def __init__(self, page: Page) -> None:
        self.page, self.problem = page, page.trials.problem
        self.figure = figure = figures.fit(self.problem)
        self.rows = spread_out(self.problem.rows, DRAWN_ROWS)
        self.series = [each for each in figure.series if each.look != Look.STICKS or len(self.rows) <= STICKS]
        start, plotted = (
            self._over_rows(self.problem.start_point),
            [each for each in figure.series if not each.grid],
        )
        x_title, y_title = map(page.catalogue.say, (figure.x_title, figure.y_title))
        across = Axis.around(x_title, *(start.of(each.x) for each in plotted), margin=0.12)
        if figure.y_ends:
            self.axes = [across._replace(whole=True), Axis.around(y_title, figure.y_ends, margin=0.05)]
            self.first = np.empty(0)
            return
        data = np.concatenate(
            [start.of(each.base or each.y) for each in plotted if each.base or not each.moves]
        )
        # The first predictions are framed too, unless that would squash the data.
        self.first = self._predictions(start)
        nearby = self.first[np.abs(self.first - data.mean()) < 1.5 * np.ptp(data)]
        self.axes = [across, Axis.around(y_title, data, nearby, margin=0.12)]

    @property
    def predictions(self) -> list[Expr]:
        """What the upright axis stretches to take in."""
        return [each.y for each in self.figure.series if each.base]

    def _predictions(self, values: Values) -> Array:
        return np.array([values.of(prediction) * values[ONE] for prediction in self.predictions]).ravel()

    def picture(self, point: Array) -> Picture:
        rows, up = self._over_rows(point), self.axes[1]
        # It never stretches past where the predictions started.
        reached = (
            self._predictions(rows).clip(self.first.min(), self.first.max())
            if len(self.first)
            else self.first
        )
        if np.any((reached < up.low) | (reached > up.high)):
            up = Axis.around(up.label, [up.low, up.high], reached)
        plot = Plot(self.axes[0], up)
        for each in self.series:
            self._draw(plot, each, self._over_grid(each.grid, point) if each.grid else rows)
        caption = self.page.say(f"figure.{self.figure.key}")
        named = [each for each in self.series if each.look == Look.DOTS and each.group is not None]
        legend = [(swatch(style_of(each), each.group), self.page.catalogue.say(each.name)) for each in named]
        return Picture(plot.svg(caption), caption, legend)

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
        elif each.look == Look.DOTS:
            kept = along(each.where) > 0 if each.where else slice(None)
            plot.dots(xs[kept], ys[kept], style, each.group or 0)
        else:
            plot.line(xs, ys, style)
