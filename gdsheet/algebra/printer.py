"""What all printers share: operator precedence, and where it calls for brackets."""

from collections.abc import Callable

from gdsheet.algebra.expression import Expr, Num, Op, is_op
from gdsheet.algebra.functions import FUNCTIONS, Function

SUM, SIGNED, PRODUCT, POWER, ATOM = range(5)
PRECEDENCE = {"add": SUM, "neg": SIGNED, "mul": PRODUCT, "div": PRODUCT, "pow": POWER}

Namer = Callable[[Expr], str]


class Printer:
    """Infix text. A target overrides what it spells differently; `name` spells the leaves."""

    plus, minus, times, over, raised = "+", "-", "*", "/", "^"

    def __init__(self, name: Namer) -> None:
        self.name = name

    def __call__(self, expr: Expr) -> str:
        if not isinstance(expr, Op):
            return self.number(expr.value) if isinstance(expr, Num) else self.name(expr)
        match expr.name:
            case "add":
                return self.sum(expr.args)
            case "neg":
                return self.negation(*expr.args)
            case "mul":
                return self.product(expr.args)
            case "div":
                return self.quotient(*expr.args)
            case "pow":
                return self.power(*expr.args)
        return self.function(expr.name, expr.args)

    def precedence(self, expr: Expr) -> int:
        if not isinstance(expr, Op):
            return ATOM
        if expr.name in ("mul", "div") and self.precedence(expr.args[0]) == SIGNED:
            return SIGNED  # its text starts with the minus sign
        return PRECEDENCE.get(expr.name, ATOM)

    def operand(self, expr: Expr, at_least: int) -> str:
        text = self(expr)
        return text if self.precedence(expr) >= at_least else self.bracket(text)

    def bracket(self, text: str) -> str:
        return f"({text})"

    def number(self, value: float) -> str:
        return repr(value).removesuffix(".0")

    def sum(self, terms: tuple[Expr, ...]) -> str:
        parts = [self(terms[0])]
        for term in terms[1:]:
            if isinstance(term, Op) and term.name == "neg":
                parts += self.minus, self.operand(term.args[0], PRODUCT)
            else:
                parts += self.plus, self.operand(term, PRODUCT)
        return "".join(parts)

    def negation(self, inner: Expr) -> str:
        return self.minus.strip() + self.operand(inner, PRODUCT)

    def factors(self, factors: tuple[Expr, ...]) -> list[str]:
        # Brackets around a·(b·c) would change only the rounding.
        rest = [self.operand(factor, PRODUCT if is_op(factor, "mul") else POWER) for factor in factors[1:]]
        return [self.operand(factors[0], SIGNED), *rest]

    def product(self, factors: tuple[Expr, ...]) -> str:
        return self.times.join(self.factors(factors))

    def quotient(self, top: Expr, bottom: Expr) -> str:
        return self.operand(top, SIGNED) + self.over + self.operand(bottom, POWER)

    def power(self, base: Expr, exponent: Expr) -> str:
        return self.operand(base, ATOM) + self.raised + self.operand(exponent, ATOM)

    def template(self, function: Function) -> str:
        raise NotImplementedError

    def function(self, name: str, args: tuple[Expr, ...]) -> str:
        template = self.template(FUNCTIONS[name])
        each = [self.argument(arg, template) for arg in args]
        plain = ",".join(each)
        is_compound = "{1}" in template and any(self.precedence(arg) != ATOM for arg in args)
        return template.format(plain, self.bracket(plain) if is_compound else plain, *each)

    def argument(self, expr: Expr, template: str) -> str:
        return self(expr)
