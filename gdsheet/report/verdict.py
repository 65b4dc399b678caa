"""A run's verdict in words, and the remedies that are options rather than cells."""

import math
from collections.abc import Iterator

import numpy as np

from gdsheet.algebra.numerals import fixed
from gdsheet.algebra.to_text import text
from gdsheet.descent.plan import STEP_COUNTS
from gdsheet.descent.rounding import round_down
from gdsheet.descent.run import Run
from gdsheet.descent.tuning import run_with
from gdsheet.locales import Catalogue, Message
from gdsheet.program.verdict import Advice, Status

# Shrinking the error ten-thousandfold takes about this many steps per unit of 1 / (rate × curvature).
_SETTLING = math.log(1e4)
_FAR = 5  # times its own range, for a column such as the year
_LONG_RUN = 1000
_BEYOND_REMEDY = ("learnt", "no-optimum", "saddle", "twins")  # the verdict says all


def sentence(run: Run, say: Catalogue) -> str:
    def spelt(name: str) -> str:
        mantissa, decimals, power = (float(run.values.of(part)) for part in run.verdict.numerals[name])
        return fixed(mantissa, int(decimals)) + (f"e{power:.0f}" if power else "")

    return "".join(
        spelt(piece) if place % 2 else piece for place, piece in enumerate(say.pieces(f"verdict.{run.case}"))
    )


def remedies(run: Run) -> Iterator[Message]:
    problem, dependent = run.problem, run.landscape.dependent
    if run.outcome.reason == "overfits":
        yield Message("remedy.more_penalty" if problem.settings.l2 else "remedy.penalty")
    elif run.status != Status.CONVERGED and run.outcome.reason not in _BEYOND_REMEDY:
        yield from _for_a_poor_run(run)
    elif (
        problem.is_curve and run.exact and run.final_loss > 1.01 * run.exact_loss + 1e-9 * problem.first_loss
    ):
        yield Message("remedy.local_minimum")
    if run.cut_short:
        yield Message("remedy.cut_short", steps=run.steps)
    used = {
        symbol.owner for each in (run, *run.contenders) for symbol in each.optimizer.constants | problem.dials
    }
    if unused := [name for name in problem.settings.constants if name not in used]:
        yield Message("remedy.unused_constant", names=unused)
    equations = problem.rows * len(problem.model.predictions)
    if not problem.is_network and not problem.settings.l2 and 0 < equations < len(problem.free):
        yield Message("remedy.underdetermined", parameters=len(problem.free), rows=problem.rows)
    elif dependent:
        yield Message("remedy.collinear", names=[parameter.name for parameter in dependent])


def _for_a_poor_run(run: Run) -> Iterator[Message]:
    problem, curvatures = run.problem, run.landscape.curvatures
    if run.outcome.reason == "plateau":
        yield Message("remedy.stuck")
    elif problem.is_curve and (remedy := _for_a_curve(run)):
        yield remedy
    elif (
        problem.loss.name == "mae"
        and run.outcome.reason in ("overshoots", "unsettled")
        and not run.optimizer.schedule
    ):
        yield Message("remedy.kink")
    elif (
        problem.rows
        and not problem.was_suited  # or it would have been scaled
        and not (problem.is_curve or problem.scaling.columns or problem.settings.is_layered)
        and problem.scaling_would_help
    ):
        yield Message("remedy.unscaled")
    elif curvatures is not None and _SETTLING * curvatures[0] / curvatures[-1] > STEP_COUNTS[-1]:
        yield Message("remedy.valley", ratio=f"{curvatures[0] / curvatures[-1]:,.0f}")
    elif run.outcome.advice == Advice.MORE_STEPS and not run.cut_short:
        yield Message("remedy.more_steps", steps=2 * run.steps)


def _for_a_curve(run: Run) -> Message | None:
    problem = run.problem
    for column in problem.model.inputs:
        values = problem.columns[column]
        if 0 < _FAR * np.ptp(values) < values.min():
            unit = round_down(float(np.ptp(values)), (1,))
            origin = f"({text(column)} - {values.min() // unit * unit:.12g})"
            if origin.replace(" ", "")[1:-1] not in (problem.settings.model or "").replace(" ", ""):
                return Message("remedy.far_input", name=text(column), shifted=origin)
    if not problem.was_suited and problem.settings.scale == "auto":
        return Message("remedy.curve")
    if run.optimizer.is_plain and run.steps >= _LONG_RUN:
        # Momentum usually helps here but not always, so it is tried before it is named.
        tried = run_with(run.landscape, run.optimizers["momentum"], None, run.steps)
        return Message("remedy.curved_valley") if tried.final_loss < run.final_loss else None
    return None
