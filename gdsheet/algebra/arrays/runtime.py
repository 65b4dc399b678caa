"""What the numpy code of arrays calls.

An array's value has its own axes first, and then two more: for many points at once, and for the rows. Any
other quantity has at most those two, so it broadcasts.
"""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from string import ascii_letters
from typing import Any, NamedTuple

import numpy as np

from gdsheet.algebra.to_numpy import Array, Indices, Numbers, compiled

IMPORTS = "from gdsheet.algebra.arrays.runtime import *"
_WORTH_BLAS = 50_000  # numbers in a factor


@cache
def along(size: int, later: int) -> Indices:
    return np.arange(size).reshape(size, *[1] * later)


@lru_cache(maxsize=4096)
def once(code: str) -> Any:
    """The value of code that depends on indices alone, and so is the same at every step."""
    return compiled(f"{IMPORTS}\ndef f(): return {code}")()


def packed(shape: tuple[int, ...], members: Sequence[Numbers]) -> Array:
    try:
        stacked = np.array(members, dtype=float)
    except ValueError:  # some vary where others do not
        stacked = np.array(np.broadcast_arrays(*members))
    return stacked.reshape(*shape, *(1, 1, *stacked.shape[1:])[-2:])


def filled(value: Array, shape: tuple[int, ...]) -> Array:
    if isinstance(value, np.ndarray) and value.ndim > 1 and value.shape[:-2] == shape:
        return value
    return np.broadcast_to(value, (*shape, *(1, 1, *np.shape(value))[-2:]))


def plain(value: Array, per_row: bool) -> Array:
    """As a quantity with no axes of its own is kept."""
    if np.ndim(value) < 2 or len(value) > 1:
        return value
    return value[0] if per_row else value[0, 0]  # type: ignore[no-any-return]


def places(shape: tuple[int, ...], *indices: Array) -> tuple[Indices, ...]:
    """An index that is out of range has no term, or else is an error that other cells report."""
    pairs = zip(indices, shape, strict=False)
    return tuple(np.fmin(np.fmax(index, 0), size - 1).astype(np.intp) for index, size in pairs)


def picked(array: Array, where: tuple[Indices, ...]) -> Array:
    if all(place.shape[-2:] in ((), (1, 1)) for place in where):
        return np.asarray(array[tuple(place[..., 0, 0] if place.ndim else place for place in where)])
    return np.asarray(array[(*where, along(array.shape[-2], 1), along(array.shape[-1], 0))])


class _Contraction(NamedTuple):
    subscripts: str
    shape: tuple[int, ...]
    is_large: bool


@lru_cache(maxsize=4096)
def _contraction(kept: int, own: int, over_rows: bool, *shapes: tuple[int, ...]) -> _Contraction:
    lengths = [*np.broadcast_shapes((1,) * (own + 2), *shapes)]
    if over_rows:
        lengths[-1] = 1
    remaining = [*range(kept), own, own + 1]
    factors = [
        "".join(ascii_letters[place] for place, size in enumerate(shape, own + 2 - len(shape)) if size > 1)
        for shape in shapes
    ]
    result = "".join(ascii_letters[place] for place in remaining if lengths[place] > 1)
    is_large = max(map(math.prod, shapes)) > _WORTH_BLAS
    return _Contraction(f"{','.join(factors)}->{result}", tuple(lengths[p] for p in remaining), is_large)


def contracted(kept: int, own: int, over_rows: bool, *factors: Array) -> Array:
    """Σ of a product, over the dimensions from `kept` up to `own`, and perhaps the rows."""
    arrays = [*map(np.asarray, factors)]
    subscripts, shape, is_large = _contraction(kept, own, over_rows, *[each.shape for each in arrays])
    result: Array = np.einsum(subscripts, *[each.squeeze() for each in arrays], optimize=is_large)
    return result.reshape(shape)


def merged(values: Array, count: int) -> Array:
    """With the last few of its own axes as one."""
    return values.reshape(*values.shape[: -2 - count], -1, *values.shape[-2:])


def first(candidates: Array, greatest: Array) -> Array:
    # A spreadsheet too takes numbers that differ only in their last digit for equal.
    near = (greatest - 4e-15 * np.abs(greatest))[..., None, :, :]
    return np.asarray(np.argmax(candidates >= near, axis=-3) + 1.0 + (greatest - greatest))
