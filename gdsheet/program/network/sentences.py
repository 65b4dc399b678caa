"""The loss and the measures of a language model: means over every word that is predicted."""

from collections.abc import Iterator

from msgspec.structs import replace

from gdsheet.algebra.arrays import Tensor, first, packed, summed
from gdsheet.algebra.axes import total
from gdsheet.algebra.expression import Equation, Expr, Kind, Sym, call
from gdsheet.algebra.logic import equal, if_error
from gdsheet.algebra.simplify import add
from gdsheet.methods.losses import Loss
from gdsheet.program.links import Link
from gdsheet.program.measures import ACCURACY, CONSTANT_LOSS, RIGHT_ROWS
from gdsheet.program.network.model import LayeredModel
from gdsheet.program.network.stacking import padded
from gdsheet.program.recipe import ROW_LOSS, ROWS, Recipe

RIGHT_WORDS = Sym(Kind.ROW_MEASURE, "right_words")


class _NextWord(Link):
    """Its softmax is among the arrays, so it has no plain equations."""

    name = "next_word"


NEXT_WORD = _NextWord()


class Sentences:
    """The arrays of one sentence that its head works with."""

    def __init__(self, model: LayeredModel) -> None:
        self.model, self.scores = model, model.network.output
        self.top, self.total, self.chances = (s for s, _ in model.head if isinstance(s, Tensor))
        self.position, self.word = self.scores.axes
        each = Tensor(Kind.VALUE, axes=(self.position,), down=(self.position,))
        self.counted = replace(each, name="c", owner="counted")
        self.actual = replace(each, name="y", owner="next_word", numbers=self.word)
        self.likeliest = replace(each, name="ŷ", owner="likeliest", numbers=self.word)
        self.losses = replace(each, kind=Kind.LOGARITHM, name="ℓ", owner="word_loss")
        self.residuals = replace(self.scores, kind=Kind.RESIDUAL, name="R", owner="residuals")

    def errors(self) -> Iterator[Equation]:
        counted, actual = self.counted.item, self.actual.item
        yield Equation(self.actual, packed(map(padded, self.model.next_words)))
        yield Equation(self.counted, packed(call("positive", word) for word in self.model.next_words))
        yield Equation(self.residuals, counted * (self.chances.item - equal(actual, self.word + 1)))
        # −ln of the right word's probability, from the scores, since a probability can round to 0.
        surprise = self.top.item + call("ln", self.total.item) - self.scores[self.position, actual - 1]
        yield Equation(self.losses, counted * surprise)

    @property
    def choice(self) -> Equation:
        return Equation(self.likeliest, first(self.scores.item, self.top.item, self.word))

    @property
    def right(self) -> Expr:
        """How many of a sentence's words are predicted rightly."""
        return summed(self.counted.item * equal(self.likeliest.item, self.actual.item), self.position)


def head(model: LayeredModel, loss: Loss) -> tuple[Recipe, Expr]:
    """Through softmax and its own loss, the chain rule cancels to prediction − actual here too."""
    each = Sentences(model)
    row_loss = Equation(ROW_LOSS, summed(each.losses.item, each.position))
    fit = loss.objective(total(ROW_LOSS), ROWS)
    recipe = Recipe(model, NEXT_WORD, list(each.errors()), row_loss, [], [], {}, fit, 1.0, [])
    return recipe, each.residuals.item


def measures(model: LayeredModel) -> Iterator[Equation]:
    """How many words are right, and the loss of ignoring what came before."""
    each = Sentences(model)
    shares = [Sym(Kind.MEASURE, "word_share", word) for word in each.word.labels]
    for number, share in enumerate(shares, 1):
        yield Equation(share, total(add(*(1 * equal(word, number) for word in model.next_words))) / ROWS)
    yield Equation(CONSTANT_LOSS, -add(*(share * call("ln", share + 1e-300) for share in shares)))
    yield each.choice
    yield Equation(RIGHT_WORDS, each.right)
    yield Equation(RIGHT_ROWS, if_error(total(RIGHT_WORDS), 0))
    yield Equation(ACCURACY.symbol, RIGHT_ROWS / ROWS)
    yield Equation(ACCURACY.baseline, call("max", *shares))
