"""The sections that set the problem: the data, the model and the loss."""

from collections.abc import Callable, Sequence

from gdsheet.algebra.expression import UNIT, Equation, Expr, Kind, Sym, call, substitute
from gdsheet.algebra.simplify import add, tidy
from gdsheet.algebra.to_mathml import summed
from gdsheet.descent.layers import layers_of
from gdsheet.descent.problem import Problem
from gdsheet.descent.recipe import LOSS, ROW_LOSS, ROWS
from gdsheet.page.blocks import Blocks, Figures, Fold, Lines, Table, Text
from gdsheet.page.diagram import diagram
from gdsheet.page.lesson import SHOWN_COLUMNS, SHOWN_EQUATIONS, SHOWN_ROWS, Lesson
from gdsheet.page.prose import numeral
from gdsheet.report.wording import model_lines

OPEN_EQUATIONS = 6


def data(lesson: Lesson) -> Blocks:
    say, dataset = lesson.say, lesson.problem.dataset
    targets = len(lesson.problem.model.targets) if lesson.problem.loss.link != "softmax" else 1
    yield Text(say("data.rows", rows=len(dataset), targets=dataset.columns[-targets:]))
    names = list(dataset.columns)
    hidden = len(names) - SHOWN_COLUMNS
    if hidden > 0:
        names = [*names[: SHOWN_COLUMNS - 1], names[-1]]
    shown = len(dataset) if len(dataset) <= SHOWN_ROWS else SHOWN_ROWS // 2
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
    yield Table([say("table.row"), *names], body, style="named")
    notes: list[str] = [say("data.first_rows", count=shown)] * (shown < len(dataset))
    notes += [say("data.more_columns", count=hidden)] * (hidden > 0)
    if held_out := len(dataset) - dataset.training:
        notes.append(say("data.held_out", rows=dataset.training, test=held_out))
    notes += map(lesson.catalogue.say, dataset.notes())
    if credit := lesson.problem.settings.credit:
        notes.append(credit)
    yield from (Text(note, "note") for note in notes)


def model(lesson: Lesson) -> Blocks:
    say, math, problem = lesson.say, lesson.math, lesson.problem
    original = problem.original
    if count := len(lesson.glossary.entries):
        yield Text(say("model.letters"))
        folded = Fold(say("model.all_letters", count=count), [lesson.glossary])
        yield lesson.glossary if count <= SHOWN_EQUATIONS else folded
    yield Text(
        say("model.predicts", prediction=math(original.predictions[0]), actual=math(original.targets[0]))
    )
    if len(original.equations) > OPEN_EQUATIONS and not problem.settings.model:
        yield from (
            Text(line, "statement") for line in model_lines(problem, lesson.catalogue)[:1] if "=" not in line
        )
    yield from equations(lesson, original.equations, addressed=not problem.scaling.conversions)
    if (problem.is_network or problem.loss.link) and (layers := layers_of(original)):
        yield Figures([diagram(lesson, layers)], "broad")
    if len(problem.free) <= 12:
        yield Text(say("model.parameters", names=[math(parameter) for parameter in problem.free]))
    else:
        yield Text(say("model.many_parameters", count=len(problem.free)))
    if frozen := [parameter for parameter in problem.parameters if parameter not in problem.free]:
        yield Text(say("model.frozen", names=[lesson.valued(p, problem.start[p]) for p in frozen]))
    if problem.loss.link:
        yield Text(say.optional(f"model.link.{problem.loss.link}"))
    if len(problem.classes) == 2 and len(original.targets) == 1 and problem.classes != ("0", "1"):
        no, yes = problem.classes
        yield Text(say("model.two_classes", actual=math(original.targets[0]), yes=yes, no=no))


def equations(lesson: Lesson, listed: Sequence[Equation], *, addressed: bool = True) -> Blocks:
    """Named equations with their cells, folded away if there are many."""
    lines = [
        lesson.line(symbol, expr, cell=lesson.cell(symbol) if addressed else "")
        for symbol, expr in listed[:SHOWN_EQUATIONS]
    ]
    if len(listed) <= OPEN_EQUATIONS:
        yield Lines(lines)
        return
    rest = [Text(lesson.say("more_like_these", count=len(listed) - len(lines)), "note")]
    yield Fold(lesson.say("equations", count=len(listed)), [Lines(lines), *rest * (len(listed) > len(lines))])


def loss(lesson: Lesson) -> Blocks:
    say, math, problem, line = lesson.say, lesson.math, lesson.problem, lesson.line
    recipe = problem.recipe
    yield Text(say("loss.residual"))
    yield from equations(lesson, recipe.residuals)
    yield Text(say(f"loss.row.{problem.loss.link or 'residual'}", row_loss=math(ROW_LOSS)))
    textbook = textbook_loss(problem)
    yield Lines([line(ROW_LOSS, textbook, cell=lesson.cell(ROW_LOSS))])
    if problem.loss.link:
        stable = Lines([line(ROW_LOSS, recipe.row_loss.expr, cell=lesson.cell(ROW_LOSS))])
        yield Fold(say("loss.stable_title"), [Text(say("loss.stable")), stable])
    name = lesson.catalogue(f"loss.{problem.loss.name}.name")
    yield Text(
        say("loss.mean" if recipe.averaged else "loss.sum", loss=math(LOSS), rows=math(ROWS), name=name)
    )
    sides = [over_rows(recipe.loss_of, ROW_LOSS), over_rows(recipe.loss_of, spelt_out(problem, textbook))]
    yield Lines([line(LOSS, *sides[: 1 if problem.loss.link else 2], cell=lesson.cell(LOSS))], "key")
    yield Text(say("loss.start", loss=math(LOSS), value=lesson.run.judge.first_loss))
    if remark := say.optional(f"loss.remark.{problem.loss.name}"):
        yield Text(remark)


def textbook_loss(problem: Problem) -> Expr:
    """A row's loss in terms of the predictions. A classifier's recipe works from its scores instead."""
    pairs = list(zip(problem.model.predictions, problem.model.targets, strict=True))
    if problem.loss.link == "sigmoid":
        return add(*(-(y * call("ln", p)) - (1 - y) * call("ln", 1 - p) for p, y in pairs))
    if problem.loss.link == "softmax":
        return add(*(-(y * call("ln", p)) for p, y in pairs))
    return problem.recipe.row_loss.expr


def over_rows(scaled: Callable[[Expr], Expr], expr: Expr) -> Expr:
    """Σ expr, behind the factor that the recipe's `loss_of` or `gradient_of` puts on a total."""
    factor = tidy(scaled(UNIT))
    return summed(expr) if factor == UNIT else factor * summed(expr)


def spelt_out(problem: Problem, expr: Expr) -> Expr:
    """With prediction − actual in place of each residual."""
    return substitute(expr, dict(problem.recipe.residuals))


def term_of(problem: Problem, parameter: Sym) -> Expr:
    return dict(problem.recipe.terms)[Sym(Kind.TERM, parameter.name)]
