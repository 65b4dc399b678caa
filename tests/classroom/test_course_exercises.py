"""Exercises on a function, a penalty, a robust loss and a schedule."""

from pathlib import Path

import numpy as np
import pytest
from engines import Calc, assert_recalculates

import gdsheet

ROSTER = Path(__file__).parents[2] / "docs/examples/class.csv"


def answers(folder, source, **options):
    """The filled-in workbook, which must earn full marks."""
    key = gdsheet.exercise(source, output=folder, level=2, **options).key
    path = next(key.glob("*.xlsx"))
    assert_recalculates(path)
    assert "100.0 out of 100" in str(gdsheet.grade(key, path, output=folder / "marks"))
    return Calc(path)


def rows_of(calc, kind, step=0):
    return np.array([calc[f"answer_step{step}_{kind}_row{row}"] for row in (1, 2, 3, 4)])


@pytest.mark.parametrize("options", [{}, {"roster": ROSTER}])
def test_a_function(tmp_path, options):
    calc = answers(tmp_path, "slope", **options)
    x = calc["answer_step0_next_x"]
    assert calc["answer_step1_loss_function"] == pytest.approx(x * x - 4 * x + 5)
    assert calc["answer_step1_gradient_x"] == pytest.approx(2 * x - 4)
    assert calc["answer_step1_next_x"] == pytest.approx(x - 0.2 * (2 * x - 4))


def test_a_function_has_no_rows_to_choose(tmp_path):
    with pytest.raises(gdsheet.InputError, match="no rows"):
        gdsheet.exercise(minimize="x^2", rows=2, output=tmp_path)


def test_a_penalty_and_a_schedule(tmp_path):
    calc = answers(tmp_path, "line", l2=0.5, schedule="1/(1 + step)", learning_rate=0.02)
    a, gradient = calc["answer_step0_next_a"], calc["answer_step1_gradient_a"]
    assert gradient == pytest.approx(rows_of(calc, "term_a", 1).sum() + a)
    assert calc["answer_step1_gradient_b"] == pytest.approx(rows_of(calc, "term_b", 1).sum())
    assert calc["answer_step1_loss_y"] == pytest.approx(
        np.sum(rows_of(calc, "residual_y", 1) ** 2) / 2 + a * a / 2
    )
    assert calc["answer_step1_update_a"] == pytest.approx(-0.01 * gradient)


def test_huber(tmp_path):
    calc = answers(tmp_path, "outliers", set="huber_delta=2")
    assert rows_of(calc, "delta_y") == pytest.approx(rows_of(calc, "residual_y").clip(-2, 2))
