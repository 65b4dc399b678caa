"""Where descent starts."""

import math
from random import Random

import numpy as np

from gdsheet.algebra.derivative import derivative
from gdsheet.algebra.expression import ONE, Kind, Sym, is_op, symbols
from gdsheet.algebra.functions import ACTIVATIONS
from gdsheet.algebra.simplify import number_of
from gdsheet.program.layers import layers_of
from gdsheet.program.model import Model
from gdsheet.program.problem import Problem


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


def with_bends_spread(problem: Problem) -> dict[Sym, float]:
    """Biases that make the first layer's units bend at evenly spaced places among the rows."""
    start, layers = dict(problem.start), layers_of(problem.scaling.model)
    values = problem.work_out(problem.start_point)
    sums = layers[0].weights if layers else {}
    for place, (net, weights) in enumerate(sums.items()):
        if (bias := weights.get(ONE)) in problem.free:
            share = 0.1 + 0.8 * (place + 0.5) / len(sums)
            start[bias] = round(start[bias] - float(np.quantile(values[net], share)), 2)
    return start
