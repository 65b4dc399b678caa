"""The expression tree. Its operators build exactly what is written; `simplify` has the ones that tidy."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import StrEnum, auto
from typing import NamedTuple

from msgspec import Struct


class Kind(StrEnum):
    """What a symbol stands for. Kinds keep users' names and derived names from ever colliding."""

    AXIS = auto()
    DATA = auto()
    ONE = auto()  # the intercept's input
    SCALED = auto()
    MEAN = auto()
    SPREAD = auto()
    PARAMETER = auto()
    START = auto()
    EXACT = auto()  # a parameter at the optimum
    ORIGINAL = auto()  # a parameter in the table's own units
    VALUE = auto()  # an intermediate that the model defines
    NET = auto()  # what goes into an activation
    SHIFT = auto()  # guards against overflow; no result depends on its value
    PREDICTION = auto()
    LOGARITHM = auto()  # of a class's probability, worked out so that it cannot overflow
    RESIDUAL = auto()
    ROW_LOSS = auto()
    DELTA = auto()
    TERM = auto()  # one row's part of a gradient
    ROWS = auto()
    LOSS = auto()
    GRADIENT = auto()
    RATE = auto()
    CONSTANT = auto()
    TIME = auto()  # 1 for the first update
    PREVIOUS = auto()  # an optimiser's state before the update
    STATE = auto()
    UPDATE = auto()
    NEXT = auto()
    TRAIL = auto()  # another quantity, at every step
    # What judges a run: one number for all of it, for each row, or for each parameter.
    MEASURE = auto()
    ROW_MEASURE = auto()
    PARAMETER_MEASURE = auto()


class Expr(Struct, frozen=True, cache_hash=True):
    """A Struct is made, compared and hashed several times as fast as a dataclass."""

    def __add__(self, other: Operand) -> Expr:
        return _chain("add", self, wrap(other))

    def __radd__(self, other: float) -> Expr:
        return wrap(other) + self

    def __sub__(self, other: Operand) -> Expr:
        return _chain("add", self, -wrap(other))

    def __rsub__(self, other: float) -> Expr:
        return wrap(other) - self

    def __mul__(self, other: Operand) -> Expr:
        return _chain("mul", self, wrap(other))

    def __rmul__(self, other: float) -> Expr:
        return wrap(other) * self

    def __truediv__(self, other: Operand) -> Expr:
        return Op("div", (self, wrap(other)))

    def __rtruediv__(self, other: float) -> Expr:
        return wrap(other) / self

    def __pow__(self, other: Operand) -> Expr:
        return Op("pow", (self, wrap(other)))

    def __neg__(self) -> Expr:
        return Op("neg", (self,))


Operand = Expr | float


class Num(Expr, frozen=True):
    """A number that is not negative: a minus sign is an operation."""

    value: float


class Sym(Expr, frozen=True):
    kind: Kind
    name: str = ""
    owner: str = ""  # the parameter that an optimiser's state belongs to


class Op(Expr, frozen=True):
    """`add` and `mul` of two or more arguments, `neg`, `div`, `pow`, one of `FUNCTIONS`, or of `axes`."""

    name: str
    args: tuple[Expr, ...]


class Equation(NamedTuple):
    symbol: Sym
    expr: Expr


class Carry(NamedTuple):
    """A quantity that comes from the step before: `later` is worked out there, and `first` opens step 0."""

    symbol: Sym
    first: Expr
    later: Expr


ZERO, UNIT = Num(0.0), Num(1.0)
ONE = Sym(Kind.ONE)


def wrap(value: Operand) -> Expr:
    if isinstance(value, Expr):
        return value
    return -Num(-float(value)) if value < 0 else Num(float(value))


def call(name: str, *args: Operand) -> Expr:
    return Op(name, tuple(map(wrap, args)))


def operands(expr: Expr, name: str) -> tuple[Expr, ...]:
    """The terms of a sum or the factors of a product; anything else is its own only one."""
    return expr.args if isinstance(expr, Op) and expr.name == name else (expr,)


def is_op(expr: Expr, *names: str) -> bool:
    return isinstance(expr, Op) and expr.name in names


def walk(expr: Expr) -> Iterator[Expr]:
    """Every node, in reading order."""
    pending = [expr]
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, Op):
            pending.extend(reversed(node.args))


def symbols(*exprs: Expr) -> list[Sym]:
    """The distinct symbols, in reading order. It is called too often to go through `walk`."""
    found: dict[Sym, None] = {}
    pending = [*reversed(exprs)]
    while pending:
        if isinstance(node := pending.pop(), Op):
            pending += node.args[::-1]
        elif isinstance(node, Sym):
            found[node] = None
    return list(found)


def rewrite(expr: Expr, rule: Callable[[Expr], Expr | None]) -> Expr:
    """Replace the outermost nodes for which the rule has a replacement."""
    if (replacement := rule(expr)) is not None:
        return replacement
    if isinstance(expr, Op):
        return Op(expr.name, tuple([rewrite(arg, rule) for arg in expr.args]))
    return expr


def substitute(expr: Expr, scope: Mapping[Sym, Expr]) -> Expr:
    """`rewrite` for symbols, without the cost of calling a rule at every node."""
    if isinstance(expr, Op):
        return Op(expr.name, tuple([substitute(arg, scope) for arg in expr.args]))
    return scope.get(expr, expr) if isinstance(expr, Sym) else expr


def inline(equations: Iterable[Equation]) -> dict[Sym, Expr]:
    """Each equation with the earlier ones written out in it."""
    written: dict[Sym, Expr] = {}
    for symbol, expr in equations:
        written[symbol] = substitute(expr, written)
    return written


def size(expr: Expr) -> int:
    return sum(1 for _ in walk(expr))


def inlined_size(equations: Iterable[Equation]) -> int:
    """The most nodes that `inline` would give an equation. It can grow exponentially, so ask first."""
    sizes: dict[Sym, int] = {}
    for symbol, expr in equations:
        sizes[symbol] = sum(sizes.get(node, 1) if isinstance(node, Sym) else 1 for node in walk(expr))
    return max(sizes.values())


def _chain(name: str, left: Expr, right: Expr) -> Expr:
    return Op(name, (*operands(left, name), right))
