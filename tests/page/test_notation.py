from itertools import product

import pytest
import sympy
from lxml import html
from page.page_reader import FUNCTIONS, read

from gdsheet.algebra.expression import Kind, Op, Sym, wrap
from gdsheet.algebra.numerals import numeral
from gdsheet.algebra.polynomial import expand
from gdsheet.algebra.to_mathml import MathMLPrinter
from gdsheet.algebra.to_text import text

p, q, s = (Sym(Kind.DATA, name) for name in "pqs")
OPERATIONS = {
    "add": (lambda u, v: Op("add", (u, v)), lambda u, v: u + v),
    "subtract": (lambda u, v: Op("add", (u, -v)), lambda u, v: u - v),
    "multiply": (lambda u, v: Op("mul", (u, v)), lambda u, v: u * v),
    "divide": (lambda u, v: u / v, lambda u, v: u / v),
    "raise": (lambda u, v: u**v, lambda u, v: u**v),
    "negate": (lambda u, v: -u, lambda u, v: -u),
    "sigmoid": (lambda u, v: Op("sigmoid", (u,)), lambda u, v: FUNCTIONS["sigmoid"](u)),
}


def shown(expr):
    return html.fromstring(f"<math>{MathMLPrinter(None)(expr)}</math>")


@pytest.mark.parametrize(("outer", "inner"), list(product(OPERATIONS, repeat=2)))
def test_brackets_keep_the_meaning_of_every_pair_of_operations(outer, inner):
    def both_ways(side, u, v, w):
        out, into = OPERATIONS[outer][side], OPERATIONS[inner][side]
        return [out(into(u, v), w), out(u, into(v, w))]

    for ours, theirs in zip(both_ways(0, p, q, s), both_ways(1, *sympy.symbols("p q s")), strict=True):
        assert sympy.expand(read(shown(ours)) - theirs) == 0


def test_a_number_in_scientific_form_is_bracketed_under_a_power():
    assert shown(wrap(2e-7) ** 2).text_content() == "(2×10−7)2"


def test_expanding_collects_like_terms_and_leaves_functions_whole():
    wave = Op("sin", (s,))
    assert text(expand((p - q) * (q + p) + (wave + 1) ** 2)) == "p² − q² + sin(s)² + 2·sin(s) + 1"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (-0.0, "0"),
        (-2.5, "−2.5"),
        (1 / 3, "0.33333"),
        (147298.99, "147299"),
        (-1.2e-7, "−1.2×10⁻⁷"),
        (3e12, "3×10¹²"),
    ],
)
def test_numerals(value, expected):
    assert numeral(value) == expected
