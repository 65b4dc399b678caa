"""Rows through a layered model with nothing to be read: a line for each row, on a working sheet."""

from collections.abc import Iterable, Mapping, Sequence

from gdsheet.algebra.arrays import is_array
from gdsheet.algebra.expression import Equation, Expr, Sym
from gdsheet.program.recipe import ROW_LOSS
from gdsheet.workbook.cells import Scope
from gdsheet.workbook.layout import Listing
from gdsheet.workbook.rows import Placed, add_rows
from gdsheet.workbook.setup import Setup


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
    from gdsheet.workbook.arrays.pass_table import put_table

    scope = put_table(setup, key, shape, equations, given, wanted)
    return {symbol: cells for symbol, cells in scope.items() if symbol not in given}


def put_losses(setup: Setup, listing: Listing, key: str, given: Mapping[Sym, Expr]) -> Placed:
    """Each row's loss, and on the listing whatever plain columns lead to it."""
    known = {**given, **through_layers(setup, key, listing.rows.shape, given, [ROW_LOSS])}
    columns = setup.words.columns(leading_to(setup, [ROW_LOSS], known))
    return add_rows(listing, columns or [setup.words.column(ROW_LOSS)], known)


def leading_to(setup: Setup, wanted: Sequence[Sym], known: Mapping[Sym, Expr]) -> list[Equation]:
    """Plain equations for a working sheet."""
    return setup.plan.worth_a_cell(setup.problem.program.needed(wanted, known), wanted)
