"""What is known of a problem's loss without descending it: its lowest point and its curvature."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gdsheet.algebra.axes import member
from gdsheet.algebra.expression import Sym
from gdsheet.algebra.program import Program, Values
from gdsheet.algebra.to_numpy import Array
from gdsheet.descent import escape
from gdsheet.methods.optimizers import Optimizer
from gdsheet.program.convergence import EXACT, LOWEST_LOSS, STEEPEST, Landmarks, escape_of
from gdsheet.program.linear import Optimum, least_squares
from gdsheet.program.problem import Problem
from gdsheet.program.verdict import STABLE_RATE, Verdict, evidence


@dataclass(frozen=True)
class Landscape:
    problem: Problem
    _verdicts: dict[str, tuple[Verdict, Program]] = field(default_factory=dict)

    @cached_property
    def _matrix(self) -> Array:
        assert self.problem.design
        return self.problem.design.matrix(self.problem.known())

    @cached_property
    def _least_squares(self) -> Optimum | None:
        design, free = self.problem.design, self.problem.free
        if design is None or self.problem.loss.link == "softmax":
            return None
        return least_squares(self._matrix, free.index(design.intercept) if design.intercept else None)

    @cached_property
    def _classifier(self) -> tuple[Array | None, Array | None]:
        """The optimum and the escape, of which at most one exists."""
        if self.problem.design is None or not self.problem.loss.link:
            return None, None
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
        return None if self.dependent else self._classifier[0]

    @property
    def is_solvable(self) -> bool:
        return self.exact is not None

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
        stretches = np.linalg.svd(self._matrix[:, :-1], compute_uv=False)
        found = (
            problem.known().of(problem.recipe.factor)
            * stretches[: len(problem.free) - len(self.dependent)] ** 2
        )
        return found if len(found) and 0 < found[-1] <= found[0] < np.inf else None

    @cached_property
    def landmarks(self) -> Landmarks:
        return Landmarks(
            optimum=self.exact is not None,
            collinear=bool(self.dependent),
            curvature=self.curvatures is not None,
            escape=bool(self.escape),
        )

    @cached_property
    def given(self) -> dict[Sym, float]:
        """The landmarks' values, for the verdict."""
        given = {escape_of(parameter): value for parameter, value in self.escape.items()}
        if self.exact is not None:
            given[LOWEST_LOSS] = self.lowest_loss
            given.update(zip((member(EXACT, p) for p in self.problem.free), self.exact.tolist(), strict=True))
        if self.curvatures is not None:
            given[STEEPEST] = float(self.curvatures[0])
        return given

    @cached_property
    def _evidence(self) -> Program:
        return evidence(self.problem, self.landmarks)

    def verdict(self, optimizer: Optimizer) -> tuple[Verdict, Program]:
        """The verdict on this optimiser's runs, and the whole program behind it."""
        if optimizer.name not in self._verdicts:
            verdict = Verdict(self.problem, optimizer, self.landmarks)
            self._verdicts[optimizer.name] = verdict, Program(verdict.equations, self._evidence)
        return self._verdicts[optimizer.name]

    def stable_rate(self, optimizer: Optimizer) -> float | None:
        """The rate above which full-batch descent diverges."""
        verdict, program = self.verdict(optimizer)
        return (
            Values(program, self.given | optimizer.constants).number(STABLE_RATE)
            if verdict.has_limit
            else None
        )
