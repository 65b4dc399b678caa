import numpy as np
import oracle
import pytest

import gdsheet


@pytest.mark.parametrize("name", ["line", "plane", "curve"])
def test_the_first_lessons_can_be_done_by_hand_and_converge_with_steps_to_spare(name):
    keys, data = oracle.lesson(name)
    assert all(5 <= len(column) <= 8 and np.all(np.isin(column, range(-9, 10))) for column in data.values())
    assert gdsheet.run(name, steps=60).status == "converged"
    assert gdsheet.run(name, learning_rate=0.7 * keys["learning-rate"]).status == "converged"


@pytest.mark.parametrize("name", ["housing", "class-data", "penguins", "optimizers"])
def test_converges(name):
    assert gdsheet.run(name).status == "converged"


def test_xor_is_learnt():
    weights = gdsheet.run("xor").parameters
    w1, w2, b1, w3, w4, b2, v1, v2, c = weights.values()
    x1, x2 = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])
    score = v1 * np.tanh(w1 * x1 + w2 * x2 + b1) + v2 * np.tanh(w3 * x1 + w4 * x2 + b2) + c
    assert (1 / (1 + np.exp(-score))).round(1).tolist() == [0, 1, 1, 0]


def test_iris_is_learnt():
    result = gdsheet.run("iris")
    assert (len(result.parameters), result.to_dict()["training_rows"]) == (46, 129)
    assert result.accuracy >= 0.95
    assert result.test_accuracy >= 19 / 21


def test_all_six_optimisers_race_down_the_valley():
    report = gdsheet.run("optimizers").to_dict()
    assert len({entry["optimizer"] for entry in report["compare"]}) == 6
    assert all(entry["result"]["loss"] < 1.1 * report["exact"]["loss"] for entry in report["compare"])
