"""A quantity's cell at every step, in few enough numbers for the playground to carry."""

import re
from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

from gdsheet.algebra.axes import ROW, axis_of
from gdsheet.algebra.expression import Sym
from gdsheet.report.addresses import Addresses


class Stretch(NamedTuple):
    """Steps whose cells stand at even distances down one column. A step's rows follow one another."""

    start: int
    stop: int
    column: str  # with its sheet
    top: int
    stride: int
    rows: int


def stretches(addresses: Addresses, symbol: Sym, steps: int, rows: int) -> list[Stretch]:
    """For steps 0 to `steps` of so many rows each, as far as the workbook has them."""

    def place(step: int, row: int = 0) -> tuple[str, int]:
        parts = re.fullmatch(r"(.*\D)(\d+)", addresses.address(symbol, step, row) or "")
        return (parts[1], int(parts[2])) if parts else ("", 0)

    def stretch_from(start: int) -> Stretch:
        column, top = place(start)
        stride = place(start + 1)[1] - top if start < steps else 0
        length = _count(steps + 1 - start, lambda k: place(start + k) == (column, top + stride * k))
        height = _count(rows if axis_of(symbol) == ROW else 1, lambda k: place(start, k) == (column, top + k))
        return Stretch(start, start + length, column, top, stride, height)

    found: list[Stretch] = []
    while (start := found[-1].stop if found else 0) <= steps and place(start)[0]:
        found.append(stretch_from(start))
    return found


def _count(most: int, holds: Callable[[int], bool]) -> int:
    """For how many of 0, 1, 2… a test holds, if once it fails it always does."""
    return most if holds(most - 1) else bisect_left(range(most), True, key=lambda k: not holds(k))
