"""A sheet's rows as XML, with both the formula and the value of each cell, which openpyxl cannot write.

Speed comes from never touching a cell in Python: the cells of a strip share one template, whose gaps are
filled for thousands of rows at once by slice assignment and a single join.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray
from openpyxl.utils import get_column_letter

_CELLS_PER_WINDOW = 20_000
_ILLEGAL = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_TEXT_LIMIT = 32_000


class Strip(NamedTuple):
    """Cells of one column that differ only in row numbers and value. With an int for `rows`, one cell."""

    rows: Any  # ascending
    column: int
    style: int
    values: Any  # an array like `rows`, or one value for all
    formula: Sequence[Any] = ()  # text, rows, text, …
    array_entry: bool = False


def legal_text(text: str) -> str:
    return _ILLEGAL.sub(" ", text)[:_TEXT_LIMIT]


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _typed(value: Any, computed: bool) -> tuple[str, str]:
    """A cell's type attribute, and the XML of its value."""
    if value is None:
        return "", ""
    if isinstance(value, str):
        # Readers decode _x0041_ as an escape, so its underscore is escaped in turn.
        text = re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", escape(legal_text(value)))
        if computed:
            return ' t="str"', f"<v>{text}</v>"
        return ' t="inlineStr"', f'<is><t xml:space="preserve">{text}</t></is>'
    if isinstance(value, bool | np.bool_):
        return ' t="b"', f"<v>{int(value)}</v>"
    return (' t="e"', "<v>#NUM!</v>") if math.isnan(value) else ("", f"<v>{float(value)!r}</v>")


def _template(strip: Strip, part: slice) -> list[Any]:
    """Text, and for what differs from row to row either an array of row numbers or a list of texts."""
    single = not isinstance(strip.rows, np.ndarray)
    address = [get_column_letter(strip.column), str(strip.rows) if single else strip.rows]
    kind: Any
    value: list[Any]
    if not isinstance(strip.values, np.ndarray):
        kind, *value = _typed(strip.values, bool(strip.formula))
    elif (values := strip.values[part]).dtype.kind in "fi" and not np.isnan(values).any():
        numbers = orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)
        kind, value = "", ["<v>", numbers.decode()[1:-1].split(","), "</v>"]
    else:
        kind, *value = map(list, zip(*(_typed(item, bool(strip.formula)) for item in values), strict=True))
    formula = [escape(piece) if isinstance(piece, str) else piece for piece in strip.formula]
    if formula:
        formula = [
            *(['<f t="array" ref="', *address, '">'] if strip.array_entry else ["<f>"]),
            *formula,
            "</f>",
        ]
    return ['<c r="', *address, f'" s="{strip.style}"', kind, ">", *formula, *value, "</c>"]


def _fragments(band: Sequence[Strip], part: slice, labels: NDArray[np.object_]) -> list[str]:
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
            gaps.append(spelt.get(id(piece), piece) if isinstance(piece, np.ndarray) else piece)
            texts.append("")
    texts[-1] += "\0"
    stride = len(texts) + len(gaps)
    pieces = [""] * stride
    pieces[::2] = texts
    pieces *= part.stop - part.start
    for position, gap in enumerate(gaps):
        pieces[2 * position + 1 :: stride] = gap
    return "".join(pieces).split("\0")[:-1]


def _bands(strips: Sequence[Strip]) -> list[list[Strip]]:
    """Runs of strips that cover the same rows of neighbouring columns."""
    bands: list[list[Strip]] = []
    for strip in sorted(strips, key=lambda strip: (id(strip.rows), strip.column)):
        if bands and bands[-1][-1].rows is strip.rows and bands[-1][-1].column == strip.column - 1:
            bands[-1].append(strip)
        else:
            bands.append([strip])
    return bands


def rows_xml(
    strips: Sequence[Strip], heights: Mapping[int, float], last_row: int, report: Callable[[int], None]
) -> Iterator[bytes]:
    """The content of <sheetData>, a window of rows at a time."""
    singles: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for strip in strips:
        if not isinstance(strip.rows, np.ndarray):
            singles[strip.rows].append((strip.column, "".join(_template(strip, slice(0)))))
    bands = _bands([strip for strip in strips if isinstance(strip.rows, np.ndarray)])
    referred = {
        id(rows): rows for band in bands for strip in band for rows in (strip.rows, *strip.formula[1::2])
    }
    highest = max((rows.max() for rows in referred.values()), default=0)
    labels = np.array(list(map(str, range(highest + 1))), dtype=object)
    cells = sum(len(band) * len(band[0].rows) for band in bands)
    window = min(last_row, max(200, last_row * _CELLS_PER_WINDOW // (cells + 1)))
    for first in range(1, last_row + 1, window):
        rows = {row: singles[row] for row in range(first, first + window) if row in singles or row in heights}
        for band in bands:
            part = slice(*np.searchsorted(band[0].rows, (first, first + window)).tolist())
            if part.start < part.stop:
                column = band[0].column
                for row, fragment in zip(
                    band[0].rows[part].tolist(), _fragments(band, part, labels), strict=True
                ):
                    rows.setdefault(row, []).append((column, fragment))
        out: list[str] = []
        for row in sorted(rows):
            height = f' ht="{heights[row]}" customHeight="1"' if row in heights else ""
            out += f'<row r="{row}"{height}>', *[fragment for _, fragment in sorted(rows[row])], "</row>"
        report(first)
        yield "".join(out).encode()
