"""An equation of arrays as a book would print it: U = XWᵀ + b, where index notation has a Σ."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gdsheet.algebra.arrays import Axis, Tensor, parts_of, without_only
from gdsheet.algebra.axes import ROW, axis_of
from gdsheet.algebra.expression import (
    ONE,
    Equation,
    Expr,
    Kind,
    Num,
    Op,
    call,
    is_op,
    operands,
    rewrite,
    symbols,
)
from gdsheet.algebra.logic import equal
from gdsheet.algebra.printer import ATOM, POWER, PRODUCT
from gdsheet.algebra.to_text import TextPrinter, symbol_text

POSITION = "t"
_LOWERED = str.maketrans("0123456789_", "₀₁₂₃₄₅₆₇₈₉,")


class Name(NamedTuple):
    """The parts of an array's name, such as W, Q and 2."""

    letter: str
    above: str
    below: str
    is_helper: bool  # on the way back through the array of that name


def name_of(tensor: Tensor) -> Name:
    parts = re.fullmatch(r"(.)([A-Z]?)([\d_]*)(\*?)", tensor.name)
    assert parts
    return Name(parts[1], parts[2], parts[3], bool(parts[4]))


class _Matrix(NamedTuple):
    """Its lines are the rows of the table, or the words of one sentence."""

    expr: Expr
    lines: frozenset[Expr]
    columns: frozenset[Expr]

    @property
    def turned(self) -> "_Matrix":
        return _Matrix(Op("transposed", (self.expr,)), self.columns, self.lines)


class _NeedsIndices(Exception):
    pass


def as_matrices(equation: Equation) -> Expr | None:
    """The right side, over whole arrays. None if it needs indices, as a convolution does."""
    symbol, expr = equation
    if not isinstance(symbol, Tensor):
        return None
    try:
        return _whole(without_only(expr)[1], _matrix(symbol.item))
    except _NeedsIndices:
        return None


def sides_of(equation: Equation) -> tuple[Expr, Expr]:
    """In matrix notation if it can be, and else with indices."""
    symbol, expr = equation
    if whole := as_matrices(equation):
        return symbol, whole
    return symbol.item if isinstance(symbol, Tensor) else symbol, rewrite(expr, _from_one)


def _from_one(node: Expr) -> Expr | None:
    """For a reader, indices count from 1."""
    match node:
        case Op("item", (tensor, *indices)):
            return Op("item", (tensor, *map(_index_from_one, indices)))
        case Op("equal", (number, Op("add", (Axis() as label, Num(1))))):
            return equal(number, label)
    return None


def _index_from_one(index: Expr) -> Expr:
    match index:
        case Num(place):
            return Num(place + 1)
        case Op("add", (Axis(), Axis())):
            return index - 1
        case Op("add", (Axis(), Op("neg", (Axis(),)))):
            return index + 1
        case Op("add", (Op("mul", (stride, tile)), offset)):
            return stride * (tile - 1) + offset
        case Op("add", (number, Op("neg", (Num(1),)))):
            return number
        case Op("floor", args):
            return Op("ceiling", args)
    return index


def _matrix(factor: Expr) -> _Matrix:
    if factor == ONE:
        return _Matrix(ONE, frozenset([ROW]), frozenset())
    if not is_op(factor, "item") or not all(isinstance(index, Axis) for index in parts_of(factor)[1]):
        raise _NeedsIndices
    tensor, indices = parts_of(factor)
    if axis_of(tensor) == ROW and not (tensor.axes and tensor.axes[0].name == POSITION):
        return _Matrix(tensor, frozenset([ROW]), frozenset(indices))
    return _Matrix(tensor, frozenset(indices[:1]), frozenset(indices[1:]))


def _whole(expr: Expr, result: _Matrix) -> Expr:
    if isinstance(expr, Axis) or is_op(expr, "packed", "top", "first", "only"):
        raise _NeedsIndices
    if not isinstance(expr, Op):
        return expr
    match expr.name, expr.args:
        case "item", _:
            return _matrix(expr).expr
        case "softmax", (_, score, _):
            return call("softmax", _whole(score, result))
        case "over", (body, *axes):
            return _product(operands(without_only(body)[1], "mul"), frozenset(axes), result)
    args = tuple(_whole(arg, result) for arg in expr.args)
    arrays = [arg for arg in args if any(isinstance(symbol, Tensor) for symbol in symbols(arg))]
    return Op("each" if expr.name == "mul" and len(arrays) > 1 else expr.name, args)


def _product(factors: Sequence[Expr], over: frozenset[Expr], result: _Matrix) -> Expr:
    matrices = list(map(_matrix, factors))
    if all(ROW not in each.lines for each in matrices):
        over -= {ROW}  # the sentences' products are added up
    for pair in (matrices, matrices[::-1]) if len(matrices) == 2 else ():
        for left in (pair[0], pair[0].turned):
            for right in (pair[1], pair[1].turned):
                if left.columns == over == right.lines and (left.lines, right.columns) == result[1:]:
                    return Op("times", (left.expr, right.expr))
    raise _NeedsIndices


class _Text(TextPrinter):
    def precedence(self, expr: Expr) -> int:
        return PRODUCT if is_op(expr, "times", "each") else super().precedence(expr)

    def function(self, name: str, args: tuple[Expr, ...]) -> str:
        match name:
            case "transposed":
                return self.operand(args[0], ATOM) + "ᵀ"
            case "times":
                return " ".join(map(self, args))
            case "each":
                return " ⊙ ".join(self.operand(arg, POWER) for arg in args)
            case "item":
                return self(args[0]) + (f"[{', '.join(map(self, args[1:]))}]" if args[1:] else "")
            case "over" | "top":
                indices = ",".join("row" if each == ROW else self(each) for each in args[1:])
                return f"{'Σ' if name == 'over' else 'max'}({indices}) {self.operand(args[0], PRODUCT)}"
            case "only":
                return self(args[1])
            case "sqrt":
                return "√" + self.operand(args[0], ATOM)
        return super().function(name, args)


def array_text(expr: Expr) -> str:
    return _Text(lambda leaf: _name_text(leaf) if isinstance(leaf, Tensor) else symbol_text(leaf))(expr)


def equation_in_text(equation: Equation) -> str:
    return " = ".join(map(array_text, sides_of(equation)))


def _name_text(tensor: Tensor) -> str:
    letter, above, below, is_helper = name_of(tensor)
    name = letter + above.lower() + below.translate(_LOWERED) + "*" * is_helper
    return {Kind.DELTA: f"δ{name}", Kind.GRADIENT: f"∂E/∂{name}"}.get(tensor.kind, name)
