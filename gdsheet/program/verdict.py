"""The verdict on a run: a list of cases, of which the first that holds is the one to print.

A case gives advice only where the run shows that following it would lower the loss.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from gdsheet.algebra.expression import UNIT, ZERO, Equation, Expr, Kind, Sym, call
from gdsheet.algebra.logic import above, all_of, at_most, cases, equal, fails, holds, is_error
from gdsheet.algebra.numerals import Numeral, power_for, significant
from gdsheet.algebra.program import Program
from gdsheet.methods.optimizers import RATE, Optimizer
from gdsheet.program import convergence, course
from gdsheet.program.convergence import LOWEST_LOSS, STEEPEST, Landmarks
from gdsheet.program.course import FIRST_LOSS, NOISE
from gdsheet.program.measures import CONSTANT_LOSS, RIGHT_ROWS
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import LOSS, ROWS

CASE = Sym(Kind.MEASURE, "case")  # the number, from 1, of the first case that holds
STABLE_RATE = Sym(Kind.MEASURE, "stable_rate")


class Status(StrEnum):
    CONVERGED = "converged"
    NOT_CONVERGED = "not-converged"
    DIVERGED = "diverged"


class Advice(StrEnum):
    LARGER_RATE = "larger-rate"
    SMALLER_RATE = "smaller-rate"
    MORE_STEPS = "more-steps"


class Outcome(NamedTuple):
    status: Status
    reason: str
    advice: Advice | None = None


# By the key of the sentence, in the catalogue's table `verdict`.
OUTCOMES = {
    "uphill": Outcome(Status.DIVERGED, "uphill"),
    "undefined": Outcome(Status.DIVERGED, "undefined"),
    "converged": Outcome(Status.CONVERGED, "optimum"),
    "same_predictions": Outcome(Status.CONVERGED, "optimum"),
    "settled": Outcome(Status.CONVERGED, "settled"),
    "past_limit": Outcome(Status.DIVERGED, "rate-too-large", Advice.SMALLER_RATE),
    "swung_up": Outcome(Status.DIVERGED, "overshoots", Advice.SMALLER_RATE),
    "diverged": Outcome(Status.DIVERGED, "rate-too-large", Advice.SMALLER_RATE),
    "separable": Outcome(Status.NOT_CONVERGED, "no-optimum"),
    "all_right": Outcome(Status.NOT_CONVERGED, "no-optimum"),
    "no_optimum": Outcome(Status.NOT_CONVERGED, "no-optimum"),
    "stuck": Outcome(Status.NOT_CONVERGED, "plateau"),
    "zigzags": Outcome(Status.NOT_CONVERGED, "overshoots", Advice.SMALLER_RATE),
    "unstable": Outcome(Status.NOT_CONVERGED, "rate-too-large"),
    "crawls_below_limit": Outcome(Status.NOT_CONVERGED, "crawls", Advice.LARGER_RATE),
    "crawls": Outcome(Status.NOT_CONVERGED, "crawls", Advice.LARGER_RATE),
    "arrived": Outcome(Status.NOT_CONVERGED, "learnt"),
    "sorted": Outcome(Status.NOT_CONVERGED, "learnt"),
    "learnt": Outcome(Status.NOT_CONVERGED, "learnt"),
    "falling": Outcome(Status.NOT_CONVERGED, "still-falling", Advice.MORE_STEPS),
    "bounces": Outcome(Status.NOT_CONVERGED, "overshoots", Advice.SMALLER_RATE),
    "jitters": Outcome(Status.NOT_CONVERGED, "jitters"),
    "unfinished": Outcome(Status.NOT_CONVERGED, "unsettled"),
}

Cases = Iterator[tuple[str, Expr]]


@dataclass(frozen=True)
class Verdict:
    """Given the last step's parameters, the rate, the trails and the landmarks, `program` works out CASE."""

    problem: Problem
    optimizer: Optimizer
    landmarks: Landmarks

    @property
    def has_limit(self) -> bool:
        return self.landmarks.curvature and self.optimizer.stability is not None and not self.problem.batched

    @cached_property
    def tests(self) -> dict[str, Expr]:
        return dict([*self._certain(), *self._without_an_answer(), *self._on_the_way()])

    @property
    def keys(self) -> list[str]:
        """The last case needs no test."""
        return [*self.tests, "jitters" if self.problem.batched else "unfinished"]

    @staticmethod
    def test(key: str) -> Sym:
        return Sym(Kind.MEASURE, "test", key)

    @cached_property
    def equations(self) -> list[Equation]:
        """Those that depend on the optimiser. They follow `evidence`."""
        equations = []
        if self.has_limit:
            assert self.optimizer.stability
            equations.append(Equation(STABLE_RATE, self.optimizer.stability / STEEPEST))
            equations += [Equation(_power(name), power_for(value)) for name, (value, _) in _RATES.items()]
        equations += [Equation(self.test(key), holds(test)) for key, test in self.tests.items()]
        numbered = [(self.test(key), number) for number, key in enumerate(self.tests, 1)]
        return [*equations, Equation(CASE, cases(numbered, len(self.keys)))]

    @cached_property
    def numerals(self) -> dict[str, Numeral]:
        """The numbers that a sentence may quote as «name»."""
        quoted: dict[str, Numeral] = {}
        if self.has_limit:
            quoted |= {
                n: significant(value, value, _power(n), digits) for n, (value, digits) in _RATES.items()
            }
        if self.problem.classes:
            quoted |= {"right": Numeral(RIGHT_ROWS, ZERO, ZERO), "rows": Numeral(ROWS, ZERO, ZERO)}
        return quoted

    def _certain(self) -> Cases:
        problem, landmarks = self.problem, self.landmarks
        yield "uphill", above(0, RATE)
        yield "undefined", is_error(FIRST_LOSS)
        if landmarks.optimum and landmarks.collinear:
            yield "same_predictions", convergence.predicts_as_the_optimum(problem)
        elif landmarks.optimum:
            yield "converged", convergence.reaches_the_optimum()
        else:
            # Where the loss has no lowest point, the gradient fades all the same.
            unbounded = [fails(holds(test)) for _, test in self._unbounded()]
            yield "settled", all_of(convergence.has_settled(problem), *unbounded)
        rose = fails(holds(at_most(LOSS, self._ceiling)))
        if self.has_limit:
            yield "past_limit", all_of(rose, above(RATE, STABLE_RATE))
        yield "swung_up" if self.has_limit else "diverged", rose

    @property
    def _ceiling(self) -> Expr:
        """From a good start, a descent that jitters by its nature is bound to end a little higher."""
        ceiling = 1.000000001 * FIRST_LOSS
        if self.optimizer.stability is not None and not self.problem.batched:
            return ceiling
        return call("max", ceiling, CONSTANT_LOSS, 1.5 * LOWEST_LOSS if self.problem.is_least_squares else 0)

    def _unbounded(self) -> Cases:
        if self.problem.loss.link and self.problem.classes:
            yield "separable" if self.problem.design else "all_right", equal(RIGHT_ROWS, ROWS)
        if self.landmarks.escape:
            yield "no_optimum", convergence.has_no_optimum()

    def _without_an_answer(self) -> Cases:
        yield from self._unbounded()
        if not self.problem.design:
            yield "stuck", all_of(convergence.is_on_a_plateau(self.problem), course.stands_still())

    def _on_the_way(self) -> Cases:
        falling = course.keeps_falling()
        if self.problem.batched:
            yield "crawls", all_of(falling, course.is_far_from_done())
            yield self._learnt()
            yield "falling", all_of(falling, course.falls_past_the_jitter())
            yield "bounces", course.has_bounced_back()
            return
        if self.optimizer.is_plain:
            yield "zigzags", course.stepped_over_a_lower_point()
        if self.has_limit:
            yield "unstable", at_most(STABLE_RATE, 1.00001 * RATE)
        if self.has_limit and self.optimizer.is_plain:
            # Below a third of the limit, up to twice the rate shrinks the error faster in every direction.
            short = above(LOSS, LOWEST_LOSS + NOISE)
            yield "crawls_below_limit", all_of(above(STABLE_RATE, 3.0001 * RATE), short)
            yield "falling", falling
            return
        far = UNIT if self.optimizer.is_plain else course.is_far_from_done()
        yield "crawls", all_of(falling, course.steps_are_timid(), far)
        yield "falling", all_of(falling, course.ends_downhill())
        yield "bounces", course.has_bounced_back()

    def _learnt(self) -> tuple[str, Expr]:
        """Mini-batches never settle, so they are asked only to get most of the way."""
        if self.problem.is_least_squares:
            return "arrived", at_most(LOSS - LOWEST_LOSS, 0.05 * (CONSTANT_LOSS - LOWEST_LOSS))
        return "sorted" if self.problem.classes else "learnt", at_most(LOSS, 0.2 * CONSTANT_LOSS)


def evidence(problem: Problem, landmarks: Landmarks) -> Program:
    """What the verdict on any optimiser's run draws on."""
    return Program([*convergence.equations(problem, landmarks), *course.equations()], problem.program)


# With their digits. The nudge keeps rounding from deciding a case such as half of 0.5.
_RATES = {"limit": (1.00001 * STABLE_RATE, 3), "rate": (0.50001 * STABLE_RATE, 1)}


def _power(name: str) -> Sym:
    return Sym(Kind.MEASURE, "power", name)
