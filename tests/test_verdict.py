"""One run has one verdict wherever it is shown, and its advice helps."""

import html
import json
import shlex
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from engines import Calc, edit_in_office, needs_office
from oracle import synthetic
from scipy.optimize import linprog

import gdsheet
from gdsheet.cli.commands import gdsheet as command
from gdsheet.lessons import built_in
from gdsheet.methods.optimizers import OPTIMIZERS
from gdsheet.program.verdict import OUTCOMES

HOUSES = Path(__file__).parents[1] / "docs/examples/houses.csv"
APART = {"x": [1, 2, 3, 4, 5, 6, 7, 8, 9], "y": [*"aaabcbccb"]}
ALWAYS_WITH_ONE_CLASS = {"x": [1, 2, 3, 4, 5, 6], "flag": [0, 0, 1, 0, 0, 1], "y": [0, 1, 1, 1, 0, 1]}
TWINS = "w3=0.8,w4=0.6,b2=-0.2,v2=0.6"
JOBS = {
    "line": ("line", {}),
    "scaled": (synthetic(14, 3), {"scale": "standard"}),
    "batches": ("sgd", {}),
    "logistic": (synthetic(20, classes=2), {}),
    "logistic batches": (synthetic(20, classes=2), {"batch_size": 5}),
    "softmax": (synthetic(24, classes=3), {}),
    "no optimum": (APART, {}),
    "curve": (synthetic(12, 1), {"model": "y = a*exp(k*x1) + c", "init": "a=1,k=0.1,c=0"}),
    "network": (synthetic(10), {"hidden": "2", "activation": "tanh"}),
    "xor": ("xor", {}),
}


def outcome(source, **options):
    report = gdsheet.run(source, **options).to_dict()
    return report["status"], report["reason"], report["advice"]


def draws(name, count, seed):
    """Options with every optimiser, and rates from far too small to far too large."""
    source, options = JOBS[name]
    random = np.random.RandomState([seed, list(JOBS).index(name)])
    for _ in range(count):
        drawn = {**options, "optimizer": str(random.choice(["gd", "gd", *OPTIMIZERS]))}
        steps, rate = int(random.choice([1, 4, 12, 25, 60])), float(f"{10 ** random.uniform(-3, 0.3):.2g}")
        yield source, {**drawn, "steps": steps, "learning_rate": rate}


@pytest.mark.parametrize(
    ("source", "options", "expected"),
    [
        ("line", {}, ("converged", "optimum", None)),
        ("line", {"learning_rate": 0.13}, ("not-converged", "overshoots", "smaller-rate")),
        ("line", {"learning_rate": 0.001}, ("not-converged", "crawls", "larger-rate")),
        ("line", {"learning_rate": 0.14}, ("diverged", "rate-too-large", "smaller-rate")),
        ("line", {"learning_rate": 0.1, "steps": 3}, ("not-converged", "still-falling", "more-steps")),
        ("sgd", {}, ("not-converged", "learnt", None)),
        (
            "sgd",
            {"init": "a=2,b=3", "schedule": "1", "learning_rate": 0.05},
            ("not-converged", "learnt", None),
        ),
        ("sgd", {"learning_rate": 0.001}, ("not-converged", "crawls", "larger-rate")),
        ("sgd", {"learning_rate": 0.002}, ("not-converged", "crawls", "larger-rate")),
        ("sgd", {"learning_rate": 0.01}, ("not-converged", "crawls", "larger-rate")),
        ("xor", {"init": TWINS}, ("not-converged", "twins", None)),
        (
            "xor",
            {"init": TWINS.replace("v2=0.6", "v2=0.5"), "steps": 1},
            ("not-converged", "crawls", "larger-rate"),
        ),
        ("overfit", {"steps": 10}, ("not-converged", "still-falling", "more-steps")),
        ("overfit", {"steps": 20}, ("not-converged", "test-levelled", None)),
        ("ridge", {"l2": 0}, ("not-converged", "overfits", None)),
        ("iris", {}, ("not-converged", "learnt", None)),
        ("xor", {}, ("not-converged", "no-optimum", None)),
        ("xor", {"steps": 1, "learning_rate": 0.1}, ("not-converged", "crawls", "larger-rate")),
        (APART, {}, ("not-converged", "no-optimum", None)),
        (ALWAYS_WITH_ONE_CLASS, {}, ("not-converged", "no-optimum", None)),
    ],
)
def test_known_cases(source, options, expected):
    assert outcome(source, **options) == expected


@pytest.mark.parametrize("name", built_in())
def test_every_lesson_ends_under_a_tick_unless_it_is_a_warning(name):
    assert gdsheet.run(name).verdict.startswith("… It overfits" if name == "overfit" else "✓")


@pytest.mark.parametrize("name", JOBS)
def test_every_output_gives_the_same_verdict_also_after_an_edit(name, tmp_path, visit):
    for (source, options), (_, other) in zip(draws(name, 3, 0), draws(name, 3, 1), strict=True):
        built = gdsheet.build(source, output=tmp_path, format="xlsx,html,json", force=True, **options)
        book, page, report = built.files
        verdict, calc, text = json.loads(report.read_bytes())["verdict"], Calc(book), page.read_text("utf-8")
        playground = visit(text)
        assert verdict == gdsheet.run(source, **options).verdict, options
        assert verdict in str(built) and f">{verdict}</p>" in html.unescape(text), options
        assert verdict == calc["verdict"] == playground.inner_text("#verdict"), options

        rate = other["learning_rate"]
        playground.fill("#rate", str(rate))
        playground.press("#rate", "Enter")
        edited = gdsheet.run(source, **options | {"learning_rate": rate}).verdict
        assert calc.edit("learning_rate", rate)["verdict"] == playground.inner_text("#verdict") == edited, (
            options
        )


@needs_office
@pytest.mark.parametrize("name", ["line", "batches", "softmax", "no optimum", "xor"])
def test_a_running_libreoffice_gives_it_too(name, workbook):
    source, options = JOBS[name]
    options = {**options, "steps": 30, "detail": None if name in ("batches", "xor") else 3}
    rates = [0.001, 0.02, 0.13, 0.3, 2, 40]
    path = workbook(source, learning_rate=0.01, **options)
    found = edit_in_office(path, [("learning_rate", 0, rate) for rate in rates], ["verdict"])
    expected = [gdsheet.run(source, learning_rate=rate, **options).verdict for rate in rates]
    assert [each["values"]["verdict"] for each in found] == expected


def test_a_workbook_notices_twins_that_are_typed_in(lesson_workbook):
    calc = Calc(lesson_workbook("xor"))
    for name, _, value in (each.partition("=") for each in TWINS.split(",")):
        calc.edit(f"start_{name}", value)
    assert calc["verdict"] == gdsheet.run("xor", init=TWINS).verdict


def followed(source, options):
    """The advice on a run, and whether each way of following it lowers the loss."""
    result = gdsheet.run(source, **options)
    rate, advice = options["learning_rate"], result.to_dict()["advice"]
    changes = {
        "larger-rate": [{"learning_rate": rate * factor} for factor in (1.25, 2)],
        "smaller-rate": [{"learning_rate": rate / factor} for factor in (1.25, 2)],
        "more-steps": [{"steps": 2 * options["steps"]}],
    }
    if advice is None or not np.isfinite(result.loss):
        return advice, []
    return advice, [gdsheet.run(source, **options | change).loss < result.loss for change in changes[advice]]


def test_advice_always_helps_plain_descent_on_least_squares():
    random, given = np.random.RandomState(0), Counter()
    for seed in range(150):
        data = synthetic(random.randint(4, 30), random.randint(1, 4), seed)
        data["x1"] = data["x1"] * 10 ** random.uniform(-1, 1)
        limit = gdsheet.run(data, steps=1, scale="none").to_dict()["stable_rate"]
        share = random.choice(
            [10 ** random.uniform(-3, 0), random.uniform(0.3, 1), random.uniform(0.95, 1.05)]
        )
        options = {"learning_rate": limit * share, "steps": int(random.choice([1, 2, 5, 10, 25, 80, 300]))}
        advice, helped = followed(data, options)
        assert all(helped), (seed, options, advice)
        given[advice] += 1
    assert min(given[advice] for advice in ("larger-rate", "smaller-rate", "more-steps")) >= 15


def test_advice_helps_nine_times_in_ten_elsewhere():
    results = [followed(*job) for name in JOBS for job in draws(name, 25, 2)]
    for advice in ("larger-rate", "smaller-rate", "more-steps"):
        helped = [each for given, ways in results if given == advice for each in ways]
        assert len(helped) >= 20 and np.mean(helped) >= 0.9, (advice, np.mean(helped))


@pytest.mark.parametrize("classes", [2, 3])
def test_there_is_no_optimum_just_where_linear_programming_finds_an_escape(classes):
    found = []
    for seed in range(40):
        random = np.random.RandomState(seed)
        count = random.randint(8, 10 * classes)
        inputs = np.column_stack([random.randint(0, 5, count), random.rand(count) < 0.3, np.ones(count)])
        labels = np.append(np.arange(classes), random.randint(0, classes, count - classes))
        margins = np.array(
            [
                np.kron(np.eye(classes)[own] - np.eye(classes)[other], row)
                for row, own in zip(inputs, labels, strict=True)
                for other in range(classes)
                if other != own
            ]
        )
        best = linprog(-margins.sum(axis=0), A_ub=-margins, b_ub=np.zeros(len(margins)), bounds=(-1, 1))
        data = {"p": inputs[:, 0], "q": inputs[:, 1], "y": np.array([*"abc"])[labels]}
        found.append(outcome(data, features="p,q", steps=3, learning_rate=0.01)[1] == "no-optimum")
        assert found[-1] == (best.fun < -1e-6), seed
    assert 5 < sum(found) < 35


def test_a_stored_escape_is_withdrawn_once_the_data_no_longer_bears_it_out(workbook):
    calc = Calc(workbook(ALWAYS_WITH_ONE_CLASS, steps=40))
    assert "No weights are best" in calc.edit("data_x", 7, 0)["verdict"]
    assert "No weights are best" not in calc.edit("data_y", 0, 2)["verdict"]


def test_every_case_has_its_sentence_with_the_mark_of_its_status():
    marks = {"converged": "✓", "not-converged": "…✓", "diverged": "✗"}
    for language in gdsheet.locales.languages():
        say = gdsheet.locales.catalogue(language)
        for key, each in OUTCOMES.items():
            assert say(f"verdict.{key}")[0] in ("…" if each.reason == "overfits" else marks[each.status]), key


def test_the_summary_names_the_scaling_that_a_named_rate_turned_off():
    chosen = gdsheet.run(HOUSES)
    named = gdsheet.run(HOUSES, learning_rate=chosen.learning_rate)
    assert (named.status, "Add --scale standard" in str(named)) == ("diverged", True)
    assert gdsheet.run(HOUSES, learning_rate=chosen.learning_rate, scale="standard").status == "converged"


@pytest.mark.parametrize(
    "words",
    [
        "",
        "--features 'Area,Town' --optimizer adam --compare gd,momentum",
        "--model 'Price = a*exp(-k*Age)*Area^p'",
        "--hidden 2 --activation tanh --seed 3 --steps 40",
        "--degree 2 --l2 0.1 --loss huber --set huber_delta=9 --schedule '1 - step/steps'",
        "--batch-size 4 --epochs 3 --no-shuffle --test-rows 3 --init b=5",
    ],
)
def test_the_summary_gives_the_options_that_repeat_the_run(words):
    def run(words):
        done = CliRunner().invoke(command, ["run", str(HOUSES), *shlex.split(words), "--format", "json"])
        report = json.loads(done.stdout)
        return done.stderr.rpartition("To repeat")[2], [
            report.get(key) for key in ("steps", "result", "compare")
        ]

    options, first = run(words)
    assert "--learning-rate" in options
    assert run(options)[1] == first
