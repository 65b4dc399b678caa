"""What each kind of work earns, on a line, on standardised inputs and on a network."""

import json
import re
import subprocess
import zipfile
from collections import Counter
from pathlib import Path

import pytest
from engines import uno_python

from gdsheet.classroom import exercise, grade
from gdsheet.office import VARIABLE, find_office

pytestmark = pytest.mark.xdist_group("class")

LESSONS = ["line", "housing", "xor"]
each_lesson = pytest.mark.parametrize("lesson", LESSONS)


@pytest.fixture
def marked(lesson, lesson_class, tmp_path_factory, opened):
    """Grades the class. `answers` takes a student's workbook and the way to work it."""
    folder, how = lesson_class(lesson)

    def mark(answers):
        inbox = tmp_path_factory.mktemp("inbox")
        for path in sorted(folder.glob("students/*")):
            book = opened(path)
            book.save(inbox / path.name, answers(book, how))
        return grade(folder, inbox, output=inbox / "out").rows

    return mark


def with_slip(slip):
    return lambda book, how: book.work(**how, slip=slip)


def scores(rows):
    return {row.score for row in rows}


def without_multiplying(book, how):
    data, now, _ = book.givens()
    actual, answers = list(data.values())[-1], {}
    for name in book.names:
        step, kind, owner, row = re.fullmatch(r"answer_step(\d)_([a-z]+)_(.*?)(?:_row(\d))?", name).groups()
        last = float(row == str(len(actual)))
        if kind == "prediction":
            answers[name] = actual[int(row) - 1] + last
        elif kind == "next":
            answers[name] = now[owner] - 1 - int(step)
        else:
            loss = how.get("factor", 1) / 2
            answers[name] = {"gradient": 1, "update": -1, "loss": loss, "judgement": 1}.get(kind, last)
    return answers


@each_lesson
def test_a_recipe_without_multiplying_earns_little(lesson, lesson_class, marked, tmp_path, opened):
    folder, how = lesson_class(lesson)
    for path in folder.glob("students/*"):  # one by one, since together they would look like copies
        work = opened(path).save(tmp_path / path.name, without_multiplying(opened(path), how))
        (row,) = (row for row in grade(folder, work, output=tmp_path / path.stem).rows if row.file)
        assert row.score <= 30 and "unshown" in row.mistakes
    assert max(scores(marked(lambda book, _: dict.fromkeys(book.names, 0)))) <= 10


@each_lesson
@pytest.mark.parametrize(
    ("slip", "named", "score"),
    [
        ("added", "added", 75),
        ("subtracted", "added", 75),
        ("no_rate", "no_rate", 75),
        ("no_input", "no_input", 85),
        ("gradient_sign", "gradient_sign", 85),  # nothing flips these signs back, so they too go uphill
        ("residual_sign", "residual_sign", 85),
    ],
)
def test_a_misunderstanding_costs_its_skill(slip, named, score, marked):
    rows = marked(with_slip(slip))
    assert scores(rows) == {score}
    assert all(named in row.mistakes for row in rows)


@each_lesson
def test_any_one_slip_costs_its_cell_and_the_cells_share_all_the_marks(
    lesson, lesson_class, tmp_path, opened
):
    folder, how = lesson_class(lesson)
    book = opened(folder / "students/001.xlsx")
    for name, answers in {name: book.work(**how, slip=name) for name in book.names}.items():
        book.save(tmp_path / f"{name}.xlsx", answers)
    row = grade(folder, tmp_path, output=tmp_path / "out").rows[0]
    others = re.findall(r"(\w+)\.xlsx \(([\d.]+)\)", " ".join(row.note.values["files"]))
    costs = {row.file.removesuffix(".xlsx"): 100 - row.score} | {name: 100 - float(s) for name, s in others}
    assert costs.keys() == set(book.names) and 0 < min(costs.values()) <= max(costs.values()) <= 10
    assert sum(costs.values()) == pytest.approx(100, abs=0.05 * len(costs))
    assert sum(cost for name, cost in costs.items() if re.search("_(update|next)_", name)) >= 20


@each_lesson
def test_a_sign_convention_costs_one_cell(lesson, marked):
    rows = marked(with_slip("convention"))
    assert scores(rows) == {92.5 if lesson == "xor" else 98.1}  # one of 2 or of 8 residuals
    assert all(row.mistakes == ["residual_sign"] for row in rows)


@each_lesson
def test_text_with_a_decimal_comma_is_read_as_it_was_meant(marked):
    def typed(book, how):
        return {name: f"{value:.3f}".replace(".", ",") for name, value in book.work(**how).items()}

    assert scores(marked(typed)) == {100}


@pytest.mark.parametrize("lesson", ["housing"])
def test_a_thousands_comma_is_still_one(marked):
    assert scores(
        marked(lambda book, how: {n: f"{v:,.0f}" if v > 1000 else v for n, v in book.work(**how).items()})
    ) == {100}


@each_lesson
@pytest.mark.parametrize(("digits", "habit"), [(2, ""), (3, ""), (2, "some"), (2, "products")])
def test_honest_rounding_earns_full_marks(digits, habit, marked):
    assert scores(marked(lambda book, how: book.work(**how, digits=digits, habit=habit))) == {100}


@each_lesson
def test_the_judgement_has_no_pattern_and_no_formula(lesson, tmp_path, roster, opened, lesson_class):
    exercise(lesson, roster=roster(15), seed=2, output=tmp_path)
    places, ranks = Counter(), Counter()
    for path in tmp_path.glob("key/*.xlsx"):
        book = opened(path)
        answer = book.cell(next(name for name in book.names if "judgement" in name)).value
        worked = opened(tmp_path / "students" / path.name).work(**lesson_class(lesson)[1])
        assert [answer] == [value for name, value in worked.items() if "judgement" in name]
        places[answer] += 1
        ranks[sorted(book.rates()).index(book.rates()[int(answer) - 1])] += 1
    assert len(places) == len(ranks) == 3 and max(*places.values(), *ranks.values()) <= 10


def test_no_cell_of_a_short_exercise_is_worth_over_a_tenth(tmp_path, roster, opened):
    exercise("line", roster=roster(1), rows=1, steps=1, seed=1, output=tmp_path)
    book = opened(tmp_path / "key/001.xlsx", values=True)
    path = book.save(tmp_path / "work.xlsx", {"answer_step0_prediction_y_row1": None})
    assert grade(tmp_path, path, output=tmp_path).rows[0].score == 90


def test_feedback_lists_blanks_among_the_lost_marks(lesson_class, tmp_path, opened):
    folder, _ = lesson_class("line")
    book = opened(folder / "students/001.xlsx")
    grade(
        folder, book.save(tmp_path / "a.xlsx", book.work() | {"answer_step1_loss_y": None}), output=tmp_path
    )
    page = (tmp_path / "feedback/001.html").read_text(encoding="utf-8")
    lost = re.search('(?s)<ol class="mistakes">.*</ol>', page)[0]
    assert "96 out of 100" in page and all(each in lost for each in ("Left blank", "−4", "Step 1: loss E"))


def rearrangements(book, answers):
    """What each student does to a workbook that is filled in with the right formulas."""
    residuals = [book.cell(name) for name in book.names if "step0_residual" in name]
    first, second = (cell.coordinate for cell in residuals[:2])
    typed = [("type", book.cell(name).coordinate, str(value)) for name, value in answers.items()]
    column = [
        book.cell(name)
        for name in book.names
        if re.match("answer_step0_(prediction_[a-z]+|net_h1)_row", name)
    ]
    column = [cell for cell in column if cell.column == min(each.column for each in column)]
    top, bottom = column[0], column[-1]
    swap = [("cut to", first, "AZ1"), ("cut to", second, first), ("cut to", "AZ1", second)]
    misplaced = [
        ("type", a, str(answers[b]))
        for a, b in zip((second, first), (n for n in book.names if "0_residual" in n), strict=False)
    ]
    unanchored = [
        ("type", top.coordinate, top.value.replace("$", "")),
        ("fill down", f"{top.coordinate}:{bottom.coordinate}"),
    ]
    return {
        "cut into place.xlsx": [*typed, *misplaced, *swap],
        "cut out of place.xlsx": [*typed, *swap],
        "row.xlsx": [("insert row", second), ("insert row", "A1")],
        "column.ods": [("insert column", second), ("insert column", "A1")],
        "dollar.xlsx": unanchored,
        "dollar.ods": unanchored,
    }


@pytest.fixture(scope="module")
def rearranged(tmp_path_factory, lesson_class, opened):
    if uno_python() is None:
        pytest.skip("LibreOffice's Python bridge is not installed")
    inbox, jobs = tmp_path_factory.mktemp("rearranged"), []
    for lesson in LESSONS:
        path = lesson_class(lesson)[0] / "key/001.xlsx"
        for name, actions in rearrangements(opened(path), opened(path, values=True).answers()).items():
            jobs.append({"file": str(path), "saved": str(inbox / f"{lesson} {name}"), "actions": actions})
    request = json.dumps({"office": str(find_office()), "jobs": jobs})
    script = Path(__file__).with_name("uno_student.py")
    done = subprocess.run([uno_python(), script], input=request, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    return inbox


@each_lesson
def test_what_the_student_sees_is_marked(lesson, lesson_class, rearranged, tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, "no-such-program")  # none of this needs LibreOffice
    rows = {
        path.name.removeprefix(f"{lesson} "): grade(
            lesson_class(lesson)[0], path, output=tmp_path / path.name
        ).rows[0]
        for path in rearranged.glob(f"{lesson} *")
    }
    assert [rows[name].score for name in ("cut into place.xlsx", "row.xlsx", "column.ods")] == [100] * 3
    assert rows["cut out of place.xlsx"].score < 97
    one_cell = 98.6 if lesson == "xor" else 97.9  # of 12 or of 8 cells that predict
    for name in ("dollar.xlsx", "dollar.ods"):
        assert (rows[name].score, rows[name].mistakes) == (one_cell, ["dollar"])
        script = rows[name].script
        shown = [mark for mark in script.marks if mark.fault]
        assert any(mark.answer != pytest.approx(script.truth[mark.item.spot]) for mark in shown)


def test_a_rate_filled_across_as_excel_stores_it_is_a_forgotten_dollar(lesson_class, tmp_path, opened):
    folder, _ = lesson_class("line")
    book = opened(folder / "key/001.xlsx")
    first, second = (book.cell(f"answer_step1_update_{name}") for name in "ab")
    loose = first.value[1:].replace("$", "")
    shared = {
        first: f'<f t="shared" si="0" ref="{first.coordinate}:{second.coordinate}">{loose}</f>',
        second: '<f t="shared" si="0"/><v>123</v>',
    }
    with (
        zipfile.ZipFile(folder / "key/001.xlsx") as source,
        zipfile.ZipFile(tmp_path / "a.xlsx", "w") as target,
    ):
        for part in source.namelist():
            xml = source.read(part).decode()
            xml = xml.replace(f"<f>{first.value[1:]}</f>", shared[first])
            target.writestr(
                part, re.sub(f"<f>{re.escape(second.value[1:])}</f><v>[^<]*</v>", shared[second], xml)
            )
    row = grade(folder, tmp_path / "a.xlsx", output=tmp_path).rows[0]
    assert (row.score, row.mistakes) == (96.9, ["dollar"])


def test_filling_down_from_rough_work_is_no_forgotten_dollar(lesson_class, tmp_path, opened):
    folder, _ = lesson_class("line")
    with (
        zipfile.ZipFile(folder / "key/001.xlsx") as source,
        zipfile.ZipFile(tmp_path / "a.xlsx", "w") as target,
    ):
        for part in source.namelist():
            xml = source.read(part).decode()
            for row in range(1, 5):
                formula = opened(folder / "key/001.xlsx").cell(f"answer_step0_prediction_y_row{row}").value
                xml = xml.replace(f"<f>{formula[1:]}</f>", f"<f>Z{90 + row}</f>")
            target.writestr(part, xml)
    assert grade(folder, tmp_path / "a.xlsx", output=tmp_path).rows[0].score == 100


@pytest.mark.parametrize(("lesson", "factor", "named"), [("line", 2, "no_half"), ("housing", 4, "no_mean")])
def test_a_misunderstood_loss_costs_more_than_any_slip(factor, named, marked):
    rows = marked(
        lambda book, how: {n: v * factor if "_loss_" in n else v for n, v in book.work(**how).items()}
    )
    assert {(row.score, *row.mistakes) for row in rows} == {(92, named)}
