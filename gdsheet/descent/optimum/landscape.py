"""What is known of a problem's loss without descending it: its lowest point and its curvature."""

from functools import cached_property
from typing import ClassVar

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from gdsheet.algebra.axes import member
from gdsheet.algebra.expression import Expr, Sym
from gdsheet.algebra.program import Program, Values
from gdsheet.algebra.to_numpy import Array
from gdsheet.descent.optimum import escape
from gdsheet.descent.optimum.best_fit import best_fit
from gdsheet.descent.rounding import round_down
from gdsheet.methods.losses import LOSSES
from gdsheet.methods.optimizers import GRADIENT, Optimizer
from gdsheet.program.convergence import EXACT, LOWEST_LOSS, STEEPEST, Landmarks, by_least_squares, escape_of
from gdsheet.program.linear import Optimum, least_squares, stretches_of, triangle_of, with_penalty
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import FIT_LOSS, LOSS
from gdsheet.program.verdict import STABLE_RATE, Verdict


class Landscape(Struct, frozen=True, dict=True):
    problem: Problem
    _verdicts: dict[tuple[str, Expr | None], tuple[Verdict, Program]] = field(default_factory=dict)
    _kind_of_verdict: ClassVar[type[Verdict]] = Verdict

    @cached_property
    def _matrix(self) -> Array:
        assert self.problem.design
        return self.problem.design.matrix(self.problem.known())

    @cached_property
    def _least_squares(self) -> Optimum | None:
        design, free = self.problem.design, self.problem.free
        if design is None or self.problem.loss.link == "softmax":
            return None
        intercept = free.index(design.intercept) if design.intercept else None
        return least_squares(self._matrix, intercept, self.problem.stiffness)

    @cached_property
    def _classifier(self) -> tuple[Array | None, Array | None]:
        """Without a penalty: the optimum and the escape, of which at most one exists."""
        if self.problem.design is None or not self.problem.loss.link:
            return None, None
        if self.problem.loss.link == "softmax":
            return None, escape.among_classes(self.problem)
        return escape.search(*self.problem.link.contests(self._matrix, self._actual))

    @property
    def _actual(self) -> Array:
        known = self.problem.known()
        return np.array([known[target] for target in self.problem.model.targets])

    @cached_property
    def exact(self) -> Array | None:
        """The optimum in the units descended in, where it can be had without descent."""
        if self._least_squares is None:
            return None
        if self.problem.is_least_squares:
            return self._least_squares.parameters
        if self.dependent or not self.problem.loss.link:
            return None
        if self.problem.stiffness.any():
            contests = self.problem.link.contests(self._matrix, self._actual)
            return escape.penalised(*contests, self.problem.stiffness)
        return self._classifier[0]

    def best_point(self, last_step: Array) -> Array | None:
        """The optimum where it is known, or else a curve's best fit."""
        return self.exact if self.problem.design else best_fit(self.problem, last_step)

    @cached_property
    def rival(self) -> "Landscape | None":
        """Least squares on the same rows, to draw beside a loss that resists outliers."""
        problem = self.problem
        if not problem.has_a_rival:
            return None
        return Landscape(replace(problem, loss=LOSSES["mse"], settings=replace(problem.settings, l2=None)))

    @property
    def is_solvable(self) -> bool:
        """Also where a penalty of 0 leaves no optimum, since an edit to it brings one."""
        if self.exact is None and self.problem.recipe.penalised:
            return self._least_squares is not None and bool(self.escape) and not self.dependent
        return self.exact is not None

    @property
    def floor(self) -> float:
        """No loss is below this."""
        return 0.0

    @cached_property
    def lowest_loss(self) -> float:
        assert self.exact is not None
        return self.problem.loss_at(self.exact)

    @cached_property
    def escape(self) -> dict[Sym, float]:
        """By parameter in original units; empty if the loss has a lowest point, or may have."""
        problem, direction = self.problem, self._classifier[1]
        if direction is None or not problem.classes:
            return {}
        original = problem.in_original_units(direction)
        return {parameter: original[parameter.name] for parameter in problem.free}

    @cached_property
    def dependent(self) -> list[Sym]:
        """Parameters whose input is a blend of the others' inputs."""
        indices = self._least_squares.dependent if self._least_squares else []
        return [self.problem.free[index] for index in indices]

    @cached_property
    def curvatures(self) -> Array | None:
        """The eigenvalues of a least-squares loss's Hessian, steepest first, without the flat directions."""
        problem = self.problem
        if not problem.is_least_squares:
            return None
        stretches = stretches_of(with_penalty(self._matrix, problem.stiffness)[:, :-1])
        found = (
            problem.known().of(problem.recipe.factor)
            * stretches[: len(problem.free) - len(self.dependent)] ** 2
        )
        return found if len(found) and 0 < found[-1] <= found[0] < np.inf else None

    @cached_property
    def landmarks(self) -> Landmarks:
        return Landmarks(
            optimum=self.is_solvable,
            collinear=bool(self.dependent),
            curvature=self.curvatures is not None,
            escape=bool(self.escape),
        )

    @cached_property
    def given(self) -> dict[Sym, float]:
        """The landmarks' values, for the verdict and the figures."""
        given = {escape_of(parameter): value for parameter, value in self.escape.items()}
        free = self.problem.free
        if self.exact is not None:
            given[LOWEST_LOSS] = self.lowest_loss
            given.update(zip((member(EXACT, p) for p in free), self.exact.tolist(), strict=True))
        elif self.is_solvable:
            given.update((member(EXACT, parameter), np.nan) for parameter in free)
        if self.rival and self.rival.exact is not None:
            given.update(zip(map(by_least_squares, free), self.rival.exact.tolist(), strict=True))
        if self.curvatures is not None:
            given[STEEPEST] = float(self.curvatures[0])
        return given

    @cached_property
    def _evidence(self) -> Program:
        return self._kind_of_verdict.evidence(self.problem, self.landmarks)

    def verdict(self, optimizer: Optimizer) -> tuple[Verdict, Program]:
        """The verdict on this optimiser's runs, and the whole program behind it."""
        if (key := (optimizer.name, optimizer.schedule)) not in self._verdicts:
            verdict = self._kind_of_verdict(self.problem, optimizer, self.landmarks)
            self._verdicts[key] = verdict, Program(verdict.equations, self._evidence)
        return self._verdicts[key]

    def test_losses(self, points: Array) -> Array:
        """At each of many points."""
        problem = self.problem
        if not problem.is_least_squares:
            return problem.losses_at(points, problem.test_rows, FIT_LOSS)
        triangle, factor = self._test_rows
        with np.errstate(all="ignore"):
            misses = points @ triangle[:, :-1].T - triangle[:, -1]
            return np.asarray(factor / 2 * np.sum(misses * misses, axis=1))

    @cached_property
    def _test_rows(self) -> tuple[Array, Array]:
        """Boiled down to a row per parameter, and the factor on their squares."""
        assert self.problem.design
        known = self.problem.known(self.problem.test_rows)
        return triangle_of(self.problem.design.matrix(known)), known.of(self.problem.recipe.factor)

    def boldest_rate(self, optimizer: Optimizer) -> float:
        """Where the search for a rate begins."""
        if limit := self.stable_rate(optimizer):
            return round_down(0.9 * limit)
        if self.problem.settings.is_layered and not optimizer.stability:
            return 0.05  # Its weights start below 1. A bolder step may land well, but kills units on the way.
        values = self.problem.work_out(self.problem.start_point)
        gradient = values[GRADIENT]
        # The rate at which one step along the tangent would reach a loss of 0.
        with np.errstate(all="ignore"):
            reach = values[LOSS] / (gradient @ gradient if optimizer.stability else np.abs(gradient).sum())
        return round_down(50 * float(reach) if 1e-280 < reach < 1e280 else 1)

    def stable_rate(self, optimizer: Optimizer) -> float | None:
        """The rate above which full-batch descent diverges."""
        verdict, program = self.verdict(optimizer)
        return (
            Values(program, self.given | optimizer.constants).number(STABLE_RATE)
            if verdict.has_limit
            else None
        )
