"""Result: every row at the last step, and how good the fit is."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gdsheet.algebra.axes import ROW
from gdsheet.algebra.expression import Sym
from gdsheet.program.course import FIRST_LOSS
from gdsheet.program.measures import ACCURACY, ACTUAL_CLASS, PREDICTED_CLASS, RIGHT_ROWS, confusion
from gdsheet.program.recipe import LOSS
from gdsheet.workbook.cells import Cell
from gdsheet.workbook.layout import Stack, area
from gdsheet.workbook.review import Review
from gdsheet.workbook.rows import RowSet, add_rows
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets.descent import Track
from gdsheet.workbook.sheets.readings import Readings
from gdsheet.workbook.styles import HEADING, INDEX, LABEL, NUMBER, PERCENT, SECTION, Role
from gdsheet.workbook.xlsx.appearance import blank_unused
from gdsheet.workbook.xlsx.book import COLUMN_WIDTH

_PRINTED_ROWS, _PRINTED_COLUMNS = 28, 9


class Result(NamedTuple):
    review: Review
    measures: Mapping[str, Cell]  # by catalogue key


def write(setup: Setup, readings: Readings, track: Track, final: Mapping[Sym, Cell]) -> Result:
    say, problem, words, sheet = setup.say, setup.problem, setup.words, setup.tabs["result"]
    explanation = [say("result.explanation")]
    if problem.classes:
        key = [f"{number} = {label}" for number, label in enumerate(problem.classes, 1)]
        explanation.append(say("result.class_numbers", key=key))
    head = Stack(sheet)
    head.title(say("result.title"), " ".join(explanation))
    summary = head.below(widths=[30, *[COLUMN_WIDTH] * max(1, len(problem.classes))])

    listing = summary.beside().listing(len(readings.columns[problem.model.targets[0]]), groups=True)
    listing.count("i", np.arange(1, len(listing.rows) + 1))
    given = [words.column(symbol) for symbol in (*problem.model.targets, ROW) if symbol in readings.columns]
    scope = {**setup.scope, **final}
    rows = add_rows(listing, given + words.columns(setup.recipe.scoring), {**scope, **readings.columns})
    trails = {**track.steps, **track.marks}
    review = Review(setup, scope, listing, readings.columns | rows, readings.named, trails)
    if problem.classes:
        review.put_rows([ACTUAL_CLASS, PREDICTED_CLASS])
    if ROW in rows:
        sheet.finishing.append(
            lambda: blank_unused(sheet, area(listing.columns[1], listing.columns[-1]), rows[ROW])
        )

    summary.rows(2)  # beside the headings
    tested = RowSet.of(review.rows, problem.test_rows) if problem.test_rows else None
    measures = _put_measures(setup, summary, review, tested)
    if problem.classes:
        _put_confusion(setup, summary, "confusion", review.training)
        if tested:
            _put_confusion(setup, summary, "test_confusion", tested)
    sheet.handout = bool(problem.classes)  # for the confusion matrix; Start has the rest
    sheet.printed_rows = max(summary.bottom, int(listing.rows[:_PRINTED_ROWS][-1]))
    sheet.printed_columns = summary.right if len(listing.columns) > _PRINTED_COLUMNS else None
    return Result(review, measures)


def _put_measures(setup: Setup, stack: Stack, review: Review, tested: RowSet | None) -> dict[str, Cell]:
    say = setup.say
    measures = {"first_loss": review.put_number(FIRST_LOSS, stack, say("measure.first_loss"))}
    shown = (
        {"loss": (LOSS, NUMBER), "accuracy": (ACCURACY, PERCENT)}
        if setup.problem.classes
        else {"loss": (LOSS, NUMBER)}
    )
    for key, (symbol, style) in shown.items():
        if symbol == ACCURACY:
            review.put_number(RIGHT_ROWS, stack, say("quantity.right_rows"), INDEX)
        measures[key] = review.put_number(symbol, stack, say(f"measure.{key}"), style)
        if tested:
            measures[f"test_{key}"] = stack.field(
                say(f"measure.test_{key}"), review.over(tested, symbol), style
            )
    return measures


def _put_confusion(setup: Setup, stack: Stack, key: str, rows: RowSet) -> None:
    classes = list(enumerate(setup.problem.classes, 1))
    stack.line()
    stack.line().band(setup.say(f"result.{key}"), SECTION)
    line = stack.line()
    line.put(setup.say("result.confusion_corner"), LABEL)
    for _, label in classes:
        line.next().label(label, HEADING)
    for actual, label in classes:
        line = stack.line()
        line.put(label, HEADING)
        for predicted, _ in classes:
            style = Role.FORWARD.strong if predicted == actual else Role.DATA.cell
            line.put(rows.summed(confusion(actual, predicted), {}), style.but(tidy=False))
