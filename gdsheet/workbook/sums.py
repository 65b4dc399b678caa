"""The ways to print a Σ over rows that are not written out. The plan chooses among them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Protocol

from msgspec import Struct

from gdsheet.algebra.axes import of
from gdsheet.algebra.expression import Expr, Kind, Sym, call
from gdsheet.algebra.logic import if_error
from gdsheet.algebra.simplify import add, mul
from gdsheet.program.ranges import MatrixForm, Product
from gdsheet.program.recipe import ROW_LOSS
from gdsheet.workbook import formulas as f
from gdsheet.workbook.cells import Area, Cell, Cells, Reference, joined, side_by_side
from gdsheet.workbook.rows import RowSet

Point = Mapping[Sym, Reference]  # the free parameters, side by side in one row
Totals = Iterator[tuple[Sequence[Sym], Expr]]


class Sums(Protocol):
    @property
    def can_overflow(self) -> bool:
        """Whether `losses` may be an error where the written-out rows have a number."""

    def losses(self, point: Point) -> Expr:
        """Σ of the rows' losses."""

    def terms(self, point: Point) -> Totals:
        """Σ of the rows' terms: runs of neighbouring parameters, each with one formula for all."""


class InOneCell(Struct, frozen=True):
    """The whole model inside one SUMPRODUCT."""

    inlined: Mapping[Sym, Expr]
    rows: RowSet
    scope: Mapping[Sym, Expr]
    may_vanish: bool
    can_overflow = False

    def losses(self, point: Mapping[Sym, Expr]) -> Expr:
        return self.rows.total(self.inlined[ROW_LOSS], {**self.scope, **point}, may_vanish=self.may_vanish)

    def terms(self, point: Point) -> Totals:
        for parameter in point:
            yield (
                [parameter],
                self.rows.total(self.inlined[of(Kind.TERM, parameter)], {**self.scope, **point}),
            )


class ByMatrix(Struct, frozen=True):
    """The inputs as a matrix, so that a formula is as short for thirty of them as for one."""

    form: MatrixForm
    rows: RowSet
    scope: Mapping[Sym, Expr]
    matrix: Callable[[tuple[Expr, ...]], Expr]
    crossed: Callable[[Expr, tuple[Expr, ...]], Expr]  # cells that hold Σ column × each input

    @property
    def can_overflow(self) -> bool:
        return self.form.can_overflow

    def losses(self, point: Point) -> Expr:
        form, scope = self.form, self._scope(point)
        safe = self.rows.total(form.row_loss, scope)
        if form.normaliser is None:
            return safe
        quick = self.rows.total(form.normaliser, scope)
        for output, actual in form.actual.items():
            inputs, weights, _ = form.products[output]
            quick -= f.total(
                self.crossed(actual, inputs), joined([point[parameter] for parameter in weights])
            )
        return if_error(quick, safe)

    def terms(self, point: Point) -> Totals:
        scope = self._scope(point)
        for parameters, pulls in self.form.pulls.items():
            slopes = (self.rows.weighted(self.rows.over_ranges(pull.slope, scope)) for pull in pulls)
            yield (
                parameters,
                add(*map(f.column_products, slopes, (self.matrix(pull.inputs) for pull in pulls))),
            )

    def _scope(self, point: Point) -> dict[Sym, Expr]:
        def multiplied(product: Product) -> Expr:
            weights: Expr = joined([point[parameter] for parameter in product.weights])
            if product.less:
                weights -= joined([point[parameter] for parameter in product.less])
            return f.weighted_sums(self.matrix(product.inputs), weights)

        return {**self.scope, **{symbol: multiplied(each) for symbol, each in self.form.products.items()}}


class FromProducts(Struct, frozen=True, dict=True):
    """Least squares from XᵀX, Xᵀy and yᵀy."""

    inputs: Sequence[Cells]  # XᵀX, a column at a time
    goals: Sequence[Cell]
    goal_squares: Cell
    gain: float
    can_overflow = False

    @cached_property
    def matrix(self) -> Area:
        return side_by_side([column.whole for column in self.inputs])

    def losses(self, point: Point) -> Expr:
        # Σ residual² = θᵀXᵀXθ − 2θᵀXᵀy + yᵀy, which rounding can leave just under 0.
        weights = joined(list(point.values()))
        squares = (
            f.total(f.times(weights, self.matrix) - 2 * joined(self.goals).fixed, weights) + self.goal_squares
        )
        return mul(self.gain / 2, call("max", squares, 0))

    def terms(self, point: Point) -> Totals:
        weights = joined(list(point.values()))
        for place, (parameter, goal) in enumerate(zip(point, self.goals, strict=True)):
            yield [parameter], f.total(self.matrix.line(place), weights) - goal
