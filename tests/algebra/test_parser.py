import contextlib
import random

import pytest

import gdsheet
from gdsheet.algebra.expression import Kind, symbols
from gdsheet.algebra.parser import parse_model
from gdsheet.algebra.to_text import text
from gdsheet.errors import InputError

COLUMNS = ["x", "y", "z", "x1", "area", "price", "Price (¥)", "広さ", "Solar.R"]


def read(model, columns=COLUMNS):
    return "; ".join(text(expr) for _, expr in parse_model(model, columns))


@pytest.mark.parametrize(
    ("model", "reading"),
    [
        ("z = ax^2 + by + c", "a·x² + b·y + c"),
        ("z = ax² + by**2", "a·x² + b·y²"),
        ("z = c + y*b - x a", "c + y·b − x·a"),
        ("y = w1x1 + decay", "w1·x1 + decay"),
        ("y = b1*(1 - exp(-b2*x))", "b1·(1 − exp(−b2·x))"),
        ("y = a e^(-kx) + 2pi", "a·exp(−k·x) + 2·π"),
        ("y = ax + e", "a·x + e"),
        ("y = -x^2 + a", "−x² + a"),
        ("y = a*x^2^3", "a·x^(2³)"),
        ("y = ax⁻¹", "a·x^(−1)"),
        ("z = a(x + 1)(y - 2)", "a·(x + 1)·(y − 2)"),
        ("z = ax^2y", "a·x²·y"),
        ("y = a/x/2", "a/x/2"),
        ("ｙ ＝ ａ×ｘ − ｂ", "a·x − b"),
        ("[Price (¥)] = w*[広さ] + b", "w·広さ + b"),
        ("PRICE = w*Area + v*Solar.R", "w·area + v·Solar.R"),
        ("price = w_area*area + b", "w_area·area + b"),
        ("h = sigmoid(w1*x + b1)\ny = w2*h + b2;", "sigmoid(w1·x + b1); w2·h + b2"),
    ],
)
def test_reads_a_blackboard(model, reading):
    assert read(model) == reading


def test_a_capital_column_does_not_swallow_a_parameter():
    ((_, expr),) = parse_model("y = a*x + b", ["x", "y", "B"])
    assert [symbol.name for symbol in symbols(expr) if symbol.kind == Kind.PARAMETER] == ["a", "b"]
    assert read("y = a*x + b", ["X", "Y"]) == "a·X + b"


@pytest.mark.parametrize(
    ("model", "words", "pointed"),
    [
        ("price = w*aera + b", "did you mean area?", "aera"),
        ("price = w*arae + b", "did you mean area?", "arae"),
        ("prise = w*area + b", "Did you mean price?", "prise"),
        ("y = a*q + b", "only multiply each other", "q"),
        ("y = 1/ax", "how much is divided", "/ax"),
        ("y = a/2x", "how much is divided", "/2x"),
        ("y = e^ax", "where the exponent ends", "e^ax"),
        ("y = a*log(x)", "Did you mean ln?", "log"),
        ("y = a*sin x", "needs brackets", "sin"),
        ("y = a*(x + b", "never closed", "("),
        ("y = a*x + b)", "Unexpected )", ")"),
        ("y = a*x + * b", "Expected a number", "*"),
        ("y = a*x $ b", "cannot contain", "$"),
        ("y = a*[aria]", "Did you mean area?", "[aria]"),
        ("a*x + b", "Expected an equation", "a"),
        ("y = a*y", "cannot be an input", "y"),
        ("y = a*h; h = x", "used before", "h"),
        ("y = ax; y = bx", "defined twice", "y"),
        ("y = 1e999*a", "usable number", "1e999"),
        ("y = __import__('os')", "cannot contain", "'"),
    ],
)
def test_errors_point_at_the_place(model, words, pointed):
    with pytest.raises(InputError) as caught:
        parse_model(model, COLUMNS)
    message, line, carets = str(caught.value).split("\n")
    assert words in message
    assert line[carets.index("^") : len(carets)] == pointed


@pytest.mark.parametrize(
    "model", ["y = " + "(" * 500 + "a" + ")" * 500, "y = a" + "/x" * 2000, "y = a" + "+x" * 6000]
)
def test_refuses_a_model_past_the_limits(model):
    with pytest.raises(InputError, match=r"nested|limit"):
        parse_model(model, COLUMNS)


def test_fuzzing_gives_only_clear_errors(tmp_path):
    pieces = [
        *"+-*/^()=;[]² 0.1e⁻",
        "x",
        "x",
        "y",
        "a",
        "b",
        "h",
        "ax",
        "exp(",
        "ln(",
        "relu(",
        "sqrt(",
        "pi",
        "\n",
        "é",
    ]
    pieces += ["+a*x", "+b", "*x", "^2", "+c*(", "sigmoid(", "abs(", "; h=", "/0", "^0"]
    chance, accepted = random.Random(1), 0
    for _ in range(3000):
        body = "".join(chance.choices(pieces, k=chance.randint(1, 6)))
        model = (
            chance.choice(["y = ", "y = w*", "y = w*x", ""])
            + body
            + ")" * (body.count("(") - body.count(")"))
        )
        with contextlib.suppress(InputError):
            gdsheet.run({"x": [1, 2, 4], "y": [2, 3, 1]}, model=model, steps=2, learning_rate=0.01).to_dict()
            accepted += 1
    assert accepted > 200
