"""Random expressions mean the same in numpy, in a spreadsheet and to SymPy, and so do their derivatives."""

import itertools
import math

import ironcalc
import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gdsheet.algebra.derivative import derivative
from gdsheet.algebra.expression import Kind, Num, Op, Sym, walk
from gdsheet.algebra.functions import TYPED_FUNCTIONS
from gdsheet.algebra.parser import parse_model
from gdsheet.algebra.to_excel import ExcelPrinter
from gdsheet.algebra.to_numpy import evaluate
from gdsheet.algebra.to_text import text

A, X, Y = Sym(Kind.PARAMETER, "a"), Sym(Kind.DATA, "x"), Sym(Kind.DATA, "y")
POINT = {A: 0.7, X: 1.3, Y: -0.4}
CELLS = {A: "A1", X: "A2", Y: "A3"}
SYMPY = {
    "add": sympy.Add,
    "mul": sympy.Mul,
    "neg": lambda u: -u,
    "div": lambda u, v: u / v,
    "pow": sympy.Pow,
    "abs": lambda u: sympy.sqrt(u**2),
    "sigmoid": lambda u: 1 / (1 + sympy.exp(-u)),
    "relu": lambda u: (u + sympy.sqrt(u**2)) / 2,
}
ARITIES = {"add": 2, "mul": 2, "div": 2, "pow": 2, "neg": 1, **dict.fromkeys(TYPED_FUNCTIONS, 1)}

expressions = st.recursive(
    st.sampled_from([A, A, X, Y, Num(2.0), Num(0.5), Num(3.0), Num(1.0)]),
    lambda inner: st.one_of(
        st.builds(Op, st.just(name), st.tuples(*[inner] * arity)) for name, arity in ARITIES.items()
    ),
    max_leaves=7,
)


def in_sympy(expr):
    if isinstance(expr, Op):
        return (SYMPY.get(expr.name) or getattr(sympy, expr.name))(*map(in_sympy, expr.args))
    return sympy.Rational(expr.value) if isinstance(expr, Num) else sympy.Symbol(expr.name)


def by_sympy(expr):
    return complex(expr.evalf(30, subs={sympy.Symbol(symbol.name): value for symbol, value in POINT.items()}))


def by_numpy(expr):
    return float(evaluate(expr, POINT.__getitem__))


def by_spreadsheet(expr, array=False):
    model = ironcalc.create("test", "en", "UTC")
    for row, value in enumerate(POINT.values(), 1):
        model.set_user_input(0, row, 1, str(value))
    model.set_user_input(0, 1, 2, "=" + ExcelPrinter(CELLS.__getitem__, array=array).formula(expr))
    model.evaluate()
    return model.get_cell_value(0, 1, 2)


def is_tame(expr):
    """No part is undefined, huge, or on a kink."""
    return all(1e-6 < abs(by_numpy(node)) < 1e6 or getattr(node, "name", "") == "relu" for node in walk(expr))


@settings(max_examples=300)
@given(expressions)
def test_values_and_derivatives_agree(expr):
    assume(is_tame(expr))
    slope = derivative(expr, A)
    assume(math.isfinite(by_numpy(slope)))
    expected = sympy.diff(in_sympy(expr), sympy.Symbol("a"))
    for ours, theirs in ((expr, by_sympy(in_sympy(expr))), (slope, by_sympy(expected))):
        assume(theirs == theirs)
        for found in (by_numpy(ours), by_spreadsheet(ours), by_spreadsheet(ours, array=True)):
            assert found == pytest.approx(theirs.real, rel=1e-8, abs=1e-9)


def test_every_pair_of_operators_is_bracketed_rightly():
    operators = ["add", "mul", "div", "pow", "neg", "sigmoid", "relu"]
    checked = 0
    for outer, middle, inner in itertools.product(operators, repeat=3):
        for first, second in itertools.product(range(ARITIES[outer]), range(ARITIES[middle])):
            expr = Op(inner, (X, Num(2.0))[: ARITIES[inner]])
            for name, place in ((middle, second), (outer, first)):
                expr = Op(name, tuple(expr if index == place else Num(3.0) for index in range(ARITIES[name])))
            if is_tame(expr):
                expected = by_sympy(in_sympy(expr)).real
                ((_, reread),) = parse_model("z = " + text(expr).replace("½", "0.5"), ["x", "z"])
                for found in (by_numpy(expr), by_spreadsheet(expr), by_numpy(reread)):
                    assert found == pytest.approx(expected), text(expr)
                checked += 1
    assert checked > 600


@pytest.mark.parametrize(
    ("model", "slope"),
    [
        ("z = ax^2 + by + c", "x²"),
        ("z = c - ax", "−x"),
        ("z = b*(1 - exp(-a*x))", "b·exp(−a·x)·x"),
        ("z = (a*x + b)^2", "2·(a·x + b)·x"),
        ("z = x/(a + y)", "−x/(a + y)²"),
        ("z = ln(a*x)", "x/(a·x)"),
    ],
)
def test_derivatives_read_as_a_teacher_writes_them(model, slope):
    ((_, expr),) = parse_model(model, ["x", "y", "z"])
    assert text(derivative(expr, A)) == slope
