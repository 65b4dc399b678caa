"""Where the table is among a file's rows: below titles and the header, above totals and notes."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from gdsheet.data.cells import Row, as_text, plain
from gdsheet.data.headings import Header, is_units, read_header
from gdsheet.data.numerals import read_numeral
from gdsheet.data.packed import PackedRows
from gdsheet.data.rows import MARGIN, filled, is_all_words, is_year, number, numbers_in, top_of, words_in
from gdsheet.errors import InputError

_TOTAL = (
    r"(?:(?:grand|sub)?totals?|sum|mean|average|avg\.?|summe|gesamt|mittelwert|moyenne"
    r"|[合総小]?計|総合計|平均[値点]?)(?:\(.*\))?:?"
)
_SUBTOTAL = frozenset(["Subtotal", "subtotal", "SUBTOTAL", "Sub-total", "小計"])
# Max may be a pupil, so these count only below a gap or a total, or in a column of numbers.
_STATISTIC = (
    r"(?:m(?:ax|in)(?:imum)?|median|count|n|sd|std|std?\.?dev|standarddeviation|variance"
    r"|最[大小高低][値点]?|中央値|標準偏差|分散|件数|人数):?"
)
_NOTE_LABEL = r"(?:sources?|notes?|remarks?|comments?|注|出典|出所|資料|備考)\d*[:)]?"
_NOTE_TEXT = r"[※*#`]|\(?(?:source|note|注|出典|出所|資料|備考)|.*:"


class Layout:
    """What the first rows say about the table: how wide it is, and which columns hold numbers."""

    def __init__(self, rows: PackedRows, source: str) -> None:
        self.rows = rows
        self.source = source
        self.top = top = top_of(rows)
        widths = Counter(filled(row) for row in [row for row in top if numbers_in(row)] or top)
        self.width = max(widths, key=lambda width: (width * widths[width], width))
        wide = [row for row in top if self._is_wide(row)]
        self.left = min(column for row in wide for column, cell in enumerate(row.cells) if cell != "")
        numbers = Counter(column for row in wide for column in numbers_in(row))
        words = Counter(column for row in wide for column in words_in(row))
        # Up to two of a numeric column's words are headings, unless words are all it otherwise has.
        self.numeric = {
            column
            for column, count in numbers.items()
            if 4 * count >= len(wide) and count >= words[column] - (count > 1)
        }

    def find_header(self) -> tuple[Header | None, int]:
        """The headings, if there are any, and the index of the first row of data."""
        top = self.top
        if not self.numeric:
            return self._header_of_words(top)
        first = self._first_data_row(top)
        if self._has_numbers_for_headings(first):
            return read_header([top[first]]), first + 1
        candidates = [index for index in range(first) if self._names_the_columns(top[index])]
        if not candidates:
            # A header such as "x, 2024", or none at all.
            wide = [index for index in range(first) if self._is_wide(top[index]) and numbers_in(top[index])]
            if wide and top[wide[-1]].line == top[first].line - 1:
                return read_header([top[wide[-1]]]), wide[-1] + 1
            return None, first
        return self._stacked_header(candidates, first)

    def below_header(self) -> int:
        """The index of the first row of data, if the first row is known to be the header."""
        start = 1
        while len(self.numeric) > 1 and start < len(self.rows) and is_all_words(row := self.rows[start]):
            if not (self._is_subheading(row) or self.numeric.issubset(words_in(row))):
                break
            start += 1
        return start

    def find_end(self, start: int) -> int:
        """The index after the last row of data."""
        rows = self.rows
        end = len(rows)
        for index in range(len(rows) - 1, max(start, len(rows) - MARGIN), -1):
            if self._is_summary(start, index) or self._is_note(index):
                end = index
            elif self._could_be_either(rows[index]):
                continue
            elif index == end - 1 and self._is_sum(rows[index], rows[start:index]):
                end = index
            else:
                break
        return end

    def _stacked_header(self, candidates: list[int], first: int) -> tuple[Header, int]:
        """The last of the candidates that is no sub-heading, with the headings just above and below it."""
        rows = self.rows
        last = max([index for index in candidates if not self._is_subheading(rows[index])] or candidates)
        top = last
        while top - 1 in candidates and not self._is_after_gap(top):
            if len(rows[top - 1].cells) < len(rows[top].cells):
                break  # a title
            top -= 1
        named = [rows[top], *(row for row in rows[top + 1 : last + 1] if not is_units(row))]
        if len(self.numeric) == 1 and len(set(map(filled, named))) == 1 < len(named):
            # "Ann, ill" under "name, score" is as likely a row of data as a second header.
            raise InputError("data.ambiguous_header", file=self.source, line=named[-1].line)
        start = last + 1
        while start < first and (self._is_subheading(rows[start]) or is_units(rows[start])):
            start += 1
        stack = [self._with_merged_headings(top), *rows[top + 1 : last + 1]]
        return read_header(stack, rows[last + 1 : start]), start

    def _with_merged_headings(self, index: int) -> Row:
        """A heading that spans two rows is stored in the upper one."""
        row, above = self.rows[index], self.rows[index - 1]
        if not index or self._is_after_gap(index) or filled(above) < 2:
            return row
        cells = [above.at(column) if cell == "" else cell for column, cell in enumerate(row.cells)]
        return Row(row.line, cells)

    def _is_subheading(self, row: Row) -> bool:
        """Words over only some of the numeric columns."""
        unnamed = {column for column in self.numeric if row.at(column) == ""} - {self.left}
        return bool(unnamed) and row.at(self.left) == "" and is_all_words(row)

    def _is_summary(self, start: int, index: int) -> bool:
        row = self.rows[index]
        column, label = _label(row)
        if not (
            re.fullmatch(_TOTAL, label) or (re.fullmatch(_STATISTIC, label) and self._is_set_apart(index))
        ):
            return False
        if label in ("sum", "mean", "average") and min(numbers_in(row), default=column) < column:
            return False  # a surname or a rating: a summary's label stands before its numbers
        # A label that recurs is a category, such as the rating "Average".
        return row.at(column) not in self.rows[start:index].column(column).tolist()

    def _is_note(self, index: int) -> bool:
        row = self.rows[index]
        label = _label(row)[1]
        if re.fullmatch(_NOTE_LABEL, label):
            return self._is_after_gap(index) or label.endswith(":") or not self._is_full(row)
        if not label or self.numeric.intersection(numbers_in(row)):
            return False
        if self._spills(row):
            return True
        if filled(row) == 1 < self.width:
            return self._is_set_apart(index) or bool(re.match(_NOTE_TEXT, label))
        return bool(self.numeric) and self._is_after_gap(index)

    def _spills(self, row: Row) -> bool:
        """Whether a row without numbers ignores the columns, unlike a pupil who has no marks yet."""
        among_numbers = not self.numeric.isdisjoint(words_in(row))
        if row.at(self.left) == "":
            return among_numbers or len(self.numeric) > 1
        return among_numbers and len(self.numeric) > 1 and not self._is_full(row)

    def _could_be_either(self, row: Row) -> bool:
        """Such a row is data, unless a total or a note stands above it."""
        if re.fullmatch(_STATISTIC, _label(row)[1]):
            return True
        return self.numeric.isdisjoint(numbers_in(row)) if self.numeric else not self._is_full(row)

    def _is_after_gap(self, index: int) -> bool:
        return self.rows[index].line > self.rows[index - 1].line + 1

    def _is_set_apart(self, index: int) -> bool:
        return self._is_after_gap(index) or _label(self.rows[index])[0] in self.numeric

    def _is_wide(self, row: Row) -> bool:
        return 2 * filled(row) > self.width

    def _is_full(self, row: Row) -> bool:
        return filled(row) >= self.width

    def _names_the_columns(self, row: Row) -> bool:
        # An index has no heading; R even leaves out its field.
        columns = self.numeric - ({min(self.numeric)} if row.at(min(self.numeric)) == "" else set())
        words = {column for column, cell in enumerate(row.cells) if cell != "" and not read_numeral(cell)}
        if not self.numeric.isdisjoint(numbers_in(row)) or not words_in(row):
            return False
        if words & columns and columns.isdisjoint(words_in(row)):
            return False  # a row of data whose numbers are all NA
        return 2 * len(words & columns) > len(columns) or len(words) == len(row.cells) == self.width - 1 > 1

    def _first_data_row(self, top: Sequence[Row]) -> int:
        data = [
            index
            for index, row in enumerate(top)
            if self.numeric.intersection(numbers_in(row)) and self.numeric.isdisjoint(words_in(row))
        ] or [index for index, row in enumerate(top) if numbers_in(row)]
        # Export details such as "Rows, 25" look like data, but a gap and then the header follow them.
        for index in range(data[0] + 1, data[len(data) // 2] + 1):
            if (self._is_after_gap(index) or self.width > 2) and self._names_the_columns(top[index]):
                above = [top[other] for other in data if other < index]
                if all(filled(row) - bool(words_in(row)) <= 1 for row in above):
                    return data[len(above)]
        return data[0]

    def _has_numbers_for_headings(self, first: int) -> bool:
        """Years across the top, or the 0, 1, 2 of a DataFrame without names."""
        row, below = self.rows[first], self.top[first + 1 :]
        if not below or (
            first and self._is_full(self.rows[first - 1]) and not numbers_in(self.rows[first - 1])
        ):
            return False
        labels = list(numbers_in(row).values())
        values = [
            value for other in below for column, value in numbers_in(other).items() if row.at(column) != ""
        ]
        if labels == list(range(len(labels))):
            if row.at(0) == "" and below[0].at(0) != "":
                return True
            fractions_below = sum(value.is_integer() for value in values) < len(values) / 10
            if len(labels) > 1 and fractions_below and all("." not in as_text(cell) for cell in row.cells):
                raise InputError("data.ambiguous_header", file=self.source, line=row.line)
        in_order = len({later - earlier for earlier, later in pairwise(labels)}) == 1
        return in_order and all(map(is_year, labels)) and 2 * sum(map(is_year, values)) < len(values)

    def _header_of_words(self, top: Sequence[Row]) -> tuple[Header | None, int]:
        first = next(index for index, row in enumerate(top) if self._is_full(row))
        if first + 1 < len(top):
            shapes = [re.sub(r"\d", "0", as_text(row.at(0))) for row in top[first : first + 2]]
            if "0" in shapes[0] and shapes[0] == shapes[1]:  # S001 above S002
                return None, first
        return read_header([top[first]]), first + 1

    def _is_sum(self, row: Row, above: PackedRows) -> bool:
        """A totals row without a label. In a short, full table, 1, 2, 3, 6 may well be data."""
        totals = numbers_in(row)
        if len(above) < (6 if self._is_full(row) else 3) or words_in(row) or not all(totals.values()):
            return False
        if len(totals) < 2 and len(above) < 6:
            return False
        for column, total in totals.items():
            near = [number(cell) or 0.0 for cell in above[:MARGIN].column(column)]
            if max(map(abs, near)) >= abs(total):  # spares reading a long column
                return False
            if not math.isclose(sum(number(cell) or 0.0 for cell in above.column(column)), total):
                return False
        return True


def without_subtotals(rows: PackedRows) -> PackedRows:
    for position in range(3):
        rows = rows[~rows.holds(position, _SUBTOTAL)]
    return rows


def _label(row: Row) -> tuple[int, str]:
    """The row's first text, without spaces, and its column."""
    column = next(iter(words_in(row)), len(row.cells))
    return column, "".join(plain(as_text(row.at(column))).split())
