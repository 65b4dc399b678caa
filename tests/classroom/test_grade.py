import csv
import json
import shutil
import zipfile

import openpyxl
import pytest
from engines import needs_office

from gdsheet import InputError
from gdsheet.classroom import exercise, grade
from gdsheet.locales import catalogue
from gdsheet.office import VARIABLE, convert

pytestmark = pytest.mark.xdist_group("class")

# A skill's whole share, or for a slip one of the eight cells that predict.
SLIPS = {"residual_sign": 85, "gradient_sign": 85, "no_two": 85, "no_mean": 85, "no_input": 85}
SLIPS |= {"added": 75, "updated": 85, "other": 97.9}
FULL = 100


@pytest.fixture
def marked(course, tmp_path, tmp_path_factory, opened):
    def mark(answers):
        path = opened(course / "students/001.xlsx").save(tmp_path / "work.xlsx", answers)
        return grade(course / "key", path, output=tmp_path_factory.mktemp("grades")).rows[0]

    return mark


@pytest.fixture
def right(course, opened):
    return opened(course / "students/001.xlsx").work(factor=0.5)


@needs_office
def test_a_class_goes_round_through_libreoffice(course, tmp_path, opened):
    paths, expected = [], []
    for number, slip in enumerate([*SLIPS, "", "", "key", "key", "blank", "blank"], 1):
        book = opened(course / ("key" if slip == "key" else "students") / f"{number:03}.xlsx")
        answers = {} if slip in ("key", "blank") else book.work(factor=0.5, slip=slip)
        paths.append(book.save(tmp_path / f"homework {99 - number}.xlsx", answers))
        expected.append((SLIPS[slip], [slip]) if slip in SLIPS else (FULL * (slip != "blank"), []))
    saved = convert(paths[::2], "xlsx", tmp_path / "saved") + convert(paths[1::2], "ods", tmp_path / "saved")
    with zipfile.ZipFile(tmp_path / "platform.zip", "w") as archive:
        for path in saved:
            archive.write(path, f"提出 {path.stem}/{path.name}")
        archive.writestr("__MACOSX/._homework.xlsx", "x")
    graded = grade(course / "key", tmp_path / "platform.zip", output=tmp_path / "out")
    assert [(row.score, row.mistakes) for row in graded.rows[: len(paths)]] == expected
    assert {row.status for row in graded.rows} == {"graded", "missing"}
    for number, slip in enumerate(SLIPS, 1):
        name = catalogue()(f"classroom.mistake.{slip}.name")
        assert name in (tmp_path / f"out/feedback/{number:03}.html").read_text(encoding="utf-8")
        assert (name, 1) in [row[:2] for row in opened(tmp_path / "out/grades.xlsx").book["Summary"].values]


@pytest.mark.parametrize(
    "written",
    [
        lambda v: round(v, 2) or v,
        lambda v: float(f"{v:.3g}"),
        lambda v: f"{v:.4f}".replace("-", "−"),
        lambda v: f"{v:.4f}".translate(str.maketrans("-.0123456789", "ー。０１２３４５６７８９")),
        lambda v: f"＝{v:.4f}",
    ],
)
def test_rounded_and_text_numbers_are_accepted(written, marked, right):
    assert marked({name: written(value) for name, value in right.items()}).score == FULL


@pytest.mark.parametrize(("digits", "habit"), [(3, ""), (4, ""), (2, "some"), (2, "products")])
def test_rounding_along_the_way_is_accepted_in_a_logistic_model(digits, habit, tmp_path, roster, opened):
    exercise("penguins", roster=roster(4), seed=1, output=tmp_path)
    for path in tmp_path.glob("students/*"):
        opened(path).save(path, opened(path).work(logistic=True, factor=0.25, digits=digits, habit=habit))
    graded = grade(tmp_path, tmp_path / "students", output=tmp_path)
    assert [row.score for row in graded.rows] == [FULL] * 4


@needs_office
def test_backpropagation_mistakes_in_formulas_are_followed_through(lesson_class, tmp_path, opened):
    folder, _ = lesson_class("xor")
    slips = {"no_slope": "={e}*{v}", "updated": "={e}*{next}*(1-{h}^2)"}
    cells = {"e": "residual_y_row1", "h": "value_h1_row1", "next": "next_v1"}
    for student, wrong in zip(("001", "002"), slips.values(), strict=True):
        book = opened(folder / f"key/{student}.xlsx")
        places = {letter: book.cell(f"answer_step0_{name}").coordinate for letter, name in cells.items()}
        formula = wrong.format(v=book.givens()[1]["v1"], **places)
        book.save(tmp_path / f"{student}.xlsx", {"answer_step0_delta_h1_row1": formula})
    rows = grade(folder, tmp_path, output=tmp_path / "out").rows[:2]
    assert [(row.score, row.mistakes) for row in rows] == [(99.3, [slip]) for slip in slips]  # 1 of 22 cells


@pytest.mark.parametrize("digits", [None, 2])
def test_the_leeway_for_rounding_lets_no_slip_through(digits, course, marked, opened):
    answers = opened(course / "students/001.xlsx").work(factor=0.5, digits=digits)
    for name in ("answer_step1_prediction_z_row2", "answer_step1_gradient_a", "answer_step1_next_c"):
        assert marked(answers | {name: answers[name] + max(0.05, 0.05 * abs(answers[name]))}).score < FULL, (
            name
        )


def test_products_rounded_to_three_digits_may_nearly_cancel(tmp_path, opened):
    table = {"x": [1.17, 1.17], "y": [2, 3]}
    exercise(table, model="y = a*x + b", init="a=0.9,b=-0.494", scale="none", level=2, output=tmp_path)
    # 0.9 × 1.17 = 1.053, which is 1.05 to three digits.
    for answer, marks in ((0.556, 4.2), (0.5561, 0), (0.551, 0)):
        book = opened(tmp_path / "students/practice.xlsx")
        path = book.save(tmp_path / "work.xlsx", {"answer_step0_prediction_y_row1": answer})
        assert grade(tmp_path, path, output=tmp_path).rows[0].score == pytest.approx(marks, abs=0.11), answer


def test_copying_earns_next_to_nothing(course, marked, opened):
    copied = marked(opened(course / "students/002.xlsx").work(factor=0.5))
    assert copied.status == "other-numbers" and copied.score < FULL / 5


def test_an_unfinished_copy_is_told_from_unfinished_work(course, marked, opened):
    def begun(student, slip=""):
        return dict(
            list(opened(course / f"students/{student}.xlsx").work(factor=0.5, slip=slip).items())[:15]
        )

    assert marked(begun("002")).status == "other-numbers"
    own = marked(begun("001", "other"))
    assert (own.status, own.mistakes) == ("graded", ["other"])


def test_a_copy_of_flawed_work_is_told_from_its_source(course, tmp_path, opened):
    flawed = opened(course / "students/002.xlsx").work(factor=0.5, slip="residual_sign")
    paths = [
        opened(course / "students" / name).save(tmp_path / name, flawed) for name in ("001.xlsx", "002.xlsx")
    ]
    copy, source = grade(course, *paths, output=tmp_path).rows[:2]
    assert (source.status, source.score) == ("graded", 85)
    assert copy.status == "other-numbers" and copy.score < FULL / 5


def test_editing_the_given_numbers_gains_nothing(course, tmp_path, opened, marked):
    book = opened(course / "students/001.xlsx")
    for row in (1, 2, 3, 4):
        book.cell(f"answer_step0_prediction_z_row{row}").offset(column=-1).value = 100
    answers = book.work(factor=0.5)
    edited = grade(course, book.save(tmp_path / "edited.xlsx", answers), output=tmp_path).rows[0]
    assert edited.score == marked(answers).score <= FULL - 15


def test_a_formula_without_a_value_is_reported_if_it_cannot_be_recalculated(marked, right, monkeypatch):
    monkeypatch.setenv(VARIABLE, "no-such-program")
    row = marked(right | {"answer_step1_next_a": "=1+1"})
    assert (row.status, row.score) == ("uncalculated", None)
    assert marked(right | {"answer_step1_next_a": None}).score == 97.9


def test_bad_files_get_a_status_and_stop_nothing(course, tmp_path):
    inbox = tmp_path / "inbox"
    exercise("line", output=tmp_path / "other")
    inbox.mkdir()
    shutil.copy(tmp_path / "other/key/practice.xlsx", inbox / "last week.xlsx")
    shutil.copy(course / "key/001.xlsx", inbox / "renamed")
    shutil.copy(course / "key/002.xlsx", inbox / "final.xlsx")
    shutil.copy(course / "students/002.xlsx", inbox / "untouched.xlsx")
    (inbox / "cut.xlsx").write_bytes((course / "key/003.xlsx").read_bytes()[:2000])
    (inbox / "photo.pdf").write_bytes(b"%PDF-1.4")
    (inbox / "~$final.xlsx").write_bytes(b"lock")
    openpyxl.Workbook().save(inbox / "empty.xlsx")
    grade(course, inbox, output=tmp_path)
    with (tmp_path / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        found = {row["id"] or row["file"]: (row["status"], row["score"]) for row in csv.DictReader(file)}
    assert found == {f"{number:03}": ("missing", "") for number in range(3, 31)} | {
        "001": ("graded", "100"),
        "002": ("duplicate", "100"),
        "cut.xlsx": ("corrupt", ""),
        "empty.xlsx": ("foreign", ""),
        "last week.xlsx": ("foreign", ""),
        "photo.pdf": ("foreign", ""),
    }


@pytest.mark.parametrize("lesson", ["line", "xor"])
def test_a_workbook_without_its_names_is_recognised(lesson, lesson_class, tmp_path, roster, without_names):
    folder, _ = lesson_class(lesson)
    exercise(lesson, roster=roster(3), seed=2, output=tmp_path / "last week")
    own = without_names(folder / "key/002.xlsx", tmp_path / "exported.xlsx")
    other = without_names(tmp_path / "last week/key/003.xlsx", tmp_path / "other.xlsx")
    rows = grade(folder, own, other, output=tmp_path).rows
    assert [(r.id, r.status, r.score) for r in rows if r.file] == [
        ("002", "graded", 100),
        ("", "foreign", None),
    ]


def test_names_stand_in_for_a_heading_that_was_typed_over(course, tmp_path, opened, right):
    book = opened(course / "students/001.xlsx")
    book.cell("answer_step0_prediction_z_row1").offset(row=-1).value = "my guesses"
    book.cell("answer_step1_next_a").offset(column=-1).value = None
    assert grade(course, book.save(tmp_path / "a.xlsx", right), output=tmp_path).rows[0].score == FULL


def test_a_numbers_document_is_one_submission_with_advice(course, tmp_path):
    inbox, parts = tmp_path / "inbox", ["Index/Document.iwa", "Index/Tables/Tile.iwa", "preview.jpg"]
    (inbox / "b.numbers").mkdir(parents=True)
    for name in ("Index.zip", "preview.jpg"):
        (inbox / "b.numbers" / name).write_bytes(b"x")
    with (
        zipfile.ZipFile(inbox / "a.numbers", "w") as document,
        zipfile.ZipFile(inbox / "c.zip", "w") as outer,
    ):
        for part in parts:
            document.writestr(part, "x")
            outer.writestr(f"d.numbers/{part}", "x")
    graded = grade(course, inbox, output=tmp_path)
    assert [(row.file, row.status) for row in graded.rows if row.file] == [
        (name, "unexported") for name in ("a.numbers", "b.numbers", "c.zip/d.numbers")
    ]
    assert "Export To > Excel" in str(graded)


def test_in_a_teams_download_submitted_files_win(course, tmp_path):
    files = {
        "Working files/One/Week 3/001.xlsx": "key/001.xlsx",
        "Submitted files/One/Week 3/Version 1/001.xlsx": "students/001.xlsx",
        "Working files/Two/Week 3/002.xlsx": "key/002.xlsx",
    }
    with zipfile.ZipFile(tmp_path / "teams.zip", "w") as archive:
        for name, source in files.items():
            archive.write(course / source, f"Student Work/{name}")
    rows = grade(course, tmp_path / "teams.zip", output=tmp_path).rows
    assert [(row.status, row.score) for row in rows[:2]] == [("graded", 0), ("graded", 100)]


def test_the_key_is_not_taken_for_submissions(course, tmp_path):
    assert {(row.status, row.score) for row in grade(course, course, output=tmp_path).rows} == {("graded", 0)}


@pytest.mark.parametrize(("change", "message"), [({"format": 3}, "Update"), ({"students": []}, "changed")])
def test_a_newer_or_altered_key_is_refused(change, message, course, tmp_path):
    (tmp_path / "key.json").write_text(
        json.dumps(json.loads((course / "key/key.json").read_bytes()) | change), encoding="utf-8"
    )
    with pytest.raises(InputError, match=message):
        grade(tmp_path, course / "students", output=tmp_path)
