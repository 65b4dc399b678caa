"""Equations as JavaScript. Each becomes a function that works out one slot of an array, `s`.

Only numbers and slots reach the code, so no name of the user's can break it.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache

from gdsheet.algebra.arrays import Tensor, is_array
from gdsheet.algebra.arrays.to_javascript import length_of, statements
from gdsheet.algebra.axes import ROW, axis_of, trailed
from gdsheet.algebra.expression import Equation, Expr, Kind, Sym, is_op, symbols
from gdsheet.algebra.program import Program
from gdsheet.algebra.to_javascript import JavaScriptPrinter
from gdsheet.algebra.to_text import TextPrinter
from gdsheet.program.problem import Problem

_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
_ENDS_A_SCRIPT = re.compile("<(?=!|/?script)", re.IGNORECASE)


class Code(str):
    """JavaScript, to be written as it is."""


Json = Mapping[str, "Json"] | Sequence["Json"] | str | float | None


class _Sums(TextPrinter):
    times = "×"


class Script:
    def __init__(self) -> None:
        self.functions: list[Code] = []
        self.shared: dict[Code, int] = {}
        self._slots: dict[Expr, int] = {}
        self._numbers: dict[Equation, int] = {}
        self.uses = cache(lambda equation: symbols(equation.expr))
        self._text = _Sums(lambda leaf: f"{{{self.slot(leaf)}}}")

    def slot(self, symbol: Expr) -> int:
        return self._slots.setdefault(symbol, len(self._slots))

    def slots(self, symbols: Iterable[Sym]) -> list[int]:
        return [self.slot(symbol) for symbol in symbols]

    def given(self, values: Mapping[Sym, float]) -> Json:
        return [[self.slot(symbol), value] for symbol, value in values.items()]

    def equations(self, equations: Iterable[Equation]) -> list[int]:
        """Their places in `functions`. An equation that many programs share is printed once."""
        numbers = []
        for equation in equations:
            numbers.append(self._numbers.setdefault(equation, len(self.functions)))
            if numbers[-1] == len(self.functions):
                self.functions.append(_Function(self).of(equation))
        return numbers

    def needed(self, problem: Problem, wanted: Iterable[Sym], program: Program | None = None) -> list[int]:
        """The equations that lead to these, from the parameters and some rows."""
        fixed = {*problem.constants, *problem.columns}
        return self.equations((program or problem.program).needed(wanted, fixed))

    def once(self, value: Json) -> Code:
        """For what may be needed in several places: its item of `shared`, where it is written once."""
        return Code(f"shared[{self.shared.setdefault(Code(as_javascript(value)), len(self.shared))}]")

    def blanks(self, expr: Expr) -> str:
        """A formula with {slot} wherever the playground is to put a number."""
        return self._text(expr)


class _Function(JavaScriptPrinter):
    """One equation. Along an axis it is a loop over `i`, and so is each Σ within it."""

    def __init__(self, script: Script) -> None:
        super().__init__(self._leaf)
        self._script = script
        self._axis: Sym | None = None
        self._used: dict[int, None] = {}
        self._sums: list[str] = []

    def of(self, equation: Equation) -> Code:
        symbol, expr = equation
        slot = self._script.slot(symbol)
        self._axis = None if is_op(expr, "stack") else axis_of(symbol)
        if is_array(equation):
            body = self._with_arrays(equation, slot)
        elif self._axis is None:
            body = f"s[{slot}]={self(expr)}"
        else:
            # A row's array is used again at the next step, but the steps' history keeps the parameters'.
            count = f"{self._whole(self._axis)}.length"
            array = (
                f"reused(s,{slot},{count})" if self._axis == ROW else f"s[{slot}]=new Float64Array({count})"
            )
            body = f"const o={array};for(let i=0;i<o.length;i++)o[i]={self(expr)}"
        # Each slot that it reads is a parameter's default: the shortest way to name it.
        names = "".join(f",v{used}=s[{used}]" for used in self._used)
        return Code(f"(s{names})=>{{{''.join(self._sums)}{body}}}")

    def _with_arrays(self, equation: Equation, slot: int) -> str:
        loops = statements(equation, self._whole, "o")
        if isinstance(equation.symbol, Tensor) or self._axis:
            return f"const o=reused(s,{slot},{length_of(equation.symbol, self._whole)});{loops}"
        return f"const o=[];{loops}s[{slot}]=o[0]"

    def _whole(self, symbol: Expr) -> str:
        self._used[self._script.slot(symbol)] = None
        return f"v{self._script.slot(symbol)}"

    def _item(self, symbol: Sym) -> str:
        return "[i]" if self._axis and axis_of(symbol) == self._axis else ""

    def _leaf(self, leaf: Expr) -> str:
        assert isinstance(leaf, Sym)
        return self._whole(leaf) + self._item(leaf)

    def function(self, name: str, args: tuple[Expr, ...]) -> str:
        match name, args:
            case "stack", _:
                return f"[{','.join(map(self, args))}]"
            case "at", (Sym() as array, position):
                item = self._item(trailed(array)) if array.kind == Kind.TRAIL else ""
                return f"{self._whole(array)}[{self(position)}]{item}"
            case "sum", (Sym() as axis, body):
                outer, self._axis = self._axis, axis
                term, self._axis = self(axis * body), outer
                total = f"t{len(self._sums)}"
                self._sums.append(
                    f"let {total}=0;for(let i=0;i<{self._whole(axis)}.length;i++){total}+={term};"
                )
                return total
        return super().function(name, args)


def as_javascript(value: Json) -> str:
    """Like JSON, but with functions in it, and safe inside a <script>."""
    if isinstance(value, Code):
        return value
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, list | tuple):
        if set(map(type, value)) <= {int, float}:
            return _JSON.encode(value)
        return f"[{','.join(map(as_javascript, value))}]"
    if isinstance(value, Mapping):
        return "{" + ",".join([f"{_text(key)}:{as_javascript(item)}" for key, item in value.items()]) + "}"
    return _JSON.encode(value)


@lru_cache(maxsize=1024)
def _text(text: str) -> str:
    return _ENDS_A_SCRIPT.sub(r"\\u003c", _JSON.encode(text))
