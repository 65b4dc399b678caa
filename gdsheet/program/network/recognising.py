"""A model of plain equations as a network of arrays, if it is nothing but dense layers."""

from msgspec.structs import replace

from gdsheet.algebra.arrays import Tensor
from gdsheet.algebra.expression import ONE, Equation, Kind, Op, Sym, symbols
from gdsheet.algebra.to_text import text
from gdsheet.program.layers import Layer, layers_of
from gdsheet.program.model import Model
from gdsheet.program.network import Flow, Stage, stacking
from gdsheet.program.network.layers import dense
from gdsheet.program.network.model import LayeredModel
from gdsheet.program.network.stacking import Stacker
from gdsheet.settings import Sized


def as_network(model: Model) -> LayeredModel | None:
    layers = layers_of(model)
    if not layers or not all(map(_is_dense, layers)):
        return None
    *hidden, last = layers
    activations = [_activation(model, layer, above) for layer, above in zip(hidden, layers[1:], strict=True)]
    parameters = [p for layer in layers for weights in layer.weights.values() for p in weights.values()]
    inside = {s for layer in layers for s in (*layer.inputs, *layer.weights)} - last.weights.keys()
    rest = [each for each in model.equations if each.symbol not in inside and each.symbol not in last.weights]
    if (
        len(set(activations)) > 1
        or None in activations
        or len(set(parameters)) < len(parameters)
        or inside.intersection(symbols(*(expr for _, expr in rest)))
        or inside.intersection(model.predictions)
    ):
        return None

    def named(stage: Stage, size: int) -> Flow:
        return dense(stage, size, [unit.name for unit in layers[stage.number].inputs[:-1]])

    columns = layers[0].inputs[:-1]
    stacker = Stacker(
        stacking.numbers(columns, [text(column).replace("_", " ") for column in columns]),
        [unit.name.rpartition("=")[2] for unit in last.weights],
        next(iter(activations), None) or "",
    )
    network = stacker.network([Sized("dense", len(layer.weights)) for layer in hidden], named)
    for stage, layer in zip(network.stages, layers, strict=True):
        units = layer.weights.values()
        matrix, bias = stage.weights
        stage.weights = [
            replace(matrix, members=[unit[source] for unit in units for source in layer.inputs[:-1]]),
            replace(bias, members=[unit[ONE] for unit in units]),
        ]
    outputs = [Equation(unit, network.output[place]) for place, unit in enumerate(last.weights)]
    return LayeredModel.with_head(network, [*outputs, *rest])


def _is_dense(layer: Layer) -> bool:
    whole = all(len(weights) == len(layer.inputs) for weights in layer.weights.values())
    return whole and ONE in layer.inputs and len(layer.inputs) > 1


def _activation(model: Model, layer: Layer, above: Layer) -> str | None:
    """The one function that turns the layer's sums, in order, into the inputs above."""
    rules = [model.definitions.get(unit) for unit in above.inputs[:-1]]
    names = {rule.name for rule in rules if isinstance(rule, Op)}
    if len(names) == 1 and [isinstance(rule, Op) and rule.args for rule in rules] == [
        (u,) for u in layer.weights
    ]:
        return names.pop()
    return None


def members_of(tensor: Tensor) -> list[Sym]:
    """What the plain equations call the items of a hidden layer's array."""
    kinds = {
        (Kind.VALUE, "sums"): Kind.NET,
        (Kind.VALUE, "activation"): Kind.VALUE,
        (Kind.DELTA, "sums"): Kind.DELTA,
    }
    kind = kinds.get((tensor.kind, tensor.owner))
    return [Sym(kind, name) for name in tensor.axes[0].labels] if kind and len(tensor.axes) == 1 else []
