"""A small calculation that is written once, on expressions, and runs both here and in the browser."""

import inspect
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from gdsheet.algebra.expression import Expr, Kind, Op, Sym
from gdsheet.algebra.printer import Printer
from gdsheet.algebra.to_javascript import JavaScriptPrinter
from gdsheet.algebra.to_numpy import Array, Numbers, NumpyPrinter, compiled


class Formula:
    """Decorates a function from expressions to several expressions. Call the result with numbers."""

    def __init__(self, build: Callable[..., Sequence[Expr]]) -> None:
        self.name = build.__name__
        self._build = build
        self._arguments = list(inspect.signature(build).parameters)

    def __call__(self, *values: Numbers) -> list[Array]:
        with np.errstate(all="ignore"):
            results: list[Array] = self._function(*(np.asarray(value, dtype=float)[()] for value in values))
        return results

    def numbers(self, *values: float) -> list[float]:
        return list(map(float, self(*values)))

    @cached_property
    def _function(self) -> Callable[..., list[Array]]:
        return compiled(f"def f({','.join(self._arguments)}):{self._body(NumpyPrinter(_name), '')}")

    @cached_property
    def javascript(self) -> str:
        return f"({','.join(self._arguments)})=>{{{self._body(JavaScriptPrinter(_name), 'const ')}}}"

    def _body(self, printer: Printer, declare: str) -> str:
        """A statement for each operation, so that a part that is used twice is worked out once."""
        names: dict[int, Sym] = {}
        statements = []

        def named(expr: Expr) -> Expr:
            if not isinstance(expr, Op):
                return expr
            if id(expr) not in names:
                value = printer(Op(expr.name, tuple(map(named, expr.args))))
                names[id(expr)] = Sym(Kind.MEASURE, f"t{len(names)}")
                statements.append(f"{declare}{names[id(expr)].name}={value};")
            return names[id(expr)]

        results = self._build(*(Sym(Kind.MEASURE, name) for name in self._arguments))
        returned = ",".join(printer(named(result)) for result in results)
        return f"{''.join(statements)}return [{returned}]"


def _name(leaf: Expr) -> str:
    assert isinstance(leaf, Sym)
    return leaf.name
