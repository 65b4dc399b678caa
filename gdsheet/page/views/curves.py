"""The loss, step by step: of one run, or of several in a race."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from gdsheet.algebra.expression import symbols
from gdsheet.algebra.to_numpy import Array
from gdsheet.descent.optimum.landscape import Landscape
from gdsheet.descent.run import Run
from gdsheet.page.blocks import Picture
from gdsheet.page.context import Page
from gdsheet.page.scripts.script import Json, Script
from gdsheet.page.views import geometry
from gdsheet.page.views.plot import Axis, Plot, series, swatch, titles
from gdsheet.page.views.view import View
from gdsheet.program import figures
from gdsheet.program.figures import Look, Over, Series, Tone
from gdsheet.program.thinning import drawn_steps
from gdsheet.report.wording import contender_name


class Curves(View):
    module = "curves"

    def still(self) -> Picture:
        return own_curves(self.page)

    def describe(self, script: Script) -> Json:
        page, problem = self.page, self.page.trials.problem
        return {
            "across": steps_axis(page, page.trials.steps).described(),
            "titles": titles(page.catalogue("word.loss")),
            "series": [
                {"over": each.over, "style": _style(each), "x": script.slot(each.x), "y": script.slot(each.y)}
                for each in figures.loss(problem).series
            ],
            "remark": page.say("figure.batches") if problem.batched else "",
        }


class Race(View):
    module = "race"
    rank = 1

    def still(self) -> Picture:
        runs = self.page.run.contenders
        names = [contender_name(run, self.page.catalogue) for run in runs]
        return loss_curves(self.page, runs, names, log=True)

    def describe(self, script: Script) -> Json:
        page = self.page
        return {
            "across": steps_axis(page, page.trials.steps).described(),
            "titles": titles(_log_label(page, _has_gap(page.trials.landscape))),
            "floors": self.by_variant(_floor),
            "finish": finish_of(page.run.contenders),
            "caption": page.say("figure.race") + finish_line(page),
        }


def finish_of(runs: Sequence[Run]) -> int:
    """How many times below its first a run's gap must stay: the hardest test that the most runs pass."""
    passed = {
        10**power: sum(steps_needed(run, 10**power) is not None for run in runs) for power in range(1, 7)
    }
    return max((times for times, count in passed.items() if count == passed[10] > 0), default=10)


def finish_line(page: Page) -> str:
    key = "gap" if _has_gap(page.run.landscape) else "loss"
    return page.say(f"compare.finish.{key}", times=finish_of(page.run.contenders))


def steps_needed(run: Run, times: int) -> int | None:
    """The first step from which the run stays past the finish, if it does."""
    (finished,) = geometry.finished(run.epoch_losses, run.epoch_losses[0], _floor(run.landscape), times)
    short = np.flatnonzero(finished == 0)
    first = short[-1] + 1 if len(short) else 0
    return int(run.epoch_steps[first]) if first < len(finished) else None


def own_curves(page: Page) -> Picture:
    """The run's loss, and with test rows theirs too and the best step. Batches' losses would hide those."""
    run, say = page.run, page.catalogue.say
    if run.best_step is None:
        return loss_curves(page, [run])
    every = figures.loss(run.problem).series
    curves = {each: _drawn(run, each) for each in reversed(every) if each.over == Over.MARKS}
    plot = _plot(page, list(curves.values()), max(heights[0] for _, heights in curves.values()))
    legend: list[tuple[Markup, str]] = []
    for each, curve in curves.items():
        plot.line(*curve, _style(each))
        plot.end(*curve, _style(each))
        legend.append((swatch(f"line {_style(each)}"), say(each.name)))
    for best in (each for each in every if each.over == Over.ONCE):
        plot.beads([run.values.of(best.x)], [run.values.of(best.y)], _style(best))
        name = Markup('{} <b class="best-step">{}</b>').format(say(best.name), run.best_step)
        legend.append((swatch(_style(best), "M20 5h0"), name))
    caption = page.say("figure.both_losses")
    return Picture(plot.svg(caption, page.say), caption, legend)


def _style(each: Series) -> str:
    return "batch" if each.look == Look.THIN else "loss" if each.tone == Tone.USUAL else each.tone


def _plot(page: Page, curves: Sequence[tuple[Array, Array]], first: float, log_label: str = "") -> Plot:
    reached = np.concatenate([[first], *(heights[np.isfinite(heights)] for _, heights in curves)])
    ends = geometry.exponents if log_label else geometry.heights
    low, high = ends.numbers(first, reached.min(), reached.max())
    up = Axis(log_label or page.catalogue("word.loss"), low, high, log=bool(log_label))
    return Plot(steps_axis(page, int(curves[0][0][-1])), up)


def loss_curves(page: Page, runs: Sequence[Run], names: Sequence[str] = (), *, log: bool = False) -> Picture:
    curves = [_drawn(run, figures.loss(run.problem).series[-1]) for run in runs]
    first, gap = max(run.problem.first_loss for run in runs), _has_gap(runs[0].landscape)
    if log:
        floor = _floor(runs[0].landscape)
        curves = [(steps, geometry.exponent(first - floor, losses - floor)[0]) for steps, losses in curves]
        (first,) = geometry.exponent.numbers(first - floor, first - floor)
    plot = _plot(page, curves, first, _log_label(page, gap) if log else "")
    styles = [contender_style(index, len(runs)) for index in range(len(runs))] if names else ["loss"]
    for curve, style in zip(curves, styles, strict=True):
        plot.line(*curve, style)
        plot.end(*curve, style)
    caption = page.say("figure.loss" if not log else "figure.gap" if gap else "figure.log_loss")
    legend = [(swatch(f"line {style}"), name) for style, name in zip(styles, names, strict=False)]
    return Picture(plot.svg(caption, page.say), caption, legend)


def contender_style(index: int, count: int) -> str:
    return f"thin {series(index)}" if count > 3 else series(index)


def _floor(landscape: Landscape) -> float:
    return landscape.floor if landscape.exact is None else landscape.lowest_loss


def _has_gap(landscape: Landscape) -> bool:
    return landscape.exact is not None or landscape.floor != 0


def _log_label(page: Page, gap: bool) -> str:
    return page.catalogue("page.axis.gap" if gap else "word.loss")


def steps_axis(page: Page, count: int) -> Axis:
    low, high = geometry.stepping.numbers(count)
    return Axis(page.catalogue("word.step"), low, high, whole=True)


def _drawn(run: Run, series: Series) -> tuple[Array, Array]:
    steps, losses = map(run.trails(series.over).__getitem__, symbols(series.x, series.y))
    return steps[drawn := drawn_steps(len(steps))], losses[drawn]
