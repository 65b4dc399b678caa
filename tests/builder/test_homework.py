"""A class goes from its roster to its marks in the builder."""

import csv
import re
import shutil
import zipfile

import openpyxl
import pytest
from browsers import in_both_browsers

import gdsheet

pytestmark = pytest.mark.xdist_group("builder")

# Synthetic.
ROSTER = "id,name\n001,<img src=x onerror=console.log(1)>\n002,生徒 2\n003,Student 3\n004,Student 4\n"
_WOULD_WARN = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"


def set_homework(builder, folder, roster=ROSTER):
    (folder / "class.csv").write_text(roster, encoding="utf-8")
    builder.start_from("line")
    builder.turn_to("homework")
    builder.give("roster", folder / "class.csv")
    students, key = builder.save("students"), builder.save("key")
    for archive in (students, key):
        shutil.unpack_archive(archive, folder)
    return students, key


def without_a_dollar(path, target):
    """As if the first row's prediction had been filled down with relative references."""
    book = openpyxl.load_workbook(path)
    places = [book.defined_names[f"answer_step0_prediction_y_row{row}"] for row in range(1, 5)]
    cells = [book.worksheets[0][next(place.destinations)[1].replace("$", "")] for place in places]
    loose = openpyxl.formula.translate.Translator(cells[0].value.replace("$", ""), cells[0].coordinate)
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(target, "w") as copy:
        for part in source.namelist():
            xml = source.read(part).decode()
            for cell in cells[1:]:
                filled = f"<f>{loose.translate_formula(cell.coordinate)[1:]}</f><v>77</v>"
                xml = re.sub(f"<f>{re.escape(cell.value[1:])}</f><v>[^<]*</v>", filled, xml)
            copy.writestr(part, xml.replace(cells[0].value[1:], cells[0].value[1:].replace("$", "")))


def scores(builder):
    with builder.save("grades_csv").open(encoding="utf-8-sig") as file:
        return [row["score"] for row in csv.DictReader(file)]


@in_both_browsers
def test_from_the_roster_to_the_command_lines_marks(builder, tmp_path):
    students, key = set_homework(builder, tmp_path)
    folders = [{name.split("/")[1] for name in zipfile.ZipFile(each).namelist()} for each in (students, key)]
    assert folders == [{"students", "worksheets"}, {"key"}]
    made, handed_in = tmp_path / "homework", [tmp_path / name / "work.xlsx" for name in "abc"]
    for path in handed_in:
        path.parent.mkdir()
    shutil.copy(made / "key/001.xlsx", handed_in[0])
    without_a_dollar(made / "key/002.xlsx", handed_in[1])
    shutil.copy(made / "students/003.xlsx", handed_in[2])

    builder.turn_to("marking")
    builder.give("key", students)
    builder.give("submissions", *handed_in)
    assert "key.json" in builder.result()
    builder.give("key", key)
    assert "<img src=x" in builder.result()
    expected = gdsheet.grade(made / "key", *handed_in, output=tmp_path / "marks")
    assert [row.mistakes for row in expected.rows] == [[], ["dollar"], [], []]
    assert [row.score for row in expected.rows[::2]] == [100, 0]
    assert builder.save("grades_csv").read_bytes() == (tmp_path / "marks/grades.csv").read_bytes()
    feedback = zipfile.ZipFile(builder.save("feedback")).read("marks/feedback/002.html")
    assert feedback == (tmp_path / "marks/feedback/002.html").read_bytes()


def test_on_a_phone_no_mark_is_out_of_sight(builder, tmp_path):
    _, key = set_homework(builder, tmp_path)
    builder.turn_to("marking")
    builder.give("key", key)
    builder.give("submissions", tmp_path / "homework/key/001.xlsx")
    assert "100" in builder.result()
    usual = builder.page.viewport_size
    builder.page.set_viewport_size({"width": 390, "height": 844})
    edges = builder.page.eval_on_selector_all(
        ".marks td", "cells => cells.map(cell => cell.getBoundingClientRect().right)"
    )
    builder.page.set_viewport_size(usual)
    assert max(edges) <= 390


def test_late_work_overrides_and_a_new_student(builder, tmp_path):
    _, key = set_homework(builder, tmp_path)
    first = (tmp_path / "homework/students/002.xlsx").read_bytes()
    key = key.rename(tmp_path / "first.zip")
    builder.give("class_key", key)
    _, key = set_homework(builder, tmp_path, ROSTER + "005,Student 5\n")
    assert (tmp_path / "homework/students/002.xlsx").read_bytes() == first

    builder.turn_to("marking")
    builder.give("key", key)
    builder.give("submissions", tmp_path / "homework/key/001.xlsx")
    so_far, table = builder.save("marks"), builder.save("grades")
    book = openpyxl.load_workbook(table)
    (column,) = [cell.column for cell in book.worksheets[0][1] if cell.value == "Override"]
    book.worksheets[0].cell(3, column, 55)
    book.save(table)
    builder.give("marks", table)
    assert scores(builder) == ["100", "55", "", "", ""]
    builder.page.click("[data-drop=submissions] button")
    builder.give("marks", so_far)
    builder.give("submissions", tmp_path / "homework/key/005.xlsx")
    assert scores(builder) == ["100", "55", "", "", "100"]


def test_a_key_is_not_lost_before_it_is_saved(builder, tmp_path):
    page = builder.page
    _, key = set_homework(builder, tmp_path)
    assert page.evaluate(_WOULD_WARN)
    page.click("[data-kind=students]")
    page.select_option("#own-level", "3")
    assert page.is_visible("#outdated")
    page.once("dialog", lambda question: question.dismiss())
    page.click("#make")
    assert builder.save("key") == key
    page.click("[data-kind=key]")
    assert not page.evaluate(_WOULD_WARN)
    page.click("#make")
    assert "--level 3" in builder.result()
    assert builder.save("key") != key
    page.select_option("#own-level", "")
