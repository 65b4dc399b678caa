"""A function's workbook, and the cells that a learner stops, penalises and judges a run with."""

import re

import numpy as np
import openpyxl
import oracle
import pytest
from engines import Calc, assert_recalculates, edit_in_office, needs_office
from lint import lint
from oracle import synthetic

import gdsheet
from gdsheet.workbook.verify import read_values

SEPARABLE = {"x": [1, 2, 3, 4, 5, 6], "y": [0, 0, 0, 1, 1, 1]}
CELLS = {"r2": "r_squared", "test_r2": "test_r_squared"}
# A job, and edits that add up.
EDITS = {
    "ridge": ("ridge", {}, [("l2_penalty", 0.5), ("last_step", 7), ("l2_penalty", 0)]),
    "overfit": ("overfit", {}, [("last_step", 100), ("last_step", 20), ("last_step", 1)]),
    "logistic": (
        synthetic(40, classes=2),
        {"l2": 0.1, "test_rows": 12, "steps": 150, "learning_rate": 0.8, "detail": 3},
        [("threshold", 0.8), ("l2_penalty", 0.3), ("last_step", 9), ("threshold", 0.3)],
    ),
    "separable": (
        SEPARABLE,
        {"l2": 0, "steps": 150, "learning_rate": 1, "scale": "standard"},
        [("l2_penalty", 0.1), ("l2_penalty", 0)],
    ),
    "batches": (
        synthetic(24, 5),
        {"l2": 0.01, "test_rows": 14, "batch_size": 3, "steps": 60, "learning_rate": 0.05},
        [("last_step", 41), ("last_step", 8), ("l2_penalty", 1)],
    ),
    "huber": ("outliers", {}, [("huber_delta", 3), ("last_step", 5)]),
    "function": ("two-valleys", {}, [("momentum", 0.9), ("last_step", 12)]),
}


def expectations(source, options, edits):
    """After each edit, what `run` gives for the named cells."""
    changed, constants = dict(options), {}
    for name, value in edits:
        if name in ("last_step", "l2_penalty"):
            changed["steps" if name == "last_step" else "l2"] = value
        else:
            constants[name] = value
        result = gdsheet.run(source, **changed, set=constants)
        cells = {"verdict": result.verdict, "final_loss": result.loss}
        cells |= {f"final_{parameter}": each for parameter, each in result.parameters.items()}
        cells |= {
            CELLS.get(key, key): "—" if np.isnan(each) else each for key, each in result.measures.items()
        }
        if result.exact and (result.status == "converged" or "r2" in result.measures):
            cells |= {f"exact_{parameter}": each for parameter, each in result.exact.items()}
        if result.best_step is not None:
            cells["test_loss"] = result.to_dict()["result"]["test_loss"]
            cells["best_step"] = gdsheet.run(
                source, **changed | {"steps": options.get("steps")}, set=constants
            ).best_step
        yield cells


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_agrees_with_run(workbook, name):
    source, options, edits = EDITS[name]
    calc = Calc(workbook(source, **options))
    for edit, expected in zip(edits, expectations(source, options, edits), strict=True):
        calc.edit(*edit)
        assert {cell: calc[cell] for cell in expected} == pytest.approx(expected), edit


@needs_office
@pytest.mark.parametrize("name", ["ridge", "logistic", "batches"])
def test_an_edit_in_a_running_libreoffice_agrees_with_run(workbook, name):
    source, options, edits = EDITS[name]
    every = list(expectations(source, options, edits))
    names = list({cell: None for expected in every for cell in expected})
    found = edit_in_office(workbook(source, **options), [(cell, 0, value) for cell, value in edits], names)
    for each, expected in zip(found, every, strict=True):
        assert {cell: each["values"][cell] for cell in expected} == pytest.approx(expected)


@needs_office
@pytest.mark.parametrize("edit", [("l2_penalty", 0, 0.4), ("learning_rate", 0, 0.001), ("data_x1", 0, 9)])
def test_the_very_first_edit_gets_through_the_array_formulas(workbook, edit):
    source, options, _ = EDITS["logistic"]
    path, names = workbook(source, **options), ["final_w1", "accuracy", "test_loss", "verdict"]
    calc = Calc(path).edit(edit[0], edit[2])
    (found,) = edit_in_office(path, [edit], names)
    assert found["values"] == pytest.approx({name: calc[name] for name in names})


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        *(("last_step", value, "whole number from 1 to 20") for value in (0, 21, 2.5)),
        ("last_step", "", "blank or holds text"),
        ("l2_penalty", -1, "cannot be negative"),
        ("threshold", 1, "above 0 and below 1"),
    ],
)
def test_a_pasted_value_out_of_range_takes_the_verdicts_place(workbook, name, value, words):
    assert words in Calc(workbook(SEPARABLE, l2=0.1, steps=20)).edit(name, value)["verdict"]


def test_a_penalty_keeps_the_matrix_formula(workbook):
    book = openpyxl.load_workbook(workbook(synthetic(30, 8, classes=2), l2=0.1, steps=9, detail=1))
    formulas = [
        cell.value.text for cell in book["Descent"][book["Descent"].max_row] if hasattr(cell.value, "text")
    ]
    assert (
        sum("l2_penalty" in formula and formula.startswith("=MMULT(TRANSPOSE") for formula in formulas) == 1
    )


def test_each_step_shows_its_penalty_and_its_rate(workbook):
    sheets = read_values(workbook("line", l2=0.5, schedule="1/(1 + step)", steps=4))
    slopes = gdsheet.run("line", l2=0.5, schedule="1/(1 + step)", steps=4).path["a"]

    def beside(label):
        return [row[row.index(label) + 1] for row in sheets["Steps"] if label in row]

    assert beside("penalty = λ × Σ weight²") == pytest.approx(0.5 * slopes**2)
    assert beside("from the penalty = 2 × λ × weight") == pytest.approx(slopes)
    headings, *lines = sheets["Descent"][3:]
    assert [line[headings.index("ηₜ")] for line in lines] == pytest.approx(0.03 / np.arange(1, 6))
    assert beside("ηₜ") == pytest.approx(0.03 / np.arange(1, 6))


def test_the_least_squares_line_follows_an_outlier_and_huber_does_not(lesson_workbook):
    calc, (_, data) = Calc(lesson_workbook("outliers")), oracle.lesson("outliers")
    before = calc["final_a"]
    grids = calc.edit("data_y", -50, 8).grids()
    rival = next(row[1:3] for row in grids["Exact"] if row[0] == "exact answer")
    assert rival == pytest.approx(np.polyfit(data["x"], [*data["y"][:-1], -50], 1))
    assert calc["final_a"] == pytest.approx(before)


def test_a_class_is_shown_by_its_label(workbook):
    grid = read_values(workbook(synthetic(12, classes=3), steps=2))["Result"]
    column = grid[3].index("predicted class")
    assert {row[place] for row in grid[4:16] for place in (column - 1, column)} == set("abc")


@pytest.mark.parametrize(
    ("options", "sheets"),
    [
        ({"minimize": "x^2"}, []),
        ({"minimize": "x^3 - 3x", "optimizer": "adam", "schedule": "0.9^step"}, []),
        ({"minimize": "x^2 + 2y^2", "compare": "momentum"}, ["Surface", "Compare"]),
        ({"minimize": "x - ln(x) + a*y^2 + z^4", "freeze": "a", "init": "a=2"}, ["Surface"]),
    ],
)
def test_a_functions_workbook_is_as_small_as_the_idea(workbook, options, sheets):
    path = workbook(None, steps=12, **options)
    assert_recalculates(path)
    assert (path.name, lint(path)) == ("function.xlsx", [])
    grids = read_values(path)
    assert list(grids)[: len(sheets) + 3] == ["Start", "Steps", *sheets, "Workings"]
    words = " ".join(cell for grid in grids.values() for row in grid for cell in row if isinstance(cell, str))
    assert re.findall(r"\b(?:rows?|residuals?|predict\w*|data)\b", words, re.IGNORECASE) == []
    calc = Calc(path)
    for rate in (0.01, 0.3, 1.2):
        edited = gdsheet.run(steps=12, learning_rate=rate, **options)
        assert calc.edit("learning_rate", rate)["verdict"] == edited.verdict
