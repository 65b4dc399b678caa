"""Data: the user's table. No formula that matters stands here, so cutting and sorting can break none."""

from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct

from gdsheet.algebra.expression import Expr
from gdsheet.algebra.logic import above
from gdsheet.algebra.tokens import display_width
from gdsheet.data.defined_names import DATA, HELD_OUT, SWITCH, TYPED, TYPED_SWITCH
from gdsheet.descent.plan import LONG
from gdsheet.workbook import formulas as f
from gdsheet.workbook.cells import Cell, Name, Value
from gdsheet.workbook.layout import Heading, Stack
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.styles import BAD, INPUT, LABEL, NOTE, PROSE, Role
from gdsheet.workbook.xlsx.appearance import highlight

if TYPE_CHECKING:
    from gdsheet.workbook.sheets.readings import Readings

FINE = "✓"
_PRINTED_ROWS, _HANDOUT_ROWS = 250, 50
_PIXEL_WIDTH = 6
_WATCHED = 1000  # rows below the table in which an entry is noticed


class Typed(Struct, frozen=True):
    """A column that the user types into."""

    name: str
    heading: Cell
    cells: Name  # from the heading to far below. Its ends are no inputs, so no cut or drag takes it along.
    values: Value  # "" in a spare row


class TypedTable(Struct, frozen=True):
    columns: list[Typed]
    switch: Typed | None


class DataSheet:
    def __init__(self, setup: Setup) -> None:
        self.setup, self.say, self.sheet = setup, setup.say, setup.tabs["data"]
        problem, say = setup.problem, setup.say
        dataset, spare = problem.dataset, problem.settings.spare_rows
        explanation = [say("data_sheet.explanation_spare" if spare else "data_sheet.explanation")]
        if problem.scaling.columns:
            explanation.append(say("data_sheet.scaled"))
        notes = [problem.settings.credit, *map(say.say, dataset.notes())]

        stack = Stack(self.sheet)
        stack.title(say("data_sheet.title"), " ".join(explanation))
        self._warning = stack.line()
        stack.line().paragraph(" ".join(filter(None, notes)), NOTE)
        self._statistics = {key: stack.rows(1) for key in ("mean", "spread") if problem.scaling.columns}
        self.listing = listing = stack.listing(len(dataset) + spare)
        listing.freeze()
        self.sheet.handout = len(listing.rows) <= _HANDOUT_ROWS
        self.sheet.printed_rows = int(listing.rows[:_PRINTED_ROWS][-1])

        self._numbers = listing.column("i")
        columns = [self._put_column(name) for name in dataset.columns]
        self.typed = TypedTable(columns, self._put_switch() if spare else None)
        # By position, so that it stays true after a sort or an inserted row.
        self._position = f.formula(
            "ROW()-ROW({})", columns[0].heading, value=np.arange(1.0, len(listing.rows) + 1)
        )
        self._numbers.put(self._position, LABEL)
        if problem.test_rows:
            sets = f.either(
                above(self._position, problem.rows), say("data_sheet.test"), say("data_sheet.training")
            )
            listing.add(say("data_sheet.set"), sets, LABEL)
            setup.book.define(f"{HELD_OUT}{problem.settings.test_rows}", columns[-1].heading)

    def _put_column(self, name: str) -> Typed:
        dataset, listing, book = self.setup.problem.dataset, self.listing, self.setup.book
        values = np.resize(
            dataset.numbers[name] if name in dataset.numbers else dataset.labels[name], len(listing.rows)
        )
        filled = np.arange(len(values)) < len(dataset)
        is_pixel = self.setup.problem.settings.image and name in dataset.inputs
        width = max(_PIXEL_WIDTH, display_width(name) + 2) if is_pixel else None
        (places,) = listing.reserve([Heading(name, width=width)])
        cells = places.put(values, INPUT, where=filled).whole
        places.put(None, INPUT, where=~filled)
        book.define(DATA + name, cells)
        if name in dataset.numbers:
            self.sheet.accept([cells], self.say("input.number"))
        else:
            self.sheet.widen(places.column, max(dataset.labels[name], key=len))
        return Typed(
            name,
            places.on(listing.headings).at(0).holding().fixed,
            book.define(TYPED + name, listing.extended(places, _WATCHED)),
            values if filled.all() else np.where(filled, values.astype(object), ""),
        )

    def _put_switch(self) -> Typed:
        listing, book, name = self.listing, self.setup.book, self.say("data_sheet.use")
        places = listing.column(name)
        cells = places.put(1.0, INPUT)
        book.define(SWITCH, cells.whole)
        self.sheet.accept([cells.whole], self.say("input.switch"), 0, 1, "whole")
        heading = places.on(listing.headings).at(0).holding().fixed
        return Typed(
            name, heading, book.define(TYPED_SWITCH, listing.extended(places, _WATCHED)), cells.value
        )

    def finish(self, readings: "Readings", warning: Cell) -> None:
        """Shows what the readings make of the table."""
        cell = self._warning.paragraph(warning, PROSE, self.say("fault.blank", rows=0))
        highlight(self.sheet, cell, f'LEFT({cell.local},1)<>"{FINE}"', fill=BAD)
        scaled, listing, scope = self.setup.problem.scaling.columns, self.listing, self.setup.scope
        if not scaled:
            return
        labels = listing.next()
        for key, row in self._statistics.items():
            labels.on(row).label(self.say(f"data_sheet.{key}"))
        for column in scaled:
            places = listing.column(self.setup.words.heading(column.symbol))
            places.on(self._statistics["mean"]).put(scope[column.mean])
            places.on(self._statistics["spread"]).put(scope[column.spread])
            first_rows = places.on(listing.rows[:LONG])
            position = f.formula(
                self._position.template, *self._position.args, value=self._position.value[:LONG]
            )
            shown: Expr = f.index(readings.columns[column.symbol].whole, position)
            if readings.counted:
                shown = f.either(f.index(readings.counted.whole, position), shown, "")
            first_rows.put(f.or_else(shown, ""), Role.DATA.cell.but(tidy=True))
