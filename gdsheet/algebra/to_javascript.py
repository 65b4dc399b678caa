"""Expressions as JavaScript."""

from gdsheet.algebra.expression import Expr
from gdsheet.algebra.functions import Function
from gdsheet.algebra.printer import Printer


class JavaScriptPrinter(Printer):
    # Spaces keep a - -b from reading as a decrement.
    plus, minus = " + ", " - "

    def power(self, base: Expr, exponent: Expr) -> str:
        # -x**2 is a syntax error in JavaScript.
        return f"Math.pow({self(base)},{self(exponent)})"

    def template(self, function: Function) -> str:
        return function.javascript
