"""Standardising: the same model, written over inputs of like size so that one rate suits them all."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct, field

from gdsheet.algebra.axes import ROW, total
from gdsheet.algebra.derivative import derivative
from gdsheet.algebra.expression import (
    ONE,
    ZERO,
    Equation,
    Expr,
    Kind,
    Op,
    Sym,
    call,
    operands,
    rewrite,
    substitute,
    symbols,
    walk,
)
from gdsheet.algebra.simplify import add, coefficient, div, mul, tidy
from gdsheet.algebra.to_numpy import Array, Numbers, evaluate, solve
from gdsheet.algebra.to_text import text
from gdsheet.program.linear import CONSTANT, Design, stretches_of
from gdsheet.program.model import Model, degree
from gdsheet.program.recipe import ROWS

# Raw descent needs about ten steps per unit of condition number.
CRAWLS = 30


class ScaledColumn(Struct, frozen=True, dict=True):
    term: Expr
    centred: bool

    @cached_property
    def _name(self) -> str:
        return text(self.term)

    @property
    def symbol(self) -> Sym:
        return Sym(Kind.SCALED, self._name, "centred" * self.centred)

    @property
    def mean(self) -> Sym:
        return Sym(Kind.MEAN, self._name)

    @property
    def spread(self) -> Sym:
        return Sym(Kind.SPREAD, self._name)

    @property
    def statistics(self) -> list[Equation]:
        """The mean and the population SD."""
        return [
            Equation(self.mean, total(self.term) / ROWS),
            Equation(self.spread, call("sqrt", total((self.term - self.mean) ** 2) / ROWS)),
        ]

    @property
    def equation(self) -> Equation:
        return Equation(self.symbol, (self.term - self.mean if self.centred else self.term) / self.spread)


class Scaling(Struct, frozen=True):
    """With no conversions, nothing is scaled."""

    model: Model
    columns: Sequence[ScaledColumn] = ()
    statistics: Mapping[Sym, float] = field(default_factory=dict)  # of the training rows
    conversions: Mapping[Sym, Expr] = field(default_factory=dict)
    units: Mapping[Sym, float] = field(default_factory=dict)  # see `units`

    def original(self, parameter: Sym) -> Expr:
        """A parameter in the table's own units, from the parameters descended in."""
        return self.conversions.get(parameter, parameter)


def standardise(
    model: Model, design: Design | None, free: Sequence[Sym], training: Mapping[Sym, Numbers]
) -> Scaling:
    scaling = _Scaler(model, free, training).scaling()
    if design and len(design.forms) == 1 and len(scaling.conversions) < len(free):
        # In a*x + a*z or a*(x - 3) + b - a, the term that a multiplies shows only once it is collected.
        output, inputs, offset, _ = design.forms[0]
        total = add(*(mul(p, substitute(term, {ONE: mul()})) for p, term in inputs.items()), offset)
        rest = model.equations[list(model.definitions).index(output) + 1 :]
        collected = _Scaler(Model((Equation(output, total), *rest)), free, training).scaling()
        if len(collected.conversions) > len(scaling.conversions):
            return collected
    return scaling


def would_crawl(scaling: Scaling, training: Mapping[Sym, Numbers], *, linear: bool) -> bool:
    """Whether descent on the raw terms is much slower than on the scaled ones."""
    if not scaling.columns:
        return False
    values = {**training, **scaling.statistics}
    ones = [training[ONE]] * any(column.centred for column in scaling.columns)
    raw = [evaluate(column.term, values.__getitem__) for column in scaling.columns]
    sizes = np.sqrt([np.mean(column**2) for column in raw])
    # Seeded weights and activations expect inputs of about unit size, with 0 among them.
    off_centre = any(abs(column.mean()) > 1.01 * column.std() for column in raw)
    if not linear and (sizes.max() > 3 or sizes.min() < 1 / 3 or off_centre):
        return True
    if sizes.max() > CRAWLS * sizes.min():
        return True
    before = stretches_of(np.array([*raw, *ones]).T)
    after = stretches_of(
        np.array([*(evaluate(c.equation.expr, values.__getitem__) for c in scaling.columns), *ones]).T
    )
    rank = int(np.sum(after > after[0] * np.size(training[ONE]) * np.finfo(float).eps))
    return _condition(before, rank) > max(CRAWLS, 2 * _condition(after, rank))


def _condition(stretches: Array, rank: int) -> float:
    return float((stretches[0] / max(stretches[rank - 1], 1e-100 * stretches[0])) ** 2)


class _Scaler:
    """Scales each term parameter × data whose parameter appears nowhere else, so that it can be undone."""

    def __init__(self, model: Model, free: Sequence[Sym], training: Mapping[Sym, Numbers]) -> None:
        uses = Counter(node for _, expr in model.equations for node in walk(expr) if isinstance(node, Sym))
        self.model = model
        self.training = training
        self.lone = {parameter for parameter in free if uses[parameter] == 1}
        self.columns: dict[ScaledColumn, None] = {}
        self.statistics: dict[Sym, float] = {}
        self.conversions: dict[Sym, Expr] = {}

    def scaling(self) -> Scaling:
        equations = tuple(
            Equation(symbol, rewrite(expr, self.scaled_sum)) for symbol, expr in self.model.equations
        )
        if not self.columns:
            return Scaling(self.model)
        return Scaling(Model(equations), list(self.columns), self.statistics, self.conversions)

    def split(self, term: Expr) -> tuple[Sym, float, tuple[Expr, ...]] | None:
        """A term as parameter × number × data, if it is one."""
        others = [symbol for symbol in symbols(term) if symbol.kind != Kind.DATA]
        if len(others) != 1 or others[0] not in self.lone or degree(term, {others[0]: 1}) != 1:
            return None
        if tidy(substitute(term, {others[0]: ZERO})) != ZERO:
            return None
        number, factors = coefficient(derivative(term, others[0]))
        return (others[0], number, factors) if number else None

    def scaled_sum(self, expr: Expr) -> Expr | None:
        terms = list(operands(expr, "add"))
        splits = [self.split(term) for term in terms]
        if not any(splits):
            return None
        intercept = next((split for split in splits if split and not split[2]), None)
        shifts = []
        for index, split in enumerate(splits):
            if split is None:
                terms[index] = rewrite(terms[index], self.scaled_sum)
                continue
            parameter, number, factors = split
            column = ScaledColumn(mul(*factors), centred=intercept is not None)
            if self.measure(column):
                terms[index] = mul(number, parameter, column.symbol)
                self.conversions[parameter] = parameter / column.spread
                if intercept:
                    shifts.append(mul(-number / intercept[1], div(parameter * column.mean, column.spread)))
        if intercept and shifts:
            self.conversions[intercept[0]] = add(intercept[0], *shifts)
        return Op("add", tuple(terms)) if len(terms) > 1 else terms[0]

    def measure(self, column: ScaledColumn) -> bool:
        """Keeps the column if it varies."""
        values = solve(column.statistics, {s: self.training[s] for s in (ROW, ROWS, *symbols(column.term))})
        mean, spread = float(values[column.mean]), float(values[column.spread])
        if not symbols(column.term) or not CONSTANT * abs(mean) < spread < np.inf:
            return False
        self.columns[column] = None
        self.statistics |= {column.mean: mean, column.spread: spread}
        return True
