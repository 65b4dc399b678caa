"""What the course of a run shows about its rate and its length.

A mark is a step at which the loss over all training rows is known: every step, or with mini-batches the
first of each epoch, and the last. Heights are taken above a `floor`, which for a table is 0.
"""

from collections.abc import Iterator
from functools import cache

from gdsheet.algebra.axes import PARAMETER, at, total, trail
from gdsheet.algebra.expression import ZERO, Equation, Expr, Kind, Sym, call, wrap
from gdsheet.algebra.logic import above, all_of, any_of, at_most
from gdsheet.algebra.simplify import add, div, neg
from gdsheet.methods.optimizers import GRADIENT, PARAMETERS
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import LOSS

LAST_STEP = Sym(Kind.MEASURE, "last_step")  # which is judged; a learner may stop there early
LAST_MARK = Sym(Kind.MEASURE, "last_mark")
FINAL_MARK = Sym(Kind.MEASURE, "final_mark")  # of the whole run
FIRST_LOSS, _QUARTER, _HALF, _LATE, _PREVIOUS, NOISE, _DIP = (
    Sym(Kind.MEASURE, name)
    for name in ("first_loss", "quarter_loss", "half_loss", "late_loss", "previous_loss", "noise", "dip")
)
_STEPS = {"first": ZERO, "quarter": call("floor", LAST_MARK / 4), "last": LAST_MARK - 1}


def last_mark(problem: Problem) -> Equation:
    """Its place among the marks of a run that ends at the last step."""
    epoch = problem.steps_per_epoch
    return Equation(LAST_MARK, call("floor", div(add(LAST_STEP, epoch - 1), epoch)))


def _over(floor: Expr, loss: Expr) -> Expr:
    return add(loss, neg(floor))


def equations(floor: Expr) -> Iterator[Equation]:
    losses = trail(LOSS)
    yield Equation(FIRST_LOSS, at(losses, 0))
    for symbol, share in ((_QUARTER, 0.25), (_HALF, 0.5), (_LATE, 0.75)):
        yield Equation(symbol, at(losses, call("floor", share * LAST_MARK)))
    yield Equation(_PREVIOUS, at(losses, LAST_MARK - 1))
    yield Equation(
        NOISE, 1e-12 * (FIRST_LOSS if floor == ZERO else call("abs", FIRST_LOSS) + call("abs", floor))
    )
    for name, step in _STEPS.items():
        moved = at(trail(PARAMETERS), step + 1) - at(trail(PARAMETERS), step)
        for end, position in (("leaving", step), ("arriving", step + 1)):
            yield Equation(
                Sym(Kind.PARAMETER_MEASURE, f"{name}_{end}"), at(trail(GRADIENT), position) * moved
            )
    # The loss halfway along a step, from the heights and slopes at its ends. On a bowl that is exact.
    leaving, arriving = _slopes("quarter")
    yield Equation(_DIP, (_QUARTER + at(losses, _STEPS["quarter"] + 1)) / 2 - (arriving - leaving) / 8)


def _slopes(step: str) -> tuple[Expr, Expr]:
    """The loss's slope along one step, where it leaves and where it arrives."""
    leaving, arriving = (Sym(Kind.PARAMETER_MEASURE, f"{step}_{end}") for end in ("leaving", "arriving"))
    return total(leaving, PARAMETER), total(arriving, PARAMETER)


@cache
def stepped_over_a_lower_point(floor: Expr) -> Expr:
    """Early on, the run jumped across a point that is lower than where it ends.

    On a bowl, plain descent at half the rate ends no higher than that point, give or take 0.3^steps of the
    first loss. The last loss is convex in the rate, so every rate in between does better too.
    """
    return above(LOSS, _DIP + wrap(0.3) ** call("min", LAST_MARK, 50) * _over(floor, FIRST_LOSS) + NOISE)


@cache
def keeps_falling() -> Expr:
    return all_of(
        at_most(_QUARTER, FIRST_LOSS),
        at_most(_HALF, _QUARTER),
        at_most(_LATE, _HALF),
        above(_LATE, LOSS + NOISE),
        above(_PREVIOUS, LOSS + 0.01 * NOISE),
    )


@cache
def ends_downhill() -> Expr:
    return above(0, _slopes("last")[1])


def steepens() -> Expr:
    """The last step went downhill, and the slope at its end is no gentler."""
    leaving, arriving = _slopes("last")
    return all_of(above(0, leaving), at_most(arriving, 0.999999 * leaving))


@cache
def steps_are_timid() -> Expr:
    """Neither the first step nor the last used up much of the slope, and the loss still visibly falls."""
    (first, first_left), (last, last_left) = _slopes("first"), _slopes("last")
    visibly = above(_LATE - LOSS, 1e-6 * (FIRST_LOSS - LOSS))
    return all_of(above(0.8 * first, first_left), above(0.9 * last, last_left), above(0, last), visibly)


@cache
def is_far_from_done(floor: Expr) -> Expr:
    """The loss has hardly begun to fall, or falls at much the pace that it did before."""
    lately, earlier = _LATE - LOSS, _HALF - _LATE
    steady = all_of(
        above(lately, 0.03 * (FIRST_LOSS - LOSS)), above(lately, 0.3 * earlier), above(earlier, lately)
    )
    return any_of(above(_over(floor, LOSS), 0.8 * _over(floor, FIRST_LOSS)), steady)


def falls_past_the_jitter() -> Expr:
    return all_of(at_most(4, LAST_MARK), above(_LATE, 1.03 * LOSS))


@cache
def has_bounced_back(floor: Expr) -> Expr:
    return above(_over(floor, LOSS), 1.3 * _over(floor, call("min", _QUARTER, _HALF)) + NOISE)


def has_levelled_off() -> Expr:
    return at_most(call("abs", _LATE - LOSS), 0.01 * (FIRST_LOSS - LOSS))


def stands_still() -> Expr:
    return at_most(call("abs", _HALF - LOSS), 1e-6 * LOSS)
