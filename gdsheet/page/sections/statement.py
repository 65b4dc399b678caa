"""The sections that set the problem: the data, the model and the loss."""

import re
from collections.abc import Iterator, Sequence

from gdsheet.algebra.axes import total, with_total
from gdsheet.algebra.expression import (
    Equation,
    Expr,
    Kind,
    Op,
    Sym,
    call,
    is_op,
    operands,
    substitute,
    symbols,
    walk,
)
from gdsheet.algebra.numerals import numeral
from gdsheet.methods.constants import L2
from gdsheet.page.blocks import Blocks, Fold, HtmlTable, Lines, Text
from gdsheet.page.context import SHOWN_COLUMNS, SHOWN_EQUATIONS, Page, gradient_of, shown_rows
from gdsheet.program.layers import layers_of
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import LOSS, PENALTY, ROW_LOSS, ROWS, Recipe
from gdsheet.report.wording import model_lines, over_rows

OPEN_EQUATIONS = 6
NAMED_PARAMETERS = 12


def data(page: Page) -> Blocks:
    say, dataset = page.say, page.problem.dataset
    targets = len(page.problem.model.targets) if page.problem.loss.link != "softmax" else 1
    key = "layers.sentences" if dataset.sentence_length else "data.rows"
    yield Text(say(key, rows=len(dataset), targets=dataset.columns[-targets:]))
    names = list(dataset.columns)
    hidden = len(names) - SHOWN_COLUMNS
    if hidden > 0:
        names = [*names[: SHOWN_COLUMNS - 1], names[-1]]
    shown = shown_rows(len(dataset))
    body = [
        [
            str(row + 1),
            *(
                dataset.labels[n][row] if n in dataset.labels else numeral(dataset.numbers[n][row], 10)
                for n in names
            ),
        ]
        for row in range(shown)
    ]
    yield HtmlTable([say("table.row"), *names], body, style="named")
    notes: list[str] = [say("data.first_rows", count=shown)] * (shown < len(dataset))
    notes += [say("data.more_columns", count=hidden)] * (hidden > 0)
    if held_out := len(dataset) - dataset.training:
        notes.append(say("data.held_out", rows=dataset.training, test=held_out))
    notes += map(page.catalogue.say, dataset.notes())
    if credit := page.problem.settings.credit:
        notes.append(credit)
    yield from (Text(note, "note") for note in notes)


def model(page: Page) -> Blocks:
    say, math, problem = page.say, page.math, page.problem
    original = problem.original
    if count := len(page.glossary.entries):
        yield Text(say("model.letters"))
        folded = Fold(say("model.all_letters", count=count), [page.glossary])
        yield page.glossary if count <= SHOWN_EQUATIONS else folded
    yield Text(
        say("model.predicts", prediction=math(original.predictions[0]), actual=math(original.targets[0]))
    )
    if len(original.equations) > OPEN_EQUATIONS and not problem.settings.model:
        yield from (
            Text(line, "statement") for line in model_lines(problem, page.catalogue)[:1] if "=" not in line
        )
    yield from equations(page, original.equations, addressed=not problem.scaling.conversions)
    if page.addresses:
        yield Text(say("model.cells"), "note")
    yield from map(Text, functions_in(page, "model"))
    if len(problem.classes) == 2 and len(original.targets) == 1 and problem.classes != ("0", "1"):
        no, yes = problem.classes
        yield Text(say("model.two_classes", actual=math(original.targets[0]), yes=yes, no=no))
    yield from _parameters(page)


def _parameters(page: Page) -> Blocks:
    say, math, problem = page.say, page.math, page.problem
    if len(problem.free) <= NAMED_PARAMETERS:
        yield Text(say("model.parameters", names=[math(parameter) for parameter in problem.free]))
    else:
        yield Text(say("model.many_parameters", count=len(problem.free)))
    if problem.original_design or layers_of(problem.original):
        yield Text(say("model.weights") + (say("model.network") if problem.is_network else ""))
    if (problem.settings.degree or 1) > 1:
        yield Text(say("model.degree", degree=problem.settings.degree))
    if not problem.settings.model and (naming := _naming(page)):
        yield Text(naming)
    yield from start(page)


def start(page: Page) -> Blocks:
    say, problem = page.say, page.problem
    if frozen := [parameter for parameter in problem.parameters if parameter not in problem.free]:
        yield Text(say("model.frozen", names=[page.valued(p, problem.start[p]) for p in frozen]))
    if not problem.start_point.any():
        yield Text(say("model.zero_start"))
    elif len(problem.free) <= NAMED_PARAMETERS:
        yield Text(say("model.start", values=[page.valued(p, problem.start[p]) for p in problem.free]))
    else:
        yield Text(say("model.long_start", section=say("section.outcome")))


def _naming(page: Page) -> str:
    """What the numbers in a generated weight's name stand for, by example."""
    weights = [p for p in page.problem.parameters if re.fullmatch(r"w\d+(_\d+)+", p.name)]
    if not weights:
        return ""
    example = max(weights, key=lambda weight: len(set(weight.name[1:].split("_"))))
    *layer, unit, source = example.name[1:].split("_")
    return page.say(
        "model.layered_names" if layer else "model.class_names",
        name=page.math(example),
        typed=example.name,
        layer=layer,
        unit=unit,
        input=source,
    )


def functions_in(page: Page, section: str = "") -> Iterator[str]:
    """What each function is that a beginner may not know: all, or those that a section is first to use."""
    problem, recipe = page.problem, page.problem.recipe
    used = {
        "model": [*problem.original.definitions.values(), recipe.fit, call(problem.link.name)],
        "loss": [recipe.written_loss],
        "derivation": [
            *dict(recipe.backward).values(),
            *dict(recipe.terms).values(),
            *recipe.totals.values(),
        ],
        "update": [expr for _, expr in page.run.optimizer.timing],
    }
    first_uses: dict[str, str] = {}
    for place, exprs in used.items():
        for node in (node for expr in exprs for node in walk(expr) if isinstance(node, Op)):
            first_uses.setdefault(node.name, place)
    for name, place in first_uses.items():
        if section in ("", place) and (words := page.say.optional(f"function.{name}")):
            yield words


def equations(page: Page, listed: Sequence[Equation], *, addressed: bool = True) -> Blocks:
    """Named equations with their cells, folded away if there are many."""
    lines = [
        page.line(symbol, expr, cell=page.cell(symbol) if addressed else "")
        for symbol, expr in listed[:SHOWN_EQUATIONS]
    ]
    if len(listed) <= OPEN_EQUATIONS:
        yield Lines(lines)
        return
    rest = [Text(page.say("more_like_these", count=len(listed) - len(lines)), "note")]
    yield Fold(page.say("equations", count=len(listed)), [Lines(lines), *rest * (len(listed) > len(lines))])


def loss(page: Page) -> Blocks:
    say, math, problem, line = page.say, page.math, page.problem, page.line
    recipe = problem.recipe
    yield Text(say("loss.residual"))
    yield from equations(page, recipe.residuals)
    yield Text(say(f"loss.row.{problem.link.name}", row_loss=math(ROW_LOSS)))
    textbook = recipe.written_loss
    yield Lines([line(ROW_LOSS, textbook, cell=page.cell(ROW_LOSS))])
    yield from map(Text, functions_in(page, "loss"))
    if problem.loss.link:
        guarded = [
            line(symbol, expr, cell=page.cell(symbol)) for symbol, expr in recipe.logarithms[:OPEN_EQUATIONS]
        ]
        yield Fold(say("loss.stable_title"), [Text(say("loss.stable")), Lines(guarded)])
    name = page.catalogue(f"loss.{problem.loss.name}.name")
    yield Text(
        say("loss.mean" if problem.loss.averaged else "loss.sum", loss=math(LOSS), name=name)
        + (say("loss.count", rows=math(ROWS), count=problem.rows) if problem.loss.averaged else "")
    )
    if recipe.penalised:
        yield Text(say("loss.penalised", penalty=math(PENALTY)))
    sides = [as_read(recipe, LOSS, ROW_LOSS), as_read(recipe, LOSS, spelt_out(problem, textbook))]
    yield Lines([line(LOSS, *sides[: 1 if problem.loss.link else 2], cell=page.cell(LOSS))], "key")
    yield Text(say("loss.start", loss=math(LOSS), value=page.run.problem.first_loss))
    dials = [page.valued(each, problem.dials[each]) for each in symbols(textbook) if each in problem.dials]
    if remark := say.optional(f"loss.remark.{problem.loss.name}", values=dials):
        yield Text(remark)


def penalty(page: Page) -> Blocks:
    say, math, problem = page.say, page.math, page.problem
    if not problem.recipe.penalised:
        return
    every_weight = L2 * total(Sym(Kind.VALUE, "w") ** 2)
    written = every_weight if problem.settings.is_layered else problem.recipe.penalty
    yield Text(say("penalty.idea", penalty=math(PENALTY)))
    yield Lines([page.line(PENALTY, written, cell=page.cell(PENALTY))], "key")
    yield Text(say("penalty.strength", strength=page.valued(L2, problem.dials[L2])))
    if cell := page.cell(L2):
        yield Text(say("penalty.cell", cell=cell), "note")
    if not problem.settings.is_layered:
        yield Text(say("penalty.scaled" if problem.scaling.conversions else "penalty.raw"))


def stated_totals(recipe: Recipe) -> dict[Sym, Expr]:
    """The loss and the gradients. The penalty has a line of its own, so the loss only names it."""
    # An array's gradient is derived once, so each of its items is only named.
    stated = {s: recipe.totals[s] for s in (LOSS, *map(gradient_of, recipe.free))}
    totals = {symbol: symbol if is_op(expr, "item") else expr for symbol, expr in stated.items()}
    return {**totals, LOSS: recipe.fit + PENALTY} if recipe.penalised else totals


def spelt_out(problem: Problem, expr: Expr) -> Expr:
    """With prediction − actual in place of each residual."""
    return substitute(expr, dict(problem.recipe.residuals))


def as_read(recipe: Recipe, symbol: Sym, body: Expr) -> Expr:
    """The loss or a gradient, with this under its Σ."""
    return factor_first(with_total(stated_totals(recipe)[symbol], total(body)))


def factor_first(expr: Expr) -> Expr:
    """1/N before a Σ, also where a penalty is added to it."""
    first, *rest = operands(expr, "add")
    return Op("add", (over_rows(first, {}), *rest)) if rest else over_rows(first, {})


def term_of(problem: Problem, parameter: Sym) -> Expr:
    return dict(problem.recipe.terms)[Sym(Kind.TERM, parameter.name)]
