"""A model: named equations from inputs and parameters to predictions."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations_with_replacement

from msgspec import Struct

from gdsheet.algebra.expression import (
    Equation,
    Expr,
    Kind,
    Op,
    Sym,
    call,
    inline,
    inlined_size,
    is_op,
    operands,
    symbols,
    walk,
)
from gdsheet.algebra.functions import ACTIVATIONS
from gdsheet.algebra.simplify import add, coefficient, mul, power

SHIFT = Sym(Kind.SHIFT, "m")
SOFTMAX_TOTAL = Sym(Kind.VALUE, "S")
# Past this many nodes a model is never written out as one expression.
INLINE_LIMIT = 4000


class Model(Struct, frozen=True, dict=True):
    """What goes into an activation has a name of its own, u(h), because that is where δ belongs."""

    equations: tuple[Equation, ...]

    @classmethod
    def of(cls, typed: Sequence[Equation]) -> "Model":
        equations = with_sums_named(typed)
        unordered = cls(tuple(equations))
        return cls(tuple(sorted(equations, key=lambda equation: unordered.depth[equation.symbol])))

    @cached_property
    def definitions(self) -> dict[Sym, Expr]:
        return dict(self.equations)

    @cached_property
    def used(self) -> list[Sym]:
        return symbols(*self.definitions.values())

    @cached_property
    def parameters(self) -> list[Sym]:
        return [symbol for symbol in self.used if symbol.kind == Kind.PARAMETER]

    @cached_property
    def weights(self) -> list[Sym]:
        """Every parameter but the intercepts, which are only ever added by themselves."""
        exprs = list(self.definitions.values())
        nodes = [node for expr in exprs for node in walk(expr)]
        sums = {id(expr): expr for expr in (*exprs, *(node for node in nodes if is_op(node, "add")))}
        terms = (coefficient(term) for each in sums.values() for term in operands(each, "add"))
        alone = Counter(factors[0] for number, factors in terms if abs(number) == 1 and len(factors) == 1)
        uses = Counter(node for node in nodes if isinstance(node, Sym))
        return [parameter for parameter in self.parameters if uses[parameter] > alone[parameter]]

    @cached_property
    def inputs(self) -> list[Sym]:
        return [symbol for symbol in self.used if symbol.kind in (Kind.DATA, Kind.SCALED)]

    @cached_property
    def predictions(self) -> list[Sym]:
        return [symbol for symbol in self.definitions if symbol.kind == Kind.PREDICTION]

    @cached_property
    def targets(self) -> list[Sym]:
        return [Sym(Kind.DATA, symbol.name) for symbol in self.predictions]

    @property
    def scores(self) -> list[Sym]:
        """What a classifier's link function turns into the predictions."""
        return [Sym(Kind.NET, symbol.name) for symbol in self.predictions]

    @cached_property
    def depth(self) -> dict[Sym, tuple[int, int]]:
        """Each equation's layer, and its turn within it. An equation with parameters starts a layer."""
        depth: dict[Sym, tuple[int, int]] = {}
        for symbol, expr in self.equations:
            used = symbols(expr)
            layer, turn = max((depth[other] for other in used if other in depth), default=(0, 0))
            starts = any(other.kind == Kind.PARAMETER for other in used)
            depth[symbol] = (layer + 1, 0) if starts else (layer, turn + 1)
        return depth

    @cached_property
    def layer_of(self) -> dict[Sym, int]:
        """The layer of each equation, and of each parameter where it is first used."""
        layers = {symbol: layer for symbol, (layer, _) in self.depth.items()}
        for symbol, expr in self.equations:
            for used in symbols(expr):
                layers.setdefault(used, layers[symbol])
        return layers

    @property
    def layer_count(self) -> int:
        return max(layer for layer, _ in self.depth.values())

    @cached_property
    def inlined(self) -> dict[Sym, Expr] | None:
        """Every equation over inputs and parameters alone, unless that would be too long."""
        return inline(self.equations) if inlined_size(self.equations) <= INLINE_LIMIT else None

    def is_linear(self, outputs: Sequence[Sym], free: Collection[Sym]) -> bool:
        """Whether these quantities are sums of parameter × (something that no free parameter changes)."""
        degrees = dict.fromkeys(free, 1)
        for symbol, expr in self.equations:
            degrees[symbol] = degree(expr, degrees)
        return all(degrees[output] <= 1 for output in outputs)


def with_sums_named(typed: Sequence[Equation]) -> list[Equation]:
    equations = []
    for symbol, expr in typed:
        if isinstance(expr, Op) and expr.name in ACTIVATIONS:
            net = Sym(Kind.NET, symbol.name)
            equations += [Equation(net, expr.args[0]), Equation(symbol, call(expr.name, net))]
        else:
            equations.append(Equation(symbol, expr))
    return equations


def degree(expr: Expr, degrees: dict[Sym, int]) -> int:
    """0 for a constant, 1 for linear and 2 for anything else, given the degrees of the symbols."""
    if not isinstance(expr, Op):
        return degrees.get(expr, 0) if isinstance(expr, Sym) else 0
    parts = [degree(arg, degrees) for arg in expr.args]
    if is_op(expr, "add", "neg"):
        return max(parts)
    if expr.name == "mul" or (expr.name == "div" and not parts[1]):
        return min(2, sum(parts))
    return 2 * any(parts)


def powers_of(inputs: Sequence[Sym], labelled: Mapping[Sym, str], highest: int) -> Iterator[Expr]:
    """The inputs and their products up to a degree, in the order of scikit-learn's PolynomialFeatures.

    The 0/1 inputs that are `labelled` with the same column of labels are not multiplied: that adds nothing.
    """
    for count in range(1, highest + 1):
        for factors in combinations_with_replacement(inputs, count):
            columns = [labelled[factor] for factor in factors if factor in labelled]
            if len(set(columns)) == len(columns):
                yield mul(*(power(factor, times) for factor, times in Counter(factors).items()))


def generate(
    inputs: Sequence[Expr], outputs: Sequence[str], hidden: Sequence[int], activation: str, link: str | None
) -> list[Equation]:
    """`w1*A + w2*B + b`, or layers of such sums. In w2_1_3 the numbers are the layer, unit and input."""
    equations = []
    below: Sequence[Expr] = inputs
    for layer, size in enumerate(hidden, 1):
        units = [Sym(Kind.VALUE, f"h{layer}_{unit}") for unit in range(1, size + 1)]
        for number, unit in enumerate(units, 1):
            equations.append(Equation(unit, call(activation, _weighted_sum(below, layer, number))))
        below = units
    places = [
        (len(hidden) + 1, n) if hidden else (n,) if len(outputs) > 1 else ()
        for n in range(1, len(outputs) + 1)
    ]
    return equations + predicted(outputs, [_weighted_sum(below, *place) for place in places], link)


def predicted(outputs: Sequence[str], scores: Sequence[Expr], link: str | None) -> list[Equation]:
    """From a score for each output to its prediction."""
    pairs = zip(outputs, scores, strict=True)
    if link == "softmax":
        return [*(Equation(Sym(Kind.NET, name), score) for name, score in pairs), *_softmax(outputs)]
    return [
        Equation(Sym(Kind.PREDICTION, name), call(link, score) if link else score) for name, score in pairs
    ]


def _weighted_sum(inputs: Sequence[Expr], *place: int) -> Expr:
    def parameter(letter: str, *numbers: int) -> Sym:
        return Sym(Kind.PARAMETER, letter + "_".join(map(str, numbers)))

    terms = [mul(parameter("w", *place, number), each) for number, each in enumerate(inputs, 1)]
    return add(*terms, parameter("b", *place))


def _softmax(classes: Sequence[str]) -> list[Equation]:
    shifted = {name: call("exp", Sym(Kind.NET, name) - SHIFT) for name in classes}
    return [
        Equation(SHIFT, call("max", *(Sym(Kind.NET, name) for name in classes))),
        Equation(SOFTMAX_TOTAL, add(*shifted.values())),
        *(Equation(Sym(Kind.PREDICTION, name), shifted[name] / SOFTMAX_TOTAL) for name in classes),
    ]
