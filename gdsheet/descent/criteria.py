"""What `converged` and `diverged` mean, as expressions that both the run and the workbook's verdict use.

A test passes where its `error` is at most its `allowed`.
"""

from typing import NamedTuple

from gdsheet.algebra.expression import Expr, call
from gdsheet.algebra.simplify import add


class Test(NamedTuple):
    error: Expr
    allowed: Expr


def near_exact(found: Expr, exact: Expr, input_rms: Expr, target_rms: Expr) -> Test:
    """Within 0.1%, or wrong by so little that predictions move by under 1e-9 of the target's RMS."""
    allowed = call("max", 0.001 * call("abs", exact) * input_rms, 1e-9 * target_rms)
    return Test(call("abs", found - exact) * input_rms, allowed)


def same_predictions(loss: Expr, exact_loss: Expr, spread_loss: Expr, size_loss: Expr) -> Test:
    """Within 0.1% of the target's SD. Predicting its mean gives `spread_loss`, and 0 gives `size_loss`."""
    return Test(loss - exact_loss, 1e-6 * spread_loss + 1e-18 * size_loss)


def pulls_cancel(total: Expr, total_of_sizes: Expr) -> Test:
    """The rows' terms of a gradient cancel to a millionth of their combined size."""
    return Test(call("abs", total), 1e-6 * total_of_sizes)


def perfect_fit(loss: Expr, spread_loss: Expr, size_loss: Expr) -> Test:
    """Residuals of a millionth of the target's SD. They shrink together, so they need not ever cancel."""
    return Test(loss, 1e-12 * spread_loss + 1e-24 * size_loss)


def no_worse(final_loss: Expr, first_loss: Expr) -> Test:
    """The loss ends no higher than it began, rounding aside."""
    return Test(final_loss, 1.000000001 * first_loss)


def beats_a_constant(loss: Expr, constant_loss: Expr) -> Test:
    """The gradient also vanishes on a plateau, where a model has learnt nothing."""
    return Test(loss, 0.99 * constant_loss)


def has_a_say(value: Expr, total_of_sizes: Expr, total_loss: Expr) -> Test:
    """Doubling the parameter would change some row's loss, to first order."""
    return Test(1e-9 * total_loss, call("abs", value) * total_of_sizes)


def entropy(*shares: Expr) -> Expr:
    """A classifier's loss if it always predicts the classes' shares."""
    return -add(*(share * call("ln", share + 1e-300) for share in shares))
