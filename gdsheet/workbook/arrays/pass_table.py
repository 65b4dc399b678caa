"""The table on Passes that takes rows through a model's arrays: a column for each item."""

import math
from collections.abc import Mapping, Sequence

from gdsheet.algebra.arrays import Tensor, fused
from gdsheet.algebra.expression import Equation, Expr, Kind, Sym, operands, substitute
from gdsheet.program.network.notation import array_text
from gdsheet.workbook.arrays.bands import is_alias
from gdsheet.workbook.arrays.block import alias
from gdsheet.workbook.arrays.grid import Grid
from gdsheet.workbook.arrays.items import Items, put_array
from gdsheet.workbook.cells import Scope
from gdsheet.workbook.layout import Listing, Places
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.styles import LABEL, PLAIN

_STYLE = PLAIN.but(size=9, format="0.000")


def put_table(
    setup: Setup,
    key: str,
    shape: tuple[int, ...],
    equations: Sequence[Equation],
    given: Mapping[Sym, Expr],
    wanted: Sequence[Sym],
) -> Scope:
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
    return scope


def _reserve(listing: Listing, symbol: Sym) -> list[Places]:
    places = [listing.next() for _ in range(math.prod(symbol.shape) if isinstance(symbol, Tensor) else 1)]
    places[0].on(listing.headings).put(array_text(symbol), LABEL.but(align="left"))
    return places
