"""What the test rows show: the best step, and whether the model overfits.

The test loss is the loss of the test rows, without a penalty. Each medium gives it for the last step, and
its trail for every mark.
"""

from collections.abc import Iterator

from gdsheet.algebra.axes import at, first_at_most, least, trail
from gdsheet.algebra.expression import Equation, Expr, Kind, Sym, call, wrap
from gdsheet.algebra.logic import above, all_of, at_most, if_error, when
from gdsheet.methods.optimizers import STEP_NUMBER
from gdsheet.program.course import FINAL_MARK, LAST_MARK
from gdsheet.program.measures import CONSTANT_LOSS
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import FIT_LOSS, LOSS, ROWS

TEST_LOSS = Sym(Kind.MEASURE, "test_loss")
# Over the whole run, wherever the learner stops it.
BEST_STEP, BEST_TEST_LOSS = Sym(Kind.MEASURE, "best_step"), Sym(Kind.MEASURE, "best_test_loss")
# Before the last step.
EARLIER_STEP, _EARLIER_MARK, _EARLIER_LOSS = (
    Sym(Kind.MEASURE, name) for name in ("earlier_step", "earlier_mark", "earlier_test_loss")
)
_ROUNDING = Sym(Kind.MEASURE, "test_noise")
_MARGIN = 1.1  # less than this is within the luck of which rows were held out
_FAR_WORSE, _NARROW_MARGIN = 3, 1.05  # test rows that fare so much worse leave less room for luck


def equations() -> Iterator[Equation]:
    losses, steps = trail(TEST_LOSS), trail(STEP_NUMBER)

    def first_at(lowest: Expr) -> Expr:
        """Once a run has settled, rounding alone would decide which step is lowest."""
        return if_error(first_at_most(losses, (1 + 1e-7) * lowest + _ROUNDING), 0)

    yield Equation(_ROUNDING, 1e-12 * at(losses, 0))
    yield Equation(BEST_TEST_LOSS, least(losses, FINAL_MARK))
    yield Equation(BEST_STEP, at(steps, first_at(BEST_TEST_LOSS)))
    yield Equation(_EARLIER_LOSS, least(losses, LAST_MARK - 1))
    yield Equation(_EARLIER_MARK, first_at(_EARLIER_LOSS))
    yield Equation(EARLIER_STEP, at(steps, _EARLIER_MARK))


def overfits(problem: Problem) -> Expr:
    """The test loss has turned up while the training loss fell, and the test rows now fare worse."""
    fit = _over_test_rows(problem, FIT_LOSS)
    margin = when(above(TEST_LOSS, _FAR_WORSE * fit), _NARROW_MARGIN, _MARGIN)
    return all_of(
        above(TEST_LOSS, margin * call("max", _EARLIER_LOSS, fit) + _ROUNDING),
        above(at(trail(LOSS), _EARLIER_MARK), LOSS),
    )


def has_stopped_gaining(problem: Problem) -> Expr:
    """It beats a constant, and the last step helped the test rows far less than its own."""
    trained, tested = (at(trail(loss), LAST_MARK - 1) - loss for loss in (LOSS, TEST_LOSS))
    return all_of(
        at_most(LOSS, 0.9 * CONSTANT_LOSS), at_most(tested, 0.15 * _over_test_rows(problem, trained))
    )


def _over_test_rows(problem: Problem, loss: Expr) -> Expr:
    """A training loss, for as many rows as the test has."""
    return loss if problem.loss.averaged else loss * wrap(len(problem.dataset) - problem.rows) / ROWS
