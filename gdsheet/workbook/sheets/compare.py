"""Compare: several rates or optimisers on one chart. Each has a Descent sheet of its own."""

from collections.abc import Mapping, Sequence

import numpy as np

from gdsheet.algebra.expression import Sym
from gdsheet.descent.recipe import LOSS
from gdsheet.workbook import formulas as f
from gdsheet.workbook.charts import Figure, Trace, draw
from gdsheet.workbook.draft import Draft
from gdsheet.workbook.grid import Sheet
from gdsheet.workbook.live import Ref
from gdsheet.workbook.sheets.descent import STEP
from gdsheet.workbook.styles import HEADING, INDEX, INPUT, LABEL, NUMBER, SERIES, Role

_HEADINGS = 4
_NUMBER, _OPTIMIZER, _RATE, _LOSS, _NAME = range(1, 6)


def write_rates(draft: Draft, sheet: Sheet) -> list[Ref]:
    """Each contender's rate cell: its own to edit, or the one on Start if it shares that."""
    say, settings = draft.say, draft.problem.settings
    sheet.widths |= {_NUMBER: 5, _OPTIMIZER: 20, _RATE: 15, _LOSS: 15, _NAME: 32}
    headings = {
        _OPTIMIZER: "compare.optimizer",
        _RATE: "compare.rate",
        _LOSS: "measure.loss",
        _NAME: "compare.name",
    }
    for column, key in headings.items():
        sheet.heading(_HEADINGS, column, say(key), HEADING)
    rates = []
    for number, (run, contender) in enumerate(zip(draft.run.contenders, settings.compare, strict=True), 1):
        row = _HEADINGS + number
        sheet.put(row, _NUMBER, number, INDEX)
        sheet.put(row, _OPTIMIZER, say(f"optimizer.{run.optimizer.name}.name"), LABEL)
        if contender.rate is None and settings.learning_rate:
            rates.append(sheet.put(row, _RATE, draft.rate, NUMBER))
        else:
            rates.append(sheet.put(row, _RATE, run.rate, INPUT))
            sheet.accept(rates[-1], say("input.positive"), "decimal", "greaterThan", 0)
    return rates


def write_curves(
    draft: Draft,
    sheet: Sheet,
    rates: Sequence[Ref],
    losses: Sequence[Mapping[Sym, Ref]],
    paths: Sequence[Mapping[Sym, Ref]],
) -> Figure:
    say, pair = draft.say, draft.pair
    curves, trails = [], []
    for run, rate, loss, path, colour in zip(
        draft.run.contenders, rates, losses, paths, SERIES, strict=False
    ):
        sheet.put(rate.row, _LOSS, loss[LOSS].at(-1), Role.ERROR.cell)
        words = f"{say(f'optimizer.{run.optimizer.name}.name')}, {draft.problem.settings.rate_symbol} = "
        name = sheet.put(rate.row, _NAME, f.join(words, f.significant(rate, 2)), LABEL.but(colour=colour))
        curves.append(Trace(name, loss[STEP], loss[LOSS], colour, "line"))
        trails.append(Trace(name, path[pair[0] if len(pair) > 1 else STEP], path[pair[-1]], colour, "fine"))
    values = np.concatenate([np.ravel(loss[LOSS].value) for loss in losses])
    race = Figure(
        say("chart.compared"),
        say("word.step"),
        say("word.loss"),
        curves,
        bool(np.nanmin(values) > 0),
        draft.run.steps,
    )
    below = _HEADINGS + len(rates) + 2
    draw(sheet, race, below, 1, (17, 12))
    draw(
        sheet,
        Figure(say("chart.path"), pair[0].name if len(pair) > 1 else say("word.step"), pair[-1].name, trails),
        below,
        _NAME + 2,
        (17, 12),
    )
    sheet.widths[_NAME + 1] = 5
    sheet.introduce(say("compare.title"), say("compare.explanation"))
    sheet.last_column = _NAME + 9
    sheet.printed = (below + 21, sheet.last_column)
    return race
