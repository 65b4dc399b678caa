"""The built-in lessons' workbooks, against real engines, the oracle and Excel's rules."""

import re

import numpy as np
import openpyxl
import oracle
import pytest
from engines import assert_recalculates, needs_office, recalculated_in_office
from lint import lint
from openxml_audit import OpenXmlValidator
from oracle import assert_agrees, standardised, with_ones

from gdsheet.lessons import built_in
from gdsheet.workbook.verify import read_values, verify_workbook

LESSONS = list(built_in())
DESIGNS = {
    "line": lambda d: (with_ones(d["x"]), d["y"]),
    "plane": lambda d: (with_ones(d["x"], d["y"]), d["z"]),
    "curve": lambda d: (with_ones(d["x"] ** 2, d["y"]), d["z"]),
    "housing": lambda d: (with_ones(standardised(d["area"]), standardised(d["age"])), d["price"]),
}


@pytest.mark.parametrize("name", LESSONS)
def test_recalculates_and_passes_the_lint_and_the_gradient_check(lesson_workbook, name):
    calc = assert_recalculates(lesson_workbook(name, brief=True))
    assert lint(lesson_workbook(name, brief=True)) == []
    last = calc["last_step"]
    assert all(calc.edit("shown_step", step)["gradient_check"] is True for step in (0, 4, last))


@needs_office
@pytest.mark.parametrize("name", LESSONS)
def test_recalculates_in_libreoffice(lesson_workbook, name):
    verdict = verify_workbook(lesson_workbook(name), recalculated_in_office)
    assert [message.key for message in verdict.messages] == ["verify.agrees"], verdict.messages
    assert verdict.messages[0].values["count"] < 500_000


@pytest.mark.parametrize(
    ("name", "lang"), [("line", "en"), ("sgd", "ja"), ("class-data", "en"), ("xor", "ja")]
)
def test_passes_the_schema_validator(workbook, name, lang):
    findings = OpenXmlValidator().validate(workbook(name, steps=3, lang=lang, compare="adam")).errors
    # Inline strings are valid. The validator only remarks that Excel stores them differently on saving.
    assert [finding for finding in findings if finding.id != "Excel_InlineStrCells"] == []


@pytest.mark.parametrize("name", ["line", "sgd", "xor"])
def test_japanese_recalculates_and_leaves_no_english(lesson_workbook, name):
    path = lesson_workbook(name, "ja")
    assert_recalculates(path)
    texts = {
        cell for grid in read_values(path).values() for row in grid for cell in row if isinstance(cell, str)
    }
    assert {word for text in texts for word in re.findall("[A-Za-z]{4,}", text)} <= {
        "sigmoid",
        "tanh",
        "relu",
        "RMSE",
    }


@pytest.mark.parametrize("name", DESIGNS)
def test_every_number_on_steps_and_descent_is_the_oracles(lesson_workbook, name):
    keys, data = oracle.lesson(name)
    inputs, actual = DESIGNS[name](data)
    rate, (count, width) = keys["learning-rate"], inputs.shape
    path, losses, gradients = oracle.descend(
        oracle.squares(inputs, actual, keys["loss"]), np.zeros(width), rate, keys["steps"]
    )
    sheets = read_values(lesson_workbook(name))

    descent = np.array([row[: 2 + 3 * width] for row in sheets["Descent"] if isinstance(row[0], float)])
    assert_agrees(descent[:, 1 : 1 + width], path)
    assert_agrees(descent[:, 1 + width], losses)
    assert_agrees(descent[:, 2 + width : 2 + 2 * width], gradients)
    assert_agrees(descent[:, 2 + 2 * width :], -rate * gradients)

    tops = [number for number, row in enumerate(sheets["Steps"]) if re.fullmatch(r"Step \d+", str(row[0]))]
    assert len(tops) == keys["steps"] + 1 or name == "housing"
    prediction = sheets["Steps"][tops[0] + 2].index("prediction")
    blocks = np.array([sheets["Steps"][top + 3 : top + 3 + count] for top in tops], dtype=object)
    predictions = path[: len(tops)] @ inputs.T
    assert_agrees(blocks[:, :, prediction], predictions)
    assert_agrees(blocks[:, :, prediction + 1], predictions - actual)
    assert_agrees(blocks[:, :, -width:], (predictions - actual)[:, :, None] * inputs)


def test_has_the_contracted_sheets_and_names_and_readable_formulas(lesson_workbook):
    book = openpyxl.load_workbook(lesson_workbook("plane"))
    assert book.sheetnames[:6] == ["Start", "Data", "Steps", "Descent", "Inspect", "Surface"]
    wanted = {
        "learning_rate",
        "shown_step",
        "start_a",
        "data_z",
        "final_loss",
        "final_c",
        "verdict",
        "gradient_check",
    }
    assert wanted <= set(book.defined_names)
    assert [sheet.title for sheet in book if sheet.sheet_properties.tabColor] == ["Exact", "Workings"]
    assert len(book["Start"]._charts) == 3
    assert all(book[name].freeze_panes for name in ("Data", "Steps", "Descent"))
    formulas = [cell.value for row in book["Steps"].iter_rows() for cell in row if cell.data_type == "f"]
    assert max(map(len, formulas)) < 45
    assert any(re.fullmatch(r"=-learning_rate\*\$?[A-Z]\$?\d+", formula) for formula in formulas)


def test_the_same_input_gives_the_same_bytes(workbook, lesson_workbook):
    assert workbook("sgd").read_bytes() == lesson_workbook("sgd").read_bytes()
