"""Every format shows the same run, and a classifier's steps are compact enough to hold it."""

import numpy as np
import openpyxl
import oracle
import pytest
from engines import Calc, assert_recalculates, edit_in_office, needs_office
from oracle import assert_agrees, synthetic

import gdsheet
from gdsheet.workbook.verify import read_values


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (synthetic(600), {"hidden": "4"}),
        (synthetic(70), {"hidden": "3"}),
        (synthetic(6000, 20, classes=2), {}),
    ],
)
def test_every_format_gives_the_same_run_and_run_only_goes_further(tmp_path, data, options):
    page, book = (
        gdsheet.build(data, output=tmp_path / kind, format=kind, **options) for kind in ("html", "xlsx")
    )
    assert page.to_dict() == book.to_dict()
    assert "to keep the workbook responsive" in str(book)
    further = gdsheet.run(data, **options)
    assert len(further.losses) > len(book.losses)
    assert np.array_equal(further.losses[: len(book.losses)], book.losses)


def test_a_wide_logistic_table_holds_500_steps_of_short_formulas(tmp_path):
    data = synthetic(569, 30, classes=2)
    result = gdsheet.build(data, output=tmp_path, format="xlsx")
    assert len(result.losses) > 500
    line = list(openpyxl.load_workbook(result.files[0], read_only=True)["Descent"].values)[-1]
    arrays = [cell.text for cell in line if hasattr(cell, "text")]
    assert len(arrays) == 2 and all("MMULT" in formula and len(formula) < 320 for formula in arrays)


def test_a_long_logistic_table_holds_300_steps(tmp_path):
    result = gdsheet.build(synthetic(10_000, classes=2), learning_rate=0.01, output=tmp_path, format="json")
    assert len(result.losses) > 300


def test_softmax_on_a_few_hundred_rows_converges_in_whole_batches(tmp_path):
    result = gdsheet.build(synthetic(300, classes=3), output=tmp_path, format="xlsx")
    assert (result.status, "epochs" in result.to_dict()) == ("converged", False)
    assert Calc(result.files[0])["verdict"] == result.verdict


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("office", [False, pytest.param(True, marks=needs_office)])
def test_matrix_steps_follow_an_edit_as_the_oracle_does(workbook, classes, office):
    data = synthetic(520, 3, classes=classes)
    path = workbook(data, learning_rate=0.1, steps=40, optimizer="momentum")
    assert_recalculates(path, office=office)
    actual = 1.0 * (data["y"][:, None] == ["a", "b", "c"]) if classes == 3 else data["y"][:, None]
    inputs, outputs = np.column_stack([data[f"x{n}"] for n in (1, 2, 3)]), actual.shape[1]
    objective = oracle.network(
        inputs, actual, [3, outputs], "relu", "log-loss" if classes == 2 else "cross-entropy"
    )
    losses = oracle.descend(objective, np.zeros(4 * outputs), 0.3, 40, "momentum")[1]
    if office:
        (found,) = edit_in_office(path, [("learning_rate", 0, 0.3)], ["final_loss"])
        assert found["values"]["final_loss"] == pytest.approx(losses[-1], rel=1e-9)
    else:
        grid = Calc(path).edit("learning_rate", 0.3).grids()["Descent"]
        assert_agrees([row[grid[3].index("E")] for row in grid[4:]], losses)


@needs_office
def test_matrix_softmax_survives_scores_that_overflow(workbook):
    data = {"x": [-900, -800, 1, 2, 800, 900], "y": [*"aabbcc"]}
    path = workbook(data, init="w1_1=-1,w3_1=1", learning_rate=1e-7, steps=5, detail=1)
    assert_recalculates(path, office=True)


def test_a_rows_log_loss_reads_as_it_is_taught(lesson_workbook):
    sheet = openpyxl.load_workbook(lesson_workbook("penguins"), read_only=True)["Steps"]
    rows = list(sheet.iter_rows(max_row=12))
    top = next(place for place, row in enumerate(rows) if row[0].value == "Step 0") + 2
    cells = {
        head.value.split("\n")[0]: cell
        for head, cell in zip(*rows[top : top + 2], strict=False)
        if head.value
    }
    y, yes, no = (
        cells[key].coordinate for key in ("species = Chinstrap", "ln(prediction)", "ln(1 − prediction)")
    )
    assert cells["row's loss"].value == f"=-{y}*{yes}-(1-{y})*{no}"


def test_numbered_weights_stand_beside_their_inputs(workbook):
    sheets = read_values(workbook({"area": [1, 2, 4, 5], "age": [3, 1, 2, 2], "y": [1, 2, 5, 4]}, steps=3))
    assert {"w1 (area)", "w2 (age)", "b"} <= {row[0] for row in sheets["Start"]}
    assert sheets["Descent"][3][1:4] == ["w1\n(area)", "w2\n(age)", "b"]


def exact_on_start(grids):
    return [row[4] for row in grids["Start"] if str(row[0]).startswith(("w", "b")) and len(row[0]) < 3]


@pytest.mark.parametrize("degree", [3, 5, 7, 9])
def test_a_polynomials_exact_answer_is_right_or_withheld(workbook, degree):
    x = np.arange(1.0, 13)
    y = np.sin(x / 2) * 10 + np.random.RandomState(0).normal(size=12).round(2)
    model = "y = " + " + ".join(f"w{power}*x^{power}" for power in range(1, degree + 1)) + " + b"
    path = workbook({"x": x, "y": y}, model=model, steps=20)
    assert_recalculates(path)

    def best():
        return pytest.approx(np.roll(np.polynomial.Polynomial.fit(x, y, degree).convert().coef, -1), rel=1e-3)

    calc = Calc(path)
    assert exact_on_start(calc.grids()) == best()
    y[4] = 20
    found = exact_on_start(calc.edit("data_y", 20, 4).grids())
    assert found == (best() if degree < 7 else ["cannot tell"] * (degree + 1))
    assert ("cannot tell" in calc["verdict"]) == (degree >= 7)
