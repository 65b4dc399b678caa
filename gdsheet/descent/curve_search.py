"""A rough start for a curve that is not linear in its parameters.

From an arbitrary start, descent on a·exp(−k·x) or a Gaussian usually stalls on a plateau. So many seeded
guesses, of the sizes that the data suggests, are each improved by Levenberg and Marquardt's method. The start
is then set some way off the best of them: inside its valley, with a descent still to watch.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gdsheet.algebra.axes import ROW, axis_of
from gdsheet.algebra.derivative import derivative
from gdsheet.algebra.expression import ONE, Expr, Sym
from gdsheet.algebra.to_numpy import Array, evaluate
from gdsheet.program.model import Model
from gdsheet.program.thinning import spread_out

MOST_PARAMETERS = 12
_GUESSES, _SURVIVORS, _ROWS = 600, 40, 100


class Curve:
    """Residuals and their slopes at many points at once. `known` has the columns and fixed parameters."""

    def __init__(self, model: Model, sought: Sequence[Sym], known: Mapping[Sym, Any]) -> None:
        assert model.inlined
        rows = spread_out(len(known[ONE]), _ROWS)
        self.known = {
            symbol: value[rows] if axis_of(symbol) == ROW else value for symbol, value in known.items()
        }
        self.model, self.sought = model, sought
        self.errors = [model.inlined[p] - y for p, y in zip(model.predictions, model.targets, strict=True)]
        self.derivatives = [[derivative(error, parameter) for error in self.errors] for parameter in sought]

    def _over_rows(self, exprs: Sequence[Expr], points: Array) -> Array:
        values = self.known | dict(zip(self.sought, points.T[..., None], strict=True))
        shape = len(points), len(self.known[ONE])
        return np.hstack([np.broadcast_to(evaluate(expr, values.__getitem__), shape) for expr in exprs])

    def slopes(self, points: Array) -> Array:
        """By point, parameter and row."""
        return np.stack([self._over_rows(exprs, points) for exprs in self.derivatives], axis=1)

    def losses(self, points: Array) -> Array:
        squares = np.sum(self._over_rows(self.errors, points) ** 2, axis=1)
        return np.where(np.isfinite(squares), squares, np.inf)

    def improved(self, points: Array, rounds: int) -> Array:
        damping, losses = np.ones(len(points)), self.losses(points)
        for _ in range(rounds):
            slopes = np.nan_to_num(self.slopes(points), posinf=0, neginf=0)
            sizes = np.linalg.norm(slopes, axis=2, keepdims=True) + 1e-150
            unit = slopes / sizes
            system = unit @ unit.mT + damping[:, None, None] * np.eye(len(self.sought))
            pull = unit @ np.nan_to_num(self._over_rows(self.errors, points))[..., None]
            tried = points - (np.linalg.solve(system, pull) / sizes)[..., 0]
            better = (tried_losses := self.losses(tried)) < losses
            points, losses = np.where(better[:, None], tried, points), np.minimum(losses, tried_losses)
            damping = np.clip(damping * np.where(better, 0.2, 8), 1e-10, 1e10)
        return points

    def guesses(self, seed: int) -> Array:
        """Each parameter as a pure number, a height, a place, a width or a rate."""
        random, shape = np.random.RandomState(seed), (_GUESSES, len(self.sought))
        inputs = [self.known[symbol] for symbol in self.model.inputs] or [self.known[ONE]]
        heights = np.concatenate([self.known[target] for target in self.model.targets])
        widths = random.choice([np.std(column) or 1.0 for column in inputs], shape)
        factors = 10 ** random.uniform(-1, 1.2, shape) * random.choice([1, 1, 1, -1], shape)
        kinds = [
            factors,
            random.choice(heights, shape),
            random.choice(np.concatenate(inputs), shape),
            factors * widths,
            factors / widths,
        ]
        return np.choose(random.randint(len(kinds), size=shape), kinds)


def rough_start(curve: Curve, seed: int) -> dict[Sym, float] | None:
    """None if the curve is undefined at every guess."""
    with np.errstate(all="ignore"):
        points = curve.improved(curve.guesses(seed), 12)
        points = curve.improved(points[np.argsort(curve.losses(points), kind="stable")[:_SURVIVORS]], 60)
        losses = curve.losses(points)
        if not np.isfinite(losses.min()):
            return None
        targets = np.array([curve.known[target] for target in curve.model.targets])
        spread = np.sum((targets.T - targets.mean(axis=1)) ** 2)
        # Of equally good answers, such as a sine's phases, the plainest.
        ties = points[losses <= losses.min() * 1.001 + 1e-12 * spread]
        best = min(
            ties, key=lambda point: (np.abs(np.log1p(np.abs(point))).sum().round(2), np.sum(point < 0))
        )
        for share, digits in ((0.7, 1), (0.85, 2), (0.95, 2), (0.99, 3), (0.999, 4), (1, 6)):
            start = np.array([[float(f"{value * share:.{digits}g}") for value in best]])
            if curve.losses(start)[0] <= losses.min() + 0.4 * spread:
                break
    return dict(zip(curve.sought, start[0].tolist(), strict=True))
