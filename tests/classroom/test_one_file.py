import json
import re
import zipfile

import openpyxl
import pytest
from engines import Calc, assert_recalculates, needs_office
from lint import lint

from gdsheet import InputError
from gdsheet.classroom import exercise, grade
from gdsheet.office import convert

pytestmark = pytest.mark.xdist_group("one file")

IDS = [f"S{number:04}" for number in range(1, 79)] + ["0079", "学生-80"]


@pytest.fixture(scope="module")
def shared(tmp_path_factory, roster):
    folder = tmp_path_factory.mktemp("shared")
    exercise("line", roster=roster(IDS), one_file=True, seed=1, output=folder)
    return folder


def numbers_for(folder, typed):
    """The given numbers that the class's workbook shows, as a real engine works them out."""
    calc = Calc(folder / "students/class.xlsx")
    calc.model.update_cell_with_text(*calc.place("student_id"), typed)
    calc.model.evaluate()
    grid = calc.grids()["Exercise"]
    return [cell for row in grid for cell in row if isinstance(cell, float)]


def handed_in(folder, opened, student, typed, path):
    book = opened(folder / "students/class.xlsx")
    book.cell("student_id").value = typed
    key = opened(folder / f"key/{student}.xlsx", values=True)
    return book.save(path, key.answers())


def test_each_of_eighty_ids_brings_up_its_own_numbers(shared):
    calc = Calc(shared / "students/class.xlsx")
    cells = [cell for cell in calc.model.get_all_cells() if cell[0] == 0]
    students = json.loads((shared / "key/key.json").read_bytes())["students"]
    assert len({tuple(student["numbers"][:10]) for student in students}) == len(IDS)
    shown = []
    for student in students:
        calc.model.update_cell_with_text(*calc.place("student_id"), student["id"])
        calc.model.evaluate()
        shown.append([calc.model.get_cell_value(*cell) for cell in cells])
    given = list(zip(*(student["numbers"][:13] for student in students), strict=True))
    assert set(given) <= set(zip(*shown, strict=True))


@needs_office
def test_the_class_file_goes_round_through_libreoffice(shared, tmp_path, opened, without_names):
    book, paths = opened(shared / "students/class.xlsx"), []
    formulas = opened(shared / "key/S0001.xlsx").answers()
    students = json.loads((shared / "key/key.json").read_bytes())["students"]
    students = [*students[:4], *students[-4:]]
    for number, student in enumerate(students):
        book.cell("student_id").value = f" {student['id'].lower()}" if number % 2 else student["id"]
        answers = formulas | {"answer_step0_judgement_y": student["numbers"][-1]}
        paths.append(book.save(tmp_path / f"{number}.xlsx", answers))
    saved = convert(paths, "xlsx", tmp_path / "saved", recalculate=True)
    without_names(saved[-1], saved[-1])
    rows = grade(shared, tmp_path / "saved", output=tmp_path / "out").rows
    marks = [(row.id, row.status, row.score) for row in rows if row.file]
    assert marks == [(student["id"], "graded", 100) for student in students]
    books = [opened(path, values=True) for path in saved[:5]]
    worked = [book.answers() for book in books]
    for book, answers in zip(books, worked, strict=True):
        for name in book.names:
            book.cell(name).value = None
        assert answers == pytest.approx(book.work())


def test_the_file_holds_no_answers_names_or_ids(shared, opened):
    assert [path.name for path in shared.glob("students/*")] == ["class.xlsx"]
    path = shared / "students/class.xlsx"
    with zipfile.ZipFile(path) as package:
        text = " ".join(package.read(part).decode() for part in package.namelist()).lower()
    assert "見本" not in text and not any(re.search(rf"\b{each.lower()}\b", text) for each in IDS)
    assert set(opened(path).answers().values()) == {None}
    # The hash, four rows of x and y, two starting values and three rates: nothing else is a student's.
    lines = [line for line in openpyxl.load_workbook(path)["Numbers"].values if line[-1] is not None]
    assert (len(lines), len(lines[0])) == (80, 1 + 8 + 2 + 3) and lines == sorted(lines)
    assert lint(path) == []
    assert_recalculates(path)


@needs_office
def test_only_an_id_on_the_roster_passes_the_validation(shared, tmp_path, opened):
    typed = {
        "S0001": True,
        "0079": True,
        "79": False,
        "S0001 x": False,
        "S000": False,
        "S0*": False,
        "é": False,
    }
    paths = []
    for number, text in enumerate(typed):
        book = opened(shared / "students/class.xlsx")
        cell = book.cell("student_id")
        (rule,) = (
            rule for rule in book.sheet.data_validations.dataValidation if cell.coordinate in rule.sqref
        )
        assert rule.showErrorMessage and rule.errorStyle in (None, "stop") and len(rule.formula1) < 255
        cell.value, book.sheet["Z1"] = text, f"={rule.formula1}"
        paths.append(book.save(tmp_path / f"{number}.xlsx", {}))
    books = [
        opened(path, values=True) for path in convert(paths, "xlsx", tmp_path / "saved", recalculate=True)
    ]
    assert [bool(book.sheet["Z1"].value) for book in books] == list(typed.values())
    assert [book.rates()[0] not in ("", None) for book in books] == list(typed.values())


def test_grading_goes_by_the_id_and_reports_one_used_twice(shared, tmp_path, opened):
    def graded(student, typed):
        path = handed_in(shared, opened, student, typed, tmp_path / f"numbers {student}.xlsx")
        return [(row.id, row.status) for row in grade(shared, path, output=tmp_path).rows if row.file]

    assert graded("S0001", "S0001") == [("S0001", "graded")]
    assert graded("S0002", "S0001") == [("S0001", "duplicate")]
    assert graded("S0003", "S9999") == graded("S0004", None) == [("S0001", "duplicate"), ("", "unknown-id")]
    assert "typed in more than one file" in (tmp_path / "grades.csv").read_text(encoding="utf-8")


def test_adding_a_student_rewrites_the_file_and_changes_nobodys_numbers(tmp_path, roster, opened):
    exercise("housing", roster=roster(["b", "c"]), one_file=True, output=tmp_path)
    before = {typed: numbers_for(tmp_path, typed) for typed in ("b", "c", "a-longer-id")}
    early = handed_in(tmp_path, opened, "b", "b", tmp_path / "numbers.xlsx")
    exercise("housing", roster=roster(["a-longer-id", "b", "c"]), output=tmp_path)
    assert [numbers_for(tmp_path, typed) == numbers for typed, numbers in before.items()] == [
        True,
        True,
        False,
    ]
    assert before["b"] != before["c"] and len(list(tmp_path.glob("students/*"))) == 1
    assert grade(tmp_path, early, output=tmp_path).rows[0].score == 100


def test_a_class_can_change_to_one_file(tmp_path, roster):
    def students():
        return json.loads((tmp_path / "key/key.json").read_bytes())["students"]

    exercise("line", roster=roster(["a", "class"]), output=tmp_path)
    before = students()
    exercise("line", roster=roster(["a", "class"]), one_file=True, output=tmp_path)
    assert students() == before and [path.name for path in tmp_path.glob("students/*")] == ["class.xlsx"]
    assert numbers_for(tmp_path, "a") != numbers_for(tmp_path, "class")


@pytest.mark.parametrize(("ids", "message"), [(None, "--roster"), (["Ab", "aB"], "Ab and aB")])
def test_bad_input_writes_nothing(ids, message, tmp_path, roster):
    with pytest.raises(InputError, match=message):
        exercise("line", roster=ids and roster(ids), one_file=True, output=tmp_path)
    assert not list(tmp_path.iterdir())
