"""What a slope is, measured on the reader's own loss."""

import math

import numpy as np

from gdsheet.algebra.expression import wrap
from gdsheet.algebra.numerals import numeral, rounded
from gdsheet.page.blocks import Blocks, HtmlTable, Lines, Picture, Pictures, Text
from gdsheet.page.context import SHOWN_PARAMETERS, Page, gradient_of
from gdsheet.page.notation import number
from gdsheet.page.views.plot import Axis, Plot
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
    lone = "_alone" if len(problem.free) == 1 else ""
    yield Text(say(f"slope.idea{lone}", loss=page.math(LOSS), **names))
    depth = height - page.run.landscape.floor
    if not (steepness and 1e-100 < depth / abs(steepness) < 1e100):
        yield Text(say("slope.flat"))
        return

    reach = float(Window.of(page.run).reach[index])
    # Any other loss than a parabola soon parts from its tangent.
    is_bowl = page.run.landscape.curvatures is not None
    reach = min(reach, 3 * depth / abs(steepness)) if is_bowl else min(reach / 3, depth / abs(steepness))
    ends = start[index] - math.copysign(reach, steepness) * np.array([-0.4, 1.5])
    axis = Axis.around(parameter.name, ends, margin=0)
    (xs,), heights = losses_over(problem, start, [index], [axis])
    up = Axis.around(page.catalogue("word.loss"), np.minimum(heights, height + 2 * depth), [height])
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
        if not page.has_table:
            yield _nudges(page, index, nudge)
    yield Text(say("slope.rising" if steepness > 0 else "slope.falling", value=steepness, **names))
    yield Text(say(f"slope.gradient{lone}"))


def _nudges(page: Page, index: int, nudge: float) -> HtmlTable:
    """The same quotient for larger and smaller nudges."""
    problem, body = page.problem, []
    along = np.eye(len(problem.free))[index]
    for size in (100 * nudge, 10 * nudge, nudge, nudge / 10):
        if math.isfinite(rise := problem.loss_at(problem.start_point + size * along) - problem.first_loss):
            body.append([numeral(size), numeral(rise, 7), numeral(rise / size, 7)])
    return HtmlTable([page.say(f"slope.{key}") for key in ("run", "rise", "quotient")], body)
