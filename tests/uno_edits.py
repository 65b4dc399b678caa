"""Edits workbooks in a running LibreOffice, as a user would, with no forced recalculation unless asked.

Run by a Python that has `uno`, and given LibreOffice's path. Each line of input is a job in JSON: {"file",
"edits", "read": [names]}. An edit is [name, offset, value], or a `Hands` method's name and arguments as
{"do", "with", "save"}. After each it reads the names in order, then brings every other cell up to date. A
job's line of output has, for each edit, the values and the seconds taken.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.table import TableSortField


def connect(pipe):
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
    for _ in range(600):
        try:
            context = resolver.resolve(f"uno:{pipe};urp;StarOffice.ComponentContext")
            return context.ServiceManager.createInstanceWithContext("com.sun.star.frame.Desktop", context)
        except NoConnectException:
            time.sleep(0.1)
    raise TimeoutError("LibreOffice did not start")


def properties(**values):
    return tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())


class Hands:
    """What people do to a sheet. A place is written like Data.B7:C9."""

    def __init__(self, desktop, file):
        self.desktop, self.url, self.document = desktop, Path(file).as_uri(), None
        self.reopen()

    def reopen(self):
        if self.document:
            self.document.close(True)
        self.document = self.desktop.loadComponentFromURL(self.url, "_blank", 0, properties(Hidden=True))
        self.document.Sheets.getByIndex(0).getCellRangeByName("A1:H20").getDataArray()  # as a window draws it

    def recalculate(self):
        self.document.calculateAll()

    def at(self, place):
        sheet, cells = place.split(".")
        return self.document.Sheets.getByName(sheet).getCellRangeByName(cells)

    def named(self, name, offset=0):
        return self.document.NamedRanges.getByName(name).getReferredCells().getCellByPosition(0, offset)

    def value(self, name):
        found = self.named(name)
        return None if found.getError() else found.getDataArray()[0][0]

    def type(self, place, *entries):
        for column, entry in enumerate(entries):
            self.at(place).getCellByPosition(column, 0).setFormula(str(entry))

    def cut(self, place, to):
        self.at(place).Spreadsheet.moveRange(self.at(to).CellAddress, self.at(place).RangeAddress)

    def copy(self, place, to):
        self.at(place).Spreadsheet.copyRange(self.at(to).CellAddress, self.at(place).RangeAddress)

    def sort(self, place, column):
        fields = uno.Any(
            "[]com.sun.star.table.TableSortField", (TableSortField(Field=column, IsAscending=False),)
        )
        self.at(place).sort(properties(SortFields=fields, ContainsHeader=False))

    def insert(self, place, how):
        mode = uno.Enum("com.sun.star.sheet.CellInsertMode", how)
        self.at(place).Spreadsheet.insertCells(self.at(place).RangeAddress, mode)

    def delete(self, place, how):
        mode = uno.Enum("com.sun.star.sheet.CellDeleteMode", how)
        self.at(place).Spreadsheet.removeRange(self.at(place).RangeAddress, mode)


def edit(hands, job):
    for each in job["edits"]:
        began = time.perf_counter()
        if isinstance(each, dict):
            getattr(hands, each["do"])(*each.get("with", ()))
        elif isinstance(each[2], str):
            hands.named(*each[:2]).setString(each[2])
        else:
            hands.named(*each[:2]).setValue(each[2])
        values = {name: hands.value(name) for name in job["read"]}
        hands.document.calculate()
        yield {"values": values, "seconds": time.perf_counter() - began}
        if isinstance(each, dict) and each.get("save"):
            filter_name = properties(FilterName="Calc MS Excel 2007 XML")
            hands.document.storeToURL(Path(each["save"]).as_uri(), filter_name)


@contextmanager
def running(program):
    """The desktop of a LibreOffice with a profile of its own."""
    pipe = f"pipe,name=gdsheet{os.getpid()}"
    with tempfile.TemporaryDirectory() as profile:
        options = [
            "--headless",
            "--norestore",
            f"--accept={pipe};urp;",
            f"-env:UserInstallation={Path(profile).as_uri()}",
        ]
        office = subprocess.Popen([program, *options], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        desktop = connect(pipe)
        try:
            yield desktop
        finally:
            desktop.terminate()
            office.wait(60)


def main():
    with running(sys.argv[1]) as desktop:
        for job in map(json.loads, sys.stdin):
            hands = Hands(desktop, job["file"])
            found = list(edit(hands, job))
            hands.document.close(True)
            print(json.dumps(found), flush=True)


if __name__ == "__main__":
    main()
