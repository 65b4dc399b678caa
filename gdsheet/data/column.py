"""One column's cells, read as numbers or as texts when first asked for."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from gdsheet.data.cells import Cell, as_text, is_date, is_missing_number, is_missing_text, plain
from gdsheet.data.numerals import Numeral, is_currency, read_numeral
from gdsheet.data.packed import Cells

Unfit = Literal["index", "id", "constant", "text", "date", "empty", "flag"]

_OTHER_CHARACTER = re.compile(r"[^-+0-9.,eE\n]")
# A mark that cannot be a thousands separator: it is not in a numeral shaped like 12,345.
_PROOF = re.compile(r"^(?![-+]?[1-9]\d{0,2}[.,]\d{3}$).*[.,]", re.MULTILINE)

_ID_NAME = r"(?:.*[\W_])?(?:id|uuid|identifier)|(?:zip|post(?:al)?) ?code|zip|.*(?:コード|番号)|.*[^ -~]id"
_DATE_NAME = r"(?:.*[\W_])?(?:date|datum)|day|.*(?:日付|年月日|日時)"
_CODE = r"\d.*[A-Z]|[A-Z].*\d"
_CAMEL_CASE_ID = r".*[a-z]I[Dd]"
_COUNTER_NAME = (
    r"(?:(?:row|serial|student|sample|case|record|item|roll|s|sl|sr)[ _.]*)?(?:no|nr|num|number|#)\.?"
    r"|index|idx|i|row|row[ _.]?names|obs|n[°o]|code|連番|通番|項番"
    r"||unnamed: \d+|\.\.\.\d+"  # no name, or what pandas and R call that
)


class Bare(Struct, frozen=True):
    """A column's values if `mark`, the only mark in it, is the decimal one; and whether it must be."""

    values: NDArray[np.float64]
    mark: str | None
    proven: bool


class Column:
    """`role` is what its place in the table shows it to be, if that is no feature."""

    def __init__(self, heading: str, cells: Cells | Sequence[Cell], role: Unfit | None = None) -> None:
        self.heading = heading
        self.role = role
        self._packed = cells if isinstance(cells, np.ndarray) else np.array(cells, dtype=object)

    @property
    def cells(self) -> list[Cell]:
        """Unpacked at each call, so that a large table holds only one column that way."""
        cells: list[Cell] = self._packed.tolist()
        return cells

    @cached_property
    def texts(self) -> list[str | None]:
        is_missing = is_missing_number if self.is_numeric else is_missing_text
        cells = self.cells
        known = {cell: as_text(cell) for cell in set(cells)}
        present = {cell: text for cell, text in known.items() if not is_missing(text)}
        return [present.get(cell) for cell in cells]

    @cached_property
    def bare(self) -> Bare | None:
        """The quick way, for a column of nothing but stored numbers, bare digits and gaps."""
        cells = self.cells
        typed = _joined(cells)
        if _OTHER_CHARACTER.search(typed):
            gaps = set()
            for cell in set(cells):
                if isinstance(cell, str) and _OTHER_CHARACTER.search(cell):
                    if not is_missing_number(cell):
                        return None
                    gaps.add(cell)
            cells = ["" if cell in gaps else cell for cell in cells]
            typed = _joined(cells)
        marks = [mark for mark in ".," if mark in typed]
        if len(marks) > 1:
            return None
        proofs = len(list(islice(_PROOF.finditer(typed), 2))) if marks else 0
        if marks == [","]:
            proofs *= _proves_comma(proofs, typed.count(","))
            cells = [cell.replace(",", ".") if isinstance(cell, str) else cell for cell in cells]
        try:
            values = np.array([np.nan if cell == "" else cell for cell in cells], dtype=np.float64)
        except ValueError:
            return None
        return None if np.isinf(values).any() else Bare(values, marks[0] if marks else None, proofs > 0)

    @cached_property
    def numerals(self) -> dict[Cell, Numeral | None]:
        """Each different cell that is not missing, in order of appearance; None if it is no number."""
        read = ((cell, read_numeral(cell)) for cell in dict.fromkeys(self.cells))
        return {cell: numeral for cell, numeral in read if numeral or not is_missing_number(cell)}

    @cached_property
    def is_numeric(self) -> bool:
        if self.bare:
            return not np.isnan(self.bare.values).all()
        readable = [self.numerals[cell] is not None for cell in self.cells if cell in self.numerals]
        return any(readable) and 2 * sum(readable) >= len(readable)

    @cached_property
    def proven_mark(self) -> str | None:
        """The decimal mark that most of the cells which could have only one agree on."""
        if self.bare:
            return self.bare.mark if self.bare.proven else None
        numerals = [
            numeral for numeral in self.numerals.values() if numeral and numeral.point != numeral.comma
        ]
        votes = Counter(numeral.only_mark for numeral in numerals)
        if votes[","] > votes["."] and _proves_comma(votes[","], len(numerals)):
            return ","
        return "." if votes["."] else None

    def odd_unit(self) -> tuple[Cell, Cell] | None:
        """Two cells in different units, such as 2 kg and 500 g, or 5% and 7: the rarer one first."""
        units: dict[str, list[Cell]] = {}
        for cell, numeral in self.numerals.items():
            if numeral and (numeral.point or numeral.comma):
                units.setdefault(numeral.unit, []).append(cell)
        if any(map(is_currency, units)):
            units.pop("", None)  # accounts put the sign on the first row only
        groups = sorted(units.values(), key=len)
        return (groups[0][0], groups[-1][0]) if len(groups) > 1 else None

    def unfit(self) -> Unfit | None:
        if self.role:
            return self.role
        if self.bare:
            values = self.bare.values[~np.isnan(self.bare.values)]
        else:
            numerals = (self.numerals.get(cell) for cell in self.cells)
            values = np.array([numeral.point or numeral.comma or 0.0 for numeral in numerals if numeral])
        if not (len(values) or self.numerals):
            return "empty"
        name = plain(self.heading)
        whole = (values == values.round()).all()
        if whole and (re.fullmatch(_ID_NAME, name) or re.fullmatch(_CAMEL_CASE_ID, self.heading)):
            return "id"
        if not self.is_numeric:
            sample = [text for text in self.texts if text][:100]
            return "date" if 2 * sum(map(is_date, sample)) > len(sample) else "text"
        if whole and self._has_codes():
            return "id"
        if whole and re.fullmatch(_COUNTER_NAME, name) and len(distinct(values)) == len(values):
            return "index"
        if re.fullmatch(_DATE_NAME, name) and values.min() > 20_000 and values.max() < 22_000_000:
            return "date"  # a spreadsheet's serial number, or 20240131
        has_strays = not self.bare and None in self.numerals.values()
        if len(self._packed) > 1 and values.min() == values.max() and not has_strays:
            return "constant"
        return None

    def _has_codes(self) -> bool:
        """Whether values such as 136A are too many to be typos."""
        if self.bare:
            return False
        codes = [cell for cell, read in self.numerals.items() if not read and re.search(_CODE, as_text(cell))]
        return len(codes) > max(2, len(self.numerals) / 20)


def _joined(cells: Sequence[Cell]) -> str:
    return "\n".join([cell for cell in cells if isinstance(cell, str)])


def _proves_comma(proofs: int, marked: int) -> bool:
    """One slip such as 1,50 among many like 245,000 must not turn them all into fractions."""
    return proofs > 1 or marked < 4


def distinct(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """In order. Asked for no counts, numpy would first take 10 ms to import its masked arrays."""
    return np.unique(values, return_counts=True)[0]
