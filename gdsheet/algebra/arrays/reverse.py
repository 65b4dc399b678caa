"""Reverse-mode differentiation of arrays.

Each place where an equation reads an array gives that array a part of its δ: the equation's own δ, times the
slope there, added up over every index but those that pick the item.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from gdsheet.algebra.arrays import (
    Axis,
    Tensor,
    axes_in,
    first,
    only,
    parts_of,
    summed,
    without_only,
)
from gdsheet.algebra.axes import ROW
from gdsheet.algebra.derivative import derivative
from gdsheet.algebra.expression import ONE, Equation, Expr, Kind, Num, Op, Sym, call, substitute, symbols
from gdsheet.algebra.logic import above, all_of, at_most, equal
from gdsheet.algebra.simplify import add, mul


class Backward(Struct, frozen=True):
    equations: list[Equation]  # the δs, last layer first
    sums: list[Equation]  # for each array of parameters, Σ over the rows of its terms


class _Reading(NamedTuple):
    """An item that an equation reads, and what flows back to it at each value of the indices."""

    item: Expr
    delta: Expr
    axes: tuple[Axis, ...]
    tests: tuple[Expr, ...] = ()


def backward(equations: Sequence[Equation], output: Tensor, seed: Expr) -> Backward:
    """`seed` is the output's δ. Arrays of the kind PARAMETER are those to be learnt."""
    moving = {symbol for symbol, _ in equations if symbol.kind == Kind.PARAMETER}
    for symbol, expr in equations:
        if symbol.kind != Kind.SHIFT and moving.intersection(symbols(expr)):
            moving.add(symbol)
    parts: dict[Sym, list[Expr]] = defaultdict(list, {output: [seed]})
    found = Backward([], [])
    for symbol, expr in reversed(equations):
        if not isinstance(symbol, Tensor) or not parts[symbol]:
            continue
        delta = add(*reversed(parts[symbol]))
        if symbol.kind == Kind.PARAMETER:
            found.sums.insert(0, Equation(symbol.as_a(Kind.GRADIENT), delta))
            continue
        test, body = without_only(expr)
        if not (isinstance(delta, Op) and delta.args[1:] == symbol.axes and delta.name == "item"):
            found.equations.append(
                Equation(
                    symbol.as_a(Kind.DELTA), delta if without_only(delta)[0] == test else only(test, delta)
                )
            )
            delta = symbol.as_a(Kind.DELTA).item
        whole = _Reading(body, delta, symbol.axes, () if test is None else (test,))
        for reading in _readings(_through_reductions(symbol, whole, found.equations), moving, symbol.item):
            parts[parts_of(reading.item)[0]].append(_part(reading))
    return found


def _through_reductions(tensor: Tensor, whole: _Reading, helpers: list[Equation]) -> _Reading:
    """The greatest, and softmax, each need an array of their own on the way back."""
    match whole.item:
        case Op("top", (body, *over)):
            axes = axes_in(over)
            winner = replace(tensor, kind=Kind.SHIFT, name=f"{tensor.name}*", owner="winner")
            helpers.append(Equation(winner, first(body, tensor.item, *axes)))
            place: Expr = axes[0]
            for each in axes[1:]:
                place = each.size * place + each
            return _Reading(body, whole.delta * equal(winner.item, place + 1), (*whole.axes, *axes))
        case Op("softmax", (_, score, along)):
            others = tuple(each for each in tensor.axes if each != along)
            mean = replace(tensor, kind=Kind.DELTA, name=f"{tensor.name}*", owner="mean", axes=others)
            helpers.append(Equation(mean, summed(whole.delta * tensor.item, *axes_in([along]))))
            return whole._replace(item=score, delta=tensor.item * (whole.delta - mean.item))
    return whole


def _readings(node: _Reading, moving: Container[Sym], value: Expr | None = None) -> Iterator[_Reading]:
    """Down the tree to its items. `value` names the node, so that tanh's slope is 1 − h²."""
    expr = node.item
    if not isinstance(expr, Op) or not any(symbol in moving for symbol in symbols(expr)):
        return
    match expr.name, expr.args:
        case "item", _:
            yield node
        case "over", (body, *axes):
            yield from _readings(node._replace(item=body, axes=(*node.axes, *axes_in(axes))), moving)
        case "only", (test, body):
            yield from _readings(node._replace(item=body, tests=(*node.tests, test)), moving)
        case _:
            names = [Sym(Kind.VALUE, str(place)) for place in range(len(expr.args))]
            itself = Sym(Kind.VALUE)
            scope = {**dict(zip(names, expr.args, strict=True)), itself: value or expr}
            for name, arg in zip(names, expr.args, strict=True):
                slope = substitute(derivative(Op(expr.name, tuple(names)), name, itself), scope)
                yield from _readings(node._replace(item=arg, delta=mul(node.delta, slope)), moving)


def _part(reading: _Reading) -> Expr:
    """In terms of the axes of the array that was read."""
    tensor, indices = parts_of(reading.item)
    solved: dict[Sym, Expr] = {}
    tests, delta = list(reading.tests), reading.delta
    # The reader may use the array's own axes in other roles, so these stand in for them meanwhile.
    places = [Sym(Kind.AXIS, str(place)) for place in range(len(indices))]
    for index, place, own in zip(indices, places, tensor.axes, strict=True):
        match index:
            case Axis():
                solved[index] = place
            case Op("add", (Axis() as corner, Axis() as offset)):  # windows that slide
                solved[corner] = place - offset
                tests += at_most(offset, place), above(corner.size, place - offset)
            case Op("add", (Op("mul", (Num(stride), Axis() as tile)), Axis() as offset)):  # and that tile
                solved[tile] = call("floor", place / stride)
                solved[offset] = place - stride * solved[tile]
                if own.size > stride * tile.size:
                    tests.append(above(stride * tile.size, place))
            case Op("add", (number, Op("neg", (Num(1),)))):  # a look-up by a label's number
                delta = mul(equal(number, place + 1), delta)
            case _:
                raise NotImplementedError(f"no way back through the index {index}")
    rest = {
        each: replace(each, name=each.name + "′") if each in tensor.axes else each
        for each in reading.axes
        if each not in solved
    }
    if tensor.owner == "bias" and not rest and delta == reading.delta:
        delta = delta * ONE  # its input, which the sheet shows
    term = substitute(only(all_of(*tests) if tests else None, delta), dict([*solved.items(), *rest.items()]))
    over = (ROW, *rest.values()) if tensor.kind == Kind.PARAMETER else tuple(rest.values())
    return substitute(_summed(term, over), dict(zip(places, tensor.axes, strict=True)))


def _summed(term: Expr, axes: Sequence[Sym]) -> Expr:
    """With a constant divisor outside, even past a test."""
    match term:
        case Op("only", (test, Op("div", (body, divisor)))) if axes and not symbols(divisor):
            return summed(only(test, body), *axes) / divisor
    return summed(term, *axes)
