"""Why a run ended as it did, and what to try."""

import math

from gdsheet.descent.judge import Status
from gdsheet.descent.rounding import round_down
from gdsheet.descent.run import Run
from gdsheet.descent.tuning import STEP_COUNTS
from gdsheet.locales import Message

# Shrinking the error ten-thousandfold takes about this many steps per unit of 1 / (rate × curvature).
_SETTLING = math.log(1e4)


def diagnose(run: Run) -> list[Message]:
    """The status in words first, then anything else that the reader should know."""
    problem, judge = run.problem, run.judge
    notes = [Message(f"status.{run.status}", steps=run.steps)]
    if run.status == Status.DIVERGED:
        notes.append(_divergence(run))
    elif run.status == Status.NOT_CONVERGED:
        notes.append(_slowness(run))
    if run.cut_short:
        notes.append(Message("diagnosis.cut_short", steps=run.steps))
    if not problem.is_network and len(problem.free) > problem.rows * len(problem.model.predictions):
        notes.append(Message("diagnosis.underdetermined", parameters=len(problem.free), rows=problem.rows))
    elif judge.dependent:
        notes.append(Message("diagnosis.collinear", names=[parameter.name for parameter in judge.dependent]))
    return notes


def _divergence(run: Run) -> Message:
    limit = run.stable_rate
    if limit is None:
        return Message("diagnosis.too_large", rate=f"{round_down(run.rate / 10):g}")
    if run.rate < limit:
        return Message("diagnosis.more_steps")
    return Message("diagnosis.past_limit", limit=f"{limit:.3g}", rate=f"{limit / 2:.1g}")


def _slowness(run: Run) -> Message:
    problem, judge = run.problem, run.judge
    if judge.separable(run.path[-1]):
        return Message("diagnosis.all_right" if problem.is_network else "diagnosis.separable")
    if judge.stuck(run.path[-1]):
        return Message("diagnosis.stuck")
    if problem.batched:
        return Message("diagnosis.noisy")
    if (
        problem.is_curve
        and not problem.scaling.units
        and (problem.settings.init or problem.settings.learning_rate)
    ):
        return Message("diagnosis.curve")
    if not problem.is_curve and not problem.scaling.columns and problem.scaling_would_help():
        return Message("diagnosis.unscaled")
    curvatures = judge.curvatures
    if curvatures is not None and _SETTLING * curvatures[0] / curvatures[-1] > STEP_COUNTS[-1]:
        return Message("diagnosis.valley", ratio=f"{curvatures[0] / curvatures[-1]:,.0f}")
    if run.losses[-1] > run.losses[-min(10, run.steps) - 1 :].min() * (1 + 1e-9):
        return Message("diagnosis.bouncing")
    return Message("diagnosis.network" if problem.is_network else "diagnosis.more_steps")
