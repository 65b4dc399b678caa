"""Workbooks (xlsx, xls, ods) to rows of cells, one sheet at a time."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, CellError, PasswordError, SheetTypeEnum, SheetVisibleEnum

from gdsheet import limits
from gdsheet.data.cells import Row, to_cell
from gdsheet.data.grid import check_extent
from gdsheet.errors import InputError

_ODS_NAME = re.compile(rb"<table:named-range [^>]*>")


class Spreadsheet:
    """`defined_names` maps each name to its reference, such as Data!$B$5:$B$9."""

    def __init__(self, raw: bytes, source: str) -> None:
        self.source = source
        self.defined_names: dict[str, str] = {}
        self.parts: dict[str, str] = {}
        with self._reading():
            self._package = zipfile.ZipFile(io.BytesIO(raw)) if raw.startswith(b"PK") else None
            if self._package:
                self._read_package(self._package)
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.sheets = [sheet.name for sheet in sheets]
        self.visible_sheets = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]

    def rows(self, name: str) -> Iterator[Row]:
        """The sheet's rows that are not blank, from column A on."""
        with self._reading():
            if self._package and name in self.parts:
                self._check_size(self._shared_bytes + self._package.getinfo(self.parts[name]).file_size)
                check_extent(*_extent(self._package.read(self.parts[name])), self.source)
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.end:
                check_extent(sheet.end[0] + 1, sheet.end[1] + 1, self.source)
            grid: Sequence[Sequence[object]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        for index, values in enumerate(grid):
            if values.count("") < len(values):
                cells = [to_cell(value.value if isinstance(value, CellError) else value) for value in values]
                if cells.count("") < len(cells):
                    yield Row(index + 1, cells)

    def _read_package(self, package: zipfile.ZipFile) -> None:
        sizes = {part.filename: part.file_size for part in package.infolist()}
        is_xlsx = "xl/workbook.xml" in sizes
        # An xlsx sheet is unpacked only if it is read, so only then does its size count.
        self._shared_bytes = sum(
            size
            for part, size in sizes.items()
            if not (is_xlsx and re.match("xl/(worksheets|calcChain)", part))
        )
        self._check_size(self._shared_bytes)
        if is_xlsx:
            book = ElementTree.fromstring(package.read("xl/workbook.xml"))
            links = ElementTree.fromstring(package.read("xl/_rels/workbook.xml.rels"))
            targets = {link.get("Id"): posixpath.join("/xl", link.attrib["Target"]) for link in links}
            for sheet in book.iterfind("{*}sheets/{*}sheet"):
                link = next(value for key, value in sheet.items() if key.endswith("}id"))
                self.parts[sheet.attrib["name"]] = posixpath.normpath(targets[link]).lstrip("/")
            for name in book.iterfind("{*}definedNames/{*}definedName"):
                if "localSheetId" not in name.attrib:
                    self.defined_names[name.attrib["name"]] = name.text or ""
        elif "content.xml" in sizes:
            for tag in _ODS_NAME.findall(package.read("content.xml")):
                name = ElementTree.fromstring(tag.replace(b"table:", b"").rstrip(b"/>") + b"/>")
                self.defined_names[name.attrib["name"]] = name.attrib["cell-range-address"]

    def _check_size(self, size: int) -> None:
        if size > limits.FILE_BYTES:
            raise InputError("data.too_large_unpacked", file=self.source, limit=limits.FILE_BYTES // 10**6)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (InputError, KeyboardInterrupt):
            raise
        except PasswordError:
            raise InputError("data.password", file=self.source) from None
        except BaseException as error:  # a damaged file can make calamine panic, which is no Exception
            raise InputError("data.damaged", file=self.source) from error


def column_index(letters: str) -> int:
    """0 for A, 26 for AA."""
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1])) - 1


def _extent(sheet_xml: bytes) -> tuple[int, int]:
    """Rows and columns in use. calamine allocates them all, so one far-off cell could exhaust memory."""
    far = re.findall(rb' r="([A-Z]{2,3})\d+"[^>]*(?<!/)>', sheet_xml)
    if not far:
        return 0, 0
    rows = re.findall(rb' r="[A-Z]+(\d+)"[^>]*(?<!/)>', sheet_xml)
    return max(map(int, set(rows))), max(column_index(letters.decode()) for letters in set(far)) + 1
