"""The table as the steps read it, on Workings: the one place that looks at Data, and only by position."""

from functools import cache, partial

import numpy as np

from gdsheet.algebra.axes import ROW
from gdsheet.algebra.expression import ONE, Expr, Sym, substitute
from gdsheet.algebra.logic import above, all_of, when
from gdsheet.descent.plan import WIDE
from gdsheet.program.dataset import Code
from gdsheet.program.network.model import LayeredModel
from gdsheet.program.network.pictures import all_pairs
from gdsheet.program.ranges import MatrixForm
from gdsheet.program.recipe import ROWS
from gdsheet.workbook import formulas as f
from gdsheet.workbook.arrays import coding
from gdsheet.workbook.arrays.coding import Coding
from gdsheet.workbook.arrays.overlay import Overlay
from gdsheet.workbook.cells import Cells, Scope, joined, side_by_side
from gdsheet.workbook.layout import put_across
from gdsheet.workbook.rows import Placed, RowSet
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets.data import Typed, TypedTable
from gdsheet.workbook.styles import INDEX, NUMBER, Role
from gdsheet.workbook.sums import ByMatrix

_PLAIN, _TIDY = Role.DATA.cell, Role.DATA.cell.but(tidy=True)


class Readings:
    """Training rows come first, the spare ones last among them, and then test rows."""

    def __init__(self, setup: Setup, typed: TypedTable) -> None:
        self.setup, problem = setup, setup.problem
        self.training = slice(setup.plan.rows)
        self.columns: Placed = {}
        self.named: Scope = {}  # the training rows of a column
        self._matrices: dict[tuple[Expr, ...], list[Cells]] = {}
        self._matrix_names: dict[tuple[Expr, ...], Expr] = {}

        setup.workings.caption(setup.say("workings.statistics"))
        lines = {
            symbol: setup.workings.line()
            for symbol in (ROWS, *(s for c in problem.scaling.columns for s, _ in c.statistics))
        }
        self.overlay: Overlay | None = None
        self.coding = Coding(setup)
        self.coded: dict[Code, Cells] = {}  # the text behind each label's or word's number
        self._listing = setup.table("readings", len(typed.columns[0].values))
        self._numbers = self._listing.count("i", np.arange(1, len(self._listing.rows) + 1))
        self.switch = self._read(typed.switch) if typed.switch else None
        # Targets first, which leaves the inputs next to the ones, as a matrix.
        ordered = sorted(typed.columns, key=lambda column: column.name not in problem.dataset.targets)
        self.read = {column.name: self._read(column) for column in ordered}
        self._put_columns(self._counted_only(self.switch) if self.switch else self.read)

        training = self.rows(self.training)
        statistics = {
            symbol: expr for column in problem.scaling.columns for symbol, expr in column.statistics
        }
        for column in problem.scaling.columns:
            setup.scope |= {s: lines[s].ahead(problem.scaling.statistics[s]) for s, _ in column.statistics}
            scaled = substitute(column.equation.expr, {**setup.scope, **self.columns})
            self._keep(
                column.symbol, self._listing.add(setup.words.heading(column.symbol), scaled, _TIDY), "scaled_"
            )
        self._keep(ONE, self._listing.add("1", 1.0, _PLAIN), "ones")
        count = lines[ROWS].field("N", training.summed(setup.recipe.count.expr, {}), INDEX)
        setup.scope[ROWS] = setup.book.define("N_rows", count)
        for symbol, expr in statistics.items():
            lines[symbol].field(setup.words.spell(symbol), training.summed(expr, setup.scope))

    @property
    def counted(self) -> Cells | None:
        return self.columns.get(ROW)

    def rows(self, rows: slice) -> RowSet:
        return RowSet.of(self.columns, rows, self.named if rows == self.training else None)

    def by_matrix(self, form: MatrixForm, rows: slice) -> ByMatrix:
        chosen, setup = self.rows(rows), self.setup

        @cache
        def crossed(column: Expr, inputs: tuple[Expr, ...]) -> Expr:
            setup.workings.caption(setup.say("workings.crossed"))
            places = setup.workings.strip(setup.words.spell(column), len(inputs))
            formula = f.column_products(
                chosen.weighted(chosen.over_ranges(column, {})), self.matrix(inputs, rows)
            )
            return joined([cells.at(0) for cells in put_across(places, formula, NUMBER)]).fixed

        return ByMatrix(form, chosen, setup.scope, partial(self.matrix, rows=rows), crossed)

    def matrix(self, inputs: tuple[Expr, ...], rows: slice) -> Expr:
        """These columns side by side. They are written out again only if they do not already stand so."""
        if inputs not in self._matrices:
            found = [self.columns[each] for each in inputs if isinstance(each, Sym) and each in self.columns]
            if len(found) < len(inputs) or np.any(np.diff([cells.column for cells in found]) != 1):
                scope = {**self.setup.scope, **self.columns}
                found = [
                    self._listing.add(self.setup.words.spell(x), substitute(x, scope), _TIDY) for x in inputs
                ]
            self._matrices[inputs] = found
            whole = side_by_side([cells[self.training].whole for cells in found])
            self._matrix_names[inputs] = self.setup.book.define("inputs", whole)
        if rows == self.training:
            return self._matrix_names[inputs]
        return side_by_side([cells[rows].whole for cells in self._matrices[inputs]])

    def _read(self, typed: Typed) -> Cells:
        """A blank stays blank, where a plain reference would make a 0 of it."""
        entry = f.formula(
            'IF(INDEX({0},{1})="","",INDEX({0},{1}))', typed.cells, self._numbers + 1, value=typed.values
        )
        return self._add_typed(typed.name, entry)

    def _add_typed(self, name: str, entry: Expr) -> Cells:
        """In a column that is wide enough, if it holds text."""
        cells = self._listing.add(name, entry, _PLAIN)
        if (labels := self.setup.problem.dataset.labels.get(name)) is not None:
            self._listing.sheet.widen(cells.column, max(labels, key=len))
        return cells

    def _counted_only(self, switch: Cells) -> dict[str, Cells]:
        """An unused row takes the first used row's values, so ln(x) meets no blank and no chart a 0."""
        say, numbers = self.setup.say, self.setup.problem.dataset.numbers
        tests = [
            f.formula("ISNUMBER({})" if name in numbers else '{}<>""', cells, value=(cells.value != "") * 1.0)
            for name, cells in self.read.items()
        ]
        switched_on = f.formula('OR({0}="",{0}<>0)', switch, value=1.0)
        counted = self._listing.add(say("column.counted"), when(all_of(*tests, switched_on), 1, 0), INDEX)
        self._keep(ROW, counted, "counted")
        first_used = f.match(1, counted.whole)
        used = {}
        for name, cells in self.read.items():
            entry = f.either(counted, cells, f.index(cells.whole, first_used))
            values = entry.value.astype(float if name in numbers else object)
            used[name] = self._listing.column(say("data_sheet.as_used", name=name)).put(
                entry, _PLAIN, value=values
            )
        return used

    def _put_columns(self, sources: dict[str, Cells]) -> None:
        problem = self.setup.problem
        for symbol in dict.fromkeys(
            [*problem.dataset.codes, *problem.original.targets, *problem.original.inputs]
        ):
            if symbol.name in sources:
                cells = self._as_overlaid(symbol, sources[symbol.name])
            elif code := problem.dataset.codes.get(symbol):
                cells = self._put_number(symbol, code, sources[code.column])
            else:
                column, label = problem.dataset.indicators[symbol]
                cells = self._listing.add(
                    self.setup.words.heading(symbol), f.is_label(sources[column], label), _PLAIN
                )
            self._keep(symbol, cells, "rows_")

    def _as_overlaid(self, symbol: Sym, cells: Cells) -> Cells:
        problem = self.setup.problem
        pairs = (
            all_pairs(problem.model) if isinstance(problem.model, LayeredModel) and not self.switch else None
        )
        if pairs is None:
            return cells
        numbers = [self.columns[code] for code in problem.dataset.codes]
        self.overlay = Overlay(self.setup, self.coding, pairs, numbers, cells)
        return self._listing.add(
            self.setup.say("data_sheet.as_used", name=symbol.name), self.overlay.used, _PLAIN
        )

    def _put_number(self, symbol: Sym, code: Code, source: Cells) -> Cells:
        if code.position:
            if (whole := Code(code.column)) not in self.coded:
                self.coded[whole] = self._add_typed(code.column, coding.tidied(source))
            longest = max(map(len, source.value))
            source = self._listing.add(
                symbol.name, coding.word(self.coded[whole], code.position, longest), _PLAIN
            )
        self.coded[code] = source
        heading = self.setup.say("workings.numbered", name=symbol.name.removesuffix(" #"))
        cells = self._listing.add(heading, self.coding.number(code.column, source), INDEX)
        self._listing.sheet.widen(cells.column, heading)
        return cells

    def _keep(self, symbol: Sym, cells: Cells, prefix: str) -> None:
        """Named ranges make one-cell sums readable. Those of a wide table's inputs are never used alone."""
        self.columns[symbol] = cells
        name = prefix + symbol.name.replace(" #", "_number") if prefix.endswith("_") else prefix
        is_input = symbol in (*self.setup.problem.model.inputs, *self.setup.problem.original.inputs)
        if len(name) < 30 and not (is_input and len(self.read) > WIDE):
            self.named[symbol] = self.setup.book.define(name, cells[self.training].whole)

    def known_labels(self, name: str) -> Expr:
        """How many rows of a text column hold one of its labels."""
        dataset = self.setup.problem.dataset
        if name in dataset.numbered:
            (code,) = (symbol for symbol, code in dataset.codes.items() if code.column == name)
            counted = [self.counted.whole] if self.counted else []
            return f.total(above(self.columns[code].whole, 0), *counted)
        labels = dataset.levels[name]
        matches = sum(
            (f.is_label(self.read[name], label) for label in labels[1:]),
            f.is_label(self.read[name], labels[0]),
        )
        return f.total(self._listing.add(self.setup.say("data_sheet.known", name=name), matches, INDEX).whole)
