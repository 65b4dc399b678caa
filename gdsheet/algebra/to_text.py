"""Expressions as plain text, for headings, summaries and messages."""

import re
import unicodedata
from collections.abc import Mapping

from gdsheet.algebra.expression import Expr, Kind, Num, Sym
from gdsheet.algebra.numerals import RAISED, typed
from gdsheet.algebra.printer import ATOM, POWER, PRODUCT, Printer

_FORMS = {
    Kind.ONE: "1",
    Kind.SCALED: "{0}′",
    Kind.MEAN: "μ({0})",
    Kind.SPREAD: "σ({0})",
    Kind.NET: "u({0})",
    Kind.RESIDUAL: "r({0})",
    Kind.ROW_LOSS: "ℓ",
    Kind.DELTA: "δ({0})",
    Kind.TERM: "g({0})",
    Kind.ROWS: "N",
    Kind.LOSS: "E",
    Kind.GRADIENT: "∂E/∂{0}",
    Kind.PREVIOUS: "{0}₀",
    Kind.UPDATE: "Δ{0}",
    Kind.NEXT: "{0} + Δ{0}",
}


def symbol_text(symbol: Expr) -> str:
    assert isinstance(symbol, Sym)
    name = symbol.name
    if symbol.kind == Kind.PREDICTION:
        return (
            unicodedata.normalize("NFC", name + "\u0302") if re.fullmatch("[a-zA-Z]", name) else f"ŷ({name})"
        )
    if symbol.kind == Kind.TIME:
        return name or "t"
    if symbol.kind == Kind.DATA and not re.fullmatch(r"[^\W\d][\w.]*", name):
        return f"[{name}]"
    if symbol.kind == Kind.SCALED and name[0] != "[" and re.search("[·/^ ⁰¹²³⁴-⁹]", name):
        return f"({name})′"
    return _FORMS.get(symbol.kind, "{0}").format(name)


class TextPrinter(Printer):
    plus, minus, times = " + ", " − ", "·"

    def number(self, value: float) -> str:
        return "½" if value == 0.5 else typed(value, 12)

    def precedence(self, expr: Expr) -> int:
        # Without brackets, ∂E/∂a² would square the a.
        return POWER if isinstance(expr, Sym) and expr.kind == Kind.GRADIENT else super().precedence(expr)

    def power(self, base: Expr, exponent: Expr) -> str:
        if isinstance(exponent, Num) and exponent.value.is_integer() and exponent.value < 100:
            return self.operand(base, ATOM) + self(exponent).translate(RAISED)
        return super().power(base, exponent)

    def function(self, name: str, args: tuple[Expr, ...]) -> str:
        if name == "sum":
            return f"Σ {self.operand(args[1], PRODUCT)}"
        inside = ", ".join(map(self, args))
        return {"pi": "π", "positive": f"[{inside} > 0]"}.get(name, f"{name}({inside})")


def text(expr: Expr, names: Mapping[Sym, str] | None = None) -> str:
    """An expression in the usual notation, with any symbols in `names` spelt as given there."""
    given: Mapping[Expr, str] = dict((names or {}).items())
    return TextPrinter(lambda leaf: given.get(leaf) or symbol_text(leaf))(expr)
