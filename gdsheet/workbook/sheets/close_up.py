"""A layered model on Inspect: one row's matrices, δs and terms, and then those of all the step's rows."""

from collections.abc import Mapping

import numpy as np

from gdsheet.algebra.arrays import Tensor
from gdsheet.algebra.axes import ROW, of
from gdsheet.algebra.expression import Expr, Kind, Sym
from gdsheet.algebra.logic import above, when
from gdsheet.methods.optimizers import GRADIENT, PARAMETERS
from gdsheet.program.network.pictures import is_picture
from gdsheet.program.network.training import LayeredRecipe
from gdsheet.program.recipe import ROWS
from gdsheet.workbook.arrays import captions
from gdsheet.workbook.arrays.bands import Copy, View
from gdsheet.workbook.arrays.block import LayeredBlock
from gdsheet.workbook.arrays.titles import Titles
from gdsheet.workbook.cells import Cell, Scope
from gdsheet.workbook.layout import Stack, area
from gdsheet.workbook.rows import Placed
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets.batches import ShownBatch, looked_up
from gdsheet.workbook.sheets.readings import Readings
from gdsheet.workbook.styles import INDEX


def put_one_row(
    setup: Setup,
    stack: Stack,
    recipe: LayeredRecipe,
    readings: Readings,
    number: Expr,
    point: Mapping[Sym, Expr],
) -> Scope:
    """For the training row of this number. The result has its data, the parameters' cells and their terms."""
    views = {PARAMETERS: "", GRADIENT: setup.say("bands.terms")}
    block = LayeredBlock(Titles(setup.words, formulas=True), recipe, stack, (1, 1), views, close_up=True)
    block.put_title([setup.say("bands.one_row")])
    numbers = captions.number_places(block).put(number, INDEX)
    data, own = looked_up(readings, numbers), block.put_point(point)
    scope = block.put_rows({**setup.scope, **data, **own})
    terms = block.put_gradients(scope)
    for key, places in block.places.items():
        shown = (
            key.symbol
            if isinstance(key, Copy)
            else key.weights
            if isinstance(key, View) and key.array == PARAMETERS
            else key
        )
        if isinstance(shown, Tensor) and is_picture(shown):
            captions.shade(stack.sheet, area(places[0], places[-1]), shown, scope[shown])
    captions.finish(block, readings.coding, scope, numbers)
    return {
        **looked_up(readings, numbers.at(0)),
        **{parameter: cells.at(0) for parameter, cells in own.items()},
        **{of(Kind.TERM, gradient): cells.at(0) for gradient, cells in terms.items()},
    }


def put_every_row(
    setup: Setup,
    stack: Stack,
    recipe: LayeredRecipe,
    readings: Readings,
    batch: ShownBatch | None,
    parameters: Scope,
) -> tuple[dict[Sym, Cell], Placed]:
    """All of the step's rows, worked out afresh, so that the check notices a broken formula on Steps."""
    size, views = setup.plan.batch_rows, {PARAMETERS: "", GRADIENT: setup.say("column.gradient")}
    weighted = readings.counted is not None or (batch is not None and setup.problem.rows % size > 0)
    stack.line()
    block = LayeredBlock(Titles(setup.words), recipe, stack, (1, size), views, weighted=weighted)
    block.put_title([setup.say("bands.every_row")])
    point = block.put_point(parameters)
    numbers = captions.number_places(block).put(batch.listed if batch else np.arange(1, size + 1), INDEX)
    data: Scope = {symbol: cells[:size] for symbol, cells in readings.columns.items()}
    if batch:
        data = {**looked_up(readings, batch.used), ROW: when(above(numbers, 0), 1, 0)}
    scope = block.put_rows({**setup.scope, **data, **point})
    scope[ROWS] = block.put_count(block.field("N"), scope, numbers).fixed
    block.put_loss(block.field(setup.say("word.loss") + " E"), scope)
    gradients = block.put_gradients(scope)
    captions.finish(block, readings.coding, scope, numbers)
    return {parameter: cells.at(0) for parameter, cells in point.items()}, gradients
