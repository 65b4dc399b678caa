"""Every function, beside its derivative and its spelling in each target. A new function is one entry."""

from collections.abc import Callable
from dataclasses import dataclass

from gdsheet.algebra.expression import ZERO, Expr, call


@dataclass(frozen=True)
class Function:
    """Templates take the argument as {0}, or as {1} with brackets if it is not a single item."""

    numpy: str
    excel: str
    javascript: str
    slope: Callable[[Expr, Expr], Expr] | None = None  # from the argument u and the value f
    excel_array: str = ""  # where `excel` would collapse a range to one value
    activation: bool = False
    typed: bool = True  # whether a model may use it


FUNCTIONS = {
    "exp": Function("np.exp({0})", "EXP({0})", "Math.exp({0})", lambda u, f: f),
    "ln": Function("np.log({0})", "LN({0})", "Math.log({0})", lambda u, f: 1 / u),
    "sqrt": Function("np.sqrt({0})", "SQRT({0})", "Math.sqrt({0})", lambda u, f: 1 / (2 * f)),
    "abs": Function("np.abs({0})", "ABS({0})", "Math.abs({0})", lambda u, f: call("sign", u)),
    "sin": Function("np.sin({0})", "SIN({0})", "Math.sin({0})", lambda u, f: call("cos", u)),
    "cos": Function("np.cos({0})", "COS({0})", "Math.cos({0})", lambda u, f: -call("sin", u)),
    "tanh": Function(
        "np.tanh({0})",
        "TANH({0})",
        "Math.tanh({0})",
        lambda u, f: 1 - f**2,
        activation=True,
    ),
    # A spreadsheet's EXP overflows into an error past 709, where numpy's gives a usable infinity.
    "sigmoid": Function(
        "(1/(1+np.exp(-{1})))",
        "(1/(1+EXP(-MAX({0},-700))))",
        "(1/(1+Math.exp(-{1})))",
        lambda u, f: f * (1 - f),
        excel_array="((1+TANH({1}/2))/2)",
        activation=True,
    ),
    "relu": Function(
        "np.maximum({0},0)",
        "MAX({0},0)",
        "Math.max({0},0)",
        lambda u, f: call("positive", u),
        excel_array="(({0}>0)*{1})",
        activation=True,
    ),
    "positive": Function(
        "np.heaviside({0},0)",
        "(1*({0}>0))",
        "Math.max(Math.sign({0}),0)",
        lambda u, f: ZERO,
        typed=False,
    ),
    "sign": Function(
        "np.sign({0})",
        "SIGN({0})",
        "Math.sign({0})",
        lambda u, f: ZERO,
        typed=False,
    ),
    "max": Function("reduce(np.maximum,({0},))", "MAX({0})", "Math.max({0})", typed=False),
    "pi": Function("np.pi", "PI()", "Math.PI", typed=False),
}

TYPED_FUNCTIONS = [name for name, function in FUNCTIONS.items() if function.typed]
ACTIVATIONS = [name for name, function in FUNCTIONS.items() if function.activation]
