"""Every function, beside its derivative and its spelling in each target. A new function is one entry."""

from collections.abc import Callable

from msgspec import Struct

from gdsheet.algebra.expression import ZERO, Expr, Op, call


class Function(Struct, frozen=True):
    """Templates take the arguments as {0}, as {1} with brackets if need be, or one by one from {2} on."""

    numpy: str
    excel: str
    javascript: str
    slope: Callable[..., Expr] | None = None  # from the argument u, the value f and any constants
    excel_array: str = ""  # where `excel` would collapse a range to one value
    activation: bool = False
    typed: bool = True  # whether a model may use it
    logical: bool = False  # whether a cell shows it as TRUE or FALSE


def _test(numpy: str, excel: str, javascript: str) -> Function:
    return Function(numpy, excel, javascript, typed=False, logical=True)


def _comparison(sign: str, spreadsheet_sign: str, python: str) -> Function:
    return _test(
        f"compared(operator.{python},{{0}})",
        f"({{2}}{spreadsheet_sign}{{3}})",
        f"((a,b)=>isFinite(a)&&isFinite(b)?+(a{sign}b):NaN)({{0}})",
    )


FUNCTIONS = {
    "exp": Function("np.exp({0})", "EXP({0})", "Math.exp({0})", lambda u, f: f),
    "ln": Function("np.log({0})", "LN({0})", "Math.log({0})", lambda u, f: 1 / u),
    "sqrt": Function("np.sqrt({0})", "SQRT({0})", "Math.sqrt({0})", lambda u, f: 1 / (2 * f)),
    "abs": Function("np.abs({0})", "ABS({0})", "Math.abs({0})", lambda u, f: call("sign", u)),
    "sin": Function("np.sin({0})", "SIN({0})", "Math.sin({0})", lambda u, f: call("cos", u)),
    "cos": Function("np.cos({0})", "COS({0})", "Math.cos({0})", lambda u, f: -call("sin", u)),
    "atan": Function("np.arctan({0})", "ATAN({0})", "Math.atan({0})", lambda u, f: 1 / (1 + u**2)),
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
    "huber": Function(
        "huber({0})",
        "IF(ABS({2})<={3},({2})*({2})/2,{3}*(ABS({2})-{3}/2))",
        "((r,d)=>Math.abs(r)<=d?r*r/2:d*(Math.abs(r)-d/2))({0})",
        lambda u, f, limit: call("clip", u, limit),
        excel_array="((ABS({2})<={3})*({2})*({2})/2+(ABS({2})>{3})*{3}*(ABS({2})-{3}/2))",
        typed=False,
    ),
    "clip": Function(
        "np.clip({2},-{3},{3})",
        "MAX(-{3},MIN({3},{2}))",
        "Math.max(-{3},Math.min({3},{2}))",
        lambda u, f, limit: call("positive", limit - call("abs", u)),
        excel_array="((ABS({2})<={3})*({2})+(ABS({2})>{3})*{3}*SIGN({2}))",
        typed=False,
    ),
    "max": Function("reduce(np.maximum,({0},))", "MAX({0})", "Math.max({0})", typed=False),
    "min": Function("reduce(np.minimum,({0},))", "MIN({0})", "Math.min({0})", typed=False),
    "pi": Function("np.pi", "PI()", "Math.PI", typed=False),
    "floor": Function("np.floor({0})", "INT({0})", "Math.floor({0})", typed=False),
    "log10": Function("np.log10({0})", "LOG10({0})", "Math.log10({0})", typed=False),
    # See `axes`. In a workbook each takes a column of its own, so it has no template.
    "least": Function(
        "least({0})",
        "",
        "((a,n)=>a.slice(0,n+1).reduce((m,v)=>isFinite(v)&&v<m?v:m,1e300))({0})",
        typed=False,
    ),
    "first_at_most": Function(
        "first_at_most({0})",
        "",
        "((a,b)=>(a.findIndex(v=>isFinite(v)&&v<=b)+1||NaN)-1)({0})",
        typed=False,
    ),
    # See `logic`. NaN and infinity stand for a spreadsheet's errors.
    "at_most": _comparison("<=", "<=", "le"),
    "above": _comparison(">", ">", "gt"),
    "equal": _comparison("===", "=", "eq"),
    "all": _test("reduce(np.minimum,({0},))", "AND({0})", "Math.min({0})"),
    "any": _test("reduce(np.maximum,({0},))", "OR({0})", "Math.max({0})"),
    "not": _test("(1-{1})", "NOT({0})", "(1-{1})"),
    "holds": _test("(1.0*({1}==1))", "IFERROR({0},FALSE)", "(+({1}===1))"),
    "is_error": _test("(1.0*~np.isfinite({0}))", "ISERROR({0})", "(+!isFinite({0}))"),
    "if_error": Function("rescued({0})", "IFERROR({0})", "((a,b)=>isFinite(a)?a:b)({0})", typed=False),
    "when": Function("chosen({0})", "IF({0})", "((t,a,b)=>isNaN(t)?NaN:t?a:b)({0})", typed=False),
}

TYPED_FUNCTIONS = [name for name, function in FUNCTIONS.items() if function.typed]
ACTIVATIONS = [name for name, function in FUNCTIONS.items() if function.activation]


def is_logical(expr: Expr) -> bool:
    return isinstance(expr, Op) and expr.name in FUNCTIONS and FUNCTIONS[expr.name].logical
