"""The best fit that can be found for a curve, to stand beside the descent as `exact`."""

import numpy as np

from gdsheet.algebra.to_numpy import Array
from gdsheet.descent.optimum.curve_search import Curve, polished, search
from gdsheet.program.problem import Problem


def best_fit(problem: Problem, last_step: Array) -> Array | None:
    """In the units descended in. Of equally good answers, the one that the descent is heading for."""
    if not (problem.is_searchable and problem.has_squared_loss) or problem.recipe.penalised:
        return None
    curve = Curve(problem.model, problem.free, problem.known())
    searched = search(curve, problem.settings.seed) if problem.searched is None else problem.searched
    candidates = [polished(curve, point) for point in (last_step, searched) if point is not None]
    with np.errstate(all="ignore"):
        losses = curve.losses(np.array(candidates))
    best = int(np.argmax(losses <= losses.min() * (1 + 1e-9) + 1e-26 * curve.spread))
    return candidates[best] if np.isfinite(losses[best]) else None
