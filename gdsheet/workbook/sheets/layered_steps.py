"""Steps for a layered model: a block of matrices for each step."""

import numpy as np

from gdsheet.descent.run import Run
from gdsheet.methods.optimizers import GRADIENT, NEXT, PARAMETERS, STEP_NUMBER, TIME
from gdsheet.program.network.training import LayeredRecipe
from gdsheet.program.recipe import ROWS
from gdsheet.workbook.arrays import captions
from gdsheet.workbook.arrays.block import LayeredBlock
from gdsheet.workbook.arrays.titles import Titles
from gdsheet.workbook.cells import Scope
from gdsheet.workbook.layout import Stack
from gdsheet.workbook.rows import Placed, in_cells
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets.batches import ORDER, looked_up, order_of
from gdsheet.workbook.sheets.readings import Readings
from gdsheet.workbook.styles import INDEX, Role, narrow
from gdsheet.workbook.updates import put_point, put_update


def put(
    setup: Setup, stack: Stack, run: Run, readings: Readings, scope: Scope, recipe: LayeredRecipe
) -> Placed:
    say, size, steps = setup.say, setup.plan.batch_rows, np.arange(run.steps + 1)[:, None]
    views = {PARAMETERS: "", GRADIENT: say("column.gradient"), NEXT: say("column.next")}
    views |= {state: setup.words.rule(run.optimizer, state) for state in run.optimizer.state}
    stack.freeze(columns=2)
    block = LayeredBlock(
        Titles(setup.words), recipe, stack, (len(steps), size), views, weighted=readings.counted is not None
    )
    block.put_title([say("steps.step", step=step) for step in range(len(steps))])
    loss = block.field(say("word.loss") + " E")
    if run.optimizer.counts_steps:
        scope[TIME] = block.field("t").put(steps + 1, INDEX).fixed
    for rate in setup.words.rate_columns(run.optimizer):
        scope[STEP_NUMBER] = block.field(say("word.step")).put(steps, INDEX).fixed
        formula = in_cells(rate.expr or rate.symbol, scope)
        scope[rate.symbol] = block.field(rate.heading).put(formula, narrow(rate.role)).fixed
    point = put_point(setup, run, scope, block.locate, narrow(Role.PARAMETER, strong=True))
    order, where = np.arange(1, size + 1), None
    data: Scope = {s: cells[:size] for s, cells in readings.columns.items()}
    if setup.problem.batched:
        order = order_of(run, size)
        where = order > 0
    numbers = captions.number_places(block).put(order, INDEX, where=where)
    if setup.problem.batched:
        data = looked_up(readings, numbers)
    known = block.put_rows({**scope, **point, **data}, where)
    if setup.problem.batched:
        known[ROWS] = block.put_count(block.field("N"), known, numbers).fixed
    placed = block.put_gradients(known) | block.by_name(known) | point | {ORDER: numbers}
    placed |= block.put_loss(loss, known)
    placed |= put_update(setup, run, {**scope, **placed}, block.locate, in_matrices=True)
    captions.finish(block, readings.coding, known, numbers, where, are_fixed=True)
    return placed
