"""Curves under the defaults, and their best fits.

The files in nist/ are the non-linear regression sets of NIST's Statistical Reference Datasets, a work of the
United States government, as the lmfit package distributes them. Each names its source.
"""

import re
from pathlib import Path

import numpy as np
import pytest
from engines import Calc, assert_recalculates
from scipy.optimize import curve_fit

import gdsheet
from gdsheet.workbook.verify import read_values

# Nelson's model is one of log y, which a model cannot have on its left.
NIST = [path for path in sorted(Path(__file__).with_name("nist").iterdir()) if path.stem != "Nelson"]
YEARS, MONTHS = np.arange(2000.0, 2024), np.arange(1.0, 13)


def certified(path):
    """A set's model, and the sum of squares that NIST certifies."""
    text = path.read_text(encoding="ascii")
    model = " ".join(re.search(r"^ *(y +=.*?)\+ +e *$", text, re.MULTILINE | re.DOTALL)[1].split())
    squares = float(re.search(r"Residual Sum of Squares: *(\S+)", text)[1])
    return model.translate(str.maketrans("[]", "()")).replace("arctan", "atan"), squares


def test_the_search_reaches_nists_certified_values():
    missed = []
    for path in NIST:
        model, squares = certified(path)
        exact = gdsheet.run(path, model=model, loss="sse", steps=1).to_dict()["exact"]
        if exact["loss"] != pytest.approx(squares, rel=1e-6, abs=1e-22):
            missed.append(path.stem)
    assert len(NIST) - len(missed) >= 23, missed


def growth(rate):
    noise = np.random.RandomState(0).normal(1, 0.02, len(YEARS))
    return {"year": YEARS, "gdp": 500 * np.exp(rate * (YEARS - 2000)) * noise}


@pytest.mark.parametrize("rate", [-0.1, 0.01, 0.03, 0.07, 0.15])
def test_growth_over_calendar_years_does_not_diverge_and_its_remedy_works(rate):
    data = growth(rate)
    best = curve_fit(lambda t, a, k: a * np.exp(k * t), YEARS - 2000, data["gdp"], [500, rate])[0][1]
    result = gdsheet.run(data, model="gdp = a*exp(k*year)")
    assert result.status != "diverged" and result.loss <= result.losses[0]
    assert result.exact["k"] == pytest.approx(best, rel=1e-5)
    assert result.to_dict()["advice"] != "larger-rate"
    shifted = re.search(r"write (\(year - \d+\))", str(result))[1]
    mended = gdsheet.run(data, model=f"gdp = a*exp(k*{shifted})")
    assert (mended.status, mended.parameters["k"]) == ("converged", pytest.approx(best, rel=1e-3))


@pytest.mark.parametrize("seed", range(5))
def test_of_a_sines_aliases_the_plainest_is_taken(seed):
    y = 10 * np.sin(0.53 * MONTHS - 2.2) + 15 + np.random.RandomState(seed).normal(0, 0.5, 12)
    result = gdsheet.run({"t": MONTHS, "y": y}, model="y = A*sin(w*t+p)+c", seed=seed)
    assert result.status == "converged"
    assert result.parameters == pytest.approx(result.exact, rel=1e-3)
    assert abs(result.parameters["w"]) == pytest.approx(0.53, abs=0.03)


@pytest.mark.parametrize(("name", "helps"), [("Misra1d", True), ("Kirby2", True), ("Lanczos3", False)])
def test_where_plain_descent_is_too_slow_momentum_is_named_if_it_gets_further(name, helps):
    path = NIST[0].with_stem(name)
    plain = gdsheet.run(path, model=certified(path)[0])
    other = gdsheet.run(path, model=certified(path)[0], optimizer="momentum")
    assert ("--optimizer momentum" in str(plain)) == (other.loss < plain.loss) == helps


def test_a_descent_into_a_shallow_valley_stands_beside_the_best_fit():
    t = np.linspace(0, 25, 100)
    data = {"t": t, "y": 3 * np.sin(0.5 * t) + 1.5 * np.sin(1.5 * t)}
    result = gdsheet.run(data, model="y = A*sin(w*t)", init="A=1,w=1.48", learning_rate=0.002, steps=9000)
    assert (result.status, "not the lowest valley" in str(result)) == ("converged", True)
    assert np.abs(list(result.exact.values())) == pytest.approx([3, 0.5], abs=0.1)


@pytest.mark.parametrize("scale", ["auto", "none"])
def test_the_fitted_equation_keeps_a_tiny_factor(workbook, scale):
    options = {"model": "gdp = a*exp(k*year)", "steps": 20, "scale": scale}
    result = gdsheet.run(growth(0.07), **options)
    rows = {row[0]: row[1] for row in read_values(workbook(growth(0.07), **options))["Start"]}
    for label, values in (("Fitted equation", result.parameters), ("Best fit found", result.exact)):
        assert float(re.match(r"gdp = (\S+)·exp", rows[label])[1]) / values["a"] == pytest.approx(1, rel=1e-3)


def test_the_workbook_shows_the_best_fit_until_an_edit_outdates_it(workbook):
    options = {"model": "gdp = a*exp(k*year) + atan(c)", "freeze": "c", "init": "c=0", "steps": 20}
    path, exact = workbook(growth(0.07), **options), gdsheet.run(growth(0.07), **options).exact
    assert_recalculates(path)

    def shown(grids):
        return next(row[4] for row in grids["Start"] if row[0] == "k")

    calc = Calc(path)
    assert (
        shown(read_values(path))
        == shown(calc.edit("learning_rate", 1e-9).grids())
        == pytest.approx(exact["k"])
    )
    assert shown(calc.edit("data_gdp", 900, 3).grids()) == "out of date"


@pytest.mark.parametrize("seed", range(4))
def test_a_default_network_bends(seed):
    random = np.random.RandomState(seed)
    x = np.sort(random.rand(20))
    y = np.sin(2 * np.pi * x) + random.normal(0, 0.15, 20)
    line = np.mean((np.polyval(np.polyfit(x, y, 1), x) - y) ** 2)
    assert gdsheet.run({"x": x, "y": y}, hidden="8", seed=seed).loss < line / 3


@pytest.mark.parametrize(
    "model", ["y = a*x^k", "y = a*ln(x - c)", "y = a*sin(w*x + p) + b*z", "y = a*abs(x - k)"]
)
@pytest.mark.parametrize("rows", [1, 2, 6, 130])
def test_a_curve_that_does_not_suit_its_table_still_starts_from_usable_numbers(model, rows, tmp_path):
    random = np.random.RandomState(rows)
    x = 1 + 10 * random.rand(rows)
    data = {"x": x, "z": random.rand(rows), "y": np.exp(-x / 10) + random.normal(0, 0.05, rows)}
    result = gdsheet.build(data, model=model, steps=5, output=tmp_path, format="html")
    assert result.loss < result.losses[0]
    assert np.abs(list(result.parameters.values())).max() < 1e140
