"""One step of descent as named equations. Each becomes a numpy line, a column, and a line on the page.

Reverse-mode differentiation walks the model's equations backwards. Each quantity's δ is the sum, over the
equations that use it, of their δ times their slope with respect to it. For a parameter that sum is one
row's term of the gradient, which for a linear model is residual × input.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from gdsheet.algebra.derivative import derivative
from gdsheet.algebra.expression import ONE, Equation, Expr, Kind, Sym, call, symbols, wrap
from gdsheet.algebra.simplify import add, coefficient, mul, number_of
from gdsheet.descent.model import SHIFT, SOFTMAX_TOTAL, Model
from gdsheet.methods.losses import Loss, log_loss

COUNTED = Sym(Kind.COUNTED)
ROW_LOSS = Sym(Kind.ROW_LOSS)
ROWS = Sym(Kind.ROWS)
LOSS = Sym(Kind.LOSS)


@dataclass(frozen=True)
class Recipe:
    """Everything that is worked out for one row, and how the rows add up."""

    forward: Sequence[Equation]
    residuals: Sequence[Equation]
    row_loss: Equation
    backward: Sequence[Equation]
    terms: Sequence[Equation]  # one per free parameter
    # How the loss changes with each equation's value: its δ, a residual, or for an activation a sum of δs.
    deltas: Mapping[Sym, Expr]
    averaged: bool
    gain: float  # the 2 of d(r²)/dr, which is applied once to the sum rather than to every row

    @cached_property
    def scoring(self) -> list[Equation]:
        """As far as the row's loss."""
        return [*self.forward, *self.residuals, self.row_loss]

    @cached_property
    def row(self) -> list[Equation]:
        return [*self.scoring, *self.backward, *self.terms]

    def loss_of(self, total: Expr) -> Expr:
        """The loss, given the sum of the rows' losses."""
        return total / ROWS if self.averaged else total

    def loss_of_squares(self, total: Expr) -> Expr:
        """A squared loss, given the sum of the squared residuals."""
        return self.loss_of(total if self.gain == 2 else self.gain / 2 * total)

    def gradient_of(self, total: Expr) -> Expr:
        """A gradient, given the sum of the rows' terms."""
        if self.gain == 1:
            return self.loss_of(total)
        return self.loss_of(wrap(self.gain)) * total


def build_recipe(model: Model, loss: Loss, free: Sequence[Sym], *, counted: bool = False) -> Recipe:
    """With `counted`, a 1/0 column switches rows off."""

    def switched(expr: Expr) -> Expr:
        return expr * COUNTED if counted else expr

    residuals = [
        Equation(Sym(Kind.RESIDUAL, actual.name), switched(prediction - actual))
        for prediction, actual in zip(model.predictions, model.targets, strict=True)
    ]
    errors = [symbol for symbol, _ in residuals]
    seeds: dict[Sym, Expr]
    if loss.of_residual:
        row_loss = add(*map(loss.of_residual, errors))
        slopes = [coefficient(derivative(row_loss, error)) for error in errors]
        gain = slopes[0][0]
        seeds = {
            symbol: mul(*factors) for symbol, (_, factors) in zip(model.predictions, slopes, strict=True)
        }
    else:
        # Through a link and its own loss, the chain rule cancels to prediction − actual.
        row_loss, gain = switched(_linked_loss(model, loss)), 1.0
        seeds = dict(zip(model.scores, errors, strict=True))
    backward, terms, deltas = _backpropagate(model, seeds, free)
    return Recipe(
        model.equations, residuals, Equation(ROW_LOSS, row_loss), backward, terms, deltas, loss.averaged, gain
    )


def _linked_loss(model: Model, loss: Loss) -> Expr:
    pairs = list(zip(model.scores, model.targets, strict=True))
    if loss.link == "sigmoid":
        return add(*(log_loss(score, actual) for score, actual in pairs))
    return call("ln", SOFTMAX_TOTAL) + SHIFT - add(*(actual * score for score, actual in pairs))


def _backpropagate(
    model: Model, seeds: Mapping[Sym, Expr], free: Sequence[Sym]
) -> tuple[list[Equation], list[Equation], dict[Sym, Expr]]:
    moving = set(free)
    for symbol, expr in model.equations:
        if moving.intersection(symbols(expr)):
            moving.add(symbol)
    parts: dict[Sym, list[Expr]] = defaultdict(list, {symbol: [seed] for symbol, seed in seeds.items()})
    backward: dict[Sym, Equation] = {}
    deltas = {}
    for symbol, expr in reversed(model.equations):
        if symbol not in moving or not parts[symbol]:
            continue
        delta = add(*reversed(parts[symbol]))
        is_activation = Sym(Kind.NET, symbol.name) in model.definitions and symbol.kind != Kind.NET
        if not isinstance(delta, Sym) and not is_activation:
            backward[symbol] = Equation(Sym(Kind.DELTA, symbol.name), delta)
            delta = backward[symbol].symbol
        deltas[symbol] = delta
        for used in symbols(expr):
            if used in moving:
                slope = derivative(expr, used, named=symbol)
                is_intercept = used.kind == Kind.PARAMETER and number_of(slope) is not None
                parts[used].append(mul(delta, slope, *[ONE] * is_intercept))
    # Last layer first, but within a layer in the order typed.
    place = {symbol: (-layer, -turn) for symbol, (layer, turn) in model.depth.items()}
    ordered = sorted((symbol for symbol in model.definitions if symbol in backward), key=place.__getitem__)
    terms = [Equation(Sym(Kind.TERM, parameter.name), add(*reversed(parts[parameter]))) for parameter in free]
    return [backward[symbol] for symbol in ordered], terms, deltas
