"""Equations as columns of rows, and a set of rows as the ranges that a Σ runs over."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct

from gdsheet.algebra.axes import ROW, axis_of, with_sums
from gdsheet.algebra.expression import ONE, Expr, Kind, Num, Op, Sym, rewrite, substitute, symbols
from gdsheet.algebra.logic import if_error
from gdsheet.program.measures import ACTUAL_CLASS, PREDICTED_CLASS
from gdsheet.program.network.sentences import RIGHT_WORDS
from gdsheet.workbook import formulas as f
from gdsheet.workbook.cells import Cells, Scope
from gdsheet.workbook.layout import Listing, Places
from gdsheet.workbook.styles import INDEX, Style
from gdsheet.workbook.words import Column
from gdsheet.workbook.xlsx.book import Mask

Placed = dict[Sym, Cells]


def in_cells(expr: Expr, scope: Mapping[Sym, Expr], *, may_vanish: bool = False) -> Expr:
    """An expression over cells. LibreOffice makes an error of a power that underflows, but not of a product.

    So where a value `may_vanish`, its square becomes a product. β^t is 0 after some thousands of steps.
    """

    def placed(node: Expr) -> Expr | None:
        match node:
            case Op("pow", (Sym() as base, Num(2))) if may_vanish:
                return scope[base] * scope[base]
            case Op("pow", (_, exponent)) if any(symbol.kind == Kind.TIME for symbol in symbols(exponent)):
                return if_error(substitute(node, scope), 0)
        return scope.get(node) if isinstance(node, Sym) else None

    return rewrite(expr, placed)


class RowSet(Struct, frozen=True):
    """The training rows, the test rows, a batch or the rows not shown. Spare rows have a weight of 0."""

    range_of: Callable[[Sym], Expr]
    weights: Expr | None = None

    @classmethod
    def of(
        cls, columns: Mapping[Sym, Cells], rows: slice, named: Mapping[Sym, Expr] | None = None
    ) -> "RowSet":
        def range_of(symbol: Sym) -> Expr:
            return named[symbol] if named and symbol in named else columns[symbol][rows].whole

        return cls(range_of, range_of(ROW) if ROW in columns else None)

    @classmethod
    def of_blocks(cls, columns: Mapping[Sym, Cells]) -> "RowSet":
        """In each block, its own rows."""
        return cls(lambda symbol: columns[symbol].span, columns[ROW].span if ROW in columns else None)

    def over_ranges(self, expr: Expr, scope: Mapping[Sym, Expr], *, may_vanish: bool = False) -> Expr:
        """With a range for each quantity of a row that the scope does not have."""
        used = symbols(expr)
        ranges = {s: self.range_of(s) for s in used if axis_of(s) == ROW and s not in scope}
        return in_cells(expr, {**{s: scope[s] for s in used if s in scope}, **ranges}, may_vanish=may_vanish)

    def weighted(self, ranges: Expr) -> Expr:
        return ranges * self.weights if self.weights else ranges

    def total(self, body: Expr, scope: Mapping[Sym, Expr], *, may_vanish: bool = False) -> Expr:
        if isinstance(body, Op) and body.name == "neg":
            return -self.total(body.args[0], scope, may_vanish=may_vanish)
        if not any(axis_of(symbol) == ROW for symbol in symbols(body)):
            body = body * ONE
        if self.weights is None:
            return f.total(self.over_ranges(body, scope, may_vanish=may_vanish))
        if body == ONE:
            return f.total(self.weights)
        return f.total(self.over_ranges(body, scope, may_vanish=may_vanish), self.weights)

    def summed(self, expr: Expr, scope: Mapping[Sym, Expr]) -> Expr:
        """An expression over cells, with each Σ taken over these rows."""
        return substitute(with_sums(expr, lambda body: self.total(body, scope)), scope)


def put_rows(
    places: Sequence[Places],
    columns: Sequence[Column],
    scope: Mapping[Sym, Expr],
    *,
    may_vanish: bool,
    where: Mask | None = None,
) -> Placed:
    """Each column's formulas. The scope says where given quantities are."""
    known: Scope = dict(scope)
    placed = {}
    for each, column in zip(places, columns, strict=True):
        content = in_cells(
            column.expr or column.symbol, known, may_vanish=may_vanish and column.symbol.kind == Kind.ROW_LOSS
        )
        known[column.symbol] = placed[column.symbol] = each.put(content, _style(column), where=where)
    return placed


def add_rows(listing: Listing, columns: Sequence[Column], scope: Mapping[Sym, Expr]) -> Placed:
    """More columns at the right of a table that no lesson is read from."""
    return put_rows(listing.reserve([column.head for column in columns]), columns, scope, may_vanish=True)


def _style(column: Column) -> Style:
    if column.symbol in (ACTUAL_CLASS, PREDICTED_CLASS, RIGHT_WORDS):
        return INDEX
    return (
        column.role.cell.but(tidy=True)
        if column.symbol.kind in (Kind.SCALED, Kind.ROW_MEASURE)
        else column.role.cell
    )
