"""Where a problem's answer lies, and whether a point has reached it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np

from gdsheet.algebra.expression import ONE, Expr, Kind, Sym
from gdsheet.algebra.to_numpy import Array, evaluate
from gdsheet.descent import criteria
from gdsheet.descent.dataset import Indices
from gdsheet.descent.linear import Optimum, least_squares, logistic_optimum
from gdsheet.descent.problem import Problem, Values
from gdsheet.descent.recipe import LOSS, ROW_LOSS, ROWS
from gdsheet.methods.optimizers import Optimizer


class Status(StrEnum):
    CONVERGED = "converged"
    NOT_CONVERGED = "not-converged"
    DIVERGED = "diverged"


@dataclass(frozen=True)
class Judge:
    problem: Problem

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
    def _logistic(self) -> tuple[Array | None, bool]:
        problem = self.problem
        if problem.design is None or problem.loss.link != "sigmoid":
            return None, False
        kept = [index for index, parameter in enumerate(problem.free) if parameter not in self.dependent]
        actual = np.concatenate([problem.known()[target] for target in problem.model.targets])
        found, separable = logistic_optimum(self._matrix[:, kept], actual - self._matrix[:, -1], actual)
        return (None if self.dependent else found), separable

    @cached_property
    def exact(self) -> Array | None:
        """The optimum in the units descended in, where it can be had without descent."""
        if self._least_squares and self.problem.is_least_squares:
            return self._least_squares.parameters
        return self._logistic[0]

    @cached_property
    def exact_loss(self) -> float:
        return self.loss_at(self.exact)

    @cached_property
    def first_loss(self) -> float:
        return self.loss_at(self.problem.start_point)

    @cached_property
    def dependent(self) -> list[Sym]:
        """Parameters whose input is a blend of the others' inputs."""
        return (
            [self.problem.free[index] for index in self._least_squares.dependent]
            if self._least_squares
            else []
        )

    @cached_property
    def curvatures(self) -> Array | None:
        """The eigenvalues of a least-squares loss's Hessian, steepest first, without the flat directions."""
        if not self.problem.is_least_squares:
            return None
        stretches = np.linalg.svd(self._matrix[:, :-1], compute_uv=False)
        stretches = stretches[: len(self.problem.free) - len(self.dependent)]
        sums = {ONE: stretches**2, ROWS: self.problem.rows}
        found: Array = evaluate(self.problem.recipe.gradient_of(ONE), sums.__getitem__)
        return found if len(found) and 0 < found[-1] <= found[0] < np.inf else None

    def stable_rate(self, optimizer: Optimizer) -> float | None:
        """The rate above which full-batch descent diverges."""
        if self.curvatures is None or optimizer.stability is None or self.problem.batched:
            return None
        return float(evaluate(optimizer.stability, optimizer.constants.__getitem__) / self.curvatures[0])

    def loss_at(self, point: Any) -> float:
        return float(self.problem.work_out(point)[LOSS])

    def classified(self, point: Array, rows: Any = None) -> tuple[Indices, Indices]:
        """Each row's actual and predicted class."""
        values = self.problem.work_out(point, rows)
        model = self.problem.model
        actual = np.array([values[symbol] for symbol in model.targets])
        scores = np.array([values[symbol] * values[ONE] for symbol in model.scores])
        if len(actual) == 1:
            actual, scores = np.vstack([1 - actual, actual]), np.vstack([np.zeros_like(scores), scores])
        return actual.argmax(axis=0), np.where(np.isfinite(scores).all(axis=0), scores.argmax(axis=0), -1)

    def accuracy(self, point: Array, rows: Any = None) -> float | None:
        return float(np.mean(np.equal(*self.classified(point, rows)))) if self.problem.classes else None

    def separable(self, point: Array) -> bool:
        """Whether some parameters get every row right, so that larger ones always do better still."""
        return bool(self.problem.loss.link) and (self._logistic[1] or self.accuracy(point) == 1)

    def status(self, point: Array) -> Status:
        values = self.problem.work_out(point, gradient=self.exact is None)
        if np.isfinite(values[LOSS]) and self._converged(point, values):
            return Status.CONVERGED
        settled = _passes(criteria.no_worse, values[LOSS], self.first_loss)
        return Status.NOT_CONVERGED if settled else Status.DIVERGED

    def _converged(self, point: Array, values: Values) -> bool:
        problem = self.problem
        if problem.is_least_squares and self.dependent:
            return _passes(criteria.same_predictions, values[LOSS], self.exact_loss, *self.baseline_losses)
        if self.exact is not None:
            found, exact = problem.in_original_units(point), problem.in_original_units(self.exact)
            return _passes(criteria.near_exact, found, exact, *self._sizes)
        if self.separable(point):
            return False
        if not problem.loss.link and _passes(criteria.perfect_fit, values[LOSS], *self.baseline_losses):
            return True
        return _passes(criteria.pulls_cancel, *self._term_sums(values)) and not self.stuck(point)

    def _term_sums(self, values: Values) -> tuple[Array, Array]:
        """Each gradient's Σ term and Σ |term|."""
        terms = np.array([values[term] * values[ONE] for term, _ in self.problem.recipe.terms])
        with np.errstate(all="ignore"):
            return terms.sum(axis=1), np.abs(terms).sum(axis=1)

    def stuck(self, point: Array) -> bool:
        """Whether a non-linear model is on a plateau. A network may have idle units, but a curve may not."""
        if self.problem.design:
            return False
        values = self.problem.work_out(point, gradient=True)
        if not _passes(criteria.beats_a_constant, values[LOSS], self._constant_loss):
            return True
        sizes, total = self._term_sums(values)[1], values[ROW_LOSS].sum()
        return self.problem.is_curve and not _passes(criteria.has_a_say, point, sizes, total)

    @cached_property
    def _constant_loss(self) -> float:
        problem = self.problem
        if not problem.loss.link:
            return self.baseline_losses[0]
        shares = {target: problem.known()[target].mean() for target in problem.model.targets}
        return float(evaluate(criteria.entropy(*class_shares(problem, list(shares))), shares.__getitem__))

    @cached_property
    def _sizes(self) -> tuple[Array, float]:
        """The RMS of each parameter's input in original units, and of the target."""
        assert self.problem.original_design
        known = self.problem.known()
        inputs = self.problem.original_design.matrix(known)[:, :-1]
        targets = np.array([known[target] for target in self.problem.model.targets])
        return np.sqrt(np.mean(inputs**2, axis=0)), float(np.sqrt(np.mean(targets**2)))

    @cached_property
    def baseline_losses(self) -> tuple[float, float]:
        """The loss of predicting each target's mean, and of predicting 0."""
        problem = self.problem
        targets = np.array([problem.known()[target] for target in problem.model.targets])
        sums = np.array([np.sum((targets.T - targets.mean(axis=1)) ** 2), np.sum(targets**2)])
        spread, size = evaluate(
            problem.recipe.loss_of_squares(ONE), {ONE: sums, ROWS: problem.rows}.__getitem__
        )
        return spread, size


def class_shares(problem: Problem, means: Sequence[Expr]) -> list[Expr]:
    """Every class's share of the rows, given the mean of each target column."""
    return [*means, *(1 - mean for mean in means if problem.loss.link == "sigmoid")]


def _passes(test: Callable[..., criteria.Test], *values: Any) -> bool:
    given = {Sym(Kind.VALUE, str(index)): value for index, value in enumerate(values)}
    error, allowed = (evaluate(side, given.__getitem__) for side in test(*given))
    return bool(np.all(error <= allowed))
