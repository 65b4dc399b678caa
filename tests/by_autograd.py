"""Each layer in plain numpy, for autograd to differentiate. It shares no code with gdsheet."""

import autograd.numpy as np
from autograd import value_and_grad

ACTIVATIONS = {"relu": lambda u: u * (u > 0), "tanh": np.tanh, "sigmoid": lambda u: 1 / (1 + np.exp(-u))}


class Network:
    """The parameters go by their names, such as w2_1_3."""

    def __init__(self, values, activation):
        self.values, self.activation = values, ACTIVATIONS[activation]

    def vector(self, prefix):
        count = sum(name.rpartition("_")[0] == prefix for name in self.values)
        return np.array([self.values[f"{prefix}_{number}"] for number in range(1, count + 1)])

    def matrix(self, prefix):
        count = sum(name.startswith(f"{prefix}_") and name.endswith("_1") for name in self.values)
        return np.array([self.vector(f"{prefix}_{number}") for number in range(1, count + 1)])

    def linear(self, x, number):
        return np.dot(x if x.ndim == 3 else x.reshape(len(x), -1), self.matrix(f"w{number}").T) + self.vector(
            f"b{number}"
        )

    def dense(self, x, number, _):
        return self.activation(self.linear(x, number))

    def conv(self, x, number, size):
        filters, (height, width) = self.matrix(f"w{number}").reshape(size, -1, 3, 3), x.shape[2:]
        sums = sum(
            np.einsum("rcyx,fc->rfyx", x[:, :, i : height - 2 + i, j : width - 2 + j], filters[:, :, i, j])
            for i in range(3)
            for j in range(3)
        )
        return self.activation(sums + self.vector(f"b{number}")[:, None, None])

    def pool(self, x, _, size):
        height, width = (side // size * size for side in x.shape[2:])
        best, *others = (x[:, :, i:height:size, j:width:size] for i in range(size) for j in range(size))
        for other in others:
            best = np.where(other > best, other, best)
        return best

    def embed(self, x, *_):
        if isinstance(x, list):
            self.labels = x
            parts = [
                self.matrix(f"e{part}")[each] if each.dtype == int else each for part, each in enumerate(x, 1)
            ]
            return np.concatenate(parts, axis=1)
        return self.matrix("e1")[x]

    def attention(self, x, number, _):
        x = x + self.matrix(f"p{number}")
        queries, keys, values = (np.dot(x, self.matrix(f"{letter}{number}").T) for letter in "qkv")
        scores = np.einsum("rtd,rsd->rts", queries, keys) / np.sqrt(x.shape[2])
        shares = np.exp(scores) * np.tril(np.ones((x.shape[1],) * 2))
        return x + np.einsum("rts,rsd->rtd", shares / np.sum(shares, axis=2, keepdims=True), values)

    def dot(self, x, *_):
        half, (first, second) = x.shape[1] // 2, self.labels
        biases = self.vector("b1")[first] + self.vector("b2")[second] + self.values["b"]
        return (np.sum(x[:, :half] * x[:, half:], axis=1) + biases)[:, None]

    def scores(self, x, layers):
        layers = layers.split(",")
        for number, layer in enumerate(layers, 1):
            name, _, size = layer.partition(":")
            x = getattr(self, name)(x, number, int(size or 0))
        return x if layers[-1] == "dot" else self.linear(x, len(layers) + 1)


def surprise(scores, actual):
    """−ln of the probability of each right class. A class of −1 is none, and counts for nothing."""
    logs = scores - np.log(np.sum(np.exp(scores), axis=-1, keepdims=True))
    return -np.sum(logs * (actual[..., None] == np.arange(scores.shape[-1]))) / np.sum(actual >= 0)


def squares(scores, actual):
    return np.mean((scores[:, 0] - actual) ** 2)


def log_loss(scores, actual):
    return np.mean(np.log(1 + np.exp(scores[:, 0] * (1 - 2 * actual))))


def loss_and_gradient(values, layers, inputs, actual, loss, activation="relu", l2=0):
    def objective(point):
        named = dict(zip(values, point, strict=True))
        penalty = sum(value**2 for name, value in named.items() if not name.startswith("b"))
        return loss(Network(named, activation).scores(inputs, layers), actual) + l2 * penalty

    total, gradient = value_and_grad(objective)(np.array(list(values.values())))
    return total, dict(zip(values, gradient, strict=True))
