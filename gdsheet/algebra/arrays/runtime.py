"""What the numpy code of arrays calls.

An array's value has its own axes first, and then two more: for many points at once, and for the rows. Any
other quantity has at most those two, so it broadcasts.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from gdsheet.algebra.to_numpy import Array, Indices, Numbers

_WORTH_BLAS = 50_000  # numbers in a factor


@cache
def along(size: int, later: int) -> Indices:
    return np.arange(size).reshape(size, *[1] * later)


def packed(shape: tuple[int, ...], members: Sequence[Numbers]) -> Array:
    try:
        stacked = np.array(members, dtype=float)
    except ValueError:  # some vary where others do not
        stacked = np.array(np.broadcast_arrays(*members))
    return stacked.reshape(*shape, *(1, 1, *stacked.shape[1:])[-2:])


def filled(value: Array, shape: tuple[int, ...]) -> Array:
    if np.ndim(value) == len(shape) + 2 and value.shape[:-2] == shape:
        return value
    return np.broadcast_to(value, (*shape, *(1, 1, *np.shape(value))[-2:]))


def plain(value: Array, per_row: bool) -> Array:
    """As a quantity with no axes of its own is kept."""
    if np.ndim(value) < 2 or len(value) > 1:
        return value
    return value[0] if per_row else value[0, 0]  # type: ignore[no-any-return]


def picked(array: Array, *indices: Array) -> Array:
    """An index that is out of range has no term, or else is an error that other cells report."""
    places = [
        np.fmin(np.fmax(index, 0), size - 1).astype(np.intp)
        for index, size in zip(indices, array.shape, strict=False)
    ]
    if all(np.shape(place)[-2:] in ((), (1, 1)) for place in places):
        return np.asarray(array[tuple(place[..., 0, 0] if place.ndim else place for place in places)])
    return np.asarray(array[(*places, along(array.shape[-2], 1), along(array.shape[-1], 0))])


def contracted(kept: int, own: int, over_rows: bool, *factors: Array) -> Array:
    """Σ of a product, over the dimensions from `kept` up to `own`, and perhaps the rows."""
    rank, lengths = own + 2, [1] * (own + 2)
    arguments: list[Any] = []
    for factor in map(np.asarray, factors):
        varying = [place for place, size in enumerate(factor.shape, rank - factor.ndim) if size > 1]
        for place in varying:
            lengths[place] = factor.shape[place - rank]
        arguments += factor.squeeze(), varying
    places = [*range(kept), own, own + 1]
    if over_rows:
        lengths[-1] = 1
    large = any(factor.size > _WORTH_BLAS for factor in arguments[::2])
    result = np.einsum(*arguments, [place for place in places if lengths[place] > 1], optimize=large)
    return np.asarray(result).reshape([lengths[place] for place in places])


def merged(values: Array, count: int) -> Array:
    """With the last few of its own axes as one."""
    return values.reshape(*values.shape[: -2 - count], -1, *values.shape[-2:])


def first(candidates: Array, greatest: Array) -> Array:
    # A spreadsheet too takes numbers that differ only in their last digit for equal.
    near = (greatest - 4e-15 * np.abs(greatest))[..., None, :, :]
    return np.asarray(np.argmax(candidates >= near, axis=-3) + 1.0 + (greatest - greatest))
