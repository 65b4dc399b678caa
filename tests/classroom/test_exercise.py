import itertools
import json
import re
import shutil
import zipfile

import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner
from engines import assert_recalculates

from gdsheet import GdsheetError, InputError
from gdsheet.classroom import exercise, grade
from gdsheet.classroom.roster import read_roster
from gdsheet.cli import classroom as commands
from gdsheet.locales import catalogue

pytestmark = pytest.mark.xdist_group("class")


def snapshot(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.glob("*/*")}


@pytest.mark.parametrize(
    ("lesson", "how"),
    [
        ("line", {}),
        ("housing", {"factor": 0.5}),
        ("penguins", {"factor": 0.25, "logistic": True}),
        ("xor", {"factor": 0.5, "logistic": True}),
    ],
)
def test_the_key_agrees_with_numpy(lesson, how, tmp_path, roster, opened):
    exercise(lesson, roster=roster(3), seed=1, output=tmp_path)
    for student in ("001", "003"):
        worked = opened(tmp_path / f"students/{student}.xlsx").work(**how)
        assert opened(tmp_path / f"key/{student}.xlsx", values=True).answers() == pytest.approx(worked)
    assert_recalculates(tmp_path / "key/003.xlsx")


def test_backpropagation_agrees_with_finite_differences(tmp_path, roster, opened):
    exercise("xor", roster=roster(2), seed=1, output=tmp_path, lang="ja")
    data, start, rate = opened(tmp_path / "students/002.xlsx").givens()

    def loss(w1, w2, b1, w3, w4, b2, v1, v2, c):
        x1, x2, y = data["x1"], data["x2"], data["y"]
        score = v1 * np.tanh(w1 * x1 + w2 * x2 + b1) + v2 * np.tanh(w3 * x1 + w4 * x2 + b2) + c
        return np.mean(np.log(1 + np.exp(score)) - y * score)

    answers = opened(tmp_path / "key/002.xlsx", values=True).answers()
    for name, value in start.items():
        slope = (loss(**start | {name: value + 1e-6}) - loss(**start | {name: value - 1e-6})) / 2e-6
        assert answers[f"answer_step0_next_{name}"] == pytest.approx(value - rate * slope, abs=1e-7)


@pytest.mark.parametrize("lesson", ["housing", "penguins", "xor"])
def test_no_part_of_a_students_files_holds_an_answer(lesson, tmp_path, roster, opened):
    exercise(lesson, roster=roster(2), seed=1, output=tmp_path)

    def leaks(folder, page, student):
        with zipfile.ZipFile(tmp_path / folder / f"{student}.xlsx") as package:
            text = " ".join(package.read(part).decode() for part in package.namelist())
        text += (tmp_path / page / f"{student}.html").read_text(encoding="utf-8")
        numbers = np.array([float(number) for number in re.findall(r"\d+\.\d+", text)])
        # Short answers such as 0.5 also occur as given numbers and margins.
        answers = opened(tmp_path / f"key/{student}.xlsx", values=True).answers().values()
        telling = [abs(answer) for answer in answers if abs(answer - round(answer, 2)) > 1e-4]
        return [answer for answer in telling if np.isclose(numbers, answer, 1e-5, 0).any()]

    for student in ("001", "002"):
        assert len(leaks("key", "key", student)) > 5
        assert leaks("students", "worksheets", student) == []
        handed_out = opened(tmp_path / f"students/{student}.xlsx")
        assert len(handed_out.book.worksheets) == 1
        assert set(handed_out.answers().values()) == {None}
        formulas = [c.value for row in handed_out.sheet.rows for c in row if c.data_type == "f"]
        assert all(re.fullmatch(r'=IF\(ISNUMBER\((\S+)\),\1,""\)', formula) for formula in formulas)


def test_students_differ_start_away_from_zero_and_get_short_numbers(course, opened):
    books = [opened(path) for path in sorted(course.glob("students/*"))]
    answers = [np.array(list(book.work(factor=0.5).values())) for book in books]
    assert max(np.isclose(a, b).mean() for a, b in itertools.combinations(answers, 2)) < 0.4
    for book, right in zip(books, answers, strict=True):
        data, start, _ = book.givens()
        assert {abs(value) for value in start.values()} <= {1, 2, 3}
        assert {*np.abs(data["x"]), *np.abs(data["y"])} <= {2, 3, 4}
        assert np.all(right != 0)


def test_adding_a_student_changes_nobody_elses_files(tmp_path, roster):
    exercise("penguins", roster=roster(["007", "008"]), seed=1, output=tmp_path / "a")
    before = snapshot(tmp_path / "a")
    del before["key/key.json"]
    for folder in ("a", "b"):
        exercise("penguins", roster=roster(["001", "007", "008"]), seed=1, output=tmp_path / folder)
        assert before.items() < snapshot(tmp_path / folder).items()


def test_a_class_has_a_private_seed_that_only_its_key_holds(tmp_path, roster, opened):
    def numbers(folder):
        key = json.loads((tmp_path / folder / "key/key.json").read_bytes())
        return key["secret"], {student["id"]: student["numbers"] for student in key["students"]}

    for folder in ("teacher", "student"):
        exercise("housing", roster=roster(["007"]), output=tmp_path / folder)
    (secret, first), (_, rebuilt) = numbers("teacher"), numbers("student")
    assert first != rebuilt and len(secret) == 32
    before = snapshot(tmp_path / "teacher")
    del before["key/key.json"]
    exercise("housing", roster=roster(["001", "007"]), output=tmp_path / "teacher", force=True)
    assert before.items() < snapshot(tmp_path / "teacher").items() and numbers("teacher")[0] == secret
    with zipfile.ZipFile(tmp_path / "teacher/students/007.xlsx") as package:
        assert not any(secret.encode() in package.read(part) for part in package.namelist())
    with pytest.raises(GdsheetError, match="never replaced"):
        exercise("housing", roster=roster(["007"]), seed=0, output=tmp_path / "teacher")


def test_a_formula_in_the_key_uses_the_data_beside_it(course, opened):
    book = opened(course / "key/001.xlsx")
    for cell in (book.cell(name) for name in book.names if "_row" in name):
        assert set(re.findall(r"(?<![$\w])[A-Z](\d+)", cell.value)) == {str(cell.row)}


def test_a_student_who_leaves_the_roster_can_still_be_marked(tmp_path, roster):
    exercise("line", roster=roster(["a", "b"]), output=tmp_path)
    exercise("line", roster=roster(["b"]), output=tmp_path, force=True)
    first = grade(tmp_path, tmp_path / "key/a.xlsx", output=tmp_path).rows[0]
    assert (first.id, first.score) == ("a", first.max_score)


@pytest.mark.parametrize("lost", [False, True])
@pytest.mark.parametrize("change", [{"seed": 2}, {"seed": None}, {"level": 3}, {"learning_rate": 0.002}])
def test_a_key_is_never_replaced(change, lost, tmp_path, roster):
    exercise("line", roster=roster(2), seed=1, output=tmp_path)
    before = snapshot(tmp_path)
    if lost:
        (tmp_path / "key/key.json").unlink()
    with pytest.raises(GdsheetError, match="never replaced"):
        exercise("line", roster=roster(2), output=tmp_path, force=True, **{"seed": 1} | change)
    exercise("line", roster=roster(2), seed=1, output=tmp_path)
    assert snapshot(tmp_path) == before


def test_practice_gives_way_to_the_next_exercise(tmp_path, roster):
    exercise("line", output=tmp_path / "a")
    for number, options in enumerate([{"level": 3}, {"roster": roster(2), "seed": 1}]):
        for folder in ("a", str(number)):
            exercise("line", output=tmp_path / folder, **options)
        assert snapshot(tmp_path / "a") == snapshot(tmp_path / str(number))


def test_a_practice_workbook_that_was_worked_in_is_kept(tmp_path, roster, opened):
    path = exercise("line", output=tmp_path).files[0]
    opened(path).save(path, {"answer_step1_next_a": 1})
    before = snapshot(tmp_path)
    for options in ({"level": 3}, {"roster": roster(2)}):
        with pytest.raises(GdsheetError, match="--force"):
            exercise("line", output=tmp_path, **options)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("lost", [False, True])
def test_practice_never_replaces_a_class_key(lost, tmp_path, roster):
    exercise("line", roster=roster(["practice"]), output=tmp_path)
    if lost:
        (tmp_path / "key/key.json").unlink()
    with pytest.raises(GdsheetError, match="never replaced"):
        exercise("line", output=tmp_path, force=True)


def test_a_renumbered_roster_is_refused_but_a_corrected_name_is_not(tmp_path):
    def hand_out(*names):
        lines = [f"{number},{name}" for number, name in enumerate(names, 1)]
        (tmp_path / "class.csv").write_text("\n".join(["番号,氏名", *lines]), encoding="cp932")
        return exercise("line", roster=tmp_path / "class.csv", output=tmp_path)

    assert "the column “番号”" in str(hand_out("見本 甲", "見本 乙", "見本 乙"))
    with pytest.raises(InputError, match="見本 甲 had the ID 1, and the roster now says 2"):
        hand_out("見本 丙", "見本 甲", "見本 乙", "見本 乙")
    hand_out("見本 甲", "見本 丁", "見本 乙")
    assert grade(tmp_path, tmp_path / "students", output=tmp_path).rows[1].name == "見本 丁"


@pytest.mark.parametrize(
    ("text", "listed"),
    [
        ("Last name;First name;Student ID\nAa;X;s1\nBb;Y;s2", [("s1", "Aa X"), ("s2", "Bb Y")]),
        (
            "Name,Email\nAa,a@example.org\nBb,b@example.org",
            [("a@example.org", "Aa"), ("b@example.org", "Bb")],
        ),
        ("年,組,番号,氏名\n2,3,1,甲\n2,3,2,乙", [("1", "甲"), ("2", "乙")]),
        ("Seat,Student number,Name\n1,71,Aa\n2,72,Bb", [("1", "Aa"), ("2", "Bb")]),
        ("Name,Age\nAa,15\nBb,16", [("Aa", ""), ("Bb", "")]),
    ],
)
def test_the_ids_of_a_roster_with_no_column_called_id(text, listed, tmp_path):
    (path := tmp_path / "class.csv").write_text(text, encoding="utf-8")
    assert list(read_roster(path, [], ["Week 1"]).names.items()) == listed


def test_a_class_that_goes_by_its_names_keeps_them_when_ids_are_added(tmp_path):
    for text in ("Name,Age\nAa,15\nBb,16", "Name,Student ID\nAa,s1\nBb,s2"):
        (path := tmp_path / "class.csv").write_text(text, encoding="utf-8")
        exercise("line", roster=path, output=tmp_path)
    assert {path.stem for path in tmp_path.glob("students/*")} == {"Aa", "Bb"}


def test_awkward_ids_stay_text_and_stay_in_their_folder(tmp_path, roster, opened):
    ids = ["007", "7", "../up", "a/b", "a_b", "Ab", "aB", "CON", "=1+1", "<b>", "学生一", "key"]
    files = exercise("line", roster=roster(ids), output=tmp_path / "out").files
    assert {path.parent.name for path in files} == {"students", "worksheets", "key"}
    assert len({path.name.casefold() for path in (tmp_path / "out/students").iterdir()}) == len(ids)
    graded = grade(tmp_path / "out/key", tmp_path / "out/students", output=tmp_path)
    assert [(row.id, row.score) for row in graded.rows] == [(each, 0) for each in ids]
    column = opened(tmp_path / "grades.xlsx").sheet["A"][1:]
    assert [(cell.value, cell.data_type) for cell in column] == [(each, "s") for each in ids]
    table = (tmp_path / "grades.csv").read_bytes()
    assert table.startswith(b"\xef\xbb\xbfid,") and b"\n'=1+1," in table and "見本 007".encode() in table
    assert not any(b"<b>" in path.read_bytes() for path in tmp_path.rglob("*.html"))


@pytest.mark.parametrize(
    ("lesson", "ids", "options", "message"),
    [
        ("line", ["1", "2", "1"], {}, "both line 2 and line 4"),
        ("line", ["a", "", "c"], {}, "line 3: there is no ID"),
        ("line", ["a"], {"level": 4}, "from 1 to 3"),
        ("line", ["a"], {"rows": 6}, "from 1 to 5"),
        ("iris", ["a"], {}, "46 parameters"),
        ("xor", 9, {"init": "w1=1,w2=1,b1=1,w3=1,w4=1,b2=1,v1=1,v2=1,c=1"}, "could be copied"),
    ],
)
def test_bad_input_writes_nothing(lesson, ids, options, message, tmp_path, roster):
    with pytest.raises(InputError, match=message):
        exercise(lesson, roster=roster(ids), output=tmp_path, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("sgd", {}),
        ("curve", {"freeze": "c", "steps": 3}),
        ("line", {"optimizer": "adam"}),
        ("xor", {"level": 1}),
        ({"x": [1, 2, 4, 7], "y": [2, 3, 5, 6]}, {"model": "y = a*(1 - exp(-b*x))"}),
        ({"広さ": [2104, 1600, 2400], "価格": [399900, 329900, 369000]}, {"model": "価格 = A*広さ + a"}),
        ({"x": [1, 2, 3, 4, 5, 6], "kind": list("ppqqrr")}, {}),
    ],
)
def test_other_kinds_of_model(source, options, tmp_path, roster):
    for folder, listed in ((tmp_path / "a", roster(3)), (tmp_path / "b", None)):
        exercise(source, roster=listed, seed=1, output=folder, **options)
        assert all(row.score == row.max_score for row in grade(folder, folder / "key", output=folder).rows)
        assert_recalculates(max(folder.glob("key/*.xlsx")))


def test_a_worksheet_explains_its_units_and_brackets(tmp_path):
    exercise({"x": [1, 2, 4, 7], "y": [2000, 3000, 5000, 9000]}, hidden="2", output=tmp_path)
    page = (tmp_path / "worksheets/practice.html").read_text(encoding="utf-8")
    assert "round factors" in page and "is 1 if u is positive" in page


def test_a_roster_workbook_keeps_the_zeros_that_it_shows(tmp_path):
    book = openpyxl.Workbook()
    for row in (["1年A組"], [], ["学籍番号", "氏名"], [7, "見本 一"], [12, "見本 二"], ["0300", "見本 三"]):
        book.active.append(row)
    book.active["A4"].number_format = book.active["A5"].number_format = "0000"
    book.save(tmp_path / "class.xlsx")
    exercise("line", roster=tmp_path / "class.xlsx", output=tmp_path)
    rows = grade(tmp_path, tmp_path / "students", output=tmp_path).rows
    assert [(row.id, row.name) for row in rows] == [
        ("0007", "見本 一"),
        ("0012", "見本 二"),
        ("0300", "見本 三"),
    ]


def test_the_commands_expand_wildcards(tmp_path, roster):
    arguments = ["line", "--roster", str(roster(2)), "--steps", "1", "--level", "3", "-o", str(tmp_path)]
    assert "24 blanks" in CliRunner().invoke(commands.exercise, arguments).output
    shutil.copy(tmp_path / "key/002.xlsx", tmp_path / "handed in.xlsx")
    arguments = [str(tmp_path / "key"), str(tmp_path / "hand*.xlsx"), "-o", str(tmp_path)]
    assert "Marked 1 of 2" in CliRunner().invoke(commands.grade, arguments).output


def test_every_mistake_has_a_name_and_a_hint_in_each_language(course):
    items = json.loads((course / "key/key.json").read_bytes())["paper"]["items"]
    for name, language in itertools.product({n for item in items for n, _ in item["mistakes"]}, ("en", "ja")):
        assert all(catalogue(language)(f"classroom.mistake.{name}.{part}") for part in ("name", "hint"))
