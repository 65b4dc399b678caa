"""One cell: a stored number, or text as it was typed. A blank is the empty text."""

import datetime
import math
import re
import unicodedata
from collections.abc import Sequence
from numbers import Real
from typing import NamedTuple

Cell = str | float

# Beyond this a float no longer holds every whole number, so a long ID stays text.
LARGEST_EXACT = 2**53

_MISSING = re.compile(r"|NA|N/A|n/a|#N/A|<NA>|NaN|nan|NaT|NULL|null|\?|\*{3,}")
# "None" and "-" can be categories, so they are gaps only among numbers.
_MISSING_NUMBER = (
    r"#?n[./]?a\.?|<na>|#nv|-?nan|nat|null|none|nil|missing|\\n|欠測|欠損値?|不明|なし|[-‐–—―−ー.?*]*"
    r"|absent|欠席|未(?:受験|回答|提出|測定)|無回答"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"(?:\d{1,4}([-/.])\d{1,2}\1\d{1,4}|\d{4}[-/]\d\d?|\d\d?/\d\d?|(?:\D{0,2}\d+年)?\d\d?月(?:\d\d?日)?"
    rf"|(?:\d\d?[- ])?{_MONTH}[- ]\d{{1,4}}(?:, \d{{4}})?|\d\d?[- ]{_MONTH})(?:[ t]\d\d?:.*)?|\d+:\d\d.*"
)
_INVISIBLE = dict.fromkeys(map(ord, "\0\x1a\u200b\u200e\u200f\ufeff"))


class Row(NamedTuple):
    line: int
    cells: Sequence[Cell]

    def at(self, column: int) -> Cell:
        return self.cells[column] if column < len(self.cells) else ""


def to_cell(value: object) -> Cell:
    """Whatever a spreadsheet or an array holds, as a cell."""
    if isinstance(value, float):
        return "" if math.isnan(value) else value
    if isinstance(value, str):
        return value.strip()
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int) and abs(value) > LARGEST_EXACT:
        return str(value)
    if isinstance(value, Real):
        return to_cell(float(value))
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value).strip()


def as_text(cell: Cell) -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) <= LARGEST_EXACT else repr(float(cell))
    if cell.isascii() and cell.isprintable():
        return cell
    return unicodedata.normalize("NFC", cell.translate(_INVISIBLE)).replace("\xa0", " ").strip()


def plain(text: str) -> str:
    """Without differences of letter case and character width."""
    return unicodedata.normalize("NFKC", as_text(text)).casefold()


def is_missing_text(text: str) -> bool:
    return bool(_MISSING.fullmatch(text))


def is_missing_number(cell: Cell) -> bool:
    return isinstance(cell, str) and bool(re.fullmatch(_MISSING_NUMBER, plain(cell)))


def is_date(text: str) -> bool:
    return bool(re.fullmatch(_DATE, plain(text)))


def excerpt(cell: Cell) -> str:
    """Short enough, and on one line, for a message."""
    text = "".join(letter if letter.isprintable() else " " for letter in as_text(cell)[:41])
    return text if len(text) <= 40 else text[:40] + "…"
