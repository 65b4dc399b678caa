"""Which of many rows or steps to show."""

import numpy as np
from numpy.typing import NDArray


def spread_out(count: int, most: int, first: int = 0) -> NDArray[np.intp]:
    """The `first` few of 0 … count − 1, and up to `most` more at even spaces that include both ends."""
    spaced = np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()
    return np.array(sorted({*range(min(first, count)), *spaced}))
