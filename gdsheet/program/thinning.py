"""Which of many rows or steps to show."""

import numpy as np

from gdsheet.algebra.to_numpy import Indices

DRAWN_ROWS = 300


def spread_out(count: int, most: int, first: int = 0) -> Indices:
    """The `first` few of 0 … count − 1, and up to `most` more at even spaces that include both ends."""
    spaced = np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()
    return np.array(sorted({*range(min(first, count)), *spaced}))


def drawn_steps(count: int) -> Indices:
    """All the early ones, where a descent moves most, and a spread of the rest."""
    return spread_out(count, 300, first=150)
