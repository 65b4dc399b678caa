"""One whole step: from the parameters through every row to the parameters of the next."""

from collections.abc import Sequence
from typing import NamedTuple

from gdsheet.algebra.axes import at, of, stack
from gdsheet.algebra.expression import Carry, Equation, Kind, Sym
from gdsheet.methods.optimizers import CLOCK, GRADIENT, PARAMETERS, Optimizer
from gdsheet.program.recipe import Recipe


class Step(NamedTuple):
    """Given are the rows, the start, the rate and the constants."""

    carries: Sequence[Carry]
    equations: Sequence[Equation]


def unpacked(free: Sequence[Sym]) -> list[Equation]:
    return [Equation(parameter, at(PARAMETERS, place)) for place, parameter in enumerate(free)]


def slopes(recipe: Recipe) -> list[Equation]:
    """From each parameter's value to the loss and the gradient."""
    gradient = stack(of(Kind.GRADIENT, parameter) for parameter in recipe.free)
    return [
        recipe.count,
        *recipe.row,
        *map(Equation._make, recipe.totals.items()),
        Equation(GRADIENT, gradient),
    ]


def step_of(recipe: Recipe, optimizer: Optimizer) -> Step:
    return Step(
        [CLOCK, *optimizer.carries()],
        [*unpacked(recipe.free), *slopes(recipe), *optimizer.timing, *optimizer.rules()],
    )
