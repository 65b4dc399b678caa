"""The best fit of a curve that is not linear in its parameters, and a start on the way to it.

From an arbitrary start, descent on a·exp(−k·x) or a Gaussian usually stalls on a plateau. So many seeded
guesses, of the sizes that the data suggests, are each improved by Levenberg and Marquardt's method.
Parameters that only scale a term are never guessed: least squares gives them, even if that is 1e-59.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from gdsheet.algebra.axes import ROW, axis_of
from gdsheet.algebra.derivative import derivative
from gdsheet.algebra.expression import ONE, Sym
from gdsheet.algebra.to_numpy import Array, Numbers, Prepared, prepared
from gdsheet.program.model import Model
from gdsheet.program.thinning import spread_out

_GUESSES, _SURVIVORS, _ROWS = 400, 40, 100


class Curve:
    """Residuals and their slopes at many points at once. `known` has the columns and fixed parameters."""

    def __init__(self, model: Model, sought: Sequence[Sym], known: Mapping[Sym, Numbers]) -> None:
        assert model.inlined
        self.model, self.sought = model, sought
        self.known = {symbol: np.asarray(value) for symbol, value in known.items()}
        errors = [model.inlined[p] - y for p, y in zip(model.predictions, model.targets, strict=True)]
        self._errors = list(map(prepared, errors))
        self._slopes = [[prepared(derivative(error, parameter)) for error in errors] for parameter in sought]
        linear: list[Sym] = []
        for parameter in sought:
            if model.is_linear(model.predictions, [*linear, parameter]):
                linear.append(parameter)
        self._is_linear = np.array([parameter in linear for parameter in sought])

    def with_columns(self, columns: Mapping[Sym, Array]) -> "Curve":
        return Curve(self.model, self.sought, {**self.known, **columns})

    @property
    def columns(self) -> dict[Sym, Array]:
        return {symbol: values for symbol, values in self.known.items() if axis_of(symbol) == ROW}

    @property
    def thinned(self) -> "Curve":
        rows = spread_out(len(self.known[ONE]), _ROWS)
        return self.with_columns({symbol: values[rows] for symbol, values in self.columns.items()})

    @property
    def filled_in(self) -> "Curve":
        """With unevenly spaced points on the lines that join the rows. A sine's aliases miss those."""
        order = np.argsort(self.known[(self.model.inputs or [ONE])[0]], kind="stable")
        places = np.sort(
            [*range(len(order)), *(row + row**1.5 * 0.618 % 1 for row in range(1, len(order) - 1))]
        )
        return self.with_columns(
            {s: np.interp(places, np.arange(len(order)), values[order]) for s, values in self.columns.items()}
        )

    @property
    def spread(self) -> float:
        """The sum of squares that each target's mean leaves, or that 0 leaves if none varies."""
        targets = np.array([self.known[y] for y in self.model.targets])
        varying = targets - targets.mean(axis=1, keepdims=True) if np.ptp(targets, axis=1).any() else targets
        return float(np.sum(varying**2)) or 1.0

    def _over_rows(self, functions: Sequence[Prepared], points: Array) -> Array:
        values = self.known | dict(zip(self.sought, points.T[..., None], strict=True))
        shape = len(points), len(self.known[ONE])
        return np.hstack([np.broadcast_to(function(values), shape) for function in functions])

    def residuals(self, points: Array) -> Array:
        return self._over_rows(self._errors, points)

    def slopes(self, points: Array, which: Sequence[int] | None = None) -> Array:
        """By point, parameter and row."""
        chosen = range(len(self.sought)) if which is None else which
        return np.stack([self._over_rows(self._slopes[index], points) for index in chosen], axis=1)

    def losses(self, points: Array) -> Array:
        squares = np.sum(self.residuals(points) ** 2, axis=1)
        return np.where(np.isfinite(squares), squares, np.inf)

    def usable_losses(self, points: Array) -> Array:
        """Infinite where a fit hangs on huge numbers or on the seventh digit: no descent could find that."""
        losses = self.losses(points)
        nudged = [points * (1 - 1e-7 * only) for only in np.eye(points.shape[1])]
        is_steady = np.max(list(map(self.losses, nudged)), axis=0) <= losses + 0.01 * self.spread
        return np.where(is_steady & (np.abs(points).max(axis=1) < 1e140), losses, np.inf)

    def fitted(self, points: Array) -> Array:
        """With the best values of the linear parameters, given the others."""
        linear = np.flatnonzero(self._is_linear).tolist()
        points = np.where(self._is_linear, 0.0, points)
        if linear:
            slopes = self.slopes(points, linear)
            for _ in range(2):  # a second pass removes what rounding left of the first
                points[:, linear] -= _solved(slopes, self.residuals(points), np.zeros((1, 1)))
        return points

    def improved(self, points: Array, rounds: int) -> Array:
        damping, losses = np.ones(len(points)), self.losses(points)
        for _ in range(rounds):
            brakes = damping[:, None] * ~self._is_linear
            moved = points - _solved(self.slopes(points), self.residuals(points), brakes)
            tried = self.fitted(moved)
            better = (tried_losses := self.losses(tried)) < losses
            points, losses = np.where(better[:, None], tried, points), np.minimum(losses, tried_losses)
            damping = np.clip(damping * np.where(better, 0.2, 8), 1e-14, 1e10)
            if damping.min() > 1e6:
                break
        return points

    def guesses(self, random: "np.random.RandomState") -> Array:
        """Each parameter as a pure number, a height, a place, a width or a rate."""
        shape = _GUESSES, len(self.sought)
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
            factors / widths ** random.randint(1, 4, shape) / 10,
        ]
        return np.choose(random.randint(len(kinds), size=shape), kinds)


def _solved(slopes: Array, residuals: Array, brakes: Array) -> Array:
    """The changes that best cancel the residuals, to first order. A brake holds its parameter back."""
    slopes = np.nan_to_num(slopes, posinf=0, neginf=0)
    sizes = np.abs(slopes).max(axis=2, keepdims=True) + 1e-300
    sizes *= np.linalg.norm(slopes / sizes, axis=2, keepdims=True) + 1e-8
    unit = slopes / sizes
    system = unit @ unit.mT + (brakes + 1e-14)[..., None] * np.eye(slopes.shape[1])
    pull = unit @ np.nan_to_num(residuals, posinf=0, neginf=0)[..., None]
    changes: Array = (np.linalg.solve(system, pull) / sizes)[..., 0]
    return changes


def search(curve: Curve, seed: int) -> Array | None:
    """The best point found. None if the curve is undefined at every guess."""
    few, random = curve.thinned, np.random.RandomState(seed)
    with np.errstate(all="ignore"):
        points = _fittest(few, _fittest(few, few.guesses(random), 8), 20)
        # A fit may have found one peak of two, so a few parameters of the best are guessed again.
        fresh = few.guesses(random)
        mixed = np.where(random.rand(*fresh.shape) < 0.3, fresh, points[random.randint(5, size=len(fresh))])
        calm = _fittest(few.filled_in.thinned, np.vstack([mixed, fresh])[::2], 8)[:10]
        points = np.vstack([_fittest(few, np.vstack([points, _fittest(few, mixed, 8)]), 0), few.fitted(calm)])
        points = few.improved(points, 40)
        losses = few.usable_losses(points)
        if not np.isfinite(losses.min()):
            return None
        return polished(curve, _plainest(few, points[losses <= losses.min() * 1.001 + 1e-20 * few.spread]))


def _fittest(curve: Curve, points: Array, rounds: int) -> Array:
    points = curve.improved(curve.fitted(points), rounds)
    return points[np.argsort(curve.usable_losses(points), kind="stable")[:_SURVIVORS]]


def polished(curve: Curve, point: Array) -> Array:
    with np.errstate(all="ignore"):
        best: Array = curve.improved(point[None], 200)
        return best[0] if np.isfinite(curve.usable_losses(best)[0]) else point


def _plainest(curve: Curve, ties: Array) -> Array:
    """Of equally good answers, such as a sine's aliases, the calmest between rows, then the smallest."""
    wiggles = curve.filled_in.losses(ties)
    calm = ties[wiggles <= 1.05 * wiggles.min() + 1e-9 * curve.spread]
    plainest: Array = min(calm, key=lambda point: (np.log1p(np.abs(point)).sum().round(2), np.sum(point < 0)))
    return plainest


def rough_start(curve: Curve, best: Array) -> dict[Sym, float]:
    """Some way off the best point: inside its valley, with a descent still to watch."""
    with np.errstate(all="ignore"):
        bearable = curve.losses(best[None])[0] + 0.4 * curve.spread
        for share, digits in (
            (0.7, 1),
            (0.85, 2),
            (0.95, 2),
            (0.99, 3),
            (0.999, 4),
            (0.99999, 6),
            (1 - 1e-7, 9),
        ):
            start = np.array([[float(f"{value * share:.{digits}g}") for value in best]])
            if curve.losses(start)[0] <= bearable:
                break
    return dict(zip(curve.sought, start[0].tolist(), strict=True))
