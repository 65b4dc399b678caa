"""What goes back to a platform: the marks in its own layout and scale, and for Moodle the feedback."""

import codecs
import csv
import io
import re
import zipfile
from collections.abc import Mapping, Sequence

from gdsheet.classroom.papers.skills import FULL_MARKS
from gdsheet.classroom.platforms import Gradebook, Platform
from gdsheet.classroom.results.grade_table import Grade
from gdsheet.files import safe_name

MARKS, FEEDBACK = "gradebook.csv", "feedback.zip"
_IN_A_DOWNLOAD = re.compile(r"_(\d+)_assignsubmission_")
_LIKE_A_FORMULA = re.compile(r"[=+@]|-.*[^\d.,]")  # Moodle writes a lone - for "never"


def uploads(gradebook: Gradebook, rows: Sequence[Grade], feedback: Mapping[str, bytes]) -> dict[str, bytes]:
    """`feedback` holds each student's page, by ID."""
    grades = {row.id: row for row in rows}
    files = {MARKS: _marks(gradebook, grades)}
    if gradebook.platform != Platform.CANVAS and (named := _feedback_names(gradebook, grades)):
        files[FEEDBACK] = _zipped({name: feedback[student] for student, name in named.items()})
    return files


def _marks(gradebook: Gradebook, grades: Mapping[str, Grade]) -> bytes:
    """Both platforms read commas between cells and a decimal point, whatever they exported."""
    lines = [list(line) for line in gradebook.lines]
    for line, student in zip(lines, gradebook.ids, strict=True):
        if (score := grades[student].score) is not None:
            line[gradebook.column] = f"{score * gradebook.most / FULL_MARKS:.2f}"
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if _LIKE_A_FORMULA.match(cell) else cell for cell in line]
        for line in (*gradebook.head, *lines)
    )
    return (codecs.BOM_UTF8 if gradebook.has_bom else b"") + text.getvalue().encode()


def _feedback_names(gradebook: Gradebook, grades: Mapping[str, Grade]) -> dict[str, str]:
    """Moodle splits a file's name at underscores, and goes by the participant's number in it.

    A participant list lacks that number, but the folders of downloaded submissions have it.
    """
    names = {}
    for line, student in zip(gradebook.lines, gradebook.ids, strict=True):
        row = grades[student]
        if gradebook.platform == Platform.MOODLE_WORKSHEET:
            number = re.search(r"(\d+)$", line[0])
        else:
            number = _IN_A_DOWNLOAD.search(row.file)
        if number and row.script:
            name = safe_name(row.name or student).replace("_", " ").lstrip("~")
            names[student] = f"{name}_{number[1]}_assignsubmission_file_feedback.html"
    return names


def _zipped(files: Mapping[str, bytes]) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()
