"""Is it any good? The measures beside a model that does nothing, and what the test rows show."""

from collections.abc import Iterator

from gdsheet.algebra.numerals import numeral
from gdsheet.methods.constants import THRESHOLD
from gdsheet.page.blocks import Blocks, Heading, HtmlTable, Text
from gdsheet.page.context import Page
from gdsheet.program.generalisation import BEST_TEST_LOSS
from gdsheet.program.measures import Measure
from gdsheet.report.wording import baseline_key, measure_meaning, measure_text


def meanings(page: Page) -> Iterator[str]:
    problem, words = page.problem, page.catalogue
    for measure in problem.measures:
        name, meaning = words(f"measure.{measure.name}.name"), measure_meaning(measure, problem, words)
        yield page.say("quality.meaning", name=name, meaning=meaning)
    if problem.loss.resists_outliers:
        yield page.say("quality.outliers")
    if THRESHOLD in problem.dials:
        threshold = page.valued(THRESHOLD, problem.dials[THRESHOLD])
        yield page.say("quality.threshold", threshold=threshold, positive=problem.classes[-1])


def quality(page: Page) -> Blocks:
    say, run, problem = page.say, page.run, page.problem
    yield Text(say("quality.idea", baseline=page.catalogue(baseline_key(problem))))
    yield from map(Text, meanings(page))
    sets = {"training": False, "test": True} if problem.test_rows else {"model": False}

    def row(measure: Measure) -> list[str]:
        pairs = filter(None, (run.measured(measure, test=test) for test in sets.values()))
        values = (measure_text(measure, value).replace("-", "−") for pair in pairs for value in pair)
        return [page.catalogue(f"measure.{measure.name}.name"), *values]

    head = [heading for key in sets for heading in (say(f"quality.{key}"), say("quality.baseline"))]
    yield HtmlTable([say("quality.measure"), *head], list(map(row, problem.measures)))
    if run.best_step is not None:
        yield Heading(say("quality.test_title"))
        yield Text(say("quality.overfitting"))
        lowest = run.values.number(BEST_TEST_LOSS)
        rises = numeral(lowest) != numeral(run.test_loss or 0)
        key = "best_is_last" if run.best_step == run.steps else "best_step" if rises else "levels_off"
        yield Text(say(f"quality.{key}", step=run.best_step, lowest=lowest, last=run.test_loss))
        if problem.recipe.penalised:
            yield Text(say("quality.unpenalised"), "note")
