"""What a reader of the sheets needs: terms explained, rows named, and no stray numbers or captions."""

import openpyxl
import pytest

from gdsheet.locales import catalogue
from gdsheet.methods.optimizers import OPTIMIZERS
from gdsheet.workbook.verify import read_values

SAY = catalogue("en")


def labelled(path):
    """The first line of Start with each label."""
    return {row[0]: row[1] for row in reversed(read_values(path)["Start"])}


def test_start_explains_a_term_only_where_it_is_used(lesson_workbook):
    terms = {"tanh", "relu", "sigmoid", "softmax", "Batch and epoch", "Layer 2: pooling"}
    expected = {
        "line": set(),
        "sgd": {"relu", "Batch and epoch"},
        "xor": {"tanh", "sigmoid"},
        "digits": terms - {"tanh", "sigmoid"},
    }
    assert {name: terms & set(labelled(lesson_workbook(name, brief=True))) for name in expected} == expected


def test_a_schedules_function_is_explained_under_the_update(lesson_workbook):
    labels = [row[0] for row in read_values(lesson_workbook("sgd", brief=True))["Start"]]
    assert labels.index("relu") == labels.index("Update") + 1


def test_momentum_is_not_said_to_go_downhill(lesson_workbook):
    plain, rolling = (labelled(lesson_workbook(name))["Update"] for name in ("slope", "two-valleys"))
    assert "downhill" in plain and "downhill" not in rolling


@pytest.mark.parametrize(
    ("options", "rule"),
    [
        ({}, "gradient = 2/N × Σ residual × input"),
        ({"loss": "half-sse"}, "gradient = Σ residual × input"),
        ({"loss": "huber"}, "gradient = 1/N × Σ δ × input"),
    ],
)
def test_the_gradient_of_many_parameters_keeps_its_factor(workbook, options, rule):
    assert rule in labelled(workbook("overfit", steps=2, **options))["Gradient"].split("\n")


def test_each_contender_has_its_name_and_its_rule(workbook):
    sheets = read_values(workbook("optimizers", steps=2))
    for number, name in enumerate(OPTIMIZERS, 1):
        title, rule = (row[0] for row in sheets[f"Descent {number}"][:2])
        assert SAY(f"optimizer.{name}.name") in title
        assert all(f"{state.name} ←" in rule for state in OPTIMIZERS[name].state)


@pytest.mark.parametrize(
    ("name", "first"), [("movies", ["A", "Space 1"]), ("attention", ["cats often say meow"])]
)
def test_result_names_its_rows(lesson_workbook, name, first):
    row = read_values(lesson_workbook(name, brief=True))["Result"][4]
    assert [cell for cell in row if cell in first] == first


def test_a_vector_and_a_bias_are_named_after_their_label(lesson_workbook):
    named = {"e1_2_1 (B)", "e2_3_2 (Love 1)", "b1_10 (K)", "b2_3 (Love 1)", "b"}
    assert named <= set(labelled(lesson_workbook("movies", brief=True)))


def test_the_maps_axis_has_a_plain_zero(lesson_workbook):
    assert read_values(lesson_workbook("curve"))["Surface"][4][2] == 0


@pytest.mark.parametrize("name", ["slope", "line", "overfit"])
def test_no_caption_on_workings_is_empty_or_cut_from_the_verdicts_tests(lesson_workbook, name):
    rows = read_values(lesson_workbook(name, brief=True))["Workings"]
    labels, is_blank = [row[0] for row in rows], [set(row) <= {"", None} for row in rows]
    assert not any(is_blank[place - 1] and is_blank[place] for place in range(1, len(rows)))
    assert not any(is_blank[labels.index(SAY("workings.verdict")) : labels.index(SAY("quantity.case"))])


def test_japanese_iris_is_as_small_as_the_english(lesson_workbook):
    assert lesson_workbook("iris", "ja").stat().st_size < 5_000_000


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_each_name_in_the_list_of_sheets_leads_to_its_sheet(lesson_workbook, lang):
    start, *others = openpyxl.load_workbook(lesson_workbook("line", lang)).worksheets
    links = {cell.value: cell.hyperlink.location for row in start.rows for cell in row if cell.hyperlink}
    assert {name: place.replace("'", "") for name, place in links.items()} == {
        sheet.title: f"{sheet.title}!A1" for sheet in others
    }
