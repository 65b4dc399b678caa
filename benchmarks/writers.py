"""Other ways to write the very same cells."""

import zlib
from pathlib import Path
from typing import Any

import openpyxl
import xlsxwriter

from gdsheet.workbook.verify import read_values

Cell = tuple[int, str | None, Any]  # column, formula, value
Sheets = dict[str, list[list[Cell]]]


def read_cells(path: Path) -> Sheets:
    values = read_values(path)
    book = openpyxl.load_workbook(path, read_only=True)
    return {
        sheet.title: [
            [
                (
                    column,
                    getattr(cell.value, "text", cell.value) if cell.data_type == "f" else None,
                    stored[column],
                )
                for column, cell in enumerate(row)
                if cell.value is not None
            ]
            for row, stored in zip(sheet.iter_rows(), values[sheet.title], strict=False)
        ]
        for sheet in book
    }


def with_xlsxwriter(sheets: Sheets, path: Path) -> None:
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        style = book.add_format({"bg_color": "#EEEEEE"})
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for row, cells in enumerate(rows):
                for column, formula, value in cells:
                    if formula:
                        sheet.write_formula(row, column, formula, style, value)
                    else:
                        sheet.write(row, column, value, style)


def with_openpyxl(sheets: Sheets, path: Path) -> None:
    """It cannot store a formula's value, so it writes less."""
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for cells in rows:
            placed = {column: formula or value for column, formula, value in cells}
            sheet.append([placed.get(column) for column in range(max(placed, default=-1) + 1)])
    book.save(path)


def floor(numbers: list[float]) -> None:
    """Only formatting the values and deflating them, with the standard library."""
    zlib.compress(",".join(map(repr, numbers)).encode(), 1)
