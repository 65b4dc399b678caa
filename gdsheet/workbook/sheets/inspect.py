"""Inspect: whichever step is typed on Start, row by row, and a check of its gradient."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from gdsheet.algebra.axes import ROW, member, with_sums
from gdsheet.algebra.expression import ONE, Expr, Sym, substitute
from gdsheet.algebra.logic import above, when
from gdsheet.methods.optimizers import GRADIENT, PARAMETERS, UPDATE
from gdsheet.program.recipe import LOSS, PENALTY, ROWS
from gdsheet.workbook import formulas as f
from gdsheet.workbook.block import Block, working_columns
from gdsheet.workbook.cells import Cell, Scope
from gdsheet.workbook.layout import Stack, area
from gdsheet.workbook.rows import Placed, RowSet
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets.batches import ORDER, ShownBatch, looked_up, shown_batch
from gdsheet.workbook.sheets.descent import Track
from gdsheet.workbook.sheets.gradient_check import Check
from gdsheet.workbook.sheets.readings import Readings
from gdsheet.workbook.styles import INDEX, INPUT, Role
from gdsheet.workbook.sums import Sums
from gdsheet.workbook.words import Column
from gdsheet.workbook.xlsx.appearance import blank_unused


class Shown(Struct, frozen=True):
    point: Mapping[Sym, Cell]  # the parameters at the shown step
    gradient_check: Cell


def write(setup: Setup, readings: Readings, track: Track, rest: Sums | None) -> Shown:
    say, problem, plan, sheet = setup.say, setup.problem, setup.plan, setup.tabs["inspect"]
    layers = problem.in_arrays if plan.inlined is None else None
    head = Stack(sheet)
    head.title(say("inspect.title"), say("inspect.explanation_network" if layers else "inspect.explanation"))
    controls = head.line()
    controls.field(say("word.step"), setup.shown_step, INDEX.but(bold=True, size=12))
    head.freeze()
    head.line()

    def at_shown_step(symbol: Sym) -> Expr:
        return f.index(track.steps[symbol].whole, setup.shown_step + 1)

    numbers = shown_batch(setup, track.written[ORDER]) if problem.batched else None
    chosen: Expr | None = None
    if plan.inlined is None:
        cell = controls.field(say("inspect.row"), plan.inspected_rows // 2 + 1, INPUT)
        sheet.accept(
            [cell], say("input.whole", low=1, high=plan.inspected_rows), 1, plan.inspected_rows, "whole"
        )
        chosen = setup.book.define("shown_row", cell)

    parameters = {p: at_shown_step(p) for p in problem.free}
    # A layered model opens on its matrices, with the check beside them. Other models open on the check.
    left, one_row = head.below(), {}
    if layers:
        from gdsheet.workbook.sheets import close_up
    if layers and chosen:
        number = f.index(numbers.used.whole, chosen) if numbers else chosen
        one_row = close_up.put_one_row(setup, left, layers, readings, number, parameters)
        sheet.printed_rows, sheet.printed_columns = left.bottom, left.right
    sheet.handout = bool(layers)  # otherwise it would repeat Steps
    if layers and problem.is_layered:
        point, placed = close_up.put_every_row(setup, left, layers, readings, numbers, parameters)
        check, scope = Check(setup, left.beside(), of_one_row=True), setup.scope
    else:
        check = Check(setup, left.beside() if layers else left, of_one_row=chosen is not None)
        check.stack.line()
        point, placed, scope = _put_block(setup, check.stack, readings, numbers, rest, parameters)
    used = {p: (placed[member(GRADIENT, p)].at(0), at_shown_step(member(GRADIENT, p))) for p in problem.free}
    first_loss = track.marks[LOSS].at(0)
    if chosen is None:
        return Shown(point, check.over_rows(RowSet.of(placed, slice(None)), scope, used, first_loss))
    row = one_row or {
        s: f.index(cells.whole, chosen) for s, cells in placed.items() if s not in setup.recipe.totals
    }
    return Shown(point, check.for_one_row({**scope, **row, **point}, used, first_loss))


def _put_block(
    setup: Setup,
    stack: Stack,
    readings: Readings,
    batch: ShownBatch | None,
    rest: Sums | None,
    parameters: Scope,
) -> tuple[dict[Sym, Cell], Placed, Scope]:
    """The parameters' cells, the rows' and the sums', and the single numbers that they use."""
    words, problem, size = setup.words, setup.problem, setup.plan.inspected_rows
    weighted = readings.counted is not None or (batch is not None and problem.rows % size > 0)
    columns = working_columns(words, weighted=weighted)
    block = Block(words, stack, [setup.say("inspect.rows")], size, columns, words.sum_lines, rest=rest)
    point = {
        p: block.under(p, PARAMETERS).put(value, Role.PARAMETER.strong).at(0)
        for p, value in parameters.items()
    }
    scope = {**setup.scope, **point}
    if batch:
        numbers = block.numbers.put(batch.listed, INDEX)
        placed = block.put_rows(
            {**scope, **looked_up(readings, batch.used), ROW: when(above(numbers, 0), 1, 0)}
        )
        count = RowSet.of_blocks(placed).total(ONE, {}) if weighted else float(size)
        scope[ROWS] = block.aside(GRADIENT).put(count, INDEX.but(format='"N = "0')).at(0)
    else:
        block.numbers.put(np.arange(1, size + 1), INDEX)
        placed = block.put_rows({**scope, **{s: cells[:size] for s, cells in readings.columns.items()}})
    placed |= block.put_sums(placed, point, scope)
    if not problem.is_network:
        _put_shares(setup, block, placed, scope)
    return point, placed, scope


def _put_shares(setup: Setup, block: Block, placed: Placed, scope: Scope) -> None:
    """What each row adds to the update. Where that is no simple multiple of the gradient, to the gradient."""
    optimizer, free, listing = setup.run.optimizer, setup.problem.free, block.listing
    recipe, is_multiple = setup.recipe, optimizer.is_plain and not setup.recipe.penalised
    array, key = (UPDATE, "update") if is_multiple else (GRADIENT, "gradient")
    columns = [
        Column(member(array, p), setup.words.owned(member(array, p)), setup.say(f"group.{key}_share"))
        for p in free
    ]
    listing.gap()
    reserved = listing.reserve([column.head for column in columns])
    for parameter, column, places in zip(free, columns, reserved, strict=True):
        gradient = member(GRADIENT, parameter)
        rule = dict(optimizer.rules(parameter)).get(column.symbol, gradient)
        share = with_sums(substitute(rule, {gradient: recipe.fit_slope(parameter)}), lambda term: term)
        places.put(substitute(share, {**scope, **placed}), column.role.cell)
        if recipe.penalised:
            places.on(block.parts[PENALTY]).put(
                substitute(recipe.penalty_slope(parameter), scope), column.role.cell
            )
        places.on(block.parts[GRADIENT]).put(
            substitute(rule, {**scope, **placed}), column.role.strong.but(line="above")
        )
    if ROW in placed:
        blank_unused(listing.sheet, area(reserved[0], reserved[-1]), placed[ROW])
