"""What Excel and Google Sheets demand of a file, and a schema validator does not check."""

import math
import re
import zipfile
from xml.etree import ElementTree

from openpyxl.utils import column_index_from_string, range_boundaries, rows_from_range

CHART = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"
MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
# All in Excel 2007, and none of them volatile.
FUNCTIONS = re.compile(
    "ABS|AND|ATAN|CHOOSE|COLUMN|COS|COUNT|COUNTA|COUNTIF|COUNTIFS|EXACT|EXP|FIXED|IF|IFERROR|INDEX|INT|ISERROR"
    "|ISNUMBER|ISTEXT|LEFT|LN|LOG10|MATCH|MAX|MIN|MINVERSE|MMULT|N|NOT|OR|PI|ROW|SIGN|SIN|SQRT|SUMPRODUCT"
    "|TANH|TRANSPOSE|FIND|LOWER|MID|REPT|TRIM|LEN|SUBSTITUTE|AVERAGEIFS"
)
LIKE_A_CELL = re.compile(r"[a-z]{1,3}\d+|r\d*(c\d*)?|c\d*", re.IGNORECASE)
ADDRESS = re.compile(r"\b([A-Z]+\$?)\d+\b(?!\()")
STRING = re.compile(r'"((?:[^"]|"")*)"')


def lint(path):
    """A list of faults."""
    with zipfile.ZipFile(path) as package:
        book = ElementTree.fromstring(package.read("xl/workbook.xml"))
        sheets = [sheet.get("name") for sheet in book.iter(f"{MAIN}sheet")]
        names = [name.get("name") for name in book.iter(f"{MAIN}definedName") if not name.get("localSheetId")]
        faults = [f"sheet name {name}" for name in sheets if len(name) > 31 or re.search(r"[][:*?/\\]", name)]
        faults += [
            f"name {name}"
            for name in names
            if LIKE_A_CELL.fullmatch(name) or not re.fullmatch(r"[^\W\d]\w*", name)
        ]
        faults += ["names clash"] * (len({name.lower() for name in names}) < len(names))
        faults += _hidden_by_format(ElementTree.fromstring(package.read("xl/styles.xml")))
        charts = {
            part: package.read(part) for part in package.namelist() if part.startswith("xl/charts/chart")
        }
        drawn = {sheet for xml in charts.values() for sheet, _ in _ranges(ElementTree.fromstring(xml), "*")}
        cells = {}
        for number, name in enumerate(sheets, 1):
            root = ElementTree.fromstring(package.read(part := f"xl/worksheets/sheet{number}.xml"))
            faults += [f"{part}: {fault}" for fault in _sheet(root, names)]
            if name in drawn:
                cells[name] = {cell.get("r"): cell for cell in root.iter(f"{MAIN}c") if len(cell)}
        for part, xml in charts.items():
            faults += [f"{part}: no cache"] * (xml.count(b"<numRef>") != xml.count(b"<numCache>"))
            faults += [f"{part}: hidden axis"] * (xml.count(b'<delete val="0"') != 2)
            faults += [f"{part}: {fault}" for fault in _chart(ElementTree.fromstring(xml), cells)]
    return faults


def _hidden_by_format(styles):
    """Sheets keeps only the colours of a conditional format."""
    for look in styles.iter(f"{MAIN}dxf"):
        if any(not code.get("formatCode").strip(';" ') for code in look.iter(f"{MAIN}numFmt")):
            ink, paper = look.find(f"{MAIN}font/{MAIN}color"), look.find(f".//{MAIN}bgColor")
            if ink is None or paper is None or ink.attrib != paper.attrib:
                yield "hidden by a number format alone"


def _ranges(chart, axis):
    """Each series' sheet and range."""
    for address in chart.iterfind(f".//{CHART}ser/{CHART}{axis}/{CHART}numRef/{CHART}f"):
        sheet, _, cells = address.text.rpartition("!")
        yield sheet.strip("'"), cells


def _chart(chart, cells):
    if len(across := set(_ranges(chart, "xVal"))) != 1:
        yield f"{len(across)} X ranges"
    is_logarithmic = chart.find(f".//{CHART}logBase") is not None
    for sheet, place in {*across, *_ranges(chart, "yVal")}:
        found = [cells[sheet].get(address) for (address,) in rows_from_range(place)]
        present = [cell for cell in found if cell is not None]
        if not present or any(cell.get("t") for cell in present):
            yield f"{place} is empty, or holds an error or text"
        elif (sheet, place) in across:
            yield from [f"{place} has a gap"] if len(present) < len(found) else []
        elif is_logarithmic and min(float(cell.findtext(f"{MAIN}v")) for cell in present) <= 0:
            yield f"{place} has no logarithm"


def _sheet(root, names):
    _, _, right, bottom = range_boundaries(root.find(f"{MAIN}dimension").get("ref"))
    last, formulas = (0, 0), []
    for row in root.iter(f"{MAIN}row"):
        for cell in row:
            letters = cell.get("r").rstrip("0123456789")
            number = cell.get("r").removeprefix(letters)
            place = int(number), column_index_from_string(letters)
            if place <= last or number != row.get("r") or place[0] > bottom or place[1] > right:
                yield f"{cell.get('r')} is out of place"
            last = place
            formula, value = cell.findtext(f"{MAIN}f"), cell.findtext(f"{MAIN}v")
            if formula is not None:
                formulas.append(formula)
                if value is None:
                    yield f"{cell.get('r')} has no stored value"
            if value is not None and cell.get("t") is None and not math.isfinite(float(value)):
                yield f"{cell.get('r')} holds {value}"
    for shape in set(ADDRESS.sub(r"\g<1>1000000", "\0".join(formulas)).split("\0")):
        yield from _formula(shape, names)
    for rule in root.iter(f"{MAIN}dataValidation"):
        if len(rule.get("error", "")) > 255:
            yield "validation message too long"


def _formula(formula, names):
    code = re.sub(r"'[^']*'!|\w+!", "", STRING.sub('""', formula))
    if len(formula) > 8192 or any(len(text.replace('""', '"')) > 255 for text in STRING.findall(formula)):
        yield f"too long: {formula[:60]}"
    if code.count("(") != code.count(")") or re.search(r"(?<![\w)])-[\w$]+\^", code):
        yield f"brackets: {formula}"
    for word, call in re.findall(r"(?<![\w$.])([^\W\d]\w*)(\(?)", code):
        known = (
            FUNCTIONS.fullmatch(word)
            if call
            else word in (*names, "TRUE", "FALSE") or re.fullmatch(r"[A-Z]{1,3}\d*", word)
        )
        if not known:
            yield f"unknown {word} in {formula}"
