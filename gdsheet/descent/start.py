"""Where descent starts."""

import math
from collections.abc import Callable, Mapping
from random import Random

from gdsheet.algebra.derivative import derivative
from gdsheet.algebra.expression import Kind, Sym, is_op, symbols
from gdsheet.algebra.functions import ACTIVATIONS
from gdsheet.algebra.simplify import number_of
from gdsheet.descent.model import Model


def seeded_start(
    model: Model, seed: int, given: Mapping[Sym, float], loss_at: Callable[[Mapping[Sym, float]], float]
) -> dict[Sym, float]:
    """Short decimals, so that a first step can be followed by hand."""
    random = Random(seed)
    if any(is_op(expr, *ACTIVATIONS) for symbol, expr in model.equations if symbol.kind == Kind.VALUE):
        return _network_start(model, random) | dict(given)
    # A curve such as exp(b*x) overflows for some sizes of b and is flat for others, so try a few.
    drawn = {parameter: round(0.1 + 0.9 * random.random(), 2) for parameter in model.parameters}
    starts = [
        {p: round(value * size, 6) for p, value in drawn.items()} | dict(given)
        for size in (1, 0.1, 0.01, 0.001)
    ]
    losses = [loss if math.isfinite(loss := loss_at(start)) else math.inf for start in starts]
    return next(start for start, loss in zip(starts, losses, strict=True) if loss <= 100 * min(losses))


def _network_start(model: Model, random: Random) -> dict[Sym, float]:
    """He's uniform weights, and small positive biases that keep ReLUs alive."""
    start: dict[Sym, float] = {}
    for _, expr in model.equations:
        parameters = [used for used in symbols(expr) if used.kind == Kind.PARAMETER]
        weights = [parameter for parameter in parameters if number_of(derivative(expr, parameter)) is None]
        reach = math.sqrt(6 / max(1, len(weights)))
        for parameter in parameters:
            low, high = (-reach, reach) if parameter in weights else (0.05, 0.3)
            start.setdefault(parameter, round(low + (high - low) * random.random(), 2) or 0.01)
    return start
