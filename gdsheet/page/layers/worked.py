"""One item of an array at step 0, worked out with its numbers."""

from collections.abc import Mapping

import numpy as np

from gdsheet.algebra.arrays import Axis, Tensor, axes_in, item_symbol, parts_of, without_only
from gdsheet.algebra.axes import ROW, axis_of
from gdsheet.algebra.expression import Equation, Expr, Num, Op, Sym, call, is_op, operands
from gdsheet.algebra.to_mathml import DOTS
from gdsheet.algebra.to_numpy import evaluate
from gdsheet.page.blocks import Line
from gdsheet.page.context import Page
from gdsheet.page.layers.mathml import factor_first
from gdsheet.page.notation import number
from gdsheet.program.network.notation import POSITION

_SHOWN_TERMS = 9
At = Mapping[Sym, int]  # each index, and the place of the row in the step


def worked_item(page: Page, equation: Equation) -> Line:
    """The largest item, so that there is something to see; in a sentence, at the last word."""
    numbers = _Numbers(page)
    tensor, values = equation.symbol, numbers.values
    assert isinstance(tensor, Tensor)
    of_a_row = axis_of(tensor) == ROW
    row = page.telling_place if of_a_row else 0
    items = values[tensor][..., 0, row]
    sizes = np.abs(np.nan_to_num(items))
    if of_a_row and tensor.axes and tensor.axes[0].name == POSITION:
        sizes[:-1] = -1
    indices = tuple(map(int, np.unravel_index(sizes.argmax(), sizes.shape)))
    at: At = {ROW: row, **dict(zip(tensor.axes, indices, strict=True))}
    return page.line(
        tensor[tuple(index + 1 for index in indices)],
        factor_first(
            numbers.looked_up(equation.expr, at)
            if is_op(equation.expr, "item")
            else numbers.of(equation.expr, at)
        ),
        number(items[indices]),
        cell=page.cell(item_symbol(tensor, indices), 0, row),
    )


class _Numbers:
    def __init__(self, page: Page) -> None:
        self.values, self.rows = page.first_step, len(page.first_rows)

    def value(self, expr: Expr, at: At) -> float:
        return float(evaluate(self.of(expr, at, in_full=True), self.values.__getitem__))

    def of(self, expr: Expr, at: At, *, in_full: bool = False) -> Expr:
        """With numbers for its symbols. Unless `in_full` they are rounded, and a long sum is cut short."""
        if isinstance(expr, Axis):
            return Num(at[expr])
        if isinstance(expr, Sym) or is_op(expr, "item"):
            value = self._leaf(expr, at)
            return call("pow", value, 1) if in_full else number(value)
        if not isinstance(expr, Op):
            return expr
        match expr.name, expr.args:
            case "softmax", (spelt, *_):
                return self.of(spelt, at, in_full=in_full)
            case "only", (test, body):
                return self.of(body, at, in_full=in_full) if self.value(test, at) else Num(0)
            case "equal", _ if not in_full:
                return number(self.value(expr, at))
            case "top", (body, *axes):
                return call(
                    "max", *(self.of(body, each, in_full=in_full) for each in self._terms(body, axes, at))
                )
            case "over", (body, *axes):
                terms = [each for each in self._terms(body, axes, at) if self._counts(body, each)]
                shown = terms if in_full or len(terms) <= _SHOWN_TERMS else terms[:4]
                parts = [self.of(body, each, in_full=in_full) for each in shown]
                parts += [] if shown is terms else [DOTS]
                return Op("add", tuple(parts)) if len(parts) > 1 else parts[0] if parts else Num(0)
        args = [self.of(arg, at, in_full=in_full) for arg in expr.args]
        if expr.name == "add":  # one flat sum, so that its line can break anywhere
            args = [term for arg in args for term in operands(arg, "add")]
        return Op(expr.name, tuple(args))

    def looked_up(self, item: Expr, at: At) -> Expr:
        tensor, indices = parts_of(item)
        return tensor[tuple(round(self.value(index, at)) + 1 for index in indices)]

    def _leaf(self, leaf: Expr, at: At) -> float:
        if isinstance(leaf, Sym):
            values = np.ravel(self.values[leaf])
        else:
            tensor, indices = parts_of(leaf)
            values = self.values[tensor][(*(round(self.value(index, at)) for index in indices), 0)]
        return float(values[at[ROW] if len(values) > 1 else 0])

    def _terms(self, body: Expr, axes: list[Expr], at: At) -> list[At]:
        over: list[Sym] = [*([ROW] if ROW in axes else []), *axes_in(axes)]
        sizes = [each.size if isinstance(each, Axis) else self.rows for each in over]
        every = ({**at, **dict(zip(over, indices, strict=True))} for indices in np.ndindex(*sizes))
        test = without_only(body)[0]
        return [each for each in every if test is None or self.value(test, each)]

    def _counts(self, body: Expr, at: At) -> bool:
        """A term that is switched off, as for another word, is left out."""
        return all(self.value(factor, at) for factor in operands(body, "mul") if is_op(factor, "equal"))
