"""What a quantity runs over, and the operations along that: Σ, a look-up, and an array of members.

An axis is a symbol whose value is the weight of each of its items. So training, test, batch and spare rows
are one thing: the same equations, given other rows or other weights.
"""

from collections.abc import Callable, Iterable

from gdsheet.algebra.expression import Expr, Kind, Op, Operand, Sym, rewrite, wrap

ROW, STEP, PARAMETER = (Sym(Kind.AXIS, name) for name in ("row", "step", "parameter"))

_AXES = {
    **dict.fromkeys([Kind.DATA, Kind.ONE, Kind.SCALED, Kind.VALUE, Kind.NET, Kind.SHIFT], ROW),
    **dict.fromkeys([Kind.PREDICTION, Kind.LOGARITHM, Kind.RESIDUAL, Kind.ROW_LOSS], ROW),
    **dict.fromkeys([Kind.DELTA, Kind.TERM, Kind.ROW_MEASURE], ROW),
    Kind.TRAIL: STEP,
    Kind.PARAMETER_MEASURE: PARAMETER,
}
# Without a parameter's name, a symbol of one of these kinds is the array of all parameters' members.
_NAMED = {Kind.PARAMETER, Kind.START, Kind.EXACT, Kind.GRADIENT, Kind.UPDATE, Kind.NEXT}
_OWNED = {Kind.STATE, Kind.PREVIOUS}


def axis_of(symbol: Sym) -> Sym | None:
    """None for a single number."""
    if symbol.kind == Kind.AXIS:
        return symbol
    if (symbol.kind in _NAMED and not symbol.name) or (symbol.kind in _OWNED and not symbol.owner):
        return PARAMETER
    return _AXES.get(symbol.kind)


def of(kind: Kind, parameter: Sym) -> Sym:
    """A parameter's gradient, term, update or next value."""
    return Sym(kind, parameter.name)


def member(array: Sym, parameter: Sym) -> Sym:
    """One parameter's item of an array. Any other symbol is the same for all."""
    if array.kind in _OWNED:
        return Sym(array.kind, array.name, array.owner or parameter.name)
    return Sym(array.kind, array.name or parameter.name) if array.kind in _NAMED else array


def for_member(expr: Expr, parameter: Sym) -> Expr:
    return rewrite(expr, lambda node: member(node, parameter) if isinstance(node, Sym) else None)


def total(body: Operand, axis: Sym = ROW) -> Expr:
    """Σ weight × body."""
    return Op("sum", (axis, wrap(body)))


def stack(members: Iterable[Expr]) -> Expr:
    """An array from its items."""
    return Op("stack", tuple(members))


def at(array: Sym, position: Operand) -> Expr:
    """An array's item, counting from 0."""
    return Op("at", (array, wrap(position)))


def least(array: Sym, last: Operand) -> Expr:
    """The least of an array's items from 0 to `last`, passing over errors."""
    return Op("least", (array, wrap(last)))


def first_at_most(array: Sym, bound: Operand) -> Expr:
    """The position of the first item that is at most the bound, or else an error."""
    return Op("first_at_most", (array, wrap(bound)))


def trail(symbol: Sym) -> Sym:
    """A quantity's value at every step."""
    return Sym(Kind.TRAIL, symbol.name, symbol.kind)


def trailed(trail: Sym) -> Sym:
    return Sym(Kind(trail.owner), trail.name)


def with_total(expr: Expr, value: Expr) -> Expr:
    """An expression that has one Σ over the rows, with this in its place."""
    return with_sums(expr, lambda _: value)


def with_sums(expr: Expr, spelt: Callable[[Expr], Expr]) -> Expr:
    """With each Σ over the rows replaced by what `spelt` makes of its body."""
    return rewrite(
        expr, lambda node: spelt(node.args[1]) if isinstance(node, Op) and node.args[:1] == (ROW,) else None
    )
