"""One step of descent as named equations. Each becomes a numpy line, a column, and a line on the page.

Reverse-mode differentiation walks the model's equations backwards. Each quantity's δ is the sum, over the
equations that use it, of their δ times their slope with respect to it. For a parameter that sum is one
row's term of the gradient, which for a linear model is residual × input.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from msgspec import Struct

from gdsheet.algebra.axes import of, total, with_total
from gdsheet.algebra.derivative import derivative, derivatives
from gdsheet.algebra.expression import (
    ONE,
    UNIT,
    ZERO,
    Equation,
    Expr,
    Kind,
    Op,
    Sym,
    call,
    substitute,
    symbols,
)
from gdsheet.algebra.simplify import add, coefficient, mul, number_of
from gdsheet.methods.constants import L2
from gdsheet.methods.losses import Loss
from gdsheet.program.links import LINKS, Link
from gdsheet.program.model import Model

ROW_LOSS = Sym(Kind.ROW_LOSS)
ROWS = Sym(Kind.ROWS)
LOSS = Sym(Kind.LOSS)
# The two parts of the loss.
FIT_LOSS, PENALTY = Sym(Kind.MEASURE, "fit_loss"), Sym(Kind.MEASURE, "penalty")
COUNT = Equation(ROWS, total(ONE))
SIGMA = Sym(Kind.VALUE, "Σ")  # stands in for a sum over the rows


class Recipe(Struct, frozen=True, dict=True):
    """Everything that is worked out for one row, and how the rows add up."""

    model: Model
    link: Link
    residuals: Sequence[Equation]
    row_loss: Equation
    backward: Sequence[Equation]
    terms: Sequence[Equation]  # one per free parameter
    # How the loss changes with each equation's value: its δ, a residual, or for an activation a sum of δs.
    deltas: Mapping[Sym, Expr]
    fit: Expr  # any expression of Σ row loss, N and the parameters
    gain: float  # the 2 of d(r²)/dr, which is applied once to the sum rather than to every row
    free: Sequence[Sym]
    penalised: Sequence[Sym] = ()  # the weights

    @property
    def count(self) -> Equation:
        """N, the number of things that the loss is a mean of."""
        return COUNT

    @cached_property
    def penalty(self) -> Expr:
        return L2 * add(*(weight**2 for weight in self.penalised)) if self.penalised else ZERO

    def penalty_slope(self, parameter: Sym) -> Expr:
        return 2 * L2 * parameter if parameter in self.penalised else ZERO

    @cached_property
    def objective(self) -> Expr:
        """What descent lowers."""
        return self.fit + self.penalty if self.penalised else self.fit

    @property
    def forward(self) -> Sequence[Equation]:
        return self.model.equations

    @cached_property
    def logarithms(self) -> list[Equation]:
        return [Equation(each.symbol, each.from_scores) for each in self.link.logarithms(self.model)]

    @cached_property
    def scoring(self) -> list[Equation]:
        """As far as the row's loss."""
        return [*self.forward, *self.residuals, *self.logarithms, self.row_loss]

    @cached_property
    def row(self) -> list[Equation]:
        return [*self.scoring, *self.backward, *self.terms]

    @cached_property
    def factor(self) -> Expr:
        """What multiplies the sum of the rows' terms in a gradient."""
        return mul(self.gain, derivative(with_total(self.fit, SIGMA), SIGMA))

    @cached_property
    def totals(self) -> dict[Sym, Expr]:
        """The loss, and each parameter's gradient."""
        gradients = {of(Kind.GRADIENT, p): add(self.fit_slope(p), self.penalty_slope(p)) for p in self.free}
        return {LOSS: self.objective, **gradients}

    def fit_slope(self, parameter: Sym) -> Expr:
        """A parameter's gradient, without the penalty's part."""
        outside = derivative(with_total(self.fit, SIGMA), parameter)
        return add(self.scaled_sum(total(of(Kind.TERM, parameter))), outside)

    def scaled_sum(self, summed: Expr) -> Expr:
        """What the rows give a gradient, from the sum of their terms."""
        if self.factor in (ZERO, UNIT):
            return summed if self.factor == UNIT else ZERO
        return summed / ROWS if self.factor == 1 / ROWS else Op("mul", (self.factor, summed))

    @cached_property
    def written_loss(self) -> Expr:
        """A row's loss as a textbook has it."""
        logarithms = {each.symbol: call("ln", each.probability) for each in self.link.logarithms(self.model)}
        return substitute(self.row_loss.expr, logarithms)

    def loss_if_predicting(self, values: Sequence[Expr]) -> Expr:
        # A class may have a share of 0, and then no row of it either.
        logarithms = {
            each.symbol: call("ln", each.probability + 1e-300) for each in self.link.logarithms(self.model)
        }
        row_loss = substitute(self.row_loss.expr, logarithms | dict(self.residuals))
        predictions = dict(zip(self.model.predictions, values, strict=True))
        return substitute(self.fit, {ROW_LOSS: substitute(row_loss, predictions)})


def build_recipe(model: Model, loss: Loss, free: Sequence[Sym], penalised: Sequence[Sym] = ()) -> Recipe:
    link = LINKS[loss.link]
    residuals = [
        Equation(Sym(Kind.RESIDUAL, actual.name), prediction - actual)
        for prediction, actual in zip(model.predictions, model.targets, strict=True)
    ]
    errors = [symbol for symbol, _ in residuals]
    slopes: Sequence[Expr]
    if loss.of_residual:
        row_loss = add(*map(loss.of_residual, errors))
        parts = [coefficient(derivative(row_loss, error)) for error in errors]
        gain, slopes = parts[0][0], [mul(*factors) for _, factors in parts]
    else:
        row_loss = add(*(-(each.actual * each.symbol) for each in link.logarithms(model)))
        # Through a link and its own loss, the chain rule cancels to prediction − actual.
        gain, slopes = 1.0, errors
    backward, terms, deltas = _backpropagate(model, dict(zip(link.outputs(model), slopes, strict=True)), free)
    fit = loss.objective(total(ROW_LOSS), ROWS)
    return Recipe(
        model,
        link,
        residuals,
        Equation(ROW_LOSS, row_loss),
        backward,
        terms,
        deltas,
        fit,
        gain,
        free,
        penalised,
    )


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
        for used, slope in derivatives(expr, moving, named=symbol).items():
            is_intercept = used.kind == Kind.PARAMETER and number_of(slope) is not None
            parts[used].append(mul(delta, slope, *[ONE] * is_intercept))
    # Last layer first, but within a layer in the order typed.
    place = {symbol: (-layer, -turn) for symbol, (layer, turn) in model.depth.items()}
    ordered = sorted((symbol for symbol in model.definitions if symbol in backward), key=place.__getitem__)
    terms = [Equation(Sym(Kind.TERM, parameter.name), add(*reversed(parts[parameter]))) for parameter in free]
    return [backward[symbol] for symbol in ordered], terms, deltas
