"""From an outline to a paper: the recipe's and the optimiser's equations, written out cell by cell."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from gdsheet.algebra.axes import of
from gdsheet.algebra.expression import Expr, Kind, Sym, substitute
from gdsheet.classroom.papers import judgement, rules
from gdsheet.classroom.papers.mistakes import gradient_mistakes, loss_mistakes, row_mistakes, update_mistakes
from gdsheet.classroom.papers.outline import Outline
from gdsheet.classroom.papers.paper import Item, Mistake, Paper, PrintedTable, Spot
from gdsheet.methods.optimizers import RATE
from gdsheet.program.recipe import LOSS
from gdsheet.report.wording import title_of


def compose(outline: Outline, rate: float) -> Paper:
    problem = outline.problem
    constants = {RATE: rate, **outline.constants}
    return Paper(
        title=title_of(problem, outline.words.say),
        language=problem.settings.lang,
        rules=rules.as_text(outline, constants),
        printed_rules=rules.as_mathml(outline, constants),
        constants={Spot.of(symbol): value for symbol, value in constants.items()},
        givens=outline.givens,
        items=[item for step in range(outline.steps) for item in _items(outline, step)],
        tables=[_tables(outline, step) for step in range(outline.steps)],
    )


def _items(outline: Outline, step: int) -> Iterator[Item]:
    """Rows first, then the loss, then each parameter from top to bottom."""
    words, recipe = outline.words, outline.problem.recipe

    def item(symbol: Sym, row: int, expr: Expr, formula: str, mistakes: list[Mistake]) -> Item:
        worked = outline.is_worked(step, row)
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
    yield item(LOSS, 0, outline.loss, rules.spell(words, outline.loss), loss_mistakes(outline, step))
    for term, expr in recipe.terms:
        yield from (in_row(term, expr, row) for row in outline.rows)
        gradient = of(Kind.GRADIENT, term)
        formula = rules.spell(words, substitute(recipe.totals[gradient], {term: expr}))
        yield item(
            gradient, 0, recipe.totals[gradient], formula, gradient_mistakes(outline, term, expr, step)
        )
        for symbol, rule in outline.optimizer.rules(of(Kind.PARAMETER, term)):
            yield item(symbol, 0, rule, words.spell(rule), update_mistakes(outline, symbol, rule, step))


def with_judgement(outline: Outline, paper: Paper) -> Paper:
    say, rate = outline.words.say, outline.words.spell(RATE)
    name = f"answer_step0_judgement_{_target(outline)}"
    item = Item(judgement.JUDGEMENT, judgement.CHOICE, name, say("classroom.question.title"), "", [])
    headings = [say("classroom.question.rate", number=spot.row) for spot in judgement.RATES]
    return replace(
        paper,
        givens=[*paper.givens, *judgement.GIVENS],
        items=[*paper.items, item],
        question=[["", *headings, say("classroom.question.answer")], [rate, *judgement.RATES, item.spot]],
    )


def _plain(text: str) -> str:
    return "_".join(re.findall("[a-z0-9]+", text.lower()))[:60]


def _target(outline: Outline) -> str:
    """What the whole model predicts, for the name of an answer that belongs to no one parameter."""
    if not outline.size:
        return "function"
    first, *other_classes = outline.problem.model.targets
    return _plain(first.name.partition("=")[0] if other_classes else first.name) or "y"


def _identifier(outline: Outline, symbol: Sym) -> str:
    """Unique among a step's quantities, whatever the case or script of the user's names."""
    if symbol == LOSS:
        return f"loss_{_target(outline)}"
    problem = outline.problem
    every = [s for s, _ in problem.recipe.row] + [s for p in problem.free for s in outline.lines(p)]

    def plain(each: Sym) -> str:
        return _plain(f"{each.kind} {each.name} {each.owner}")

    alike = [other for other in every if plain(other) == plain(symbol)]
    return plain(symbol) + f"__{alike.index(symbol) + 1}" * (len(alike) > 1)


def _title(outline: Outline, symbol: Sym) -> str:
    words = outline.words
    if symbol.kind in (Kind.LOSS, Kind.TERM, Kind.GRADIENT, Kind.UPDATE, Kind.NEXT):
        return words.say(f"classroom.quantity.{symbol.kind}", name=symbol.name)
    return words.owned(symbol)


def _tables(outline: Outline, step: int) -> list[PrintedTable]:
    words, problem = outline.words, outline.problem
    terms = words.columns(problem.recipe.terms) if outline.size else []
    working: list[list[str | Spot]] = [["i", *(column.heading for column in outline.columns)]]
    updates: list[list[str | Spot]] = [
        ["", *(parameter.name for parameter in problem.free)],
        [words.say("column.now"), *(outline.spot(parameter, step) for parameter in problem.free)],
    ]
    if outline.size:
        updates.append(["i", *(column.heading for column in terms)])
    for row in outline.rows:
        working.append([str(row), *(outline.spot(column.symbol, step, row) for column in outline.columns)])
        updates.append([str(row), *(outline.spot(column.symbol, step, row) for column in terms)])
    loss = [outline.spot(LOSS, step) if c.symbol == outline.above_loss else "" for c in outline.columns]
    working.append([_title(outline, LOSS), *loss])
    if not outline.size:
        working = [[_title(outline, LOSS), outline.spot(LOSS, step)]]
    for label, *line in zip(outline.line_labels.values(), *map(outline.lines, problem.free), strict=True):
        updates.append([label, *(outline.spot(symbol, step) for symbol in line)])
    return [updates[:2], working, [updates[0], *updates[2:]]]
