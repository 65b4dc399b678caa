"""Equations of arrays as numpy code."""

from collections.abc import Sequence
from typing import Any

from gdsheet.algebra.arrays import Axis, Tensor, axes_in, parts_of, without_only
from gdsheet.algebra.axes import ROW, axis_of
from gdsheet.algebra.expression import Equation, Expr, Num, Op, operands
from gdsheet.algebra.printer import Namer
from gdsheet.algebra.to_numpy import NumpyPrinter, Prepared, compiled

IMPORTS = "from gdsheet.algebra.arrays.runtime import *"


def prepared_array(equation: Equation) -> Prepared:
    leaves: dict[Any, int] = {}
    code = array_code(equation, lambda leaf: f"v[{leaves.setdefault(leaf, len(leaves))}]")
    function = compiled(f"{IMPORTS}\ndef f(v): return {code}")
    return lambda values: function([values[leaf] for leaf in leaves])


def array_code(equation: Equation, name: Namer) -> str:
    symbol, expr = equation
    if not isinstance(symbol, Tensor):
        return f"plain({_Printer(name, ())(expr)},{axis_of(symbol) == ROW})"
    if isinstance(expr, Op) and expr.name == "packed":
        return f"packed({symbol.shape},({','.join(map(_Printer(name, ()), expr.args))},))"
    return f"filled({_Printer(name, symbol.axes)(expr)},{symbol.shape})"


class _Printer(NumpyPrinter):
    """Whatever it prints has a dimension for each of `axes`, of length 1 where it does not vary."""

    def __init__(self, name: Namer, axes: Sequence[Axis]) -> None:
        super().__init__(name)
        self.axes = tuple(axes)

    def __call__(self, expr: Expr) -> str:
        if isinstance(expr, Axis):
            return f"along({expr.size},{len(self.axes) + 1 - self.axes.index(expr)})"
        return super().__call__(expr)

    def function(self, name: str, args: tuple[Expr, ...]) -> str:
        match name, args:
            case "item", _:
                return self._item(*parts_of(Op(name, args)))
            case "softmax", (spelt, *_):
                return f"({self(spelt)})"
            case "only", (test, body):
                return f"np.where({self(test)},{self(body)},0.0)"
            case "over", (body, *axes):
                inner = self._within(axes)
                factors = [*map(inner, operands(body, "mul")), *map(self.name, axes[:1] * (ROW in axes))]
                return f"contracted({len(self.axes)},{len(inner.axes)},{ROW in axes},{','.join(factors)})"
            case "top", (body, *axes):
                return f"merged({self._candidates(body, axes)},{len(axes)}).max(axis=-3)"
            case "first", (body, greatest, *axes):
                return f"first(merged({self._candidates(body, axes)},{len(axes)}),{self(greatest)})"
        return super().function(name, args)

    def _within(self, axes: Sequence[Expr]) -> "_Printer":
        return _Printer(self.name, (*self.axes, *axes_in(axes)))

    def _candidates(self, body: Expr, axes: Sequence[Expr]) -> str:
        inner, (test, value) = self._within(axes), without_only(body)
        return inner(value) if test is None else f"np.where({inner(test)},{inner(value)},-np.inf)"

    def _item(self, tensor: Tensor, indices: Sequence[Expr]) -> str:
        name = self.name(tensor)
        if all(isinstance(index, Num) for index in indices):
            return name + "".join(f"[{index.value:.0f}]" for index in indices if isinstance(index, Num))
        if not all(isinstance(index, Axis) for index in indices):
            return f"picked({name},{','.join(map(self, indices))})"
        order = sorted(range(len(indices)), key=lambda place: self.axes.index(indices[place]))
        if order != sorted(order):
            name += f".transpose({(*order, -2, -1)})"
        spread = [":" if each in indices else "None" for each in self.axes]
        return f"{name}[{','.join(spread)}]" if "None" in spread else name
