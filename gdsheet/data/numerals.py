"""Numbers as people write them: 1,234.5  1.234,5  ¥3,000  12%  (45)  −７  65 kg."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

from gdsheet.data.cells import Cell, plain

MARKS = (".", ",")

# A closed list, since 1組, 3LDK and 2nd are categories and not amounts.
_CURRENCY = r"(?:us|[acr])?\$|[€£¥\\₩₹₽]|円|元|usd|eur|gbp|jpy|chf|cad|aud|cny|inr|kr\.?|zł|yen"
_MEASURE = (
    r"%|[kcmμn]?m[23]?|[kmμ]?g|[mdk]?l|[mμn]?s|km/h|m/s2?|°[cf]?|kwh?|[kh]pa|[km]?hz|k?cal|[kmg]b|cc|ppm"
    r"|sec|min|h|hrs?|hours?|days?|years?|yrs?|lbs?|oz|ft|in|mi|mph|mpg|sq ?ft|pcs|pts|points?|units?"
    r"|[千万億]円|百万円|[千万]?人|[点歳才個回件本枚台冊匹名度秒分日年坪畳]|時間"
)
_UNIT = f"{_CURRENCY}|{_MEASURE}"
_NUMERAL = (
    rf"(?P<sign>[-+]?) ?(?:(?P<before>{_CURRENCY}) ?)?(?P<inner_sign>[-+]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?P<exponent>e[-+]?[0-9]{1,3})?"
    rf"(?: ?(?P<after>{_UNIT}))?(?P<last_sign>-?)"
)
_DIGITS = {
    # The last alternative is India's 12,34,567.
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}([,' ])(?:\d{3}\1)*\d{3}|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}([.' ])(?:\d{3}\1)*\d{3})(?:,\d*)?"),
}
# Japanese accounts write a minus as a triangle.
_SIGNS = str.maketrans(dict.fromkeys("−‐–—▲△", "-") | {"’": "'"})
# plain() would turn 10² into 102.
_NOT_DIGITS = r"\d[⁰¹²³⁴-⁹]|[①-⑳]"
_TRUTH = {"true": 1.0, "false": 0.0}
_LONGEST = 400


class Numeral(NamedTuple):
    """The value if the decimal mark is a point, and if it is a comma; None where it cannot be."""

    point: float | None
    comma: float | None
    unit: str = ""

    def value(self, mark: str) -> float | None:
        return self.point if mark == "." else self.comma

    @property
    def only_mark(self) -> str | None:
        """The decimal mark that this numeral proves, if any."""
        return "." if self.comma is None else "," if self.point is None else None


def read_numeral(cell: Cell) -> Numeral | None:
    if isinstance(cell, float):
        return Numeral(cell, cell) if math.isfinite(cell) else None
    return _read_text(cell) if len(cell) < _LONGEST else None


def is_unit(text: str) -> bool:
    return bool(re.fullmatch(_UNIT, plain(text)))


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch(_CURRENCY, unit))


@lru_cache(maxsize=8192)
def _read_text(typed: str) -> Numeral | None:
    if re.search(_NOT_DIGITS, typed):
        return None
    text = typed.lower() if typed.isascii() and typed.isprintable() else plain(typed).translate(_SIGNS)
    if text in _TRUTH:
        return Numeral(_TRUTH[text], _TRUTH[text])
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1].strip()
    if not (parts := re.fullmatch(_NUMERAL, text)):
        return None
    sign = parts["sign"] + parts["inner_sign"] + parts["last_sign"]
    if len(sign) > 1 or (parts["before"] and parts["after"]):
        return None
    unit = parts["before"] or parts["after"] or ""
    # Shifting the exponent, unlike dividing by 100, gives the very float that 0.073 would.
    exponent = int((parts["exponent"] or "e0")[1:]) - 2 * (unit == "%")
    point, comma = (_value(sign, parts["digits"], exponent, mark) for mark in MARKS)
    return None if point is None and comma is None else Numeral(point, comma, unit)


def _value(sign: str, digits: str, exponent: int, mark: str) -> float | None:
    if not _DIGITS[mark].fullmatch(digits):
        return None
    whole, _, fraction = digits.partition(mark)
    value = float(f"{sign}{''.join(filter(str.isdigit, whole))}.{fraction}e{exponent}")
    return value if math.isfinite(value) else None
