import numpy as np
import oracle
import pytest
from oracle import assert_agrees, standardised, synthetic, with_ones
from sklearn.linear_model import LogisticRegression

import gdsheet

OPTIMIZERS = ["gd", "momentum", "nesterov", "adagrad", "rmsprop", "adam"]


def history(result):
    steps = result.to_dict()["steps"]
    return (
        [list(step["parameters"].values()) for step in steps],
        [step["loss"] for step in steps],
        [list(step["gradient"].values()) for step in steps],
    )


def assert_same_descent(result, objective, optimizer="gd", batches=None):
    found = history(result)
    expected = oracle.descend(
        objective, found[0][0], result.learning_rate, len(found[0]) - 1, optimizer, batches
    )
    for ours, theirs in zip(found, expected, strict=True):
        assert_agrees(ours, theirs)


@pytest.mark.parametrize("loss", oracle.FACTORS)
@pytest.mark.parametrize("rows", [7, 1500])
def test_squared_losses(loss, rows):
    data = synthetic(rows)
    result = gdsheet.run(data, model="y = a*x1^2 + b*x2 + c", loss=loss, learning_rate=0.01 / rows, steps=40)
    assert_same_descent(result, oracle.squares(with_ones(data["x1"] ** 2, data["x2"]), data["y"], loss))


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize(
    ("classes", "hidden", "activation", "loss"),
    [
        (0, [], None, "mse"),
        (2, [], None, "log-loss"),
        (3, [], None, "cross-entropy"),
        (0, [3], "tanh", "half-sse"),
        (2, [2, 3], "sigmoid", "log-loss"),
        (3, [3, 4], "relu", "cross-entropy"),
    ],
)
def test_models_and_optimisers(optimizer, classes, hidden, activation, loss):
    data = synthetic(20, classes=classes)
    options = {"hidden": hidden, "activation": activation} if hidden else {}
    chosen = None if classes else loss
    result = gdsheet.run(data, loss=chosen, optimizer=optimizer, learning_rate=0.01, steps=30, **options)
    actual = 1.0 * (data["y"][:, None] == ["a", "b", "c"]) if classes == 3 else data["y"][:, None]
    sizes = [2, *hidden, actual.shape[1]]
    inputs = np.column_stack([data["x1"], data["x2"]])
    assert_same_descent(result, oracle.network(inputs, actual, sizes, activation or "relu", loss), optimizer)


def test_a_short_last_batch_is_averaged_over_its_own_rows():
    data = synthetic(7)
    result = gdsheet.run(data, batch_size=3, epochs=2, no_shuffle=True, learning_rate=0.1)
    objective = oracle.squares(with_ones(data["x1"], data["x2"]), data["y"], "mse")
    assert_same_descent(result, objective, batches=[[0, 1, 2], [3, 4, 5], [6]] * 3)
    report = result.to_dict()
    assert [epoch["step"] for epoch in report["epochs"]] == [0, 3, 6]
    assert result.loss == report["epochs"][-1]["loss"] == pytest.approx(objective(history(result)[0][-1])[0])


def test_each_epoch_is_a_fresh_seeded_shuffle():
    def order(seed):
        # With a tiny rate the weight stays at 0, so each step's loss gives its row away.
        data = {"x": np.ones(6), "y": np.arange(1.0, 7)}
        result = gdsheet.run(data, model="y = w*x", batch_size=1, epochs=2, learning_rate=1e-12, seed=seed)
        return np.sqrt(result.losses[:12]).round().reshape(2, 6).tolist()

    first, second = order(1)
    assert sorted(first) == sorted(second) == [1, 2, 3, 4, 5, 6]
    assert first != second
    assert order(1) == [first, second] != order(2)


def test_shared_and_frozen_parameters_with_two_outputs():
    data = {**synthetic(9), "z": np.linspace(-1, 1, 9)}

    def loss(w, v, b):
        hidden = np.tanh(w * data["x1"] + b)
        return np.mean((v * hidden + b - data["y"]) ** 2 + (0.5 * hidden * data["x2"] + w - data["z"]) ** 2)

    model = "h = tanh(w*x1 + b); y = v*h + b; z = k*h*x2 + w"
    start = {"w": 0.3, "v": -0.8, "b": 0.2}
    steps = gdsheet.run(
        data, model=model, init=start | {"k": 0.5}, freeze="k", steps=2, learning_rate=0.1
    ).to_dict()["steps"]
    assert steps[2]["parameters"]["k"] == 0.5
    for name in start:
        # A complex step gives the derivative to the last digit.
        exact = loss(**start | {name: start[name] + 1e-30j}).imag / 1e-30
        assert steps[0]["gradient"][name] == pytest.approx(exact, rel=1e-12)


def test_scaling_z_scores_the_term_and_reports_original_units():
    data = synthetic(30)
    result = gdsheet.run(data, model="y = a*x1^2 + b*x2 + c", scale="standard", learning_rate=0.1, steps=300)
    assert_same_descent(
        result,
        oracle.squares(with_ones(standardised(data["x1"] ** 2), standardised(data["x2"])), data["y"], "mse"),
    )
    best = np.linalg.lstsq(with_ones(data["x1"] ** 2, data["x2"]), data["y"])[0]
    assert list(result.parameters.values()) == pytest.approx(best)


@pytest.mark.parametrize(
    ("model", "options", "predict"),
    [
        ("y = a*x1 + b*x2", {}, lambda x, z, a, b: a * x + b * z),
        ("y = a*x1 + b*x2 + c", {"freeze": "c", "init": "c=2"}, lambda x, z, a, b, c: a * x + b * z + c),
        ("y = a*x1 + b*x2 + c", {"freeze": "a", "init": "a=2"}, lambda x, z, a, b, c: a * x + b * z + c),
        ("y = a*x1 + a*x2 - 2*c", {}, lambda x, z, a, c: a * x + a * z - 2 * c),
        ("y = c - a*x1/3", {}, lambda x, z, c, a: c - a * x / 3),
        ("y = a*exp(-k*x1) + c", {}, lambda x, z, a, k, c: a * np.exp(-k * x) + c),
        (
            "h = tanh(a*x1 + c); g = tanh(b*x2 + c); y = u*h + v*g",
            {},
            lambda x, z, a, c, b, u, v: u * np.tanh(a * x + c) + v * np.tanh(b * z + c),
        ),
    ],
)
def test_a_scaled_model_is_still_the_same_model(model, options, predict):
    data = synthetic(15)
    result = gdsheet.run(data, model=model, scale="standard", learning_rate=0.01, steps=10, **options)
    assert result.to_dict()["scaled"]
    assert result.loss == pytest.approx(
        np.mean((predict(data["x1"], data["x2"], **result.parameters) - data["y"]) ** 2)
    )


def test_logistic_optimum_is_scikit_learns():
    _, data = oracle.lesson("penguins")
    inputs = np.column_stack([data["bill_length"], data["flipper_length"]])
    fit = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(inputs, data["species"])
    expected = [*fit.coef_[0], *fit.intercept_]
    result = gdsheet.run(data)
    assert result.status == "converged"
    assert list(result.exact.values()) == pytest.approx(expected, rel=1e-7)
    assert list(result.parameters.values()) == pytest.approx(expected, rel=1e-3)
    assert result.accuracy == fit.score(inputs, data["species"])


def test_softmax_optimum_is_scikit_learns():
    data = synthetic(90, classes=3)
    inputs = np.column_stack([data["x1"], data["x2"]])
    fit = LogisticRegression(C=np.inf, tol=1e-12, max_iter=5000).fit(inputs, data["y"])
    result = gdsheet.run(data)
    assert result.status == "converged"
    assert list(result.parameters.values()) == pytest.approx(
        np.column_stack([fit.coef_, fit.intercept_]).ravel(), abs=1e-3
    )


def test_test_rows_are_stratified_and_do_not_touch_the_scaling():
    _, data = oracle.lesson("iris")
    problem = gdsheet.run(data, test_rows=21, scale="standard", steps=1, learning_rate=0.1)._run.problem
    held_out = problem.dataset.labels["species"][129:]
    assert np.unique(held_out, return_counts=True)[1].tolist() == [7, 7, 7]
    for column in problem.scaling.columns:
        training = problem.columns[column.symbol][:129]
        assert (training.mean(), training.std()) == pytest.approx((0, 1))


@pytest.mark.parametrize(
    ("rows", "classes", "batch_size"), [(40, 0, None), (600, 0, None), (40, 2, None), (40, 0, 20)]
)
def test_many_features(rows, classes, batch_size):
    data = synthetic(rows, 30, classes=classes)
    *inputs, actual = data.values()
    result = gdsheet.run(data, learning_rate=0.002, steps=20, batch_size=batch_size, no_shuffle=True)
    objective = oracle.network(
        np.column_stack(inputs), actual[:, None], [30, 1], "relu", "log-loss" if classes else "mse"
    )
    assert_same_descent(result, objective, batches=batch_size and [range(20), range(20, 40)] * 11)


@pytest.mark.parametrize("rows", [40, 600])
def test_many_features_with_a_penalty_and_a_frozen_weight(rows):
    data = synthetic(rows, 30)
    *inputs, actual = data.values()
    fit = oracle.squares(with_ones(*inputs[1:]), actual - 2 * inputs[0], "mse")

    def objective(weights, _):
        loss, gradient = fit(weights)
        return loss + 0.1 * (4 + weights[:-1] @ weights[:-1]), gradient + 0.2 * np.append(weights[:-1], 0)

    result = gdsheet.run(data, learning_rate=0.002, steps=20, l2=0.1, init="w1=2", freeze="w1")
    path, losses, _ = oracle.descend(objective, np.zeros(30), 0.002, 20)
    assert_agrees(np.column_stack(list(result.path.values())), path)
    assert_agrees(result.losses, losses)
