"""Validation of a cell that takes text."""

from openpyxl.worksheet.datavalidation import DataValidation

from gdsheet.algebra.expression import Expr
from gdsheet.workbook.cells import Cell, spell
from gdsheet.workbook.xlsx.book import Sheet


def accept_if(sheet: Sheet, cell: Cell, test: Expr, message: str) -> None:
    """Refuse whatever fails the test as it is typed. Japanese input is off, for half-width letters."""
    (formula,) = spell(test, sheet.name).texts
    rule = DataValidation("custom", formula, showErrorMessage=True, error=message[:255], imeMode="off")
    rule.add(cell.local)
    sheet.settings.add_data_validation(rule)
