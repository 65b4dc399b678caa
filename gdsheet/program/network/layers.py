"""Every layer, written forwards only. A new one is one entry, differentiated and printed like the rest."""

import math
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from gdsheet.algebra.arrays import Axis, Tensor, axis, only, summed, top
from gdsheet.algebra.expression import Expr, Kind, call
from gdsheet.algebra.logic import at_most
from gdsheet.algebra.simplify import add
from gdsheet.errors import InputError
from gdsheet.program.network import Flow, Form, Stage

FILTER = 3  # pixels along a side
_WIDEST_POOL = 7  # a cell finds a window's winner with one nested IF for each pixel


class Layer(Struct, frozen=True):
    write: Callable[[Stage, int], Flow]
    takes: tuple[Form, ...]
    is_sized: bool = True  # whether it is written name:N


def weighted_sums(stage: Stage, units: Axis, role: str) -> Tensor:
    """Every unit weighs every input. In a sentence it does so at each position."""
    number, position = stage.number, stage.given.position
    stage.inputs = [replace(tensor, down=position) for tensor in stage.given.tensors]
    widths = [math.prod(tensor.shape[len(position) :]) for tensor in stage.inputs]
    reach, terms = math.sqrt(6 / sum(widths)), []  # He's
    for part, tensor in enumerate(stage.inputs):
        own = tensor.axes[len(position) :]
        name = f"W{number}_{part + 1}" if len(widths) > 1 else f"W{number}"
        weights = stage.learn(
            _table(name, "weights", units, *own), f"w{number}", -reach, reach, sum(widths[:part])
        )
        terms.append(summed(tensor.item * weights.item, *own))
    return stage.define(role, "U", (*position, units), add(*terms, _bias(stage, units).item))


def _bias(stage: Stage, units: Axis, down: bool = True) -> Tensor:
    """Small and positive at first, which keeps a ReLU alive."""
    tensor = Tensor(Kind.PARAMETER, f"b{stage.number}", "bias", (units,), (units,) if down else ())
    return stage.learn(tensor, tensor.name, 0.05, 0.3)


def _table(name: str, role: str, *axes: Axis) -> Tensor:
    """Parameters with a line for each item of the first axis."""
    return Tensor(Kind.PARAMETER, name, role, axes, axes[:1])


def new_axis(stage: Stage, letters: str, labels: int | Iterable[str]) -> Axis:
    """Under the first letter that no axis of the inputs has."""
    taken = {each.name for tensor in stage.given.tensors for each in tensor.axes}
    return axis(next(letter for letter in letters if letter not in taken), stage.number, labels)


def dense(stage: Stage, size: int, names: Sequence[str] = ()) -> Flow:
    units = new_axis(stage, "kj", names or [f"h{stage.number}_{unit}" for unit in range(1, size + 1)])
    hidden, position = stage.activated(weighted_sums(stage, units, "sums")), stage.given.position
    return Flow(Form.SEQUENCE if position else Form.NUMBERS, [hidden], position)


def conv(stage: Stage, size: int) -> Flow:
    (image,), number = stage.given.tensors, stage.number
    y, x = _places(stage, FILTER, 1)
    channels, filters = image.axes[:-2], new_axis(stage, "fg", size)
    i, j = axis("i", number, FILTER), axis("j", number, FILTER)
    weights = Tensor(
        Kind.PARAMETER, f"W{number}", "filters", (filters, *channels, i, j), (filters, *channels, i)
    )
    reach = math.sqrt(6 / math.prod(weights.shape[1:]))
    stage.learn(weights, f"w{number}", -reach, reach)
    patch = summed(image[(*channels, y + i, x + j)] * weights.item, *channels, i, j)
    sums = stage.define("filtered", "U", (filters, y, x), patch + _bias(stage, filters, down=False).item)
    return Flow(Form.IMAGE, [stage.activated(sums)])


def pool(stage: Stage, size: int) -> Flow:
    if not 2 <= size <= _WIDEST_POOL:
        raise InputError("layers.pool_size", size=size, limit=_WIDEST_POOL)
    (image,) = stage.given.tensors
    y, x = _places(stage, size, size)
    channels, i, j = image.axes[:-2], axis("i", stage.number, size), axis("j", stage.number, size)
    greatest = top(image[(*channels, size * y + i, size * x + j)], i, j)
    return Flow(Form.IMAGE, [stage.define("pooled", "H", (*channels, y, x), greatest)])


def _places(stage: Stage, side: int, stride: int) -> tuple[Axis, Axis]:
    """Where a window fits into the incoming image."""
    height, width = stage.given.tensors[0].shape[-2:]
    if side > min(height, width):
        raise InputError(
            "layers.too_small", layer=stage.name, number=stage.number, side=side, height=height, width=width
        )
    down, across = ((length - side) // stride + 1 for length in (height, width))
    return axis("y", stage.number, down), axis("x", stage.number, across)


def embed(stage: Stage, size: int) -> Flow:
    position, vectors = stage.given.position, []
    width, reach = axis("d", stage.number, size), 1 if position else 0.5
    labelled = {tensor: tensor.numbers for tensor in stage.given.tensors if tensor.numbers}
    for part, (numbers, labels) in enumerate(labelled.items(), 1):
        table = stage.learn(_table(f"M{part}", "embedding", labels, width), f"e{part}", -reach, reach)
        vectors.append(
            stage.define("vectors", f"X{part}", (*position, width), table[numbers.item - 1, width])
        )
    plain = [tensor for tensor in stage.given.tensors if tensor not in labelled]
    return Flow(Form.SEQUENCE if position else Form.VECTORS, [*vectors, *plain], position, list(labelled))


def attention(stage: Stage, _: int) -> Flow:
    """One causal head: the word at t looks at each word s up to itself."""
    (words,), number = stage.given.tensors, stage.number
    t, d = words.axes
    s, k = replace(t, name="s"), axis("c", number, d.size)
    places = stage.learn(_table(f"P{number}", "positions", t, d), f"p{number}", -0.5, 0.5)
    x = stage.define("placed", "T", (t, d), words.item + places.item)

    def projected(role: str, letter: str) -> Tensor:
        name, reach = f"W{letter}{number}", math.sqrt(3 / d.size)
        weights = stage.learn(_table(name, f"to_{role}", k, d), f"{letter.lower()}{number}", -reach, reach)
        return stage.define(role, letter, (t, k), summed(x.item * weights.item, d))

    queries, keys, values = projected("queries", "Q"), projected("keys", "K"), projected("values", "V")
    earlier = at_most(s, t)
    matches = summed(queries.item * keys[s, k], k) / call("sqrt", d.size)
    scores = stage.define("matches", "S", (t, s), only(earlier, matches))
    shares = stage.softmax("attention", "A", scores, earlier)
    mixed = stage.define("mixed", "H", (t, d), x.item + summed(shares.item * values[s, d], s))
    return Flow(Form.SEQUENCE, [mixed], (t,))


def dot(stage: Stage, _: int) -> Flow:
    vectors = stage.given.tensors
    if len(vectors) != 2 or len(stage.given.labels) != 2:
        raise InputError("layers.dot_needs_two")
    biases: list[Expr] = []
    for part, numbers in enumerate(stage.given.labels, 1):
        assert numbers.numbers
        biases.append(
            stage.learn(_table(f"b{part}", "bias", numbers.numbers), f"b{part}", 0, 0)[numbers.item - 1]
        )
    match = summed(vectors[0].item * vectors[1].item, *vectors[0].axes)
    overall = stage.learn(_table("b", "bias"), "b", 0, 0)
    return Flow(Form.OUTPUT, [stage.define("scores", "U", (), add(match, *biases, overall.item))])


LAYERS = {
    "dense": Layer(dense, (Form.NUMBERS, Form.IMAGE, Form.VECTORS, Form.SEQUENCE)),
    "conv": Layer(conv, (Form.IMAGE,)),
    "pool": Layer(pool, (Form.IMAGE,)),
    "embed": Layer(embed, (Form.LABELS, Form.WORDS)),
    "attention": Layer(attention, (Form.SEQUENCE,), is_sized=False),
    "dot": Layer(dot, (Form.VECTORS,), is_sized=False),
}
