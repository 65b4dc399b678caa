"""Which rows each step uses, and their data."""

import numpy as np
from msgspec import Struct

from gdsheet.algebra.expression import Expr, Kind, Sym
from gdsheet.algebra.logic import above, when
from gdsheet.algebra.to_numpy import Indices
from gdsheet.descent.run import Run
from gdsheet.workbook import formulas as f
from gdsheet.workbook.cells import Cells, Scope
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets.readings import Readings

ORDER = Sym(Kind.ROW_MEASURE, "order")  # the number of each row that a step uses


def order_of(run: Run, size: int) -> Indices:
    """The numbers of each step's rows. The last batch of an epoch may be short, which leaves a 0."""
    order = np.zeros((run.steps + 1, size), dtype=int)
    for step, rows in enumerate(run.batches):
        order[step, : len(rows)] = rows + 1
    return order


def looked_up(readings: Readings, numbers: Expr) -> Scope:
    """The data of the training rows with these numbers."""
    training = readings.rows(readings.training)
    return {symbol: f.index(training.range_of(symbol), numbers) for symbol in readings.columns}


class ShownBatch(Struct, frozen=True):
    listed: Cells  # the rows' numbers; the last batch of an epoch may be short, which leaves a 0
    used: Cells  # with the batch's first row standing in for those


def shown_batch(setup: Setup, order: Cells) -> ShownBatch:
    listing = setup.table("batch", order.rows.shape[1])
    place = listing.count("", np.arange(1, len(listing.rows) + 1))
    position = order.stride * setup.shown_step + (
        place if order.pitch == 1 else order.pitch * (place - 1) + 1
    )
    listed = listing.count(
        "i", f.formula("N(INDEX({},{}))", order.whole, position, value=order.value[setup.shown_step.value])
    )
    return ShownBatch(
        listed,
        listing.count(
            setup.say("data_sheet.as_used", name="i"), when(above(listed, 0), listed, listed.at(0))
        ),
    )
