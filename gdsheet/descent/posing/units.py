"""Counting parameters in round units does for a non-linear model what standardising does for a line."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from gdsheet.algebra.expression import ONE, Equation, Kind, Sym, substitute
from gdsheet.algebra.simplify import mul
from gdsheet.algebra.to_numpy import Array
from gdsheet.descent.optimum.curve_search import Curve
from gdsheet.descent.rounding import round_down
from gdsheet.program.layers import layers_of
from gdsheet.program.model import Model
from gdsheet.program.scaling import Scaling

Start = dict[Sym, float]
_ALIKE = 3  # sizes within this factor need no units


def for_curve(scaling: Scaling, curve: Curve, start: Start) -> tuple[Scaling, Start]:
    """Units in which each parameter moves the predictions about as much as the others."""
    with np.errstate(all="ignore"):
        slopes = curve.slopes(np.array([[start[parameter] for parameter in curve.sought]]))[0]
        sizes = np.sqrt(np.mean(slopes**2, axis=1))
    if not 1e-150 < sizes.min() <= sizes.max() < 1e150 or sizes.max() < _ALIKE * sizes.min():
        return scaling, start
    height = np.std([curve.known[target] for target in curve.model.targets]) or 1.0
    units = {p: round_down(1.5 * height / size) for p, size in zip(curve.sought, sizes, strict=True)}
    counted = {parameter: mul(unit, parameter) for parameter, unit in units.items()}
    model = Model(
        tuple(Equation(symbol, substitute(expr, counted)) for symbol, expr in scaling.model.equations)
    )
    moved = {parameter: float(f"{start[parameter] / unit:.15g}") for parameter, unit in units.items()}
    return _with_units(scaling, model, units), {**start, **moved}


def for_network(scaling: Scaling, start: Start, free: Sequence[Sym], target: Array) -> tuple[Scaling, Start]:
    """A network's units give values near 1, so its output is counted in units of the target's spread."""
    layers, (*earlier, (output, total)) = layers_of(scaling.model), scaling.model.equations
    weights = layers[-1].weights.get(output, {}) if layers and len(scaling.model.predictions) == 1 else {}
    elsewhere = Model(tuple(earlier)).parameters
    if (
        ONE not in weights
        or any(p not in free or p in elsewhere for p in weights.values())
        or not np.std(target)
    ):
        return scaling, start
    unit = for_target(target)
    start = {**start, weights[ONE]: round(float(np.mean(target)) / unit, 1)}
    if unit == 1:
        return scaling, start
    counted = Sym(Kind.VALUE, f"{output.name}′")
    model = Model((*earlier, Equation(counted, total), Equation(output, mul(unit, counted))))
    return _with_units(scaling, model, dict.fromkeys(weights.values(), unit)), start


def for_target(values: Array) -> float:
    """A round unit in which these vary by about 1."""
    spread = float(np.std(values))
    return 1.0 if not spread or 1 / _ALIKE < spread < _ALIKE else round_down(spread)


def _with_units(scaling: Scaling, model: Model, units: Mapping[Sym, float]) -> Scaling:
    conversions = {**scaling.conversions, **{p: mul(unit, scaling.original(p)) for p, unit in units.items()}}
    return replace(scaling, model=model, conversions=conversions, units=units)
