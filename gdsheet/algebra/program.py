"""Named equations, from which each target takes those that it needs."""

from collections.abc import Container, Iterable, Mapping
from functools import partial

import numpy as np

from gdsheet.algebra.arrays import is_array
from gdsheet.algebra.arrays.to_numpy import prepared_array
from gdsheet.algebra.expression import Equation, Expr, Sym, symbols
from gdsheet.algebra.to_numpy import Array, Numbers, Prepared, evaluate


class Program:
    """Each equation comes after all that it uses. A symbol with no equation is given."""

    def __init__(self, equations: Iterable[Equation], base: "Program | None" = None) -> None:
        self.base = base
        self._own = dict(equations)
        self.definitions: dict[Sym, Expr] = {**base.definitions, **self._own} if base else self._own
        self._place = {symbol: place for place, symbol in enumerate(self.definitions)}
        self._uses: dict[Sym, list[Sym]] = {}
        self._functions: dict[Sym, Prepared] = {}

    def __getitem__(self, symbol: Sym) -> Expr:
        return self.definitions[symbol]

    def __contains__(self, symbol: Sym) -> bool:
        return symbol in self.definitions

    def uses(self, symbol: Sym) -> list[Sym]:
        if self.base and symbol not in self._own:
            return self.base.uses(symbol)
        if symbol not in self._uses:
            self._uses[symbol] = symbols(self[symbol])
        return self._uses[symbol]

    def needed(self, wanted: Iterable[Sym], given: Container[Sym] = ()) -> list[Equation]:
        """The equations that lead from what is given to what is wanted, in order."""
        found: set[Sym] = set()
        pending = list(wanted)
        while pending:
            symbol = pending.pop()
            if symbol not in found and symbol not in given and symbol in self:
                found.add(symbol)
                pending += self.uses(symbol)
        return [Equation(symbol, self[symbol]) for symbol in sorted(found, key=self._place.__getitem__)]

    def function(self, symbol: Sym) -> Prepared:
        """One equation as numpy code."""
        if self.base and symbol not in self._own:
            return self.base.function(symbol)
        if symbol not in self._functions:
            equation = Equation(symbol, self[symbol])
            self._functions[symbol] = (
                prepared_array(equation) if is_array(equation) else partial(_walked, equation.expr)
            )
        return self._functions[symbol]


def _walked(expr: Expr, values: Mapping[Sym, Numbers]) -> Array:
    return np.asarray(evaluate(expr, values.__getitem__))


class Values(dict[Sym, Array]):
    """A program's values in numpy. Each is worked out when it is first asked for."""

    def __init__(self, program: Program, given: Mapping[Sym, Numbers]) -> None:
        super().__init__({symbol: np.asarray(value, dtype=float) for symbol, value in given.items()})
        self.program = program

    def __missing__(self, wanted: Sym) -> Array:
        if wanted not in self.program:
            raise KeyError(wanted)
        with np.errstate(all="ignore"):
            for symbol, _ in self.program.needed([wanted], self):
                self[symbol] = self.program.function(symbol)(self)
        return self[wanted]

    def number(self, symbol: Sym) -> float:
        return float(self[symbol])

    def of(self, expr: Expr) -> Array:
        return _walked(expr, self)
