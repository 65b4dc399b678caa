"""Arithmetic that tidies as it builds, so that derivatives print as a teacher would write them.

Zeros and ones drop out, and signs and numbers move to the front. Everything else keeps its order.
"""

from collections.abc import Callable

from gdsheet.algebra.expression import UNIT, ZERO, Expr, Num, Op, Operand, operands, wrap


def coefficient(expr: Expr) -> tuple[float, tuple[Expr, ...]]:
    """The signed number in front of a product, and its other factors."""
    match expr:
        case Num(value):
            return value, ()
        case Op("neg", (inner,)):
            number, factors = coefficient(inner)
            return -number, factors
        case Op("mul", args):
            number, factors = 1.0, ()
            for arg_number, arg_factors in map(coefficient, args):
                number, factors = number * arg_number, factors + arg_factors
            return number, factors
    return 1.0, (expr,)


def number_of(expr: Expr) -> float | None:
    number, factors = coefficient(expr)
    return None if factors else number


def add(*terms: Operand) -> Expr:
    flat = [term for operand in terms for term in operands(wrap(operand), "add") if term != ZERO]
    numbers = [number_of(term) for term in flat]
    if sum(number is not None for number in numbers) > 1:
        total = sum(number or 0.0 for number in numbers)
        return add(*(term for term, number in zip(flat, numbers, strict=True) if number is None), total)
    return _join("add", flat, ZERO)


def neg(expr: Operand) -> Expr:
    return mul(-1, expr)


def mul(*factors: Operand) -> Expr:
    number, others = coefficient(Op("mul", tuple(wrap(factor) for factor in factors)))
    if number == 0:
        return ZERO
    above: list[Expr] = []
    below: list[Expr] = []
    for factor in others:
        if isinstance(factor, Op) and factor.name == "div":
            top_number, top = coefficient(factor.args[0])
            number *= top_number
            above += top
            below += operands(factor.args[1], "mul")
        else:
            above.append(factor)
    product = _join("mul", [Num(abs(number))] * (abs(number) != 1) + above, UNIT)
    if below:
        product = product / _join("mul", below, UNIT)
    return -product if number < 0 else product


def div(top: Operand, bottom: Operand) -> Expr:
    return wrap(top) if wrap(bottom) == UNIT else mul(wrap(top) / bottom)


def power(base: Expr, exponent: Operand) -> Expr:
    exponent = wrap(exponent)
    if exponent == ZERO:
        return UNIT
    return base if exponent == UNIT else base**exponent


def tidy(expr: Expr) -> Expr:
    """The same expression, rebuilt with the operations above."""
    if not isinstance(expr, Op):
        return expr
    args = tuple(map(tidy, expr.args))
    build = _BUILDERS.get(expr.name)
    return build(*args) if build else Op(expr.name, args)


_BUILDERS: dict[str, Callable[..., Expr]] = {"add": add, "neg": neg, "mul": mul, "div": div, "pow": power}


def _join(name: str, args: list[Expr], empty: Expr) -> Expr:
    if len(args) > 1:
        return Op(name, tuple(args))
    return args[0] if args else empty
