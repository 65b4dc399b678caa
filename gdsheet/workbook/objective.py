"""The loss and its gradient in cells, from the sums over the rows and any penalty."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from gdsheet.algebra.axes import member, with_total
from gdsheet.algebra.expression import Expr, Sym, substitute
from gdsheet.algebra.simplify import add
from gdsheet.methods.constants import L2
from gdsheet.methods.optimizers import GRADIENT
from gdsheet.program.network.training import LayeredRecipe
from gdsheet.program.problem import Problem
from gdsheet.workbook import formulas as f
from gdsheet.workbook.cells import Cell, Reference, joined
from gdsheet.workbook.layout import Stack
from gdsheet.workbook.rows import in_cells
from gdsheet.workbook.styles import INDEX
from gdsheet.workbook.sums import Point
from gdsheet.workbook.words import Words


def penalty_in_cells(problem: Problem, scope: Mapping[Sym, Expr]) -> Expr:
    recipe = problem.recipe
    if not isinstance(recipe, LayeredRecipe):
        return in_cells(recipe.penalty, scope, may_vanish=not problem.is_least_squares)
    # Hundreds of weights would overflow a formula. An array's free ones stand side by side.
    free = set(problem.free)
    squares: list[Expr] = []
    for members in recipe.penalised_arrays.values():
        if cells := [cell for p in members if p in free and isinstance(cell := scope[p], Reference)]:
            squares.append(f.total(joined(cells) * joined(cells)))
        squares += [scope[p] * scope[p] for p in members if p not in free]
    return scope[L2] * add(*squares)


class Objective:
    def __init__(self, words: Words, workings: Stack) -> None:
        self.problem, self.recipe, self.say, self.workings = (
            words.problem,
            words.problem.recipe,
            words.say,
            workings,
        )

    def loss(self, summed: Expr, scope: Mapping[Sym, Expr]) -> Expr:
        """From the sum of the rows' losses."""
        return self.with_penalty(substitute(with_total(self.recipe.fit, summed), scope), scope)

    def with_penalty(self, fit: Expr, scope: Mapping[Sym, Expr]) -> Expr:
        return fit + penalty_in_cells(self.problem, scope) if self.recipe.penalised else fit

    def gradients(
        self, parameters: Sequence[Sym], summed: Expr, scope: Mapping[Sym, Expr], point: Point
    ) -> Expr:
        """One formula for a run of neighbouring parameters, from the sums of their terms."""
        first, *others = parameters
        if not (others and self.recipe.penalised):
            return substitute(
                with_total(self.recipe.totals[member(GRADIENT, first)], summed), {**scope, **point}
            )
        penalty = 2 * L2 * self.weights_among(parameters, point)
        return substitute(self.recipe.scaled_sum(summed) + penalty, scope)

    def weights_among(self, parameters: Sequence[Sym], point: Point) -> Expr:
        """A run of parameters, with 0 for each intercept."""
        return joined([self.is_weight[p] for p in parameters]).fixed * joined([point[p] for p in parameters])

    @cached_property
    def is_weight(self) -> dict[Sym, Cell]:
        free = self.problem.free
        self.workings.caption(self.say("workings.weights"))
        names, marks = (self.workings.strip(label, len(free)) for label in (self.say("check.parameter"), ""))
        for places, parameter in zip(names, free, strict=True):
            places.label(parameter.name)
        return {
            parameter: places.at(0).put(float(parameter in self.recipe.penalised), INDEX).fixed
            for parameter, places in zip(free, marks, strict=True)
        }
