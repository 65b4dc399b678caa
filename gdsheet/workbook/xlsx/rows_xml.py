"""A sheet's rows as XML, with both the formula and the value of each cell, which openpyxl cannot write.

Speed comes from never touching a cell in Python: the cells of a strip share one template, whose gaps are
filled for thousands of rows at once by slice assignment and a single join.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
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
_TEXT_LIMIT = 32_000


class Strip(NamedTuple):
    """Cells of one column that differ only in row numbers and value. With an int for `rows`, one cell."""

    rows: Rows  # ascending
    column: int
    style: int
    values: Value | None  # one for each row, or with no axes one for all
    texts: Sequence[str] = ()  # of the formula
    gaps: Sequence[Indices] = ()  # the row numbers between its texts
    array: tuple[int, int] | None = None  # the height and width that an array formula fills


Piece = str | Indices | list[str]  # the same in every row, row numbers, or a text for each row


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
        text = re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", escape(legal_text(value)))
        if computed:
            return ' t="str"', f"<v>{text}</v>"
        spacing = "" if text == " ".join(text.split()) else ' xml:space="preserve"'
        return ' t="inlineStr"', f"<is><t{spacing}>{text}</t></is>"
    if isinstance(value, bool | np.bool_):
        return ' t="b"', f"<v>{int(value)}</v>"
    return (' t="e"', "<v>#NUM!</v>") if math.isnan(value) else ("", f"<v>{float(value)!r}</v>")


def _template(strip: Strip, part: slice) -> list[Piece]:
    row: Piece = str(strip.rows) if isinstance(strip.rows, int) else strip.rows
    address = [get_column_letter(strip.column), row]
    kind, *value = _values(strip, part)
    formula: list[Piece] = []
    if strip.texts:
        formula = ['<f t="array" ref="', *address, *_far_corner(strip, row), '">'] if strip.array else ["<f>"]
        gaps: list[Piece] = [*strip.gaps, "</f>"]
        for text, gap in zip(strip.texts, gaps, strict=True):
            formula += escape(text), gap
    return ['<c r="', *address, f'" s="{strip.style}"', kind, ">", *formula, *value, "</c>"]


def _far_corner(strip: Strip, row: Piece) -> list[Piece]:
    height, width = strip.array or (1, 1)
    if height == width == 1:
        return []
    return [
        f":{get_column_letter(strip.column + width - 1)}",
        row if height == 1 else str(strip.rows + height - 1),
    ]


def _values(strip: Strip, part: slice) -> Sequence[Piece]:
    """The type attribute, and then the XML of the value."""
    computed = bool(strip.texts)
    if strip.values is None or not strip.values.ndim:
        return _typed(None if strip.values is None else strip.values.item(), computed)
    values = strip.values[part]
    if values.dtype.kind in "fi" and not np.isnan(values).any():
        return "", "<v>", numerals(values), "</v>"
    return [list(each) for each in zip(*(_typed(item, computed) for item in values), strict=True)]


def _fragments(band: Sequence[Strip], part: slice, labels: NDArray[np.object_]) -> list[bytes]:
    """The XML of neighbouring strips, for each of their rows in `part`."""
    texts, gaps = [""], []
    spelt: dict[int, list[str]] = {}
    for strip in band:
        for piece in _template(strip, part):
            if isinstance(piece, str):
                texts[-1] += piece
                continue
            if isinstance(piece, np.ndarray) and id(piece) not in spelt:
                spelt[id(piece)] = labels[piece[part]].tolist()
            gaps.append(spelt[id(piece)] if isinstance(piece, np.ndarray) else piece)
            texts.append("")
    texts[-1] += "\0"
    stride = len(texts) + len(gaps)
    pieces = [""] * stride
    pieces[::2] = texts
    pieces *= part.stop - part.start
    for position, gap in enumerate(gaps):
        pieces[2 * position + 1 :: stride] = gap
    # Encoded now, while most are plain ASCII: one wide character would slow the whole window's join.
    return "".join(pieces).encode().split(b"\0")[:-1]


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
        ["".join(map(str, _template(strip, slice(0)))).encode() for strip in singles],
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
    strips: Sequence[Strip], heights: Mapping[int, float], last_row: int, report: Callable[[int], None]
) -> Iterator[bytes]:
    """The content of <sheetData>, a window of rows at a time."""
    singles, bands = _singles(strips), _bands(strips)
    referred = {id(rows): rows for _, band in bands for strip in band for rows in (strip.rows, *strip.gaps)}
    highest = max((int(rows.max()) for rows in referred.values() if isinstance(rows, np.ndarray)), default=0)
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
                fragments.append(_Fragments(numbers[part], columns, _fragments(band, part, labels)))
        report(first)
        yield _in_rows(fragments, heights, range(first, first + height))
