import datetime

import openpyxl
import pytest
from openpyxl.workbook.defined_name import DefinedName

from gdsheet import limits
from gdsheet.data import read_table
from gdsheet.errors import InputError
from gdsheet.office import convert, find_office

needs_office = pytest.mark.skipif(find_office() is None, reason="LibreOffice is not installed")

RENTS = [
    ["Rents"],
    [],
    [None, "id", "day", "広さ", "家賃"],
    [None, 101, datetime.date(2024, 1, 31), 20.5, 6],
    [None, "007", datetime.date(2024, 2, 1), "３０", "#N/A"],
    [None, 103, datetime.date(2024, 2, 2), 41, 9.5],
    [None, "合計", None, 91.5, 15.5],
]


def workbook(path, sheets, names=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    for name, reference in dict(names).items():
        book.defined_names[name] = DefinedName(name, attr_text=reference)
    book.save(path)
    return path


def lesson(path, last_switch=None):
    """Laid out like a workbook of gdsheet's, with a spare row, and a row added below the ranges."""
    data = [
        ["Your data"],
        ["i", "x (cm)", "1", "a", "use"],
        [1, 10, 1, 2.5, 1],
        [2, 20, 1, 99, 0],
        [3, None, 1, None, 1],
        [4, 30, 1, 4.5, None],
        [None, 40, None, 5.5, last_switch],
    ]
    names = {
        "learning_rate": "Start!$B$1",
        "data_a": "'Ann''s データ'!$D$3:$D$6",
        "data_x__cm_": "'Ann''s データ'!$B$3:$B$6",
        "data_deleted": "'Ann''s データ'!#REF!",
        "use_row": "'Ann''s データ'!$E$3:$E$6",
    }
    steps = [[row, row / 7] for row in range(3000)]
    return workbook(path, {"Start": [["rate", 0.1]], "Steps": steps, "Ann's データ": data}, names)


def saved_as(path, kind):
    return path if kind is None else convert([path], kind, path.parent / "saved")[0]


KINDS = [None, *(pytest.param(kind, marks=needs_office) for kind in ("xlsx", "xls", "ods"))]


@pytest.mark.parametrize("kind", KINDS)
def test_a_table_behind_a_cover_sheet(tmp_path, kind):
    path = workbook(tmp_path / "rents.xlsx", {"Cover": [["About"], ["Version", 2]], "Rents": RENTS})
    table = read_table(saved_as(path, kind))
    assert (table.sheet, table.names) == ("Rents", ("id", "day", "広さ", "家賃"))
    assert table.lines.tolist() == [4, 5, 6]
    assert table.texts("id") == ["101", "007", "103"]
    assert table.numbers("広さ").tolist() == [20.5, 30, 41]
    assert table.texts("家賃") == ["6", None, "9.5"]
    assert table.unfit("day") == "date"


@pytest.mark.parametrize("kind", [KINDS[0], KINDS[1], KINDS[3]])
def test_a_gdsheet_workbook_is_a_data_file(tmp_path, kind):
    table = read_table(saved_as(lesson(tmp_path / "lesson.xlsx"), kind))
    assert table.names == ("x (cm)", "a")
    assert table.numbers("x (cm)").tolist() == [10, 30, 40]
    assert table.numbers("a").tolist() == [2.5, 4.5, 5.5]
    assert (table.lines.tolist(), table.excluded) == ([3, 6, 7], [4])


def test_the_switch_is_one_or_zero(tmp_path):
    with pytest.raises(InputError, match=r'line 7.*"no"'):
        read_table(lesson(tmp_path / "lesson.xlsx", "no"))


def test_only_what_is_unpacked_counts_towards_the_limit(tmp_path, monkeypatch):
    path = lesson(tmp_path / "lesson.xlsx")
    monkeypatch.setattr(limits, "FILE_BYTES", 2 * path.stat().st_size)
    assert len(read_table(path)) == 3
    with pytest.raises(InputError, match="unpacked"):
        read_table(path, sheet="Steps")


def test_choosing_a_sheet(tmp_path):
    sheets = {"Spring": [["x", "y"], [1, 2], [2, 3]], "Autumn": [["x", "y"], [1, 5], [2, 7]]}
    path = workbook(tmp_path / "terms.xlsx", sheets)
    assert read_table(path).numbers("y").tolist() == [2, 3]
    assert read_table(path, sheet="autumn").numbers("y").tolist() == [5, 7]
    with pytest.raises(InputError, match="Did you mean Autumn"):
        read_table(path, sheet="Autum")


def test_an_error_cell_is_not_taken_for_a_blank(tmp_path):
    path = workbook(tmp_path / "a.xlsx", {"A": [["x", "y"], [1, 2], [2, "#DIV/0!"], [3, 4]]})
    with pytest.raises(InputError, match="line 3, column y"):
        read_table(path).numbers("y")


def test_a_far_off_cell_is_refused_before_it_fills_the_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "sparse.xlsx")
    with pytest.raises(InputError, match="too many cells"):
        read_table(tmp_path / "sparse.xlsx")


def test_content_decides_the_kind_of_file(tmp_path):
    (tmp_path / "text.xls").write_bytes(b"x\ty\n1\t2\n")
    assert read_table(tmp_path / "text.xls").names == ("x", "y")
    assert len(read_table(workbook(tmp_path / "book.csv", {"Rents": RENTS}))) == 3
