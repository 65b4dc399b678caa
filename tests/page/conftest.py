from functools import cache

import pytest
from openpyxl.utils import coordinate_to_tuple
from python_calamine import CalamineWorkbook

import gdsheet


class Built:
    """A page, and the workbook whose cells it names."""

    def __init__(self, workbook, page):
        self.text = page.read_text(encoding="utf-8")
        self._book = CalamineWorkbook.from_path(workbook)
        self.rows_of = cache(self._rows_of)

    def _rows_of(self, tab):
        return self._book.get_sheet_by_name(tab, load_merged_cells=False).to_python(skip_empty_area=False)

    def value_in(self, address):
        tab, cell = address.split("!")
        row, column = coordinate_to_tuple(cell)
        return self.rows_of(tab)[row - 1][column - 1]


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    @cache
    def build(name, **options):
        return Built(*gdsheet.build(name, output=tmp_path_factory.mktemp("built"), **options).files)

    return build
