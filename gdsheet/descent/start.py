"""Where descent starts."""

import math
from random import Random

from gdsheet.algebra.derivative import derivative
from gdsheet.algebra.expression import Kind, Sym, is_op, symbols
from gdsheet.algebra.functions import ACTIVATIONS
from gdsheet.algebra.simplify import number_of
from gdsheet.program.model import Model


def seeded_start(model: Model, seed: int) -> dict[Sym, float]:
    """Short decimals, so that a first step can be followed by hand."""
    random = Random(seed)
    if any(is_op(expr, *ACTIVATIONS) for symbol, expr in model.equations if symbol.kind == Kind.VALUE):
        return _network_start(model, random)
    return {parameter: round(0.1 + 0.9 * random.random(), 2) for parameter in model.parameters}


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
