"""On Start: how good the fit is, beside a model that does nothing."""

from gdsheet.program.generalisation import BEST_STEP, TEST_LOSS
from gdsheet.report.wording import baseline_key, measure_meaning
from gdsheet.workbook.sheets.panel import Panel
from gdsheet.workbook.sheets.result import Result, style_of
from gdsheet.workbook.styles import GREY, HEADING, INDEX, INK, NUMBER, PROSE, Role


def put(panel: Panel, result: Result) -> None:
    setup, say, scope = panel.setup, panel.say, result.review.scope
    problem, book, tested = setup.problem, setup.book, "test" in result.scores
    panel.section("quality")
    _, line = panel.labelled("", HEADING)
    for key in result.scores:
        line.next().heading(say(f"result.{key}" if tested else "result.model"), Role.FORWARD.heading)
        line.next().heading(say(baseline_key(problem)))
    for measure in problem.measures:
        name, meaning = say(f"measure.{measure.name}.name"), measure_meaning(measure, problem, say)
        _, line = panel.labelled(
            f"{name}: {meaning}" if tested else name, PROSE.but(size=10) if tested else PROSE
        )
        for key, scores in result.scores.items():
            value = line.put(scores[measure].value, style_of(measure).but(bold=True))
            book.define(measure.cell if key == "training" else f"{key}_{measure.cell}", value)
            line.put(scores[measure].baseline, style_of(measure).but(colour=GREY))
        if not tested:
            panel.aside(line, meaning)
    if tested:
        aside = say("start.test_loss_unpenalised" if setup.recipe.penalised else "start.test_loss_aside")
        loss = panel.cell(say("measure.test_loss"), scope[TEST_LOSS], NUMBER, aside)
        book.define("test_loss", loss)
        style = INDEX.but(bold=True, colour=INK)
        book.define(
            "best_step", panel.cell(say("start.best_step"), scope[BEST_STEP], style, say("start.best_aside"))
        )
