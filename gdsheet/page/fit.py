"""The model's predictions beside the data."""

from enum import StrEnum, auto

import numpy as np

from gdsheet.algebra.expression import ONE, Sym
from gdsheet.algebra.to_numpy import Array, solve
from gdsheet.descent.problem import Problem
from gdsheet.page.blocks import Figure
from gdsheet.page.lesson import Lesson
from gdsheet.page.plot import MOST_POINTS, Axis, Plot, series, swatch
from gdsheet.page.surface import region

STICKS = 40  # with more rows than this, the residuals' sticks would hide the points


class View(StrEnum):
    CURVE = auto()  # one input and one output
    BOUNDARY = auto()  # classes over two inputs
    CHANCES = auto()  # the probability that each row's own class gets
    VERSUS = auto()  # predicted against actual


class Fit:
    """What to draw, on which axes, for which rows. The playground draws the same, live."""

    def __init__(self, lesson: Lesson) -> None:
        self.say, words = lesson.say, lesson.catalogue
        self.problem = problem = lesson.sandbox.problem
        self.rows = np.linspace(0, problem.rows - 1, min(problem.rows, MOST_POINTS)).astype(int)
        inputs, targets = problem.original.inputs, problem.original.targets
        known = problem.known(self.rows)
        self.actual = np.array([known[target] for target in targets])
        self.groups = _as_classes(self.actual).argmax(axis=0) * bool(problem.classes)
        self.names = list(problem.classes or [target.name for target in targets][: 99 * (len(targets) > 1)])
        spans = [Axis.around(symbol.name, known[symbol], margin=0.12) for symbol in inputs[:2]]
        # The first predictions are framed too, unless that would squash the data.
        self.first = first = _outputs(
            problem, problem.start_point, [known[s] for s in inputs], len(self.rows)
        )
        nearby = first[np.abs(first - self.actual.mean()) < 1.5 * np.ptp(self.actual)]
        if len(inputs) == len(targets) == 1:
            self.view = View.CURVE
            self.axes = [spans[0], Axis.around(targets[0].name, self.actual, nearby, margin=0.12)]
        elif problem.classes and len(inputs) == 2:
            self.view, self.axes = View.BOUNDARY, spans
        elif problem.classes:
            order = np.argsort(self.groups, kind="stable")
            self.view, self.rows, self.groups = View.CHANCES, self.rows[order], self.groups[order]
            rows = Axis(words("page.axis.rows"), 0, len(order) + 1, whole=True)
            self.axes = [rows, Axis(words("page.axis.chance"), -0.05, 1.05)]
        else:
            self.view = View.VERSUS
            self.axes = [
                Axis.around(words(key), self.actual, nearby, margin=0.1)
                for key in ("page.axis.actual", "page.axis.prediction")
            ]

    def figure(self, point: Array) -> Figure:
        problem = self.problem
        known = problem.known(self.rows)
        inputs = [known[symbol] for symbol in problem.original.inputs]
        predicted = _outputs(problem, point, inputs, len(self.rows))
        plot = Plot(self.axes[0], self._widened(predicted))
        xs, ys = (np.linspace(axis.low, axis.high, 61) for axis in self.axes)
        groups = self.groups
        if self.view == View.CURVE:
            across, up = inputs[0], self.actual[0]
            self._sticks(plot, across, up, predicted[0])
            plot.line(xs, _outputs(problem, point, [xs], len(xs))[0], "model")
        elif self.view == View.BOUNDARY:
            across, up = inputs
            self._regions(plot, point, xs, ys)
        elif self.view == View.CHANCES:
            across = np.arange(1, len(groups) + 1)
            up = _as_classes(predicted)[groups, across - 1]
        else:
            across, up = self.actual.ravel(), predicted.ravel()
            groups = np.repeat(np.arange(len(predicted)), len(self.rows))
            self._sticks(plot, across, across, up)
            plot.line(xs[[0, -1]], xs[[0, -1]], "guide")
        for group in sorted(set(groups.tolist())):
            plot.dots(across[groups == group], up[groups == group], self.style(group), group)
        caption = self.say(f"figure.{self.view}")
        legend = [(swatch(self.style(group), group), name) for group, name in enumerate(self.names)]
        return Figure(plot.svg(caption), caption, legend)

    def _widened(self, predicted: Array) -> Axis:
        """The upright axis, stretched to take in the predictions, but never past where they started."""
        axis = self.axes[1]
        reached = predicted.clip(self.first.min(), self.first.max())
        if self.view in (View.CURVE, View.VERSUS) and np.any((reached < axis.low) | (reached > axis.high)):
            return Axis.around(axis.label, [axis.low, axis.high], reached)
        return axis

    def style(self, group: int) -> str:
        return series(group) if self.names else "data"

    def _sticks(self, plot: Plot, xs: Array, starts: Array, ends: Array) -> None:
        if len(xs) <= STICKS:
            plot.lines((([x, x], pair) for x, *pair in zip(xs, starts, ends, strict=True)), "line stick")

    def _regions(self, plot: Plot, point: Array, xs: Array, ys: Array) -> None:
        grid = [values.ravel() for values in np.meshgrid(xs, ys, indexing="ij")]
        chances = _as_classes(_outputs(self.problem, point, grid, len(grid[0])))
        with np.errstate(all="ignore"):
            # Logarithms keep the border straight where the probabilities saturate.
            logs = np.log(np.maximum(chances, 1e-300)).reshape(-1, len(xs), len(ys))
        for group, own in enumerate(logs):
            behind = np.delete(logs, group, axis=0).max(axis=0) - own
            plot.lines(region(xs, ys, behind, 0), f"region {series(group)}")


def _outputs(problem: Problem, point: Array, inputs: list[Array], count: int) -> Array:
    raw: dict[Sym, Array] = dict(zip(problem.original.inputs, inputs, strict=True))
    known = problem.scaled(raw) | dict(zip(problem.free, point, strict=True)) | {ONE: 1.0}
    values = solve(problem.recipe.forward, known)
    return np.array([np.broadcast_to(values[symbol], count) for symbol in problem.model.predictions])


def _as_classes(outputs: Array) -> Array:
    """A lone output is the chance of the second of two classes."""
    return np.vstack([1 - outputs, outputs]) if len(outputs) == 1 else outputs
