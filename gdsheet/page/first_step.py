"""The first step, worked with the real numbers and the addresses of their cells."""

from collections.abc import Mapping

import numpy as np
from markupsafe import Markup

from gdsheet.algebra.expression import ONE, Expr, Kind, Op, Sym, is_op, substitute, symbols
from gdsheet.algebra.to_mathml import DOTS
from gdsheet.algebra.to_numpy import solve
from gdsheet.descent.recipe import LOSS, ROW_LOSS, ROWS
from gdsheet.methods.optimizers import RATE, TIME, before
from gdsheet.page.blocks import Blocks, Fold, Heading, Line, Lines, Table, Text
from gdsheet.page.lesson import SHOWN_EQUATIONS, SHOWN_PARAMETERS, SHOWN_ROWS, Lesson, gradient_of
from gdsheet.page.notation import number, with_values
from gdsheet.page.prose import numeral
from gdsheet.page.update import rules_of

OPEN_LINES = 10
SHOWN_ADDENDS = 8


def first_step(lesson: Lesson) -> Blocks:
    say, math, problem, run = lesson.say, lesson.math, lesson.problem, lesson.run
    few = len(problem.free) <= SHOWN_PARAMETERS
    shown = problem.free if few else [problem.free[index] for index in lesson.pair]
    if len(problem.free) <= 12:
        yield Text(say("first.start", values=[lesson.valued(p, problem.start[p]) for p in problem.free]))
    if lesson.cells:
        yield Text(say("first.cells", sheet=lesson.cells.sheets["steps"]), "note")

    yield Heading(say("first.one_row", row=int(lesson.first_rows[0]) + 1))
    yield from _one_row(lesson, shown)
    yield Heading(say("first.batch" if problem.batched else "first.every_row"))
    if not few:
        yield Text(say("first.two_of_many", names=[math(parameter) for parameter in shown]))
    terms = [Sym(Kind.TERM, parameter.name) for parameter in shown]
    yield from _table(lesson, terms)

    yield Heading(say("first.add_up"))
    recipe = problem.recipe
    totals = [_total(lesson, LOSS, recipe.loss_of(ROW_LOSS), ROW_LOSS)]
    totals += [_total(lesson, gradient_of(term), recipe.gradient_of(term), term) for term in terms]
    yield Lines(totals, "worked")

    yield Heading(say("first.move"))
    yield Lines([line for parameter in shown for line in _moves(lesson, parameter)], "worked key")
    start, after = run.judge.first_loss, run.judge.loss_at(run.path[1])
    yield Text(say("first.fell" if after < start else "first.rose", before=start, after=after))
    yield Text(say("first.rounding"), "note")


def _column(lesson: Lesson, symbol: Sym) -> list[float]:
    values = lesson.first_step
    return list((values[symbol] * values[ONE]).tolist())


def _worked(lesson: Lesson, symbol: Sym, expr: Expr, values: Mapping[Sym, float], cell: str) -> Line:
    sign = "←" if symbol.kind == Kind.NEXT else "="
    # The formula itself stands beside the numbers only where both fit on a line.
    formula = [expr] * (len(symbols(expr)) <= 5 and symbol.kind != Kind.NEXT)
    return lesson.line(
        symbol, *formula, with_values(expr, values), number(values[symbol]), cell=cell, sign=sign
    )


def _one_row(lesson: Lesson, shown: list[Sym]) -> Blocks:
    values = {symbol: float(np.ravel(value)[0]) for symbol, value in lesson.first_step.items()}
    names = {parameter.name for parameter in shown}
    wanted = [e for e in lesson.problem.recipe.row if e.symbol.kind != Kind.TERM or e.symbol.name in names]
    kept = wanted[: 2 * SHOWN_EQUATIONS]
    lines = Lines([_worked(lesson, s, expr, values, lesson.cell(s, 0, 0)) for s, expr in kept], "worked")
    yield Text(
        lesson.say("first.term", term=lesson.math(Sym(Kind.TERM, shown[0].name)), name=lesson.math(shown[0]))
    )
    rest = [Text(lesson.say("more_like_these", count=len(wanted) - len(kept)), "note")] * (wanted != kept)
    yield lines if len(wanted) <= OPEN_LINES else Fold(lesson.say("first.whole_row"), [lines, *rest])


def _table(lesson: Lesson, terms: list[Sym]) -> Blocks:
    problem, rows = lesson.problem, lesson.first_rows
    model, recipe = problem.model, problem.recipe
    formulas = dict(recipe.terms)
    factors = [s for s in symbols(*(formulas[term] for term in terms)) if s.kind != Kind.PARAMETER]
    outputs = [model.targets[0], model.predictions[0], recipe.residuals[0].symbol, ROW_LOSS]
    inputs = [symbol for symbol in factors if symbol in problem.columns]
    columns = list(dict.fromkeys([*inputs[:SHOWN_PARAMETERS], *outputs, *factors[:SHOWN_ADDENDS], *terms]))
    values = [_column(lesson, symbol) for symbol in columns]
    count = len(rows) if len(rows) <= SHOWN_ROWS else SHOWN_ROWS // 2
    body = [[str(rows[row] + 1), *(numeral(column[row]) for column in values)] for row in range(count)]

    def sums(label: str, first: int) -> list[str]:
        added = (ROW_LOSS, *terms)
        pairs = zip(columns, values, strict=True)
        return [label, *(numeral(sum(column[first:])) if s in added else "" for s, column in pairs)]

    if count < len(rows):
        body.append(sums(lesson.say("table.other_rows", count=len(rows) - count), count))

    def heading(symbol: Sym) -> Markup:
        cell = lesson.cell(symbol).rpartition("!")[2]
        formula = formulas[symbol] if symbol in terms and len(symbols(formulas[symbol])) <= 2 else symbol
        return lesson.math(formula) + (Markup('<span class="cell">{}</span>').format(cell) if cell else "")

    yield Table([lesson.say("table.row"), *map(heading, columns)], body, [sums("Σ", 0)], "wide")
    if len(model.targets) > 1:
        yield Text(lesson.say("first.first_output", count=len(model.targets)), "note")


def _total(lesson: Lesson, symbol: Sym, scaled: Expr, addend: Sym) -> Line:
    column = _column(lesson, addend)
    addends = [number(value) for value in column[:SHOWN_ADDENDS]]
    if len(column) > SHOWN_ADDENDS:
        addends = [*addends[:2], DOTS, number(column[-1])]
    total = Op("add", tuple(addends)) if len(addends) > 1 else addends[0]
    if is_op(scaled, "div"):
        scaled = 1 / ROWS * addend  # a line cannot break inside a fraction
    expr = substitute(scaled, {addend: total, ROWS: number(len(column))})
    return lesson.line(symbol, expr, number(lesson.first_step[symbol]), cell=lesson.cell(symbol))


def _moves(lesson: Lesson, parameter: Sym) -> list[Line]:
    run, gradient = lesson.run, gradient_of(parameter)
    rules = rules_of(run.optimizer, parameter)
    known = {
        **run.optimizer.constants,
        **{before(symbol): 0.0 for symbol, _ in rules if symbol.kind == Kind.STATE},
        **{
            RATE: run.rate,
            TIME: 1.0,
            parameter: run.history[parameter][0],
            gradient: run.history[gradient][0],
        },
    }
    values = solve(rules, known)
    return [_worked(lesson, symbol, expr, values, lesson.cell(symbol)) for symbol, expr in rules]
