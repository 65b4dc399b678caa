"""What there is to see in a layered model. The workbook and the page both draw these arrays."""

from msgspec.structs import replace

from gdsheet.algebra.arrays import Tensor, fused, parts_of
from gdsheet.algebra.expression import Equation, Expr, Kind, inline, is_op, rewrite
from gdsheet.program.network import Form, Network
from gdsheet.program.network.model import LayeredModel

# By what they are for. Any array in an image's shape is a picture too.
_SHADED = {"filters", "embedding", "vectors", "queries", "keys", "values", "attention", "chances"}
MOST_MAPPED = 16  # labels
_MOST_PAIRED = 12, 8  # labels, down and across


def is_picture(tensor: Tensor) -> bool:
    is_map = any(each.name == "y" for each in tensor.down) and tensor.owner in (
        "image",
        "activation",
        "pooled",
    )
    return tensor.kind not in (Kind.DELTA, Kind.GRADIENT) and (is_map or tensor.owner in _SHADED)


def is_share(tensor: Tensor) -> bool:
    """Whether its numbers run from 0 to 1."""
    return tensor.owner in ("attention", "chances")


def with_role(network: Network, role: str) -> list[Tensor]:
    return [symbol for symbol, _ in network.equations if isinstance(symbol, Tensor) and symbol.owner == role]


def takes(network: Network) -> Form:
    return network.stages[0].given.form


def mapped(network: Network) -> Tensor | None:
    """The vectors to draw as points on a map: those of the last column of labels."""
    tables = with_role(network, "embedding") if takes(network) == Form.LABELS else []
    return tables[-1] if tables and tables[-1].shape[1] > 1 else None


def all_pairs(model: LayeredModel) -> Equation | None:
    """If a dot product predicts a number: that, for every pair of the two columns' first labels."""
    network = model.network
    if network.stages[-1].name != "dot" or model.scores[0] in model.definitions:
        return None
    axes = {tensor: tensor.numbers for tensor in with_role(network, "label") if tensor.numbers}
    axes = {
        tensor: replace(labels, labels=labels.labels[:most])
        for (tensor, labels), most in zip(axes.items(), _MOST_PAIRED, strict=True)
    }

    def by_index(node: Expr) -> Expr | None:
        return axes[tensor] + 1 if is_op(node, "item") and (tensor := parts_of(node)[0]) in axes else None

    layers = [equation for stage in network.stages for equation in stage.equations]
    prediction = Equation(model.predictions[0], inline(model.head)[model.predictions[0]])
    ((_, expr),) = fused([*layers, prediction], dict(layers))
    pairs = tuple(axes.values())
    return Equation(Tensor(Kind.MEASURE, "Ŷ", "all_pairs", pairs, pairs[:1]), rewrite(expr, by_index))
