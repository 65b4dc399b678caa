"""Row numbers and IDs in a table without a header, where only the values can show them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gdsheet import limits
from gdsheet.data.column import Column, Unfit, distinct
from gdsheet.data.rows import is_year

# In a shorter table, 1, 2, 3 is as likely an input.
_FEWEST_ROWS = 10


def key_kind(columns: Sequence[Column]) -> Unfit | None:
    """What the first column is, if it tells the rows apart and another one can be the input."""
    first, last = columns[0].bare, columns[-1].bare
    if not first or len(first.values) < _FEWEST_ROWS or not any(other.is_numeric for other in columns[1:-1]):
        return None
    values = first.values
    seen = distinct(values)
    if (values != values.round()).any() or seen[0] < 0 or len(seen) < 0.8 * len(values):
        return None
    low, high = float(seen[0]), float(seen[-1])
    # A few scores may fill their range by chance, but hardly in order.
    in_order = (np.diff(values) >= 0).all()
    if len(seen) > 0.8 * (high - low) and (in_order or len(values) >= 2 * _FEWEST_ROWS):
        if low <= 1:
            return "index"
        return "id" if low >= 1000 and not is_year(low) else None
    # A measurement this large is usually rounded, as a price is, or else goes with the target.
    if np.median(values) >= 100_000 and np.mean(values % 10 == 0) < 0.5:
        return None if last and _predicts(values, last.values) else "id"
    return None


def _predicts(values: NDArray[np.float64], target: NDArray[np.float64]) -> bool:
    """Classes do not count, since IDs are often given out class by class."""
    known = ~np.isnan(target)
    if len(distinct(target[known])) <= min(limits.CLASSES, len(target) / 2):
        return False
    with np.errstate(all="ignore"):
        return bool(abs(np.corrcoef(values[known], target[known])[0, 1]) > 0.5)
