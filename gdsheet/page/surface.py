"""The loss over one or two parameters, with the descent's path on it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gdsheet.algebra.to_numpy import Array
from gdsheet.descent.landscape import Landscape
from gdsheet.descent.run import Run
from gdsheet.page.blocks import Picture
from gdsheet.page.context import Page
from gdsheet.page.plot import INNER_HEIGHT, INNER_WIDTH, Axis, Plot, series
from gdsheet.page.trials import size_of
from gdsheet.program.problem import Problem
from gdsheet.program.thinning import drawn_steps
from gdsheet.program.verdict import Status

RINGS = 10
BEADS = 60  # the first steps are marked one by one
# Both axes share a scale, so that a valley shows its true shape, unless one would dwarf the other.
LIKE_SIZE = 8
_GRID_WORK = 20_000_000
# The unit circle as four cubic Bézier arcs, in the complex plane.
_CIRCLE = np.append(1, np.outer(1j ** np.arange(4), [1 + 0.5523j, 0.5523 + 1j, 1j]))


class Window(NamedTuple):
    """Each parameter is drawn over centre ± reach, and held at `anchor` while it is not drawn."""

    anchor: Array
    centre: Array
    reach: Array

    @classmethod
    def around_optimum(cls, landscape: Landscape, path: Array) -> "Window":
        assert landscape.exact is not None
        return cls(
            landscape.exact, landscape.exact, _widened(1.25 * np.abs(path - landscape.exact).max(axis=0))
        )

    @classmethod
    def of(cls, run: Run) -> "Window":
        path = run.path[:1] if run.status == Status.DIVERGED else run.path
        if run.landscape.exact is not None:
            return cls.around_optimum(run.landscape, path)
        low, high = path.min(axis=0), path.max(axis=0)
        reach = np.abs(path[0]) if len(path) == 1 else 0.9 * (high - low)
        return cls(path[-1], (low + high) / 2, _widened(reach))

    def axes(self, problem: Problem, pair: Sequence[int], like_size: float = LIKE_SIZE) -> list[Axis]:
        reach = self.reach[list(pair)]
        per_pixel = reach / [INNER_WIDTH, INNER_HEIGHT][: len(pair)]
        if per_pixel.max() < like_size * per_pixel.min():
            reach = reach * per_pixel.max() / per_pixel
        return [
            Axis.around(
                problem.free[index].name, self.centre[index] - half, self.centre[index] + half, margin=0
            )
            for index, half in zip(pair, reach.tolist(), strict=True)
        ]


def _widened(reach: Array) -> Array:
    """A parameter that hardly moves still needs an axis."""
    return np.where(reach > 1e-9 * reach.max() + 1e-150, reach, reach.max() if reach.max() > 1e-150 else 1.0)


def losses_over(
    problem: Problem, anchor: Array, indices: Sequence[int], axes: Sequence[Axis]
) -> tuple[list[Array], Array]:
    """Evenly spaced values of one or two parameters, and the loss at each combination."""
    affordable = (_GRID_WORK / (problem.rows * size_of(problem))) ** (1 / len(axes))
    count = 3 if problem.is_least_squares else int(np.clip(affordable, 7, 41))
    grid = np.meshgrid(*(np.linspace(axis.low, axis.high, count) for axis in axes), indexing="ij")
    points = np.tile(anchor, (grid[0].size, 1))
    points[:, list(indices)] = np.column_stack([values.ravel() for values in grid])
    heights = problem.losses_at(points).reshape(grid[0].shape)
    if problem.is_least_squares:
        # Such a loss is a parabola along every axis, so three points give all the others exactly.
        count = 61
        t = np.linspace(-1, 1, count)
        parabola = np.array([t * (t - 1) / 2, 1 - t**2, t * (t + 1) / 2])
        for _ in axes:
            with np.errstate(all="ignore"):
                heights = heights.T @ parabola
    return [np.linspace(axis.low, axis.high, count) for axis in axes], heights


def region(xs: Array, ys: Array, heights: Array, level: float) -> Iterator[Array]:
    """The outlines of where heights[x, y] is below a level, each as its xs and ys."""
    from contourpy import FillType, contour_generator  # 20 ms, which a least-squares page never needs

    contours = contour_generator(xs, ys, heights.T, fill_type=FillType.OuterOffset)
    for points, offsets in zip(*contours.filled(-np.inf, level), strict=True):
        yield from (ring.T for ring in np.split(points, offsets[1:-1]))


def _ellipses(xs: Array, ys: Array, heights: Array, levels: Array) -> Array:
    """The same for a quadratic bowl whose bottom is the grid's middle, as Bézier points for each level.

    No grid resolves a thin valley.
    """
    rise = heights[:: len(xs) // 2, :: len(ys) // 2] - (bottom := heights[len(xs) // 2, len(ys) // 2])
    if not np.isfinite(rise).all():
        return np.empty(0)
    twist = (rise[2, 2] - rise[2, 0]) / 4
    curvatures, directions = np.linalg.eigh([[rise[2, 1], twist], [twist, rise[1, 2]]])
    # A valley with a flat floor is drawn as an ellipse that is far longer than the frame.
    radii = 1 / np.sqrt(np.maximum(curvatures / (levels[levels > bottom, None] - bottom), 1e-3))
    shares = (directions * radii[:, None]) @ [_CIRCLE.real, _CIRCLE.imag]
    low, high = np.array([[xs[0], ys[0]], [xs[-1], ys[-1]]])[..., None]
    points: Array = (low + high) / 2 + shares * (high - low) / 2
    return points


def surface(
    page: Page, runs: Sequence[Run], window: Window, like_size: float = LIKE_SIZE, caption: str = ""
) -> Picture:
    """The paths of runs on one problem, over its loss."""
    problem, pair = runs[0].problem, page.pair
    if problem is page.problem and not problem.is_least_squares:
        problem = page.trials.problem
    axes = window.axes(problem, pair, like_size)
    values, heights = losses_over(problem, window.anchor, pair, axes)
    if len(pair) == 1:
        plot = Plot(axes[0], Axis.around(page.catalogue("word.loss"), heights))
        plot.line(values[0], heights, "neutral")
    else:
        plot = Plot(*axes)
        if len(finite := heights[np.isfinite(heights)]):
            # In a bowl, the area within a ring grows as its radius squared.
            shares = (np.arange(1, RINGS + 1) / (RINGS + 1)) ** 2
            levels = np.array(list(dict.fromkeys(np.sort(finite)[(shares * len(finite)).astype(int)])))
            if problem.is_least_squares:
                for ellipse in _ellipses(values[0], values[1], heights, levels):
                    plot.curve(ellipse[0], ellipse[1], "ring")
            else:
                for level in levels:
                    plot.lines(region(values[0], values[1], heights, level), "ring")
    for index, run in enumerate(runs):
        xs, *rest = run.path[drawn_steps(run.steps + 1)][:, pair].T
        ys = rest[0] if rest else np.interp(xs, values[0], heights, np.nan, np.nan)
        plot.line(xs, ys, "route" if len(runs) == 1 else f"thin {series(index)}")
    if len(runs) == 1:
        plot.beads(xs[:BEADS], ys[:BEADS], "beads")
    plot.dots(xs[:1], ys[:1], "start")
    kind = ("valley", "contours", "slice")[min(3, len(problem.free)) - 1]
    caption = caption or page.say(f"figure.{kind}")
    return Picture(plot.svg(caption), caption)
