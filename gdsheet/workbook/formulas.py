"""Spreadsheet functions for look-ups, tests and text, each with its value. All were in Excel 2007."""

import operator
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import reduce
from typing import Any

import numpy as np

from gdsheet.algebra.expression import Expr, Operand, call, wrap
from gdsheet.workbook.live import Call, as_stored
from gdsheet.workbook.rows_xml import legal_text

Argument = Operand | str
_LITERAL_LIMIT = 250


def _expr(argument: Argument) -> Expr:
    if not isinstance(argument, str):
        return wrap(argument)
    words = legal_text(argument)
    pieces = [words[start : start + _LITERAL_LIMIT] for start in range(0, len(words) or 1, _LITERAL_LIMIT)]
    literal = "&".join('"' + piece.replace('"', '""') + '"' for piece in pieces)
    return Call(literal.replace("{", "{{").replace("}", "}}"), (), lambda: np.array(words, dtype=object))


def formula(template: str, *args: Argument, value: Any) -> Call:
    """Any formula whose value the caller knows, or can compute from the arguments' values."""
    return Call(template, tuple(map(_expr, args)), value if callable(value) else lambda *_: value)


def _function(name: str, compute: Callable[..., Any], *args: Argument) -> Call:
    return formula(f"{name}({','.join(['{}'] * len(args))})", *args, value=compute)


def _is_error(value: Any) -> Any:
    return np.not_equal(value, value)


def total(*ranges: Expr) -> Call:
    """Σ of a range, or of products. Never SUM, which LibreOffice's threads can get wrong after an edit."""

    def compute(*values: Any) -> Any:
        return as_stored(np.sum(reduce(operator.mul, values), axis=-1, keepdims=True))

    return Call(f"SUMPRODUCT({','.join(['{}'] * len(ranges))})", ranges, compute, over_ranges=True)


def _over(name: str, compute: Callable[..., Any]) -> Callable[[Expr], Call]:
    return lambda cells: _function(
        name, lambda value: as_stored(compute(value, axis=-1, keepdims=True)), cells
    )


largest, smallest = _over("MAX", np.max), _over("MIN", np.min)
mean, spread = _over("AVERAGE", np.mean), _over("STDEVP", np.std)


def _comparison(sign: str, compare: Callable[[Any, Any], Any]) -> Callable[[Operand, Operand], Call]:
    def compute(a: Any, b: Any) -> Any:
        return np.where(_is_error(a) | _is_error(b), np.nan, compare(a, b))

    return lambda a, b: formula(f"({{}}{sign}{{}})", a, b, value=compute)


at_most, above = _comparison("<=", operator.le), _comparison(">", operator.gt)
equal = _comparison("=", operator.eq)


def _bare(test: Expr) -> Expr:
    """A comparison needs no brackets as an argument."""
    if isinstance(test, Call) and test.template.startswith("({}"):
        return Call(test.template[1:-1], test.args, test.compute)
    return test


def if_(test: Expr, then: Argument, otherwise: Argument) -> Call:
    def compute(passed: Any, a: Any, b: Any) -> Any:
        return np.where(_is_error(passed), np.nan, np.where(passed != 0, a, b))

    return _function("IF", compute, _bare(test), then, otherwise)


def all_(*tests: Expr) -> Call:
    return _function("AND", lambda *passed: reduce(np.minimum, passed), *map(_bare, tests))


def any_(*tests: Expr) -> Call:
    return _function("OR", lambda *passed: reduce(np.maximum, passed), *map(_bare, tests))


def is_error(expr: Expr) -> Call:
    return _function("ISERROR", lambda value: _is_error(value).astype(float), expr)


def if_error(expr: Expr, otherwise: Argument) -> Call:
    return _function(
        "IFERROR", lambda value, other: np.where(_is_error(value), other, value), expr, otherwise
    )


def holds(test: Expr) -> Call:
    """TRUE or FALSE, never an error."""
    return formula("IFERROR({},FALSE)", _bare(test), value=lambda passed: np.equal(passed, 1))


def count_true(cells: Expr) -> Call:
    return formula("COUNTIF({},TRUE)", cells, value=lambda passed: float(np.sum(passed)))


def index(cells: Expr, position: Operand) -> Call:
    def compute(values: Any, place: Any) -> Any:
        found = np.ravel(values)[np.nan_to_num(place, nan=1).astype(int) - 1]
        return np.where(_is_error(place), np.nan, found)

    return _function("INDEX", compute, cells, position)


def match(wanted: Operand, cells: Expr) -> Call:
    def compute(value: Any, values: Any) -> Any:
        hits = values == value
        return np.where(hits.any(axis=-1, keepdims=True), hits.argmax(axis=-1, keepdims=True) + 1.0, np.nan)

    return formula("MATCH({},{},0)", wanted, cells, value=compute)


def choose(position: Expr, *options: Argument) -> Call:
    def compute(place: Any, *values: Any) -> Any:
        chosen: Any = np.nan
        for number, value in enumerate(values, 1):
            chosen = np.where(place == number, value, chosen)
        return chosen

    return _function("CHOOSE", compute, position, *options)


def floor(expr: Expr) -> Call:
    return _function("INT", np.floor, expr)


def least(*args: Operand) -> Call:
    return _function("MIN", lambda *values: reduce(np.minimum, values), *args)


def join(*pieces: Argument) -> Call:
    """Single texts, end to end."""

    def compute(*values: Any) -> Any:
        texts = [np.ravel(value)[0] for value in values]
        return np.array(
            "".join(texts) if all(isinstance(text, str) for text in texts) else np.nan, dtype=object
        )

    kept = [piece for piece in pieces if not (isinstance(piece, str) and not piece)]
    return formula("&".join(["{}"] * len(kept)), *kept, value=compute)


def decimals_for(size: Expr, digits: int) -> Call:
    """How many decimals show that many significant digits of a positive number."""
    # The nudge keeps rounding noise from deciding the case of exactly 1, 10 or 0.1.
    magnitude = floor(_function("LOG10", lambda value: as_stored(np.log10(value)), size * 1.0001))
    return least(15, call("max", 0, digits - 1 - magnitude))


def fixed(number: Expr, decimals: Expr) -> Call:
    """A number as text. Unlike TEXT, FIXED needs no format string, which would depend on the locale."""

    def compute(value: Any, places: Any) -> Any:
        value, places = np.ravel(value)[0], np.ravel(places)[0]
        if np.isnan(value + places):
            return np.array(np.nan, dtype=object)
        rounded = Decimal(f"{value:.15g}").quantize(Decimal(10) ** -int(places), ROUND_HALF_UP, Context(400))
        return np.array(f"{rounded:f}", dtype=object)

    return formula("FIXED({},{},TRUE)", number, decimals, value=compute)


def significant(positive: Expr, digits: int) -> Call:
    return fixed(positive, decimals_for(positive, digits))


def fill_in(template: str, **values: Expr) -> Call:
    """A catalogue entry's text, with live text where it has a «name»."""
    pieces = template.replace("»", "«").split("«")
    return join(*(values[piece] if position % 2 else piece for position, piece in enumerate(pieces)))
