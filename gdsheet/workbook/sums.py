"""Sums over data rows in a single cell, for steps and rows that are not written out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from gdsheet.algebra.expression import Expr, Kind, Sym, call, substitute
from gdsheet.algebra.simplify import mul
from gdsheet.descent.recipe import ROW_LOSS
from gdsheet.workbook.draft import of
from gdsheet.workbook.formulas import total
from gdsheet.workbook.live import Ref, across


class Sums(Protocol):
    """`point` holds the free parameters, side by side in one row."""

    def term(self, parameter: Sym, point: Mapping[Sym, Ref]) -> Expr:
        """Σ over the rows of a gradient's term."""

    def row_loss(self, point: Mapping[Sym, Ref], pull: Expr) -> Expr:
        """Σ over the rows of their losses. `pull` is Σ parameter × `term`, from cells that hold them."""


@dataclass(frozen=True)
class OverRows:
    """The whole model inside one SUMPRODUCT."""

    inlined: Mapping[Sym, Expr]
    scope: Mapping[Sym, Any]  # with a range for each column

    def term(self, parameter: Sym, point: Mapping[Sym, Expr]) -> Expr:
        return total(substitute(self.inlined[of(Kind.TERM, parameter)], {**self.scope, **point}))

    def row_loss(self, point: Mapping[Sym, Expr], pull: Expr | None = None) -> Expr:
        return total(substitute(self.inlined[ROW_LOSS], {**self.scope, **point}))


@dataclass(frozen=True)
class Products:
    """Least squares from XᵀX, Xᵀy and yᵀy, at a cost that does not grow with the rows."""

    free: Sequence[Sym]
    cells: Sequence[Sequence[Ref]]  # of [X y]ᵀ[X y]
    gain: float

    def term(self, parameter: Sym, point: Mapping[Sym, Ref]) -> Expr:
        *inputs, goal = self.cells[self.free.index(parameter)]
        return total(across(inputs).fixed, across(list(point.values()))) - goal.fixed

    def row_loss(self, point: Mapping[Sym, Ref], pull: Expr) -> Expr:
        # Σ residual² = θ·(XᵀXθ − Xᵀy) − θ·Xᵀy + yᵀy, which rounding can leave just under 0.
        *inputs, goal = self.cells[-1]
        squares = pull - total(across(inputs).fixed, across(list(point.values()))) + goal.fixed
        return mul(self.gain / 2, call("max", squares, 0))
