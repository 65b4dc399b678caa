"""The first step, worked with the real numbers and the addresses of their cells."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from gdsheet.algebra.axes import ROW, axis_of, member, with_sums
from gdsheet.algebra.expression import ONE, Equation, Expr, Kind, Op, Sym, symbols
from gdsheet.algebra.numerals import numeral
from gdsheet.algebra.to_mathml import DOTS
from gdsheet.algebra.to_numpy import solve
from gdsheet.methods.optimizers import CLOCK, RATE, START
from gdsheet.page.blocks import Blocks, Fold, Heading, HtmlTable, Line, Lines, Text
from gdsheet.page.context import SHOWN_EQUATIONS, SHOWN_PARAMETERS, Page, gradient_of, shown_rows
from gdsheet.page.notation import number, with_values
from gdsheet.page.sections.statement import NAMED_PARAMETERS, factor_first, stated_totals
from gdsheet.page.sections.update import rules_of
from gdsheet.program.recipe import LOSS, PENALTY, ROW_LOSS, ROWS

OPEN_LINES = 10
SHOWN_ADDENDS = 8


def first_step(page: Page) -> Blocks:
    whole_loss, page = page.math(LOSS), page.in_batch
    say, math, problem = page.say, page.math, page.problem
    few = len(problem.free) <= SHOWN_PARAMETERS
    shown = problem.free if few else [problem.free[index] for index in page.examples]
    if len(problem.free) <= NAMED_PARAMETERS:
        yield Text(say("first.start", values=[page.valued(p, problem.start[p]) for p in problem.free]))

    yield Heading(say("first.one_row", row=int(page.first_rows[page.telling_place]) + 1))
    yield from _one_row(page, shown)
    yield Heading(say("first.batch" if problem.batched else "first.every_row"))
    if not few:
        yield Text(say("first.two_of_many", names=[math(parameter) for parameter in shown]))
    terms = [Sym(Kind.TERM, parameter.name) for parameter in shown]
    yield from _table(page, terms)
    if page.addresses:
        yield Text(say("first.cells", sheet=page.addresses.sheets["steps"]), "note")

    yield Heading(say("first.add_up"))
    totals = [PENALTY, LOSS] if problem.recipe.penalised else [LOSS]
    yield Lines([_total(page, symbol) for symbol in (*totals, *map(gradient_of, shown))], "worked")

    yield Heading(say("first.move"))
    yield from _moved(page, shown, whole_loss)


def first_move(page: Page) -> Blocks:
    """Where the gradients have been worked out already."""
    shown = [page.problem.free[index] for index in page.examples]
    yield Text(page.say("first.two_of_many", names=[page.math(parameter) for parameter in shown]))
    yield from _moved(page.in_batch, shown, page.math(LOSS))


def _moved(page: Page, shown: list[Sym], whole_loss: Markup) -> Blocks:
    say, run = page.say, page.run
    yield moves(page, shown)
    start, after = run.problem.first_loss, run.problem.loss_at(run.path[1])
    yield Text(
        say("first.fell" if after < start else "first.rose", loss=whole_loss, before=start, after=after)
    )
    yield Text(say("first.rounding"), "note")


def _column(page: Page, symbol: Sym) -> list[float]:
    values = page.first_step
    return list((values[symbol] * values[ONE]).tolist())


def worked(
    page: Page, symbol: Sym, expr: Expr, values: Mapping[Sym, float], cell: str = "", *, formula: bool = True
) -> Line:
    sign = "←" if symbol.kind == Kind.NEXT else "="
    # The formula itself stands beside the numbers only where both fit on a line.
    stated = [expr] if formula and len(symbols(expr)) <= 5 and symbol.kind != Kind.NEXT else []
    return page.line(symbol, *stated, with_values(expr, values), number(values[symbol]), cell=cell, sign=sign)


def _one_row(page: Page, shown: list[Sym]) -> Blocks:
    row = page.problem.recipe.row
    used = symbols(*(side for equation in row for side in equation))
    place = page.telling_place
    values = {symbol: _column(page, symbol)[place] for symbol in used}
    names = {parameter.name for parameter in shown}
    wanted = [e for e in row if e.symbol.kind != Kind.TERM or e.symbol.name in names]
    kept = wanted[: 2 * SHOWN_EQUATIONS]
    lines = Lines([worked(page, s, expr, values, page.cell(s, 0, place)) for s, expr in kept], "worked")
    yield Text(
        page.say("first.term", term=page.math(Sym(Kind.TERM, shown[0].name)), name=page.math(shown[0]))
    )
    rest = [Text(page.say("more_like_these", count=len(wanted) - len(kept)), "note")] * (wanted != kept)
    yield lines if len(wanted) <= OPEN_LINES else Fold(page.say("first.whole_row"), [lines, *rest])


def _table(page: Page, terms: list[Sym]) -> Blocks:
    problem, rows = page.problem, page.first_rows
    model, recipe = problem.model, problem.recipe
    formulas = dict(recipe.terms)
    factors = [s for s in symbols(*(formulas[term] for term in terms)) if axis_of(s) == ROW]
    # Of several outputs, none can stand for the rest.
    outputs = [*model.targets, *model.predictions, *dict(recipe.residuals)] if len(model.targets) == 1 else []
    inputs = [symbol for symbol in factors if symbol in problem.columns]
    columns = list(
        dict.fromkeys([*inputs[:SHOWN_PARAMETERS], *outputs, ROW_LOSS, *factors[:SHOWN_ADDENDS], *terms])
    )
    values = [_column(page, symbol) for symbol in columns]
    count = shown_rows(len(rows))
    body = [[str(rows[row] + 1), *(numeral(column[row]) for column in values)] for row in range(count)]

    def sums(label: str, first: int) -> list[str]:
        added = (ROW_LOSS, *terms)
        pairs = zip(columns, values, strict=True)
        return [label, *(numeral(sum(column[first:])) if s in added else "" for s, column in pairs)]

    if count < len(rows):
        body.append(sums(page.say("table.other_rows", count=len(rows) - count), count))

    def heading(symbol: Sym) -> Markup:
        cell = page.cell(symbol).rpartition("!")[2]
        formula = formulas[symbol] if symbol in terms and len(symbols(formulas[symbol])) <= 2 else symbol
        return page.math(formula) + (Markup('<span class="cell">{}</span>').format(cell) if cell else "")

    yield HtmlTable([page.say("table.row"), *map(heading, columns)], body, [sums("Σ", 0)], "wide")


def _total(page: Page, symbol: Sym) -> Line:
    def added_up(addend: Expr) -> Expr:
        assert isinstance(addend, Sym)
        column = _column(page, addend)
        addends = [number(value) for value in column[:SHOWN_ADDENDS]]
        if len(column) > SHOWN_ADDENDS:
            addends = [*addends[:2], DOTS, number(column[-1])]
        return Op("add", tuple(addends)) if len(addends) > 1 else addends[0]

    problem, values = page.problem, page.first_step
    expr = factor_first(stated_totals(problem.recipe).get(symbol, problem.recipe.penalty))
    numbers = {used: values.number(used) for used in (ROWS, PENALTY, *problem.dials, *problem.parameters)}
    return page.line(
        symbol,
        with_values(with_sums(expr, added_up), numbers),
        number(values.number(symbol)),
        cell=page.cell(symbol),
    )


def moves(page: Page, parameters: Sequence[Sym]) -> Lines:
    """The step's rate, if it has one of its own, and then each parameter's rules."""
    optimizer = page.run.optimizer
    timed = solve([Equation(CLOCK.symbol, CLOCK.first), *optimizer.timing], {RATE: page.run.rate})
    lines = [worked(page, symbol, expr, timed, page.cell(symbol)) for symbol, expr in optimizer.timing[1:]]
    return Lines([*lines, *(line for each in parameters for line in _moves(page, each, timed))], "worked key")


def _moves(page: Page, parameter: Sym, timed: Mapping[Sym, float]) -> list[Line]:
    run, gradient = page.run, gradient_of(parameter)
    rules = rules_of(run.optimizer, parameter)
    opening = [Equation(symbol, first) for symbol, first, _ in run.optimizer.carries(parameter)]
    given = {
        **timed,
        member(START, parameter): page.problem.start[parameter],
        gradient: page.first_step[gradient],
    }
    values = solve([*opening, *rules], {**run.optimizer.constants, **given})
    return [worked(page, symbol, expr, values, page.cell(symbol)) for symbol, expr in rules]
