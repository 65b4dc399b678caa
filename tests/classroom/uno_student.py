"""Rearranges workbooks in a running LibreOffice as students do, so that names and references really move.

Run by a Python that has `uno`. Standard input is JSON: {"office", "jobs": [{"file", "saved", "actions"}]}.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import uno  # noqa: F401 - it is what makes com.sun.star importable
from com.sun.star.beans import PropertyValue
from com.sun.star.sheet.FillDirection import TO_BOTTOM

sys.path.append(str(Path(__file__).parents[1]))
from uno_edits import connect


def act(sheet, action, where, what=None):
    cells = sheet.getCellRangeByName(where)
    if action == "type":
        cells.setFormula(what)
    elif action == "fill down":
        cells.fillAuto(TO_BOTTOM, 1)
    elif action == "cut to":
        sheet.moveRange(sheet.getCellRangeByName(what).getCellAddress(), cells.getRangeAddress())
    elif action == "insert row":
        sheet.Rows.insertByIndex(cells.getCellAddress().Row, 1)
    else:
        sheet.Columns.insertByIndex(cells.getCellAddress().Column, 1)


def main():
    request = json.load(sys.stdin)
    pipe = f"pipe,name=gdsheet{os.getpid()}"
    with tempfile.TemporaryDirectory() as profile:
        options = ["--headless", f"--accept={pipe};urp;", f"-env:UserInstallation={Path(profile).as_uri()}"]
        office = subprocess.Popen([request["office"], *options], stdout=subprocess.DEVNULL)
        desktop = connect(pipe)
        try:
            for job in request["jobs"]:
                hidden = PropertyValue(Name="Hidden", Value=True)
                document = desktop.loadComponentFromURL(Path(job["file"]).as_uri(), "_blank", 0, (hidden,))
                for action in job["actions"]:
                    act(document.Sheets.getByIndex(0), *action)
                kind = "calc8" if job["saved"].endswith(".ods") else "Calc MS Excel 2007 XML"
                document.storeToURL(
                    Path(job["saved"]).as_uri(), (PropertyValue(Name="FilterName", Value=kind),)
                )
                document.close(True)
        finally:
            desktop.terminate()
            office.wait(60)


if __name__ == "__main__":
    main()
