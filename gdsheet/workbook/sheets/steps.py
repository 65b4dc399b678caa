"""Steps: a block per step, or with one-row updates a plain table with a row per step."""

from collections.abc import Callable
from itertools import count

import numpy as np

from gdsheet.algebra.expression import ZERO, Kind, Sym, symbols
from gdsheet.descent.recipe import LOSS, ROW_LOSS, ROWS
from gdsheet.descent.run import Run
from gdsheet.methods.optimizers import TIME, before
from gdsheet.workbook import formulas as f
from gdsheet.workbook.block import INDEX_COLUMN, Block
from gdsheet.workbook.columns import (
    ROLES,
    Column,
    Scope,
    live_rule,
    put_chained,
    put_groups,
    put_headings,
    put_rows,
)
from gdsheet.workbook.draft import Draft, of
from gdsheet.workbook.grid import Sheet
from gdsheet.workbook.live import Ref, Rows
from gdsheet.workbook.sheets.data import DataCells
from gdsheet.workbook.styles import HEADING, INDEX, SECTION, Role
from gdsheet.workbook.sums import Sums

ORDER = Sym(Kind.DATA, "", "order")  # the number of each row that a step uses
_GROUPS = 3
_TALL = 20  # rows, past which a block's own headings scroll out of sight
_PRINTED_ROWS = 45

Place = Callable[[Sym], tuple[Rows, int]]


def write(
    draft: Draft, sheet: Sheet, run: Run, data: DataCells, scope: Scope, detail: int, rest: Sums | None
) -> Scope:
    """The cells of each quantity at steps 0 to `detail` − 1."""
    scope = scope.copy()
    if draft.problem.batched and draft.problem.batch_size == 1:
        _put_table(draft, sheet, run, data, scope)
        explanation = draft.say("steps.explanation_table")
    else:
        _put_blocks(draft, sheet, run, data, scope, detail, rest)
        explanation = draft.say("steps.explanation_batches" if draft.problem.batched else "steps.explanation")
    if detail <= run.steps:
        explanation += " " + draft.say("steps.partial", last=detail - 1)
    sheet.introduce(draft.say("steps.title"), explanation, min(sheet.last_column, 11))
    return scope


def _put_blocks(
    draft: Draft, sheet: Sheet, run: Run, data: DataCells, scope: Scope, detail: int, rest: Sums | None
) -> None:
    size, steps = draft.plan.block_rows, np.arange(detail)[:, None]
    rest = rest if size < draft.plan.batch_rows else None
    height = Block.height(size, run.optimizer, rest=bool(rest))
    frozen = _GROUPS + (size > _TALL)
    block = Block(draft.words, draft.recipe, frozen + 2 + height * steps, size, rest)
    block.put_frame(sheet)
    block.put_groups(sheet, _GROUPS)
    if size > _TALL:
        block.put_headings(sheet, frozen)
        sheet.settings.print_title_rows = f"{frozen}:{frozen}"
    sheet.freeze(frozen, INDEX_COLUMN)
    titles = np.array([[draft.say("steps.step", step=step)] for step in range(detail)], dtype=object)
    sheet.put(block.top, INDEX_COLUMN, titles, SECTION.but(line=""))
    sheet.widen(INDEX_COLUMN, titles[-1, 0])
    if TIME in symbols(run.optimizer.update):
        scope[TIME] = sheet.put(block.now, INDEX_COLUMN, steps + 1, INDEX.but(format='"t = "0')).fixed

    lines = {symbol: block.sums + line for line, (symbol, _) in enumerate(run.optimizer.rules(""), 1)}
    for symbol, row in lines.items():
        block.label(sheet, row, draft.words.rule(run.optimizer, symbol))

    def place(symbol: Sym) -> tuple[Rows, int]:
        column = block.parameter_columns[Sym(Kind.PARAMETER, symbol.owner or symbol.name)]
        line = Sym(symbol.kind, symbol.name if symbol.owner else "")
        return (block.now if symbol.kind == Kind.PARAMETER else lines[line]), column

    _put_now(draft, sheet, run, scope, place)
    present = None
    if draft.problem.batched:
        order = np.zeros(block.rows.shape, dtype=int)
        for step, rows in enumerate(run.batches):
            order[step, : len(rows)] = rows + 1
        present = order > 0
        scope[ORDER] = sheet.put(block.rows, INDEX_COLUMN, order, INDEX, where=present)
        _look_up(scope, data, scope[ORDER])
        counted = f.formula("COUNT({})", scope[ORDER].span, value=present.sum(axis=1, keepdims=True))
        scope[ROWS] = sheet.put(block.sums, INDEX_COLUMN, counted, INDEX.but(format='"N = "0'))
    else:
        sheet.put(block.rows, INDEX_COLUMN, np.arange(1, size + 1), INDEX)
        scope |= {symbol: cells[:size] for symbol, cells in data.columns.items()}
    block.put_rows(sheet, scope, present)
    block.put_sums(sheet, scope, scope[ROWS])
    _put_update(draft, sheet, run, scope, place)
    sheet.handout &= size <= _PRINTED_ROWS and not draft.problem.is_network  # Inspect shows those better
    printed = 1 if draft.problem.is_network else min(detail, max(1, _PRINTED_ROWS // height))
    sheet.printed = (frozen + height * printed, block.last_column)


def _put_table(draft: Draft, sheet: Sheet, run: Run, data: DataCells, scope: Scope) -> None:
    say, words, recipe, free = draft.say, draft.words, draft.recipe, draft.problem.free
    steps = np.arange(run.steps + 1)[:, None]
    rows, headings = _GROUPS + 2 + steps, _GROUPS + 1
    counters = {
        say("word.step"): steps,
        say("word.epoch"): steps // draft.problem.steps_per_epoch + 1,
        "i": np.array(run.batches) + 1,
    }
    cells = []
    for column, (heading, values) in enumerate(counters.items(), 1):
        sheet.widths[column] = 8
        sheet.heading(headings, column, heading, HEADING)
        cells.append(sheet.put(rows, column, values, INDEX))
    scope[TIME], scope[ORDER] = cells[0] + 1, cells[-1]

    now = [Column(parameter, parameter.name, say("group.now"), None) for parameter in free]
    working = words.given(recipe) + words.columns(recipe.row)
    gradients = [
        Column(of(Kind.GRADIENT, p), words.spell(of(Kind.GRADIENT, p)), say("column.gradient"), None)
        for p in free
    ] * (recipe.gain != 1)
    rules = [
        Column(symbol, words.owned(symbol), words.rule(run.optimizer, Sym(symbol.kind, symbol.name)), None)
        for line in zip(*(run.optimizer.rules(parameter.name) for parameter in free), strict=True)
        for symbol, _ in line
    ]
    columns = [*now, *working, *gradients, *rules]
    first = len(counters) + 1
    places = dict(zip((column.symbol for column in columns), count(first), strict=False))
    put_headings(sheet, headings, first, columns)
    put_groups(sheet, _GROUPS, first, columns)
    sheet.freeze(headings, 1)

    _put_now(draft, sheet, run, scope, lambda symbol: (rows, places[symbol]))
    _look_up(scope, data, scope[ORDER])
    put_rows(sheet, rows, first + len(now), working, scope)
    scope[LOSS] = scope[ROW_LOSS]
    for parameter in free:
        gradient, term = of(Kind.GRADIENT, parameter), scope[of(Kind.TERM, parameter)]
        scope[gradient] = (
            sheet.put(rows, places[gradient], recipe.gain * term, Role.GRADIENT.cell) if gradients else term
        )
    _put_update(draft, sheet, run, scope, lambda symbol: (rows, places[symbol]))


def _look_up(scope: Scope, data: DataCells, order: Ref) -> None:
    scope |= {symbol: f.index(cells, order) for symbol, cells in data.ranges.items()}


def _foreseen(sheet: Sheet, place: tuple[Rows, int], earlier: np.ndarray) -> Ref:
    """The cells of the step before, which are not placed yet. The run knows their values."""
    rows, column = place
    # Anchored, because LibreOffice can take a long relative recurrence for a circular reference.
    return Ref(sheet.name, np.roll(rows, 1), column, earlier[: len(rows), None]).fixed


def _put_now(draft: Draft, sheet: Sheet, run: Run, scope: Scope, place: Place) -> None:
    for parameter in draft.problem.free:
        arrived = _foreseen(sheet, place(of(Kind.NEXT, parameter)), run.history[parameter])
        cells = put_chained(sheet, *place(parameter), draft.starts[parameter], arrived, Role.PARAMETER.strong)
        scope[parameter] = cells.fixed


def _put_update(draft: Draft, sheet: Sheet, run: Run, scope: Scope, place: Place) -> None:
    for parameter in draft.problem.free:
        for symbol, rule in run.optimizer.rules(parameter.name):
            style = ROLES[symbol.kind].cell
            if symbol.kind == Kind.STATE:
                earlier = _foreseen(sheet, place(symbol), np.roll(run.history[symbol], 1))
                first, later = (
                    live_rule(rule, {**scope, before(symbol): state}) for state in (ZERO, earlier)
                )
                scope[symbol] = put_chained(sheet, *place(symbol), first, later, style).fixed
            else:
                scope[symbol] = sheet.put(*place(symbol), live_rule(rule, scope), style).fixed
