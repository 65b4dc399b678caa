"""Descent: a row per step. It reads the steps that are written out, and works out the rest itself."""

from dataclasses import replace
from typing import Any

import numpy as np

from gdsheet.algebra.expression import UNIT, ZERO, Expr, Kind, Sym, substitute
from gdsheet.algebra.simplify import div, tidy
from gdsheet.descent.recipe import LOSS
from gdsheet.descent.run import Run
from gdsheet.methods.optimizers import TIME, before
from gdsheet.workbook import formulas as f
from gdsheet.workbook.columns import ROLES, Column, Scope, live_rule, put_groups, put_headings
from gdsheet.workbook.draft import Draft, of
from gdsheet.workbook.grid import Sheet
from gdsheet.workbook.live import Ref, across, as_stored, value_of
from gdsheet.workbook.styles import HEADING, INDEX, PLAIN
from gdsheet.workbook.sums import Sums

STEP = Sym(Kind.TIME, "step")
_GROUPS, _HEADINGS = 3, 4
_HANDOUT_COLUMNS = 20


def write(
    draft: Draft, sheet: Sheet, run: Run, scope: Scope, written: Scope | None, sums: Sums | None
) -> dict[Sym, Ref]:
    """The cells of each quantity at every step. `written` holds those of the Steps sheet."""
    say, words, free = draft.say, draft.words, draft.problem.free
    rules = [
        rule
        for line in zip(*(run.optimizer.rules(parameter.name) for parameter in free), strict=True)
        for rule in line
        if rule.symbol.kind != Kind.NEXT
    ]
    columns = [
        *(Column(parameter, parameter.name, say("group.parameters"), None) for parameter in free),
        Column(LOSS, "E", say("group.batch_loss" if draft.problem.batched else "group.loss"), None),
        *(
            Column(of(Kind.GRADIENT, p), words.owned(of(Kind.GRADIENT, p)), say("group.terms"), None)
            for p in free
        ),
        *(
            Column(symbol, words.owned(symbol), words.rule(run.optimizer, symbol), rule)
            for symbol, rule in rules
        ),
    ]
    steps = np.arange(run.steps + 1)[:, None]
    rows = _HEADINGS + 1 + steps
    sheet.widths[1] = 9
    sheet.heading(_HEADINGS, 1, say("word.step"), HEADING)
    put_headings(sheet, _HEADINGS, 2, columns)
    put_groups(sheet, _GROUPS, 2, columns)
    sheet.freeze(_HEADINGS, 1)
    sheet.handout &= len(columns) <= _HANDOUT_COLUMNS

    cells = {STEP: sheet.put(rows, 1, steps, INDEX)}
    live = {**scope, TIME: cells[STEP] + 1}
    for place, column in enumerate(columns, 2):
        symbol = column.symbol
        if symbol in run.history.recorded:
            values = as_stored(run.history[symbol][:, None])
        else:
            values = value_of(live_rule(dict(rules)[symbol], live))
        live[symbol] = cells[symbol] = Ref(sheet.name, rows, place, values)

    detail = len(written[LOSS].row) if written else 0
    if written:
        head = rows[:detail]
        for column in columns:
            sheet.put(
                head,
                cells[column.symbol].column,
                replace(written[column.symbol], anchored=False),
                column.role.cell,
            )
    if sums and detail <= run.steps:
        for part in (slice(detail, detail + 1), slice(detail + 1, None)):
            _carry_on(draft, sheet, columns, scope, cells, sums, part, divider=0 < part.start == detail)
        if written:
            sheet.put(
                int(rows[detail, 0]),
                len(columns) + 2,
                say("descent.divider"),
                PLAIN.but(bold=True, line="divider"),
            )
            sheet.widen(len(columns) + 2, say("descent.divider"))
    key = "descent.explanation_compact" if detail <= run.steps else "descent.explanation"
    sheet.introduce(say("descent.title"), say(key, step=detail), min(len(columns) + 1, 11))
    return cells


def _carry_on(
    draft: Draft,
    sheet: Sheet,
    columns: list[Column],
    scope: Scope,
    cells: dict[Sym, Ref],
    sums: Sums,
    part: slice,
    *,
    divider: bool,
) -> None:
    """Steps with one formula per gradient. Recurrences are anchored, as on Steps."""
    recipe, free = draft.recipe, draft.problem.free
    now = {symbol: column[part] for symbol, column in cells.items()}
    rows = now[STEP].row
    if not len(rows):
        return
    earlier = {
        symbol: column[part.start - 1 : part.start - 1 + len(rows)].fixed for symbol, column in cells.items()
    }
    point = {parameter: now[parameter] for parameter in free}
    gradients = across([now[of(Kind.GRADIENT, parameter)] for parameter in free])
    live: dict[Sym, Any] = {
        **scope,
        **{symbol: cell.fixed for symbol, cell in now.items()},
        TIME: now[STEP] + 1,
    }

    def formula(symbol: Sym, rule: Expr | None) -> Expr:
        if rule is not None:
            return live_rule(rule, {**live, before(symbol): earlier[symbol] if part.start else ZERO})
        if symbol.kind == Kind.PARAMETER:
            return earlier[symbol] + earlier[of(Kind.UPDATE, symbol)] if part.start else draft.starts[symbol]
        if symbol == LOSS:
            pull = div(f.total(across(list(point.values())), gradients), tidy(recipe.gradient_of(UNIT)))
            return substitute(recipe.loss_of(sums.row_loss(point, substitute(pull, scope))), scope)
        return substitute(recipe.gradient_of(sums.term(Sym(Kind.PARAMETER, symbol.name), point)), scope)

    for column in columns:
        style = ROLES[column.symbol.kind].cell.but(line="divider" if divider else "")
        sheet.put(
            rows,
            now[column.symbol].column,
            formula(column.symbol, column.expr),
            style,
            value=now[column.symbol].value,
        )
