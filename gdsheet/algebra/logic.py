"""Tests and cases, with a spreadsheet's rules: true is 1, false is 0, and an error spreads until caught."""

from collections.abc import Iterable

from gdsheet.algebra.expression import Expr, Operand, call, wrap


def at_most(a: Operand, b: Operand) -> Expr:
    return call("at_most", a, b)


def above(a: Operand, b: Operand) -> Expr:
    return call("above", a, b)


def equal(a: Operand, b: Operand) -> Expr:
    return call("equal", a, b)


def all_of(*tests: Expr) -> Expr:
    return call("all", *tests) if len(tests) > 1 else tests[0]


def any_of(*tests: Expr) -> Expr:
    return call("any", *tests) if len(tests) > 1 else tests[0]


def fails(test: Expr) -> Expr:
    return call("not", test)


def holds(test: Expr) -> Expr:
    """True or false, never an error."""
    return call("holds", test)


def is_error(value: Expr) -> Expr:
    return call("is_error", value)


def if_error(value: Expr, otherwise: Operand) -> Expr:
    return call("if_error", value, otherwise)


def when(test: Expr, then: Operand, otherwise: Operand) -> Expr:
    return call("when", test, then, otherwise)


def cases(pairs: Iterable[tuple[Expr, Operand]], otherwise: Operand) -> Expr:
    """The value beside the first test that is true."""
    value = wrap(otherwise)
    for test, then in reversed(list(pairs)):
        value = when(test, then, value)
    return value
