"""Every layer, alone and stacked, against an automatic differentiation that gdsheet has no part in."""

import by_autograd
import numpy as np
import pytest
from layered_tables import MODELS, pictures, ratings, sentences

import gdsheet


def assert_step_agrees(step, layers, table, activation, rows=slice(None), l2=0):
    inputs = [each[rows] for each in table.inputs] if isinstance(table.inputs, list) else table.inputs[rows]
    loss, gradient = by_autograd.loss_and_gradient(
        step["parameters"], layers, inputs, table.actual[rows], table.loss, activation, l2
    )
    assert step["loss"] == pytest.approx(loss, rel=1e-9)
    assert step["gradient"] == pytest.approx(
        {name: gradient[name] for name in step["gradient"]}, rel=1e-9, abs=1e-13
    )
    assert np.abs(list(step["gradient"].values())).max() > 1e-3


@pytest.mark.parametrize(("layers", "table", "activation"), MODELS, ids=[layers for layers, _, _ in MODELS])
@pytest.mark.parametrize("l2", [0, 0.03])
def test_gradient_agrees_with_autograd(layers, table, activation, l2):
    options = {"layers": layers, "activation": activation, "learning_rate": 0.05, "steps": 3, "l2": l2}
    steps = gdsheet.run(table.columns, **table.options, **options).to_dict()["steps"]
    for step in (steps[0], steps[-1]):
        assert_step_agrees(step, layers, table, activation, l2=l2)


@pytest.mark.parametrize(
    ("layers", "table"),
    [("conv:2,pool:2", pictures()), ("embed:2,dot", ratings()), ("embed:3,attention", sentences())],
)
def test_a_short_batch_and_frozen_parameters(layers, table):
    frozen = {"c": "w1_1_2", "e": "e1_2_1"}[layers[0]]
    options = {"batch_size": 4, "no_shuffle": True, "steps": 3, "freeze": frozen, "l2": 0}
    steps = gdsheet.run(table.columns, **table.options, layers=layers, **options).to_dict()["steps"]
    last = (len(table.actual) - 1) // 4
    assert_step_agrees(steps[last], layers, table, "relu", slice(4 * last, None))
    assert frozen not in steps[0]["gradient"]
    assert steps[-1]["parameters"][frozen] == steps[0]["parameters"][frozen]


def test_hidden_is_dense_layers():
    assert gdsheet.run("iris", layers="dense:3,dense:4").to_dict() == gdsheet.run("iris").to_dict()
