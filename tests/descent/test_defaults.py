"""With no options, the answer is right, and the status is honest."""

import numpy as np
import pytest
from engines import Calc
from oracle import synthetic, with_ones
from scipy.optimize import curve_fit

import gdsheet
from gdsheet.errors import InputError


def notes(result):
    return " ".join(result.to_dict()["notes"])


def random_table(seed):
    random = np.random.RandomState(seed)
    features = random.randint(1, 7)
    rows = features * random.randint(10, 40)
    correlation = random.choice([0, random.uniform(0, 0.9), 0.9])
    unit = np.sqrt(correlation) * random.normal(size=(rows, 1)) + np.sqrt(1 - correlation) * random.normal(
        size=(rows, features)
    )
    scales = 10.0 ** random.uniform(-3, 6, features)
    inputs = (unit + random.choice([0, 3, 100], features)) * scales
    actual = (
        unit @ random.normal(size=features) + random.normal(size=rows) + random.choice([0, 50])
    ) * 10.0 ** random.uniform(-3, 6)
    return inputs, scales, actual


def test_random_tables_match_lstsq():
    for seed in range(200):
        inputs, scales, actual = random_table(seed)
        result = gdsheet.run({**{f"x{index}": column for index, column in enumerate(inputs.T)}, "y": actual})
        best = np.linalg.lstsq(with_ones(*(inputs / scales).T), actual)[0] / [*scales, 1]
        assert result.status == "converged", seed
        assert list(result.parameters.values()) == pytest.approx(best, rel=1e-3, abs=0), seed
        assert 20 <= len(result.losses) - 1 <= 5000
        assert len(f"{result.learning_rate:.10e}".split("e")[0].rstrip("0")) <= 3


def test_naming_a_rate_or_a_start_gives_the_textbooks_numbers():
    data = {"x": [1000, 1500, 2100, 2600], "y": [3, 4, 6, 7]}
    assert gdsheet.run(data).to_dict()["scaled"]
    assert not gdsheet.run(data, learning_rate=1e-7).to_dict()["scaled"]
    assert not gdsheet.run(data, init="b=1").to_dict()["scaled"]
    assert not gdsheet.run({"x": [-1, 0, 2], "y": [1, 2, 5]}).to_dict()["scaled"]


def test_a_flat_valley_is_not_converged_though_its_loss_is_all_but_the_best():
    data = synthetic(30)
    data["x2"] = data["x1"] + 1e-3 * data["x2"]
    result = gdsheet.run(data)
    assert result.status == "not-converged"
    assert "valley" in notes(result)
    assert "momentum" in notes(result)


@pytest.mark.parametrize("optimizer", ["gd", "momentum", "nesterov"])
def test_the_stable_rate_is_the_edge_of_divergence(optimizer):
    data = synthetic(12)
    limit = gdsheet.run(data, optimizer=optimizer, scale="none", steps=1).to_dict()["stable_rate"]
    below, above = (
        gdsheet.run(data, optimizer=optimizer, learning_rate=limit * share, steps=3000)
        for share in (0.98, 1.02)
    )
    assert (below.status, above.status) == ("converged", "diverged")
    assert f"{limit:.3g}" in notes(above)


def test_collinear_features_are_named_and_still_run():
    data = synthetic(20)
    result = gdsheet.run({"x1": data["x1"], "x2": data["x2"], "x3": 2 * data["x1"] - 5, "y": data["y"]})
    assert result.status == "converged"
    assert "collinear" in notes(result)
    assert "w3" in notes(result)
    assert result.loss == pytest.approx(
        np.linalg.lstsq(with_ones(data["x1"], data["x2"]), data["y"])[1][0] / 20
    )


def test_more_parameters_than_rows_is_named():
    result = gdsheet.run(synthetic(3, features=5))
    assert "more parameters (6) than rows (3)" in notes(result)
    assert result.loss < 1e-6


def test_separable_classes_are_named():
    result = gdsheet.run({"x": [1, 2, 3, 4, 5, 6], "y": ["no", "no", "no", "yes", "yes", "yes"]})
    assert (result.status, result.accuracy, result.exact) == ("not-converged", 1, None)
    assert "perfectly separable" in notes(result)


CURVES = {
    "y = b1*(1 - exp(-b2*x))": (lambda x, b1, b2: b1 * (1 - np.exp(-b2 * x)), [240, 5e-4], (80, 5000)),
    "y = c + a*exp(-k*x)": (lambda x, c, a, k: c + a * np.exp(-k * x), [21, 70, 0.08], (0, 60)),
    "y = V*x/(K + x)": (lambda x, V, K: V * x / (K + x), [0.004, 30], (2, 300)),
    "y = a*x^p": (lambda x, a, p: a * x**p, [3, 0.7], (1, 90)),
    "y = a*exp(-(x - m)^2/(2*s^2))": (
        lambda x, a, m, s: a * np.exp(-((x - m) ** 2) / (2 * s**2)),
        [50, 160, 7],
        (140, 185),
    ),
    "y = K/(1 + exp(-r*(x - m)))": (
        lambda x, K, r, m: K / (1 + np.exp(-r * (x - m))),
        [900, 0.3, 2005],
        (1985, 2025),
    ),
    "y = a*sin(w*x + p) + c": (lambda x, a, w, p, c: a * np.sin(w * x + p) + c, [8, 0.5, 1, 15], (0, 24)),
}


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("model", CURVES)
def test_curves_are_found_at_any_scale(model, seed):
    curve, truth, ends = CURVES[model]
    x = np.linspace(*ends, 30)
    y = curve(x, *truth) + np.random.RandomState(seed).normal(0, 0.03 * curve(x, *truth).std(), 30)
    result = gdsheet.run({"x": x, "y": y}, model=model, seed=seed)
    best = curve_fit(curve, x, y, truth)[0]
    assert result.status == "converged"
    assert result.losses[0] > 2 * result.loss
    assert curve(x, **result.parameters) == pytest.approx(curve(x, *best), abs=1e-3 * y.std())


@pytest.mark.parametrize(
    ("model", "start"),
    [
        ("y = a*exp(-(x - m)^2)", "a=1,m=0"),
        ("y = K/(1 + exp(-r*x))", "K=1,r=5"),
        ("y = v*relu(w*x) + c", "v=1,w=-1,c=0"),
    ],
)
def test_a_plateau_is_not_convergence(tmp_path, model, start):
    data = {"x": [20, 21, 22, 23], "y": [1, 5, 6, 2]}
    result = gdsheet.build(
        data, model=model, init=start, learning_rate=0.2, steps=100, output=tmp_path, format="xlsx"
    )
    assert result.status == "not-converged"
    assert "--init" in notes(result)
    assert "Stuck" in Calc(result.files[0])["verdict"]


def test_a_network_learns_a_target_of_any_size():
    x = np.linspace(-2, 2, 20)
    for size in (1e-4, 1e9):
        result = gdsheet.run({"x": x, "y": size * (x**2 + 30)}, hidden="4", activation="tanh", steps=500)
        *hidden, bias = np.array(list(result.parameters.values()))
        predicted = np.tanh(np.outer(x, hidden[:8:2]) + hidden[1:8:2]) @ hidden[8:] + bias
        assert predicted / size == pytest.approx(x**2 + 30, abs=0.5)


def test_labels_ignore_case_and_are_counted():
    result = gdsheet.run({"x": [1, 2, 3, 4, 5, 6], "y": ["no", "No", "yes", "no", "YES", "yes"]})
    assert "y: no (3), yes (3)" in str(result)


@pytest.mark.parametrize("model", ["y = a*ln(x) + b", "y = a/x + b", "y = a*x^p"])
@pytest.mark.parametrize("scale", ["auto", "standard"])
def test_an_undefined_model_names_the_row(tmp_path, model, scale):
    path = tmp_path / "table.csv"
    path.write_text("x,y\n1,2\n2,3\n0,4\n3,5\n", encoding="utf-8")
    with pytest.raises(InputError, match=r"line 4 of table\.csv"):
        gdsheet.run(path, model=model, scale=scale)


def test_default_features_and_missing_rows_are_reported(tmp_path):
    path = tmp_path / "table.csv"
    rows = ["id,town,year,area,price,remark", "1,A,2020,50,10,", "2,B,2020,NA,12,new roof", "3,A,2020,70,15,"]
    path.write_text("\n".join([*rows, "4,C,2020,90,21,", "5,B,2020,65,12,"]), encoding="utf-8")
    report = gdsheet.run(path).to_dict()
    assert (report["model"], report["rows"]) == (["price = w1·area + b"], 4)
    assert all(
        words in " ".join(report["notes"]) for words in ("area is missing (1): line 3", "town", "year", "id")
    )


def test_a_text_feature_becomes_0_1_columns():
    data = {"town": ["A", "B", "C", "A", "B", "C"], "y": [1, 4, 9, 3, 6, 11]}
    assert gdsheet.run(data, features="town").exact == pytest.approx({"w1": 3, "w2": 8, "b": 2})


def test_a_sample_is_seeded():
    data = synthetic(500)
    first, again, other = (gdsheet.run(data, sample=40, seed=seed).to_dict() for seed in (1, 1, 2))
    assert first["rows"] == 40
    assert first == again != other
