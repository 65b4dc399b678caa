"""Which columns and which kind of model a table gets by default, and that the hints about it work."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import gdsheet
from gdsheet.errors import InputError

SYNTHETIC = Path(__file__).parent / "synthetic"
X = [1.5, 4.0, 2.5, 7.0, 3.5, 6.0, 5.5, 8.0, 0.5, 9.5, 4.5, 6.5]
Y = [3.1, 9.4, 5.2, 15.9, 7.7, 13.0, 12.6, 17.1, 2.2, 20.3, 9.9, 14.8]
IS_HIGH = [0, 1, 0, 1, 0, 0, 1, 1, 0, 1, 0, 1]
SMOKER = ["no", "yes", "Yes", "no"] * 3


def report(source, **options):
    return gdsheet.run(source, steps=1, **options).to_dict()


def notes(source, **options):
    return " ".join(report(source, **options)["notes"])


def hinted(option, message):
    """The option's value, as a shell would read it from the message."""
    return shlex.split(message[message.index(f"--{option} ") :])[1]


def least_squares(*columns):
    *inputs, target = columns
    return np.linalg.lstsq(np.column_stack([*inputs, np.ones(len(target))]), target)[0]


def exact(result):
    return list(result["exact"]["parameters"].values())


@pytest.mark.parametrize(
    ("file", "model", "parameters"),
    [
        ("weather_flags.csv", "[平均気温(℃)] = w1·[日照時間(時間)] + b", [0.48661, 9.4903]),
        ("logger.txt", "Position = w1·Time + b", [0.98, 0.157]),
        ("code_column.csv", "returned = sigmoid(w1·age + w2·fare + b)", [0.03663, 0.04967, -4.632]),
        ("class_code.data", "[y=4] = sigmoid(w1·x2 + w2·x3 + b)", [0.6504, -0.541, -0.7536]),
        ("notes_below.xlsx", "height = w1·water + b", [1.9976, 1.0357]),
        ("preamble.dat", "y = w1·x + b", [1.9976, 1.0357]),
    ],
)
def test_course_files(file, model, parameters):
    result = report(SYNTHETIC / file)
    assert result["model"] == [model]
    assert exact(result) == pytest.approx(parameters, rel=1e-3)


def test_files_of_bare_numbers():
    wrapped = np.array((SYNTHETIC / "wrapped.txt").read_bytes().split(), dtype=float).reshape(-1, 7)
    assert exact(report(SYNTHETIC / "wrapped.txt")) == pytest.approx(least_squares(*wrapped.T))
    cars = np.loadtxt(SYNTHETIC / "spaces_then_tab.data", usecols=[1, 2, 3, 0], unpack=True)
    assert exact(report(SYNTHETIC / "spaces_then_tab.data", target="x1")) == pytest.approx(
        least_squares(*cars)
    )
    _, *unnumbered = np.loadtxt(SYNTHETIC / "rownumber_leak.data", delimiter=",", unpack=True)
    assert exact(report(SYNTHETIC / "rownumber_leak.data")) == pytest.approx(least_squares(*unnumbered))


IDS = [1033078, 842302, 1033078, 61634, 1218105, 13454352, 536708, 1096800, 877291, 1171845, 95719, 1002945]
FIRST_COLUMNS = {
    "row numbers": (range(1, 13), False),
    "row numbers from 0, with a gap": ([*range(5), *range(6, 13)], False),
    "pupils' numbers": (range(3101, 3113), False),
    "IDs that repeat and are out of order": (IDS, False),
    "years": (range(2001, 2013), True),
    "heights": (range(58, 70), True),
    "scores": ([3, 9, 1, 7, 10, 4, 6, 2, 8, 5, 7, 3], True),
    "areas": ([2104, 1600, 2400, 1416, 3000, 1985, 1534, 1427, 1380, 1494, 1940, 852], True),
    "prices": ([number // 1000 * 1000 for number in IDS], True),
    "populations": ([int(y * 100_000) + 7 for y in Y], True),
}


@pytest.mark.parametrize(("first", "is_input"), FIRST_COLUMNS.values(), ids=FIRST_COLUMNS)
def test_the_first_column_without_a_header(tmp_path, first, is_input):
    path = tmp_path / "table.data"
    np.savetxt(path, np.column_stack([first, X, Y]), fmt="%.10g", delimiter=",")
    assert ("x1" in report(path)["model"][0]) == is_input
    assert "x1" in report(path, features="x1,x2")["model"][0]
    np.savetxt(path, np.column_stack([first, Y]), fmt="%.10g", delimiter=",")
    assert report(path)["model"] == ["y = w1·x1 + b"]


@pytest.mark.parametrize("typo", ["7o", "#DIV/0!", "7 kg", 1e60])
def test_a_fault_is_pointed_at_and_stops_only_a_column_that_is_needed(typo):
    table = {"x": X, "age": [30, 41, typo, *range(9)], "y": Y}
    assert exact(report(table)) == pytest.approx(least_squares(X, Y))
    assert "line 3, column age" in notes(table)
    needs = [(table, {"features": "x,age"}), ({"x": X, "age": table["age"]}, {})]
    for source, options in [*needs, ({"age": table["age"], "y": Y}, {})]:
        with pytest.raises(InputError, match="line 3, column age"):
            report(source, **options)


def test_codes_are_neither_an_input_nor_the_target():
    table = {"x": X, "y": Y, "ticket": ["136A", "PC 17", "A/5 2", *range(900, 909)]}
    assert report(table)["model"] == ["y = w1·x + b"]
    assert "(IDs): ticket" in notes(table)


def test_y_is_the_target_only_among_xs():
    assert report({"y": Y, "x": X})["model"] == ["y = w1·x + b"]
    assert report({"y": Y, "z": X})["model"] == ["z = w1·y + b"]


@pytest.mark.parametrize("codes", [(1, 2), (2, 4), (-1, "+1"), (9, 10), (-2, -1), (0.25, 0.75)])
def test_two_values_are_classes_and_the_larger_is_positive(codes):
    table = {"x": X, "y": [codes[high] for high in IS_HIGH]}
    best = LogisticRegression(C=1e12, tol=1e-10).fit(np.array(X)[:, None], IS_HIGH)
    assert exact(report(table)) == pytest.approx([*best.coef_[0], *best.intercept_], rel=1e-4)
    line = least_squares(X, [float(code) for code in table["y"]])
    assert exact(report(table, loss="mse")) == pytest.approx(line)
    assert exact(report(table, model="y = w*x + b")) == pytest.approx(line)


def test_two_values_in_a_short_table_are_a_number_until_the_hint_is_followed():
    codes = [2 + 2 * high for high in IS_HIGH]
    assert report({"x": X[:10], "y": codes[:10]})["loss_function"] == "log-loss"
    table = {"x": X[:9], "y": codes[:9]}
    assert report(table)["loss_function"] == "mse"
    classified = report(table, loss=hinted("loss", notes(table)))
    assert classified["model"] == ["[y=4] = sigmoid(w1·x + b)"]
    assert exact(report(table, model="y = sigmoid(w*x + b)", loss="log-loss")) == exact(classified)


def test_one_number_is_one_class_however_it_is_spelt():
    table = {"x": X, "y": ["2.0", "4.0", *(str(2 + 2 * high) for high in IS_HIGH[2:])]}
    assert "y: 2 (6), 4 (6)" in str(gdsheet.run(table, steps=1))


@pytest.mark.parametrize("heading", ["class", "Label", "Species", "wine_type", "品種"])
def test_codes_under_a_heading_for_classes(heading):
    assert report({"x": X, heading: [1, 2, 3] * 4})["loss_function"] == "cross-entropy"
    assert report({"x": X, heading: range(12)})["loss_function"] == "mse"


@pytest.mark.parametrize("heading", ["rating", "class size", "number of species", "subclasses"])
def test_codes_under_another_heading_are_a_number_until_the_hint_is_followed(heading):
    table = {"x": X, heading: [1, 2, 3] * 4}
    assert report(table)["loss_function"] == "mse"
    followed = report(table, loss=hinted("loss", notes(table)))
    assert len(followed["result"]["parameters"]) == 6
    assert "--loss" not in notes(table, loss="mse") + notes({"x": X, heading: Y})


@pytest.mark.parametrize("lang", ["en", "ja"])
@pytest.mark.parametrize(
    "name", ["age", "floor area", "area, net", "縦、横", "[m]", "area [m], net", "cost $US", "it's 5\"", "-x"]
)
def test_the_hint_for_a_text_column_can_be_pasted(name, lang):
    table = {name: X, "pupil": list("abcdefghijkl"), "smoker": SMOKER, "y": Y}
    message = notes(table, lang=lang)
    assert not re.search(r'--features "[^"]*\$', message)  # a shell would expand it
    followed = report(table, features=hinted("features", message))
    assert exact(followed) == pytest.approx(least_squares(X, [0, 1, 1, 0] * 3, Y))


def test_a_table_of_labels_alone_gets_the_hint_too():
    table = {"smoker": SMOKER, "y": Y}
    with pytest.raises(InputError) as caught:
        report(table)
    followed = report(table, features=hinted("features", str(caught.value)))
    assert exact(followed) == pytest.approx(least_squares([0, 1, 1, 0] * 3, Y))


def test_two_labels_inside_a_model():
    table, smokes = (
        {"x": X, "smoker": SMOKER, "town": ["A", "B", "C"] * 4, "y": Y},
        np.array([0, 1, 1, 0] * 3),
    )
    result = report(table, model="y = a*x + s*smoker + c*x*smoker + b")
    assert exact(result) == pytest.approx(least_squares(X, smokes, X * smokes, Y))
    with pytest.raises(InputError, match=r"smoker = sigmoid"):
        report(table, model="smoker = a*x + b")
    assert report(table, model="smoker = sigmoid(a*x + b)")["loss_function"] == "log-loss"
    with pytest.raises(InputError, match=r"town has more than two labels.*--features"):
        report(table, model="y = a*town + b")


def test_a_suggested_column_can_be_typed_as_it_stands():
    table, model = {"Heat [°C]": [1, 2, 3], "Sales (k)": [2, 4, 5]}, "Sales = w*Heat + b"
    for short in ("Sales", "Heat"):
        with pytest.raises(InputError) as refusal:
            gdsheet.run(table, model=model)
        model = model.replace(short, re.search(r"Did you mean (.*)\?", str(refusal.value))[1])
    assert gdsheet.run(table, model=model).exact["w"] == pytest.approx(1.5)
