"""What a slope is, measured on the reader's own loss."""

import math

import numpy as np

from gdsheet.algebra.expression import wrap
from gdsheet.algebra.numerals import numeral, rounded
from gdsheet.page.blocks import Blocks, Lines, Picture, Pictures, Text
from gdsheet.page.context import SHOWN_PARAMETERS, Page, gradient_of
from gdsheet.page.notation import number
from gdsheet.page.plot import Axis, Plot
from gdsheet.page.views.surface import Window, losses_over
from gdsheet.program.recipe import LOSS


def slope(page: Page) -> Blocks:
    say, problem = page.say, page.problem
    start, height = problem.start_point, problem.first_loss
    values = problem.work_out(start) if problem.batched else page.first_step
    slopes = np.array([values[gradient_of(parameter)] for parameter in problem.free])
    index = 0 if len(slopes) <= SHOWN_PARAMETERS and slopes[0] else int(np.abs(slopes).argmax())
    parameter, steepness = problem.free[index], float(slopes[index])
    names = {"name": page.math(parameter), "gradient": page.math(gradient_of(parameter))}
    yield Text(say("slope.idea", loss=page.math(LOSS), **names))
    if not (steepness and 1e-100 < height / abs(steepness) < 1e100):
        yield Text(say("slope.flat"))
        return

    reach = float(Window.of(page.run).reach[index])
    # Any other loss than a parabola soon parts from its tangent.
    reach = (
        min(reach, 3 * height / abs(steepness))
        if problem.is_least_squares
        else min(reach / 3, height / abs(steepness))
    )
    ends = start[index] - math.copysign(reach, steepness) * np.array([-0.4, 1.5])
    axis = Axis.around(parameter.name, ends, margin=0)
    (xs,), heights = losses_over(problem, start, [index], [axis])
    up = Axis.around(page.catalogue("word.loss"), np.minimum(heights, 3 * height), [height])
    plot = Plot(axis, up)
    plot.line(xs, heights, "neutral")
    plot.line(ends, height + steepness * (ends - start[index]), "tangent")
    plot.dots([start[index]], [height], "start")
    svg = plot.svg(say("figure.slope", name=parameter.name, value=steepness), say)
    yield Pictures([Picture(svg, say("figure.slope", value=steepness, **names))])

    nudge = 10.0 ** math.floor(math.log10(0.005 * reach))
    nudged = problem.loss_at(start + nudge * (np.arange(len(start)) == index))
    before, after = (rounded(value, 8) for value in (height, nudged))
    if math.isfinite(nudged):
        yield Text(
            say("slope.nudge", nudge=nudge, before=numeral(before, 8), after=numeral(after, 8), **names)
        )
        ratio = (wrap(after) - wrap(before)) / wrap(nudge)
        yield Lines([page.line(gradient_of(parameter), ratio, number((after - before) / nudge), sign="≈")])
    yield Text(say("slope.rising" if steepness > 0 else "slope.falling", value=steepness, **names))
    yield Text(say("slope.gradient"))
