"""Steps: a block per step, or with one-row updates a plain table with a row per step."""

import numpy as np

from gdsheet.algebra.axes import member, with_sums
from gdsheet.algebra.expression import UNIT, Sym, substitute
from gdsheet.algebra.simplify import tidy
from gdsheet.descent.run import Run
from gdsheet.methods.optimizers import GRADIENT, PARAMETERS, STEP_NUMBER, TIME
from gdsheet.program.recipe import LOSS, PENALTY, ROW_LOSS, ROWS
from gdsheet.workbook import formulas as f
from gdsheet.workbook.block import Block, working_columns
from gdsheet.workbook.cells import Scope
from gdsheet.workbook.layout import Places, Stack
from gdsheet.workbook.rows import Placed, in_cells, put_rows
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets.batches import ORDER, looked_up, order_of
from gdsheet.workbook.sheets.readings import Readings
from gdsheet.workbook.styles import INDEX
from gdsheet.workbook.sums import Sums
from gdsheet.workbook.updates import put_point, put_update
from gdsheet.workbook.words import Column
from gdsheet.workbook.xlsx.book import Sheet

_PRINTED_ROWS = 50


def write(
    setup: Setup, sheet: Sheet, run: Run, readings: Readings, scope: Scope, rest: Sums | None
) -> Placed:
    """The cells of each quantity at the steps that are written out."""
    say, problem, detail = setup.say, setup.problem, setup.plan.detail(run.steps)
    layers = problem.in_arrays if problem.is_network else None
    as_table = problem.batched and problem.batch_size == 1
    kind = "_layers" if layers else "_table" if as_table else "_batches" if problem.batched else ""
    explanation = [say(f"steps.explanation{kind}")]
    if setup.recipe.logarithms and not layers:
        explanation.append(say("steps.guard"))
    if detail <= run.steps:
        explanation.append(say("steps.partial", last=detail - 1))
    stack = Stack(sheet)
    stack.title(say("steps.title"), " ".join(explanation))
    if layers:
        from gdsheet.workbook.sheets import layered_steps

        return layered_steps.put(setup, stack, run, readings, dict(scope), layers)
    if as_table:
        return _put_table(setup, stack, run, readings, dict(scope))
    return _put_blocks(setup, stack, run, readings, dict(scope), rest)


def _put_blocks(
    setup: Setup, stack: Stack, run: Run, readings: Readings, scope: Scope, rest: Sums | None
) -> Placed:
    words, plan, problem = setup.words, setup.plan, setup.problem
    steps, size = np.arange(plan.detail(run.steps))[:, None], plan.block_rows
    rates = words.rate_columns(run.optimizer)
    block = Block(
        words,
        stack,
        [setup.say("steps.step", step=step) for step in range(len(steps))],
        size,
        working_columns(words, weighted=readings.counted is not None),
        {
            **words.sum_lines,
            **{column.symbol: column.heading for column in rates},
            **{rule: words.rule(run.optimizer, rule) for rule, _ in run.optimizer.rules()},
        },
        rest=rest if size < plan.batch_rows else None,
        pinned=True,
    )
    if run.optimizer.counts_steps:
        scope[TIME] = block.aside(PARAMETERS).put(steps + 1, INDEX.but(format='"t = "0')).fixed
    for rate in rates:
        scope[STEP_NUMBER] = block.aside(rate.symbol).put(
            steps, INDEX.but(format=f'"{setup.say("word.step")} "0')
        )
        formula = in_cells(rate.expr or rate.symbol, scope)
        scope[rate.symbol] = block.under(problem.free[0], rate.symbol).put(formula, rate.role.cell).fixed
    point = put_point(setup, run, scope, block.under)
    placed = dict(point)
    if problem.batched:
        order = order_of(run, size)
        placed[ORDER] = block.numbers.put(order, INDEX, where=order > 0)
        count = f.formula("COUNT({})", placed[ORDER].span, value=np.sum(order > 0, axis=1, keepdims=True))
        scope[ROWS] = block.aside(GRADIENT).put(count, INDEX.but(format='"N = "0'))
        placed |= block.put_rows({**scope, **point, **looked_up(readings, placed[ORDER])}, order > 0)
    else:
        block.numbers.put(np.arange(1, size + 1), INDEX)
        placed |= block.put_rows(
            {**scope, **point, **{s: cells[:size] for s, cells in readings.columns.items()}}
        )
    placed |= block.put_sums(placed, point, scope)
    placed |= put_update(setup, run, {**scope, **placed}, block.under)

    stack.sheet.handout &= size <= _PRINTED_ROWS and not problem.is_network  # Inspect shows those better
    ends = block.parts["gap"].ravel()
    stack.sheet.printed_rows = int(
        ends[0] if problem.is_network else ends[ends <= _PRINTED_ROWS].max(initial=ends[0])
    )
    return placed


def _put_table(setup: Setup, stack: Stack, run: Run, readings: Readings, scope: Scope) -> Placed:
    say, words, free = setup.say, setup.words, setup.problem.free
    steps = np.arange(run.steps + 1)[:, None]
    listing = stack.listing(steps.shape, groups=True)
    listing.freeze(columns=1)
    scope[STEP_NUMBER] = listing.count(say("word.step"), steps)
    scope[TIME] = scope[STEP_NUMBER] + 1
    listing.count(say("word.epoch"), steps // setup.problem.steps_per_epoch + 1)
    placed = {ORDER: listing.count("i", np.array(run.batches) + 1)}

    # Of one row, a sum is the row's own number, and needs a column only if something multiplies it.
    totals = {
        s: tidy(substitute(with_sums(e, lambda body: body), {ROWS: UNIT}))
        for s, e in setup.recipe.totals.items()
    }
    aliases = {symbol: expr for symbol, expr in totals.items() if isinstance(expr, Sym)}
    now = [Column(parameter, words.parameter(parameter, "\n"), say("group.now")) for parameter in free]
    working = words.given + words.columns(setup.recipe.row)
    if setup.recipe.penalised:
        working.append(Column(PENALTY, say("descent.penalty"), say("group.loss"), setup.recipe.penalty))
        totals[LOSS] = ROW_LOSS + PENALTY
    working += [
        Column(s, words.spell(s), say("group.loss" if s == LOSS else "column.gradient"), e)
        for s, e in totals.items()
        if s not in aliases
    ]
    working += words.rate_columns(run.optimizer)
    rules = [
        Column(member(rule, p), words.owned(member(rule, p)), words.rule(run.optimizer, rule))
        for rule, _ in run.optimizer.rules()
        for p in free
    ]
    columns = [*now, *working, *rules]
    places = dict(zip((c.symbol for c in columns), listing.reserve([c.head for c in columns]), strict=True))

    def locate(parameter: Sym, array: Sym) -> Places:
        return places[member(array, parameter)]

    placed |= put_point(setup, run, scope, locate)
    given = {**scope, **placed, **looked_up(readings, placed[ORDER])}
    may_vanish = not setup.problem.is_least_squares
    placed |= put_rows([places[column.symbol] for column in working], working, given, may_vanish=may_vanish)
    placed |= {symbol: placed[alias] for symbol, alias in aliases.items()}
    return placed | put_update(setup, run, {**scope, **placed}, locate)
