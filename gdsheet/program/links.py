"""Links: how outputs become probabilities, with the loss and the rule for classes that go with that."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from gdsheet.algebra.expression import ZERO, Equation, Expr, Kind, Operand, Sym, call
from gdsheet.algebra.logic import above, at_most, cases, if_error
from gdsheet.algebra.simplify import add
from gdsheet.algebra.to_numpy import Array
from gdsheet.program.model import SHIFT, SOFTMAX_TOTAL, Model


class Logarithm(Struct, frozen=True):
    """ln(probability), worked out from the scores, since a probability can round to 0."""

    symbol: Sym
    actual: Expr  # 1 in the rows of this class
    probability: Expr
    from_scores: Expr


class Link:
    """No link: the loss is one of the residual. A lone sigmoid can still sort rows into two classes."""

    name = "residual"
    can_overflow = False  # whether its loss over whole columns fails where a probability is below 1e-308

    def outputs(self, model: Model) -> list[Sym]:
        """Where the chain rule starts."""
        return model.predictions

    def logarithms(self, model: Model) -> list[Logarithm]:
        return []

    def over_ranges(self, model: Model) -> list[Equation]:
        """Forms of the predictions and the row's loss that suit a spreadsheet's whole columns."""
        return []

    def normaliser(self, model: Model) -> Expr | None:
        """A row's loss is this less Σ actual × score. It takes few operations, but may overflow."""
        return None

    def shares(self, outputs: Sequence[Expr]) -> list[Expr]:
        """Each class's probability from the predictions, or its 1 or 0 from the actual values."""
        return [1 - outputs[0], outputs[0]]

    def scores(self, outputs: Sequence[Expr]) -> list[Expr]:
        """Each class's score."""
        return [ZERO, outputs[0]]

    def contests(self, design: Array, actual: Array) -> tuple[Array, Array, Array]:
        """For each row's class against each rival: its advantage per parameter, its head start, its weight.

        `design` is a `Design.matrix`, and `actual` has a line per output.
        """
        actual = actual.ravel()
        signed = np.column_stack([design[:, :-1], actual - design[:, -1]])
        both = np.vstack([signed[actual > 0], -signed[actual < 1]])
        return both[:, :-1], both[:, -1], np.concatenate([actual[actual > 0], 1 - actual[actual < 1]])

    def likeliest(self, values: Sequence[Expr]) -> Expr:
        """The number, from 1, of the class with the greatest value. A tie goes to the first."""
        if len(values) == 2:
            return cases([(above(values[1], values[0]), 2)], 1)
        tests = [at_most(call("max", *values[place + 1 :]), value) for place, value in enumerate(values[:-1])]
        return cases(zip(tests, range(1, len(values)), strict=True), len(values))


class Sigmoid(Link):
    name = "sigmoid"

    def outputs(self, model: Model) -> list[Sym]:
        return model.scores

    def logarithms(self, model: Model) -> list[Logarithm]:
        found = []
        for chance, score, actual in zip(model.predictions, model.scores, model.targets, strict=True):
            yes, no = (Sym(Kind.LOGARITHM, chance.name, answer) for answer in ("yes", "no"))
            found.append(Logarithm(yes, actual, chance, call("min", score, 0) - _softened(score)))
            found.append(Logarithm(no, 1 - actual, 1 - chance, yes - score))
        return found

    def over_ranges(self, model: Model) -> list[Equation]:
        pairs = zip(model.scores, model.targets, strict=True)
        losses = [
            (0.5 - actual) * score + call("abs", score) / 2 + _softened(score) for score, actual in pairs
        ]
        return [Equation(Sym(Kind.ROW_LOSS), add(*losses))]

    def normaliser(self, model: Model) -> Expr:
        return add(*(_log_of_total(1, call("exp", score)) for score in model.scores))


class Softmax(Link):
    name = "softmax"
    can_overflow = True

    def outputs(self, model: Model) -> list[Sym]:
        return model.scores

    def logarithms(self, model: Model) -> list[Logarithm]:
        return [
            Logarithm(
                Sym(Kind.LOGARITHM, chance.name), actual, chance, score - SHIFT - call("ln", SOFTMAX_TOTAL)
            )
            for chance, score, actual in zip(model.predictions, model.scores, model.targets, strict=True)
        ]

    def over_ranges(self, model: Model) -> list[Equation]:
        # Over whole columns there is no top score of each row, so each class is measured from its own.
        equations, losses = [], []
        for chance, score, actual in zip(model.predictions, model.scores, model.targets, strict=True):
            leads = [other - score for other in model.scores if other != score]
            equations.append(Equation(chance, 1 / add(1, *(if_error(call("exp", d), 1e300) for d in leads))))
            losses.append(actual * call("ln", add(1, *(call("exp", actual * lead) for lead in leads))))
        return [*equations, Equation(Sym(Kind.ROW_LOSS), add(*losses))]

    def normaliser(self, model: Model) -> Expr:
        return _log_of_total(*(call("exp", score) for score in model.scores))

    def contests(self, design: Array, actual: Array) -> tuple[Array, Array, Array]:
        inputs = design[:, :-1].reshape(*actual.shape, -1)
        advantages = (inputs[actual.argmax(axis=0), np.arange(actual.shape[1])] - inputs)[actual == 0]
        return advantages, np.zeros(len(advantages)), np.ones(len(advantages))

    def shares(self, outputs: Sequence[Expr]) -> list[Expr]:
        return list(outputs)

    def scores(self, outputs: Sequence[Expr]) -> list[Expr]:
        return list(outputs)


def _log_of_total(*terms: Operand) -> Expr:
    """Through the reciprocal, an overflow is an error even in a program that has infinity."""
    return -call("ln", 1 / add(*terms))


def _softened(score: Expr) -> Expr:
    return call("ln", 1 + call("exp", -call("abs", score)))


LINKS = {None: Link(), "sigmoid": Sigmoid(), "softmax": Softmax()}
