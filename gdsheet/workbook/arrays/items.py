"""The formula of each item of an array. A Σ becomes one SUMPRODUCT wherever the cells lie so that it can."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import compress
from typing import cast

import numpy as np
from msgspec.structs import replace

from gdsheet.algebra.arrays import Axis, Tensor, axes_in, parts_of, without_only
from gdsheet.algebra.arrays.to_numpy import prepared_array
from gdsheet.algebra.axes import ROW, axis_of
from gdsheet.algebra.expression import (
    ZERO,
    Equation,
    Expr,
    Kind,
    Num,
    Op,
    Sym,
    is_op,
    operands,
    rewrite,
    symbols,
    walk,
    wrap,
)
from gdsheet.algebra.functions import is_logical
from gdsheet.algebra.logic import cases, equal
from gdsheet.algebra.simplify import add, mul
from gdsheet.algebra.to_numpy import Indices, evaluate
from gdsheet.workbook import formulas as f
from gdsheet.workbook.arrays.grid import Box, Grid, Picks
from gdsheet.workbook.cells import Call, Cells, Reference, Value, as_stored, spread, value_of
from gdsheet.workbook.layout import Places
from gdsheet.workbook.styles import Style
from gdsheet.workbook.xlsx.book import Mask

# The value of each index. Within a Σ, those that it runs over have a value for every term.
At = Mapping[Axis, Indices]
_FEW = 4  # terms, which read better written out than as a matrix product


class Items:
    """`scope` has a `Grid` for each array that the equation reads."""

    def __init__(self, equation: Equation, scope: Mapping[Sym, Expr]) -> None:
        self.symbol, self.expr = equation
        self.axes = self.symbol.axes if isinstance(self.symbol, Tensor) else ()
        self.shape = tuple(each.size for each in self.axes)
        self.scope = {s: scope[s] for s in symbols(self.expr) if not isinstance(s, Axis) and s != ROW}

    @property
    def value(self) -> Value:
        values = {
            s: leaf.value if isinstance(leaf, Grid) else value_of(leaf) for s, leaf in self.scope.items()
        }
        with np.errstate(all="ignore"):
            tensor = Tensor(self.symbol.kind, axes=self.axes)
            return prepared_array(Equation(tensor, self.expr))({**values, ROW: 1.0})

    def __iter__(self) -> Iterator[tuple[tuple[int, ...], Expr]]:
        """Each item by its indices: ZERO if it does not exist. The formulas do not know their values."""
        members = operands(self.expr, "packed") if is_op(self.expr, "packed") else ()
        for place, indices in enumerate(np.ndindex(self.shape)):
            at = dict(zip(self.axes, map(np.asarray, indices), strict=True))
            yield indices, self._formula(members[place] if members else self.expr, at)

    def _grid(self, leaf: Expr, at: At) -> tuple[Grid, Picks]:
        if isinstance(leaf, Sym):
            cells = self.scope[leaf]
            assert isinstance(cells, Reference)
            return Grid.of([cells], (), is_airy=True), ()
        tensor, indices = parts_of(leaf)
        grid = self.scope[tensor]
        assert isinstance(grid, Grid)
        return grid, tuple([_static(index, at) for index in indices])

    def _formula(self, expr: Expr, at: At, leaf: Callable[[Expr], Expr | None] = lambda _: None) -> Expr:
        """`leaf` may put a range, or one row's cell, in place of an item."""
        if isinstance(expr, Num):
            return expr
        if _table(expr):
            return wrap(int(_static(expr, at)))
        if (replaced := leaf(expr)) is not None:
            return replaced
        if not isinstance(expr, Op):
            assert isinstance(expr, Sym)
            return self.scope[expr]
        return self._operation(expr, at, leaf)

    def _operation(self, expr: Op, at: At, leaf: Callable[[Expr], Expr | None]) -> Expr:
        match expr.name, expr.args:
            case "item", _:
                return self._item(expr, at)
            case "softmax", (spelt, *_):
                return self._formula(spelt, at)
            case "only", (test, body):
                return self._formula(body, at, leaf) if _static(test, at) else ZERO
            case "over", (body, *axes):
                return self._sum(without_only(body)[1], self._terms(body, axes, at), over_rows=ROW in axes)
            case "top", (body, *axes):
                return self._top(without_only(body)[1], self._terms(body, axes, at))
            case "first", (body, greatest, *axes):
                return self._first(body, self._formula(greatest, at), self._terms(body, axes, at))
        args = tuple(self._formula(arg, at, leaf) for arg in expr.args)
        if expr.name == "add":
            return add(*args)
        return ZERO if ZERO in args[: {"mul": None, "div": 1}.get(expr.name, 0)] else Op(expr.name, args)

    def _item(self, item: Expr, at: At) -> Expr:
        tensor, indices = parts_of(item)
        looked_up = [index for index in indices if not _table(index)]
        if not looked_up:
            grid, picks = self._grid(item, at)
            return cast(Expr | None, grid.cells[picks]) or ZERO
        # A look-up is written number − 1, and INDEX counts from 1.
        number = self._formula(operands(looked_up[0], "add")[0], at)
        every = [
            np.arange(size) if index in looked_up else _static(index, at)
            for index, size in zip(indices, tensor.shape, strict=True)
        ]
        table = self.scope[tensor]
        assert isinstance(table, Grid)
        box = table.box(tuple(every))
        stride = (box.height * box.width - 1) // (tensor.shape[indices.index(looked_up[0])] - 1)
        return _call("INDEX", box.area, number if stride == 1 else stride * (number - 1) + 1)

    def _terms(self, body: Expr, axes: Sequence[Expr], at: At) -> At:
        """The indices of the terms that exist."""
        over = _every_term(*axes)
        terms: At = {**at, **over}
        test, product = without_only(body)
        if test is not None:
            terms = _among(terms, _static(test, terms) > 0)
        for factor in operands(product, "mul") if over else ():
            if _is_plain(factor):
                grid, picks = self._grid(factor, terms)
                terms = terms if grid.is_whole else _among(terms, grid.exists[picks])
        return terms

    def _sum(self, body: Expr, terms: At, *, over_rows: bool, is_part: bool = False) -> Expr:
        count = _count(terms)
        over_rows = over_rows and len(self._rows(body)) > 1
        if count == 1 and not over_rows:
            return self._formula(body, _term(terms, 0))
        if not count:
            return ZERO
        is_plain = not is_part and all(map(_is_plain, operands(body, "mul")))
        if (over_rows or is_plain or count > _FEW) and (whole := self._in_ranges(body, terms, over_rows)):
            return whole
        if count == 1:
            at = _term(terms, 0)
            return add(*(self._formula(body, at, partial(self._of_row, at, row)) for row in self._rows(body)))
        outer = next(values for values in terms.values() if values.ndim and (values != values[0]).any())
        parts = (_among(terms, outer == value) for value in dict.fromkeys(outer.tolist()))
        return add(*(self._sum(body, part, over_rows=over_rows, is_part=True) for part in parts))

    def _rows(self, body: Expr) -> range:
        leaves = (self.scope[symbol] for symbol in symbols(body) if axis_of(symbol) == ROW)
        return range(max(leaf.value.shape[-1] for leaf in leaves if isinstance(leaf, Grid | Cells)))

    def _of_row(self, at: At, row: int, leaf: Expr) -> Expr | None:
        if not _is_of_a_row(leaf):
            return None
        grid, picks = self._grid(leaf, at)
        cells = cast(Cells, grid.cells[picks])
        return replace(cells, rows=cells.rows[..., row : row + 1])

    def _in_ranges(self, body: Expr, terms: At, over_rows: bool) -> Expr | None:
        if any(terms[each].ndim for each in _axes_outside_items(body)):
            return None
        boxes: dict[Expr, Box] = {}

        def ranged(leaf: Expr) -> Expr | None:
            down_the_rows = over_rows and _is_of_a_row(leaf)
            if _is_plain(leaf) or (down_the_rows and isinstance(leaf, Sym)):
                grid, picks = self._grid(leaf, terms)
                if down_the_rows or any(pick.ndim for pick in picks):
                    boxes[leaf] = grid.box(picks, over_rows=down_the_rows)
                    return boxes[leaf].area
            return None

        factors = operands(body, "mul")
        ranges = [self._formula(factor, terms, ranged) for factor in factors]
        if len({box.pattern for box in boxes.values()}) == 1:
            exact = any(boxes[factor].is_exact for factor in factors if factor in boxes)
            if not exact and not all(box.is_full for box in boxes.values()):
                return None
            # SUMPRODUCT refuses a single number among its ranges.
            varies = [any(node in boxes for node in walk(factor)) for factor in factors]
            single = [each for each, is_range in zip(ranges, varies, strict=True) if not is_range]
            summed = _total(list(compress(ranges, varies)))
            return mul(*single, summed) if single else summed
        lines = sorted(boxes.values(), key=lambda box: box.height)
        shapes = [(box.height, box.width) for box in lines if box.is_full]
        if not over_rows and _count(terms) > _FEW and shapes == [(1, _count(terms)), (_count(terms), 1)]:
            return _call("SUMPRODUCT", _call("MMULT", *(box.area for box in lines)))
        return None

    def _each(self, body: Expr, terms: At) -> list[Expr]:
        return [self._formula(body, _term(terms, place)) for place in range(_count(terms))]

    def _top(self, body: Expr, terms: At) -> Expr:
        grid, picks = self._grid(body, terms)
        box = grid.box(picks)
        return _call("MAX", *([box.area] if box.is_exact and _count(terms) > 1 else self._each(body, terms)))

    def _first(self, body: Expr, greatest: Expr, terms: At) -> Expr:
        grid, picks = self._grid(body, terms)
        if (box := grid.box(picks)).is_full and 1 in (box.height, box.width):
            return _call("MATCH", greatest, box.area, ZERO)
        *earlier, _ = self._each(body, terms)
        return cases([(equal(cell, greatest), place) for place, cell in enumerate(earlier, 1)], _count(terms))


def put_array(
    places: Sequence[Places], items: Items, style: Style, where: Mask | None = None, *, is_airy: bool = True
) -> Grid:
    """An item that does not exist stays blank, unless it is a gradient."""
    value = items.value
    cells = np.full(items.shape, None)
    each = np.reshape(value, (len(places), *value.shape[len(items.shape) :]))
    for spot, own, (indices, formula) in zip(places, each, items, strict=True):
        if formula != ZERO or items.symbol.kind == Kind.GRADIENT:
            shaped = own[0] if own.ndim > spot.rows.ndim else own
            cells[indices] = spot.put(formula, style, where=where, value=shaped)
    # Those that are given once for all rows, or blocks, now have a cell in each.
    whole = np.broadcast_to(each, (len(places), *np.atleast_2d(places[0].rows).shape))
    stored = as_stored(whole if where is None else np.where(where, whole, 0))
    return Grid(cells, stored.reshape(*items.shape, *stored.shape[1:]), is_airy)


@lru_cache(maxsize=1024)
def _table(expr: Expr) -> tuple[tuple[Axis, ...], Value] | None:
    """Its value at every index, if it depends on indices alone."""
    axes = axes_in([expr])
    if len(axes) < len(symbols(expr)) or not (axes or isinstance(expr, Num)):
        return None
    grids = dict(zip(axes, np.indices([each.size for each in axes]), strict=True))
    return axes, np.asarray(evaluate(expr, grids.__getitem__)).astype(int)


@lru_cache(maxsize=1024)
def _is_plain(expr: Expr) -> bool:
    return is_op(expr, "item") and all(map(_table, parts_of(expr)[1]))


@lru_cache(maxsize=1024)
def _axes_outside_items(body: Expr) -> tuple[Axis, ...]:
    return axes_in([rewrite(body, lambda node: ZERO if _is_plain(node) else None)])


def _static(expr: Expr, at: At) -> Indices:
    if isinstance(expr, Axis):
        return at[expr]
    table = _table(expr)
    assert table
    return np.asarray(table[1][tuple([at[each] for each in table[0]])])


def _is_of_a_row(leaf: Expr) -> bool:
    """A weight is not: it is the same for every row."""
    symbol = parts_of(leaf)[0] if is_op(leaf, "item") else leaf
    return isinstance(symbol, Sym) and axis_of(symbol) == ROW


@lru_cache(maxsize=256)
def _every_term(*axes: Expr) -> At:
    over = axes_in(axes)
    return dict(zip(over, map(np.ravel, np.indices([each.size for each in over])), strict=True))


def _count(terms: At) -> int:
    return next((len(values) for values in terms.values() if values.ndim), 1)


def _among(terms: At, kept: Value) -> At:
    places = np.flatnonzero(spread(kept, (_count(terms),)))
    return {each: values[places] if values.ndim else values for each, values in terms.items()}


def _term(terms: At, place: int) -> At:
    return {each: np.asarray(values[place]) if values.ndim else values for each, values in terms.items()}


def _call(function: str, *args: Expr) -> Call:
    return Call(f"{function}({','.join(['{}'] * len(args))})", args, lambda *_: np.nan)


def _total(ranges: Sequence[Expr]) -> Expr:
    if any(isinstance(each, Op) and not is_logical(each) for each in ranges):
        return f.total(*ranges)
    return _call("SUMPRODUCT", *(mul() * each if is_logical(each) else each for each in ranges))
