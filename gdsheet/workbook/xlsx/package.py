"""The xlsx file: openpyxl builds the package, and our rows are streamed into it."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import BinaryIO

import numpy as np
from msgspec import Struct
from openpyxl.utils import get_column_letter
from openpyxl.writer.excel import ExcelWriter

from gdsheet import progress
from gdsheet.background import ahead, second_thread
from gdsheet.workbook.xlsx.appearance import dress
from gdsheet.workbook.xlsx.book import Book, Sheet
from gdsheet.workbook.xlsx.rows_xml import escape, legal_text, numerals, rows_xml

# A fixed date, so that the same input gives the same bytes.
_DATE = (2020, 1, 1, 0, 0, 0)
# Of zlib's 9. The seventh saves a fifth of the size, and takes five times as long as the first.
_QUICK, _SMALL, _SMALLEST = 1, 7, 8
_TALL = 10_000  # rows, past which the eighth's last 1% would take seconds
_LARGE = 30_000  # formulas, past which a second thread pays for itself
_AHEAD = 12  # chunks
_FONT_ORDER = ["b", "i", "sz", "color", "name", "family", "charset", "scheme"]


class _Chunk(Struct, frozen=True):
    part: str
    xml: bytes
    done: float  # the share of all rows


class Package:
    """A finished book, which can be written any number of times."""

    def __init__(self, book: Book, *, is_squeezed: bool = False) -> None:
        self.book, self._is_squeezed = book, is_squeezed
        dress(book)
        self._print_areas = {sheet: sheet.settings.print_area for sheet in book.sheets}
        properties = book.package.properties
        properties.creator, properties.title = "gdsheet", legal_text(book.title)[:255]
        properties.created = properties.modified = datetime.datetime(*_DATE)

    def write(self, stream: BinaryIO, *, handout: bool = False) -> None:
        """With `handout`, the working sheets are hidden, which keeps them out of a PDF."""
        for sheet in self.book.sheets:
            shown = sheet.handout or not handout
            sheet.settings.sheet_state = "visible" if shown else "hidden"
            # LibreOffice prints even a hidden sheet if it has a print area.
            sheet.settings.print_area = self._print_areas[sheet] if shown else None
        shell = io.BytesIO()
        ExcelWriter(self.book.package, zipfile.ZipFile(shell, "w")).save()
        with (
            zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as target,
            second_thread(is_worth_it=self.is_large) as start,
        ):
            for name, chunks in groupby(ahead(self._chunks(shell), start, _AHEAD), attrgetter("part")):
                target.compresslevel = self._effort(self._sheets.get(name))
                with target.open(name, "w") as part:  # dated 1980, whenever it is written
                    for chunk in chunks:
                        part.write(chunk.xml)
                        progress.report("progress.writing", chunk.done)

    @property
    def is_large(self) -> bool:
        return self.book.formulas > _LARGE

    @property
    def _sheets(self) -> dict[str, Sheet]:
        """By their parts' names, which they have once openpyxl has saved them."""
        return {sheet.settings.path.lstrip("/"): sheet for sheet in self.book.sheets}

    def _chunks(self, shell: BinaryIO) -> Iterator[_Chunk]:
        sheets, rows = self._sheets, 0
        every_row = sum(sheet.last_row for sheet in self.book.sheets)
        with zipfile.ZipFile(shell) as source:
            for name in source.namelist():
                xml = source.read(name).decode()
                if name not in sheets:
                    yield _Chunk(name, self._completed(name, xml).encode(), rows / every_row)
                    continue
                for row, window in _sheet(xml, sheets[name]):
                    yield _Chunk(name, window, (rows + row) / every_row)
                rows += sheets[name].last_row

    def _effort(self, sheet: Sheet | None) -> int:
        if not self._is_squeezed:
            return _QUICK
        return _SMALL if sheet and sheet.last_row > _TALL else _SMALLEST

    def _completed(self, name: str, xml: str) -> str:
        if name.startswith("xl/charts/"):
            points = cache(self._cache)  # every series has the same X range
            return re.sub("<f>([^<]*)</f>(?=</numRef>)", lambda found: found[0] + points(found[1]), xml)
        if name == "xl/styles.xml":
            return re.sub("(?<=<font>).*?(?=</font>)", _in_schema_order, xml)
        return xml

    def _cache(self, address: str) -> str:
        """A series' values, which previews draw from. Through openpyxl each point would be an object."""
        values = next(values for key, values in self.book.chart_caches.items() if escape(key) == address)
        present = np.flatnonzero(~np.isnan(values))
        points = "".join(
            map('<pt idx="{}"><v>{}</v></pt>'.format, present.tolist(), numerals(values[present]))
        )
        return f'<numCache><formatCode>General</formatCode><ptCount val="{len(values)}"/>{points}</numCache>'


def _in_schema_order(font: re.Match[str]) -> str:
    elements = re.findall(r"(<(\w+)[^>]*>)", font[0])
    return "".join(xml for xml, tag in sorted(elements, key=lambda element: _FONT_ORDER.index(element[1])))


def _sheet(xml: str, sheet: Sheet) -> Iterator[tuple[int, bytes]]:
    corner = f"{get_column_letter(sheet.last_column)}{sheet.last_row}"
    xml = re.sub('<dimension ref="[^"]*"', f'<dimension ref="A1:{corner}"', xml)
    head, tail = re.split(r"<sheetData\s*/>|<sheetData>.*</sheetData>", xml)
    yield 0, f"{head}<sheetData>".encode()
    yield from rows_xml(sheet.strips, sheet.heights, sheet.last_row)
    yield sheet.last_row, f"</sheetData>{tail}".encode()
