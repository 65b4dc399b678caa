"""How an array is drawn flat, on a sheet or a page: some axes run down, and the rest across."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from gdsheet.algebra.arrays import Axis, Tensor


class Footprint(NamedTuple):
    """The line and the column of each item, counted from 0, and what to write beside and above them."""

    spots: Sequence[tuple[int, int]]
    labels: dict[int, str]
    headings: dict[int, str]

    @property
    def height(self) -> int:
        return max(line for line, _ in self.spots) + 1

    @property
    def width(self) -> int:
        return max(column for _, column in self.spots) + 1


def in_a_line(headings: Sequence[str]) -> Footprint:
    return Footprint([(0, column) for column in range(len(headings))], {}, dict(enumerate(headings)))


def footprint(tensor: Tensor, map_name: str = "{}") -> Footprint:
    """Several small pictures, such as filters, have gaps between them. `map_name` heads each."""
    down = [each for each in tensor.axes if each in tensor.down]
    across = [each for each in tensor.axes if each not in tensor.down]
    is_pictures = len(tensor.axes) > 2 and tensor.axes[-2] in down

    def offset(axes: Sequence[Axis], at: dict[Axis, int]) -> int:
        place = 0
        for each in axes:
            place = place * (each.size + (is_pictures and each is axes[-1])) + at[each]
        return place

    every = [dict(zip(tensor.axes, at, strict=True)) for at in product(*map(range, tensor.shape))]
    spots = [(offset(down, at), offset(across, at)) for at in every]
    if is_pictures:
        outer = tensor.axes[0]
        firsts = zip(outer.labels, spots[:: len(spots) // outer.size], strict=True)
        names = {spot[outer in across]: map_name.format(label) for label, spot in firsts}
        return Footprint(spots, {}, names) if outer in across else Footprint(spots, names, {})
    count = math.prod(each.size for each in across)
    headings = across[0].labels if len(across) == 1 else map(str, range(1, count + 1)) if across else ()
    return Footprint(spots, dict(enumerate(down[0].labels if down else ())), dict(enumerate(headings)))
