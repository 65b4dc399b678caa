"""Choosing the learning rate and the number of steps."""

import math
from collections.abc import Iterator

import numpy as np

from gdsheet.algebra.expression import Kind, Sym
from gdsheet.descent.engine import Descent, Engine
from gdsheet.descent.judge import Judge, Status
from gdsheet.descent.recipe import LOSS
from gdsheet.descent.rounding import round_down

STEP_COUNTS = (
    20,
    30,
    40,
    50,
    60,
    80,
    100,
    150,
    200,
    300,
    400,
    500,
    600,
    800,
    1000,
    1500,
    2000,
    3000,
    4000,
    5000,
)
SPARE = 1.3  # so that a slightly smaller rate still converges
BATCH_EPOCHS = 50  # mini-batches never settle exactly, so they get a fixed allowance


def candidate_rates(engine: Engine, judge: Judge, most_steps: int) -> Iterator[float]:
    """The best rate, then ever smaller ones in case it diverges in the end."""
    if engine.optimizer.state or judge.curvatures is None or engine.problem.batched:
        rate = _by_trial(engine, judge, most_steps)
    else:
        rate = _by_curvature(judge.curvatures[0], judge.curvatures[-1])
    for _ in range(12):
        yield rate
        rate = round_down(0.9 * rate)


def _by_curvature(steepest: float, flattest: float) -> float:
    """A gentle rate if that is quick enough, as its path is easier to follow; else one near the limit."""
    gentle = round_down(0.7 / steepest)
    for rate in (gentle, round_down(1 / steepest, range(1, 10))):
        if rate * flattest > 0.04:
            return rate
    return round_down(1.9 / (steepest + flattest), (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9))


def _by_trial(engine: Engine, judge: Judge, most_steps: int) -> float:
    problem = engine.problem
    values = problem.work_out(problem.start_point, gradient=True)
    gradient = np.array([values[Sym(Kind.GRADIENT, parameter.name)] for parameter in problem.free])
    # The rate at which one step along the tangent would reach a loss of 0: a scale to search around.
    with np.errstate(all="ignore"):
        reach = values[LOSS] / (gradient @ gradient if engine.optimizer.stability else np.abs(gradient).sum())
    rate = round_down(50 * reach if 1e-280 < reach < 1e280 else 1)
    if limit := judge.stable_rate(engine.optimizer):
        rate = round_down(0.9 * limit)
    work = len(problem.free) * (problem.batch_size + 2000)
    steps = min(most_steps, max(20, min(300, int(2e7 / work))))
    checks = np.linspace(steps // 2, steps, 4).astype(int)
    scores: dict[float, tuple[float, float]] = {}
    for _ in range(24):
        history = engine.start(rate, steps).until(steps)
        late = max((judge.loss_at(point) for point in history.of(problem.free)[checks]), key=_nan_last)
        if late <= judge.first_loss and not _is_erratic(engine, history[LOSS]):
            floor = judge.exact_loss if judge.exact is not None else 0.0
            # Rates that all reach the bottom tie on the first number, and the quicker one wins.
            scores[rate] = (round((late - floor) / (judge.first_loss or 1), 11), float(history[LOSS].mean()))
            if sum(other < min(scores, key=scores.__getitem__) for other in scores) >= 3:
                break
        rate = round_down(0.9 * rate)
    return min(scores, key=scores.__getitem__) if scores else rate


def _nan_last(loss: float) -> float:
    return math.inf if math.isnan(loss) else loss


def _is_erratic(engine: Engine, losses: np.ndarray) -> bool:
    """A rate that throws the loss up teaches the wrong thing, even if it lands well by luck."""
    if engine.problem.batched:
        return False
    if engine.optimizer.state or engine.problem.is_network:
        return bool(losses.max() > 2 * losses[0])
    return bool(np.any(np.diff(losses) > 1e-9 * losses[0]))


def step_count(descent: Descent, judge: Judge, most_steps: int) -> int:
    """A round count that converges with some to spare, or that shows clearly that it will not."""
    problem = judge.problem
    if problem.batched:
        epochs = max(1, min(BATCH_EPOCHS, most_steps // problem.steps_per_epoch))
        return min(most_steps, epochs * problem.steps_per_epoch)
    counts = [count for count in STEP_COUNTS if count < most_steps] + [most_steps]
    enough = None
    for count in counts:
        point = descent.until(count).of(problem.free)[-1]
        status = judge.status(point)
        loss = judge.loss_at(point)
        if status == Status.DIVERGED and (count >= 100 or not loss < 100 * judge.first_loss):
            return count
        if status == Status.CONVERGED:
            enough = enough or count
            if count >= SPARE * enough:
                return count
        elif (
            judge.separable(point)
            and judge.accuracy(point) == 1
            and (loss < 0.02 * judge.first_loss or count >= 1000)
        ):
            return count
    return most_steps
