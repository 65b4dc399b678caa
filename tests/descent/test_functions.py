"""Descent on a function with no table."""

import numpy as np
import oracle
import pytest

import gdsheet

ROSENBROCK = "(1 - x)^2 + 100*(y - x^2)^2"


@pytest.mark.parametrize("optimizer", ["gd", "nesterov", "adam"])
def test_the_steps_are_the_oracles(optimizer):
    def rosenbrock(point, _):
        x, y = point
        return (1 - x) ** 2 + 100 * (y - x * x) ** 2, np.array(
            [2 * (x - 1) - 400 * x * (y - x * x), 200 * (y - x * x)]
        )

    result = gdsheet.run(
        minimize=ROSENBROCK, init="x=-1,y=2", optimizer=optimizer, learning_rate=2e-4, steps=30
    )
    path, losses, _ = oracle.descend(rosenbrock, [-1, 2], 2e-4, 30, optimizer)
    oracle.assert_agrees(np.array(list(result.path.values())).T, path)
    oracle.assert_agrees(result.losses, losses)
    assert result.exact == pytest.approx({"x": 1, "y": 1})


@pytest.mark.parametrize("optimizer", ["gd", "momentum", "adam"])
@pytest.mark.parametrize(
    ("function", "lowest"),
    [
        ("x^2", [0]),
        ("(x - 2)^2 - 50", [2]),
        ("(x - 2)^2 + 2(y - 1)^2", [2, 1]),
        ("x^2 + x*y + y^2 - 3x", [2, -1]),
        ("(w - 1000)^2/1000", [1000]),
        ("x - ln(x)", [1]),
        ("exp(x) - 2x", [np.log(2)]),
        ("-exp(-x^2)", [0]),
    ],
)
def test_the_defaults_start_away_from_the_answer_and_reach_it(function, lowest, optimizer):
    result = gdsheet.run(minimize=function, optimizer=optimizer)
    assert np.linalg.norm(np.array(list(result.path.values()))[:, 0] - lowest) > 0.5
    assert result.status == "converged"
    assert list(result.parameters.values()) == pytest.approx(lowest, rel=2e-3, abs=2e-3)
    assert list(result.exact.values()) == pytest.approx(lowest, abs=1e-9)


@pytest.mark.parametrize(
    ("function", "options", "expected"),
    [
        ("x^2 - 100", {"learning_rate": 1.1, "steps": 3}, ("diverged", "rate-too-large")),
        ("x^2 - 100", {"learning_rate": 0.001, "steps": 9}, ("not-converged", "crawls")),
        ("x^4", {"learning_rate": 5, "steps": 20}, ("diverged", "rate-too-large")),
        ("x", {}, ("not-converged", "no-optimum")),
        ("-x^2", {"learning_rate": 1, "steps": 900}, ("not-converged", "no-optimum")),
        ("x^2 - y^2", {"init": "x=1,y=0"}, ("not-converged", "saddle")),
        ("x*y", {"init": "x=0,y=0"}, ("not-converged", "saddle")),
        ("x^3", {"init": "x=0"}, ("not-converged", "saddle")),
        ("x^3 - 3x", {"init": "x=2"}, ("converged", "local-minimum")),
        ("sin(x)", {}, ("converged", "optimum")),
        ("sqrt(x)", {"learning_rate": 1, "steps": 30}, ("diverged", "undefined")),
        ("abs(x)", {"learning_rate": 0.7, "steps": 20}, ("not-converged", "overshoots")),
        ("(x - a)^2", {"freeze": "a", "init": "a=4"}, ("converged", "settled")),
    ],
)
def test_verdicts(function, options, expected):
    report = gdsheet.run(minimize=function, **options).to_dict()
    assert (report["status"], report["reason"]) == expected


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        (None, {}, "Name a lesson or a data file"),
        ("line", {"minimize": "x^2"}, "cannot be used together"),
        ({"x": [1, 2]}, {"minimize": "x^2"}, "takes no data"),
        (None, {"minimize": "x^2", "l2": 1}, "cannot be used together"),
        (None, {"minimize": "y = x^2"}, "no = in it"),
        (None, {"minimize": "x^2 + xy + y^2"}, r"write the \* out"),
        (None, {"minimize": "x^2; y^2"}, "Unexpected y"),
        (None, {"minimize": ""}, "Expected a number"),
        (None, {"minimize": "3"}, "0 variables"),
        (None, {"minimize": "ln(x)", "init": "x=-1"}, "no value at the start"),
        (None, {"minimize": "x^2", "init": "z=1"}, "no parameter called z"),
    ],
)
def test_refusals(source, options, words):
    with pytest.raises(gdsheet.InputError, match=words):
        gdsheet.run(source, **options)
