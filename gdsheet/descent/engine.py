"""The descent itself: the recipe and the optimiser's rules, printed as one numpy loop."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice, repeat
from typing import Any

import numpy as np

from gdsheet import progress
from gdsheet.algebra.expression import ONE, Equation, Expr, Kind, Num, Op, Sym, operands, rewrite, symbols
from gdsheet.algebra.simplify import add, coefficient, mul
from gdsheet.algebra.to_numpy import Array, NumpyPrinter, compiled, evaluate
from gdsheet.descent.dataset import Indices
from gdsheet.descent.linear import triangle_of
from gdsheet.descent.model import Model
from gdsheet.descent.problem import Problem
from gdsheet.descent.recipe import LOSS, ROWS, Recipe, build_recipe
from gdsheet.methods.optimizers import RATE, TIME, Optimizer, before

# Past this many rows, a least-squares table is first boiled down to a row per parameter.
LONG_TABLE = 1000


def batches(problem: Problem) -> Iterator[Indices]:
    """The rows of step 0, step 1 and so on, without end."""
    shuffled = problem.batched and not problem.settings.no_shuffle
    random = np.random.RandomState(problem.settings.seed) if shuffled else None
    for _ in count():
        order = random.permutation(problem.rows) if random else np.arange(problem.rows)
        for first in range(0, problem.rows, problem.batch_size):
            yield order[first : first + problem.batch_size]


@dataclass(frozen=True)
class History:
    """A row per step, and a column per recorded quantity."""

    recorded: Mapping[Sym, int]
    table: Array

    def __getitem__(self, symbol: Sym) -> Array:
        return self.table[:, self.recorded[symbol]]

    def of(self, wanted: Sequence[Sym]) -> Array:
        return self.table[:, [self.recorded[symbol] for symbol in wanted]]


class Engine:
    """The compiled loop for one problem and optimiser. It serves any number of rates."""

    def __init__(self, problem: Problem, optimizer: Optimizer) -> None:
        self.problem = problem
        self.optimizer = optimizer
        recipe, self.columns = _smallest_equivalent(problem)
        self.constants = {**problem.constants, **optimizer.constants, ROWS: problem.rows}
        rules = [rule for parameter in problem.free for rule in optimizer.rules(parameter.name)]
        self.state = [symbol for symbol, _ in rules if symbol.kind == Kind.STATE]
        gradients = [Sym(Kind.GRADIENT, parameter.name) for parameter in problem.free]
        self.recorded = [*problem.free, LOSS, *gradients, *self.state]
        self._names: dict[Expr, str] = {}
        self._print = NumpyPrinter(lambda leaf: self._names.setdefault(leaf, f"s{len(self._names)}"))
        self._loop = compiled(self._source(recipe, rules))

    def start(self, rate: float, most_steps: int) -> "Descent":
        table = np.empty((most_steps + 1, len(self.recorded)))
        scalars = [*self.constants.values(), rate, *self.problem.start_point, *[0.0] * len(self.state)]
        rows = batches(self.problem) if self.problem.batched else repeat(None)
        loop = self._loop(table, rows, np.array(list(self.columns.values())), np.array(scalars, dtype=float))
        return Descent(History({symbol: index for index, symbol in enumerate(self.recorded)}, table), loop)

    def _source(self, recipe: Recipe, rules: Sequence[Equation]) -> str:
        per_row = set(self.columns)
        body = []
        for symbol, expr in (*recipe.forward, *recipe.residuals, *recipe.backward):
            if per_row.intersection(symbols(expr)):
                per_row.add(symbol)
            body.append(self._assign([symbol], [self._hoisted(expr)]))
        totals = [(LOSS, recipe.row_loss.expr, recipe.loss_of)]
        totals += [(Sym(Kind.GRADIENT, term.name), expr, recipe.gradient_of) for term, expr in recipe.terms]
        for symbol, expr, scaled in totals:
            body.append(f"{self._print(symbol)} = {self._total(self._hoisted(expr), per_row)}")
            if scaled(symbol) != symbol:
                body.append(self._assign([symbol], [scaled(symbol)]))
        body += [self._assign([symbol], [expr]) for symbol, expr in rules if symbol.kind == Kind.STATE]
        body.append(f"history[step] = {self._list(self.recorded)}")
        body += [self._assign([symbol], [expr]) for symbol, expr in rules if symbol.kind == Kind.UPDATE]
        previous = [before(symbol) for symbol in self.state]
        moved = [expr for symbol, expr in rules if symbol.kind == Kind.NEXT]
        body.append(self._assign([*self.problem.free, *previous], [*moved, *self.state]))
        batch = [f"{self._list(list(self.columns))} = table[:, rows]", f"{self._print(ROWS)} = len(rows)"]
        return "\n".join(
            [
                "def f(history, batches, table, scalars):",
                f" {self._list([*self.constants, RATE, *self.problem.free, *previous])} = scalars",
                f" {self._list(list(self.columns))} = table",
                " for step, rows in enumerate(batches):",
                f"  {self._print(TIME)} = step + 1",
                *(f"  {line}" for line in (*batch * self.problem.batched, *body, "yield")),
            ]
        )

    def _list(self, exprs: Sequence[Expr]) -> str:
        return "".join(f"{self._print(expr)}, " for expr in exprs)

    def _assign(self, left: Sequence[Sym], right: Sequence[Expr]) -> str:
        return f"{self._list(left)} = {self._list(right)}"

    def _hoisted(self, expr: Expr) -> Expr:
        """With each part that depends on the data alone, such as x², made a column once and for all."""

        def column(node: Expr) -> Sym | None:
            used = symbols(node) if isinstance(node, Op) else []
            if not used or not all(symbol in self.columns for symbol in used):
                return None
            symbol = Sym(Kind.SCALED, repr(node))
            self.columns[symbol] = evaluate(node, self.columns.__getitem__)
            return symbol

        return rewrite(expr, column)

    def _total(self, expr: Expr, per_row: set[Sym]) -> str:
        """Σ over the rows, as dot products: they are several times faster than a product and a sum."""

        def varies(factor: Expr) -> bool:
            return any(symbol in per_row or symbol in self.columns for symbol in symbols(factor))

        parts = []
        for term in operands(expr, "add"):
            number, factors = coefficient(term)
            match factors:
                case (Op("pow", (base, Num(2))),):
                    factors = (base, base)
            rows = [factor for factor in factors if varies(factor)]
            scale = mul(number, *(factor for factor in factors if not varies(factor)))
            left, right = (rows[0], mul(*rows[1:])) if len(rows) > 1 else (ONE, rows[0] if rows else ONE)
            dot = f"({self._print(left)}).dot({self._print(right)})"
            parts.append(dot if scale == mul() else f"({self._print(scale)})*{dot}")
        return "+".join(parts)


class Descent:
    """A descent under way. It goes only as far as it is asked to."""

    def __init__(self, history: History, loop: Iterator[Any]) -> None:
        self._history = history
        self._loop = loop
        self._done = 0

    def until(self, step: int) -> History:
        """Steps 0 to `step`."""
        with np.errstate(all="ignore"):
            while self._done <= step:
                stride = min(500, step + 1 - self._done)
                deque(islice(self._loop, stride), maxlen=0)
                self._done += stride
                progress.report("progress.descending", self._done / len(self._history.table))
        return History(self._history.recorded, self._history.table[: step + 1])


def _smallest_equivalent(problem: Problem) -> tuple[Recipe, dict[Sym, Array]]:
    """The recipe and its columns, or for a long least-squares table a short one with the same loss."""
    known = problem.known()
    if not (
        problem.design and problem.is_least_squares and problem.rows > LONG_TABLE and not problem.batched
    ):
        return problem.recipe, {symbol: known[symbol] for symbol in problem.columns}
    triangle = triangle_of(problem.design.matrix(known))
    inputs = [Sym(Kind.SCALED, parameter.name) for parameter in problem.free]
    total = add(*(parameter * column for parameter, column in zip(problem.free, inputs, strict=True)))
    model = Model((Equation(Sym(Kind.PREDICTION), total),))
    columns = dict(zip([*inputs, *model.targets], triangle.T, strict=True))
    return build_recipe(model, problem.loss, problem.free), {ONE: np.ones(len(triangle)), **columns}
