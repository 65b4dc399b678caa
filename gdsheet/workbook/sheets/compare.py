"""Compare: several rates or optimisers on one chart. Each has a Descent sheet of its own."""

from collections.abc import Callable, Sequence

import numpy as np

from gdsheet.algebra.expression import Expr, call
from gdsheet.algebra.numerals import power_for, significant
from gdsheet.descent.run import Run
from gdsheet.program import figures
from gdsheet.program.recipe import LOSS
from gdsheet.workbook import formulas as f
from gdsheet.workbook.cells import Cell
from gdsheet.workbook.layout import Heading, Stack
from gdsheet.workbook.plotting import plotted
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets.descent import Track
from gdsheet.workbook.sheets.figures import Charts
from gdsheet.workbook.styles import INPUT, LABEL, SERIES, Role
from gdsheet.workbook.xlsx.charts import Chart, Trace

_CHART_SIZE = (19.0, 9.0)
_NEGLIGIBLE = 1e-10  # of the first loss, below which rounding would be drawn


def write(setup: Setup, track: Callable[[Run, Expr, int], Track], charts: Charts) -> Chart:
    """Gives the race, which Start shows too. `track` writes the sheets of a numbered contender."""
    sheet = _CompareSheet(setup)
    runs = zip(setup.run.contenders, sheet.rates, strict=True)
    return sheet.finish([track(run, rate, number) for number, (run, rate) in enumerate(runs, 1)], charts)


class _CompareSheet:
    def __init__(self, setup: Setup) -> None:
        self.setup, say, runs, settings = setup, setup.say, setup.run.contenders, setup.problem.settings
        head = Stack(setup.tabs["compare"])
        head.title(say("compare.title"), say("compare.explanation"))
        head.line()
        self.stack = head.below()
        listing = self.stack.listing(len(runs))
        listing.count("", np.arange(1, len(runs) + 1))
        self.optimizers = [say(f"optimizer.{run.optimizer.name}.name") for run in runs]
        listing.name(say("compare.optimizer"), self.optimizers)
        headings = [("compare.rate", 15), ("compare.loss", 15), ("compare.name", 32)]
        rates, self.losses, self.names = listing.reserve(
            [Heading(say(key), width=width) for key, width in headings]
        )
        # Each contender's rate is its own to edit, or the one on Start if it shares that.
        self.rates: list[Cell] = []
        for place, (run, contender) in enumerate(zip(runs, settings.compare, strict=True)):
            if contender.rate is None and settings.learning_rate:
                self.rates.append(rates.at(place).put(setup.rate).fixed)
            else:
                self.rates.append(rates.at(place).put(run.rate, INPUT).fixed)
                listing.sheet.accept(self.rates[-1:], say("input.positive"), 0, None)

    def finish(self, tracks: Sequence[Track], charts: Charts) -> Chart:
        setup, say = self.setup, self.setup.say
        loss, path = figures.loss(setup.problem), figures.path(setup.run.pair)
        curves, routes = [], []
        for place, (track, rate, optimizer) in enumerate(
            zip(tracks, self.rates, self.optimizers, strict=True)
        ):
            self.losses.at(place).put(track.marks[LOSS].at(-1), Role.ERROR.cell)
            numeral = f.spelt(significant(rate, rate, power_for(rate), 2))
            words = f.join(f"{optimizer}, {setup.problem.settings.rate_symbol} = ", numeral)
            name = self.names.at(place).put(words, LABEL.but(colour=SERIES[place]))
            curves.append(Trace(name, *charts.along(loss.series[-1], track), SERIES[place], "fine"))
            routes.append(Trace(name, *charts.along(path.series[-1], track), SERIES[place], "fine"))
        positive = bool(np.nanmin(np.concatenate([np.ravel(curve.y.value) for curve in curves])) > 0)
        race = Chart(
            say("chart.compared"),
            say.say(loss.x_title),
            say.say(loss.y_title),
            curves,
            positive,
            setup.run.steps,
        )
        race = plotted(race, setup.workings)  # once, for both sheets
        paths = Chart(say("chart.path"), say.say(path.x_title), say.say(path.y_title), routes)
        close_up = [self._left_to_gain(race, curves, charts.lowest_loss)] if charts.lowest_loss else []
        self.stack.beside().charts([race, *close_up, paths], _CHART_SIZE)
        return race

    def _left_to_gain(self, race: Chart, curves: Sequence[Trace], lowest: Expr) -> Chart:
        """The race above the lowest loss, where curves that seem to have tied are still far apart."""
        say, traces = self.setup.say, []
        listing = self.setup.table("excess", (len(curves[0].y), 1))
        for number, curve in enumerate(curves, 1):
            excess = call("max", curve.y - lowest, _NEGLIGIBLE * curve.y.at(0))
            traces.append(curve._replace(y=listing.add(str(number), excess)))
        return Chart(say("chart.excess"), race.x_title, say("figure.excess"), traces, True, race.x_end)
