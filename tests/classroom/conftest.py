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

    def work(self, *, logistic=False, factor=1.0, slip="", digits=None, habit=""):
        """Two steps of a linear or logistic model. Without `digits`, nothing is rounded on the way.

        With a `habit`, the "products" in a sum are rounded too, or "some" numbers stay in the calculator.
        """
        data, start, rate = self.givens()
        *inputs, actual = list(data.values())[1:]
        target = next(re.fullmatch("answer_step1_residual_(.*)_row1", n) for n in self.names if "1_res" in n)[
            1
        ]
        point, answers = dict(start), {}

        coin = np.random.default_rng(0)

        def rounded(value):
            if digits is None:
                return value
            return np.where(np.round(value, digits) == 0, value, np.round(value, digits))

        def write(name, value):
            exact, value = value, rounded(value)
            rows = {f"_row{row}": each for row, each in enumerate(np.ravel(value), 1)}
            for suffix, each in (rows if np.ndim(value) else {"": value}).items():
                answers[f"answer_step{step}_{name}{suffix}"] = float(each)
            return np.where(coin.random(np.shape(value)) < 0.5, exact, value) if habit == "some" else value

        def weighted(at):
            products = [weight * column for weight, column in zip(at.values(), inputs, strict=True)]
            return sum(map(rounded, products) if habit == "products" else products)

        for step in range(2):
            total = weighted(point) + (
                7 * (np.arange(len(actual)) == 1) if slip == "other" and not step else 0
            )
            if logistic:
                total = 1 / (1 + np.exp(-write(f"net_{target}", total)))
            prediction = write(f"prediction_{target}", total)
            residual = write(
                f"residual_{target}", (prediction - actual) * (-1 if slip == "residual_sign" else 1)
            )
            for name, column in zip(start, inputs, strict=True):
                error = weighted(point) - actual if slip == "updated" else residual
                terms = write(f"term_{name}", error * (1 if slip == "no_input" else column))
                scale = {"no_two": 0.5, "no_mean": len(actual), "gradient_sign": -1}.get(slip, 1)
                gradient = write(f"gradient_{name}", factor * scale * terms.sum())
                update = write(f"update_{name}", gradient * (rate if slip == "added" else -rate))
                point[name] = write(f"next_{name}", point[name] + update)
        return answers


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
    exercise("plane", loss="mse", roster=roster(30), output=folder)
    return folder
