"""Spreadsheet functions for ranges, look-ups and text, each with its value. All were in Excel 2007."""

import operator
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from gdsheet.algebra import numerals
from gdsheet.algebra.expression import ZERO, Expr, Operand, wrap
from gdsheet.algebra.functions import is_logical
from gdsheet.algebra.logic import equal
from gdsheet.workbook.cells import Call, Value, as_stored
from gdsheet.workbook.xlsx.rows_xml import legal_text

Argument = Operand | str
_LITERAL_LIMIT = 250


def _expr(argument: Argument) -> Expr:
    if not isinstance(argument, str):
        return wrap(argument)
    words = legal_text(argument)
    pieces = [words[start : start + _LITERAL_LIMIT] for start in range(0, len(words) or 1, _LITERAL_LIMIT)]
    literal = "&".join('"' + piece.replace('"', '""') + '"' for piece in pieces)
    return Call(literal.replace("{", "{{").replace("}", "}}"), (), lambda: words)


def formula(template: str, *args: Argument, value: object) -> Call:
    """Any formula whose value the caller knows, or can compute from the arguments' values."""
    return Call(template, tuple(map(_expr, args)), value if callable(value) else lambda *_: value)


def _function(name: str, compute: Callable[..., object], *args: Argument) -> Call:
    return formula(f"{name}({','.join(['{}'] * len(args))})", *args, value=compute)


def _is_error(value: Value) -> Value:
    return np.asarray(np.not_equal(value, value))


def total(*ranges: Expr) -> Call:
    """Σ of a range, or of products. Never SUM, which LibreOffice's threads can get wrong after an edit."""

    def compute(*values: Value) -> Value:
        return as_stored(np.sum(reduce(operator.mul, values), axis=-1, keepdims=True))

    numbers = tuple(1 * each if is_logical(each) else each for each in ranges)
    return Call(f"SUMPRODUCT({','.join(['{}'] * len(ranges))})", numbers, compute, over_ranges=True)


def largest(cells: Expr) -> Call:
    return _function("MAX", lambda value: as_stored(np.max(value)), cells)


def smallest(cells: Expr) -> Call:
    return _function("MIN", lambda value: as_stored(np.min(value)), cells)


def _matrix(template: str, compute: Callable[..., Value], *args: Expr) -> Call:
    return Call(template, args, lambda *values: as_stored(compute(*values)), over_ranges=True, is_matrix=True)


def array_entered(expr: Expr) -> Call:
    return Call("{}", (expr,), lambda value: value, is_matrix=True)


def weighted_sums(inputs: Expr, weights: Expr) -> Call:
    """For each row of a matrix, Σ input × weight. The weights lie along a row."""
    return _matrix("MMULT({},TRANSPOSE({}))", lambda matrix, each: each @ matrix, inputs, weights)


def column_products(columns: Expr, inputs: Expr) -> Call:
    """Σ over the rows of each of the columns times each of the inputs."""
    return _matrix("MMULT(TRANSPOSE({}),{})", lambda left, right: left @ right.T, columns, inputs)


def times(row: Expr, symmetric: Expr) -> Call:
    return _matrix("MMULT({},{})", np.matmul, row, symmetric)


def inverse(matrix: Expr, sizes: Expr) -> Call:
    """Of a symmetric matrix whose rows and columns are first divided by their sizes."""

    def compute(values: Value, each: Value) -> Value:
        scaled = values / each / each[:, None]
        regular = np.isfinite(scaled).all() and np.linalg.cond(scaled) < 1e15
        return np.linalg.inv(scaled) if regular else scaled * np.nan

    return _matrix("MINVERSE({0}/{1}/TRANSPOSE({1}))", compute, matrix, sizes)


def norm(matrix: Expr) -> Call:
    return _matrix("SUMPRODUCT(ABS({}))", lambda values: np.abs(values).sum(), matrix)


def either(test: Expr, then: Argument, otherwise: Argument) -> Call:
    """IF, where a result may be text."""

    def compute(passed: Value, a: Value, b: Value) -> Value:
        return np.where(_is_error(passed), np.nan, np.where(passed != 0, a, b))

    return _function("IF", compute, test, then, otherwise)


def or_else(expr: Expr, otherwise: Argument) -> Call:
    """IFERROR, where a result may be text."""
    return _function(
        "IFERROR", lambda value, other: np.where(_is_error(value), other, value), expr, otherwise
    )


def count_true(cells: Expr) -> Call:
    return formula("COUNTIF({},TRUE)", cells, value=lambda passed: float(np.sum(passed)))


def is_label(cell: Expr, label: str) -> Call:
    """1 where a cell holds the label. EXACT, unlike =, means the same in every program."""
    return formula("IF(EXACT({},{}),1,0)", cell, label, value=lambda text, wanted: (text == wanted) * 1.0)


def index(cells: Expr, position: Operand) -> Call:
    def compute(values: Value, place: Value) -> Value:
        found = np.ravel(values)[np.where(_is_error(place), 1, place).astype(int) - 1]
        return np.where(_is_error(place), np.nan, np.asarray(found, dtype=values.dtype))

    return _function("INDEX", compute, cells, position)


def match(wanted: Operand, cells: Expr) -> Call:
    def compute(value: Value, values: Value) -> float:
        return float(np.argmax(values == value)) + 1 if np.any(values == value) else np.nan

    return formula("MATCH({},{},0)", wanted, cells, value=compute)


def choose(position: Expr, *options: Argument) -> Call:
    def compute(place: Value, *values: Value) -> Value:
        chosen = np.asarray(np.nan)
        for number, value in enumerate(values, 1):
            chosen = np.where(place == number, value, chosen)
        return chosen

    return _function("CHOOSE", compute, position, *options)


def join(*pieces: Argument) -> Call:
    """Texts, end to end."""

    def compute(*values: Value) -> object:
        return np.frompyfunc(joined, len(values), 1)(*values)

    def joined(*texts: object) -> object:
        return "".join(map(str, texts)) if all(isinstance(text, str) for text in texts) else np.nan

    kept = [piece for piece in pieces if not (isinstance(piece, str) and not piece)]
    return formula("&".join(["{}"] * len(kept)), *kept, value=compute)


def fixed(number: Expr, decimals: Expr) -> Call:
    """A number as text. Unlike TEXT, FIXED needs no format string, which would depend on the locale."""

    def compute(value: Value, places: Value) -> object:
        return np.nan if np.isnan(value + places) else numerals.fixed(value.item(), int(places.item()))

    return formula("FIXED({},{},TRUE)", number, decimals, value=compute)


def spelt(numeral: numerals.Numeral) -> Call:
    digits = fixed(numeral.mantissa, numeral.decimals)
    if numeral.power == ZERO:
        return digits
    return join(digits, either(equal(numeral.power, 0), "", join("e", fixed(numeral.power, ZERO))))


def fill_in(pieces: Sequence[str], **values: Expr) -> Call:
    """A sentence's `pieces`, with live text in place of each name."""
    return join(*(values[piece] if position % 2 else piece for position, piece in enumerate(pieces)))
