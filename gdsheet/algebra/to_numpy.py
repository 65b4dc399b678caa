"""Expressions as numpy code. Only numbers and names of our own making reach the compiler."""

import operator
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdsheet.algebra.expression import Equation, Expr, Kind, Num, Op, Sym
from gdsheet.algebra.functions import Function
from gdsheet.algebra.printer import Printer

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Numbers = Array | float
Prepared = Callable[[Mapping[Sym, Numbers]], Array]

_ALONG_AXES = {"sum": "summed({})", "stack": "np.array(({},))", "at": "looked_up({})"}
_CHAINS = {"add": operator.add, "mul": operator.mul}
_MAY_OVERFLOW = {"exp", "ln", "pow", "div"}


class NumpyPrinter(Printer):
    raised = "**"

    def __call__(self, expr: Expr) -> str:
        # Python's own floats raise where numpy's give NaN or infinity.
        if isinstance(expr, Op) and expr.name in ("div", "pow") and _all_numbers(expr):
            return f"np.{'divide' if expr.name == 'div' else 'power'}({','.join(map(self, expr.args))})"
        return super().__call__(expr)

    def number(self, value: float) -> str:
        return repr(value)

    def power(self, base: Expr, exponent: Expr) -> str:
        # A whole exponent takes numpy's fast path for squares.
        return super().power(base, exponent).removesuffix(".0")

    def template(self, function: Function) -> str:
        return function.numpy

    def function(self, name: str, args: tuple[Expr, ...]) -> str:
        if name in _ALONG_AXES:
            return _ALONG_AXES[name].format(",".join(map(self, args)))
        return super().function(name, args)


def _all_numbers(expr: Expr) -> bool:
    return all(map(_all_numbers, expr.args)) if isinstance(expr, Op) else isinstance(expr, Num)


def _summed(weights: Array, body: Numbers) -> Numbers:
    """Along the last axis. Where earlier axes hold several points, it stays there with length 1."""
    terms = weights * body
    total: Numbers = terms.sum(axis=-1, keepdims=terms.ndim > 1)
    return total


def _first_at_most(array: Array, bound: float) -> float:
    found = np.flatnonzero(np.isfinite(array) & (array <= bound))
    return float(found[0]) if len(found) else np.nan


def _least(array: Array, last: float) -> float:
    items = array[: int(last) + 1]
    return float(items[np.isfinite(items)].min(initial=1e300))


_HELPERS: dict[str, Any] = {
    "np": np,
    "operator": operator,
    "reduce": reduce,
    "summed": _summed,
    "looked_up": lambda array, position: array[int(position)],
    "least": _least,
    "first_at_most": _first_at_most,
    "huber": lambda r, limit: (inner := np.clip(r, -limit, limit)) * (r - inner / 2),
    "compared": lambda test, a, b: (a - a) + (b - b) + test(a, b),
    "chosen": lambda test, a, b: np.where(test, a, b) + (test - test),
    "rescued": lambda value, otherwise: np.where(np.isfinite(value), value, otherwise),
}


@lru_cache(maxsize=4096)
def compiled(source: str) -> Callable[..., Any]:
    """The function `f` that the source defines."""
    namespace = dict(_HELPERS)
    exec(source, namespace)
    function: Callable[..., Any] = namespace["f"]
    return function


@cache
def _operation(name: str, count: int) -> Callable[..., Any]:
    arguments = [Sym(Kind.VALUE, f"a{place}") for place in range(count)]
    code = NumpyPrinter(operator.attrgetter("name"))(Op(name, tuple(arguments)))
    return compiled(f"def f({','.join(each.name for each in arguments)}): return {code}")


@np.errstate(all="ignore")
def evaluate(expr: Expr, value_of: Callable[[Any], Any], *, strict: bool = False) -> Any:
    """The value of an expression, given each leaf's. Used once, it is quicker to walk than to compile.

    With `strict` an overflow stays an error, as it does in a spreadsheet even in 1/(1 + exp(800)).
    """

    def value(node: Expr) -> Any:
        if not isinstance(node, Op):
            return np.float64(node.value) if isinstance(node, Num) else np.asarray(value_of(node), float)[()]
        if node.name in _CHAINS:  # two at a time, so that a long sum never holds all its terms
            return reduce(_CHAINS[node.name], map(value, node.args))
        result = _operation(node.name, len(node.args))(*map(value, node.args))
        return result + (result - result) if strict and node.name in _MAY_OVERFLOW else result

    return value(expr)


def prepared(expr: Expr) -> Prepared:
    """An expression as a function of its symbols' values, to be called many times."""
    leaves: dict[Any, int] = {}
    code = NumpyPrinter(lambda leaf: f"v[{leaves.setdefault(leaf, len(leaves))}]")(expr)
    function = compiled(f"def f(v): return {code}")
    return lambda values: np.asarray(function([values[leaf] for leaf in leaves]))


def solve(equations: Iterable[Equation], known: Mapping[Sym, Any]) -> dict[Sym, Any]:
    """The known values together with each equation's, worked out in order."""
    values = dict(known)
    for symbol, expr in equations:
        values[symbol] = evaluate(expr, values.__getitem__)
    return values
