"""Gradient descent in plain matrix numpy. It shares no code with gdsheet."""

import csv
import tomllib
from pathlib import Path

import numpy as np

LESSONS = Path(__file__).parents[1] / "gdsheet" / "lessons"
LARGE_LESSONS = ("iris", "movies", "digits", "attention")
# The factor on Σ residual², for n rows.
FACTORS = {
    "half-sse": lambda n: 0.5,
    "sse": lambda n: 1.0,
    "mse": lambda n: 1 / n,
    "half-mse": lambda n: 0.5 / n,
}
ACTIVATIONS = {
    "relu": (lambda u: np.where(u > 0, u, 0), lambda u: 1.0 * (u > 0)),
    "tanh": (np.tanh, lambda u: np.cosh(u) ** -2),
    "sigmoid": (lambda u: 1 / (1 + np.exp(-u)), lambda u: 1 / (2 + 2 * np.cosh(u))),
}


def brief_steps(name):
    """A large lesson's steps are all alike, so only one test needs every one of them."""
    return 6 if name in LARGE_LESSONS else None


def lesson(name):
    """A built-in lesson's keys, and its numeric columns."""
    keys = tomllib.loads((LESSONS / f"{name}.toml").read_text(encoding="utf-8"))
    data = keys.get("data", {})
    if isinstance(data, str):
        heading, *rows = csv.reader((LESSONS / data).read_text(encoding="utf-8").splitlines())
        data = {column: values for column, *values in zip(heading, *rows, strict=True)}
    return keys, {
        column: np.array(values, dtype=None if column == "species" else float)
        for column, values in data.items()
    }


def standardised(column):
    return (column - column.mean()) / column.std()


def with_ones(*columns):
    return np.column_stack([*columns, np.ones(len(columns[0]))])


def squares(inputs, actual, loss):
    def loss_and_gradient(weights, rows=slice(None)):
        residual = inputs[rows] @ weights - actual[rows]
        factor = FACTORS[loss](len(residual))
        return factor * residual @ residual, 2 * factor * inputs[rows].T @ residual

    return loss_and_gradient


def network(inputs, actual, sizes, activation, loss):
    """`sizes` has every layer. Weights are listed unit by unit, each unit's bias last."""
    function, slope = ACTIVATIONS[activation]

    def loss_and_gradient(weights, rows=slice(None)):
        matrices, used = [], 0
        for below, size in zip(sizes, sizes[1:], strict=False):  # noqa: RUF007
            matrices.append(weights[used : (used := used + size * (below + 1))].reshape(size, below + 1))
        values, sums = [with_ones(*inputs[rows].T)], []
        for matrix in matrices:
            sums.append(values[-1] @ matrix.T)
            values.append(with_ones(*function(sums[-1]).T))
        scores, wanted = sums[-1], actual[rows]
        count = len(wanted)
        if loss == "cross-entropy":
            logs = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
            total, delta = -(wanted * logs).sum() / count, (np.exp(logs) - wanted) / count
        elif loss == "log-loss":
            total = (wanted * np.logaddexp(0, -scores) + (1 - wanted) * np.logaddexp(0, scores)).mean()
            delta = (np.exp(-np.logaddexp(0, -scores)) - wanted) / count
        else:
            factor = FACTORS[loss](count)
            total, delta = factor * ((scores - wanted) ** 2).sum(), 2 * factor * (scores - wanted)
        gradients = []
        for layer in reversed(range(len(matrices))):
            gradients.insert(0, (delta.T @ values[layer]).ravel())
            if layer:
                delta = (delta @ matrices[layer][:, :-1]) * slope(sums[layer - 1])
        return total, np.concatenate(gradients)

    return loss_and_gradient


def descend(loss_and_gradient, start, rate, steps, optimizer="gd", batches=None):
    """The parameters, losses and gradients at steps 0 to `steps`."""
    weights = np.array(start, dtype=float)
    first = second = np.zeros_like(weights)
    history = []
    for t in range(1, steps + 2):
        loss, g = loss_and_gradient(weights, batches[t - 1] if batches else slice(None))
        history.append((weights, loss, g))
        if optimizer == "gd":
            direction = g
        elif optimizer in ("momentum", "nesterov"):
            first = 0.9 * first + g
            direction = first if optimizer == "momentum" else g + 0.9 * first
        elif optimizer == "adagrad":
            second = second + g * g
            direction = g / (np.sqrt(second) + 1e-10)
        elif optimizer == "rmsprop":
            second = 0.99 * second + 0.01 * g * g
            direction = g / (np.sqrt(second) + 1e-8)
        else:
            first, second = 0.9 * first + 0.1 * g, 0.999 * second + 0.001 * g * g
            direction = first / (1 - 0.9**t) / (np.sqrt(second / (1 - 0.999**t)) + 1e-8)
        weights = weights - rate * direction
    return tuple(np.array(column) for column in zip(*history, strict=True))


def assert_agrees(found, expected):
    """To 1e-9 of the largest magnitude so far, taken over a step's quantities together."""
    found, expected = np.array(found, dtype=float), np.array(expected, dtype=float)
    assert found.shape == expected.shape
    sizes = np.abs(expected).reshape(len(expected), -1).max(axis=1)
    errors = np.abs(found - expected).reshape(len(expected), -1).max(axis=1)
    assert np.all(errors <= 1e-9 * np.maximum.accumulate(sizes) + 1e-15), errors.max()


def synthetic(rows, features=2, seed=0, classes=0):
    """Columns x1, x2, … and y, which is a noisy weighted sum, or its class."""
    random = np.random.RandomState(seed)
    inputs = random.normal(0.5, 1, (rows, features)).round(3)
    actual = (inputs @ random.uniform(0.5, 2, features) + 1 + random.normal(0, 1, rows)).round(3)
    if classes:
        number = np.searchsorted(np.quantile(actual, np.arange(1, classes) / classes), actual)
        actual = number * 1.0 if classes == 2 else np.array(["a", "b", "c", "d"])[number]
    return {**{f"x{index}": column for index, column in enumerate(inputs.T, 1)}, "y": actual}
