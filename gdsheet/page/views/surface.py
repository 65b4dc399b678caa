"""The loss over one or two parameters, with the descent's path on it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from gdsheet.algebra.numerals import numeral
from gdsheet.algebra.to_numpy import Array
from gdsheet.descent.optimum.landscape import Landscape
from gdsheet.descent.run import Run
from gdsheet.methods.optimizers import GRADIENT
from gdsheet.page.blocks import Picture
from gdsheet.page.context import Page
from gdsheet.page.scripts.script import Json, Script
from gdsheet.page.trials import penalty_of, size_of
from gdsheet.page.views import geometry
from gdsheet.page.views.geometry import BEADS, CIRCLE, RIM, RINGS, TANGENT
from gdsheet.page.views.plot import Axis, Plot, series, swatch, titles
from gdsheet.page.views.view import View
from gdsheet.program import figures
from gdsheet.program.problem import Problem
from gdsheet.program.thinning import drawn_steps
from gdsheet.program.verdict import Status

_GRID_WORK = 20_000_000
_ALONG = 161  # values of a lone parameter


class Window(NamedTuple):
    """Each parameter is drawn over centre ± reach, and held at `anchor` while it is not drawn."""

    anchor: Array
    centre: Array
    reach: Array
    unit: Array  # a change in each parameter that matters about equally

    @classmethod
    def around_optimum(cls, landscape: Landscape, path: Array) -> "Window":
        problem, exact = landscape.problem, landscape.exact
        assert exact is not None
        reach = unit = _widened(1.25 * np.abs(path - exact).max(axis=0))
        if problem.design:
            sizes = np.hypot.reduce(problem.design.matrix(problem.known())[:, :-1])
            unit = 1 / sizes if sizes.min() > 1e-150 else reach
        return cls(exact, exact, reach, unit)

    @classmethod
    def of_function(cls, problem: Problem, points: Array) -> "Window":
        """The frame of the workbook's chart."""
        low, high = np.transpose(figures.of_function(problem, points).series[0].spans)
        centre, reach = (low + high) / 2, (high - low) / 2
        return cls(points[-1], centre, reach, reach)

    @classmethod
    def of(cls, run: Run) -> "Window":
        paths = [each.path for each in (run, *run.contenders) if each.status != Status.DIVERGED]
        path = np.concatenate(paths or [run.path[:1]])
        landscape, exact = run.landscape, run.landscape.exact
        if not run.problem.rows and len(run.problem.parameters) <= 2 and run.status != Status.DIVERGED:
            return cls.of_function(run.problem, np.vstack([path, run.in_view]))
        # A flexible model that overfits may wander far from its optimum, which would then mislead.
        wanders = len(run.problem.free) > 2 and run.outcome.reason == "overfits"
        if exact is not None and not wanders and (run.problem.design or landscape.curvatures is not None):
            return cls.around_optimum(landscape, path)
        if not run.problem.rows:
            # A function may fall for ever, or have its lowest point in another valley.
            path = path[np.abs(path - path[0]).max(axis=1) < 1e3 * (1 + np.abs(path[0]).max())]
            path = path if exact is None else np.vstack([path, exact])
        low, high = path.min(axis=0), path.max(axis=0)
        reach = _widened(np.abs(path[0]) if len(path) == 1 else 0.75 * (high - low))
        anchor = path[0] if run.status == Status.DIVERGED else run.path[-1]
        return cls(anchor, (low + high) / 2, reach, reach)

    def is_bowl(self, problem: Problem) -> bool:
        """Whether the contours are ellipses around the centre."""
        return problem.is_least_squares and self.anchor is self.centre

    def axes(self, problem: Problem, pair: list[int]) -> tuple[list[Axis], bool]:
        """And whether they share a scale."""
        *halves, alike = (
            geometry.halves.numbers(*self.reach[pair], *self.unit[pair])
            if len(pair) > 1
            else [*self.reach[pair], 1]
        )
        ends = [
            self.centre[index] + [-half, half] for index, half in zip(pair, np.array(halves), strict=True)
        ]
        names = [problem.free[index].name for index in pair]
        return [Axis.around(name, end, margin=0) for name, end in zip(names, ends, strict=True)], bool(alike)


def _widened(reach: Array) -> Array:
    """A parameter that hardly moves still needs an axis."""
    return np.where(reach > 1e-9 * reach.max() + 1e-150, reach, reach.max() if reach.max() > 1e-150 else 1.0)


class Surface(View):
    module = "surface"

    def still(self) -> Picture:
        run = self.page.run
        return surface(self.page, run.contenders or [run], Window.of(run))

    def describe(self, script: Script) -> Json:
        page, problem = self.page, self.page.trials.problem

        def described(landscape: Landscape) -> Json:
            window = window_on(page, landscape)
            return {
                **{name: values.tolist() for name, values in window._asdict().items()},
                "quadratic": window.is_bowl(landscape.problem),
                "remark": _shape(page, landscape),
            }

        return {
            "windows": self.by_variant(lambda each: script.once(described(each))),
            "titles": [titles(parameter.name) for parameter in problem.free],
            "lossTitles": titles(page.catalogue("word.loss")),
            "grid": _grid_size(problem, len(page.pair), 61 if len(page.pair) > 1 else _ALONG),
            "caption": _caption(page),
            "unequal": page.say("figure.unequal"),
        }


def window_on(page: Page, landscape: Landscape) -> Window:
    """For any variant of the playground's problem. Another scaling or penalty moves the lowest point."""
    own, other = page.trials.problem, landscape.problem
    if landscape.exact is None or (other.scaling is own.scaling and penalty_of(other) == penalty_of(own)):
        return Window.of(page.run)
    return Window.around_optimum(landscape, landscape.problem.start_point[None])


def elongation(landscape: Landscape) -> str:
    """The steepest curvature over the flattest, or nothing if they are not known."""
    curvatures = landscape.curvatures
    if curvatures is None or len(curvatures) < 2:
        return ""
    return numeral(float(curvatures[0] / curvatures[-1]), 3)


def _shape(page: Page, landscape: Landscape) -> str:
    ratio = elongation(landscape)
    return page.say("figure.round" if ratio == "1" else "figure.elongation", ratio=ratio) if ratio else ""


def _caption(page: Page) -> str:
    return page.say(f"figure.{('valley', 'contours', 'slice')[min(3, len(page.problem.free)) - 1]}")


def _grid_size(problem: Problem, axes: int, most: int) -> int:
    return int(np.clip((_GRID_WORK / (max(1, problem.rows) * size_of(problem))) ** (1 / axes), 9, most))


def losses_over(
    problem: Problem, anchor: Array, indices: Sequence[int], axes: Sequence[Axis], count: int = 0
) -> tuple[list[Array], Array]:
    """Evenly spaced values of one or two parameters, and the loss at each combination."""
    count = count or _grid_size(problem, len(axes), 41 if len(axes) > 1 else _ALONG)
    values = [np.linspace(axis.low, axis.high, count) for axis in axes]
    grid = np.meshgrid(*values, indexing="ij")
    points = np.tile(anchor, (grid[0].size, 1))
    points[:, list(indices)] = np.column_stack([each.ravel() for each in grid])
    return values, problem.losses_at(points).reshape(grid[0].shape)


def region(xs: Array, ys: Array, heights: Array, level: float) -> Iterator[Array]:
    """The outlines of where heights[x, y] is below a level, each as its xs and ys."""
    from contourpy import FillType, contour_generator  # 20 ms, which a least-squares page never needs

    contours = contour_generator(xs, ys, heights.T, fill_type=FillType.OuterOffset)
    for points, offsets in zip(*contours.filled(-np.inf, level), strict=True):
        yield from (ring.T for ring in np.split(points, offsets[1:-1]))


def _contours(plot: Plot, problem: Problem, window: Window, pair: list[int]) -> None:
    is_bowl = window.is_bowl(problem)
    (xs, ys), heights = losses_over(problem, window.anchor, pair, [plot.x, plot.y], 3 if is_bowl else 0)
    if is_bowl:
        with np.errstate(all="ignore"):
            rises = heights[[2, 1, 2], [1, 2, 2]] - heights[1, 1]
        across, up = geometry.ellipse(*rises, np.array(RINGS)[:, None], *np.transpose(CIRCLE))
        if np.isfinite(across + up).all():
            for ring in zip(across, up, strict=True):
                plot.curve(*ring, "ring")
    elif len(finite := np.sort(heights[np.isfinite(heights)])):
        for level in dict.fromkeys(finite[int(share * len(finite))] for share in RINGS):
            plot.lines(region(xs, ys, heights, level), "ring")


def _valley(page: Page, problem: Problem, axis: Axis) -> Plot:
    """The loss over a lone parameter, and its tangent at the start."""
    start = problem.start_point
    (xs,), heights = losses_over(problem, start, [0], [axis])
    finite, edge = np.where(np.isfinite(heights), heights, problem.first_loss), int(RIM * len(xs))
    rim = max(finite[edge:-edge].max(), problem.first_loss)
    low, high = geometry.valley.numbers(finite.min(), rim, finite.max())
    plot = Plot(axis, Axis(page.catalogue("word.loss"), low, high))
    plot.line(xs, heights, "neutral")
    sides = np.array([-TANGENT, TANGENT]) * (axis.high - axis.low)
    plot.line(start + sides, problem.first_loss + problem.work_out(start)[GRADIENT] * sides, "tangent")
    return plot


def surface(page: Page, runs: Sequence[Run], window: Window, caption: str = "") -> Picture:
    """The paths of runs on one problem, over its loss."""
    problem, pair, say = runs[0].problem, page.pair, page.say
    if problem is page.problem and not window.is_bowl(problem):
        problem = page.trials.problem
    axes, alike = window.axes(problem, pair)
    legend: list[tuple[Markup, str]]
    if len(pair) == 1:
        plot = _valley(page, problem, axes[0])
        legend = [(swatch("line tangent"), page.catalogue("figure.tangent"))]
    else:
        plot = Plot(*axes)
        _contours(plot, problem, window, pair)
        legend = [(swatch(f"ring {end}", "M8 0h20v10H8z"), say(f"figure.{end}")) for end in ("low", "high")]
    for index, run in enumerate(runs):
        points = run.path[drawn_steps(run.steps + 1)]
        xs, ys = points[:, pair[0]], points[:, pair[1]] if len(pair) > 1 else problem.losses_at(points)
        style = "route" if len(runs) == 1 else f"thin {series(index)}"
        (plot.line if len(pair) > 1 else plot.hops)(xs, ys, style)
        plot.end(xs, ys, style)
    if len(runs) == 1:
        plot.beads(xs[:BEADS], ys[:BEADS], "beads")
    plot.dots(xs[:1], ys[:1], "start")
    caption = (caption or _caption(page)) + ("" if alike else say("figure.unequal"))
    return Picture(plot.svg(caption, say), caption, legend)
