"""Epochs and Test: the loss over all training rows, or over the test rows, at every mark."""

import numpy as np

from gdsheet.algebra.axes import with_total
from gdsheet.algebra.expression import ONE, Expr, substitute
from gdsheet.descent.run import Run
from gdsheet.methods.optimizers import STEP_NUMBER
from gdsheet.program.generalisation import TEST_LOSS
from gdsheet.program.recipe import LOSS, ROWS
from gdsheet.workbook.arrays.passes import put_losses
from gdsheet.workbook.cells import Scope
from gdsheet.workbook.layout import NARROW, Heading, Places, Stack
from gdsheet.workbook.rows import Placed, RowSet
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets.readings import Readings
from gdsheet.workbook.styles import INDEX, Role
from gdsheet.workbook.sums import Sums
from gdsheet.workbook.xlsx.book import Sheet


class Marks:
    def __init__(self, setup: Setup, sheet: Sheet, run: Run, readings: Readings, descent: Placed) -> None:
        self.setup, self.readings, self.head = setup, readings, Stack(sheet)
        self.steps = run.epoch_steps[:, None]
        self.point = {
            parameter: descent[parameter][run.epoch_steps].fixed for parameter in setup.problem.free
        }
        self.scope: Scope = {**setup.scope, **self.point}

    def of_training_rows(self, sums: Sums | None) -> Placed:
        numbers = self._open("epochs")
        losses = self.listing.column(self.setup.say("figure.all_rows"), Role.ERROR)
        loss = self.setup.objective.with_penalty(self._fit(self.readings.training, sums), self.scope)
        return {STEP_NUMBER: numbers.put(self.steps, INDEX), LOSS: losses.put(loss, Role.ERROR.strong)}

    def of_test_rows(self, rows: slice, sums: Sums | None) -> Placed:
        say = self.setup.say
        self._open("testing").put(self.steps, INDEX)
        losses = self.listing.column(say("figure.test_loss"), Role.ERROR)
        self.setup.workings.caption(say("workings.test_rows"))
        self.scope[ROWS] = self.setup.workings.field("N", self.readings.rows(rows).total(ONE, {}), INDEX)
        return {TEST_LOSS: losses.put(self._fit(rows, sums), Role.ERROR.strong)}

    def _open(self, key: str) -> Places:
        """Gives the column for the steps' numbers."""
        say = self.setup.say
        self.key = key
        self.head.title(say(f"{key}.title"), say(f"{key}.explanation"))
        self.left = self.head.below()
        self.listing = self.left.listing(self.steps.shape, groups=True)
        self.listing.freeze()
        return self.listing.reserve([Heading(say("word.step"), width=NARROW)])[0]

    def _fit(self, rows: slice, sums: Sums | None) -> Expr:
        setup, fit = self.setup, self.setup.recipe.fit
        if sums:
            return substitute(with_total(fit, sums.losses(self.point)), self.scope)
        data = {symbol: cells[rows] for symbol, cells in self.readings.columns.items()}
        listing = self.left.beside().listing((len(self.steps), len(data[ONE])), groups=True)
        opens_a_block = np.arange(len(data[ONE])) == 0
        listing.column(setup.say("word.step")).put(self.steps, INDEX, where=opens_a_block)
        listing.count("i", np.arange(1, len(self.readings.columns[ONE]) + 1)[rows])
        placed = put_losses(setup, listing, self.key, {**self.scope, **data})
        return RowSet.of_blocks(placed).summed(fit, self.scope)
