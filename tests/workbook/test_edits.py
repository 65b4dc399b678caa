"""Nothing goes stale: after an edit, the workbook says what a fresh calculation says."""

import numpy as np
import openpyxl
import oracle
import pytest
from engines import Calc, edit_in_office, needs_office
from oracle import standardised, synthetic, with_ones

import gdsheet
from gdsheet.lessons import built_in, read_built_in
from gdsheet.workbook.verify import differences, read_values

FINALS = ["final_w1", "final_w2", "final_b", "final_loss"]


def expected_finals(data, rate, start, steps, scale):
    columns = [data["x1"], data["x2"]]
    objective = oracle.squares(
        with_ones(*(map(standardised, columns) if scale else columns)), data["y"], "mse"
    )
    path, losses, _ = oracle.descend(objective, start, rate, steps)
    *slopes, intercept = path[-1]
    if scale:
        slopes = np.array(slopes) / np.std(columns, axis=1)
        intercept -= slopes @ np.mean(columns, axis=1)
    return pytest.approx([*slopes, intercept, losses[-1]], rel=1e-9)


def edits_and_answers(rows, steps, scale):
    data = synthetic(rows)
    edited = {**data, "x1": np.where(np.arange(rows) == rows - 2, 4.5, data["x1"])}
    return [
        (("learning_rate", 0, 0.003), expected_finals(data, 0.003, [0, 0, 0], steps, scale)),
        (("start_w2", 0, -2), expected_finals(data, 0.003, [0, -2, 0], steps, scale)),
        (("data_x1", rows - 2, 4.5), expected_finals(edited, 0.003, [0, -2, 0], steps, scale)),
        (("learning_rate", 0, 0.0071), expected_finals(edited, 0.0071, [0, -2, 0], steps, scale)),
    ]


# Written out throughout; carried on with SUMPRODUCT; carried on with XᵀX.
SHAPES = [(120, 25, "all", False), (120, 400, 6, True), (700, 300, None, False)]


@pytest.mark.parametrize(("rows", "steps", "detail", "scale"), SHAPES)
def test_edits(workbook, rows, steps, detail, scale):
    calc = Calc(
        workbook(
            synthetic(rows),
            learning_rate=0.01,
            steps=steps,
            detail=detail,
            scale="standard" if scale else "none",
        )
    )
    for (name, offset, value), expected in edits_and_answers(rows, steps, scale):
        calc.edit(name, value, offset)
        assert [calc[name] for name in FINALS] == expected
        assert calc["gradient_check"] is True


@needs_office
@pytest.mark.parametrize(("rows", "steps", "detail", "scale"), SHAPES)
def test_edits_in_a_running_libreoffice(workbook, rows, steps, detail, scale):
    path = workbook(
        synthetic(rows), learning_rate=0.01, steps=steps, detail=detail, scale="standard" if scale else "none"
    )
    edits, answers = zip(*edits_and_answers(rows, steps, scale), strict=True)
    assert [list(found["values"].values()) for found in edit_in_office(path, edits, FINALS)] == list(answers)


@needs_office
@pytest.mark.parametrize("name", built_in())
def test_a_lesson_retrains_in_a_running_libreoffice(lesson_workbook, name):
    rate = read_built_in(name, "en")["learning-rate"] / 4
    expected = gdsheet.run(name, learning_rate=rate, steps=oracle.brief_steps(name))
    finals = {f"final_{parameter}": value for parameter, value in expected.parameters.items()}
    (found,) = edit_in_office(
        lesson_workbook(name, brief=True),
        [("learning_rate", 0, rate)],
        ["final_loss", *finals, "gradient_check"],
    )
    assert found["values"] == pytest.approx(
        {"final_loss": expected.loss, **finals, "gradient_check": 1}, rel=1e-9
    )


@pytest.mark.parametrize("name", ["line", "sgd", "penguins"])
def test_every_cell_follows_the_rate(workbook, name):
    """An edited workbook is, cell for cell, the one that would have been built with that rate."""
    calc = Calc(workbook(name, steps=12, learning_rate=0.02)).edit("learning_rate", 0.07)
    path = workbook(name, steps=12, learning_rate=0.07)
    calc.edit("shown_step", Calc(path)["shown_step"])
    loose = dict([calc.names["finite_differences"]])
    assert list(differences(read_values(path), calc.grids(), loose)) == []


@pytest.mark.parametrize("detail", ["all", 2])
def test_the_verdict_follows_the_rate_even_past_overflow(workbook, detail):
    calc = Calc(workbook("line", detail=detail))
    assert "Converged" in calc["verdict"]
    assert "Not converged" in calc.edit("learning_rate", 0.001)["verdict"]
    _, data = oracle.lesson("line")
    limit = 2 / np.linalg.eigvalsh(with_ones(data["x"]).T @ with_ones(data["x"]))[-1]
    for rate in (0.14, 1e9):
        assert "too large" in calc.edit("learning_rate", rate)["verdict"]
        assert f"below {limit:.3f}" in calc["verdict"]
    assert calc["final_loss"] == "#NUM!"


@needs_office
def test_the_verdict_works_with_a_decimal_comma(lesson_workbook, monkeypatch):
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    edits = [("learning_rate", 0, 1e9), ("learning_rate", 0, 0.05)]
    overflowed, fine = edit_in_office(lesson_workbook("line"), edits, ["verdict"])
    assert "Stay below 0,132" in overflowed["values"]["verdict"]
    assert "Converged" in fine["values"]["verdict"]


@pytest.mark.parametrize(("value", "offset"), [("", 1), ("many", 1), (7, 5)])
def test_a_blank_text_or_added_row_is_noticed(lesson_workbook, value, offset):
    assert "needs attention" in Calc(lesson_workbook("line")).edit("data_x", value, offset)["verdict"]


def test_a_mistyped_label_is_noticed(workbook):
    calc = Calc(workbook(synthetic(12, classes=3), steps=2))
    assert "needs attention" not in calc.edit("data_y", "b")["verdict"]
    assert "needs attention" in calc.edit("data_y", "B")["verdict"]


def test_a_broken_formula_changes_the_descent_and_fails_the_check(lesson_workbook):
    calc = Calc(lesson_workbook("line")).edit("shown_step", 0)
    grid, sheet = calc.grids()["Steps"], calc.sheets.index("Steps")
    row = next(number for number, cells in enumerate(grid, 1) if "residual × x" in cells)
    first_loss = calc.grids()["Descent"][5][3]
    calc.model.set_user_input(sheet, row + 1, grid[row - 1].index("residual × x") + 1, "50")
    calc.model.evaluate()
    assert calc["gradient_check"] is False
    assert calc.grids()["Descent"][5][3] != first_loss


@pytest.mark.parametrize("model", ["y = v*relu(w*x + b) + c", "h = relu(w*x + b); y = v*h + c"])
def test_the_check_does_not_cry_wolf_at_a_kink(workbook, model):
    path = workbook(
        {"x": [-1, 3, 1], "y": [1, 4, 2]}, model=model, init="w=1,b=-1,v=2,c=0", learning_rate=0.01, steps=3
    )
    assert Calc(path).edit("shown_step", 0)["gradient_check"] is True


def test_spare_rows_count_once_filled_and_can_be_switched_off(workbook):
    data = {"x": [1.0, 2, 4], "y": [2.0, 3, 7]}
    calc = Calc(
        workbook(data, model="y = a*ln(x) + b", spare_rows=4, scale="standard", learning_rate=0.2, steps=60)
    )

    def assert_fits(x, y):
        assert [calc["final_a"], calc["final_b"]] == pytest.approx(np.polyfit(np.log(x), y, 1))
        assert calc["N_rows"] == len(x)
        assert "Converged" in calc["verdict"]

    calc.edit("data_x", 9, 4)
    assert_fits([1, 2, 4], [2, 3, 7])
    calc.edit("data_y", 8, 4)
    assert_fits([1, 2, 4, 9], [2, 3, 7, 8])
    calc.edit("use_row", 0, 0)
    assert_fits([2, 4, 9], [3, 7, 8])


def test_an_extended_workbook_is_a_data_file(workbook, tmp_path):
    book = openpyxl.load_workbook(workbook("class-data", steps=2))
    cells = {
        name: book["Data"][next(book.defined_names[name].destinations)[1]]
        for name in ("data_span", "data_height", "use_row")
    }
    cells["use_row"][0][0].value = 0
    for name, value in (("data_span", 190), ("data_height", 186)):
        cells[name][7][0].value = value
        cells[name][-1][0].offset(1).value = value - 50
    book.save(tmp_path / "measured.xlsx")
    _, data = oracle.lesson("class-data")
    expected = np.polyfit([*data["span"][1:], 190, 140], [*data["height"][1:], 186, 136], 1)
    assert list(gdsheet.run(tmp_path / "measured.xlsx").exact.values()) == pytest.approx(expected)


def test_start_shows_the_losses_the_equation_and_a_prediction(lesson_workbook):
    rows = {row[0]: row[1] for row in read_values(lesson_workbook("housing"))["Start"]}
    result = gdsheet.run("housing")
    w1, w2, b = result.parameters.values()
    losses = next(row[1:5] for row in read_values(lesson_workbook("housing"))["Start"] if row[0] == "Loss")
    assert losses == pytest.approx(
        [result.losses[0], result.loss, result.loss, result.to_dict()["exact"]["loss"]]
    )
    assert rows["Fitted equation"] == f"price = {w1:.3f}·area − {-w2:.3f}·age + {b:.1f}"
    assert rows["Predicted price"] == pytest.approx(w1 * rows["area"] + w2 * rows["age"] + b)


@pytest.mark.parametrize("rows", [9, 600])
def test_the_surface_is_the_loss(workbook, rows):
    data = synthetic(rows)
    path = workbook(data, learning_rate=0.05, steps=8)
    objective = oracle.squares(with_ones(data["x1"], data["x2"]), data["y"], "mse")
    intercept, grid = Calc(path)["final_b"], read_values(path)["Surface"]
    for row in grid[5:20]:
        assert row[1:16] == pytest.approx(
            [objective(np.array([w1, row[0], intercept]))[0] for w1 in grid[4][1:16]]
        )


def test_accuracy_and_the_confusion_matrix_are_the_runs(lesson_workbook):
    result, grid = gdsheet.run("iris"), read_values(lesson_workbook("iris"))["Result"]
    assert [row[1] for row in grid if row[0] == "Accuracy"] == [result.accuracy, result.test_accuracy]
    matrix = np.array([row[1:4] for row in grid if row[0] in ("setosa", "versicolor", "virginica")])
    assert matrix.sum(axis=1).tolist() == [43, 43, 43, 7, 7, 7]
    assert np.trace(matrix[:3]) / 129 == result.accuracy
