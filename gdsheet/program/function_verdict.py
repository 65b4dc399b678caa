"""The verdict on the descent of a function. Unlike a table's loss, it may be negative or have no bottom."""

from collections.abc import Iterator

from gdsheet.algebra.axes import PARAMETER, at, least, member, stack, total, trail
from gdsheet.algebra.derivative import derivative
from gdsheet.algebra.expression import Equation, Expr, Kind, Sym, call, substitute
from gdsheet.algebra.logic import above, all_of, any_of, at_most, fails, holds, if_error, is_error, when
from gdsheet.algebra.program import Program
from gdsheet.algebra.simplify import add
from gdsheet.methods.optimizers import GRADIENT, PARAMETERS, RATE
from gdsheet.program import course
from gdsheet.program.convergence import EXACT, LOWEST_LOSS, Landmarks, every
from gdsheet.program.course import FIRST_LOSS, LAST_MARK, NOISE
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import LOSS
from gdsheet.program.verdict import Cases, Verdict

_FLOOR, _SIZE, _NEARBY = (Sym(Kind.MEASURE, name) for name in ("floor", "size", "nearby"))
_BEGAN, _SLOPE, _BEND, _BEST, _IS_FLAT, _IS_CLOSE = (
    Sym(Kind.PARAMETER_MEASURE, name) for name in ("began", "pull", "bend", "best", "is_flat", "is_close")
)


class FunctionVerdict(Verdict, frozen=True):
    """The landmark `optimum` is the lowest point that a search found; `escape` says that there is none."""

    @property
    def floor(self) -> Expr:
        return _FLOOR

    @staticmethod
    def evidence(problem: Problem, landmarks: Landmarks) -> Program:
        floor = Equation(_FLOOR, least(trail(LOSS), LAST_MARK))
        shape = _shape(problem, landmarks)
        return Program([course.last_mark(problem), floor, *course.equations(_FLOOR), *shape], problem.program)

    def _certain(self) -> Cases:
        yield "uphill", above(0, RATE)
        yield "no_value", is_error(FIRST_LOSS)
        if self.landmarks.optimum:
            yield "lowest_point", every(_IS_CLOSE)
        yield "saddle", all_of(every(_IS_FLAT), above(LOSS - NOISE, _NEARBY), fails(holds(self._plunged)))
        flat = all_of(every(_IS_FLAT), fails(holds(self._plunged)))
        if self.landmarks.optimum:
            yield (
                "shallow",
                all_of(flat, above(LOSS, LOWEST_LOSS + 1e-6 * (FIRST_LOSS - LOWEST_LOSS) + NOISE)),
            )
        yield "shallow" if self.landmarks.escape else "settled", flat
        if self.landmarks.escape:
            yield "bottomless", any_of(holds(self._plunged), holds(course.steepens()))
        yield "off_the_edge", all_of(is_error(LOSS), above(FIRST_LOSS - NOISE, _FLOOR), self._fell_to_the_end)
        yield from self._rose()

    @property
    def _plunged(self) -> Expr:
        return above(FIRST_LOSS - _FLOOR, 1e9 * (1 + call("abs", FIRST_LOSS)))

    @property
    def _fell_to_the_end(self) -> Expr:
        """Its first step led down, so it did not simply overshoot ever further."""
        return at_most(at(trail(LOSS), 1), FIRST_LOSS)

    @property
    def _ceiling(self) -> Expr:
        return FIRST_LOSS + NOISE

    def _without_an_answer(self) -> Cases:
        yield from ()


def _shape(problem: Problem, landmarks: Landmarks) -> Iterator[Equation]:
    """The function's shape around the last step."""
    free, totals = problem.free, problem.recipe.totals
    gradients = [totals[member(GRADIENT, parameter)] for parameter in free]
    yield Equation(PARAMETERS, stack(free))
    yield Equation(_BEGAN, at(trail(PARAMETERS), 0))
    size = total(call("abs", PARAMETERS) + call("abs", _BEGAN), PARAMETER)
    yield Equation(_SIZE, when(above(size, 0), size, 1))
    yield Equation(_SLOPE, stack(gradients))
    yield Equation(_BEND, stack(if_error(derivative(g, p), 0) for g, p in zip(gradients, free, strict=True)))
    # Slope over bend is how far off the flat point lies.
    yield Equation(_IS_FLAT, holds(at_most(call("abs", _SLOPE), 1e-6 * _SIZE * call("abs", _BEND))))
    yield Equation(_NEARBY, call("min", *(if_error(each, LOSS) for each in _probes(problem))))
    if landmarks.optimum:
        yield Equation(_BEST, stack(member(EXACT, parameter) for parameter in free))
        allowed = 0.001 * call("max", call("abs", _BEST), call("min", 1, _SIZE))
        yield Equation(_IS_CLOSE, holds(at_most(call("abs", PARAMETERS - _BEST), allowed)))


def _probes(problem: Problem) -> Iterator[Expr]:
    """The function a little way along each variable, and along the diagonals, where x·y has its saddle."""
    free = problem.free
    directions = [{parameter: 1} for parameter in free[:12]]
    if len(free) > 1:
        directions += [{free[0]: 1, free[1]: sign} for sign in (1, -1)]
    for direction in directions:
        for reach in (1e-4, -1e-4):
            moved = {p: add(p, sign * reach * _SIZE) for p, sign in direction.items()}
            yield substitute(problem.recipe.objective, moved)
