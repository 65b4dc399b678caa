"""The update rule, printed from the optimiser's own equations."""

import numpy as np

from gdsheet.algebra.expression import Equation, Expr, Kind, Op, Sym, substitute
from gdsheet.methods.optimizers import RATE, STEP_NUMBER, STEP_RATE, Optimizer
from gdsheet.page.blocks import Block, Blocks, Fold, Heading, Line, Lines, Text
from gdsheet.page.context import SHOWN_PARAMETERS, Page, gradient_of
from gdsheet.page.sections.statement import functions_in
from gdsheet.program.recipe import LOSS, ROWS


def rules_of(optimizer: Optimizer, parameter: Sym) -> list[Equation]:
    """The new state and the next value, with the update written out in it."""
    *state, update, (moved, total) = optimizer.rules(parameter)
    return [*state, Equation(moved, substitute(total, {update.symbol: _subtracted(update.expr)}))]


def _subtracted(update: Expr) -> Expr:
    """With its minus sign in front. Tidying all of it would merge Adam's two fractions."""
    match update:
        case Op("mul" | "div" as name, (first, *rest)):
            if isinstance(lead := _subtracted(first), Op) and lead.name == "neg":
                return -Op(name, (lead.args[0], *rest))
    return update


def update(page: Page) -> Blocks:
    say, run, problem = page.say, page.run, page.problem
    yield Text(say("update.idea", rate=page.valued(RATE, run.rate)))
    if cell := page.cell(RATE):
        yield Text(say("update.rate_cell", cell=cell), "note")
    if problem.batched:
        yield from _batches(page)
    page = page.in_batch
    for symbol, expr in run.optimizer.timing[1:]:
        yield Text(say("update.schedule", step_rate=page.math(STEP_RATE), step=page.math(STEP_NUMBER)))
        yield Lines([page.line(symbol, expr, cell=page.cell(symbol))])
        yield from map(Text, functions_in(page, "update"))
        yield Text(say("update.scheduled_rates", first=float(run.rates[0]), last=float(run.rates[-2])))
    in_full = not run.optimizer.state and len(problem.free) <= SHOWN_PARAMETERS
    yield from _rule(page, run.optimizer, problem.free if in_full else problem.free[:1])
    if not in_full and len(problem.free) > 1:
        yield Text(say("update.each"))
    others: list[Block] = [] if run.optimizer.state else [Text(say("update.counting"), "note")]
    for optimizer in run.optimizers.values():
        if optimizer.name != run.optimizer.name:
            others += _rule(page, optimizer, problem.free[:1])
    raced = any(other.optimizer.name != run.optimizer.name for other in run.contenders)
    yield Fold(say("update.others"), others, "algebra" if raced else "bulk")
    if len(problem.free) > 1:
        yield Heading(say("update.at_once_title"))
        yield Text(say("update.at_once"))
        yield from _one_at_a_time(page)


def _batches(page: Page) -> Blocks:
    say, problem, math = page.say, page.problem, page.in_batch.math
    key = "update.batches" if problem.batch_size > 1 else "update.single_rows"
    order = say("update.in_order" if problem.settings.no_shuffle else "update.shuffled")
    yield Text(say(key, size=problem.batch_size, steps=problem.steps_per_epoch, order=order))
    count = say("update.batch_count", rows=math(ROWS)) if problem.loss.averaged else ""
    yield Text(say("update.batch_loss", batch_loss=math(LOSS), loss=page.math(LOSS)) + count)


def _rule(page: Page, optimizer: Optimizer, parameters: list[Sym]) -> Blocks:
    is_own = optimizer.name == page.run.optimizer.name

    def line(symbol: Sym, expr: Expr) -> Line:
        cell = page.cell(symbol) if is_own else ""
        return page.line(symbol, expr, cell=cell, sign="←" if symbol.kind == Kind.NEXT else "=")

    if words := page.say.optional(f"update.optimizer.{optimizer.name}"):
        yield Text(words)
    yield Lines([line(*rule) for parameter in parameters for rule in rules_of(optimizer, parameter)], "key")
    if optimizer.state:
        values = [page.valued(symbol, value) for symbol, value in optimizer.constants.items()]
        counting = page.say("update.counting") if is_own else ""
        yield Text(counting + page.say("update.constants", values=values), "note")


def _one_at_a_time(page: Page) -> Blocks:
    """How the last parameter's slope would change if the first had already moved."""
    problem, path = page.problem, page.run.path
    first, last = problem.free[0], problem.free[-1]
    early = problem.work_out(np.append(path[1, 0], path[0, 1:]), page.first_rows)
    true, stale = (float(values[gradient_of(last)]) for values in (page.first_step, early))
    if abs(stale - true) > 1e-3 * abs(true) > 0:
        names = {"first": page.math(first), "gradient": page.math(gradient_of(last))}
        yield Text(page.say("update.one_at_a_time", true=true, stale=stale, **names))
