"""The descent itself: a step's equations, printed as one numpy loop."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, islice, repeat

import numpy as np

from gdsheet import progress
from gdsheet.algebra.arrays import is_array
from gdsheet.algebra.arrays.runtime import IMPORTS
from gdsheet.algebra.arrays.to_numpy import array_code
from gdsheet.algebra.axes import ROW, axis_of, with_sums
from gdsheet.algebra.expression import (
    ONE,
    Equation,
    Expr,
    Kind,
    Num,
    Op,
    Sym,
    operands,
    rewrite,
    substitute,
    symbols,
)
from gdsheet.algebra.simplify import add, coefficient, mul
from gdsheet.algebra.to_numpy import Array, Indices, NumpyPrinter, compiled, evaluate
from gdsheet.methods.optimizers import GRADIENT, PARAMETERS, RATE, START, Optimizer
from gdsheet.program.linear import triangle_of
from gdsheet.program.model import Model
from gdsheet.program.network.recognising import as_network
from gdsheet.program.network.training import layered_recipe
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import LOSS, ROWS, Recipe, build_recipe
from gdsheet.program.step import step_of

History = Mapping[Sym, Array]  # the parameters, the loss, the gradient and the optimiser's state, by step

# Past this many rows, a least-squares table is first boiled down to a row per parameter.
LONG_TABLE = 500
# Past this many parameters, a weighted sum is quicker as a dense layer, which must have a bias.
_WIDE, _NO_BIAS = 24, Sym(Kind.PARAMETER, "0")


def batches(problem: Problem) -> Iterator[Indices]:
    """The rows of step 0, step 1 and so on, without end."""
    shuffled = problem.batched and not problem.settings.no_shuffle
    random = np.random.RandomState(problem.settings.seed) if shuffled else None
    for _ in count():
        order = random.permutation(problem.rows) if random else np.arange(problem.rows)
        for first in range(0, problem.rows, problem.batch_size):
            yield order[first : first + problem.batch_size]


class Engine:
    """The compiled loop for one problem and optimiser. It serves any number of rates."""

    def __init__(self, problem: Problem, optimizer: Optimizer) -> None:
        self.problem = problem
        self.optimizer = optimizer
        recipe, self._columns = _smallest_equivalent(problem)
        self._given = {**problem.constants, **optimizer.constants, _NO_BIAS: 0.0, START: problem.start_point}
        if not problem.batched:
            self._given[ROWS] = problem.known().number(ROWS)
        self._recorded = [PARAMETERS, LOSS, GRADIENT, *optimizer.state]
        self._names: dict[Expr, str] = {}
        self._print = NumpyPrinter(lambda leaf: self._names.setdefault(leaf, f"s{len(self._names)}"))
        self._loop = compiled(self._source(recipe))

    def start(self, rate: float, most_steps: int, point: Array | None = None) -> "Descent":
        """From the problem's own start, or from another `point`."""
        shape = most_steps + 1, len(self.problem.free)
        history = {symbol: np.empty(shape[:1] if symbol == LOSS else shape) for symbol in self._recorded}
        given = [
            np.asarray(value, dtype=float)[()]
            for value in (*(self._given if point is None else self._given | {START: point}).values(), rate)
        ]
        rows = batches(self.problem) if self.problem.batched else repeat(None)
        return Descent(
            history, self._loop(history.values(), rows, np.array([*self._columns.values()]), given)
        )

    def _source(self, recipe: Recipe) -> str:
        carries, equations = step_of(recipe, self.optimizer)
        opening, body = self._statements(equations, recipe.free)
        tables = [f"h{place}" for place in range(len(self._recorded))]
        body += [f"{table}[step] = {self._print(s)}" for table, s in zip(tables, self._recorded, strict=True)]
        carried, first, later = zip(*carries, strict=True)
        columns = self._list(list(self._columns))
        if self.problem.batched:
            body.insert(0, f"{columns} = table[:, rows]")
        return "\n".join(
            [
                IMPORTS,
                "def f(history, batches, table, given):",
                f" {', '.join(tables)} = history",
                f" {self._list([*self._given, RATE])} = given",
                f" {columns} = table",
                f" {self._assign(carried, first)}",
                *(f" {line}" for line in opening),
                " for step, rows in enumerate(batches):",
                *(f"  {line}" for line in (*body, self._assign(carried, later), "yield")),
            ]
        )

    def _statements(self, equations: Sequence[Equation], free: Sequence[Sym]) -> tuple[list[str], list[str]]:
        """Those that need to run only once, and those of every step."""
        # A row's loss and terms are only ever added up, so each goes straight into its dot product.
        addends = {
            symbol: expr
            for symbol, expr in equations
            if symbol.kind in (Kind.ROW_LOSS, Kind.TERM) and not is_array(Equation(symbol, expr))
        }
        per_row, done = set(self._columns), {*addends, *self._given, *free}
        opening: list[str] = []
        body = [f"{self._list(free)} = {self._print(PARAMETERS)}"]
        for equation in equations:
            symbol, expr = equation
            if symbol in done:
                continue
            if is_array(equation):
                is_fixed = not self.problem.batched and self._is_of_the_data(expr)
                (opening if is_fixed else body).append(f"{self._print(symbol)} = {self._array(equation)}")
                per_row.update([symbol] if axis_of(symbol) == ROW else ())
                continue
            expr = with_sums(expr, lambda term: self._dot(self._hoisted(substitute(term, addends)), per_row))
            if per_row.intersection(symbols(expr)):
                per_row.add(symbol)
            body.append(self._assign([symbol], [self._hoisted(expr)]))
        return opening, body

    def _array(self, equation: Equation) -> str:
        return array_code(equation, lambda leaf: self._print(ONE if leaf == ROW else leaf), is_one_point=True)

    def _is_of_the_data(self, expr: Expr) -> bool:
        used = symbols(expr)
        return bool(used) and all(symbol in self._columns for symbol in used)

    def _list(self, exprs: Sequence[Expr]) -> str:
        return "".join(f"{self._print(expr)}, " for expr in exprs)

    def _assign(self, left: Sequence[Sym], right: Sequence[Expr]) -> str:
        return f"{self._list(left)} = {self._list(right)}"

    def _hoisted(self, expr: Expr) -> Expr:
        """With each part that depends on the data alone, such as x², made a column once and for all."""

        def column(node: Expr) -> Sym | None:
            if not isinstance(node, Op) or not self._is_of_the_data(node):
                return None
            symbol = Sym(Kind.SCALED, repr(node))
            self._columns[symbol] = evaluate(node, self._columns.__getitem__)
            return symbol

        return rewrite(expr, column)

    def _dot(self, expr: Expr, per_row: set[Sym]) -> Expr:
        """Σ over the rows, as dot products: they are several times faster than a product and a sum."""

        def varies(factor: Expr) -> bool:
            return any(symbol in per_row or symbol in self._columns for symbol in symbols(factor))

        parts = []
        for term in operands(expr, "add"):
            number, factors = coefficient(term)
            match factors:
                case (Op("pow", (base, Num(2))),):
                    factors = (base, base)
            rows = [factor for factor in factors if varies(factor)]
            left, right = (rows[0], mul(*rows[1:])) if len(rows) > 1 else (ONE, rows[0] if rows else ONE)
            product = Sym(Kind.MEASURE, f"({self._print(left)}).dot({self._print(right)})")
            self._names[product] = product.name
            parts.append(mul(number, *(factor for factor in factors if not varies(factor)), product))
        return add(*parts)


class Descent:
    """A descent under way. It goes only as far as it is asked to."""

    def __init__(self, history: History, loop: Iterator[None]) -> None:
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
                progress.report("progress.descending", self._done / len(self._history[LOSS]))
        return {symbol: values[: step + 1] for symbol, values in self._history.items()}


def _smallest_equivalent(problem: Problem) -> tuple[Recipe, dict[Sym, Array]]:
    """The recipe and its columns, or for a long least-squares table a short one with the same loss."""
    known = problem.known()
    recipe, columns = problem.recipe, {symbol: known[symbol] for symbol in problem.columns}
    is_wide = len(problem.free) > _WIDE
    if problem.design and problem.is_least_squares and problem.rows > LONG_TABLE and not problem.batched:
        triangle = triangle_of(problem.design.matrix(known))
        inputs = [Sym(Kind.SCALED, parameter.name) for parameter in problem.free]
        total = add(*map(mul, problem.free, inputs), *[_NO_BIAS] * is_wide)
        model = Model((Equation(Sym(Kind.PREDICTION), total),))
        recipe = build_recipe(model, problem.loss, problem.free, recipe.penalised)
        columns = {
            ONE: np.ones(len(triangle)),
            **dict(zip([*inputs, *model.targets], triangle.T, strict=True)),
        }
    elif problem.in_arrays:
        return problem.in_arrays, columns
    layer = as_network(recipe.model) if is_wide else None
    # A layer's penalty is on all of its weights, and in the short table the intercept is one of those.
    if layer and set(recipe.penalised) in (set(), set(layer.weights)):
        recipe = layered_recipe(layer, problem.loss, problem.free, recipe.penalised)
    return recipe, columns
