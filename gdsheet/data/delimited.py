"""Text files to rows of cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from gdsheet import progress
from gdsheet.data.cells import Row
from gdsheet.data.numerals import read_numeral
from gdsheet.errors import InputError

SPACES = " "
# Columns lined up by tabs or runs of spaces, so that a single space can be part of a cell.
ALIGNED = "  "
NO_SEPARATOR = "\x1f"  # which no text holds
_GAP = re.compile(r"[ \t]{2,}|\t")
# In order of preference: a comma turns up inside cells far more often than a tab does.
_SEPARATORS = "\t;,|"
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp932", "cp1252")
_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 50_000
_REPORTED = 2000  # lines between reports of progress
_END = "\uffff"


def decode(raw: bytes, encoding: str | None, source: str) -> str:
    if encoding is None:
        import chardet

        encoding = chardet.detect(raw, max_bytes=len(raw), include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError("data.not_text", file=source)
    try:
        return raw.decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise InputError("data.wrong_encoding", file=source, encoding=encoding) from None
    except (LookupError, ValueError):
        raise InputError("data.unknown_encoding", encoding=encoding) from None


def find_separator(text: str) -> str:
    """The separator that frees the most digits into cells that are numbers."""
    if declared := re.match(rf'"?sep=([{_SEPARATORS}])"?[\r\n]', text):
        return declared[1]
    lines = list(islice(io.StringIO(text[:_SAMPLE_CHARACTERS], newline=None), _SAMPLE_LINES))
    if _tabs_only_pad(lines):
        return SPACES
    scores = {separator: _score(_split(lines, separator)) for separator in _SEPARATORS}
    scores[SPACES] = _spaces_score(lines)
    best = max(scores, key=scores.__getitem__)
    if (best in (SPACES, "\t") or not scores[best]) and _is_aligned(lines):
        return ALIGNED
    return best if scores[best] else ","


def read_rows(text: str, separator: str, source: str) -> Iterator[Row]:
    """The rows that are not blank."""
    # StringIO would hold four bytes for each character.
    stream = io.BytesIO(raw := text.encode(errors="replace"))
    lines: Iterable[str] = io.TextIOWrapper(stream, "utf-8")
    if separator == SPACES:
        lines = map(_even_spaces, lines)
    elif separator == ALIGNED:
        lines, separator = (_GAP.sub("\t", line.strip()) for line in lines), "\t"
    # The reader lets an open quotation mark swallow the rest of the file; then _END never arrives.
    reader = csv.reader(chain(lines, [_END]), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for fields in reader:
            if fields == [_END]:
                return
            cells = tuple(map(str.strip, fields))
            if cells and cells[-1].endswith(_END):
                break
            if any(cells):
                yield Row(line, cells)
            line = reader.line_num + 1
            if line % _REPORTED == 0:
                progress.report("progress.reading", stream.tell() / len(raw))
    except csv.Error:
        pass
    raise InputError("data.open_quote", file=source, line=line)


def _tabs_only_pad(lines: list[str]) -> bool:
    """Whether numbers stand side by side between the tabs, and all white space makes an even table."""
    crowded = [line for line in lines if "\t" in line and any(map(_is_several_numbers, line.split("\t")))]
    if 2 * len(crowded) <= len(lines):
        return False
    # An indented header has left out the name of the first column.
    header = [line for line in lines[: lines.index(crowded[0])][-1:] if not line[0].isspace()]
    table = _split(map(_even_spaces, header + crowded[:-1]), SPACES)  # the last line may be cut short
    return len(set(map(len, table))) == 1


def _is_several_numbers(cell: str) -> bool:
    parts = cell.split()
    return len(parts) > 1 and all(map(read_numeral, parts)) and not read_numeral(cell.strip())


def _is_aligned(lines: list[str]) -> bool:
    """Whether wide gaps make an even table of lines that single tabs or spaces do not."""
    filled = [line for line in lines if line.strip()]
    widths = {len(_GAP.split(line.strip())) for line in filled}
    tabs = {line.count("\t") for line in filled}
    words = {len(line.split()) for line in filled}
    uneven = len(words if tabs == {0} else tabs) > 1
    return uneven and len(widths) == 1 and widths != {1}


def _even_spaces(line: str) -> str:
    # numpy.savetxt writes its header as "# x y".
    return " ".join(line.split()).removeprefix("# ")


def _split(lines: Iterable[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _score(rows: Iterable[list[str]]) -> int:
    split_rows = ([cell.strip() for cell in row] for row in rows if len(row) > 1)
    return sum(1 + sum(len(cell) for cell in row if read_numeral(cell)) for row in split_rows)


def _spaces_score(lines: list[str]) -> int:
    """Spaces also occur inside names and dates, so only rows that leave no other reading count."""
    rows = []
    for line in lines:
        [row] = _split([_even_spaces(line)], SPACES)
        enough = all if any(separator in line for separator in _SEPARATORS) else any
        if enough(map(read_numeral, row)):
            rows.append(row)
    one_heading = bool(lines) and len(lines[0].split()) == 1
    if one_heading and not any(sum(map(bool, map(read_numeral, row))) > 1 for row in rows):
        return 0
    return _score(rows)
