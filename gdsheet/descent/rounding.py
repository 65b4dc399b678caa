"""Round numbers, for rates and units."""

import math
from collections.abc import Sequence


def round_down(value: float, digits: Sequence[float] = (1, 2, 5)) -> float:
    exponent = math.floor(math.log10(value) + 1e-9)
    return max(rate for digit in digits if (rate := float(f"{digit}e{exponent}")) <= value * (1 + 1e-8))
