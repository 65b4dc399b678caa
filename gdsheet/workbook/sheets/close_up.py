"""One row through a layered model, on Inspect: each layer's matrices, its δs, and the row's own terms."""

from collections.abc import Mapping

from gdsheet.algebra.arrays import Tensor
from gdsheet.algebra.axes import of
from gdsheet.algebra.expression import Expr, Kind, Sym
from gdsheet.methods.optimizers import GRADIENT, PARAMETERS
from gdsheet.program.network.pictures import is_picture
from gdsheet.program.network.training import LayeredRecipe
from gdsheet.workbook.arrays import captions
from gdsheet.workbook.arrays.bands import Copy, View
from gdsheet.workbook.arrays.block import LayeredBlock
from gdsheet.workbook.arrays.titles import Titles
from gdsheet.workbook.cells import Scope
from gdsheet.workbook.layout import Stack, area
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets.batches import looked_up
from gdsheet.workbook.sheets.readings import Readings
from gdsheet.workbook.styles import INDEX


def put(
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
