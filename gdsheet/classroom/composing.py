"""From an outline to a paper: the recipe's and the optimiser's equations, written out cell by cell."""

import re
from collections.abc import Iterator

from gdsheet.algebra.axes import of, with_total
from gdsheet.algebra.expression import Expr, Kind, Op, Sym, walk
from gdsheet.classroom.mistakes import gradient_mistakes, row_mistakes, update_mistakes
from gdsheet.classroom.outline import BLANK_TABLE, WORKED_ROW, Outline
from gdsheet.classroom.paper import Item, Mistake, Paper, PrintedTable, Spot
from gdsheet.methods.optimizers import RATE
from gdsheet.program.recipe import ROWS
from gdsheet.report.wording import title_of


def compose(outline: Outline, rate: float) -> Paper:
    problem = outline.problem
    frozen = {p: value for p, value in problem.start.items() if p not in problem.free}
    constants = {RATE: rate, ROWS: float(outline.size), **outline.optimizer.constants, **frozen}
    return Paper(
        title=title_of(problem, outline.words.say),
        language=problem.settings.lang,
        rules=list(_rules(outline, constants)),
        constants={Spot.of(symbol): value for symbol, value in constants.items()},
        givens=outline.givens,
        items=[item for step in range(outline.steps) for item in _items(outline, step)],
        tables=[_tables(outline, step) for step in range(outline.steps)],
    )


def _items(outline: Outline, step: int) -> Iterator[Item]:
    """Rows first, then each parameter from top to bottom."""
    words, recipe = outline.words, outline.problem.recipe

    def item(symbol: Sym, row: int, expr: Expr, formula: str, mistakes: list[Mistake]) -> Item:
        worked = outline.level == WORKED_ROW and (step, row) == (0, 1)
        name = f"answer_step{step}_{_identifier(outline, symbol)}" + f"_row{row}" * bool(row)
        key = "classroom.place.row" if row else "classroom.place.step"
        label = words.say(key, step=step, row=row, what=_title(outline, symbol))
        located = outline.located(expr, step, row)
        return Item(
            outline.spot(symbol, step, row), located, "" if worked else name, label, formula, mistakes
        )

    def in_row(symbol: Sym, expr: Expr, row: int) -> Item:
        return item(symbol, row, expr, words.spell(expr), row_mistakes(outline, symbol, expr, step, row))

    for row in outline.rows:
        yield from (in_row(symbol, expr, row) for symbol, expr in outline.working)
    for term, expr in recipe.terms:
        yield from (in_row(term, expr, row) for row in outline.rows)
        gradient = of(Kind.GRADIENT, term)
        formula = words.spell(_adding_up(recipe.totals[gradient], words.spell(expr)))
        yield item(
            gradient, 0, recipe.totals[gradient], formula, gradient_mistakes(outline, term, expr, step)
        )
        for symbol, rule in outline.optimizer.rules(of(Kind.PARAMETER, term)):
            yield item(symbol, 0, rule, words.spell(rule), update_mistakes(outline, symbol, rule, step))


def _adding_up(expr: Expr, spelt: str) -> Expr:
    return with_total(expr, Sym(Kind.VALUE, f"Σ({spelt})"))


def _identifier(outline: Outline, symbol: Sym) -> str:
    """Unique among a step's quantities, whatever the case or script of the user's names."""
    problem = outline.problem
    every = [s for s, _ in problem.recipe.row] + [s for p in problem.free for s in outline.lines(p)]

    def plain(each: Sym) -> str:
        return "_".join(re.findall("[a-z0-9]+", f"{each.kind} {each.name} {each.owner}".lower()))[:60]

    alike = [other for other in every if plain(other) == plain(symbol)]
    return plain(symbol) + f"__{alike.index(symbol) + 1}" * (len(alike) > 1)


def _title(outline: Outline, symbol: Sym) -> str:
    words = outline.words
    if symbol.kind in (Kind.TERM, Kind.GRADIENT, Kind.UPDATE, Kind.NEXT):
        return words.say(f"classroom.quantity.{symbol.kind}", name=symbol.name)
    return words.owned(symbol)


def _tables(outline: Outline, step: int) -> list[PrintedTable]:
    words, problem = outline.words, outline.problem
    terms = words.columns(problem.recipe.terms)
    working: list[list[str | Spot]] = [["i", *(column.heading for column in outline.columns)]]
    updates: list[list[str | Spot]] = [
        ["", *(parameter.name for parameter in problem.free)],
        [words.say("column.now"), *(outline.spot(parameter, step) for parameter in problem.free)],
        ["i", *(column.heading for column in terms)],
    ]
    for row in outline.rows:
        working.append([str(row), *(outline.spot(column.symbol, step, row) for column in outline.columns)])
        updates.append([str(row), *(outline.spot(column.symbol, step, row) for column in terms)])
    for label, *line in zip(outline.line_labels.values(), *map(outline.lines, problem.free), strict=True):
        updates.append([label, *(outline.spot(symbol, step) for symbol in line)])
    return [updates[:2], working, [updates[0], *updates[2:]]]


def _rules(outline: Outline, constants: dict[Sym, float]) -> Iterator[tuple[str, str]]:
    words, problem = outline.words, outline.problem
    say, recipe = words.say, problem.recipe

    def stated(equations: list[tuple[Sym, Expr]]) -> str:
        return "\n".join(f"{words.owned(symbol)} = {words.spell(expr)}" for symbol, expr in equations)

    functions = {node.name for _, expr in recipe.forward for node in walk(expr) if isinstance(node, Op)}
    defined = [say(f"classroom.function.{name}") for name in ("sigmoid", "relu") if name in functions]
    yield say("classroom.rule.model"), "\n".join([stated(list(recipe.forward)), *defined])
    if problem.scaling.columns:
        scaled = [words.spell(column.symbol) for column in problem.scaling.columns]
        yield say("classroom.rule.inputs"), say("classroom.rule.scaled", names=scaled)
    if problem.scaling.units:
        yield say("classroom.rule.units"), say("classroom.rule.round_units")
    row_loss = (
        say(f"classroom.function.{problem.loss.link}_loss")
        if problem.loss.link
        else words.spell(recipe.row_loss.expr)
    )
    loss = f"E = {words.spell(_adding_up(recipe.objective, row_loss))}"
    yield (
        say("classroom.rule.loss"),
        say("classroom.rule.named", rule=loss, name=say(f"loss.{problem.loss.name}.name")),
    )
    if outline.level != BLANK_TABLE:
        yield say("classroom.rule.residual"), stated(list(recipe.residuals))
        if recipe.backward:
            bracket = [say("classroom.function.relu_slope")] * ("relu" in functions)
            yield say("classroom.rule.backward"), "\n".join([stated(list(recipe.backward)), *bracket])
        term, expr = recipe.terms[0]
        gradient = of(Kind.GRADIENT, term)
        rule = stated([(gradient, _adding_up(recipe.totals[gradient], words.spell(expr)))])
        yield say("classroom.rule.gradient"), say("classroom.rule.column_sum", rule=rule)
    if outline.level != BLANK_TABLE or outline.optimizer.state:
        name = problem.free[0].name
        *rules, (_, following) = outline.optimizer.rules(problem.free[0])
        lines = [
            stated(list(rules)),
            f"{say('classroom.quantity.next', name=name)} = {words.spell(following)}",
        ]
        aside = "classroom.rule.with_state" if outline.optimizer.state else "classroom.rule.alike"
        yield say("classroom.rule.update"), say(aside, rule=say("language.comma").join(lines))
    values = [f"{words.spell(symbol)} = {value:.12g}" for symbol, value in constants.items()]
    yield say("classroom.rule.constants"), say("classroom.rule.rate", values=values, rate=words.spell(RATE))
