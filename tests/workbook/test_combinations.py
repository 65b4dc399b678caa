"""With any options, a workbook recalculates to its stored values and agrees with the run, or is refused."""

from contextlib import nullcontext

import numpy as np
import pytest
from engines import Calc, assert_recalculates, needs_office
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from lint import lint
from oracle import synthetic

import gdsheet
from gdsheet.errors import InputError
from gdsheet.methods.losses import LOSSES
from gdsheet.methods.optimizers import OPTIMIZERS

# The number of classes in the target, and the options that make the model.
MODELS = [
    (0, {}),
    (0, {"model": "y = w*x1"}),
    (0, {"model": "y = b"}),
    (0, {"model": "y = a*x1^2 + b*x2 + c", "freeze": "b", "init": "b=1"}),
    (0, {"model": "y = a*x1 + b; x2 = c*x1 + b"}),
    (0, {"model": "y = a*x1 + c*(2*x1 + 1) + b"}),
    (0, {"model": "y = a*exp(-k*x1) + sqrt(abs(x2) + 1)*sin(c)"}),
    (0, {"model": "h = tanh(w*x1 + b); g = h^2; y = v*g + b; x2 = u*h"}),
    (0, {"model": "h = tanh(w*x1 + b); g = relu(u*x2 + b); y = v*h + k*g", "freeze": "k"}),
    (0, {"hidden": "2", "activation": "tanh"}),
    (0, {"degree": 2}),
    (0, {"degree": 3, "features": "x1"}),
    (2, {}),
    (2, {"degree": 2}),
    (2, {"features": "x1"}),
    (2, {"model": "y = sigmoid(a*x1*x2 + b*x2 + c)"}),
    (2, {"hidden": "2,2", "activation": "sigmoid"}),
    (3, {}),
    (3, {"hidden": "3", "features": "x1"}),
    (3, {"target": "x1", "features": "x2,y"}),
]
options = st.fixed_dictionaries(
    {
        "loss": st.sampled_from([None] * 8 + list(LOSSES)),
        "optimizer": st.sampled_from(list(OPTIMIZERS)),
        "scale": st.sampled_from(["none", "standard"]),
        "detail": st.sampled_from([None, None, "all", 1, 3]),
        "compare": st.sampled_from([None, None, "0.02,adam"]),
        "steps": st.sampled_from([1, 7]),
        "l2": st.sampled_from([None, None, 0.3, 0]),
        "schedule": st.sampled_from([None, None, "1/(1 + 0.5*step)", "1 - step/steps"]),
        "set": st.sampled_from([None, "momentum=0.5,huber_delta=0.4,threshold=0.3"]),
    }
)
rows = st.sampled_from(
    [
        {},
        {},
        {"batch_size": 1},
        {"batch_size": 4},
        {"batch_size": 3, "test_rows": 2},
        {"test_rows": 3},
        {"spare_rows": 2},
    ]
)


def check(folder, data, *, office=False, errors=False, **options):
    result = gdsheet.build(data, output=folder, format="xlsx", force=True, **options)
    (path,) = result.files
    calc = assert_recalculates(path, office=office, errors=errors) or Calc(path)
    assert lint(path) == []
    assert calc["verdict"] == result.verdict
    if not errors:
        assert calc["final_loss"] == pytest.approx(result.loss, rel=1e-9, abs=1e-18)
        assert [calc[f"final_{name}"] for name in result.parameters] == pytest.approx(
            list(result.parameters.values())
        )
        assert calc["gradient_check"] is True
    return result, calc


def refusal(classes, model, options, rows):
    """The words with which a job has to be refused, if it has to be."""
    typed, loss = model.get("model"), options["loss"]
    classes = 0 if "target" in model else classes
    if typed and loss == "cross-entropy":
        return "builds its own softmax"
    if typed and loss == "log-loss" and not classes:
        return "needs a probability"
    if classes == 3 and loss not in (None, "cross-entropy"):
        return "Use --loss cross-entropy"
    if not classes and loss == "log-loss":
        return "Use --loss cross-entropy"
    if typed == "y = b" and options["l2"] is not None:
        return "nothing to shrink"
    layered = "hidden" in model or (typed or "").startswith("h =")
    if (layered or "batch_size" in rows) and options["detail"] in range(options["steps"] + 1):
        return "every step written out"
    return None


@pytest.mark.parametrize(("classes", "model"), MODELS)
@settings(max_examples=6, phases=[Phase.generate])
@given(options=options, rows=rows)
def test_options_combine(tmp_path_factory, classes, model, options, rows):
    words = refusal(classes, model, options, rows)
    with pytest.raises(InputError, match=words) if words else nullcontext():
        folder, data = tmp_path_factory.mktemp("book"), synthetic(11, classes=classes)
        check(folder, data, learning_rate=0.01, **model, **options, **rows)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (synthetic(600, 3), {}),
        (synthetic(600, 3), {"spare_rows": 5, "compare": "momentum", "steps": 30}),
        (synthetic(600, 2, classes=2), {"test_rows": 50, "steps": 15}),
        (synthetic(600, 1), {"model": "y = a*exp(k*x1)", "steps": 15}),
        (synthetic(80, 30), {"steps": 40}),
        (synthetic(90, 30, classes=2), {"steps": 5}),
        (synthetic(3, 5), {}),
        (synthetic(1, 1), {"model": "y = w*x1 + b"}),
        (synthetic(6, 1), {"steps": 2000, "learning_rate": 0.01}),
        ({"x": [1, 2, 3, 4], "y": [2, 4, 6, 8]}, {}),
        (
            {"x": [1990, 2000, 2005, 2010, 2020], "y": [3e6, 4.1e6, 4.4e6, 6e6, 9e6]},
            {"model": "y = ax^2 + bx + c", "steps": 50},
        ),
        ({"x": [1, 2, 3, 4], "y": [0, 0, 1, 1]}, {}),
        (
            {"x": [0, 100, 200, 300, 400], "y": [2, 30, 410, 780, 800]},
            {"model": "y = K/(1 + exp(-r*(x - m)))", "steps": 30},
        ),
        ({"x": [1, 2, 3, 4], "y": [1e9, 4e9, 2e9, 7e9]}, {"hidden": "2", "steps": 9}),
        ({"x": [1, 2, 3, 4, 5, 6], "y": [1, 2, 2, 1, 2, 1]}, {"loss": "log-loss", "steps": 3}),
        ({"x": [0, 0, 0], "y": [1, 2, 3]}, {"model": "y = w*x"}),
        ({"x": [1e12, 2e12, 4e12], "y": [0.001, 0.003, 0.004]}, {}),
    ],
)
def test_long_wide_and_degenerate_tables(tmp_path, data, options):
    check(tmp_path, data, **options)


@pytest.mark.parametrize("office", [False, pytest.param(True, marks=needs_office)])
@pytest.mark.parametrize("loss", ["log-loss", "mse", "cross-entropy"])
def test_scores_of_800_cause_no_error(tmp_path, office, loss):
    data = {"x": [-800, -400, 1, 800], "y": [1, 0, 1, 0]}
    model = (
        {"init": "w2_1=1"} if loss == "cross-entropy" else {"model": "y = sigmoid(w*x + b)", "init": "w=1"}
    )
    detail = None if loss == "cross-entropy" else 1
    result, _ = check(
        tmp_path,
        data,
        office=office,
        loss=loss,
        learning_rate=1e-4,
        steps=3,
        detail=detail,
        optimizer="adam",
        **model,
    )
    first = 2 + (1 / (1 + np.e)) ** 2 if loss == "mse" else 1600 + np.log1p(np.exp(-1))
    assert result.losses[0] == pytest.approx(first / 4)


@pytest.mark.parametrize("office", [False, pytest.param(True, marks=needs_office)])
@pytest.mark.parametrize(
    "model", [{"detail": 100}, {"model": "h = w*x1 + b; y = v*h + c", "optimizer": "momentum"}]
)
def test_a_run_that_overflows_stores_errors_and_says_so(tmp_path, office, model):
    result, _ = check(
        tmp_path, synthetic(5), office=office, errors=True, learning_rate=50, steps=150, **model
    )
    assert result.status == "diverged"


@needs_office
def test_adam_outlasts_the_underflow_of_its_decay(tmp_path):
    check(tmp_path, synthetic(4, 1), office=True, optimizer="adam", learning_rate=1e-5, steps=7200, detail=1)
