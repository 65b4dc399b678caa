"""A network seen as layers of units, each a weighted sum, for drawing it and laying it out as matrices."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from gdsheet.algebra.expression import ONE, Kind, Op, Sym, operands
from gdsheet.program.model import Model


class Layer(Struct, frozen=True):
    inputs: Sequence[Sym]  # ONE comes last, if any unit has a bias
    weights: Mapping[Sym, Mapping[Sym, Sym]]  # weighted sum → input → parameter


def inputs_of(model: Model) -> dict[Sym, Sym]:
    """The column that each numbered weight multiplies, since a name like w7 does not say."""
    return {
        parameter: source
        for layer in layers_of(model)
        for weights in layer.weights.values()
        for source, parameter in weights.items()
        if source.kind == Kind.DATA and parameter.name[-1].isdigit()
    }


def layers_of(model: Model) -> list[Layer]:
    """The layers, or none if some equation with parameters is not a plain weighted sum."""
    grouped: dict[int, dict[Sym, dict[Sym, Sym]]] = {}
    for symbol, expr in model.equations:
        layer, turn = model.depth[symbol]
        if layer == 0:
            return []
        if turn:
            continue
        weights = grouped.setdefault(layer, {}).setdefault(symbol, {})
        for term in operands(expr, "add"):
            match term:
                case Sym(Kind.PARAMETER) if ONE not in weights:
                    weights[ONE] = term
                case Op("mul", (Sym(Kind.PARAMETER) as weight, Sym() as source)) | Op(
                    "mul", (Sym() as source, Sym(Kind.PARAMETER) as weight)
                ) if source.kind != Kind.PARAMETER and source not in weights:
                    weights[source] = weight
                case _:
                    return []
    layers = []
    for units in grouped.values():
        sources = dict.fromkeys(source for weights in units.values() for source in weights)
        layers.append(Layer(sorted(sources, key=lambda source: source == ONE), units))
    return layers
