"""One workbook, copied for each student with their own values. Drawing each anew takes ten times as long."""

import io
import re
import zipfile
from collections.abc import Mapping
from typing import Any

from gdsheet.algebra.expression import Sym
from gdsheet.classroom.handouts.exercise_book import ExerciseBook
from gdsheet.classroom.handouts.self_marking import SelfMarking
from gdsheet.workbook.cells import as_value
from gdsheet.workbook.xlsx.package import Package
from gdsheet.workbook.xlsx.rows_xml import rows_xml

# A student's code is part of a defined name: every program keeps those, and nobody types over one.
IDENTITY = "gdsheet_paper_"
_PLACEHOLDER = IDENTITY + "code"


class Stencil:
    def __init__(self, drawn: ExerciseBook, *, practice: bool) -> None:
        self.drawn = drawn
        drawn.put_givens(lambda spot: float(drawn.values[spot]))
        self._student = None if practice else drawn.put_student()
        if practice:
            SelfMarking(drawn).add()
        drawn.book.define(_PLACEHOLDER, drawn.corner)
        original = io.BytesIO()
        Package(drawn.book).write(original, handout=True)
        with zipfile.ZipFile(original) as package:
            self._parts = [(part.filename, part.date_time, package.read(part)) for part in package.infolist()]

    def copy(self, code: str, student: str, values: Mapping[Sym, Any]) -> bytes:
        sheet = self.drawn.sheet
        strips = list(sheet.strips)
        for position, spot in self.drawn.personal.items():
            strips[position] = strips[position]._replace(values=as_value(float(values[spot]) + 0.0))
        if self._student is not None:
            strips[self._student] = strips[self._student]._replace(values=as_value(student))
        rows = b"".join(xml for _, xml in rows_xml(strips, sheet.heights, sheet.last_row))
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as package:
            for name, date, xml in self._parts:
                if name == sheet.settings.path.lstrip("/"):
                    xml = re.sub(rb"(?s)(?<=<sheetData>).*(?=</sheetData>)", lambda _: rows, xml)
                elif name == "xl/workbook.xml":
                    xml = xml.replace(_PLACEHOLDER.encode(), (IDENTITY + code).encode())
                package.writestr(zipfile.ZipInfo(name, date), xml, zipfile.ZIP_DEFLATED, 1)
        return copy.getvalue()
