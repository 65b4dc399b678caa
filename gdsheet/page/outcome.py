"""How the run ended: the loss curve and the result."""

import math

from gdsheet.algebra.expression import Expr, Sym
from gdsheet.descent.diagnosis import diagnose
from gdsheet.descent.judge import Status
from gdsheet.page.blocks import Blocks, Figures, Fold, Line, Lines, Table, Text
from gdsheet.page.curves import loss_curves
from gdsheet.page.lesson import Lesson
from gdsheet.page.prose import DIGITS, numeral
from gdsheet.page.scaling import conversion
from gdsheet.page.surface import Window, surface
from gdsheet.report.wording import READABLE_PARAMETERS, contender_name, with_numbers


def outcome(lesson: Lesson) -> Blocks:
    say, run, problem = lesson.say, lesson.run, lesson.problem
    yield Text(say("result.repeat", steps=run.steps, before=run.judge.first_loss, after=run.final_loss))
    yield Figures([loss_curves(lesson, [run]), loss_curves(lesson, [run], log=True)])
    verdict, *notes = map(lesson.catalogue.say, diagnose(run))
    yield Text(verdict, "statement")
    yield from map(Text, notes)
    if run.status != Status.DIVERGED:
        yield from conversion(lesson)
        if len(problem.parameters) <= READABLE_PARAMETERS and all(map(math.isfinite, run.result.values())):
            yield Text(say("result.fitted"))
            yield Lines([_fitted(lesson, *equation) for equation in problem.typed], "key fitted")
            if lesson.glossary.entries:
                yield lesson.glossary
    table = _parameters(lesson)
    yield (
        table
        if len(problem.free) <= READABLE_PARAMETERS
        else Fold(say("result.all_parameters"), [table], "bulk")
    )
    if run.exact:
        yield Text(say("result.exact"), "note")
    if run.accuracy is not None:
        yield Text(say("result.accuracy", share=f"{run.accuracy:.1%}"))
    if run.test_accuracy is not None:
        yield Text(say("result.test_accuracy", share=f"{run.test_accuracy:.1%}"))
    elif run.test_loss is not None:
        yield Text(say("result.test_loss", loss=run.test_loss))


def _fitted(lesson: Lesson, symbol: Sym, expr: Expr) -> Line:
    return lesson.line(symbol, with_numbers(expr, lesson.run.result, DIGITS))


def _parameters(lesson: Lesson) -> Table:
    say, run, problem = lesson.say, lesson.run, lesson.problem
    names = [parameter.name for parameter in problem.free]
    columns = {
        say("table.start"): [*run.path[0], run.judge.first_loss],
        say("table.step", step=run.steps): [*run.path[-1], run.final_loss],
    }
    if problem.scaling.conversions:
        columns[say("table.original")] = [*(run.result[name] for name in names), run.final_loss]
    if run.exact:
        columns[say("table.exact")] = [*(run.exact[name] for name in names), run.judge.exact_loss]
    labels = [*map(lesson.math, problem.free), lesson.catalogue("word.loss")]
    *body, foot = ([label, *map(numeral, row)] for label, *row in zip(labels, *columns.values(), strict=True))
    return Table([say("table.parameter"), *columns], body, [foot])


def comparison(lesson: Lesson) -> Blocks:
    say, runs = lesson.say, lesson.run.contenders
    if not runs:
        return
    names = [contender_name(run, lesson.catalogue) for run in runs]
    yield Text(say("compare.idea", steps=lesson.run.steps))
    paths = surface(lesson, runs, Window.of(lesson.run))
    yield Figures([loss_curves(lesson, runs, names, log=True), paths])
    body = [
        [name, numeral(run.final_loss), say(f"compare.{run.status}")]
        for name, run in zip(names, runs, strict=True)
    ]
    yield Table([say("compare.run"), lesson.catalogue("word.loss"), say("compare.status")], body)
