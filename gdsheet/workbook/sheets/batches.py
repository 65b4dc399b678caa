"""Which rows each step uses, and their data."""

import numpy as np

from gdsheet.algebra.expression import Expr, Kind, Sym
from gdsheet.algebra.to_numpy import Indices
from gdsheet.descent.run import Run
from gdsheet.workbook import formulas as f
from gdsheet.workbook.cells import Scope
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
