"""Every loss. A new one is one entry: the recipe differentiates it."""

from collections.abc import Callable

from msgspec import Struct

from gdsheet.algebra.expression import Expr, call
from gdsheet.methods.constants import constant


class Loss(Struct, frozen=True):
    """A row's loss comes `of_residual`, or else from the score that a `link` turns into a probability."""

    name: str
    averaged: bool
    of_residual: Callable[[Expr], Expr] | None = None
    link: str | None = None
    resists_outliers: bool = False  # so that least squares is drawn beside it

    def objective(self, total: Expr, count: Expr) -> Expr:
        """What descent lowers, given the sum of the rows' losses and their number."""
        return total / count if self.averaged else total


LOSSES = {
    loss.name: loss
    for loss in (
        Loss("half-sse", averaged=False, of_residual=lambda r: 0.5 * r**2),
        Loss("sse", averaged=False, of_residual=lambda r: r**2),
        Loss("mse", averaged=True, of_residual=lambda r: r**2),
        Loss("half-mse", averaged=True, of_residual=lambda r: 0.5 * r**2),
        Loss("mae", averaged=True, of_residual=lambda r: call("abs", r), resists_outliers=True),
        Loss(
            "huber",
            averaged=True,
            of_residual=lambda r: call("huber", r, constant("huber_delta")),
            resists_outliers=True,
        ),
        Loss("log-loss", averaged=True, link="sigmoid"),
        Loss("cross-entropy", averaged=True, link="softmax"),
    )
}
