"""Real spreadsheet engines, for recalculating what gdsheet wrote."""

import atexit
import json
import os
import subprocess
import tempfile
import threading
from functools import cache
from pathlib import Path

import ironcalc
import openpyxl
import pytest

from gdsheet.office import find_office
from gdsheet.workbook.verify import read_values, verify_workbook

needs_office = pytest.mark.skipif(find_office() is None, reason="LibreOffice is not installed")


class Calc:
    """A workbook open in IronCalc, addressed by its defined names."""

    def __init__(self, path):
        self.model = ironcalc.load_from_xlsx(str(path), "en", "UTC")
        self.sheets = [sheet["name"] for sheet in self.model.get_worksheets_properties()]
        book = openpyxl.load_workbook(path, read_only=True)
        self.names = {name: next(defined.destinations) for name, defined in book.defined_names.items()}
        book.close()
        self.model.evaluate()

    def place(self, name, offset=0):
        sheet, cells = self.names[name]
        column, row, _, _ = openpyxl.utils.range_boundaries(cells)
        return self.sheets.index(sheet), row + offset, column

    def __getitem__(self, name):
        return self.model.get_cell_value(*self.place(name))

    def edit(self, name, value, offset=0):
        """`offset` counts rows down a range."""
        self.model.set_user_input(*self.place(name, offset), str(value))
        self.model.evaluate()
        return self

    def grids(self):
        cells = {index: {} for index in range(len(self.sheets))}
        for sheet, row, column in self.model.get_all_cells():
            cells[sheet][row, column] = self.model.get_cell_value(sheet, row, column)
        grids = {}
        for index, name in enumerate(self.sheets):
            height, width = (max(place[axis] for place in cells[index]) for axis in (0, 1))
            grid = grids[name] = [[""] * width for _ in range(height)]
            for (row, column), value in cells[index].items():
                is_error = (
                    isinstance(value, str) and value.startswith("#") and value.endswith(("!", "A", "?"))
                )
                grid[row - 1][column - 1] = "" if value is None or is_error else value
        return grids


def assert_recalculates(path, *, office=False, errors=False):
    """Every formula gives its stored value; and unless `errors`, none is an error.

    Gives the workbook in IronCalc, if that is what recalculated it.
    """
    opened = cache(Calc)
    verdict = verify_workbook(path, recalculated_in_office if office else lambda each: opened(each).grids())
    assert verdict.passed, verdict.messages
    assert errors or all(message.key != "verify.errors" for message in verdict.messages), verdict.messages
    return None if office else opened(path)


@cache
def uno_python():
    """A Python that can drive LibreOffice: its own on Windows and macOS, the system's on Linux."""
    office = find_office()
    if office is None:
        return None
    folder = office.resolve().parent
    for python in (
        folder / "python.exe",
        folder / "python",
        folder.parent / "Resources/python",
        "/usr/bin/python3",
    ):
        if (
            Path(python).is_file()
            and not subprocess.run([python, "-c", "import uno"], capture_output=True).returncode
        ):
            return python
    return None


@cache
def _running_office(locale):
    """Starting one takes longer than most jobs, so each process keeps one for each locale."""
    words = [uno_python(), Path(__file__).with_name("uno_edits.py"), find_office()]
    process = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    atexit.register(process.communicate)
    return process


def edit_in_office(path, edits, read):
    """After each edit (see uno_edits.py), the values of the names in `read` and the seconds it took."""
    if uno_python() is None:
        pytest.skip("LibreOffice's Python bridge is not installed")
    office = _running_office(os.environ.get("LC_ALL"))
    job = {"file": str(Path(path).resolve()), "edits": edits, "read": read}
    print(json.dumps(job), file=office.stdin, flush=True)
    (patience := threading.Timer(900, office.kill)).start()
    try:
        reply = office.stdout.readline()
    finally:
        patience.cancel()
    if not reply:
        _running_office.cache_clear()
        pytest.fail("LibreOffice stopped, or took too long")
    return json.loads(reply)


def recalculated_in_office(path):
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "saved.xlsx")
        edit_in_office(path, [{"do": "recalculate", "save": str(saved)}], [])
        return read_values(saved)
