"""A layered model's step. The head is differentiated like any model, and hands its δs to the arrays."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec.structs import asdict, replace

from gdsheet.algebra.arrays import Tensor, packed, summed
from gdsheet.algebra.arrays.reverse import backward
from gdsheet.algebra.axes import of, total
from gdsheet.algebra.expression import ZERO, Equation, Expr, Kind, Sym, call, is_op, symbols
from gdsheet.algebra.simplify import add
from gdsheet.methods.constants import L2
from gdsheet.methods.losses import Loss
from gdsheet.program.model import Model
from gdsheet.program.network import sentences
from gdsheet.program.network.model import LayeredModel
from gdsheet.program.recipe import COUNT, LOSS, PENALTY, ROWS, Recipe, build_recipe


class LayeredRecipe(Recipe, frozen=True, dict=True):
    """No row's terms are kept: each array's gradient is one Σ over the rows."""

    model: LayeredModel
    sums: Sequence[Equation] = ()

    @property
    def count(self) -> Equation:
        words = [call("positive", word) for word in self.model.next_words]
        return Equation(ROWS, total(add(*words))) if words else COUNT

    @cached_property
    def gradients(self) -> list[Equation]:
        """An array for each array of parameters."""
        slopes: dict[Sym, Expr] = {
            tensor.as_a(Kind.GRADIENT): 2 * L2 * tensor.item for tensor in self.penalised_arrays
        }
        return [Equation(s, add(self.scaled_sum(e), slopes.get(s, ZERO))) for s, e in self.sums]

    @cached_property
    def passing_deltas(self) -> list[Tensor]:
        """Those of activations, which can be written out in the next δ, unless a gradient reads them."""
        read = symbols(*(expr for _, expr in self.sums))
        deltas = (symbol for symbol, _ in self.backward if isinstance(symbol, Tensor))
        return [delta for delta in deltas if delta.owner == "activation" and delta not in read]

    @cached_property
    def penalised_arrays(self) -> dict[Tensor, Sequence[Sym]]:
        weights = self.model.network.weights if self.penalised else []
        return {each.tensor: each.members for each in weights if not each.is_bias}

    @cached_property
    def penalty(self) -> Expr:
        squares = [summed(each.item * each.item, *each.axes) for each in self.penalised_arrays]
        return L2 * add(*squares) if squares else ZERO

    @cached_property
    def totals(self) -> dict[Sym, Expr]:
        items = {
            of(Kind.GRADIENT, member): weights.tensor.as_a(Kind.GRADIENT)[indices]
            for weights in self.model.network.weights
            for member, indices in zip(weights.members, np.ndindex(weights.tensor.shape), strict=True)
        }
        loss = {PENALTY: self.penalty, LOSS: self.fit + PENALTY} if self.penalised else {LOSS: self.fit}
        return {**loss, **dict(self.gradients), **items}


def layered_recipe(
    model: LayeredModel, loss: Loss, free: Sequence[Sym], penalised: Sequence[Sym]
) -> LayeredRecipe:
    head, seed = sentences.head(model, loss) if model.next_words else _head(model, loss)
    arrays = backward(model.network.equations, model.network.output, seed)
    return replace(
        LayeredRecipe(**asdict(head)),
        model=model,
        free=free,
        penalised=penalised,
        backward=[*head.backward, *arrays.equations],
        terms=[],
        sums=arrays.sums,
    )


def _head(model: LayeredModel, loss: Loss) -> tuple[Recipe, Expr]:
    """The head alone, with a parameter standing in for each score."""
    scores = {symbol: Sym(Kind.PARAMETER, symbol.name) for symbol, expr in model.head if is_op(expr, "item")}
    alone = Model(tuple(Equation(symbol, scores.get(symbol, expr)) for symbol, expr in model.head))
    recipe = build_recipe(alone, loss, list(scores.values()))
    return recipe, packed(recipe.deltas[score] for score in scores)
