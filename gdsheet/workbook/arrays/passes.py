"""Rows through a layered model with nothing to be read: a line for each row, on a working sheet."""

import math
from collections.abc import Iterable, Mapping, Sequence

from gdsheet.algebra.arrays import Tensor, fused, is_array
from gdsheet.algebra.expression import Equation, Expr, Kind, Sym, operands, substitute
from gdsheet.program.network.notation import array_text
from gdsheet.program.recipe import ROW_LOSS
from gdsheet.workbook.arrays.bands import is_alias
from gdsheet.workbook.arrays.block import alias
from gdsheet.workbook.arrays.grid import Grid
from gdsheet.workbook.arrays.items import Items, put_array
from gdsheet.workbook.cells import Scope
from gdsheet.workbook.layout import Listing, Places
from gdsheet.workbook.rows import Placed, add_rows
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.styles import LABEL, PLAIN

_STYLE = PLAIN.but(size=9, format="0.000")


def through_layers(
    setup: Setup, key: str, shape: tuple[int, ...], given: Mapping[Sym, Expr], wanted: Iterable[Sym]
) -> Scope:
    """Cells for all that takes arrays on the way to what is wanted: nothing, if the model has no arrays.

    `shape` is that of the rows, with any points before it. `key` names the table's caption.
    """
    wanted = list(wanted)
    equations = [each for each in setup.problem.program.needed(wanted, given) if is_array(each)]
    if not equations:
        return {}
    stack, scope = setup.passes, dict(given)
    stack.caption(setup.say(f"passes.{key}"))
    *points, count = shape
    weights, rows = (stack.listing((points[0], size) if points else size) for size in (1, count))
    # A sum that only feeds an activation needs no cell.
    unwanted = [
        symbol for symbol, _ in equations if symbol.owner in ("sums", "filtered") and symbol not in wanted
    ]
    for equation in fused(equations, unwanted):
        symbol, expr = equation
        if symbol.kind == Kind.PARAMETER and isinstance(symbol, Tensor):
            members = zip(_reserve(weights, symbol), operands(expr, "packed"), strict=True)
            cells = [places.put(substitute(member, scope), _STYLE).fixed for places, member in members]
            scope[symbol] = Grid.of(cells, symbol.shape)
        elif isinstance(symbol, Tensor) or not is_alias(equation):
            grid = put_array(_reserve(rows, symbol), Items(equation, scope), _STYLE, is_airy=False)
            scope[symbol] = grid if isinstance(symbol, Tensor) else grid.cells.item()
        else:
            scope[symbol] = alias(equation, scope)
    return {symbol: cells for symbol, cells in scope.items() if symbol not in given}


def put_losses(setup: Setup, listing: Listing, key: str, given: Mapping[Sym, Expr]) -> Placed:
    """Each row's loss, and on the listing whatever plain columns lead to it."""
    known = {**given, **through_layers(setup, key, listing.rows.shape, given, [ROW_LOSS])}
    columns = setup.words.columns(leading_to(setup, [ROW_LOSS], known))
    return add_rows(listing, columns or [setup.words.column(ROW_LOSS)], known)


def leading_to(setup: Setup, wanted: Sequence[Sym], known: Mapping[Sym, Expr]) -> list[Equation]:
    """Plain equations for a working sheet."""
    return setup.plan.worth_a_cell(setup.problem.program.needed(wanted, known), wanted)


def _reserve(listing: Listing, symbol: Sym) -> list[Places]:
    places = [listing.next() for _ in range(math.prod(symbol.shape) if isinstance(symbol, Tensor) else 1)]
    places[0].on(listing.headings).put(array_text(symbol), LABEL.but(align="left"))
    return places
