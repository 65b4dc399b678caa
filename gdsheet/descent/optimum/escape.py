"""A classifier's optimum by Newton's method or, where it has none, the direction in which it flees."""

import numpy as np

from gdsheet.algebra.to_numpy import Array
from gdsheet.program.problem import Problem
from gdsheet.program.thinning import spread_out

_ROUNDS = 60
_SAMPLED, _SAMPLES = 2_000_000, 8  # the numbers in a sample's contests, and how often it may grow


def search(advantages: Array, offsets: Array, weights: Array) -> tuple[Array | None, Array | None]:
    """Minimises Σ weight × ln(1 + exp(−margin)), where the margins are advantages @ point + offsets.

    Gives the optimum, or else a direction that lowers no margin and raises some. At most one is known.
    """
    sizes = np.linalg.norm(advantages, axis=0) + 1e-300
    basis, stretches, turn = np.linalg.svd(advantages / sizes, full_matrices=False)
    kept = stretches > 1e-9 * stretches[0]
    basis, back = basis[:, kept], (turn[kept] / stretches[kept, None] / sizes).T
    point = np.zeros(basis.shape[1])

    def loss(at: Array) -> float:
        return float(weights @ np.logaddexp(0, -(basis @ at + offsets)))

    for _ in range(_ROUNDS if kept.any() else 0):
        wrong = np.exp(-np.logaddexp(0, basis @ point + offsets))
        curvature = (basis.T * (weights * wrong * (1 - wrong))) @ basis
        step = np.linalg.lstsq(curvature, basis.T @ (weights * wrong), rcond=1e-15)[0]
        gains = basis @ step
        if np.abs(gains).max() < 1e-10:
            return back @ (point + step), None
        if (direction := _cleaned(basis, step, gains)) is not None:
            return None, back @ direction
        while loss(point + step) > loss(point) * (1 + 1e-12):
            step /= 2
        point += step
        if (basis @ point).min() > 0:
            return None, back @ point
    return None, None


def among_classes(problem: Problem) -> Array | None:
    """A softmax's escape. All its contests may fill gigabytes, so it is sought on a sample of the rows.

    Rows that the direction harms join the sample. If the sample has no escape, nor has the table.
    """
    design, model, known = problem.design, problem.model, problem.known()
    assert design
    actual = np.array([known[target] for target in model.targets])
    count = max(300, _SAMPLED // (len(actual) * len(problem.free)))
    # Each column's greatest value brings in the rare labels.
    rows = np.union1d(spread_out(problem.rows, count), [known[symbol].argmax() for symbol in problem.columns])

    def scores(point: Array) -> Array:
        values = problem.work_out(point)
        return np.array([np.broadcast_to(values[score], problem.rows) for score in model.scores])

    for _ in range(_SAMPLES):
        _, direction = search(*problem.link.contests(design.matrix(problem.known(rows)), actual[:, rows]))
        if direction is None or len(rows) == problem.rows:
            return direction
        gains = scores(direction) - scores(0 * direction)
        harm = gains.max(axis=0) - (gains * actual).sum(axis=0)
        harmed = np.setdiff1d(np.flatnonzero(harm > 1e-9 * np.abs(gains).max()), rows)
        if not len(harmed):
            return direction
        rows = np.union1d(rows, harmed[spread_out(len(harmed), count)])
    return None


def penalised(advantages: Array, offsets: Array, weights: Array, stiffness: Array) -> Array | None:
    """The same sum's optimum once ½ Σ stiffness × point² is added."""
    point = np.zeros(advantages.shape[1])

    def loss(at: Array) -> float:
        return float(weights @ np.logaddexp(0, -(advantages @ at + offsets)) + stiffness @ at**2 / 2)

    for _ in range(2 * _ROUNDS):
        wrong = np.exp(-np.logaddexp(0, advantages @ point + offsets))
        curvature = (advantages.T * (weights * wrong * (1 - wrong))) @ advantages + np.diag(stiffness)
        sizes = np.sqrt(np.diag(curvature)) + 1e-150
        pull = advantages.T @ (weights * wrong) - stiffness * point
        step = np.linalg.lstsq(curvature / sizes / sizes[:, None], pull / sizes, rcond=1e-15)[0] / sizes
        if np.abs(advantages @ step).max() < 1e-10:
            return np.asarray(point + step)
        while loss(point + step) > loss(point) * (1 + 1e-12):
            step /= 2
        point += step
    return None


def _cleaned(basis: Array, step: Array, gains: Array) -> Array | None:
    """Once the rows that overlap have settled, Newton's steps move only those that lie apart."""
    overlapping = np.abs(gains) < 1e-6 * gains.max()
    if gains.max() < 0.5 or gains[~overlapping].min() < 0:
        return None
    tied = basis[overlapping]
    direction: Array = step - np.linalg.lstsq(tied, tied @ step, rcond=1e-9)[0] if len(tied) else step
    return direction if (basis @ direction).max() > 0.25 else None
