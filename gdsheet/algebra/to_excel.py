"""Expressions as spreadsheet formulas."""

from gdsheet.algebra.expression import Expr, Op
from gdsheet.algebra.functions import FUNCTIONS, Function, is_logical
from gdsheet.algebra.printer import Namer, Printer


class ExcelPrinter(Printer):
    """With `array`, the leaves may be ranges, as inside SUMPRODUCT."""

    def __init__(self, name: Namer, *, array: bool = False) -> None:
        super().__init__(name)
        self.array = array

    def formula(self, expr: Expr) -> str:
        """A whole formula, without the brackets that a template needs only as part of a larger one."""
        text = self(expr)
        wrapped = text[:1] == "(" and isinstance(expr, Op) and expr.name in FUNCTIONS
        return text[1:-1] if wrapped else text

    def argument(self, expr: Expr, template: str) -> str:
        if not template.startswith("("):
            return self.formula(expr)
        return self(1 * expr if is_logical(expr) else expr)  # in Excel, even FALSE is above every number

    def number(self, value: float) -> str:
        return super().number(value).upper()

    def negation(self, inner: Expr) -> str:
        # A spreadsheet reads -x^2 as (-x)^2, and so too -x^2*y.
        first = inner
        while isinstance(first, Op) and first.name in ("mul", "div"):
            first = first.args[0]
        if isinstance(first, Op) and first.name == "pow":
            return f"-({self(inner)})"
        return super().negation(inner)

    def template(self, function: Function) -> str:
        return (self.array and function.excel_array) or function.excel
