"""A stand-in for students: it reads a handed-out sheet as they would, and works it with plain numpy."""

import re
from itertools import count

import numpy as np
import openpyxl
import pytest

from gdsheet.classroom import exercise


class Workbook:
    def __init__(self, path, *, values=False):
        self.book = openpyxl.load_workbook(path, data_only=values)
        self.sheet = self.book.worksheets[0]
        self.names = [name for name in self.book.defined_names if name.startswith("answer_")]

    def cell(self, name):
        return self.sheet[next(self.book.defined_names[name].destinations)[1].replace("$", "")]

    def answers(self):
        return {name: self.cell(name).value for name in self.names}

    def save(self, path, answers):
        for name in set(answers).intersection(self.names):
            self.cell(name).value = answers[name]
        self.book.save(path)
        return path

    def givens(self):
        """The first step's data by heading, its parameters by name, and the rate."""
        top = next(cell.row for cell in self.sheet["A"] if cell.value == "i")
        size = next(n for n in count() if self.sheet.cell(top + 1 + n, 1).value != n + 1)
        data, start = {}, {}
        for cell in self.sheet[top]:
            column = [cell.offset(row=n + 1).value for n in range(size)]
            if all(isinstance(value, int | float) for value in column):
                data[cell.value] = np.array(column, dtype=float)
            if isinstance(cell.offset(row=-1).value, int | float) and cell.value:
                start[cell.offset(row=-2).value] = cell.offset(row=-1).value
        return data, start, self.cell("learning_rate").value

    def rates(self):
        """The three rates to judge, which stand left of the answer."""
        answer = self.cell(next(name for name in self.names if "judgement" in name))
        return [answer.offset(column=back).value for back in (-3, -2, -1)]

    def work(self, *, logistic=False, factor=1.0, slip="", digits=None, habit=""):
        """Every answer of a linear or logistic model, or `xor`. Without `digits`, nothing is rounded.

        `factor` multiplies the sum in a gradient. With a `habit`, the "products" in a sum are rounded too, or
        "some" numbers stay in the calculator. A `slip` is a mistake's name, or that of a wrong answer.
        """
        data, start, rate = self.givens()
        *inputs, actual = list(data.values())[1:]
        target = re.search("_residual_(\\w+)_row", " ".join(self.names))[1]
        is_network = "v1" in start
        point, answers, coin = dict(start), {}, np.random.default_rng(0)

        def rounded(value):
            if digits is None:
                return value
            return np.where(np.round(value, digits) == 0, value, np.round(value, digits))

        def write(name, value):
            name = f"answer_step{step}_{name}"
            names = [f"{name}_row{row + 1}" for row in range(len(value))] if np.ndim(value) else [name]
            is_probability = logistic and "prediction" in name
            wrong = value / 2 if is_probability else value + 0.37 + abs(value) / 7
            value = np.where(np.reshape([each == slip for each in names], np.shape(value)), wrong, value)
            exact, value = value, rounded(value)
            answers.update(zip(names, np.ravel(value).tolist(), strict=True))
            return np.where(coin.random(np.shape(value)) < 0.5, exact, value) if habit == "some" else value

        def weighted(weights, columns):
            products = [weight * column for weight, column in zip(weights, columns, strict=True)]
            return sum(map(rounded, products) if habit == "products" else products)

        def forward(at, write):
            """The prediction, and the columns that the last layer's weights multiply."""
            weights, columns = list(at.values()), inputs
            if is_network:
                nets = [write(f"net_h{n + 1}", weighted(weights[3 * n : 3 * n + 3], inputs)) for n in (0, 1)]
                hidden = [write(f"value_h{n + 1}", np.tanh(net)) for n, net in enumerate(nets)]
                weights, columns = weights[6:], [*hidden, inputs[-1]]
            total = weighted(weights, columns) + 7 * (np.arange(len(actual)) == 1) * (
                slip == "other" and not step
            )
            if logistic:
                total = 1 / (1 + np.exp(-write(f"net_{target}", total)))
            return write(f"prediction_{target}", total), columns

        def loss(prediction, residual):
            if logistic:
                with np.errstate(all="ignore"):
                    return -np.mean(np.log(np.abs(1 - actual - prediction)))
            return factor * np.sum(residual**2) / 2

        for step in range(1 if is_network else 2):  # noqa: B007 - `write` reads it
            prediction, columns = forward(point, write)
            flipped = -1 if slip in ("residual_sign", "convention") else 1
            residual = write(f"residual_{target}", flipped * (prediction - actual))
            write(f"loss_{target}", loss(prediction, residual))
            errors = [residual] * len(columns)
            if is_network:
                deltas = [
                    write(f"delta_h{n}", residual * point[f"v{n}"] * (1 - columns[n - 1] ** 2))
                    for n in (1, 2)
                ]
                errors, columns = [*[deltas[0]] * 3, *[deltas[1]] * 3, *errors], [*inputs, *inputs, *columns]
            for name, error, column in zip(start, errors, columns, strict=True):
                error = weighted(point.values(), inputs) - actual if slip == "updated" else error
                terms = write(f"term_{name}", error * (1 if slip == "no_input" else column))
                scale = {"no_two": 0.5, "no_mean": len(actual), "gradient_sign": -1, "convention": -1}
                gradient = write(f"gradient_{name}", factor * scale.get(slip, 1) * terms.sum())
                update = write(f"update_{name}", gradient * {"added": rate, "no_rate": -1}.get(slip, -rate))
                point[name] = write(
                    f"next_{name}", point[name] + (-update if slip == "subtracted" else update)
                )

        def loss_at(weights):
            prediction, _ = forward(dict(zip(start, weights, strict=True)), lambda _, value: value)
            return loss(prediction, prediction - actual)

        if any("judgement" in name for name in self.names):
            step, habit, first = 1, "", np.array(list(start.values()))
            slope = (
                np.array([loss_at(first + h) - loss_at(first - h) for h in np.eye(len(first)) * 1e-6]) / 2e-6
            )
            safe = [each for each in self.rates() if loss_at(first - each * slope) < loss_at(first)]
            right = self.rates().index(max(safe)) + 1
            answers[f"answer_step0_judgement_{target}"] = right % 3 + 1 if "judgement" in slip else right
        return {name: answers[name] for name in self.names}


@pytest.fixture(scope="session")
def opened():
    return Workbook


@pytest.fixture(scope="session")
def roster(tmp_path_factory):
    def write(ids):
        path = tmp_path_factory.mktemp("roster") / "class.csv"
        ids = [f"{number:03}" for number in range(1, ids + 1)] if isinstance(ids, int) else ids
        path.write_text("name,id\n" + "".join(f"見本 {each},{each}\n" for each in ids), encoding="utf-8")
        return path

    return write


@pytest.fixture(scope="session")
def course(tmp_path_factory, roster):
    """Thirty students' exercises on a mean squared error. With four rows, 2/N is 0.5."""
    folder = tmp_path_factory.mktemp("course")
    exercise("plane", loss="mse", roster=roster(30), seed=1, output=folder)
    return folder


@pytest.fixture(scope="session")
def lesson_class(tmp_path_factory, roster):
    """A lesson's folder for three students, written once, and how `Workbook.work` is to work it."""
    ways = {"line": {}, "housing": {"factor": 0.5}, "xor": {"factor": 0.5, "logistic": True}}
    folders = {}

    def written(lesson):
        if lesson not in folders:
            folders[lesson] = tmp_path_factory.mktemp(lesson)
            exercise(lesson, roster=roster(3), seed=1, output=folders[lesson])
        return folders[lesson], ways[lesson]

    return written


@pytest.fixture(scope="session")
def without_names():
    """Copies a workbook as Numbers is reported to: with no defined names, and the sheets renamed."""

    def copy(source, target):
        book = openpyxl.load_workbook(source, data_only=True)
        book.defined_names.clear()
        for sheet in book:
            sheet.title += " - Table 1"
        book.create_sheet("Export Summary", 0)["A1"] = "This document was exported."
        book.save(target)
        return target

    return copy
