"""Styles, widths, number formats and print set-up, handed to openpyxl once every cell is placed."""

from functools import cache
from itertools import groupby
from typing import Any

from openpyxl.cell.cell import Cell
from openpyxl.formatting.formatting import ConditionalFormatting
from openpyxl.formatting.rule import ColorScaleRule, Rule
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.styles.differential import DifferentialStyle
from openpyxl.styles.fonts import DEFAULT_FONT
from openpyxl.styles.numbers import NumberFormat
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.properties import PageSetupProperties

from gdsheet.workbook.cells import Area, Cells, Reference
from gdsheet.workbook.styles import (
    GREY,
    INK,
    INPUT,
    ROW_HEIGHT,
    RULE,
    SERIES,
    TIDY_FORMATS,
    Style,
)
from gdsheet.workbook.xlsx.book import Book, Sheet

_PRINTED_ROWS = 60  # a few pages of each sheet, not hundreds
_PAGE_WIDTH = 280  # in characters; anything wider would shrink past reading
_FIRST_FREE_FORMAT, _FIRST_SHORT_FORMAT, _FIRST_SIGN_FORMAT = 300, 350, 400
# Styles share most of their parts, and openpyxl finds the very same object faster than an equal one.
_font, _alignment, _fill = cache(Font), cache(Alignment), cache(PatternFill)


def dress(book: Book) -> None:
    for sheet in book.sheets:
        for finish in sheet.finishing:  # one may add another
            finish()
    for style, number in book.styles.items():
        _register(book, style, number)
    # Given a look itself, openpyxl would search for it again at each rule of each sheet.
    tidy_looks = [
        book.package._differential_styles.add(DifferentialStyle(numFmt=NumberFormat(number, code)))  # type: ignore[attr-defined]
        for number, (_, _, code) in enumerate(TIDY_FORMATS, _FIRST_FREE_FORMAT)
    ]
    for sheet in book.sheets:
        sheet.settings.sheet_view.showGridLines = False
        sheet.settings.sheet_format.defaultRowHeight = ROW_HEIGHT
        sheet.settings.sheet_format.customHeight = True  # or LibreOffice measures every row on loading
        _set_widths(sheet)
        _tidy_numbers(sheet, tidy_looks)
        _set_up_printing(sheet)


def highlight(sheet: Sheet, cells: Reference, condition: str, *, fill: str) -> None:
    """Recolour the cells where a formula, written for the first of them, holds."""
    look = DifferentialStyle(fill=PatternFill("solid", bgColor=fill))
    sheet.settings.conditional_formatting.add(cells.local, Rule("expression", dxf=look, formula=[condition]))


def blank_unused(sheet: Sheet, cells: Area, weights: Cells) -> None:
    """An unused row borrows a used row's inputs, so that it causes no error. Showing them would confuse."""
    switch = f"${get_column_letter(weights.column)}{cells.first[0]}"
    look = DifferentialStyle(
        numFmt=NumberFormat(_FIRST_FREE_FORMAT - 1, ";;;"),
        # Google Sheets drops a rule's number format, and keeps its colours.
        font=Font(color="FFFFFF"),
        fill=PatternFill("solid", bgColor="FFFFFF"),
    )
    rule = Rule("expression", dxf=look, formula=[f"AND(ISNUMBER({switch}),{switch}=0)"], stopIfTrue=True)
    sheet.settings.conditional_formatting.add(cells.local, rule)


def fade(sheet: Sheet, cells: Area, condition: str) -> None:
    look = DifferentialStyle(font=Font(color=RULE), numFmt=NumberFormat(_FIRST_SHORT_FORMAT - 1, "0.0"))
    sheet.settings.conditional_formatting.add(
        cells.local, Rule("expression", dxf=look, formula=[condition], stopIfTrue=True)
    )


def shorten_numbers(sheet: Sheet, cells: Area, decimals: int) -> None:
    """To three characters more than the decimals, for the narrow cells of matrices."""
    first, size = cells.local.partition(":")[0], 10**decimals
    formats = {
        "0": f"OR({first}=INT({first}),ABS({first})>={size // 10})",
        "0E+0": f"ABS({first})<{1 / size}",
        f"0.{'0' * decimals}": f"ABS({first})<10",
        "0.0": f"ABS({first})>=10",
    }
    rules = [("0E+0", f"ABS({first})>={10 * size}"), *formats.items()]
    for number, (code, test) in enumerate(rules, _FIRST_SHORT_FORMAT):
        look = DifferentialStyle(numFmt=NumberFormat(number, code))
        sheet.settings.conditional_formatting.add(
            cells.local, Rule("expression", dxf=look, formula=[test], stopIfTrue=True)
        )


def sign(sheet: Sheet, cell: Reference, condition: str, mark: str, fill: str) -> None:
    """Where a formula holds, recolour a number and put a mark after it."""
    number = _FIRST_SIGN_FORMAT + sheet.book.signs.setdefault(mark, len(sheet.book.signs))
    look = DifferentialStyle(
        font=Font(color=INK),
        numFmt=NumberFormat(number, f'0.0###" {mark}"'),
        fill=PatternFill("solid", bgColor=fill),
    )
    sheet.settings.conditional_formatting.add(cell.local, Rule("expression", dxf=look, formula=[condition]))


def outline(sheet: Sheet, cells: Area, condition: str) -> None:
    edge = Side("thin", SERIES[0])
    look = DifferentialStyle(font=Font(b=True, color=SERIES[0]), border=Border(edge, edge, edge, edge))
    sheet.settings.conditional_formatting.add(cells.local, Rule("expression", dxf=look, formula=[condition]))


def shade(sheet: Sheet, cells: Area) -> None:
    """A heat map, in which paler is lower."""
    rule = ColorScaleRule("min", None, "FFFFFF", "percentile", 50, "FBDDC2", "max", None, "E98B45")  # type: ignore[no-untyped-call]
    sheet.settings.conditional_formatting.add(cells.local, rule)


def heat(sheet: Sheet, cells: Area, top: float | None = None, *, signed: bool = False) -> None:
    """White at 0, orange above and blue below. The colour is full at `top`, or else at the greatest."""
    white, high = ("num", 0, "FFFFFF"), ("max" if top is None else "num", top, "F0934E")
    stops = [("min", None, "7FB2E5"), white, high] if signed else [white, (None, None, None), high]
    rule = ColorScaleRule(*(part for stop in stops for part in stop))  # type: ignore[no-untyped-call]
    sheet.settings.conditional_formatting.add(cells.local, rule)


def ink(sheet: Sheet, cells: Area, darkest: float) -> None:
    """A yellow grid to draw in, which darkens with its numbers."""
    rule = ColorScaleRule("num", 0, INPUT.fill, None, None, None, "num", darkest, "C98A00")  # type: ignore[no-untyped-call]
    sheet.settings.conditional_formatting.add(cells.local, rule)


def _register(book: Book, style: Style, number: int) -> None:
    cell: Any = Cell(book.sheets[0].settings, 1, 1)
    # Widths are counted in digits of the default font. In a wider one, numbers would show as ###.
    holds_numbers = style.align in ("right", "center") and not style.wrap
    cell.font = _font(
        name=DEFAULT_FONT.name if holds_numbers else book.font,
        size=style.size,
        bold=style.bold,
        color=style.colour,
    )
    cell.alignment = _alignment(
        horizontal=style.align, vertical="center", wrap_text=style.wrap or None, indent=style.indent
    )
    cell.number_format = style.format
    if style.fill:
        cell.fill = _fill("solid", fgColor=style.fill)
    if style.line:
        thin = Side("thin", RULE)
        cell.border = {
            "above": Border(top=Side("thin", GREY)),
            "divider": Border(top=Side("medium", INK)),
            "below": Border(bottom=thin),
            "box": Border(left=thin, right=thin, top=thin, bottom=thin),
        }[style.line]
    assert cell.style_id == number, f"{style} looks the same as an earlier style"


def _set_widths(sheet: Sheet) -> None:
    every = range(1, sheet.last_column + 1)
    for (width, hidden), run in groupby(
        every, key=lambda column: (sheet.width(column), column in sheet.hidden)
    ):
        columns = list(run)
        size = sheet.settings.column_dimensions[get_column_letter(columns[0])]
        size.min, size.max, size.width, size.hidden = columns[0], columns[-1], round(width, 1), hidden


def _tidy_numbers(sheet: Sheet, looks: list[int]) -> None:
    areas: list[list[int]] = []
    for column, runs in sorted(sheet.tidied.items()):
        for first, last in _merged(runs):
            beside = next(
                (area for area in reversed(areas[-30:]) if area[1:] == [column - 1, first, last]), None
            )
            if beside:
                beside[1] = column
            else:
                areas.append([column, column, first, last])
    cells = " ".join(
        f"{get_column_letter(a)}{top}:{get_column_letter(b)}{bottom}" for a, b, top, bottom in areas
    )
    tidied: Any = ConditionalFormatting(cells)  # parsed once, not once per rule
    for look, (operator, bounds, _) in zip(looks, TIDY_FORMATS, strict=True) if areas else ():
        rule = Rule("cellIs", dxfId=look, operator=operator, formula=bounds, stopIfTrue=True)  # type: ignore[arg-type]
        sheet.settings.conditional_formatting.add(tidied, rule)


def _merged(runs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for first, last in sorted(runs):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
        else:
            merged.append((first, last))
    return merged


def _set_up_printing(sheet: Sheet) -> None:
    settings = sheet.settings
    rows = sheet.printed_rows or min(sheet.last_row, _PRINTED_ROWS)
    columns = sheet.printed_columns or sheet.last_column
    width = sum(map(sheet.width, range(1, columns + 1)))
    one_page = bool(settings._charts)
    settings.print_area = f"A1:{get_column_letter(columns)}{rows}"
    settings.page_setup.orientation = "landscape" if width > max(140, 4 * rows * one_page) else "portrait"
    settings.page_setup.paperSize = settings.PAPERSIZE_A4
    settings.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
    settings.page_setup.fitToWidth = 1 + int(width // _PAGE_WIDTH)
    if width >= _PAGE_WIDTH:
        settings.print_title_cols = "A:A"
    settings.page_setup.fitToHeight = int(one_page)
    margins = settings.page_margins
    margins.left = margins.right = margins.top = 0.5
    margins.bottom, margins.footer = 0.7, 0.3
    settings.oddFooter.center.text = "&A  &P / &N"
