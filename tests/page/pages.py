"""Runs and their pages, made once for all the page's tests."""

import warnings
from functools import cache

import numpy as np

import gdsheet
from gdsheet.page import render_page


def page_of(source, **options):
    return render_page(gdsheet.run(source, **options)._run, None, None)


@cache
def _with_page(source, lang):
    source, options = ODD_RUNS.get(source, (source, {}))
    with warnings.catch_warnings(action="error"):
        result = gdsheet.run(source, lang=lang, **options)
        return result, render_page(result._run, None, None)


def known_run(name, lang="en"):
    """Of a lesson, or of one of `ODD_RUNS`."""
    return _with_page(name, lang)[0]


def known_page(name, lang="en"):
    return _with_page(name, lang)[1]


def synthetic(rows, inputs):
    random = np.random.RandomState(0)
    table = {f"x{index + 1}": random.normal(size=rows) for index in range(inputs)}
    return table | {"y": sum(table.values()) + 1 + random.normal(size=rows)}


SMALL = {"x": [1, 2, 3, 4, 5], "y": [2.1, 3.4, 4.2, 4.9, 5.1], "z": [1, 0, 2, 5, 3]}
HOSTILE = ["</script><b>", "{{ x }}", "a\\b $_^", '面積 "m²" & {p} $& {0}']
_TIMES = np.arange(0, 61, 3)
DECAY = {"x": _TIMES, "y": 500 * np.exp(-0.06 * _TIMES) + 5 * np.sin(_TIMES)}
_FLATS = synthetic(30, 3)
RENTS = {
    "専有面積（㎡）": 40 + 10 * _FLATS["x1"],
    "最寄り駅からの徒歩時間（分）": 10 + 3 * _FLATS["x2"],
    "Age of the building when it was last let (years)": 25 + 8 * _FLATS["x3"],
    "月額家賃（円・管理費込み）": 90_000 + 5_000 * _FLATS["y"],
}

# Runs unlike any lesson, each as a source and its options.
ODD_RUNS = {
    "non-linear": (SMALL, {"model": "y = b1*(1 - exp(-b2*x))", "steps": 200}),
    "every function": (
        SMALL,
        {"model": "y = a*sqrt(x + b^2) + sin(c*x)/abs(d + 2) + ln(x)*cos(pi*c)", "steps": 30},
    ),
    "two outputs": (SMALL, {"model": "y = a*x + b; z = a*x^2 + c"}),
    "shared hidden unit": (SMALL, {"model": "h = tanh(a*x + b); y = c*h; z = d*h + a", "steps": 50}),
    "frozen": ("plane", {"freeze": "a", "init": "a=1"}),
    "one parameter": (SMALL, {"model": "y = a*x"}),
    "no input": (SMALL, {"model": "y = a"}),
    "one row": ({"x": [2], "y": [3]}, {"model": "y = a*x + b"}),
    "one step": ("line", {"steps": 1}),
    "already at the bottom": ({"x": [1, 2], "y": [0, 0]}, {"model": "y = a*x + b"}),
    "overflow": ("line", {"learning_rate": 1e6, "steps": 200, "compare": "0.01,1e9"}),
    "undefined": (SMALL, {"model": "y = a*ln(b*x)", "learning_rate": 50, "steps": 20}),
    "overflowing network": ("iris", {"learning_rate": 1e200, "epochs": 1}),
    "huge numbers": ({"x": [1e12, 1e12 + 1, 1e12 + 3], "y": [1e-9, 3e-9, 4e-9]}, {"model": "y = a*x + b"}),
    "collinear": ({"p": [1, 2, 4, 5], "q": [2, 4, 8, 10], "y": [1, 3, 2, 7]}, {"features": "p,q"}),
    "squared sigmoid": ("xor", {"loss": "mse", "optimizer": "adam", "learning_rate": 0.1}),
    "one-input classifier": ("penguins", {"features": "bill_length", "steps": 30}),
    "softmax": ("iris", {"features": "petal_length", "hidden": "1", "epochs": 2}),
    "bowl": (None, {"minimize": "x^2 + 2*y^2 - 3", "compare": "gd,momentum,adam"}),
    "three variables": (None, {"minimize": "(a - 1)^2 + sin(b)^2 + abs(c)", "schedule": "1 - step/steps"}),
    "bottomless": (None, {"minimize": "x^3 - ln(2)*x", "init": "x=-2"}),
    "saddle": (None, {"minimize": "x*y", "init": "x=0,y=0"}),
    "frozen variable": (None, {"minimize": "(x - h)^2", "freeze": "h", "init": "h=2"}),
    "mean miss": ("outliers", {"loss": "mae", "schedule": "1/(1 + step/10)", "optimizer": "adam"}),
    "penalised classes": ("penguins", {"l2": 0.01, "test_rows": 40, "steps": 50, "compare": "0.1,1"}),
    "penalised network": ("xor", {"l2": 0, "set": "threshold=0.3", "steps": 40}),
    "long names": (RENTS, {}),
    "curve in units": (DECAY, {"model": "y = a*exp(-k*x)"}),
    "network in units": (RENTS, {"hidden": "1", "activation": "tanh", "steps": 40}),
    "trillions": ({"Year": [2001, 2002, 2003, 2004], "GDP": [4.8e14, 5.1e14, 5e14, 5.4e14]}, {}),
    "hostile names": (
        dict(zip(HOSTILE, [*SMALL.values(), [3, 1, 4, 1, 6]], strict=True)),
        {
            "features": HOSTILE[:3],
            "title": HOSTILE[0],
            "introduction": HOSTILE[1],
            "rate_symbol": HOSTILE[0],
            "questions": [{"question": HOSTILE[0], "answer": HOSTILE[3]}],
        },
    ),
    "hostile classes": (
        {"u": [1, 2, 3, 4, 5, 6], "r": [1, 0, 2, 5, 3, 1], HOSTILE[3]: HOSTILE[:3] * 2},
        {"target": HOSTILE[3], "features": "u,r", "steps": 20},
    ),
}
