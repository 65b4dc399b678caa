"""Derivatives of one expression. `program.recipe` chains them through a model's named equations."""

from collections.abc import Container

from gdsheet.algebra.expression import UNIT, ZERO, Expr, Op, Sym, call
from gdsheet.algebra.functions import FUNCTIONS
from gdsheet.algebra.simplify import add, div, mul, neg, power


def derivative(expr: Expr, symbol: Sym, named: Sym | None = None) -> Expr:
    """∂expr/∂symbol. With the expression's own name, h = sigmoid(u) gives h·(1 − h)."""
    return derivatives(expr, {symbol}, named).get(symbol, ZERO)


def derivatives(expr: Expr, wanted: Container[Sym], named: Sym | None = None) -> dict[Sym, Expr]:
    """By each wanted symbol that occurs, in one pass."""
    if not isinstance(expr, Op):
        return {expr: UNIT} if isinstance(expr, Sym) and expr in wanted else {}
    parts: dict[Sym, list[Expr]] = {}
    for index, arg in enumerate(expr.args):
        for symbol, slope in derivatives(arg, wanted).items():
            if slope != ZERO:
                parts.setdefault(symbol, []).append(_through(expr, index, slope, named or expr))
    return {symbol: add(*terms) for symbol, terms in parts.items()}


def _through(expr: Op, index: int, slope: Expr, value: Expr) -> Expr:
    """The chain rule through one argument, whose own derivative is `slope`."""
    args = expr.args
    match expr.name, index:
        case "add", _:
            return slope
        case "neg", _:
            return neg(slope)
        case "mul", _:
            return mul(*args[:index], slope, *args[index + 1 :])
        case "div", 0:
            return div(slope, args[1])
        case "div", 1:
            return neg(div(mul(args[0], slope), power(args[1], 2)))
        case "pow", 0:
            return mul(args[1], power(args[0], add(args[1], -1)), slope)
        case "pow", 1:
            return mul(value, call("ln", args[0]), slope)
    rule = FUNCTIONS[expr.name].slope
    if rule is None:
        raise NotImplementedError(f"{expr.name} has no derivative")
    return mul(rule(args[0], value, *args[1:]), slope)
