"""The xlsx file: openpyxl builds the package, and our rows are streamed into it."""

import datetime
import io
import re
import sys
import zipfile
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from typing import IO, BinaryIO

import numpy as np
from openpyxl.utils import get_column_letter
from openpyxl.writer.excel import ExcelWriter

from gdsheet import progress
from gdsheet.workbook.xlsx.appearance import dress
from gdsheet.workbook.xlsx.book import Book, Sheet
from gdsheet.workbook.xlsx.rows_xml import escape, legal_text, numerals, rows_xml

# A fixed date, so that the same input gives the same bytes.
_DATE = (2020, 1, 1, 0, 0, 0)
# Of zlib's 9. The seventh saves a fifth of the size, and takes five times as long as the first.
_QUICK, _SMALL, _SMALLEST = 1, 7, 8
_TALL = 10_000  # rows, past which the eighth's last 1% would take seconds
_LARGE = 30_000  # cells, past which a second thread pays for itself
_FONT_ORDER = ["b", "i", "sz", "color", "name", "family", "charset", "scheme"]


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
        sheets = {sheet.settings.path.lstrip("/"): sheet for sheet in self.book.sheets}
        with (
            zipfile.ZipFile(shell) as source,
            zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as target,
        ):
            for name in source.namelist():
                xml = source.read(name).decode()
                chunks = (
                    _sheet(xml, sheets[name]) if name in sheets else [self._completed(name, xml).encode()]
                )
                target.compresslevel = self._effort(sheets.get(name))
                with target.open(name, "w") as part:  # dated 1980, whenever it is written
                    _deflate(part, chunks, threaded=name in sheets and _is_large(sheets[name]))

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


def _is_large(sheet: Sheet) -> bool:
    return sheet.last_row * sheet.last_column > _LARGE


def _in_schema_order(font: re.Match[str]) -> str:
    elements = re.findall(r"(<(\w+)[^>]*>)", font[0])
    return "".join(xml for xml, tag in sorted(elements, key=lambda element: _FONT_ORDER.index(element[1])))


def _sheet(xml: str, sheet: Sheet) -> Iterator[bytes]:
    corner = f"{get_column_letter(sheet.last_column)}{sheet.last_row}"
    xml = re.sub('<dimension ref="[^"]*"', f'<dimension ref="A1:{corner}"', xml)
    head, tail = re.split(r"<sheetData\s*/>|<sheetData>.*</sheetData>", xml)

    def report(row: int) -> None:
        progress.report("progress.writing", row / sheet.last_row)

    rows = rows_xml(sheet.strips, sheet.heights, sheet.last_row, report)
    return chain([f"{head}<sheetData>".encode()], rows, [f"</sheetData>{tail}".encode()])


def _deflate(part: IO[bytes], chunks: Iterable[bytes], *, threaded: bool) -> None:
    """If `threaded`, each chunk is compressed in a second thread while the next is made."""
    if not threaded or sys.platform == "emscripten":  # a browser's Python has no threads
        part.writelines(chunks)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as thread:
        writing = None
        for chunk in chunks:
            if writing:
                writing.result()
            writing = thread.submit(part.write, chunk)
        if writing:
            writing.result()
