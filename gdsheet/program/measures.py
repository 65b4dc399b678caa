"""How good a fit is, as equations over any set of rows. A new measure is one entry in a table below."""

from collections.abc import Iterator
from typing import NamedTuple

from gdsheet.algebra.axes import total
from gdsheet.algebra.expression import Equation, Expr, Kind, Sym, call
from gdsheet.algebra.logic import above, equal, if_error, when
from gdsheet.algebra.simplify import add, div
from gdsheet.methods.constants import THRESHOLD
from gdsheet.program.links import Link
from gdsheet.program.model import Model
from gdsheet.program.recipe import ROWS, Recipe

# Classes count from 1. Of two, the second is the positive one.
ACTUAL_CLASS, PREDICTED_CLASS = (
    Sym(Kind.ROW_MEASURE, "actual_class"),
    Sym(Kind.ROW_MEASURE, "predicted_class"),
)
RIGHT_CHANCE = Sym(Kind.ROW_MEASURE, "right_chance")
RIGHT_ROWS = Sym(Kind.MEASURE, "right_rows")
CONSTANT_LOSS = Sym(Kind.MEASURE, "constant_loss")


class Measure(NamedTuple):
    """It is an error where it has no value, as R² has none for a single row."""

    name: str  # in the JSON and the catalogues
    cell: str  # its defined name
    is_share: bool = False

    @property
    def symbol(self) -> Sym:
        return Sym(Kind.MEASURE, self.name)

    @property
    def baseline(self) -> Sym:
        """The same for a model that ignores its inputs: it gives these rows' mean or commonest class."""
        return Sym(Kind.MEASURE, self.name, "baseline")


R2, RMSE = OF_NUMBERS = Measure("r2", "r_squared"), Measure("rmse", "rmse")
ACCURACY, PRECISION, RECALL = OF_TWO_CLASSES = (
    Measure("accuracy", "accuracy", is_share=True),
    Measure("precision", "precision", is_share=True),
    Measure("recall", "recall", is_share=True),
)
MEASURES = (*OF_NUMBERS, *OF_TWO_CLASSES)


def suited_to(classes: int) -> tuple[Measure, ...]:
    return OF_NUMBERS if not classes else OF_TWO_CLASSES if classes == 2 else (ACCURACY,)


def target_mean(target: Sym) -> Sym:
    return Sym(Kind.MEASURE, "target_mean", target.name)


def confusion(actual: int, predicted: int) -> Expr:
    """How many rows of one class are put into another."""
    return total(equal(ACTUAL_CLASS, actual) * equal(PREDICTED_CLASS, predicted))


def baseline(recipe: Recipe) -> Iterator[Equation]:
    """The loss of ignoring the inputs, and always predicting each target's mean."""
    means = [target_mean(target) for target in recipe.model.targets]
    for mean, target in zip(means, recipe.model.targets, strict=True):
        yield Equation(mean, total(target) / ROWS)
    yield Equation(CONSTANT_LOSS, recipe.loss_if_predicting(means))


def of_numbers(recipe: Recipe) -> Iterator[Equation]:
    """Several targets are averaged, as in scikit-learn."""
    shares, misses, spreads = [], [], []
    for (residual, _), target in zip(recipe.residuals, recipe.model.targets, strict=True):
        mean = target_mean(target)
        missed, varied = (Sym(Kind.MEASURE, name, target.name) for name in ("missed", "varied"))
        yield Equation(missed, total(residual * residual))
        yield Equation(varied, total((target - mean) * (target - mean)))
        # A constant target varies by rounding alone.
        shares.append(missed / when(above(varied, 1e-26 * ROWS * mean * mean), varied, 0))
        misses.append(call("sqrt", missed / ROWS))
        spreads.append(call("sqrt", varied / ROWS))
    yield Equation(R2.symbol, 1 - _mean(shares))
    yield Equation(R2.baseline, 1 - _mean([spread / spread for spread in spreads]))
    yield Equation(RMSE.symbol, _mean(misses))
    yield Equation(RMSE.baseline, _mean(spreads))


def of_classes(model: Model, link: Link) -> Iterator[Equation]:
    actual, chances = link.shares(model.targets), link.shares(model.predictions)
    yield Equation(ACTUAL_CLASS, link.likeliest(actual))
    if len(chances) == 2:
        yield Equation(PREDICTED_CLASS, when(above(chances[1], THRESHOLD), 2, 1))
    else:
        yield Equation(PREDICTED_CLASS, link.likeliest(link.scores(model.scores)))
    yield Equation(
        RIGHT_CHANCE, add(*(share * chance for share, chance in zip(actual, chances, strict=True)))
    )
    counts = [total(equal(ACTUAL_CLASS, number)) for number in range(1, len(actual) + 1)]
    yield Equation(RIGHT_ROWS, if_error(total(equal(ACTUAL_CLASS, PREDICTED_CLASS)), 0))
    yield Equation(ACCURACY.symbol, RIGHT_ROWS / ROWS)
    yield Equation(ACCURACY.baseline, call("max", *counts) / ROWS)
    if len(counts) == 2:
        negatives, positives = counts
        guessed = when(above(positives, negatives), 1, 0)  # whether the commonest class is the positive one
        yield Equation(PRECISION.symbol, confusion(2, 2) / total(equal(PREDICTED_CLASS, 2)))
        yield Equation(PRECISION.baseline, guessed * positives / (guessed * ROWS))
        yield Equation(RECALL.symbol, confusion(2, 2) / positives)
        yield Equation(RECALL.baseline, guessed * positives / positives)


def _mean(values: list[Expr]) -> Expr:
    return values[0] if len(values) == 1 else div(add(*values), len(values))
