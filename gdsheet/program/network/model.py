"""A network with a head, which turns its scores into predictions, as a model like any other."""

from collections.abc import Sequence
from functools import cached_property

from gdsheet.algebra.expression import Equation, Expr, Kind, Sym
from gdsheet.algebra.simplify import mul
from gdsheet.program.model import Model, predicted, with_sums_named
from gdsheet.program.network import Network, Stage


class LayeredModel(Model, frozen=True, dict=True):
    network: Network
    head: Sequence[Equation]
    # For sentences: the number of the word at each position but the first, or 0 past the end.
    next_words: Sequence[Sym] = ()

    @classmethod
    def with_head(
        cls, network: Network, head: Sequence[Equation], next_words: Sequence[Sym] = ()
    ) -> "LayeredModel":
        return cls((*network.equations, *head), network, head, next_words)

    @cached_property
    def parameters(self) -> list[Sym]:
        return [member for weights in self.network.weights for member in weights.members]

    @cached_property
    def weights(self) -> list[Sym]:
        return [member for each in self.network.weights if not each.is_bias for member in each.members]

    @cached_property
    def targets(self) -> list[Sym]:
        return list(self.next_words) or [Sym(Kind.DATA, symbol.name) for symbol in self.predictions]

    @cached_property
    def layer_of(self) -> dict[Sym, int]:
        layers = dict.fromkeys(self.definitions, self.layer_count)
        for stage in self.network.stages:
            learnt = (member for weights in stage.weights for member in weights.members)
            layers |= dict.fromkeys([*dict(stage.equations), *learnt], stage.number)
        return layers

    @property
    def layer_count(self) -> int:
        return len(self.network.stages)

    @cached_property
    def inlined(self) -> dict[Sym, Expr] | None:
        return None

    def is_linear(self, outputs: object, free: object) -> bool:
        return False


def for_columns(network: Network, outputs: Sequence[str], link: str | None, unit: float = 1) -> LayeredModel:
    """Each score predicts a column or a class. A number is counted in `unit`s, which keeps scores near 1."""
    scores = network.output
    items = [scores[place] for place in range(len(outputs))] if scores.axes else [scores.item]
    if unit == 1:
        return LayeredModel.with_head(network, with_sums_named(predicted(outputs, items, link)))
    counted = Sym(Kind.VALUE, f"{outputs[0]}′")
    head = [Equation(counted, items[0]), *predicted(outputs, [mul(unit, counted)], link)]
    return LayeredModel.with_head(network, head)


def for_sentences(network: Network, next_words: Sequence[Sym]) -> LayeredModel:
    """At each position, a probability for every word to come next."""
    last = network.stages[-1]
    head = Stage(last.name, last.number, last.given, last.activation)
    head.softmax("chances", "Ŷ", network.output, kind=Kind.PREDICTION)
    return LayeredModel.with_head(network, head.equations, next_words)
