"""The measures and the verdict as cells: a line for each number, and a column for each array."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np
from msgspec import Struct

from gdsheet.algebra.axes import PARAMETER, ROW, axis_of, member, trailed
from gdsheet.algebra.expression import ONE, Expr, Num, Op, Sym, is_op, rewrite, substitute, symbols, walk
from gdsheet.algebra.logic import at_most, holds, if_error, when
from gdsheet.program.convergence import escape_of
from gdsheet.program.recipe import ROWS
from gdsheet.workbook import formulas as f
from gdsheet.workbook.cells import Cell, Cells, Scope
from gdsheet.workbook.layout import Listing, Stack
from gdsheet.workbook.rows import Placed, RowSet, add_rows
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.styles import INDEX, NUMBER, Style

_HUGE = 1e300


class _Marks(Struct, frozen=True):
    listing: Listing
    numbers: Cells


class Review:
    """`scope` holds the single numbers that are given, and `trails` each step's cells."""

    def __init__(
        self,
        setup: Setup,
        scope: Scope,
        rows: Placed,
        named: Mapping[Sym, Expr],
        trails: Placed,
        among: slice | None = None,
    ) -> None:
        self.setup, self.scope, self.rows, self.trails = setup, scope, rows, trails
        self.program = setup.run.values.program
        self.rowset = RowSet.of(rows, among or slice(setup.plan.rows), named)
        self._by_parameter: Placed = {}

    def over(self, rows: slice) -> "Review":
        """The same last step, over other rows. Nothing that was added up over these carries over."""
        given = {symbol: cell for symbol, cell in self.scope.items() if symbol != ROWS}
        return Review(self.setup, given, self.rows, {}, self.trails, rows)

    @cached_property
    def _listing(self) -> Listing:
        return self.setup.table("by_row", len(self.rows[ONE]))

    def put_rows(self, wanted: Iterable[Sym]) -> None:
        equations = self.program.needed(wanted, {*self.scope, *self.rows})
        self.rows |= add_rows(self._listing, self.setup.words.columns(equations), {**self.scope, **self.rows})

    def put(self, wanted: Iterable[Sym], stack: Stack) -> None:
        """All that is still needed for these quantities. Single numbers go on the stack."""
        for symbol, expr in self.program.needed(wanted, {*self.scope, *self.rows, *self._by_parameter}):
            if axis_of(symbol) == ROW:
                self.put_rows([symbol])
            elif axis_of(symbol) == PARAMETER:
                self._put_by_parameter(symbol, expr)
            else:
                self.put_number(symbol, stack, self._label(symbol))

    def put_number(self, symbol: Sym, stack: Stack, label: str, style: Style = NUMBER) -> Cell:
        self.scope[symbol] = cell = stack.field(label, self.formula(self.program[symbol]), style)
        return cell

    def formula(self, expr: Expr, parameter: Sym | None = None) -> Expr:
        """With `parameter`, that one's item of an array."""

        say = self.setup.say

        def placed(node: Expr) -> Expr | None:
            match node:
                case Op("sum", (axis, body)) if axis == ROW:
                    return self.rowset.total(body, self.scope)
                case Op("sum", (_, body)):
                    ranges = {
                        s: self._by_parameter[s].whole for s in symbols(body) if s in self._by_parameter
                    }
                    return f.total(substitute(body, {**self.scope, **ranges}))
                case Op("at", (Sym() as trail, step)):
                    cells = self.trails[member(trailed(trail), parameter) if parameter else trailed(trail)]
                    return (
                        cells.at(int(step.value))
                        if isinstance(step, Num)
                        else f.index(cells.whole, self.formula(step + 1))
                    )
                case Op("least", (Sym() as trail, last)):
                    cells, limit = self.trails[trailed(trail)], self.formula(last)
                    kept = when(at_most(self._marks.numbers, limit), if_error(cells, _HUGE), _HUGE)
                    return f.smallest(self._marks.listing.add(say("workings.in_reach"), kept).whole)
                case Op("first_at_most", (Sym() as trail, bound)):
                    low = when(holds(at_most(self.trails[trailed(trail)], self.formula(bound))), 1, 0)
                    return (
                        f.match(1, self._marks.listing.add(say("workings.is_lowest"), low, INDEX).whole) - 1
                    )
                case Sym():
                    return self._by_parameter[node] if node in self._by_parameter else self.scope[node]
            return None

        return rewrite(expr, placed)

    @cached_property
    def _marks(self) -> _Marks:
        count = len(self.setup.run.epoch_steps)
        listing = self.setup.table("by_mark", (count, 1))
        return _Marks(listing, listing.count(self.setup.say("workings.mark"), np.arange(count)[:, None]))

    def open_parameters(self) -> None:
        """Starts the table with a line for each parameter."""
        setup, free = self.setup, self.setup.problem.free
        self._parameters = listing = setup.table("by_parameter", len(free))
        listing.name(setup.say("check.parameter"), [parameter.name for parameter in free])
        if escape := setup.run.landscape.escape:
            stored = listing.column(setup.say("quantity.escape")).put_each(list(escape.values()))
            self.scope |= {escape_of(parameter): stored.at(place) for place, parameter in enumerate(escape)}

    def _put_by_parameter(self, symbol: Sym, expr: Expr) -> None:
        places = self._parameters.column(self._label(symbol) if symbol.name else self.setup.say("start.last"))
        cells: Cells
        if isinstance(expr, Op) and expr.name == "stack":
            cells = places.put_each([self.formula(item) for item in expr.args])
        elif any(is_op(node, "at") for node in walk(expr)):
            cells = places.put_each([self.formula(expr, parameter) for parameter in self.setup.problem.free])
        else:
            cells = places.put(self.formula(expr))
        self._by_parameter[symbol] = cells

    def _label(self, symbol: Sym) -> str:
        return (
            self.setup.say(f"test.{symbol.owner}")
            if symbol.name == "test"
            else self.setup.words.heading(symbol)
        )
