"""Equations of arrays as numpy code."""

from collections.abc import Sequence
from typing import Any

from gdsheet.algebra.arrays import Axis, Tensor, axes_in, parts_of, without_only
from gdsheet.algebra.arrays.runtime import IMPORTS
from gdsheet.algebra.axes import ROW, axis_of
from gdsheet.algebra.expression import Equation, Expr, Num, Op, is_op, operands, symbols
from gdsheet.algebra.printer import Namer
from gdsheet.algebra.to_numpy import NumpyPrinter, Prepared, compiled


def prepared_array(equation: Equation) -> Prepared:
    leaves: dict[Any, int] = {}
    code = array_code(equation, lambda leaf: f"v[{leaves.setdefault(leaf, len(leaves))}]")
    function = compiled(f"{IMPORTS}\ndef f(v): return {code}")
    return lambda values: function([values[leaf] for leaf in leaves])


def array_code(equation: Equation, name: Namer, *, is_one_point: bool = False) -> str:
    symbol, expr = equation
    if is_one_point and not isinstance(symbol, Tensor) and is_op(expr, "item") and axis_of(symbol) is None:
        return f"{_Printer(name, ())(expr)}[0,0]"  # a model has one of these for each parameter
    if not isinstance(symbol, Tensor):
        return f"plain({_Printer(name, ())(expr)},{axis_of(symbol) == ROW})"
    if isinstance(expr, Op) and expr.name == "packed":
        return f"packed({symbol.shape},({','.join(map(_Printer(name, ()), expr.args))},))"
    return f"filled({_Printer(name, symbol.axes)(expr)},{symbol.shape})"


def _is_of_indices(*exprs: Expr) -> bool:
    used = symbols(*exprs)
    return bool(used) and all(isinstance(symbol, Axis) for symbol in used)


class _Printer(NumpyPrinter):
    """Whatever it prints has a dimension for each of `axes`, of length 1 where it does not vary."""

    def __init__(self, name: Namer, axes: Sequence[Axis], *, is_fixed: bool = False) -> None:
        super().__init__(name)
        self.axes = tuple(axes)
        self.is_fixed = is_fixed  # whether it prints for `once`

    def __call__(self, expr: Expr) -> str:
        if isinstance(expr, Axis):
            return f"along({expr.size},{len(self.axes) + 1 - self.axes.index(expr)})"
        if isinstance(expr, Op) and not self.is_fixed and _is_of_indices(expr):
            return f'once("{self._fixed(expr)}")'
        return super().__call__(expr)

    @property
    def _fixed(self) -> "_Printer":
        return _Printer(self.name, self.axes, is_fixed=True)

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

    def _places(self, tensor: Tensor, indices: Sequence[Expr]) -> str:
        if not self.is_fixed and _is_of_indices(*indices):
            return f'once("{self._fixed._places(tensor, indices)}")'
        return f"places({tensor.shape},{','.join(map(self, indices))})"

    def _item(self, tensor: Tensor, indices: Sequence[Expr]) -> str:
        name = self.name(tensor)
        if all(isinstance(index, Num) for index in indices):
            return f"{name}[{tuple(int(index.value) for index in indices if isinstance(index, Num))}]"
        if not all(isinstance(index, Axis) for index in indices):
            return f"picked({name},{self._places(tensor, indices)})"
        order = sorted(range(len(indices)), key=lambda place: self.axes.index(indices[place]))
        if order != sorted(order):
            name += f".transpose({(*order, -2, -1)})"
        spread = [":" if each in indices else "None" for each in self.axes]
        return f"{name}[{','.join(spread)}]" if "None" in spread else name
