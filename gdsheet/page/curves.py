"""The loss, step by step."""

from collections.abc import Sequence

import numpy as np

from gdsheet.algebra.expression import symbols
from gdsheet.algebra.to_numpy import Array
from gdsheet.descent.run import Run
from gdsheet.page.blocks import Picture
from gdsheet.page.context import Page
from gdsheet.page.plot import Axis, Plot, series, swatch
from gdsheet.program import figures
from gdsheet.program.thinning import drawn_steps

# A diverging curve leaves the frame at this multiple of the first loss, so that the others stay legible.
CEILING = 3


def loss_curves(page: Page, runs: Sequence[Run], names: Sequence[str] = (), *, log: bool = False) -> Picture:
    curves = [_drawn(run) for run in runs]
    losses = np.concatenate([curve for _, curve in curves])
    losses = losses[np.isfinite(losses)]
    first = max(run.problem.first_loss for run in runs)
    label = page.catalogue("word.loss")
    landscape = runs[0].landscape
    gap = log and landscape.exact is not None
    if log:
        lowest = landscape.lowest_loss if gap else 0.0
        floor = max(first * 1e-13, 1e-300)  # below this there is only rounding
        curves = [(steps, np.log10(np.maximum(curve - lowest, floor))) for steps, curve in curves]
        span = Axis.around(
            label, np.log10(np.clip(losses - lowest, floor, min(max(1e6 * first, floor), 1e250))), margin=0.03
        )
        label = page.catalogue("page.axis.gap") if gap else label
        up = Axis(label, min(span.low, span.high - 2.1), span.high, log=True)
    else:
        top = 1.05 * min(losses.max(initial=0), CEILING * first, 1e150) or 1
        up = Axis(label, -0.025 * top, top)
    plot = Plot(
        Axis.around(page.catalogue("word.step"), [0, runs[0].steps], margin=0.025)._replace(whole=True), up
    )
    styles = ["thin " * (len(runs) > 3) + series(index) for index in range(len(runs))] if names else ["loss"]
    for (steps, curve), style in zip(curves, styles, strict=True):
        plot.line(steps, curve, style)
    caption = page.say("figure.gap" if gap else "figure.log_loss" if log else "figure.loss")
    legend = [(swatch(style), name) for style, name in zip(styles, names, strict=False)]
    return Picture(plot.svg(caption), caption, legend)


def _drawn(run: Run) -> tuple[Array, Array]:
    """The loss over all training rows. The batches' own losses would hide it in a still."""
    series = figures.loss(run.problem).series[-1]
    steps, losses = map(run.trails(series.over).__getitem__, symbols(series.x, series.y))
    return steps[drawn := drawn_steps(len(steps))], losses[drawn]
