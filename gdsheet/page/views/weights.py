"""The penalised weights step by step, beside what they would be without the penalty."""

import numpy as np

from gdsheet.algebra.axes import trailed
from gdsheet.algebra.expression import symbols
from gdsheet.page.blocks import Picture
from gdsheet.page.context import Page
from gdsheet.page.scripts.script import Json, Script
from gdsheet.page.trials import scale_of
from gdsheet.page.views.curves import steps_axis
from gdsheet.page.views.plot import Axis, Plot, series, swatch, titles
from gdsheet.page.views.view import View
from gdsheet.program.figures import Figure
from gdsheet.program.thinning import drawn_steps


class Weights(View):
    module = "weights"

    def __init__(self, page: Page, figure: Figure) -> None:
        super().__init__(page)
        self.figure, self._title = figure, page.catalogue.say(figure.y_title)
        self._places = [page.problem.free.index(trailed(*symbols(each.y))) for each in figure.series]
        self._styles = [f"thin {series(each.group or 0)}" for each in figure.series]

    def still(self) -> Picture:
        page, trials = self.page, self.page.trials
        loose = trials.variants[scale_of(trials.problem)]["0"]
        steps = drawn_steps(trials.trial_steps + 1)
        own, free = (trials.trial(trials.rate, each).path[steps][:, self._places].T for each in (None, loose))
        plot = Plot(steps_axis(page, trials.trial_steps), Axis.around(self._title, own, free, np.zeros(1)))
        plot.lines(((steps, values) for values in free), "line batch")
        for values, style in zip(own, self._styles, strict=True):
            plot.line(steps, values, style)
        names = [page.catalogue.say(each.name) for each in self.figure.series]
        legend = [(swatch(f"line {style}"), name) for style, name in zip(self._styles, names, strict=True)]
        caption = page.say("figure.weights")
        return Picture(plot.svg(caption, page.say), caption, legend)

    def describe(self, script: Script) -> Json:
        return {
            "across": steps_axis(self.page, self.page.trials.steps).described(),
            "titles": titles(self._title),
            "series": list(zip(self._places, self._styles, strict=True)),
        }
