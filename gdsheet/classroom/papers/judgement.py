"""The one question that filling in the table does not answer: which of three rates is the largest safe one.

The rates lie around the student's own limit, so the answer is as often the smallest as the largest.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from gdsheet.algebra.axes import of
from gdsheet.algebra.expression import Kind, Sym
from gdsheet.algebra.to_numpy import Array
from gdsheet.classroom.papers.outline import Outline
from gdsheet.classroom.papers.paper import Spot

JUDGEMENT = Spot(Kind.MEASURE, "judgement")
RATES = [Spot(Kind.MEASURE, "rate", row=number) for number in (1, 2, 3)]
# These are given numbers of the key alone: no sheet or table has a place for them.
LOSSES = [Spot(Kind.MEASURE, "loss", row=rate.row) for rate in RATES]
CHOICE = Spot(Kind.MEASURE, "choice")
GIVENS = [*RATES, *LOSSES, CHOICE]

_ROUND_RATES = np.array(
    [float(f"{digit}e{power}") for power in (-300, *range(-40, 2)) for digit in (1, 2, 5)]
)
_CLEAR = 0.03  # a change in the loss that rounding cannot hide


def losses_after_a_step(outline: Outline, values: Mapping[Sym, Array], rates: Array = _ROUND_RATES) -> Array:
    """For each set of numbers in `values`, the loss after a plain step at each rate, along a last axis."""
    point = {
        p: values[Spot.of(p)] - np.multiply.outer(rates, values[Spot.of(of(Kind.GRADIENT, p))])
        for p in outline.problem.free
    }
    return np.moveaxis(outline.loss_at(point, values), 0, -1)


def can_overshoot(outline: Outline, values: Mapping[Sym, Array], start: Array) -> NDArray[np.bool_]:
    """Where no rate does, the largest is always the answer."""
    return losses_after_a_step(outline, values, _ROUND_RATES[-2:-1])[..., 0] > start * (1 + _CLEAR)


def question_numbers(start: float, losses: Array, random: np.random.RandomState) -> list[float]:
    """One for each of GIVENS, from one student's loss at the start and their line of losses."""
    overshoots = np.flatnonzero(np.isfinite(losses) & (losses > start * (1 + _CLEAR)))
    limit = overshoots[0] if len(overshoots) else len(losses)
    lowers = np.flatnonzero(losses[:limit] < start * (1 - _CLEAR))
    # Where classes can be told apart the loss may fall for ever, and huge rates would look absurd.
    settled = np.flatnonzero(losses[:limit] < start * _CLEAR)
    if len(settled) and not len(overshoots):
        largest = settled[0]
    else:
        largest = lowers[-1] if len(lowers) else np.nanargmin(losses[:limit])
    safe = np.flatnonzero(losses[: max(largest + 1, len(RATES))] <= start * (1 + 1e-12))
    too_large = overshoots[: random.randint(len(RATES))]
    chosen = random.permutation([*safe[len(too_large) - len(RATES) :], *too_large])
    return [*_ROUND_RATES[chosen].tolist(), *losses[chosen].tolist(), chosen.tolist().index(safe[-1]) + 1.0]
