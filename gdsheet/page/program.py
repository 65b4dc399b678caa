"""The recipe and the optimisers' rules as JavaScript. Each symbol is a slot in one array, `v`.

Only numbers and slots reach the code, so no name of the user's can break it.
"""

import json
from collections.abc import Iterable
from typing import Any

from gdsheet.algebra.expression import Equation, Expr, Sym
from gdsheet.algebra.to_javascript import JavaScriptPrinter
from gdsheet.algebra.to_text import TextPrinter

_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


class _Sums(TextPrinter):
    times = "×"


class Program:
    def __init__(self) -> None:
        self.slots: dict[Expr, int] = {}
        self._javascript = JavaScriptPrinter(lambda leaf: f"v[{self.slot(leaf)}]")
        self._text = _Sums(lambda leaf: f"{{{self.slot(leaf)}}}")

    def slot(self, symbol: Expr) -> int:
        return self.slots.setdefault(symbol, len(self.slots))

    def slots_of(self, symbols: Iterable[Sym]) -> list[int]:
        return [self.slot(symbol) for symbol in symbols]

    def function(self, equations: Iterable[Equation]) -> "Code":
        body = "".join(f"{self._javascript(left)}={self._javascript(right)};" for left, right in equations)
        return Code(f"v=>{{{body}}}")

    def blanks(self, expr: Expr) -> str:
        """A formula with {slot} wherever the playground is to put a number."""
        return self._text(expr)


class Code(str):
    """JavaScript, to be written as it is."""


def as_javascript(value: Any) -> str:
    """Like JSON, but with functions in it, and safe inside a <script>."""
    if isinstance(value, Code):
        return value
    if isinstance(value, dict):
        return (
            "{" + ",".join(f"{as_javascript(key)}:{as_javascript(item)}" for key, item in value.items()) + "}"
        )
    if isinstance(value, list | tuple) and not all(isinstance(item, int | float) for item in value):
        return f"[{','.join(map(as_javascript, value))}]"
    return _JSON.encode(value).replace("<", "\\u003c")
