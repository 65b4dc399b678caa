"""A function, a loss, a layer, an optimiser, a measure, a language and a lesson are each one entry."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import oracle
import pytest
from engines import assert_recalculates

ROOT = Path(__file__).parents[1]
ENTRIES = {
    "algebra/functions.py": (
        "FUNCTIONS = {\n",
        '"sinh": Function("np.sinh({0})", "SINH({0})", "Math.sinh({0})",'
        ' lambda u, f: call("sqrt", 1 + f**2)),',
    ),
    "methods/losses.py": (
        "    for loss in (\n",
        'Loss("quartic", averaged=True, of_residual=lambda r: r**4),'
        'Loss("absolute", averaged=True, of_residual=lambda r: call("abs", r)),'
        'Ridge("penalised", averaged=True, of_residual=lambda r: r**2),',
    ),
    "methods/optimizers.py": (
        "    return (\n",
        'Optimizer("sign", -RATE * call("sign", g)), Optimizer("fading", -RATE * g / (1 + 0.1 * TIME)),'
        'Optimizer("averaged", -RATE * m, {m: before(m) + (g - before(m)) / TIME}),',
    ),
    "program/network/layers.py": ("LAYERS = {\n", '"gate": Layer(gate, (Form.NUMBERS,), is_sized=False),'),
    "program/measures.py": (
        "OF_NUMBERS = (\n",
        'Measure("miss", "mean_miss", lambda _, r: total(call("abs", r)) / ROWS),',
    ),
    "locales/en.layers.toml": ("[layer]\n", 'gate = { name = "gate", idea = "Each input has a valve." }'),
    "locales/en.toml": ("[measure]\n", 'miss = { name = "Mean miss", meaning = "how far off a row is" }'),
}
GATE = """
def gate(stage, _):
    (given,) = stage.given.tensors
    valves = stage.learn(Tensor(Kind.PARAMETER, "G", "weights", given.axes), "g", -1, 1)
    opened = given.item * call("sigmoid", valves.item)
    return Flow(Form.NUMBERS, [stage.define("activation", "H", given.axes, opened)])


LAYERS = {"""
RIDGE = """
from gdsheet.algebra.expression import Kind, Sym, call


class Ridge(Loss):
    def objective(self, total, count):
        return total / count + 0.5 * Sym(Kind.PARAMETER, "a") ** 2


LOSSES = {"""
LESSON = """
title = "New"
model = "y = sinh(a*x) + b"
loss = "quartic"
optimizer = "sign"
learning-rate = 0.01
steps = 5
init = { a = 0.5, b = 0 }
data = { x = [-1, 0, 2], y = [0, 1, 3] }
"""
X, Y = (oracle.lesson("line")[1][column] for column in "xy")


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """Runs a command of a copy of gdsheet that has the new entries, and gives its output folder."""
    root = tmp_path_factory.mktemp("extended")
    package = shutil.copytree(ROOT / "gdsheet", root / "gdsheet")
    shutil.copytree(ROOT / "templates", package / "templates")
    for file, (opening, entry) in ENTRIES.items():
        source = (package / file).read_text(encoding="utf-8").replace("\nLOSSES = {", RIDGE)
        source = source.replace("\nLAYERS = {", GATE)
        assert opening in source
        (package / file).write_text(source.replace(opening, f"{opening}{entry}\n", 1), encoding="utf-8")
    english = "".join(path.read_text(encoding="utf-8") for path in package.glob("locales/en.*toml"))
    (package / "locales/eo.toml").write_text(english.replace("What happened", "Kio okazis"), encoding="utf-8")
    (package / "lessons/new.toml").write_text(LESSON, encoding="utf-8")

    def command(words):
        folder, environment = tmp_path_factory.mktemp("out"), {**os.environ, "PYTHONPATH": str(root)}
        words = [sys.executable, "-m", "gdsheet", *words.split(), "-o", folder]
        done = subprocess.run(words, cwd=root, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return folder

    return command


@pytest.fixture
def built(extended, visit):
    """A run's JSON, once the workbook and the playground are seen to give its numbers and its verdict."""

    def build(words):
        folder = extended(f"build {words} --format xlsx,html,json")
        book, page, report = (next(folder.glob(f"*.{kind}")) for kind in ("xlsx", "html", "json"))
        report, page = json.loads(report.read_bytes()), visit(page.read_text("utf-8"))
        calc = assert_recalculates(book)
        assert calc["verdict"] == page.inner_text("#verdict") == report["verdict"]
        assert calc["gradient_check"] is True
        assert page.evaluate("playground().losses") == pytest.approx([s["loss"] for s in report["steps"]])
        return report | {"workbook": calc, "page": page}

    return build


def test_one_of_each(extended, built):
    first, second, *_ = (report := built("new --lang eo"))["steps"]
    x, y = np.array([-1, 0, 2]), np.array([0, 1, 3])
    assert first["gradient"]["a"] == pytest.approx(
        np.mean(4 * (np.sinh(x / 2) - y) ** 3 * np.cosh(x / 2) * x)
    )
    assert second["parameters"] == {"a": 0.51, "b": 0.01}
    assert (report["status"], report["reason"]) == ("not-converged", "still-falling")
    assert list(extended("exercise new").glob("**/*.xlsx"))


@pytest.mark.parametrize("model", ["y=a*x+b --detail 2", "y=a*sinh(k*x)+b --init k=0.5,a=0.01"])
def test_a_loss_that_is_no_square_is_judged_by_its_own_measure(built, tmp_path, model):
    # On so small a target, even a good fit's mean absolute error is above the target's variance.
    table = tmp_path / "small.csv"
    table.write_text("x,y\n" + "".join(f"{x},{y / 100}\n" for x, y in zip(X, Y, strict=True)), "utf-8")
    job = f"{table} --model {model} --loss absolute"
    report = built(f"{job} --learning-rate 1e-4 --steps 40")
    followed = {"larger-rate": "2e-4 --steps 40", "more-steps": "1e-4 --steps 80"}[report["advice"]]
    assert built(f"{job} --learning-rate {followed}")["result"]["loss"] < report["result"]["loss"]


@pytest.mark.parametrize("rows", ["--detail 3", "--batch-size 1", "--batch-size 2"])
@pytest.mark.parametrize("optimizer", ["fading", "averaged"])
def test_an_optimiser_may_use_the_step_number(built, optimizer, rows):
    steps = built(f"line --optimizer {optimizer} --steps 8 {rows}")["steps"]
    path, gradients = (
        np.array([list(step[key].values()) for step in steps]) for key in ("parameters", "gradient")
    )
    t = np.arange(1, 10)[:, None]
    directions = gradients / (1 + 0.1 * t) if optimizer == "fading" else gradients.cumsum(axis=0) / t
    assert np.diff(path, axis=0) == pytest.approx(-0.03 * directions[:-1])


def test_an_objective_may_have_a_penalty(built):
    report = built("line --loss penalised --learning-rate 0.2 --steps 150 --detail 4")
    inputs = oracle.with_ones(X)
    best = np.linalg.solve(inputs.T @ inputs / len(X) + np.diag([0.5, 0]), inputs.T @ Y / len(X))
    assert list(report["result"]["parameters"].values()) == pytest.approx(best)
    assert report["status"] == "converged"


def test_a_layer_trains(built, tmp_path):
    np.savetxt(
        table := tmp_path / "three.csv", rows := np.random.RandomState(0).normal(size=(6, 3)), delimiter=","
    )
    report = built(f"{table} --layers gate --scale none --optimizer gd --learning-rate 0.1 --steps 4")
    at, gradient = (report["steps"][2][key] for key in ("parameters", "gradient"))
    valves, weights = 1 / (1 + np.exp([-at["g_1"], -at["g_2"]])), np.array([at["w2_1_1"], at["w2_1_2"]])
    residuals = rows[:, :2] * valves @ weights + at["b2_1"] - rows[:, 2]
    expected = 2 * residuals @ rows[:, :2] / 6 * weights * valves * (1 - valves)
    assert [gradient["g_1"], gradient["g_2"]] == pytest.approx(expected)
    assert "Each input has a valve." in report["page"].inner_text("body")


def test_an_optimiser_follows_a_schedule(built):
    steps = built("line --optimizer sign --schedule 1/(1+step) --steps 6")["steps"]
    assert np.diff([step["parameters"]["a"] for step in steps]) == pytest.approx(0.03 / np.arange(1, 7))


def test_a_measure_is_given_everywhere_beside_its_baseline(built):
    report = built("line --steps 3")
    a, b = report["result"]["parameters"].values()
    assert report["result"]["miss"] == pytest.approx(np.abs(a * X + b - Y).mean())
    assert report["workbook"]["mean_miss"] == pytest.approx(report["result"]["miss"])
    assert report["result"]["baseline"]["miss"] == pytest.approx(np.abs(Y - Y.mean()).mean())
    assert "Mean miss" in report["page"].inner_text("#playground")
