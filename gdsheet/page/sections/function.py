"""The sections that only a function with no table has."""

import math
from collections.abc import Iterator

from gdsheet.algebra.derivative import derivative
from gdsheet.algebra.expression import ZERO, Expr, Kind, Op, Sym, substitute, symbols, walk
from gdsheet.algebra.numerals import numeral
from gdsheet.algebra.polynomial import expand
from gdsheet.algebra.simplify import add, mul, power
from gdsheet.methods.optimizers import STEP_RATE
from gdsheet.page.blocks import Block, Blocks, Fold, HtmlTable, Lines, Text
from gdsheet.page.context import SHOWN_EQUATIONS, SHOWN_PARAMETERS, Page, gradient_of
from gdsheet.page.sections.first_step import moves, worked
from gdsheet.page.sections.statement import functions_in, start
from gdsheet.program.recipe import LOSS

_HOPS = 6
_HIGHEST_POWER = 4


def function(page: Page) -> Blocks:
    say, problem = page.say, page.problem
    yield Text(say("formula.function", loss=page.math(LOSS), names=list(map(page.math, problem.free))))
    yield Lines([page.line(LOSS, problem.recipe.objective, cell=page.cell(LOSS))], "key")
    if page.addresses:
        yield Text(say("model.cells"), "note")
    yield from map(Text, functions_in(page, "model"))
    yield from start(page)
    yield Lines([worked(page, LOSS, problem.recipe.objective, _at_the_start(page), formula=False)], "worked")
    if credit := problem.settings.credit:
        yield Text(credit, "note")


def _at_the_start(page: Page) -> dict[Sym, float]:
    wanted = (*page.problem.parameters, *page.problem.recipe.totals)
    return {symbol: page.first_step.number(symbol) for symbol in wanted}


def slope_formula(page: Page) -> Blocks:
    say, totals = page.say, page.problem.recipe.totals
    gradients = list(map(gradient_of, page.problem.free[:SHOWN_EQUATIONS]))
    yield Text(say("formula.idea"))
    yield Lines([page.line(each, totals[each], cell=page.cell(each)) for each in gradients], "key")
    yield from map(Text, functions_in(page, "derivation"))
    yield Text(say("formula.check"))
    values = _at_the_start(page)
    yield Lines([worked(page, each, totals[each], values, formula=False) for each in gradients], "worked")
    yield from _by_algebra(page)


def _by_algebra(page: Page) -> Blocks:
    """For a polynomial in one variable: the nudge's quotient, with a letter for the nudge."""
    whole = page.problem.recipe.objective
    plain = all(node.name in ("add", "mul", "neg", "pow") for node in walk(whole) if isinstance(node, Op))
    if len(symbols(whole)) > 1 or not plain:
        return
    (variable,) = symbols(whole)
    nudge = Sym(Kind.VALUE, "k" if variable.name == "h" else "h")
    slopes = list(_slopes(whole, variable))
    if not 1 < len(slopes) <= _HIGHEST_POWER:
        return
    change = Op("add", (substitute(whole, {variable: variable + nudge}), -whole))
    # Taylor's terms are what multiplying out leaves.
    terms = [
        expand(mul(1 / math.factorial(count + 1), slope, power(nudge, count)))
        for count, slope in enumerate(slopes)
    ]
    multiplied = expand(mul(add(*terms), nudge))
    names = {"nudge": page.math(nudge), "name": page.math(variable)}
    blocks: list[Block] = [
        Text(page.say("formula.letter", **names)),
        Lines([page.line(None, change, sign=""), page.line(None, multiplied)], "long"),
        Text(page.say("formula.divide", **names)),
        Lines([page.line(None, add(*terms), sign="")], "long"),
        Text(page.say("formula.vanishes", slope=page.math(terms[0]), **names)),
    ]
    yield Fold(page.say("formula.title"), blocks)


def _slopes(expr: Expr, variable: Sym) -> Iterator[Expr]:
    for _ in range(_HIGHEST_POWER + 1):
        if (expr := derivative(expr, variable)) == ZERO:
            return
        yield expr


def first_step(page: Page) -> Blocks:
    say, run, problem = page.say, page.run, page.problem
    shown = problem.free[:SHOWN_PARAMETERS]
    yield Text(say("first.idea"))
    yield moves(page, shown)
    before, after = run.losses[:2].tolist()
    key = "first.fell" if after < before else "first.rose"
    yield Text(say(key, loss=page.math(LOSS), before=before, after=after))
    columns = {each: run.path[:, place] for place, each in enumerate(shown)} | {LOSS: run.losses}
    columns |= {gradient_of(each): run.gradients[:, place] for place, each in enumerate(shown)}
    if run.optimizer.schedule:
        columns[STEP_RATE] = run.rates
    body = [
        [str(step), *(numeral(column[step]) for column in columns.values())]
        for step in range(min(_HOPS, run.steps + 1))
    ]
    yield Text(say("first.again"))
    yield HtmlTable([page.catalogue("word.step"), *map(page.math, columns)], body)
    yield Text(say("first.rounding"), "note")
