"""Tables separated by spaces. There prose splits into cells too, and a long record may wrap."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from gdsheet.data.cells import Row, as_text
from gdsheet.data.rows import MARGIN, is_all_words, numbers_in
from gdsheet.errors import InputError

# Fewer could as well be rows that happen to lack values.
_FEWEST_WRAPPED = 3


def table_rows(rows: Iterator[Row], source: str, header_row: int | None) -> Iterator[Row]:
    """One row for each record, without the preamble."""
    rows = _unwrapped((row for row in rows if row.line >= (header_row or 0)), source)
    top = list(islice(rows, MARGIN))
    shapes = [(len(row.cells), tuple(numbers_in(row))) for row in top]
    counts = Counter(shape for shape in shapes if shape[1])
    if counts:
        width, _ = usual = max(counts, key=lambda shape: counts[shape] * len(shape[1]))
        first = shapes.index(usual)
        top[:first] = [_without_label(row, width) for row in top[:first]]
        if not header_row:
            del top[: _preamble_length(top[: first + 1], width)]
    return chain(top, rows)


def _preamble_length(rows: Sequence[Row], width: int) -> int:
    """`rows` ends with the first typical record. The nearest line of words above it is the header."""
    start = max((index for index, row in enumerate(rows) if is_all_words(row)), default=None)
    if start is None:
        return 0
    if rows[start + 1].line > rows[start].line + 1 and len(rows[start].cells) > width:
        return start + 1  # or else the end of a paragraph
    # Above a line that names every column, a longer one is prose.
    longest = width if len(rows[start].cells) >= width else width + 1
    while start and is_all_words(rows[start - 1]) and len(rows[start - 1].cells) <= longest:
        start -= 1
    return start


def _without_label(row: Row, width: int) -> Row:
    """Data: y x"""
    is_labelled = len(row.cells) == width + 1 and as_text(row.cells[0]).endswith(":") and is_all_words(row)
    return Row(row.line, row.cells[1:]) if is_labelled else row


def _unwrapped(rows: Iterator[Row], source: str) -> Iterator[Row]:
    top = list(islice(rows, MARGIN))
    start = next((index for index, row in enumerate(top) if 2 * len(numbers_in(row)) > len(row.cells)), 0)
    lengths = [len(row.cells) for row in top]
    # A record is some full lines and then a shorter one.
    last = next((index for index in range(start, len(top)) if lengths[index] < lengths[start]), start)
    record = lengths[start : last + 1]
    if len(record) < 2 or lengths[start:][: _FEWEST_WRAPPED * len(record)] != _FEWEST_WRAPPED * record:
        return chain(top, rows)
    if lengths[:start][-len(record) :] == record:
        start -= len(record)  # the header wraps too
    return chain(top[:start], _joined(chain(top[start:], rows), record, source))


def _joined(rows: Iterator[Row], lengths: list[int], source: str) -> Iterator[Row]:
    while parts := list(islice(rows, len(lengths))):
        if [len(part.cells) for part in parts] != lengths:
            raise InputError("data.wrapped", file=source, line=parts[0].line, lengths=lengths)
        yield Row(parts[0].line, [cell for part in parts for cell in part.cells])
