"""The formulas in an xlsx or ods file that someone has saved. calamine reads only the values."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from xml.etree import ElementTree

from msgspec import Struct
from openpyxl.formula.tokenizer import TokenizerError
from openpyxl.formula.translate import Translator, TranslatorError
from openpyxl.utils import coordinate_to_tuple, get_column_letter

Address = tuple[int, int]  # the line, from 1, and the column, from 0

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, KeyError, ValueError, ElementTree.ParseError)


class Formula(Struct, frozen=True):
    text: str  # as Excel spells it, with its =
    has_value: bool


def saved_formulas(raw: bytes, sheet: str, part: str | None) -> dict[Address, Formula]:
    """Only an xlsx sheet has a `part`. Any other kind of file has no formulas that can be read."""
    try:
        with zipfile.ZipFile(io.BytesIO(raw)) as package:
            root = ElementTree.fromstring(package.read(part or "content.xml"))
        return dict(_in_xlsx(root) if part else _in_ods(root, sheet))
    except _DAMAGE:
        return {}


def moved(formula: str, source: Address, target: Address) -> str:
    """What filling or copying makes of a formula; nothing, if it cannot be moved there."""
    try:
        translator = Translator(formula, f"{get_column_letter(source[1] + 1)}{source[0]}")
        return str(translator.translate_formula(f"{get_column_letter(target[1] + 1)}{target[0]}"))
    except (TokenizerError, TranslatorError, IndexError):
        return ""


def _in_xlsx(root: ElementTree.Element) -> Iterator[tuple[Address, Formula]]:
    shared: dict[str | None, tuple[str, Address]] = {}  # Excel writes a filled formula only in its first cell
    for cell in root.iterfind("{*}sheetData/*/*[@r][{*}f]"):
        line, column = coordinate_to_tuple(cell.attrib["r"])
        address, text = (line, column - 1), "=" + cell.findtext("{*}f", "")
        for formula in cell.iterfind("{*}f[@si]"):
            first, origin = shared.setdefault(formula.get("si"), (text, address))
            text = moved(first, origin, address) if text == "=" else text
        value = cell.findtext("{*}v")
        yield address, Formula(text, bool(value) or (value == "" and cell.get("t") == "str"))


def _in_ods(root: ElementTree.Element, sheet: str) -> Iterator[tuple[Address, Formula]]:
    tables = (table for table in root.iter(f"{_TABLE}table") if table.get(f"{_TABLE}name") == sheet)
    line = 1
    for row in (row for table in tables for row in table.iter(f"{_TABLE}table-row")):
        column = 0
        for cell in row:
            if formula := cell.get(f"{_TABLE}formula"):
                text = re.sub(r"\[\.|(?<=:)\.|\]", "", formula.partition(":")[2]).replace(";", ",")
                has_value = len(cell) > 0 or any("value" in name for name in cell.attrib)
                yield (line, column), Formula(text, has_value)
            column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        line += int(row.get(f"{_TABLE}number-rows-repeated", 1))
