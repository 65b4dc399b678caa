"""The loss, step by step."""

from collections.abc import Sequence

import numpy as np

from gdsheet.algebra.to_numpy import Array
from gdsheet.descent.recipe import LOSS
from gdsheet.descent.run import Run
from gdsheet.page.blocks import Figure
from gdsheet.page.lesson import Lesson
from gdsheet.page.plot import Axis, Plot, series, swatch, thinned

# A diverging curve leaves the frame at this multiple of the first loss, so that the others stay legible.
CEILING = 3
_CURVE_WORK = 2_000_000


def loss_curves(
    lesson: Lesson, runs: Sequence[Run], names: Sequence[str] = (), *, log: bool = False
) -> Figure:
    curves = [_full_losses(run) for run in runs]
    losses = np.concatenate([curve for _, curve in curves])
    losses = losses[np.isfinite(losses)]
    first = max(run.judge.first_loss for run in runs)
    label = lesson.catalogue("word.loss")
    judge = runs[0].judge
    gap = log and judge.exact is not None
    if log:
        lowest = judge.exact_loss if gap else 0.0
        floor = max(first * 1e-13, 1e-300)  # below this there is only rounding
        curves = [(steps, np.log10(np.maximum(curve - lowest, floor))) for steps, curve in curves]
        span = Axis.around(
            label, np.log10(np.clip(losses - lowest, floor, min(max(1e6 * first, floor), 1e250))), margin=0.03
        )
        label = lesson.catalogue("page.axis.gap") if gap else label
        up = Axis(label, min(span.low, span.high - 2.1), span.high, log=True)
    else:
        top = 1.05 * min(losses.max(initial=0), CEILING * first, 1e150) or 1
        up = Axis(label, -0.025 * top, top)
    plot = Plot(
        Axis.around(lesson.catalogue("word.step"), [0, runs[0].steps], margin=0.025)._replace(whole=True), up
    )
    styles = ["thin " * (len(runs) > 3) + series(index) for index in range(len(runs))] if names else ["loss"]
    for (steps, curve), style in zip(curves, styles, strict=True):
        plot.line(steps, curve, style)
    caption = lesson.say("figure.gap" if gap else "figure.log_loss" if log else "figure.loss")
    legend = [(swatch(style), name) for style, name in zip(styles, names, strict=False)]
    return Figure(plot.svg(caption), caption, legend)


def _full_losses(run: Run) -> tuple[Array, Array]:
    """Steps worth drawing, and the loss over all training rows at each."""
    steps = np.array(thinned(run.steps + 1))
    problem = run.problem
    if not problem.batched:
        return steps, run.losses[steps]
    count = int(np.clip(_CURVE_WORK // (problem.rows * len(problem.recipe.scoring)), 5, len(steps)))
    steps = steps[np.linspace(0, len(steps) - 1, count).astype(int)]
    chunks = np.array_split(run.path[steps], min(count, 1 + count * problem.rows // 200_000))
    return steps, np.concatenate([problem.work_out(chunk.T[..., None])[LOSS] for chunk in chunks])
