"""How good a fit is, as equations over any set of rows. A new measure is one entry in a table below."""

from collections.abc import Callable, Iterator

from msgspec import Struct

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
_COMMONEST = Sym(Kind.MEASURE, "commonest_class")
RIGHT_ROWS = Sym(Kind.MEASURE, "right_rows")
CONSTANT_LOSS = Sym(Kind.MEASURE, "constant_loss")


class Measure(Struct, frozen=True):
    """It is an error where it has no value, as R² has none for a single row."""

    name: str  # in the JSON and the catalogues
    cell: str  # its defined name
    of: Callable[[Sym, Expr], Expr]
    is_share: bool = False

    @property
    def symbol(self) -> Sym:
        return Sym(Kind.MEASURE, self.name)

    @property
    def baseline(self) -> Sym:
        """The same for a model that ignores its inputs: it gives these rows' mean or commonest class."""
        return Sym(Kind.MEASURE, self.name, "baseline")


def _r_squared(target: Sym, residual: Expr) -> Expr:
    mean, varied = target_mean(target), _varied(target)
    # A constant target varies by rounding alone.
    return 1 - total(residual * residual) / when(above(varied, 1e-26 * ROWS * mean * mean), varied, 0)


def _right(actual: Sym, predicted: Expr) -> Expr:
    return if_error(total(equal(actual, predicted)), 0)


# These take a target and its residual. Several targets are averaged, as in scikit-learn.
OF_NUMBERS = (
    Measure("r2", "r_squared", _r_squared),
    Measure("rmse", "rmse", lambda _, r: call("sqrt", total(r * r) / ROWS)),
)
# These take the actual class and the predicted one.
ACCURACY = Measure("accuracy", "accuracy", lambda a, p: _right(a, p) / ROWS, is_share=True)
OF_CLASSES = (ACCURACY,)
OF_TWO_CLASSES = (
    *OF_CLASSES,
    Measure("precision", "precision", lambda _, p: confusion(2, 2, p) / total(equal(p, 2)), is_share=True),
    Measure("recall", "recall", lambda a, p: confusion(2, 2, p) / total(equal(a, 2)), is_share=True),
)
MEASURES = (*OF_NUMBERS, *OF_TWO_CLASSES)


def suited_to(classes: int) -> tuple[Measure, ...]:
    return OF_NUMBERS if not classes else OF_TWO_CLASSES if classes == 2 else OF_CLASSES


def _varied(target: Sym) -> Sym:
    return Sym(Kind.MEASURE, "varied", target.name)


def target_mean(target: Sym) -> Sym:
    return Sym(Kind.MEASURE, "target_mean", target.name)


def confusion(actual: int, predicted: int, said: Expr = PREDICTED_CLASS) -> Expr:
    """How many rows of one class are put into another."""
    return total(equal(ACTUAL_CLASS, actual) * equal(said, predicted))


def baseline(recipe: Recipe) -> Iterator[Equation]:
    """The loss of ignoring the inputs, and always predicting each target's mean."""
    means = [target_mean(target) for target in recipe.model.targets]
    for mean, target in zip(means, recipe.model.targets, strict=True):
        yield Equation(mean, total(target) / ROWS)
    yield Equation(CONSTANT_LOSS, recipe.loss_if_predicting(means))


def of_numbers(recipe: Recipe) -> Iterator[Equation]:
    targets = recipe.model.targets
    residuals: list[Expr] = [residual for residual, _ in recipe.residuals]
    of_the_mean = [target_mean(target) - target for target in targets]
    for target, residual in zip(targets, of_the_mean, strict=True):
        yield Equation(_varied(target), total(residual * residual))
    for measure in OF_NUMBERS:
        for symbol, misses in ((measure.symbol, residuals), (measure.baseline, of_the_mean)):
            yield Equation(symbol, _mean(list(map(measure.of, targets, misses))))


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
    counts = {Sym(Kind.MEASURE, "class_rows", str(number)): number for number in range(1, len(actual) + 1)}
    yield from (Equation(count, total(equal(ACTUAL_CLASS, number))) for count, number in counts.items())
    yield Equation(_COMMONEST, link.likeliest(list(counts)))
    yield Equation(RIGHT_ROWS, _right(ACTUAL_CLASS, PREDICTED_CLASS))
    for measure in suited_to(len(actual)):
        yield Equation(measure.symbol, measure.of(ACTUAL_CLASS, PREDICTED_CLASS))
        yield Equation(measure.baseline, measure.of(ACTUAL_CLASS, _COMMONEST))


def _mean(values: list[Expr]) -> Expr:
    return values[0] if len(values) == 1 else div(add(*values), len(values))
