"""From a list of layers to a network: each takes what the last gives, and an output layer ends them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec import Struct

from gdsheet import limits
from gdsheet.algebra.arrays import Axis, Tensor, axis, packed
from gdsheet.algebra.expression import Equation, Expr, Kind, Sym, call
from gdsheet.errors import InputError, suggestion
from gdsheet.locales import Message
from gdsheet.program.network import Flow, Form, Network, Stage
from gdsheet.program.network.layers import LAYERS, new_axis, weighted_sums
from gdsheet.settings import Sized

OUTPUT = "output"


class Input(NamedTuple):
    flow: Flow
    equations: Sequence[Equation]


def numbers(columns: Sequence[Expr], names: Sequence[str]) -> Input:
    tensor = Tensor(Kind.VALUE, "X", "inputs", (axis("j", 0, names),))
    return Input(Flow(Form.NUMBERS, [tensor]), [Equation(tensor, packed(columns))])


def image(pixels: Sequence[Expr], height: int, width: int) -> Input:
    y, x = axis("y", 0, height), axis("x", 0, width)
    tensor = Tensor(Kind.VALUE, "X", "image", (y, x), (y,))
    return Input(Flow(Form.IMAGE, [tensor]), [Equation(tensor, packed(pixels))])


def labels(codes: dict[Sym, Axis], others: Input | None) -> Input:
    """`codes` has each column of labels by number, and those labels."""
    equations = [
        Equation(Tensor(Kind.VALUE, f"n{part}", "label", numbers=named), packed([code]))
        for part, (code, named) in enumerate(codes.items(), 1)
    ]
    equations += others.equations if others else ()
    return Input(Flow(Form.LABELS, [s for s, _ in equations if isinstance(s, Tensor)]), equations)


def words(codes: Sequence[Sym], vocabulary: Axis) -> Input:
    t = axis("t", 0, len(codes))
    tensor = Tensor(Kind.VALUE, "n", "word", (t,), (t,), vocabulary)
    return Input(Flow(Form.WORDS, [tensor], (t,)), [Equation(tensor, packed(map(padded, codes)))])


def padded(code: Sym) -> Expr:
    """Past a sentence's end the number is 0. Any word will do there, as nothing is learnt from it."""
    return call("max", code, 1)


class Stacker(Struct, frozen=True):
    given: Input
    outputs: Sequence[str]
    activation: str

    def network(self, layers: Sequence[Sized], write: Callable[[Stage, int], Flow] | None = None) -> Network:
        """`write` takes the place of every layer's own entry."""
        flow, stages = self.given.flow, []
        for number, layer in enumerate(layers, 1):
            _require_fit(layer, flow, layers[: number - 1])
            stages.append(Stage(layer.name, number, flow, self.activation))
            flow = (write or LAYERS[layer.name].write)(stages[-1], layer.size)
        if flow.form in (Form.LABELS, Form.WORDS):
            raise InputError("layers.needs_embed")
        if flow.form == Form.OUTPUT:
            if len(self.outputs) > 1:
                raise InputError("layers.dot_is_one_number", count=len(self.outputs))
            return Network(self.given.equations, stages, flow.tensors[0], layers)
        stages.append(stage := Stage(OUTPUT, len(layers) + 1, flow, self.activation))
        scores = weighted_sums(stage, new_axis(stage, "v" if flow.position else "kj", self.outputs), "scores")
        return Network(self.given.equations, stages, scores, layers)

    def within_limits(self, layers: Sequence[Sized]) -> Network:
        if (network := self.network(layers)).size <= limits.LAYERED_PARAMETERS:
            return network
        raise InputError(
            "layers.too_many_parameters",
            count=network.size,
            limit=limits.LAYERED_PARAMETERS,
            remedy=self.remedy(self.shrunk(layers)),
        )

    def remedy(self, smaller: Sequence[Sized] | None) -> Message:
        if smaller is None:
            return Message(f"layers.fewer.{self.given.flow.form}", outputs=len(self.outputs))
        return Message(
            "layers.would_fit", layers=",".join(map(str, smaller)), count=self.network(smaller).size
        )

    def shrunk(self, layers: Sequence[Sized]) -> list[Sized] | None:
        """The nearest layers that do fit: with a wider pool after the filters, or else fewer units."""
        layers = list(layers)
        while self.network(layers).size > limits.LAYERED_PARAMETERS:
            sizes = [0 if layer.name == "pool" else layer.size for layer in layers]
            if pooled := self._with_more_pooling(layers):
                layers = pooled
            elif max(sizes, default=0) > 1:
                place = sizes.index(max(sizes))
                layers[place] = layers[place]._replace(size=sizes[place] * 7 // 8)
            else:
                return None
        return layers

    def _with_more_pooling(self, layers: Sequence[Sized]) -> list[Sized] | None:
        """As long as the maps stay large enough to tell where things are."""
        stages = self.network(layers).stages
        last = max((stage.number for stage in stages if stage.given.form == Form.IMAGE), default=0)
        if not last or min(stages[last - 1].given.tensors[0].shape[-2:]) < 6:
            return None
        return [*layers[: last - 1], Sized("pool", 2), *layers[last - 1 :]]


def _require_fit(layer: Sized, flow: Flow, before: Sequence[Sized]) -> None:
    if layer.name not in LAYERS:
        raise InputError("layers.unknown", name=layer.name, hint=suggestion(layer.name, LAYERS))
    if bool(layer.size) != LAYERS[layer.name].is_sized:
        raise InputError("layers.has_no_size" if layer.size else "layers.needs_size", name=layer.name)
    if flow.form not in LAYERS[layer.name].takes:
        fitting = [name for name, entry in LAYERS.items() if flow.form in entry.takes]
        raise InputError(
            "layers.misfit",
            layer=str(layer),
            needs=Message(f"layers.form.{LAYERS[layer.name].takes[0]}"),
            source=str(before[-1]) if before else Message("layers.the_table"),
            gives=Message(f"layers.form.{flow.form}"),
            remedy=Message("layers.could_follow", layers=fitting) if fitting else Message("layers.is_last"),
        )
