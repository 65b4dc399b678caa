"""How the run ended: the loss curve and the result."""

import math

from markupsafe import escape

from gdsheet.algebra.expression import Expr, Sym
from gdsheet.algebra.numerals import DIGITS, numeral
from gdsheet.descent.run import Run
from gdsheet.page.blocks import Blocks, Fold, HtmlTable, Line, Lines, Pictures, Text
from gdsheet.page.context import Page
from gdsheet.page.sections.scaling import conversion
from gdsheet.page.views.curves import finish_line, finish_of, loss_curves, own_curves, steps_needed
from gdsheet.page.views.surface import elongation
from gdsheet.program.layers import inputs_of
from gdsheet.program.verdict import Status
from gdsheet.report.verdict import remedies, sentence
from gdsheet.report.wording import READABLE_PARAMETERS, contender_name, with_numbers


def outcome(page: Page) -> Blocks:
    say, run, problem = page.say, page.run, page.problem
    yield Text(say("result.repeat", steps=run.steps, before=run.problem.first_loss, after=run.final_loss))
    closing = [loss_curves(page, [run], log=True)] if _spans_powers_of_ten(run) else []
    yield Pictures([own_curves(page), *closing])
    yield Text(sentence(run, page.catalogue), "statement")
    yield from (Text(say.optional(remedy.key) or page.catalogue.say(remedy)) for remedy in remedies(run))
    if run.status != Status.DIVERGED:
        yield from conversion(page)
        readable = problem.typed and len(problem.parameters) <= READABLE_PARAMETERS
        if readable and all(map(math.isfinite, run.result.values())):
            yield Text(say("result.fitted"))
            yield Lines([_fitted(page, *equation) for equation in problem.typed], "key fitted")
            if page.glossary.entries:
                yield page.glossary
    table = _parameters(page)
    yield (
        table
        if len(problem.free) <= READABLE_PARAMETERS
        else Fold(say("result.all_parameters"), [table], "bulk")
    )
    if run.exact:
        yield Text(say("result.exact" if _is_exact(run) else "result.best"), "note")


def _spans_powers_of_ten(run: Run) -> bool:
    """Whether a logarithmic axis has anything to show. In a shallow valley the gap never closes."""
    if run.landscape.exact is not None or run.landscape.floor:
        return run.outcome.reason != "local-minimum"
    return not run.problem.first_loss / 10 < run.final_loss < 10 * run.problem.first_loss


def _is_exact(run: Run) -> bool:
    """Whether the best point was solved for, and not searched for."""
    return bool(run.problem.design or run.landscape.landmarks.curvature)


def _fitted(page: Page, symbol: Sym, expr: Expr) -> Line:
    return page.line(symbol, with_numbers(expr, page.run.result, DIGITS))


def _parameters(page: Page) -> HtmlTable:
    say, run, problem = page.say, page.run, page.problem
    names = [parameter.name for parameter in problem.free]
    columns = {
        say("table.start"): [*run.path[0], run.problem.first_loss],
        say("table.step", step=run.steps): [*run.path[-1], run.final_loss],
    }
    if problem.scaling.conversions:
        columns[say("table.original")] = [*(run.result[name] for name in names), run.final_loss]
    if run.exact:
        columns[say("table.exact" if _is_exact(run) else "table.best")] = [
            *(run.exact[name] for name in names),
            run.exact_loss,
        ]
    inputs = inputs_of(problem.original)
    labels = [page.math(p) + (f" ({inputs[p].name})" if p in inputs else "") for p in problem.free]
    labels.append(escape(page.catalogue("word.loss")))
    *body, foot = ([label, *map(numeral, row)] for label, *row in zip(labels, *columns.values(), strict=True))
    return HtmlTable([say("table.parameter"), *columns], body, [foot])


def comparison(page: Page) -> Blocks:
    say, runs = page.say, page.run.contenders
    if not runs:
        return
    names = [contender_name(run, page.catalogue) for run in runs]
    raced = len({run.optimizer.name for run in runs}) == len(runs) > 1
    yield Text(say("compare.idea", steps=page.run.steps) + finish_line(page))

    def row(name: str, run: Run) -> list[str]:
        steps = steps_needed(run, finish_of(runs))
        needed = say("compare.never", steps=run.steps) if steps is None else f"{steps:,}"
        why = say.optional(f"compare.why.{run.optimizer.name}") if raced else sentence(run, page.catalogue)
        return [name, needed, numeral(run.final_loss, 3), why]

    head = [say("compare.run"), say("compare.steps"), page.catalogue("word.loss")]
    head.append(say("compare.reason" if raced else "compare.status"))
    yield HtmlTable(head, list(map(row, names, runs)), style="worded")
    if (ratio := elongation(page.run.landscape)) and not page.problem.batched:
        yield Text(say("compare.valley", ratio=ratio))
