"""Grading again: late files, overrides, other exercises' folders, and what release 0.1.0 handed out."""

import json
import shutil
from pathlib import Path

import openpyxl
import pytest
from engines import needs_office

from gdsheet import GdsheetError, InputError
from gdsheet.classroom import exercise, grade
from gdsheet.office import convert

pytestmark = pytest.mark.xdist_group("class")

# Written by release 0.1.0, these stand for work that is already handed out. Never regenerate them.
VERSION_1 = Path(__file__).with_name("version-1")


@pytest.fixture
def line(lesson_class):
    return lesson_class("line")[0]


def marks(grades):
    return {row.id: (row.status, row.score) for row in grades.rows if row.status != "missing"}


def type_into_grades(folder, heading, values):
    book = openpyxl.load_workbook(folder / "grades.xlsx")
    column = [cell.value for cell in book.active[1]].index(heading)
    for row in book.active.iter_rows():
        if row[0].value in values:
            row[column].value = values[row[0].value]
    book.save(folder / "grades.xlsx")


def test_a_late_file_keeps_the_earlier_marks_and_feedback(line, tmp_path):
    early = Path(shutil.copy(line / "key/001.xlsx", tmp_path))
    grade(line, early, line / "students/002.xlsx", output=tmp_path)
    early.unlink()
    (tmp_path / "feedback/001.html").write_text("The teacher's own remarks", encoding="utf-8")
    late = grade(line, line / "key/002.xlsx", line / "key/003.xlsx", output=tmp_path)
    assert marks(late) == dict.fromkeys(["001", "002", "003"], ("graded", 100))
    assert (tmp_path / "feedback/001.html").read_text(encoding="utf-8") == "The teacher's own remarks"


def test_a_file_that_comes_again_counts_once_and_another_is_a_duplicate(line, tmp_path, opened):
    book = opened(line / "students/001.xlsx")
    attempts = {slip: book.work(slip=slip) for slip in ("", "added", "no_input")}

    def graded(name, slip):
        return marks(grade(line, book.save(tmp_path / name, attempts[slip]), output=tmp_path))["001"]

    assert [graded("a.xlsx", ""), graded("a.xlsx", "no_input")] == [("graded", 100), ("graded", 85)]
    assert [graded("b.xlsx", "no_input"), graded("c.xlsx", "added")] == [("graded", 85), ("duplicate", 85)]


@pytest.mark.parametrize("recorded", [True, False])
def test_another_exercises_grades_are_never_replaced(recorded, line, course, tmp_path):
    grade(line, line / "key/001.xlsx", output=tmp_path)
    before = (tmp_path / "grades.csv").read_bytes()
    if not recorded:
        (tmp_path / "grades.json").unlink()
    with pytest.raises(GdsheetError, match="different exercise"):
        grade(course, course / "key/001.xlsx", output=tmp_path, force=True)
    assert (tmp_path / "grades.csv").read_bytes() == before


def test_a_damaged_record_stops_the_grading(line, tmp_path):
    grade(line, line / "key/001.xlsx", output=tmp_path)
    (tmp_path / "grades.json").write_text("[]", encoding="utf-8")
    with pytest.raises(GdsheetError, match="earlier marks"):
        grade(line, line / "key/002.xlsx", output=tmp_path)


@needs_office
def test_an_override_is_kept_until_it_is_cleared(line, tmp_path):
    grade(line, line / "students/001.xlsx", output=tmp_path)
    type_into_grades(tmp_path, "Override", {"001": 62.5, "002": 0})
    (saved,) = convert([tmp_path / "grades.xlsx"], "xlsx", tmp_path / "saved")
    saved.replace(tmp_path / "grades.xlsx")
    expected = {"001": ("overridden", 62.5), "002": ("overridden", 0)}
    assert marks(grade(line, output=tmp_path)) == expected
    assert "62.5 out of 100" in (tmp_path / "feedback/001.html").read_text(encoding="utf-8")
    (tmp_path / "grades.xlsx").unlink()
    assert marks(grade(line, line / "key/001.xlsx", output=tmp_path)) == expected
    type_into_grades(tmp_path, "Override", {"001": None})
    assert marks(grade(line, output=tmp_path)) == expected | {"001": ("graded", 100)}


@pytest.mark.parametrize(
    ("heading", "value", "message"),
    [
        ("Override", "good", "line 2: the override good"),
        ("Override", 101, "0 to 100"),
        ("Score", 90, "--force"),
    ],
)
def test_any_other_edit_of_the_grades_is_refused_and_kept(heading, value, message, line, tmp_path):
    grade(line, line / "key/001.xlsx", output=tmp_path)
    type_into_grades(tmp_path, heading, {"001": value})
    before = (tmp_path / "grades.xlsx").read_bytes()
    with pytest.raises(GdsheetError, match=message):
        grade(line, line / "key/002.xlsx", output=tmp_path)
    assert (tmp_path / "grades.xlsx").read_bytes() == before


def test_a_first_grading_needs_submissions(line, tmp_path):
    with pytest.raises(InputError, match="at least one"):
        grade(line, output=tmp_path)


def test_a_key_of_format_1_still_marks(tmp_path, without_names):
    """With no loss and no judgement, the sum's share is 15 in 87."""
    row = grade(VERSION_1, VERSION_1 / "submission.xlsx", output=tmp_path / "a").rows[0]
    assert (row.id, row.score, row.mistakes) == ("001", 82.8, ["no_two"])
    old = VERSION_1 / "handed-out"
    exported = without_names(old / "key/002.xlsx", tmp_path / "exported.xlsx")
    graded = grade(old, old / "key/001.xlsx", exported, output=tmp_path / "b")
    assert marks(graded) == dict.fromkeys(["001", "002"], ("graded", 100))


def test_a_latecomer_to_an_exercise_of_format_1_gets_the_same_questions(tmp_path, opened):
    week = Path(shutil.copytree(VERSION_1 / "handed-out", tmp_path / "week"))
    before = {path: path.read_bytes() for path in week.glob("*/*.xlsx")}
    (tmp_path / "class.csv").write_text("id,name\n001,Sample One\n002,Sample Two\n003,", encoding="utf-8")
    with pytest.raises(GdsheetError, match="never replaced"):
        exercise("line", roster=tmp_path / "class.csv", level=3, output=week)
    exercise("line", roster=tmp_path / "class.csv", output=week)
    assert all(path.read_bytes() == content for path, content in before.items())
    old, new = (json.loads((each / "key/key.json").read_bytes()) for each in (VERSION_1 / "handed-out", week))
    assert new["paper"] == old["paper"]
    assert all(a.items() <= b.items() for a, b in zip(old["students"], new["students"][:2], strict=True))

    book = opened(week / "students/003.xlsx")
    assert book.names == opened(week / "students/001.xlsx").names
    late = book.save(tmp_path / "late.xlsx", book.work())
    with pytest.raises(GdsheetError, match="would lose: 001"):  # 0.1.0 kept no record of the work
        grade(week, late, output=week)
    graded = grade(week, late, week / "key/001.xlsx", output=week)
    assert marks(graded) == dict.fromkeys(["001", "003"], ("graded", 100))
