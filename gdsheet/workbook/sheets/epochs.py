"""Epochs: with mini-batches, the loss over all training rows once an epoch."""

import numpy as np

from gdsheet.algebra.axes import with_total
from gdsheet.algebra.expression import substitute
from gdsheet.descent.run import Run
from gdsheet.program.figures import STEP_NUMBER
from gdsheet.program.recipe import LOSS
from gdsheet.workbook.layout import Stack
from gdsheet.workbook.rows import Placed, RowSet, add_rows
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets.readings import Readings
from gdsheet.workbook.styles import Role
from gdsheet.workbook.sums import Sums
from gdsheet.workbook.xlsx.book import Sheet


def write(
    setup: Setup, sheet: Sheet, run: Run, readings: Readings, descent: Placed, sums: Sums | None
) -> Placed:
    say, steps, objective = setup.say, run.epoch_steps[:, None], setup.recipe.objective
    head = Stack(sheet)
    head.title(say("epochs.title"), say("epochs.explanation"))
    left = head.below()
    listing = left.listing(steps.shape, groups=True)
    listing.freeze()
    numbers = listing.count(say("word.step"), steps)
    losses = listing.column(say("figure.all_rows"), Role.ERROR)

    point = {parameter: descent[parameter][run.epoch_steps].fixed for parameter in setup.problem.free}
    scope = {**setup.scope, **point}
    if sums:
        loss = substitute(with_total(objective, sums.losses(point)), scope)
    else:
        size = setup.problem.rows
        rows = left.beside().listing((len(steps), size), groups=True)
        rows.count(say("word.step"), steps)
        rows.count("i", np.arange(1, size + 1))
        data = {symbol: cells[:size] for symbol, cells in readings.columns.items()}
        placed = add_rows(rows, setup.words.columns(setup.recipe.scoring), {**scope, **data})
        loss = RowSet.of_blocks(placed).summed(objective, scope)
    return {STEP_NUMBER: numbers, LOSS: losses.put(loss, Role.ERROR.strong)}
