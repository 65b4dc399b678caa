"""Epochs: with mini-batches, the loss over all training rows once an epoch."""

from collections.abc import Mapping

import numpy as np

from gdsheet.algebra.expression import Sym, substitute
from gdsheet.descent.recipe import LOSS, ROW_LOSS
from gdsheet.descent.run import Run
from gdsheet.workbook import formulas as f
from gdsheet.workbook.columns import put_groups, put_headings, put_rows
from gdsheet.workbook.draft import Draft
from gdsheet.workbook.grid import Sheet
from gdsheet.workbook.live import Ref
from gdsheet.workbook.sheets.data import DataCells
from gdsheet.workbook.sheets.descent import STEP
from gdsheet.workbook.styles import HEADING, INDEX, Role

_GROUPS, _HEADINGS = 3, 4
_STEP, _LOSS, _GAP, _ROW_STEP, _ROW_NUMBER, _WORKING = range(1, 7)


def write(
    draft: Draft, sheet: Sheet, run: Run, data: DataCells, descent: Mapping[Sym, Ref]
) -> dict[Sym, Ref]:
    say, size, steps = draft.say, draft.problem.rows, run.epoch_steps[:, None]
    epochs = np.arange(len(steps))[:, None]
    rows = _HEADINGS + 1 + size * epochs + np.arange(size)
    columns = draft.words.columns(draft.recipe.scoring)
    sheet.widths |= {_STEP: 9, _GAP: 3, _ROW_STEP: 9, _ROW_NUMBER: 9}
    for place, heading in {_STEP: say("word.step"), _ROW_STEP: say("word.step"), _ROW_NUMBER: "i"}.items():
        sheet.heading(_HEADINGS, place, heading, HEADING)
    sheet.heading(_HEADINGS, _LOSS, say("epochs.loss"), Role.ERROR.heading)
    put_headings(sheet, _HEADINGS, _WORKING, columns)
    put_groups(sheet, _GROUPS, _WORKING, columns)
    sheet.freeze(_HEADINGS)

    scope = {**draft.scope, **{symbol: cells[:size] for symbol, cells in data.columns.items()}}
    scope |= {parameter: descent[parameter][run.epoch_steps].fixed for parameter in draft.problem.free}
    sheet.put(rows, _ROW_STEP, steps, INDEX)
    sheet.put(rows, _ROW_NUMBER, np.arange(1, size + 1), INDEX)
    put_rows(sheet, rows, _WORKING, columns, scope)
    listed = _HEADINGS + 1 + epochs
    loss = substitute(draft.recipe.loss_of(f.total(scope[ROW_LOSS].span)), scope)
    sheet.introduce(say("epochs.title"), say("epochs.explanation"))
    return {
        STEP: sheet.put(listed, _STEP, steps, INDEX),
        LOSS: sheet.put(listed, _LOSS, loss, Role.ERROR.strong),
    }
