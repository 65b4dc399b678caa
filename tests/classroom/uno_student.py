"""Rearranges workbooks in a running LibreOffice as students do, so that names and references really move.

Run by a Python that has `uno`. Standard input is JSON: {"office", "jobs": [{"file", "saved", "actions"}]}.
"""

import json
import sys
from pathlib import Path

import uno  # noqa: F401 - it is what makes com.sun.star importable
from com.sun.star.sheet.FillDirection import TO_BOTTOM

sys.path.append(str(Path(__file__).parents[1]))
from uno_edits import Hands, properties, running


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
    with running(request["office"]) as desktop:
        for job in request["jobs"]:
            document = Hands(desktop, job["file"]).document
            for action in job["actions"]:
                act(document.Sheets.getByIndex(0), *action)
            kind = "calc8" if job["saved"].endswith(".ods") else "Calc MS Excel 2007 XML"
            document.storeToURL(Path(job["saved"]).as_uri(), properties(FilterName=kind))
            document.close(True)


if __name__ == "__main__":
    main()
