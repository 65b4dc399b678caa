import sys

import openpyxl
import pytest
import xlsxwriter

from gdsheet import office
from gdsheet.errors import GdsheetError

needs_office = pytest.mark.skipif(office.find_office() is None, reason="LibreOffice is not installed")
needs_shell = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")


def stale_workbook(path, number):
    """Its formula doubles the number, but the stored value is -1."""
    path.parent.mkdir(exist_ok=True)
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", number)
        sheet.write_formula("B1", "=2*A1", None, -1)
    return path


def stored_value(path):
    return openpyxl.load_workbook(path, data_only=True).active["B1"].value


def stand_in(tmp_path, monkeypatch, script):
    program = tmp_path / "soffice"
    program.write_text(f"#!/bin/sh\n{script}\n", encoding="utf-8")
    program.chmod(0o755)
    monkeypatch.setenv("GDSHEET_SOFFICE", str(program))


@needs_office
def test_recalculation_is_forced_only_when_asked(tmp_path):
    first = stale_workbook(tmp_path / "a" / "-宿題 1.xlsx", 3)
    namesake = stale_workbook(tmp_path / "b" / "-宿題 1.xlsx", 5)
    fresh = office.convert([first, namesake], "xlsx", tmp_path / "a", recalculate=True)
    assert [stored_value(path) for path in (*fresh, first)] == [6, 10, -1]
    [kept] = office.convert([first], "xlsx", tmp_path / "kept")
    assert (kept.name, stored_value(kept)) == (first.name, -1)


def test_a_missing_program_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("GDSHEET_SOFFICE", str(tmp_path / "nowhere"))
    with pytest.raises(GdsheetError, match="nowhere"):
        office.convert([tmp_path / "a.xlsx"], "pdf", tmp_path)
    monkeypatch.delenv("GDSHEET_SOFFICE")
    monkeypatch.setattr(office.shutil, "which", lambda name: None)
    with pytest.raises(GdsheetError, match="Install"):
        office.require_office()


@needs_shell
def test_an_earlier_result_does_not_pass_for_a_new_one(tmp_path, monkeypatch):
    stand_in(tmp_path, monkeypatch, "exit 0")
    (tmp_path / "a.pdf").touch()
    with pytest.raises(GdsheetError, match=r"a\.xlsx to pdf"):
        office.convert([stale_workbook(tmp_path / "a.xlsx", 1)], "pdf", tmp_path)


@needs_shell
def test_a_hung_program_is_stopped(tmp_path, monkeypatch):
    stand_in(tmp_path, monkeypatch, "sleep 600")
    for allowance in ("SECONDS_TO_START", "SECONDS_PER_FILE", "SECONDS_PER_MEGABYTE"):
        monkeypatch.setattr(office, allowance, 0)
    with pytest.raises(GdsheetError, match="did not finish"):
        office.convert([stale_workbook(tmp_path / "a.xlsx", 1)], "pdf", tmp_path)
