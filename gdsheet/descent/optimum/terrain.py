"""What is known of a function without descending it: a place to start, its lowest point, its curvature."""

from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar

import numpy as np
from msgspec.structs import replace

from gdsheet.algebra.axes import member
from gdsheet.algebra.derivative import derivative
from gdsheet.algebra.expression import Sym, is_op, symbols, walk
from gdsheet.algebra.to_numpy import Array, evaluate
from gdsheet.descent.optimum.landscape import Landscape
from gdsheet.descent.rounding import round_down
from gdsheet.errors import InputError
from gdsheet.methods.optimizers import GRADIENT, Optimizer
from gdsheet.program.convergence import Landmarks
from gdsheet.program.function import FunctionProblem
from gdsheet.program.function_verdict import FunctionVerdict
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import LOSS
from gdsheet.program.verdict import Verdict

_STARTS = (2, 1, 3, -1, 0.5, -2, 5, 0.2, -0.5, 10, -5, 100, -100)
_GUESSES, _ROUNDS = 120, 150
_SEARCHABLE = 12  # variables


def landscape_of(problem: Problem) -> Landscape:
    return Terrain(problem) if isinstance(problem, FunctionProblem) else Landscape(problem)


def with_a_start(problem: FunctionProblem, given: Mapping[Sym, float]) -> FunctionProblem:
    """Short numbers at which every variable has a slope, or else at least the function has a value."""
    usable = []
    for stride in (1, 0):
        for first in range(len(_STARTS)):
            numbers = {
                p: _STARTS[(first + stride * n) % len(_STARTS)] for n, p in enumerate(problem.parameters)
            }
            tried = replace(problem, start={p: float(given.get(p, each)) for p, each in numbers.items()})
            values = tried.work_out(tried.start_point)
            if np.isfinite([values[LOSS], *values[GRADIENT]]).all():
                if np.abs(values[GRADIENT]).min() > 1e-3 * abs(values[LOSS]):
                    return tried
                usable.append((np.abs(values[GRADIENT]).min() / (abs(values[LOSS]) + 1e-300), tried))
    if not usable:
        raise InputError("problem.no_start")
    return max(usable, key=lambda each: each[0])[1]


class Terrain(Landscape, frozen=True, dict=True):
    """No cell changes the function, so a workbook can store all this. A frozen variable's cell does."""

    _kind_of_verdict: ClassVar[type[Verdict]] = FunctionVerdict

    @property
    def _is_fixed(self) -> bool:
        return len(self.problem.parameters) == len(self.problem.free) <= _SEARCHABLE

    def _heights(self, points: Array) -> Array:
        heights = self.problem.work_out(points.T)[LOSS] * np.ones(len(points))
        return np.where(np.isnan(heights), np.inf, heights)

    def _slopes(self, points: Array) -> Array:
        values = self.problem.work_out(points.T)
        return np.column_stack(
            [values[member(GRADIENT, p)] * np.ones(len(points)) for p in self.problem.free]
        )

    def _hessian(self, point: Array) -> Array:
        problem, values = self.problem, self.problem.work_out(point)
        gradients = [problem.recipe.totals[member(GRADIENT, parameter)] for parameter in problem.free]
        return np.array(
            [[evaluate(derivative(g, p), values.__getitem__) for p in problem.free] for g in gradients]
        )

    @cached_property
    def _ends(self) -> tuple[Array, Array]:
        """Where many seeded descents end, and how high. Each lengthens its stride while that helps."""
        random, shape = np.random.RandomState(0), (_GUESSES, len(self.problem.free))
        points = random.uniform(-1, 1, shape) * 10 ** random.uniform(0, 2, (_GUESSES, 1))
        points[0] = self.problem.start_point
        heights, strides = self._heights(points), np.full((_GUESSES, 1), 0.01)
        with np.errstate(all="ignore"):
            for _ in range(_ROUNDS):
                slopes = self._slopes(points)
                tried = points - strides * slopes / np.abs(slopes).max(axis=1, keepdims=True)
                lower = (tried_heights := self._heights(tried)) < heights
                points, heights = np.where(lower[:, None], tried, points), np.minimum(heights, tried_heights)
                strides *= np.where(lower, 2, 0.3)[:, None]
        return points, heights

    @cached_property
    def is_bottomless(self) -> bool:
        depth = self.problem.first_loss - self._ends[1].min()
        return self._is_fixed and bool(depth > 1e15 * (1 + abs(self.problem.first_loss)))

    @cached_property
    def exact(self) -> Array | None:
        """The lowest point found, if it is a true bottom. Of equals, the one that the start leads to."""
        if not self._is_fixed or self.is_bottomless:
            return None
        points, heights = self._ends
        nearest = np.argsort(np.abs(points - points[0]).sum(axis=1), kind="stable")
        low = heights[nearest] <= heights.min() + 1e-9 * (abs(heights.min()) + abs(self.problem.first_loss))
        point = points[nearest[low][0]]
        with np.errstate(all="ignore"):
            for _ in range(100):
                hessian = self._hessian(point)
                if (
                    not np.isfinite(hessian).all()
                    or np.linalg.eigvalsh(hessian)[0] <= 1e-12 * np.abs(hessian).max()
                ):
                    return None
                point = point - (step := np.linalg.solve(hessian, self._slopes(point[None])[0]))
                if np.abs(step).max() <= 1e-13 * (1 + np.abs(point).max()):
                    point = np.where(np.abs(point) < 1e-11, 0.0, point)
                    return (
                        point if self._heights(point[None])[0] <= heights[nearest[low][0]] + 1e-12 else None
                    )
        return None

    def best_point(self, last_step: Array) -> Array | None:
        return self.exact

    @property
    def floor(self) -> float:
        first = self.problem.first_loss
        lowest = float(self._ends[1].min())
        return max(lowest, first - 1e6 * (1 + abs(first)))

    @cached_property
    def curvatures(self) -> Array | None:
        """Of a bowl, whose curvature is the same everywhere."""
        problem = self.problem
        gradients = [problem.recipe.totals[member(GRADIENT, parameter)] for parameter in problem.free]
        if self.exact is None or any(symbols(derivative(g, p)) for g in gradients for p in problem.free):
            return None
        if any(is_op(node, "sign", "positive") for gradient in gradients for node in walk(gradient)):
            return None
        return np.asarray(np.linalg.eigvalsh(self._hessian(self.exact))[::-1], dtype=float)

    @cached_property
    def landmarks(self) -> Landmarks:
        return Landmarks(self.is_solvable, False, self.curvatures is not None, self.is_bottomless)

    def boldest_rate(self, optimizer: Optimizer) -> float:
        """Gentle enough to see each hop, and to stay in the valley where it starts."""
        start = self.problem.start_point
        reach = max(1.0, np.abs(start if self.exact is None else start - self.exact).max())
        if optimizer.stability is None:
            return round_down(reach / 4)
        bend = np.abs(np.nan_to_num(self._hessian(start))).sum(axis=1).max() if self._is_fixed else 0
        rate = reach / (4 * np.abs(self._slopes(start[None])).max() + 1e-100)
        return round_down(min(0.9 / bend if bend else rate, 4 * rate, 1e6))
