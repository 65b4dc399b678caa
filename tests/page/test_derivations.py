"""Every displayed equation, read back from the MathML and checked by SymPy."""

import random

import numpy as np
import pytest
import sympy
from page.page_reader import ROW_COUNT, Meaning, Page, Partial, Total, sides_of
from page.pages import SMALL, known_page, page_of

import gdsheet

pytestmark = pytest.mark.xdist_group("page")

S = sympy.Symbol
a, b, c, x, y, z, w1, w2, E, N, loss, r = sympy.symbols("a b c x y z w1 w2 E N ℓ r")
HALF = sympy.Rational(1, 2)
# The prediction's name, the model, the actual value, the factor on r², the divisor of the sum, the inputs.
REGRESSIONS = {
    "line": (S("yˆ"), a * x + b, y, HALF, 1, [x]),
    "plane": (S("zˆ"), a * x + b * y + c, z, HALF, 1, [x, y]),
    "curve": (S("zˆ"), a * x**2 + b * y + c, z, HALF, 1, [x, y]),
    "housing": (
        S("yˆprice"),
        w1 * S("area′") + w2 * S("age′") + b,
        S("price"),
        1,
        N,
        [S("area′"), S("age′")],
    ),
}


def meaning_of(prediction, model, actual, factor, divisor, inputs):
    definitions = {prediction: model, r: prediction - actual, loss: factor * r**2, E: Total(loss) / divisor}
    return Meaning(definitions | {N: sympy.Integer(ROW_COUNT)}, [*inputs, actual])


@pytest.mark.parametrize("name", REGRESSIONS)
def test_regression_derivations_are_identities(name):
    meaning = meaning_of(*REGRESSIONS[name])
    chains = Page(known_page(name)).chains("loss", "derivation")
    for left, *sides in chains:
        for side in sides:
            assert sympy.expand(meaning(left) - meaning(side)) == 0, (left, side)
    parameters = REGRESSIONS[name][1].free_symbols - set(meaning.columns)
    # Both by the chain rule and the long way.
    assert {Partial(top, p) for top in (E, loss) for p in parameters} <= {chain[0] for chain in chains}


@pytest.mark.parametrize("name", REGRESSIONS)
def test_each_parameter_steps_against_its_gradient(name):
    rate = S("α" if name == "housing" else "η")
    page = Page(known_page(name))
    page.section("update").find("details").drop_tree()  # the other optimisers
    chains = page.chains("update")
    assert len(chains) == len(REGRESSIONS[name][-1]) + 1
    for parameter, moved in chains:
        assert moved == parameter - rate * Partial(E, parameter)


@pytest.mark.parametrize("name", ["line", "housing"])
def test_the_three_models_side_by_side(name):
    factor, divisor = REGRESSIONS[name][3:5]
    checked = 0
    for table in Page(known_page(name)).section("pattern").iter("tbody"):
        for model_cell, *cells in zip(*table, strict=True):
            prediction, model = sides_of(model_cell)
            actual = S(prediction.name[0])
            meaning = meaning_of(prediction, model, actual, factor, divisor, [x, y])
            for left, right in filter(None, map(sides_of, cells)):
                assert sympy.expand(meaning(left) - meaning(right)) == 0
                checked += 1
    assert checked == 2 * (2 + 3 + 3)


def test_the_sign_trap_marks_the_line_that_is_wrong():
    page = Page(known_page("line"))
    meaning = meaning_of(S("yˆ"), a * x + b, y, 1, N, [x])
    ratios = [sympy.simplify(meaning(right) / meaning(left)) for left, right in page.chains("sign_trap")]
    assert ratios == [1, 1, -1]
    assert page.text("sign_trap").count("≠") == 1


OTHERS = {
    "xor": (lambda: known_page("xor"), 1, 9),
    "penguins": (lambda: known_page("penguins"), 1, 3),
    "softmax": (lambda: known_page("softmax"), 1, 8),
    "squared sigmoid": (lambda: known_page("squared sigmoid"), 2, 9),
    "shared hidden unit": (lambda: known_page("shared hidden unit"), 2, 4),
    "non-linear": (lambda: known_page("non-linear"), 2, 2),
    "curve in units": (lambda: known_page("curve in units"), 2, 2),
    "network in units": (lambda: known_page("network in units"), 2, 6),
    "ridge": (lambda: page_of(SMALL, model="y = a*x + b*z + c", l2=0.5), 2, 3),
    "two outputs": (lambda: known_page("two outputs"), 2, 3),
}


@pytest.mark.parametrize("name", OTHERS)
def test_other_derivations_follow_from_the_model_and_loss_that_the_page_states(name):
    text, gain, parameter_count = OTHERS[name]
    page = Page(text())
    scaled = [chain for chain in page.chains("scaling") if not chain[0].name.endswith("′")]
    scaled += page.chains("units")
    stated = [*reversed(page.chains("loss")), *page.chains("model", "penalty"), *scaled]
    definitions = {left: right for left, right, *_ in stated if left.is_Symbol}
    definitions.pop(S("m"), None)  # no result may depend on softmax's shift
    chains = page.chains("loss", "derivation")
    parameters = {left.args[1] for left, *_ in chains if left.func == Partial and left.args[0] == E}
    assert len(parameters) == parameter_count
    for left, *_ in chains:
        if left.is_Symbol and left.name.startswith("δ"):
            unit = left.name[1:]
            inner = next(
                S(name) for name in (f"u{unit}", unit, "u") if S(name) in definitions and name != "y"
            )
            definitions[left] = Partial(loss, inner) / gain
    used = set().union(*(expr.free_symbols for expr in definitions.values()))
    meaning = Meaning(
        definitions | {N: sympy.Integer(ROW_COUNT)}, used - set(definitions) - parameters - {N, S("λ")}
    )

    def value(symbol):
        if name == "softmax" and symbol.name.startswith("y"):
            return float(symbol.name.startswith("ysetosa"))
        return random.Random(symbol.name).uniform(0.1, 0.9)

    for chain in chains:
        sides = [meaning(side) for side in chain]
        first, *rest = (float(side.xreplace({s: value(s) for s in side.free_symbols})) for side in sides)
        assert rest == pytest.approx([first] * len(rest), rel=1e-9), chain


@pytest.mark.parametrize(
    "name", ["line", "plane", "curve", "housing", "xor", "iris", "optimizers", "sgd", "ridge"]
)
def test_the_worked_arithmetic_adds_up_to_the_runs_first_step(name):
    chains = Page(known_page(name)).chains("first_step")
    for chain in chains:
        numbers = [float(side) for side in chain if side.is_number]
        assert numbers == pytest.approx([numbers[-1]] * len(numbers), rel=1e-3, abs=2e-4), chain
    first, second = gdsheet.run(name).to_dict()["steps"][:2]
    stated = {chain[0]: float(chain[-1]) for chain in chains}
    followed = {key: S(key.replace("_", ",")) for key in first["gradient"]}
    followed = {key: symbol for key, symbol in followed.items() if symbol in stated}
    assert len(followed) >= 2
    own = S("EB") if name in ("iris", "sgd") else E  # a batch's loss is not the table's
    np.testing.assert_allclose(stated[own], first["loss"], rtol=1e-4)
    for key, symbol in followed.items():
        np.testing.assert_allclose(stated[Partial(own, symbol)], first["gradient"][key], rtol=1e-4)
        np.testing.assert_allclose(stated[symbol], second["parameters"][key], rtol=1e-4)


@pytest.mark.parametrize("name", ["slope", "two-valleys"])
def test_a_functions_slope_follows_from_a_nudge_by_algebra(name):
    page, h = Page(known_page(name)), S("h")
    (_, function), _ = page.chains("function")
    stated, _, change, multiplied, quotient = page.section("slope_formula").xpath(
        ".//div[contains(@class, 'lines')]/div"
    )
    rise = function.subs(x, x + h) - function
    assert sympy.expand(sides_of(stated)[1] - function.diff(x)) == 0
    for line, expected in ((change, rise), (multiplied, rise), (quotient, rise / h)):
        assert sympy.expand(sides_of(line)[0] - expected) == 0
