"""How good a fit is, as equations over any set of rows."""

from collections.abc import Iterator

from gdsheet.algebra.axes import total
from gdsheet.algebra.expression import Equation, Expr, Kind, Sym
from gdsheet.algebra.logic import equal, if_error
from gdsheet.algebra.simplify import add
from gdsheet.program.links import Link
from gdsheet.program.model import Model
from gdsheet.program.recipe import ROWS, Recipe

# Classes count from 1.
ACTUAL_CLASS, PREDICTED_CLASS = (
    Sym(Kind.ROW_MEASURE, "actual_class"),
    Sym(Kind.ROW_MEASURE, "predicted_class"),
)
RIGHT_CHANCE = Sym(Kind.ROW_MEASURE, "right_chance")
RIGHT_ROWS, ACCURACY = Sym(Kind.MEASURE, "right_rows"), Sym(Kind.MEASURE, "accuracy")
CONSTANT_LOSS = Sym(Kind.MEASURE, "constant_loss")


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


def of_classes(model: Model, link: Link) -> Iterator[Equation]:
    actual, chances = link.shares(model.targets), link.shares(model.predictions)
    yield Equation(ACTUAL_CLASS, link.likeliest(actual))
    yield Equation(PREDICTED_CLASS, link.likeliest(link.scores(model.scores)))
    yield Equation(
        RIGHT_CHANCE, add(*(share * chance for share, chance in zip(actual, chances, strict=True)))
    )
    yield Equation(RIGHT_ROWS, if_error(total(equal(ACTUAL_CLASS, PREDICTED_CLASS)), 0))
    yield Equation(ACCURACY, RIGHT_ROWS / ROWS)
