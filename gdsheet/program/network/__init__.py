"""A layered model as equations of arrays: what each layer reads, learns and gives."""

import math
from collections.abc import Sequence
from enum import StrEnum, auto
from functools import cached_property

from msgspec import Struct, field

from gdsheet.algebra.arrays import Axis, Tensor, only, packed, softmax, summed, top
from gdsheet.algebra.expression import Equation, Expr, Kind, Sym, call
from gdsheet.settings import Sized


class Form(StrEnum):
    """What flows between two layers."""

    NUMBERS = auto()
    IMAGE = auto()  # a map for each filter, or the one image
    LABELS = auto()  # by number, perhaps with some plain numbers
    VECTORS = auto()  # one for each label
    WORDS = auto()  # by number, one at each position
    SEQUENCE = auto()  # a vector at each position
    OUTPUT = auto()


class Flow(Struct, frozen=True):
    form: Form
    tensors: Sequence[Tensor]
    position: tuple[Axis, ...] = ()  # in a sentence; each layer does the same at every one
    labels: Sequence[Tensor] = ()  # the numbers that its vectors were looked up by


class Weights(Struct, frozen=True):
    """An array of parameters, which start between `low` and `high`."""

    tensor: Tensor
    members: Sequence[Sym]
    low: float
    high: float

    @property
    def is_bias(self) -> bool:
        return self.tensor.owner == "bias"


class _Numbered(Sequence[Sym]):
    """w2_1_3 is layer 2, unit 1, input 3. Names are made on demand, as a model may prove far too large."""

    def __init__(self, prefix: str, shape: tuple[int, ...], skipped: int) -> None:
        self.prefix, self.shape = prefix, shape
        self.skipped = skipped  # inputs of the same unit that an earlier array has

    def __len__(self) -> int:
        return math.prod(self.shape)

    def __getitem__(self, place: int) -> Sym:  # type: ignore[override]
        unit, source = divmod(range(len(self))[place], math.prod(self.shape[1:]))
        numbers = (unit + 1, self.skipped + source + 1)[: len(self.shape)]
        return Sym(Kind.PARAMETER, "_".join([self.prefix, *map(str, numbers)]))


class Stage(Struct):
    """One layer. Its entry in `layers` writes its equations here."""

    name: str  # of that entry
    number: int
    given: Flow
    activation: str
    weights: list[Weights] = field(default_factory=list)
    equations: list[Equation] = field(default_factory=list)
    # How it likes its inputs drawn, if not as they come.
    inputs: Sequence[Tensor] = ()

    def learn(self, tensor: Tensor, prefix: str, low: float, high: float, skipped: int = 0) -> Tensor:
        self.weights.append(Weights(tensor, _Numbered(prefix, tensor.shape, skipped), low, high))
        return tensor

    def define(
        self, role: str, letter: str, axes: Sequence[Axis], expr: Expr, kind: Kind = Kind.VALUE
    ) -> Tensor:
        # An image's rows run down the page, and so do a sentence's words.
        down = tuple(each for each in axes if each.name == "y" or each in self.given.position)
        tensor = Tensor(
            kind, letter if letter[-1].isdigit() else f"{letter}{self.number}", role, tuple(axes), down
        )
        self.equations.append(Equation(tensor, expr))
        return tensor

    def activated(self, sums: Tensor) -> Tensor:
        return self.define("activation", "H", sums.axes, call(self.activation, sums.item))

    def softmax(
        self, role: str, letter: str, scores: Tensor, test: Expr | None = None, kind: Kind = Kind.VALUE
    ) -> Tensor:
        """Along the last axis. Taking off the top score first changes nothing, and averts an overflow."""
        *others, along = scores.axes
        shift = self.define("top", "m", others, top(only(test, scores.item), along), Kind.SHIFT)
        raised = call("exp", scores.item - shift.item)
        total = self.define("total", "Z", others, summed(only(test, raised), along), Kind.SHIFT)
        return self.define(
            role, letter, scores.axes, only(test, softmax(raised / total.item, scores.item, along)), kind
        )


class Network(Struct, frozen=True, dict=True):
    data: Sequence[Equation]  # arrays of a row's columns
    stages: Sequence[Stage]
    output: Tensor
    layers: Sequence[Sized]

    @cached_property
    def weights(self) -> list[Weights]:
        return [each for stage in self.stages for each in stage.weights]

    @property
    def size(self) -> int:
        return sum(len(each.members) for each in self.weights)

    @cached_property
    def equations(self) -> list[Equation]:
        arrays = [Equation(each.tensor, packed(each.members)) for each in self.weights]
        return [*self.data, *arrays, *(equation for stage in self.stages for equation in stage.equations)]
