"""A sheet's rows as XML, with both the formula and the value of each cell, which openpyxl cannot write.

Speed comes from never touching a cell in Python: the cells of a strip share one template, whose gaps are
filled for thousands of rows at once by slice assignment and a single join.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from openpyxl.utils import get_column_letter

from gdsheet.algebra.to_numpy import Indices
from gdsheet.workbook.cells import Rows, Value

_CELLS_PER_WINDOW, _CELLS_PER_STRIP = 20_000, 100
_ILLEGAL = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_LIKE_AN_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")
_TEXT_LIMIT = 32_000
_GAP, _END = "\1", "\0"  # no legal text has them


class Strip(NamedTuple):
    """Cells of one column that differ only in row numbers and value. With an int for `rows`, one cell."""

    rows: Rows  # ascending
    column: int
    style: int
    values: Value | None  # one for each row, or with no axes one for all
    texts: Sequence[str] = ()  # of the formula
    gaps: Sequence[Indices] = ()  # the row numbers between its texts
    array: tuple[int, int] | None = None  # the height and width that an array formula fills


Gap = Indices | list[str]  # row numbers, or a text for each row


def legal_text(text: str) -> str:
    return _ILLEGAL.sub(" ", text)[:_TEXT_LIMIT]


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def numerals(numbers: Value) -> list[str]:
    """Exact, and six times as fast as repr."""
    return msgspec.json.encode(numbers.tolist()).decode()[1:-1].split(",")


def _typed(value: float | str | None, computed: bool) -> tuple[str, str]:
    """A cell's type attribute, and the XML of its value."""
    if value is None:
        return "", ""
    if isinstance(value, str):
        # Readers decode _x0041_ as an escape, so its underscore is escaped in turn.
        text = _LIKE_AN_ESCAPE.sub("_x005F_", escape(legal_text(value)))
        if computed:
            return ' t="str"', f"<v>{text}</v>"
        spacing = "" if text == " ".join(text.split()) else ' xml:space="preserve"'
        return ' t="inlineStr"', f"<is><t{spacing}>{text}</t></is>"
    if isinstance(value, bool | np.bool_):
        return ' t="b"', f"<v>{int(value)}</v>"
    return (' t="e"', "<v>#NUM!</v>") if math.isnan(value) else ("", f"<v>{float(value)!r}</v>")


def _xml(strip: Strip, row: str, kind: str, value: str) -> str:
    """A cell, with a gap between the texts of its formula."""
    address = get_column_letter(strip.column) + row
    formula = ""
    if strip.texts:
        opening = f'<f t="array" ref="{address}{_far_corner(strip, row)}">' if strip.array else "<f>"
        formula = f"{opening}{escape(_GAP.join(strip.texts))}</f>"
    return f'<c r="{address}" s="{strip.style}"{kind}>{formula}{value}</c>'


def _far_corner(strip: Strip, row: str) -> str:
    height, width = strip.array or (1, 1)
    if height == width == 1:
        return ""
    return f":{get_column_letter(strip.column + width - 1)}{row if height == 1 else strip.rows + height - 1}"


def _sole_value(strip: Strip) -> tuple[str, str]:
    return _typed(None if strip.values is None else strip.values.item(), bool(strip.texts))


def _template(strip: Strip, rows: Indices, part: slice) -> tuple[str, list[Gap]]:
    """The XML of some of a strip's cells, and what fills its gaps."""
    corners = [rows] * ((1 if strip.array == (1, 1) else 2) if strip.array else 0)
    if strip.values is None or not strip.values.ndim:
        return _xml(strip, _GAP, *_sole_value(strip)), [rows, *corners, *strip.gaps]
    values = strip.values[part]
    if values.dtype.kind in "fi" and not np.isnan(values).any():
        return _xml(strip, _GAP, "", f"<v>{_GAP}</v>"), [rows, *corners, *strip.gaps, numerals(values)]
    kinds, texts = zip(*(_typed(item, bool(strip.texts)) for item in values.tolist()), strict=True)
    return _xml(strip, _GAP, _GAP, _GAP), [rows, list(kinds), *corners, *strip.gaps, list(texts)]


def _fragments(rows: Indices, band: Sequence[Strip], part: slice, labels: NDArray[np.object_]) -> list[bytes]:
    """The XML of neighbouring strips, for each of their rows in `part`."""
    templates, gaps = zip(*[_template(strip, rows, part) for strip in band], strict=True)
    texts = ("".join(templates) + _END).split(_GAP)
    stride = 2 * len(texts) - 1
    pieces = [""] * stride
    pieces[::2] = texts
    pieces *= part.stop - part.start
    spelt: dict[int, list[str]] = {}
    for position, gap in enumerate(chain.from_iterable(gaps)):
        if id(gap) not in spelt:
            spelt[id(gap)] = gap if isinstance(gap, list) else labels[gap[part]].tolist()
        pieces[2 * position + 1 :: stride] = spelt[id(gap)]
    # Encoded now, while most are plain ASCII: one wide character would slow the whole window's join.
    return "".join(pieces).encode().split(_END.encode())[:-1]


def _bands(strips: Sequence[Strip]) -> list[tuple[Indices, list[Strip]]]:
    """Runs of strips that cover the same rows of neighbouring columns, with those rows."""
    bands: list[tuple[Indices, list[Strip]]] = []
    for strip in sorted(strips, key=lambda strip: (id(strip.rows), strip.column)):
        if bands and bands[-1][0] is strip.rows and bands[-1][1][-1].column == strip.column - 1:
            bands[-1][1].append(strip)
        elif not isinstance(strip.rows, int):
            bands.append((strip.rows, [strip]))
    return bands


class _Fragments(NamedTuple):
    """Bits of XML, each with the row and the first column that it stands at."""

    rows: Indices
    columns: Indices
    xml: list[bytes]

    def between(self, first: int, end: int) -> "_Fragments":
        part = slice(*self.rows.searchsorted((first, end)).tolist())
        return _Fragments(self.rows[part], self.columns[part], self.xml[part])


def _singles(strips: Sequence[Strip]) -> _Fragments:
    singles = sorted((strip for strip in strips if isinstance(strip.rows, int)), key=attrgetter("rows"))
    return _Fragments(
        np.array([strip.rows for strip in singles], dtype=int),
        np.array([strip.column for strip in singles], dtype=int),
        [_xml(strip, str(strip.rows), *_sole_value(strip)).encode() for strip in singles],
    )


def _in_rows(fragments: Sequence[_Fragments], heights: Mapping[int, float], window: range) -> bytes:
    """In order, and inside the tags of their rows."""
    used = np.zeros(len(window), dtype=bool)
    for rows in (*(each.rows for each in fragments), np.fromiter(heights.keys() & window, int)):
        used[rows - window.start] = True
    rows = np.flatnonzero(used) + window.start
    tags = [
        b'</row><row r="%d" ht="%r" customHeight="1">' % (row, heights[row])
        if row in heights
        else b'</row><row r="%d">' % row
        for row in rows.tolist()
    ]
    numbers, columns, xml = zip(_Fragments(rows, 0 * rows, tags), *fragments, strict=True)
    order = np.lexsort((np.concatenate(columns), np.concatenate(numbers)))
    ordered = np.array(list(chain.from_iterable(xml)), dtype=object)[order].tolist()
    return b"".join([ordered[0].removeprefix(b"</row>"), *ordered[1:], b"</row>"]) if ordered else b""


def rows_xml(
    strips: Sequence[Strip], heights: Mapping[int, float], last_row: int
) -> Iterator[tuple[int, bytes]]:
    """The content of <sheetData>, a window at a time, each with the number of its first row."""
    singles, bands = _singles(strips), _bands(strips)
    referred = {id(rows): rows for _, band in bands for strip in band for rows in strip.gaps}
    highest = int(np.concatenate([[last_row], *referred.values()]).max())
    labels = np.array(numerals(np.arange(highest + 1)), dtype=object)
    cells = sum(len(band) * len(numbers) for numbers, band in bands)
    # Each window costs every strip a template, so many strips take large windows.
    size = max(_CELLS_PER_WINDOW, _CELLS_PER_STRIP * len(strips))
    height = min(last_row, max(200, last_row * size // (cells + 1)))
    for first in range(1, last_row + 1, height):
        fragments = [singles.between(first, first + height)]
        for numbers, band in bands:
            part = slice(*numbers.searchsorted((first, first + height)).tolist())
            if count := part.stop - part.start:
                columns = np.full(count, band[0].column)
                fragments.append(_Fragments(numbers[part], columns, _fragments(numbers, band, part, labels)))
        yield first, _in_rows(fragments, heights, range(first, first + height))
