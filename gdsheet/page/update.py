"""The update rule, printed from the optimiser's own equations."""

import numpy as np

from gdsheet.algebra.expression import Equation, Expr, Kind, Op, Sym, substitute
from gdsheet.methods.optimizers import RATE, Optimizer
from gdsheet.page.blocks import Blocks, Fold, Heading, Line, Lines, Text
from gdsheet.page.lesson import SHOWN_PARAMETERS, Lesson, gradient_of


def rules_of(optimizer: Optimizer, parameter: Sym) -> list[Equation]:
    """The new state and the next value, with the update written out in it."""
    *state, update, (moved, total) = optimizer.rules(parameter.name)
    return [*state, Equation(moved, substitute(total, {update.symbol: _subtracted(update.expr)}))]


def _subtracted(update: Expr) -> Expr:
    """With its minus sign in front. Tidying all of it would merge Adam's two fractions."""
    match update:
        case Op("mul" | "div" as name, (first, *rest)):
            if isinstance(lead := _subtracted(first), Op) and lead.name == "neg":
                return -Op(name, (lead.args[0], *rest))
    return update


def update(lesson: Lesson) -> Blocks:
    say, run, problem = lesson.say, lesson.run, lesson.problem
    rate = lesson.valued(RATE, run.rate)
    yield Text(say("update.idea", rate=rate))
    if cell := lesson.cell(RATE):
        yield Text(say("update.rate_cell", cell=cell), "note")
    in_full = not run.optimizer.state and len(problem.free) <= SHOWN_PARAMETERS
    yield from _rule(lesson, run.optimizer, problem.free if in_full else problem.free[:1])
    if not in_full and len(problem.free) > 1:
        yield Text(say("update.each"))
    others = {other.optimizer.name: other.optimizer for other in run.contenders}
    for name, optimizer in others.items():
        if name != run.optimizer.name:
            title = say("update.other", name=lesson.catalogue(f"optimizer.{name}.name"))
            yield Fold(title, list(_rule(lesson, optimizer, problem.free[:1])))
    if problem.batched:
        key = "update.batches" if problem.batch_size > 1 else "update.single_rows"
        order = say("update.in_order" if problem.settings.no_shuffle else "update.shuffled")
        yield Text(say(key, size=problem.batch_size, steps=problem.steps_per_epoch, order=order))
    if len(problem.free) > 1:
        yield Heading(say("update.at_once_title"))
        yield Text(say("update.at_once"))
        yield from _one_at_a_time(lesson)


def _rule(lesson: Lesson, optimizer: Optimizer, parameters: list[Sym]) -> Blocks:
    def line(symbol: Sym, expr: Expr) -> Line:
        cell = lesson.cell(symbol) if optimizer is lesson.run.optimizer else ""
        return lesson.line(symbol, expr, cell=cell, sign="←" if symbol.kind == Kind.NEXT else "=")

    if words := lesson.say.optional(f"update.optimizer.{optimizer.name}"):
        yield Text(words)
    yield Lines([line(*rule) for parameter in parameters for rule in rules_of(optimizer, parameter)], "key")
    if optimizer.state:
        values = [lesson.valued(symbol, value) for symbol, value in optimizer.constants.items()]
        yield Text(lesson.say("update.constants", values=values), "note")


def _one_at_a_time(lesson: Lesson) -> Blocks:
    """How the last parameter's slope would change if the first had already moved."""
    problem, path = lesson.problem, lesson.run.path
    first, last = problem.free[0], problem.free[-1]
    early = problem.work_out(np.append(path[1, 0], path[0, 1:]), lesson.first_rows, gradient=True)
    true, stale = (float(values[gradient_of(last)]) for values in (lesson.first_step, early))
    if abs(stale - true) > 1e-3 * abs(true) > 0:
        names = {"first": lesson.math(first), "gradient": lesson.math(gradient_of(last))}
        yield Text(lesson.say("update.one_at_a_time", true=true, stale=stale, **names))
