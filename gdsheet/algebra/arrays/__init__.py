"""Arrays, in index notation: u[k] = Σ_j w[k, j]·x[j]. They are written and differentiated once, as arrays.

A `Tensor` is a symbol with axes of its own. Its equation gives one item in terms of those axes, which count
from 0. Like any quantity, it may also run over the rows.
"""

from collections.abc import Container, Iterable, Sequence

from msgspec.structs import replace

from gdsheet.algebra.expression import (
    Equation,
    Expr,
    Kind,
    Op,
    Operand,
    Sym,
    is_op,
    rewrite,
    substitute,
    symbols,
    wrap,
)
from gdsheet.algebra.simplify import coefficient, mul, number_of


class Axis(Sym, frozen=True):
    """Its name is the letter of its index, and its owner tells it from others of that letter."""

    labels: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return len(self.labels)


def axis(letter: str, owner: object, labels: int | Iterable[str]) -> Axis:
    """With just a size, its items are numbered from 1."""
    names = map(str, range(1, labels + 1)) if isinstance(labels, int) else labels
    return Axis(Kind.AXIS, letter, str(owner), tuple(names))


class Tensor(Sym, frozen=True):
    """Its owner says what it is for, such as "queries". Its further fields do not tell it from others."""

    axes: tuple[Axis, ...] = ()
    down: tuple[Axis, ...] = ()  # those that run down when it is drawn
    numbers: Axis | None = None  # if it holds numbers of labels, from 1

    def __eq__(self, other: object) -> bool:
        names = self.name, self.owner, self.kind
        return isinstance(other, Tensor) and names == (other.name, other.owner, other.kind)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(each.size for each in self.axes)

    def __getitem__(self, indices: Operand | tuple[Operand, ...]) -> Expr:
        return Op("item", (self, *map(wrap, indices if isinstance(indices, tuple) else (indices,))))

    @property
    def item(self) -> Expr:
        """At its own axes."""
        return self[self.axes]

    def as_a(self, kind: Kind) -> "Tensor":
        """Its δ, gradient or next value."""
        return replace(self, kind=kind)


def parts_of(item: Expr) -> tuple[Tensor, tuple[Expr, ...]]:
    assert isinstance(item, Op) and isinstance(item.args[0], Tensor)
    return item.args[0], item.args[1:]


def item_symbol(tensor: Tensor, indices: Sequence[int]) -> Sym:
    """A name for one item, by which to ask for its cell."""
    return Sym(tensor.kind, f"{tensor.name}{list(indices)}", tensor.owner)


def axes_in(exprs: Iterable[Expr]) -> tuple[Axis, ...]:
    return tuple(symbol for symbol in symbols(*exprs) if isinstance(symbol, Axis))


def is_array(equation: Equation) -> bool:
    return any(isinstance(symbol, Tensor) for symbol in symbols(*equation))


def packed(members: Iterable[Operand]) -> Expr:
    """An array from its items, last axis fastest."""
    return Op("packed", tuple(map(wrap, members)))


def summed(body: Expr, *axes: Sym) -> Expr:
    """Σ over these axes, of which the rows may be one. A number that multiplies every term stays outside."""
    if not axes:
        return body
    if isinstance(body, Op) and body.name == "div" and not symbols(body.args[1]):
        return summed(body.args[0], *axes) / body.args[1]
    number, factors = coefficient(body)
    if number != 1 and number_of(body) is None:
        return mul(number, summed(mul(*factors), *axes))
    return Op("over", (body, *axes))


def top(body: Expr, *axes: Axis) -> Expr:
    """The greatest over these axes."""
    return Op("top", (body, *axes))


def first(body: Expr, greatest: Expr, *axes: Axis) -> Expr:
    """The number, from 1, of the first place at which the body is its greatest."""
    return Op("first", (body, greatest, *axes))


def only(test: Expr | None, body: Expr) -> Expr:
    """Where a test of the indices fails there is no such term, and no such item."""
    return body if test is None else Op("only", (test, body))


def softmax(spelt: Expr, score: Expr, along: Axis) -> Expr:
    """It is worked out as `spelt`, and differentiated as a whole."""
    return Op("softmax", (spelt, score, along))


def without_only(expr: Expr) -> tuple[Expr | None, Expr]:
    return (expr.args[0], expr.args[1]) if isinstance(expr, Op) and expr.name == "only" else (None, expr)


def at_indices(equation: Equation, indices: Sequence[Expr]) -> Expr:
    assert isinstance(equation.symbol, Tensor)
    return substitute(equation.expr, dict(zip(equation.symbol.axes, indices, strict=True)))


def fused(equations: Iterable[Equation], unwanted: Container[Sym]) -> list[Equation]:
    """With each unwanted array or number written out in those that use it."""
    written: dict[Expr, Equation] = {}

    def written_out(node: Expr) -> Expr | None:
        if isinstance(node, Op) and is_op(node, "item") and node.args[0] in written:
            return at_indices(written[node.args[0]], node.args[1:])
        return written[node].expr if node in written and not isinstance(node, Tensor) else None

    kept = []
    for symbol, expr in equations:
        equation = Equation(symbol, rewrite(expr, written_out))
        if symbol in unwanted:
            written[symbol] = equation
        else:
            kept.append(equation)
    return kept
