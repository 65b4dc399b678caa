"""One or more rows of headings to one name for each column."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from gdsheet.data.cells import Row, as_text, plain
from gdsheet.data.numerals import is_unit
from gdsheet.data.rows import filled, numbers_in, words_in

Headings = tuple[str, ...]  # of one column, from the top down

# Three letters, or one of Japanese: more than a symbol or a code such as x1 has.
_WORD = r"[^\W\d_]{3}|[ぁ-鿿]"


class Header(NamedTuple):
    """`flags` are the columns that only qualify another one, as a reading's quality does."""

    names: list[str]
    flags: Collection[int] = ()


def read_header(stack: Sequence[Row], subheadings: Sequence[Row] = ()) -> Header:
    """A column goes by its lowest heading, and by those above it where that is not enough."""
    rows = _naming([*stack, *subheadings])
    width = len([row for row in rows if row in stack][-1].cells)
    paths = [tuple(_heading(row, column) for row in rows) for column in range(width)]
    flags = _flags(paths)
    namesakes = defaultdict(set)
    for column, path in enumerate(paths):
        if column not in flags:
            namesakes[_lowest(path)].add(path)
    names = [_name(path, namesakes[_lowest(path)]) for path in paths]
    for column, base in flags.items():
        added = [own for own, shared in zip(paths[column], paths[base], strict=True) if own != shared]
        names[column] = " ".join([names[base], *added])
    return Header(names, flags.keys())


def is_units(row: Row) -> bool:
    """Units under the headings, or dashes in their place."""
    if all(re.fullmatch(r"[-–—=:]*", as_text(cell)) for cell in row.cells):
        return True
    words = [plain(as_text(row.cells[column])) for column in words_in(row)]
    units = sum(is_unit(word) or word[:1] + word[-1:] in ("()", "[]") for word in words)
    return not numbers_in(row) and units > 0 and 2 * units >= len(words)


def _naming(rows: Sequence[Row]) -> list[Row]:
    """Without the rows that only say more about columns which have their names."""
    if len(rows) > 2 and [_is_spelt_out(row) for row in rows[-3:]] == [True, False, False]:
        names, symbols, _ = rows[-3:]  # Time, t, s
        if filled(names) == filled(symbols):
            rows = rows[:-2]
    lower = [row for above, row in pairwise(rows) if not (is_units(row) or _says_less(row, above))]
    return [rows[0], *lower]


def _is_spelt_out(row: Row) -> bool:
    has_word = (bool(re.search(_WORD, as_text(cell))) for cell in row.cells)
    return not is_units(row) and 2 * sum(has_word) > filled(row)


def _says_less(row: Row, above: Row) -> bool:
    """Whether the row above tells the same columns apart, and more besides."""
    covered = [above.at(column) for column, cell in enumerate(row.cells) if cell != ""]
    more = len(set(above.cells[: len(row.cells)]) - {""}) > len(set(row.cells) - {""})
    return more and len(set(covered) - {""}) == len(covered)


def _flags(paths: Sequence[Headings]) -> dict[int, int]:
    """Each column that has all of an earlier one's headings and more below them, with that earlier one."""
    bases: dict[Headings, int] = {}
    flags = {}
    for column, path in enumerate(paths):
        starts = (path[:depth] + ("",) * (len(path) - depth) for depth in range(1, len(path)))
        if start := next((start for start in starts if start in bases and start != path), None):
            flags[column] = bases[start]
        elif any(path):
            bases.setdefault(path, column)
    return flags


def _name(path: Headings, namesakes: Collection[Headings]) -> str:
    differing = [part for depth, part in enumerate(path) if any(other[depth] != part for other in namesakes)]
    return " ".join(dict.fromkeys(filter(None, [*differing, _lowest(path)])))


def _lowest(path: Headings) -> str:
    return next(filter(None, reversed(path)), "")


def _heading(row: Row, column: int) -> str:
    text = " ".join(as_text(row.at(column)).split())
    if column == 0 and re.fullmatch(r"# \w+", text):
        return text.removeprefix("# ")
    return text[1:-1] if re.fullmatch(r"'[^']+'", text) else text
