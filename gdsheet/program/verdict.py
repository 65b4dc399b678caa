"""The verdict on a run: a list of cases, of which the first that holds is the one to print.

A case gives advice only where the run shows that following it would lower the loss.
"""

from collections.abc import Iterator
from enum import StrEnum
from functools import cached_property

from msgspec import Struct

from gdsheet.algebra.axes import total
from gdsheet.algebra.expression import UNIT, ZERO, Equation, Expr, Kind, Sym, call, substitute
from gdsheet.algebra.logic import above, all_of, any_of, at_most, cases, equal, fails, holds, is_error
from gdsheet.algebra.numerals import Numeral, power_for, significant
from gdsheet.algebra.program import Program
from gdsheet.methods.optimizers import RATE, STEP_NUMBER, Optimizer
from gdsheet.program import convergence, course, generalisation
from gdsheet.program.convergence import LOWEST_LOSS, STEEPEST, Landmarks
from gdsheet.program.course import FIRST_LOSS, LAST_STEP, NOISE
from gdsheet.program.generalisation import EARLIER_STEP
from gdsheet.program.measures import CONSTANT_LOSS, RIGHT_CHANCE, RIGHT_ROWS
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
    FEWER_STEPS = "fewer-steps"


class Outcome(Struct, frozen=True):
    status: Status
    reason: str
    advice: Advice | None = None


# By the key of the sentence, in the catalogue's table `verdict`.
OUTCOMES = {
    "uphill": Outcome(Status.DIVERGED, "uphill"),
    "undefined": Outcome(Status.DIVERGED, "undefined"),
    "no_value": Outcome(Status.DIVERGED, "undefined"),
    "overfits": Outcome(Status.NOT_CONVERGED, "overfits", Advice.FEWER_STEPS),
    "overfits_at_once": Outcome(Status.NOT_CONVERGED, "overfits"),
    "converged_overfits": Outcome(Status.CONVERGED, "overfits", Advice.FEWER_STEPS),
    "converged_overfits_at_once": Outcome(Status.CONVERGED, "overfits"),
    "lowest_point": Outcome(Status.CONVERGED, "optimum"),
    "shallow": Outcome(Status.CONVERGED, "local-minimum"),
    "saddle": Outcome(Status.NOT_CONVERGED, "saddle"),
    "bottomless": Outcome(Status.NOT_CONVERGED, "no-optimum"),
    "off_the_edge": Outcome(Status.DIVERGED, "undefined"),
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
    "twins": Outcome(Status.NOT_CONVERGED, "twins"),
    "zigzags": Outcome(Status.NOT_CONVERGED, "overshoots", Advice.SMALLER_RATE),
    "unstable": Outcome(Status.NOT_CONVERGED, "rate-too-large"),
    "test_levelled": Outcome(Status.NOT_CONVERGED, "test-levelled"),
    "crawls_below_limit": Outcome(Status.NOT_CONVERGED, "crawls", Advice.LARGER_RATE),
    "crawls": Outcome(Status.NOT_CONVERGED, "crawls", Advice.LARGER_RATE),
    "arrived": Outcome(Status.NOT_CONVERGED, "learnt"),
    "calmed": Outcome(Status.NOT_CONVERGED, "learnt"),
    "sorted": Outcome(Status.NOT_CONVERGED, "learnt"),
    "learnt": Outcome(Status.NOT_CONVERGED, "learnt"),
    "written": Outcome(Status.NOT_CONVERGED, "learnt"),
    "levelled": Outcome(Status.NOT_CONVERGED, "learnt"),
    "falling": Outcome(Status.NOT_CONVERGED, "still-falling", Advice.MORE_STEPS),
    "bounces": Outcome(Status.NOT_CONVERGED, "overshoots", Advice.SMALLER_RATE),
    "jitters": Outcome(Status.NOT_CONVERGED, "jitters"),
    "unfinished": Outcome(Status.NOT_CONVERGED, "unsettled"),
}

Cases = Iterator[tuple[str, Expr]]


class Verdict(Struct, frozen=True, dict=True):
    """Given the last step's parameters, the rate, the trails and the landmarks, `program` works out CASE."""

    problem: Problem
    optimizer: Optimizer
    landmarks: Landmarks

    @property
    def has_limit(self) -> bool:
        steady = not self.problem.batched and self.optimizer.schedule is None
        return self.landmarks.curvature and self.optimizer.stability is not None and steady

    @property
    def floor(self) -> Expr:
        """What the loss cannot fall below."""
        return ZERO

    @staticmethod
    def evidence(problem: Problem, landmarks: Landmarks) -> Program:
        """What the verdict on any optimiser's run draws on."""
        equations = [course.last_mark(problem), *convergence.equations(problem, landmarks)]
        equations += [*course.equations(ZERO), *(generalisation.equations() if problem.test_rows else ())]
        return Program(equations, problem.program)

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
        if RIGHT_ROWS in self.problem.program:
            quoted |= {"right": Numeral(RIGHT_ROWS, ZERO, ZERO), "rows": Numeral(ROWS, ZERO, ZERO)}
        if self.problem.test_rows:
            quoted["best"] = Numeral(EARLIER_STEP, ZERO, ZERO)
        return quoted

    def _certain(self) -> Cases:
        yield "uphill", above(0, RATE)
        yield "undefined", is_error(FIRST_LOSS)
        key, arrived = self._arrival()
        if self.problem.test_rows:
            overfits, improved = generalisation.overfits(self.problem), above(EARLIER_STEP, 0)
            yield "converged_overfits", all_of(arrived, overfits, improved)
            yield "converged_overfits_at_once", all_of(arrived, overfits)
            yield "overfits", all_of(overfits, improved)
            yield "overfits_at_once", overfits
        yield key, arrived
        yield from self._rose()

    def _arrival(self) -> tuple[str, Expr]:
        if self.landmarks.optimum and self.landmarks.collinear:
            return "same_predictions", convergence.predicts_as_the_optimum(self.problem)
        if self.landmarks.optimum:
            return "converged", convergence.reaches_the_optimum()
        if not convergence.is_judged_by_its_gradient(self.problem):
            return "settled", ZERO
        # Where the loss has no lowest point, the gradient fades all the same.
        unbounded = [fails(holds(test)) for _, test in self._unbounded()]
        return "settled", all_of(convergence.has_settled(self.problem), *unbounded)

    def _rose(self) -> Cases:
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
        problem = self.problem
        if problem.loss.link and problem.classes:
            right = equal(RIGHT_ROWS, ROWS)
            if len(problem.classes) == 2:  # larger weights help only the rows on their own side of ½
                right = all_of(right, equal(total(above(RIGHT_CHANCE, 0.5)), ROWS))
            yield "separable" if problem.design else "all_right", convergence.unpenalised(problem, right)
        if self.landmarks.escape:
            yield "no_optimum", convergence.unpenalised(problem, convergence.has_no_optimum())

    def _without_an_answer(self) -> Cases:
        yield from self._unbounded()
        if not self.problem.design:
            yield "stuck", all_of(convergence.is_on_a_plateau(self.problem), course.stands_still())
        if twins := convergence.has_twins(self.problem):
            yield "twins", twins

    def _on_the_way(self) -> Cases:
        falling = course.keeps_falling()
        if self.problem.batched:
            # A schedule slows a run that is far from done, which then seems to level off.
            far = any_of(course.is_far_from_done(self.floor), above(LOSS, CONSTANT_LOSS))
            if self.optimizer.schedule and self.problem.is_least_squares:
                far = any_of(far, all_of(self._has_slowed(), fails(_is_near())))
            yield "crawls", all_of(falling, far)
            yield from self._learnt()
            yield "falling", all_of(falling, course.falls_past_the_jitter())
            yield "bounces", course.has_bounced_back(self.floor)
            return
        if self.problem.settings.is_layered:
            yield self._far_down()
        if self.optimizer.is_plain:
            yield "zigzags", course.stepped_over_a_lower_point(self.floor)
        if self.has_limit:
            yield "unstable", at_most(STABLE_RATE, 1.00001 * RATE)
        if self.problem.test_rows:
            yield "test_levelled", all_of(falling, generalisation.has_stopped_gaining(self.problem))
        if self.has_limit and self.optimizer.is_plain:
            # Below a third of the limit, up to twice the rate shrinks the error faster in every direction.
            short = above(LOSS, LOWEST_LOSS + NOISE)
            yield "crawls_below_limit", all_of(above(STABLE_RATE, 3.0001 * RATE), short)
            yield "falling", falling
            return
        far = UNIT if self.optimizer.is_plain else course.is_far_from_done(self.floor)
        yield "crawls", all_of(falling, course.steps_are_timid(), far)
        yield "falling", all_of(falling, course.ends_downhill())
        yield "bounces", course.has_bounced_back(self.floor)

    def _learnt(self) -> Cases:
        """Mini-batches never settle, so they are asked only to get most of the way."""
        if not self.problem.is_least_squares:
            yield self._far_down()
            return
        if self.optimizer.schedule:
            yield "calmed", all_of(_is_near(), self._has_slowed())
        yield "arrived", _is_near()

    def _has_slowed(self) -> Expr:
        """The schedule has cut the rate to a fifth."""
        assert self.optimizer.schedule
        first, last = (substitute(self.optimizer.schedule, {STEP_NUMBER: step}) for step in (ZERO, LAST_STEP))
        return at_most(last, 0.2001 * first)

    def _far_down(self) -> tuple[str, Expr]:
        far_below = at_most(LOSS, 0.2 * CONSTANT_LOSS)
        # Where like inputs have unlike targets, as sentences do, even the lowest loss may be well above that.
        levelled = any_of(far_below, all_of(course.has_levelled_off(), at_most(LOSS, 0.9 * CONSTANT_LOSS)))
        if self.problem.dataset.sentence_length:
            return "written", levelled
        if not self.problem.batched:
            return "levelled", levelled
        return "sorted" if self.problem.classes else "learnt", far_below


# With their digits. The nudge keeps rounding from deciding a case such as half of 0.5.
_RATES = {"limit": (1.00001 * STABLE_RATE, 3), "rate": (0.50001 * STABLE_RATE, 1)}


def _is_near() -> Expr:
    return at_most(LOSS - LOWEST_LOSS, 0.05 * (CONSTANT_LOSS - LOWEST_LOSS))


def _power(name: str) -> Sym:
    return Sym(Kind.MEASURE, "power", name)
