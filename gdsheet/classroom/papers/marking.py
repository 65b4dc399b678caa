"""The marking rule, once: a practice workbook holds it as formulas, and `grade` evaluates the same ones.

An answer is compared with the true value, then with what follows from the student's own earlier answers,
and then with each usual mistake. Someone who writes 0.46 may carry on from 0.46 or from the 0.4567 still in
the calculator, so both are followed, and anything between the two results counts. Others do some of each, or
round a product on the way to its sum, so an answer gets the leeway that this explains.
"""

from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from gdsheet.algebra.expression import Expr, Op, Sym, call, is_op, rewrite, substitute, symbols, walk, wrap
from gdsheet.algebra.logic import above, at_most, holds, if_error, when
from gdsheet.algebra.simplify import add
from gdsheet.classroom.papers.paper import Item, Paper, Spot
from gdsheet.workbook import formulas as f

DECIMALS, DIGITS = 2, 3  # the coarsest rounding that is accepted


class Code(IntEnum):
    """A verdict. An item's first mistake is MISTAKE, its second MISTAKE + 1, and so on."""

    RIGHT = 1
    FOLLOWS = 2
    BLANK = 3
    TEXT = 4
    WRONG = 5
    MISTAKE = 6


class Entry(NamedTuple):
    """What stands in a blank."""

    number: Expr  # 0 if there is none
    code: Expr  # BLANK, TEXT, or 0 for a number


class Verdict(NamedTuple):
    code: Expr
    written: Expr  # the value that later cells carry on from


Keep = Callable[[Item, Expr], Expr]  # works an expression out once, and returns a leaf that stands for it


def last_place(number: Expr) -> Expr:
    """The unit of the coarsest rounding: two decimals or three digits, but never rounded away to 0."""
    magnitude = _magnitude(number)
    return wrap(10) ** call("max", magnitude - (DIGITS - 1), call("min", -DECIMALS, magnitude))


def _magnitude(number: Expr) -> Expr:
    size = call("max", call("abs", number), 1e-9) * 1.000001
    return call("floor", call("log10", size))


def _is_multiple(number: Expr, unit: Expr) -> Expr:
    return at_most(call("abs", number / unit - _whole(number / unit)), 1e-9)


def judge(
    paper: Paper, truth: Mapping[Sym, Expr], entries: Mapping[Spot, Entry], keep: Keep
) -> dict[Spot, Verdict]:
    written, carried = dict(truth), dict(truth)
    unseen: dict[Sym, Expr] = {}  # how far the calculator's number may be from the written one
    verdicts = {}
    for item in paper.blanks:
        code, written[item.spot], carried[item.spot], unseen[item.spot] = _judge_one(
            item, truth[item.spot], entries[item.spot], written, carried, unseen, keep
        )
        verdicts[item.spot] = Verdict(code, written[item.spot])
    return verdicts


def _judge_one(
    item: Item,
    true: Expr,
    entry: Entry,
    written: Mapping[Sym, Expr],
    carried: Mapping[Sym, Expr],
    unseen: Mapping[Sym, Expr],
    keep: Keep,
) -> tuple[Expr, Expr, Expr, Expr]:
    number, unit = entry.number, keep(item, last_place(entry.number))
    # A number with further digits claims to be more exact, and is held to that.
    slack = keep(item, unit * when(_is_multiple(number, unit), 0.5001, 0.1))

    def near(low: Expr, high: Expr, within: Expr = slack) -> Expr:
        distance = call("abs", number - low) + call("abs", number - high) - call("abs", high - low)
        return holds(at_most(distance, 2 * within))

    def both(expr: Expr) -> tuple[Expr, Expr]:
        return keep(item, substitute(expr, written)), keep(item, substitute(expr, carried))

    from_written, from_carried = both(item.expr)
    wrong = [both(mistake.expr) for mistake in item.mistakes]

    def shifts(variants: Iterator[Expr]) -> Expr:
        return add(
            *(
                keep(item, if_error(call("abs", substitute(each, written) - from_written), 0))
                for each in variants
            )
        )

    moved = (substitute(item.expr, {s: s + unseen[s]}) for s in symbols(item.expr) if s in unseen)
    parts = shifts(_with_a_part_rounded(item, written, keep))
    finest = keep(item, call("min", unit, wrap(10) ** (_magnitude(number) - (DIGITS - 1))))
    leeway = keep(item, shifts(moved) + parts * when(_is_multiple(number, finest), 1, 0.1))
    only_rounded = holds(at_most(call("abs", from_carried - true), 1e-9 * call("abs", true)))
    follows = keep(item, when(only_rounded, Code.RIGHT, Code.FOLLOWS))
    code = wrap(Code.WRONG)
    for position, values in reversed(list(enumerate(wrong, Code.MISTAKE))):
        code = when(near(*values), position, code)
    code = when(near(from_written, from_carried, slack + leeway), follows, code)
    code = keep(item, when(above(entry.code, 0), entry.code, when(near(true, true), Code.RIGHT, code)))
    meant = [true, from_carried, from_carried, from_carried, number, *(exact for _, exact in wrong)]
    return (
        code,
        keep(item, when(above(entry.code, 0), from_written, number)),
        keep(item, f.choose(code, *meant)),
        keep(
            item,
            when(
                above(entry.code, 0), leeway, call("min", slack, call("abs", number - from_written) + leeway)
            ),
        ),
    )


def _with_a_part_rounded(item: Item, written: Mapping[Sym, Expr], keep: Keep) -> Iterator[Expr]:
    """The item's expression, once for each result on the way that a student might jot down."""

    def rounded(part: Expr) -> Expr:
        exact = keep(item, substitute(part, written))
        unit = keep(item, last_place(exact))
        return rewrite(item.expr, lambda node: unit * _whole(exact / unit) if node == part else None)

    steps = [node for node in walk(item.expr) if isinstance(node, Op) and not is_op(node, "neg")]
    return map(rounded, dict.fromkeys(steps[1:]))  # the first is the answer itself


def _whole(number: Expr) -> Expr:
    """Halves go away from 0, as in a spreadsheet."""
    return f.formula("ROUND({},0)", number, value=lambda value: np.trunc(value + np.copysign(0.5, value)))
