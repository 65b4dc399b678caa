"""Edits a workbook in a running LibreOffice, as a user would, with no forced recalculation.

Run by a Python that has `uno`. Standard input is JSON: {"office", "file", "edits": [[name, offset, value]],
"read": [names]}. After each edit it reads the names in order, then brings every other cell up to date.
It prints, for each edit, the values and the seconds taken.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException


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


def edit(document, job):
    def cell(name, offset=0):
        return document.NamedRanges.getByName(name).getReferredCells().getCellByPosition(0, offset)

    def value(name):
        found = cell(name)
        return None if found.getError() else found.getDataArray()[0][0]

    for name, offset, number in job["edits"]:
        began = time.perf_counter()
        cell(name, offset).setValue(number)
        values = {name: value(name) for name in job["read"]}
        document.calculate()
        yield {"values": values, "seconds": time.perf_counter() - began}


def main():
    job = json.load(sys.stdin)
    pipe = f"pipe,name=gdsheet{os.getpid()}"
    with tempfile.TemporaryDirectory() as profile:
        options = [
            "--headless",
            "--norestore",
            f"--accept={pipe};urp;",
            f"-env:UserInstallation={Path(profile).as_uri()}",
        ]
        office = subprocess.Popen(
            [job["office"], *options], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        desktop = connect(pipe)
        try:
            hidden = PropertyValue(Name="Hidden", Value=True)
            document = desktop.loadComponentFromURL(Path(job["file"]).as_uri(), "_blank", 0, (hidden,))
            print(json.dumps(list(edit(document, job))))
            document.close(True)
        finally:
            desktop.terminate()
            office.wait(60)


if __name__ == "__main__":
    main()
