"""Why and how the inputs are standardised, or the parameters counted in round units."""

import numpy as np

from gdsheet.algebra.expression import Kind, Sym
from gdsheet.descent.judge import Judge
from gdsheet.descent.run import run_with
from gdsheet.methods.optimizers import RATE
from gdsheet.page.blocks import Blocks, Heading, Lines, Table, Text
from gdsheet.page.lesson import SHOWN_COLUMNS, SHOWN_PARAMETERS, Lesson
from gdsheet.page.notation import with_values
from gdsheet.page.prose import numeral
from gdsheet.page.setting import equations


def scaling(lesson: Lesson) -> Blocks:
    say, problem = lesson.say, lesson.problem
    columns = problem.scaling.columns
    if not columns:
        return
    if problem.original_design and len(problem.model.predictions) == 1:
        yield from _raw_step(lesson)
        yield Heading(say("scaling.remedy"))
    else:
        yield Text(say("scaling.why"))
    yield Text(say("scaling.centred" if any(column.centred for column in columns) else "scaling.divided"))
    yield Lines(
        [
            lesson.line(symbol, expr, with_values(expr, problem.scaling.statistics), cell=lesson.cell(symbol))
            for symbol, expr in (column.equation for column in columns[:SHOWN_PARAMETERS])
        ]
    )
    if len(columns) > SHOWN_PARAMETERS:
        yield Text(say("more_like_these", count=len(columns) - SHOWN_PARAMETERS), "note")
    yield Text(say("scaling.model"))
    if not problem.scaling.units:
        yield from _changed_equations(lesson)


def units(lesson: Lesson) -> Blocks:
    say, problem = lesson.say, lesson.problem
    if not problem.scaling.units:
        return
    if problem.is_network:
        unit = max(problem.scaling.units.values())
        yield Text(say("units.network", unit=unit, actual=lesson.math(problem.model.targets[0])))
    else:
        parameter, unit = max(problem.scaling.units.items(), key=lambda pair: abs(np.log(pair[1])))
        yield Text(say("units.curve", name=lesson.math(parameter), unit=unit))
    yield from _changed_equations(lesson)


def _changed_equations(lesson: Lesson) -> Blocks:
    problem = lesson.problem
    changed = [e for e in problem.model.equations if problem.original.definitions.get(e.symbol) != e.expr]
    yield from equations(lesson, changed)


def _raw_step(lesson: Lesson) -> Blocks:
    say, run = lesson.say, lesson.run
    raw = lesson.problem.unscaled()
    assert raw.design
    with np.errstate(all="ignore"):
        sizes = np.abs(raw.design.matrix(raw.known())[:, :-1]).mean(axis=0)
    step = run_with(Judge(raw), run.optimizer, run.rate, 1)
    gradient = step.gradients[0]
    yield Text(say("scaling.raw_step", rate=lesson.valued(RATE, run.rate)))
    shown = sorted(np.argsort(-sizes, kind="stable")[:SHOWN_COLUMNS].tolist())
    inputs = list(raw.design.forms[0].inputs.values())
    body = [
        [
            lesson.math(raw.free[i]),
            lesson.math(inputs[i]),
            *map(numeral, (sizes[i], gradient[i], step.path[0, i], step.path[1, i])),
        ]
        for i in shown
    ]
    yield Table(
        [say(f"table.{key}") for key in ("parameter", "input", "size", "gradient", "start", "next")], body
    )
    before, after = step.judge.first_loss, step.final_loss
    yield Text(say("scaling.survives" if after <= before else "scaling.blows_up", before=before, after=after))


def conversion(lesson: Lesson) -> Blocks:
    """From the parameters descended in, back to the table's units."""
    conversions = list(lesson.problem.scaling.conversions.items())
    if conversions:
        yield Text(lesson.say("units.back" if lesson.problem.scaling.units else "scaling.back"))
        shown = conversions if len(conversions) <= SHOWN_PARAMETERS else [conversions[0], conversions[-1]]
        yield Lines([lesson.line(Sym(Kind.ORIGINAL, parameter.name), expr) for parameter, expr in shown])
