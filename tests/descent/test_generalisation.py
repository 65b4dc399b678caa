"""Penalties, robust losses, powers and measures against scikit-learn and SciPy; test rows; schedules."""

import numpy as np
import oracle
import pytest
from oracle import standardised, synthetic, with_ones
from scipy.optimize import least_squares
from scipy.special import huber
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, QuantileRegressor, Ridge
from sklearn.preprocessing import PolynomialFeatures

import gdsheet


def inputs_of(data):
    return np.column_stack([column for name, column in data.items() if name != "y"])


def weights_of(model):
    return pytest.approx([*np.ravel(model.coef_), *np.ravel(model.intercept_)], rel=1e-6, abs=1e-8)


def split(result, data):
    """The training rows and the test rows, in the order used."""
    problem = result._run.problem
    rows = problem.dataset.lines - problem.dataset.lines.min()
    return [{name: column[part] for name, column in data.items()} for part in np.split(rows, [problem.rows])]


@pytest.mark.parametrize("rows", [30, 1500])
@pytest.mark.parametrize(("loss", "scale"), [("mse", "none"), ("half-sse", "standard")])
def test_ridge(rows, loss, scale):
    data = synthetic(rows, 3)
    inputs, factor = inputs_of(data), oracle.FACTORS[loss](rows)
    sizes = inputs.std(axis=0) if scale == "standard" else np.ones(3)
    result = gdsheet.run(data, l2=0.7, loss=loss, scale=scale)
    model = Ridge(alpha=0.7 / factor).fit(inputs / sizes, data["y"])
    model.coef_ /= sizes
    assert list(result.exact.values()) == weights_of(model)
    assert result.status == "converged"
    assert result.parameters == pytest.approx(result.exact, rel=1e-3)
    design = with_ones(*(map(standardised, inputs.T) if scale == "standard" else inputs.T))
    hessian = 2 * factor * design.T @ design + np.diag([1.4, 1.4, 1.4, 0])
    assert result.to_dict()["stable_rate"] == pytest.approx(2 / np.linalg.eigvalsh(hessian)[-1])


@pytest.mark.parametrize(
    "data", [synthetic(40, classes=2), {"x": np.arange(6.0), "y": np.repeat([0.0, 1], 3)}]
)
def test_penalised_logistic_regression_has_an_optimum_even_if_separable(data):
    result = gdsheet.run(data, l2=0.05, scale="none")
    model = LogisticRegression(C=1 / (0.1 * len(data["y"])), tol=1e-12, solver="newton-cholesky")
    assert list(result.exact.values()) == weights_of(model.fit(inputs_of(data), data["y"]))
    assert (result.status, result.to_dict()["reason"]) == ("converged", "optimum")


def test_a_networks_penalty_is_on_its_weights_and_not_its_biases():
    data = synthetic(12)
    result = gdsheet.run(data, hidden="2", activation="tanh", l2=0.3, learning_rate=0.05, steps=15)
    plain = oracle.network(inputs_of(data), data["y"][:, None], [2, 2, 1], "tanh", "mse")
    is_weight = np.array([name[0] == "w" for name in result.path])

    def penalised(weights, rows):
        loss, gradient = plain(weights, rows)
        return loss + 0.3 * weights**2 @ is_weight, gradient + 0.6 * weights * is_weight

    path = np.array(list(result.path.values())).T
    expected, losses, _ = oracle.descend(penalised, path[0], 0.05, 15)
    oracle.assert_agrees(path, expected)
    oracle.assert_agrees(result.losses, losses)


@pytest.mark.parametrize("limit", [0.3, 2])
def test_huber(limit):
    data = synthetic(25)
    data["y"][3] += 40
    inputs, result = (
        with_ones(*inputs_of(data).T),
        gdsheet.run(data, loss="huber", set={"huber_delta": limit}),
    )
    best = least_squares(
        lambda w: inputs @ w - data["y"], np.zeros(3), loss="huber", f_scale=limit, xtol=1e-14, ftol=1e-14
    )
    assert list(result.parameters.values()) == pytest.approx(best.x, rel=1e-4)
    assert (result.status, result.loss) == ("converged", pytest.approx(huber(limit, best.fun).mean()))


def test_the_absolute_error_settles_under_the_schedule_that_is_advised():
    data = synthetic(21, 1)
    model = QuantileRegressor(alpha=0).fit(inputs_of(data), data["y"])
    lowest = metrics.mean_absolute_error(data["y"], model.predict(inputs_of(data)))
    options = {"loss": "mae", "learning_rate": 0.5, "steps": 400}
    steady, falling = gdsheet.run(data, **options), gdsheet.run(data, schedule="1 - step/steps", **options)
    assert '--schedule "1 - step/steps"' in str(steady)
    assert steady.loss > falling.loss == pytest.approx(lowest, rel=1e-3)


def test_powers_come_in_scikit_learns_order():
    data = synthetic(60, 3)
    powers = PolynomialFeatures(3, include_bias=False).fit_transform(inputs_of(data))
    best = np.linalg.lstsq(with_ones(*powers.T), data["y"])[0]
    assert list(gdsheet.run(data, degree=3, steps=1).exact.values()) == pytest.approx(best)


def test_a_label_is_not_multiplied_by_its_own_column():
    data = {"x": [1, 2, 3, 4, 5, 6], "town": [*"abcabc"], "y": [1, 3, 2, 5, 4, 7]}
    # x, two labels, x² and x times each label.
    assert len(gdsheet.run(data, features="x,town", degree=2, steps=1).parameters) == 6 + 1


def test_measures_of_numbers():
    data = synthetic(40)
    result = gdsheet.run(data, test_rows=12, steps=9, l2=0.2)
    report = result.to_dict()["result"]
    for prefix, rows in zip(("", "test_"), split(result, data), strict=True):
        predicted = with_ones(*inputs_of(rows).T) @ list(result.parameters.values())
        assert report[prefix + "r2"] == pytest.approx(metrics.r2_score(rows["y"], predicted))
        assert report[prefix + "rmse"] == pytest.approx(metrics.root_mean_squared_error(rows["y"], predicted))
        assert report["baseline"][prefix + "rmse"] == pytest.approx(rows["y"].std())
    assert report["test_loss"] == pytest.approx(report["test_rmse"] ** 2)
    assert report["loss"] > report["rmse"] ** 2 + 0.1


@pytest.mark.parametrize("threshold", [0.2, 0.5, 0.8])
@pytest.mark.parametrize("cut", [0.3, 0.7])
def test_measures_of_two_classes(threshold, cut):
    data = synthetic(60)
    data["y"] = 1.0 * (data["y"] > np.quantile(data["y"], cut))
    result = gdsheet.run(data, test_rows=20, steps=40, set=f"threshold={threshold}")
    report = result.to_dict()["result"]
    for prefix, rows in zip(("", "test_"), split(result, data), strict=True):
        scores = with_ones(*inputs_of(rows).T) @ list(result.parameters.values())
        idle = DummyClassifier().fit(scores, rows["y"]).predict(scores)
        for found, predicted in ((report, 1 / (1 + np.exp(-scores)) > threshold), (report["baseline"], idle)):
            expected = metrics.precision_recall_fscore_support(
                rows["y"], predicted, average="binary", zero_division=np.nan
            )
            assert np.array([found[prefix + "precision"], found[prefix + "recall"]], float) == pytest.approx(
                expected[:2], nan_ok=True
            )
            assert found[prefix + "accuracy"] == pytest.approx(metrics.accuracy_score(rows["y"], predicted))


def test_r_squared_has_no_value_where_nothing_varies():
    result = gdsheet.run({"x": [1, 2, 3], "y": [0.1, 0.1, 0.1]}, model="y = a*x", steps=3)
    assert np.isnan(result.measures["r2"]) and "R² —" in str(result)


@pytest.mark.parametrize("options", [{}, {"loss": "huber"}, {"batch_size": 4}])
def test_the_test_loss_at_every_mark_and_the_best_step(options):
    data = synthetic(20, 6)
    result = gdsheet.run(data, test_rows=10, learning_rate=0.05, steps=100, **options)
    report, rows = result.to_dict(), split(result, data)[1]
    marks = report.get("epochs", report["steps"])
    path = np.array(list(result.path.values())).T[[mark["step"] for mark in marks]]
    residuals = path @ with_ones(*inputs_of(rows).T).T - rows["y"]
    losses = (huber(1, residuals) if "loss" in options else residuals**2).mean(axis=1)
    assert [mark["test_loss"] for mark in marks] == pytest.approx(losses)
    assert report["best_step"] == marks[losses.argmin()]["step"]


def test_stopping_where_an_overfit_run_says_lowers_the_test_loss():
    told = 0
    for seed in range(25):
        options = {"degree": 3, "test_rows": 10, "steps": 300, "scale": "standard"}
        result = gdsheet.run(synthetic(22, seed=seed), **options)
        report = result.to_dict()
        last, lowest = report["result"]["test_loss"], min(step["test_loss"] for step in report["steps"])
        margin = 1.05 if last > 3 * result.loss else 1.1
        assert (report["reason"] == "overfits") == (last > margin * max(lowest, result.loss))
        if report["advice"] == "fewer-steps":
            assert f"Stop at step {result.best_step}." in result.verdict
            options |= {"steps": result.best_step, "learning_rate": result.learning_rate}
            stopped = gdsheet.run(synthetic(22, seed=seed), **options).to_dict()
            assert stopped["result"]["test_loss"] < report["result"]["test_loss"]
            told += 1
    assert told >= 10


@pytest.mark.parametrize(("steps", "reason"), [(300, "test-levelled"), (900, "overfits")])
def test_a_summed_loss_is_judged_as_its_mean_is(steps, reason):
    for loss, rate in (("mse", 0.1), ("sse", 0.1 / 15)):
        run = gdsheet.run("overfit", steps=steps, test_rows=3, loss=loss, learning_rate=rate)
        assert run.to_dict()["reason"] == reason


def test_a_run_whose_training_loss_rose_too_is_not_said_to_overfit():
    worse_on_the_test = 0
    for seed in range(8):
        data, options = (
            synthetic(22, seed=seed),
            {"degree": 3, "test_rows": 10, "scale": "standard", "steps": 40},
        )
        limit = gdsheet.run(data, **options).to_dict()["stable_rate"]
        report = gdsheet.run(data, learning_rate=1.2 * limit, **options).to_dict()
        assert report["reason"] == "rate-too-large"
        worse_on_the_test += report["result"]["test_loss"] > 1.1 * report["result"]["loss"]
    assert worse_on_the_test


@pytest.mark.parametrize("optimizer", ["gd", "adam"])
def test_a_schedule_multiplies_the_rate(optimizer):
    keys = {"optimizer": optimizer, "steps": 10, "set": "adam_beta1=0,adam_beta2=0"}
    steps = gdsheet.run("line", schedule="(1 + cos(pi*step/steps))/2", **keys).to_dict()["steps"]
    path, slopes = (np.array([[*step[key].values()] for step in steps]) for key in ("parameters", "gradient"))
    rates = 0.03 * (1 + np.cos(np.pi * np.arange(11) / 10)) / 2
    assert [step["learning_rate"] for step in steps] == pytest.approx(rates)
    directions = slopes if optimizer == "gd" else np.sign(slopes)
    assert np.diff(path, axis=0) == pytest.approx(-(rates[:, None] * directions)[:-1])


def test_chosen_steps_end_before_the_schedule_turns_negative():
    assert len(gdsheet.run(synthetic(9), schedule="1 - step/7").losses) == 8


def test_a_constant_that_does_nothing_is_named():
    assert "does not use momentum" in str(gdsheet.run("line", set="momentum=0.5"))
    assert "does not use" not in str(gdsheet.run("line", set="momentum=0.5", compare="nesterov"))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"schedule": "1/step"}, "no value at step 0"),
        ({"schedule": "1 - step/10"}, "at step 11"),
        ({"schedule": "0"}, "nothing would move"),
        ({"schedule": "1/(1 + stpe)"}, r"Did you mean step\?"),
        ({"set": "momentun=0.5"}, r"Did you mean momentum\?"),
        ({"set": "threshold=1"}, "above 0 and below 1"),
        ({"l2": -1}, "0 or more"),
        ({"l2": 1, "model": "y = b"}, "nothing to shrink"),
        ({"degree": 2, "model": "y = a*x"}, "cannot be used together"),
        ({"things_to_try": [{"with": {}}]}, "a table with text"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(gdsheet.InputError, match=words):
        gdsheet.run("line", **options)


def test_too_many_powers_are_refused_at_once():
    with pytest.raises(gdsheet.InputError, match="lower degree"):
        gdsheet.run(synthetic(5, 30), degree=20)
