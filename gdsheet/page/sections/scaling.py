"""Why and how the inputs are standardised, or the parameters counted in round units."""

import numpy as np

from gdsheet.algebra.expression import Kind, Sym
from gdsheet.algebra.numerals import numeral
from gdsheet.descent.optimum.landscape import Landscape
from gdsheet.descent.tuning import run_with
from gdsheet.methods.optimizers import RATE
from gdsheet.page.blocks import Blocks, HtmlTable, Lines, Text
from gdsheet.page.context import SHOWN_COLUMNS, SHOWN_PARAMETERS, Page
from gdsheet.page.notation import with_values
from gdsheet.page.sections.statement import equations


def scaling(page: Page) -> Blocks:
    say, problem = page.say, page.problem
    columns = problem.scaling.columns
    if not columns:
        return
    yield Text(say("scaling.why"))
    yield Text(say("scaling.centred" if any(column.centred for column in columns) else "scaling.divided"))
    yield Lines(
        [
            page.line(symbol, expr, with_values(expr, problem.scaling.statistics), cell=page.cell(symbol))
            for symbol, expr in (column.equation for column in columns[:SHOWN_PARAMETERS])
        ]
    )
    if len(columns) > SHOWN_PARAMETERS:
        yield Text(say("more_like_these", count=len(columns) - SHOWN_PARAMETERS), "note")
    yield Text(say("scaling.model"))
    if not problem.scaling.units:
        yield from _changed_equations(page)


def units(page: Page) -> Blocks:
    say, problem = page.say, page.problem
    if not problem.scaling.units:
        return
    if problem.is_network:
        unit = max(problem.scaling.units.values())
        yield Text(say("units.network", unit=unit, actual=page.math(problem.model.targets[0])))
    else:
        parameter, unit = max(problem.scaling.units.items(), key=lambda pair: abs(np.log(pair[1])))
        yield Text(say("units.curve", name=page.math(parameter), unit=unit))
    yield from _changed_equations(page)


def _changed_equations(page: Page) -> Blocks:
    problem = page.problem
    changed = [e for e in problem.model.equations if problem.original.definitions.get(e.symbol) != e.expr]
    yield from equations(page, changed)


def why_scale(page: Page) -> Blocks:
    """The first step again, on the raw inputs."""
    say, run, problem = page.say, page.run, page.problem
    if not (problem.scaling.columns and problem.original_design and len(problem.model.predictions) == 1):
        return
    raw = problem.unscaled()
    assert raw.design
    with np.errstate(all="ignore"):
        sizes = np.abs(raw.design.matrix(raw.known())[:, :-1]).mean(axis=0)
    step = run_with(Landscape(raw), run.optimizer, run.rate, 1)
    gradient = step.gradients[0]
    yield Text(say("scaling.raw_step", rate=page.valued(RATE, run.rate)))
    shown = sorted(np.argsort(-sizes, kind="stable")[:SHOWN_COLUMNS].tolist())
    inputs = list(raw.design.forms[0].inputs.values())
    body = [
        [
            page.math(raw.free[i]),
            page.math(inputs[i]),
            *map(numeral, (sizes[i], gradient[i], step.path[0, i], step.path[1, i])),
        ]
        for i in shown
    ]
    yield HtmlTable(
        [say(f"table.{key}") for key in ("parameter", "input", "size", "gradient", "start", "next")], body
    )
    before, after = step.problem.first_loss, step.final_loss
    yield Text(say("scaling.survives" if after <= before else "scaling.blows_up", before=before, after=after))


def conversion(page: Page) -> Blocks:
    """From the parameters descended in, back to the table's units."""
    conversions = list(page.problem.scaling.conversions.items())
    if conversions:
        yield Text(page.say("units.back" if page.problem.scaling.units else "scaling.back"))
        shown = conversions if len(conversions) <= SHOWN_PARAMETERS else [conversions[0], conversions[-1]]
        yield Lines([page.line(Sym(Kind.ORIGINAL, parameter.name), expr) for parameter, expr in shown])
