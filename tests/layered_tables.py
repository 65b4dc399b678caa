"""Small synthetic tables, each as gdsheet takes it and as arrays."""

from typing import NamedTuple

import by_autograd
import numpy as np

SENTENCES = ["a b c d", "b a", "c c a", "d b a e b", "e a d", "a b e"]


class Table(NamedTuple):
    columns: dict
    options: dict
    inputs: object
    actual: np.ndarray
    loss: object


def pictures(height=8, width=7, classes=3, rows=7):
    """Blank patches make ties for pooling to break."""
    random = np.random.RandomState(1)
    pixels = random.randint(0, 5, (rows, height, width)) * (random.rand(rows, height, width) < 0.5)
    pixels[0], pixels[1, :4] = 0, 4
    actual = np.arange(rows) % classes if classes else random.normal(0, 1, rows).round(2)
    columns = {f"p{place}": column for place, column in enumerate(pixels.reshape(rows, -1).T)}
    columns["kind"] = [f"c{number}" for number in actual] if classes else actual
    loss = {0: by_autograd.squares, 2: by_autograd.log_loss}.get(classes, by_autograd.surprise)
    return Table(columns, {"image": f"{height}x{width}"}, pixels[:, None] / 4, actual, loss)


def ratings(rows=14, extra=False):
    random = np.random.RandomState(2)
    who, what = np.arange(rows) % 4, random.permutation(rows) % 5
    actual, age = random.randint(1, 6, rows) * 1.0, random.normal(0, 1, rows).round(2)
    columns = {"who": [f"u{each}" for each in who], "what": [f"f{each}" for each in what]}
    columns |= {"age": age - age.mean().round(2), "stars": actual} if extra else {"stars": actual}
    inputs = [who, what, columns["age"][:, None]] if extra else [who, what]
    return Table(columns, {}, inputs, actual, by_autograd.squares)


def sentences(texts=SENTENCES):
    words = sorted({word for text in texts for word in text.split()})
    longest = max(len(text.split()) for text in texts)
    numbers = np.array([[*map(words.index, text.split()), *[-1] * longest][:longest] for text in texts])
    return Table({"line": texts}, {"text": "line"}, numbers[:, :-1], numbers[:, 1:], by_autograd.surprise)


def measurements(rows=9, classes=3):
    inputs, actual = np.random.RandomState(3).normal(0, 1, (rows, 3)).round(2), np.arange(rows) % classes
    columns = {
        **{f"x{place}": column for place, column in enumerate(inputs.T)},
        "y": [f"c{n}" for n in actual],
    }
    return Table(columns, {"scale": "none"}, inputs, actual, by_autograd.surprise)


# Each layer alone, and then stacked.
MODELS = [
    ("dense:4", measurements(), "relu"),
    ("dense:3,dense:5", measurements(), "tanh"),
    ("dense:2", pictures(3, 4, classes=0), "sigmoid"),
    ("conv:2", pictures(5, 4), "relu"),
    ("pool:2", pictures(5, 4, classes=2), "relu"),
    ("conv:2,pool:2", pictures(), "relu"),
    ("conv:2,pool:3,dense:3", pictures(8, 9, classes=0), "tanh"),
    ("conv:2,conv:3,pool:2", pictures(), "sigmoid"),
    ("pool:2,conv:1", pictures(8, 7, classes=2), "tanh"),
    ("conv:2,pool:2,conv:2", pictures(9, 8), "tanh"),
    ("embed:2", ratings(), "relu"),
    ("embed:3,dot", ratings(), "relu"),
    ("embed:2,dense:3", ratings(extra=True), "tanh"),
    ("embed:3", sentences(), "relu"),
    ("embed:3,attention", sentences(), "relu"),
    ("embed:5,attention,dense:3", sentences(), "relu"),
    ("embed:2,dense:3,attention,attention", sentences(), "tanh"),
]
