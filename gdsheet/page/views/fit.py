"""A figure of series over the rows or over a grid, such as the fit or the regions of each class."""

from collections.abc import Iterator

import numpy as np
from markupsafe import Markup

from gdsheet.algebra.axes import ROW
from gdsheet.algebra.expression import ONE, Expr, Sym
from gdsheet.algebra.program import Values
from gdsheet.algebra.to_numpy import Array, Indices
from gdsheet.descent.optimum.landscape import Landscape
from gdsheet.page.blocks import Picture
from gdsheet.page.context import Page
from gdsheet.page.scripts.script import Json, Script
from gdsheet.page.views import geometry
from gdsheet.page.views.geometry import CROSS, GRID
from gdsheet.page.views.plot import Axis, Plot, series, shape_of, swatch
from gdsheet.page.views.surface import region
from gdsheet.page.views.view import View, quantities
from gdsheet.program.figures import ROW_NUMBER, Figure, Look, Over, Series, Tone
from gdsheet.program.thinning import DRAWN_ROWS, spread_out

STICKS = 40  # with more rows than this, the residuals' sticks would hide the points
_STYLES = {Look.DOTS: "data", Look.STICKS: "stick", Look.LINE: "model", Look.GUIDE: "guide"}


def style_of(each: Series) -> str:
    style = _STYLES[each.look] if each.group is None else series(each.group)
    return style if each.tone == Tone.USUAL else f"{style} {each.tone}"


def _shape(each: Series) -> str:
    return CROSS if each.tone == Tone.WRONG else shape_of(each.group)


class Fit(View):
    module = "fit"

    def __init__(self, page: Page, figure: Figure) -> None:
        super().__init__(page)
        self.figure, self.problem = figure, page.trials.problem
        held_out = spread_out(len(self.problem.dataset) - self.problem.rows, DRAWN_ROWS)
        self.rows = spread_out(self.problem.rows, DRAWN_ROWS)
        self._test_rows = self.problem.rows + held_out.astype(int)
        self.axes = self._axes()

    def _axes(self) -> list[Axis]:
        figure, point = self.figure, self.problem.start_point
        start = self._over_rows(point, np.append(self.rows, self._test_rows))
        plotted = [each for each in figure.series if not each.grid]
        x_title, y_title = map(self.page.catalogue.say, (figure.x_title, figure.y_title))
        across = Axis.around(x_title, *(start.of(each.x) for each in plotted), margin=0.12)
        data = np.concatenate(
            [start.of(each.base or each.y) for each in plotted if each.base or not each.moves]
        )
        # The first predictions are framed too, unless that would squash the data.
        first = self._predictions(self._over_rows(point, self.rows))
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
        rows, tested = self._over_rows(point, self.rows), self._over_rows(point, self._test_rows)
        first, now = (
            self._predictions(self._over_rows(self.problem.start_point, self.rows)),
            self._predictions(rows),
        )
        if len(first) and len(now):
            reached = first.min(), first.max(), now.min(), now.max()
            low, high = geometry.stretched.numbers(up.low, up.high, *reached)
            up = up._replace(low=low, high=high)
        plot = Plot(self.axes[0], up)
        for each in filter(self._is_shown, self.figure.series):
            table = tested if each.over == Over.TEST_ROWS else rows
            self._draw(plot, each, self._over_grid(each.grid, point) if each.grid else table)
        caption = page.say(f"figure.{self.figure.key}")
        if len(self.rows) < self.problem.rows:
            caption += page.say("figure.thinned", rows=len(self.rows))
        return Picture(plot.svg(caption, page.say), caption, list(self._legend()))

    def _legend(self) -> Iterator[tuple[Markup, str]]:
        """Test rows are hollow whatever their class, so they are named once."""
        say, tones = self.page.catalogue.say, {each.tone for each in self.figure.series}
        for each in self.figure.series:
            if each.over == Over.TEST_ROWS or (each.group is None and tones == {Tone.USUAL}):
                continue
            if each.look == Look.DOTS:
                yield swatch(f"dots {style_of(each)}", f"M20 5{_shape(each)}"), say(each.name)
            elif each.look == Look.LINE and Tone.RIVAL in tones:
                yield swatch(f"line {style_of(each)}"), say(each.name) or self.page.say("figure.descent")
        if Tone.TEST in tones:
            yield swatch("dots data test", f"M20 5{shape_of(None)}"), self.page.catalogue("figure.test")

    def _over_rows(self, point: Array, rows: Indices) -> Values:
        values = self.problem.work_out(point, rows)
        values[ROW_NUMBER] = rows.astype(float) + 1
        return values

    def _over_grid(self, columns: tuple[Sym, ...], point: Array) -> Values:
        spans = [np.linspace(axis.low, axis.high, GRID) for axis in self.axes[: len(columns)]]
        grid = [values.ravel() for values in np.meshgrid(*spans, indexing="ij")]
        given = dict(zip((*columns, *self.problem.free), (*grid, *point), strict=True))
        ones = np.ones(len(grid[0]))
        fixed = self.problem.constants | self.page.trials.landscape.given
        return Values(self.problem.program, {**fixed, **given, ROW: ones, ONE: ones})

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
            plot.dots(xs[kept], ys[kept], style, _shape(each))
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
                "shape": _shape(each),
                "grid": script.slots(each.grid),
                "rows": script.once((self._test_rows if each.over == Over.TEST_ROWS else self.rows).tolist()),
                "shown": self._is_shown(each),
                "coordinates": self.by_scale(lambda landscape: coordinates(each, landscape)),
            }

        return {
            "axes": [axis.described() for axis in self.axes],
            "series": list(map(described, self.figure.series)),
            "rowNumber": script.slot(ROW_NUMBER),
        }
