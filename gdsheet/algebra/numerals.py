"""How a number is written for a reader: to so many digits, and with a power of ten only if it needs one."""

import math
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import NamedTuple

from gdsheet.algebra.expression import Expr, Operand, call, wrap
from gdsheet.algebra.logic import all_of, at_most, when

DIGITS = 5
# The sizes that are written in full.
SMALLEST, LARGEST = 1e-4, 1e9
RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def rounded(value: float, digits: int = DIGITS) -> float:
    """To so many significant digits, except that a modest whole part is kept whole."""
    return float(round(value) if 10**digits <= abs(value) < LARGEST else f"{value:.{digits}g}") + 0.0


def split(value: float, digits: int = DIGITS) -> tuple[str, int]:
    """The digits, and the power of ten."""
    if not math.isfinite(value):
        return "−∞" if value < 0 else "∞", 0
    value = rounded(value, digits)
    plain = value == 0 or SMALLEST <= abs(value) < LARGEST
    mantissa, _, power = (f"{value:.15g}" if plain else f"{value:.{digits - 1}e}").partition("e")
    return f"{float(mantissa):.15g}".replace("-", "−"), int(power or 0)


def power_of_ten(exponent: int) -> str:
    return "10" + str(exponent).translate(RAISED)


def numeral(value: float, digits: int = DIGITS) -> str:
    mantissa, power = split(value, digits)
    return f"{mantissa}×{power_of_ten(power)}" if power else mantissa


def typed(value: float, digits: int = 6) -> str:
    """As it would be typed, for the terminal."""
    return f"{value:.{digits}g}" if math.isfinite(value) else "∞"


class Numeral(NamedTuple):
    """A number within a sentence that follows its inputs. Each target only has to print fixed decimals."""

    mantissa: Expr
    decimals: Expr
    power: Expr


def magnitude(size: Operand) -> Expr:
    """The power of ten of the first digit. The nudge keeps rounding from deciding the case of exactly 10."""
    return call("floor", call("log10", wrap(size) * 1.0001))


def power_for(size: Expr) -> Expr:
    return when(all_of(at_most(SMALLEST, size), at_most(size, LARGEST)), 0, magnitude(size))


def significant(value: Expr, size: Expr, power: Expr, digits: int) -> Numeral:
    """As many decimals as show that many digits of `size`, whose `power_for` is `power`."""
    mantissa = (1 + 1e-12) * value / wrap(10) ** power  # so that every program rounds a half the same way
    return Numeral(mantissa, call("max", 0, digits - 1 - magnitude(size) + power), power)


def fixed(value: float, decimals: int) -> str:
    """Halves go away from 0, as in a spreadsheet."""
    return f"{Decimal(f'{value:.15g}').quantize(Decimal(10) ** -decimals, ROUND_HALF_UP, Context(400)):f}"
