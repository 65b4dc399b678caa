"""Equations of arrays as JavaScript loops. An array is flat, row after row, with its last axis fastest."""

import math
from collections.abc import Sequence
from itertools import count

from gdsheet.algebra.arrays import Axis, Tensor, parts_of, without_only
from gdsheet.algebra.axes import ROW, axis_of
from gdsheet.algebra.expression import Equation, Expr, Op, Sym
from gdsheet.algebra.printer import Namer
from gdsheet.algebra.to_javascript import JavaScriptPrinter


def length_of(symbol: Sym, name: Namer) -> str:
    size = math.prod(symbol.shape) if isinstance(symbol, Tensor) else 1
    return f"{size}*{name(ROW)}.length" if axis_of(symbol) == ROW else str(size)


def statements(equation: Equation, name: Namer, out: str) -> str:
    """They fill the array `out`, which has the `length_of` the equation's symbol."""
    symbol, expr = equation
    printer = _Loops(name)
    rows = [ROW] if axis_of(symbol) == ROW else []
    if isinstance(expr, Op) and expr.name == "packed":
        return "let k=0;" + printer.looped(rows, "".join(f"{out}[k++]={printer(m)};" for m in expr.args))
    axes = [*rows, *(symbol.axes if isinstance(symbol, Tensor) else ())]
    return "let k=0;" + printer.looped(axes, printer.block(expr, f"{out}[k++]={{}};", f"{out}[k++]=0;"))


class _Loops(JavaScriptPrinter):
    def __init__(self, whole: Namer) -> None:
        super().__init__(self._leaf)
        self._whole = whole
        self._counters: dict[Expr, str] = {}
        self._totals = count()
        self._before: list[str] = []  # what the expression at hand needs worked out first

    def _counter(self, axis: Expr) -> str:
        return self._counters.setdefault(axis, f"i{len(self._counters)}")

    def _leaf(self, leaf: Expr) -> str:
        assert isinstance(leaf, Sym)
        if isinstance(leaf, Axis):
            return self._counter(leaf)
        return self._whole(leaf) + (f"[{self._counter(ROW)}]" if axis_of(leaf) == ROW else "")

    def looped(self, axes: Sequence[Expr], body: str) -> str:
        for axis in reversed(axes):
            end, i = (
                axis.size if isinstance(axis, Axis) else f"{self._whole(axis)}.length",
                self._counter(axis),
            )
            body = f"for(let {i}=0;{i}<{end};{i}++){{{body}}}"
        return body

    def block(self, expr: Expr, use: str, otherwise: str = "") -> str:
        """Works out the expression, and puts it into the statement `use`, if there is such a term."""
        test, body = without_only(expr)
        outer, self._before = self._before, []
        value = self(body)
        code, self._before = "".join(self._before) + use.replace("{}", value), outer
        return code if test is None else f"if({self(test)}){{{code}}}else{{{otherwise}}}"

    def function(self, name: str, args: tuple[Expr, ...]) -> str:
        match name, args:
            case "item", _:
                return self._item(*parts_of(Op(name, args)))
            case "softmax", (spelt, *_):
                return f"({self(spelt)})"
            case "only", _:
                return self._reduced("0", Op(name, args), (), "T={};")
            case "over", (body, *axes):
                return self._reduced("0", body, axes, f"T+={self(ROW)}*({{}});" if ROW in axes else "T+={};")
            case "top", (body, *axes):
                return self._reduced("-Infinity", body, axes, "T=Math.max(T,{});")
            case "first", (body, greatest, *axes):
                # Counts down until it is found, and is then the number of that place.
                near = f"{self(greatest)}-4e-15*Math.abs({self(greatest)})"
                return self._reduced("0", body, axes, f"if(T<=0)T={{}}>={near}?1-T:T-1;")
            case "at_most" | "above" | "equal", (left, right):  # of whole numbers, in the innermost loops
                sign = {"at_most": "<=", "above": ">", "equal": "==="}[name]
                return f"(+({self(left)}{sign}{self(right)}))"
        return super().function(name, args)

    def _reduced(self, start: str, body: Expr, axes: Sequence[Expr], use: str) -> str:
        total = f"t{next(self._totals)}"
        loops = self.looped(axes, self.block(body, use.replace("T", total)))
        self._before.append(f"let {total}={start};{loops}")
        return total

    def _item(self, tensor: Tensor, indices: Sequence[Expr]) -> str:
        place = self._counter(ROW) if axis_of(tensor) == ROW else "0"
        for size, index in zip(tensor.shape, indices, strict=True):
            place = self(index) if place == "0" else f"({place})*{size}+({self(index)})"
        return f"{self._whole(tensor)}[{place}]"
