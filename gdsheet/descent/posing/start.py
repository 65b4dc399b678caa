"""Where descent starts."""

import math
from collections.abc import Mapping
from random import Random

import numpy as np
from msgspec.structs import replace

from gdsheet.algebra.derivative import derivative
from gdsheet.algebra.expression import ONE, Kind, Sym, is_op, symbols
from gdsheet.algebra.functions import ACTIVATIONS
from gdsheet.algebra.simplify import number_of
from gdsheet.algebra.to_numpy import Array
from gdsheet.descent.engine import Engine
from gdsheet.methods.optimizers import OPTIMIZERS, PARAMETERS
from gdsheet.program.layers import layers_of
from gdsheet.program.model import Model
from gdsheet.program.network.model import LayeredModel
from gdsheet.program.problem import Problem

TRIED_STARTS = 5
_TRIAL_BATCH, _TRIAL_RATE, _TRIAL_STEPS = 16, 0.05, 80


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


def with_tried_start(problem: Problem, model: LayeredModel, given: Mapping[Sym, float]) -> Problem:
    """So small a model fails from some starts, so a few get a short descent each, and the best is kept.

    The trial is the same whatever rate or steps are asked for, so that naming those repeats a run.
    """
    random = Random(problem.settings.seed)
    starts = [_layered_start(model, random) | dict(given) for _ in range(TRIED_STARTS)]
    settings = replace(problem.settings, batch_size=_TRIAL_BATCH)
    trial = replace(problem, settings=settings, start=starts[0])
    points = [_centred(trial, np.array([start[p] for p in trial.free]), given) for start in starts]
    best = points[0]
    if not given.keys() >= set(trial.free):
        engine = Engine(trial, OPTIMIZERS["adam"])
        ends = [
            engine.start(_TRIAL_RATE, _TRIAL_STEPS, point).until(_TRIAL_STEPS)[PARAMETERS][-1]
            for point in points
        ]
        best = points[int(np.nan_to_num(list(map(trial.loss_at, ends)), nan=np.inf).argmin())]
    return replace(problem, start=starts[0] | dict(zip(trial.free, best.tolist(), strict=True)))


def _layered_start(model: LayeredModel, random: Random) -> dict[Sym, float]:
    return {
        member: round(random.uniform(weights.low, weights.high), 2)
        for weights in model.network.weights
        for member in weights.members
    }


def _centred(problem: Problem, point: Array, given: Mapping[Sym, float]) -> Array:
    """With the output's bias set so that a number's first predictions are about right on average."""
    bias = problem.parameters[-1]
    if problem.loss.link or problem.classes or bias in given or bias not in problem.free:
        return point
    residual = problem.recipe.residuals[0].symbol
    at_zero, at_one = (problem.work_out([*point[:-1], value])[residual].mean() for value in (0.0, 1.0))
    return np.append(point[:-1], round(at_zero / (at_zero - at_one), 1))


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
