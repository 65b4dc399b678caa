"""Where a run's numbers stand in its workbook, so that the page can name their cells."""

from collections.abc import Callable, Mapping

from msgspec import Struct

from gdsheet.algebra.expression import Sym


class Addresses(Struct, frozen=True):
    """`address(symbol, step, row)` gives text like `Steps!F8`, or None for a quantity that has no cell.

    `row` counts from 0 within the step's rows. Without it, a quantity of each row gives its whole range.
    """

    address: Callable[[Sym, int, int | None], str | None]
    sheets: Mapping[str, str]  # start, data, steps, descent, inspect, surface… → the name on the tab
