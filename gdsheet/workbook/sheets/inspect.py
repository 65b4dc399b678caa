"""Inspect: whichever step is typed on Start, row by row, and a check of its gradient."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gdsheet.algebra.expression import Expr, Kind, Sym, call, substitute
from gdsheet.descent.layers import layers_of
from gdsheet.descent.recipe import COUNTED, ROWS, Recipe
from gdsheet.workbook import formulas as f
from gdsheet.workbook.block import INDEX_COLUMN, Block
from gdsheet.workbook.columns import Column, Scope, live_rule, put_groups, put_headings
from gdsheet.workbook.draft import Draft, of
from gdsheet.workbook.grid import Sheet
from gdsheet.workbook.live import Ref
from gdsheet.workbook.sheets import gradient_check, matrices
from gdsheet.workbook.sheets.data import DataCells
from gdsheet.workbook.sheets.steps import ORDER
from gdsheet.workbook.sheets.workings import Workings
from gdsheet.workbook.styles import INDEX, INPUT, LABEL, SECTION, Role
from gdsheet.workbook.sums import Sums

_CONTROLS = 3


@dataclass(frozen=True)
class InspectCells:
    point: Mapping[Sym, Ref]  # the parameters at the shown step
    gradient_check: Ref


def write(
    draft: Draft,
    sheet: Sheet,
    data: DataCells,
    written: Scope,
    descent: Mapping[Sym, Ref],
    rest: Sums | None,
    workings: Workings,
) -> InspectCells:
    say, problem, plan = draft.say, draft.problem, draft.plan
    short_batches = problem.batched and problem.rows % problem.batch_size
    recipe = plan.switched_recipe if short_batches else draft.recipe
    inlined = plan.inline(recipe)
    layers = layers_of(problem.model) if inlined is None and len(problem.recipe.forward) > 1 else []
    # A network opens on its matrices, with the check beside them. Other models open on the check.
    check_column = matrices.width(layers) + 2 if layers else INDEX_COLUMN
    top = _CONTROLS + 2 + max(matrices.height(layers, problem), gradient_check.height(problem)) + 2
    block = Block(draft.words, recipe, np.array([[top + 1]]), plan.inspected_rows, rest)
    block.put_frame(sheet)
    block.put_groups(sheet, top)
    sheet.put(block.top, INDEX_COLUMN, say("inspect.rows"), SECTION.but(line=""))

    def at_shown_step(symbol: Sym) -> Expr:
        return f.index(descent[symbol].whole, draft.shown_step + 1)

    point = {
        parameter: sheet.put(block.now, column, at_shown_step(parameter), Role.PARAMETER.strong).at(0)
        for parameter, column in block.parameter_columns.items()
    }
    scope = {**draft.scope, **point, **_rows(draft, sheet, block, data, written)}
    block.put_rows(sheet, scope)
    if problem.batched:
        counted = f.total(scope[COUNTED].span) if short_batches else float(block.size)
        scope[ROWS] = sheet.put(block.sums, INDEX_COLUMN, counted, INDEX.but(format='"N = "0')).at(0)
    block.put_sums(sheet, scope, scope[ROWS])
    if not problem.is_network:
        _put_shares(draft, sheet, block, recipe, scope, top)

    sheet.put(_CONTROLS, 1, say("word.step"), LABEL)
    sheet.put(_CONTROLS, 2, draft.shown_step, INDEX.but(bold=True, size=12))
    check = gradient_check.Check(draft, sheet, _CONTROLS + 2, check_column, scope, at_shown_step, descent)
    if inlined:
        passed = check.over_rows(inlined, recipe)
    else:
        row = _chosen_row(draft, sheet, block, scope)
        if layers:
            row = matrices.put(draft, sheet, _CONTROLS + 2, layers, row)
        passed = check.for_one_row(row, scope, workings)
    key = "inspect.explanation_network" if layers else "inspect.explanation"
    sheet.introduce(say("inspect.title"), say(key))
    sheet.freeze(_CONTROLS)
    sheet.handout = bool(layers)  # otherwise it would repeat Steps
    if layers:
        sheet.printed = (top - 2, check_column + gradient_check.WIDTH - 1)
    return InspectCells(point, passed)


def _rows(draft: Draft, sheet: Sheet, block: Block, data: DataCells, written: Scope) -> Scope:
    """Numbers the block's rows, and says where their data is."""
    if not draft.problem.batched:
        sheet.put(block.rows, INDEX_COLUMN, np.arange(1, block.size + 1), INDEX)
        return {symbol: cells[: block.size] for symbol, cells in data.columns.items()}
    order: Ref = written[ORDER]
    stride, numbers = int(order.row[1, 0] - order.row[0, 0]), order.value[draft.shown_step.value]
    for place, (row, number) in enumerate(zip(block.rows[0].tolist(), numbers.tolist(), strict=True), 1):
        position = stride * draft.shown_step + place
        sheet.put(
            row,
            INDEX_COLUMN,
            f.formula("N(INDEX({},{}))", order.whole, position, value=np.array(number)),
            INDEX,
        )
    chosen = Ref(sheet.name, block.rows, INDEX_COLUMN, numbers[None, :])
    # The last batch of an epoch may be short, which leaves a 0 here.
    scope: Scope = {symbol: f.index(cells, call("max", chosen, 1)) for symbol, cells in data.ranges.items()}
    return scope | {COUNTED: f.if_(f.above(chosen, 0), 1, 0)} if block.recipe is not draft.recipe else scope


def _put_shares(draft: Draft, sheet: Sheet, block: Block, recipe: Recipe, scope: Scope, groups: int) -> None:
    """What each row adds to the update. Where the optimiser has a memory, to the gradient."""
    optimizer, first = draft.run.optimizer, block.last_column + 2
    kind = Kind.GRADIENT if optimizer.state else Kind.UPDATE
    group = draft.say("group.gradient_share" if optimizer.state else "group.update_share")
    columns = [Column(of(kind, p), draft.words.owned(of(kind, p)), group, None) for p in draft.problem.free]
    sheet.widths[first - 1] = 3
    put_groups(sheet, groups, first, columns)
    put_headings(sheet, block.headings, first, columns)
    for place, (parameter, column) in enumerate(zip(draft.problem.free, columns, strict=True), first):
        gradient = of(Kind.GRADIENT, parameter)
        rule = dict(optimizer.rules(parameter.name)).get(column.symbol, gradient)
        share = substitute(recipe.gradient_of(of(Kind.TERM, parameter)), scope)
        sheet.put(block.rows, place, live_rule(rule, {**scope, gradient: share}), column.role.cell)
        sheet.put(block.sums, place, live_rule(rule, scope), column.role.strong.but(line="above"))


def _chosen_row(draft: Draft, sheet: Sheet, block: Block, scope: Scope) -> Scope:
    """The scope of one of the block's rows, which the reader picks."""
    sheet.put(_CONTROLS, 3, draft.say("inspect.row"), LABEL)
    cell = sheet.put(_CONTROLS, 4, block.size // 2 + 1, INPUT)
    sheet.accept(cell, draft.say("input.whole", low=1, high=block.size), "whole", "between", 1, block.size)
    chosen = draft.book.define("shown_row", cell)
    picked = {
        column.symbol: f.index(scope[column.symbol].whole, chosen)
        for column in (*block.working, *block.terms)
    }
    return {**scope, **picked}
