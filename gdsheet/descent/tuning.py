"""Choosing the learning rate and the number of steps."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from msgspec.structs import replace

from gdsheet.algebra.to_numpy import Array
from gdsheet.descent.engine import Engine
from gdsheet.descent.optimum.landscape import Landscape
from gdsheet.descent.optimum.terrain import landscape_of
from gdsheet.descent.plan import STEP_COUNTS, Plan, in_batches_if_needed, requested_steps
from gdsheet.descent.rounding import round_down
from gdsheet.descent.run import Run
from gdsheet.descent.scheduling import Scheduling
from gdsheet.methods.optimizers import PARAMETERS, Optimizer
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import LOSS
from gdsheet.program.verdict import Status

SPARE = 1.3  # so that a slightly smaller rate still converges
_LEARNT_ENOUGH = ("learnt", "no-optimum", "overfits")  # a deep model never converges
BATCH_EPOCHS = 50  # mini-batches never settle exactly, so they get a fixed allowance


def descend(problem: Problem, *, past_a_workbook: bool = False) -> Run:
    """The run that the settings ask for. It is the same run whatever is to be written.

    With `past_a_workbook`, a run that a workbook's size cuts short goes on, after the same steps.
    """
    problem = in_batches_if_needed(problem)
    settings, landscape = problem.settings, landscape_of(problem)
    scheduling, steps = Scheduling(settings), requested_steps(problem)
    most = steps or Plan(problem).affordable_steps
    if scheduling.needs_length and not steps:
        unscheduled = Scheduling(replace(settings, schedule=None)).optimizer(most)
        steps = run_with(landscape, unscheduled, settings.learning_rate, None, most).steps
    longest = steps or scheduling.longest(STEP_COUNTS[-1])
    optimizer, most = scheduling.optimizer(longest), min(most, longest)
    run = run_with(landscape, optimizer, settings.learning_rate, steps, most)
    # Each contender's own rate suits the workbook's length too.
    contenders = [
        run_with(landscape, scheduling.optimizer(run.steps, name), rate or settings.learning_rate, run.steps)
        for name, rate in settings.compare
    ]
    reached_bound = most < longest and run.steps > most - problem.steps_per_epoch
    cut_short = reached_bound and not steps and run.status == Status.NOT_CONVERGED
    if settings.is_layered and run.outcome.reason in _LEARNT_ENOUGH:
        cut_short = False
    if cut_short and past_a_workbook:
        longer = run_with(landscape, optimizer, run.rate, None, longest)
        if longer.steps > run.steps and longer.status != Status.DIVERGED:
            run, cut_short = longer, False
            contenders = [run_with(landscape, each.optimizer, each.rate, run.steps) for each in contenders]
    return replace(run, contenders=tuple(contenders), cut_short=cut_short)


def run_with(
    landscape: Landscape,
    optimizer: Optimizer,
    rate: float | None,
    steps: int | None,
    most_steps: int = STEP_COUNTS[-1],
) -> Run:
    """One descent. A rate or step count of None is chosen."""
    engine = Engine(landscape.problem, optimizer)
    most_steps = steps or most_steps

    def at_rate(rate: float) -> Run:
        descent = engine.start(rate, most_steps)

        def until(step: int) -> Run:
            return Run(landscape, optimizer, rate, descent.until(step))

        return until(steps) if steps else _long_enough(until, landscape.problem, most_steps)

    for candidate in [rate] if rate else _candidate_rates(engine, landscape, most_steps):
        run = at_rate(candidate)
        if rate or run.status != Status.DIVERGED:
            break
    return run


def _candidate_rates(engine: Engine, landscape: Landscape, most_steps: int) -> Iterator[float]:
    """The best rate, then ever smaller ones in case it diverges in the end."""
    if not engine.optimizer.is_plain or landscape.curvatures is None or engine.problem.batched:
        rate = _by_trial(engine, landscape, most_steps)
    else:
        rate = _by_curvature(landscape.curvatures[0], landscape.curvatures[-1])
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


def _by_trial(engine: Engine, landscape: Landscape, most_steps: int) -> float:
    problem = engine.problem
    rate, first = landscape.boldest_rate(engine.optimizer), problem.first_loss - landscape.floor
    work = len(problem.free) * (problem.batch_size + 2000)
    steps = min(most_steps, max(20, min(300, int(2e7 / work))))
    checks = np.linspace(steps // 2, steps, 4).astype(int)
    scores: dict[float, tuple[float, float]] = {}
    for _ in range(24):
        history = engine.start(rate, steps).until(steps)
        late = max((problem.loss_at(point) for point in history[PARAMETERS][checks]), key=_nan_last)
        if late <= problem.first_loss and not _is_erratic(engine, history[LOSS] - landscape.floor):
            floor = landscape.lowest_loss if landscape.exact is not None else landscape.floor
            # Rates that all reach the bottom tie on the first number, and the quicker one wins.
            scores[rate] = (
                round((late - floor) / (first or 1), 11),
                float(history[LOSS].mean()),
            )
            if sum(other < min(scores, key=scores.__getitem__) for other in scores) >= 3:
                break
        rate = round_down(0.9 * rate)
    return min(scores, key=scores.__getitem__) if scores else rate


def _nan_last(loss: float) -> float:
    return math.inf if math.isnan(loss) else loss


def _is_erratic(engine: Engine, losses: Array) -> bool:
    """A rate that throws the loss up teaches the wrong thing, even if it lands well by luck."""
    if engine.problem.batched:
        return False
    if engine.optimizer.state or engine.problem.is_network:
        return bool(losses.max() > 2 * losses[0])
    return bool(np.any(np.diff(losses) > 1e-9 * losses[0]))


def _long_enough(until: Callable[[int], Run], problem: Problem, most_steps: int) -> Run:
    """To a round count that converges with some to spare, or that shows clearly that it will not."""
    if problem.batched:
        epochs = max(1, min(BATCH_EPOCHS, most_steps // problem.steps_per_epoch))
        return until(min(most_steps, epochs * problem.steps_per_epoch))
    enough = None
    for count in [count for count in STEP_COUNTS if count < most_steps] + [most_steps]:
        run = until(count)
        if run.status == Status.CONVERGED:
            enough = enough or count
            done = count >= SPARE * enough
        elif run.status == Status.DIVERGED:
            floor = run.landscape.floor
            done = count >= 100 or not run.final_loss - floor < 100 * (problem.first_loss - floor)
        elif run.case in ("bottomless", "saddle"):
            done = True
        elif problem.settings.is_layered:
            done = count >= 100 and run.outcome.reason in _LEARNT_ENOUGH
        else:
            done = run.outcome.reason in ("no-optimum", "overfits") and (
                count >= 1000 or (run.accuracy == 1 and run.final_loss < 0.02 * problem.first_loss)
            )
        if done:
            break
    return run
