"""Result: every row at the last step, and how good the fit is."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from msgspec import Struct

from gdsheet.algebra.arrays import Tensor, is_array
from gdsheet.algebra.axes import ROW, total, with_sums
from gdsheet.algebra.expression import Expr, Sym
from gdsheet.program.course import FIRST_LOSS
from gdsheet.program.generalisation import TEST_LOSS
from gdsheet.program.measures import ACTUAL_CLASS, PREDICTED_CLASS, Measure, confusion
from gdsheet.program.network.sentences import RIGHT_WORDS
from gdsheet.program.recipe import FIT_LOSS, LOSS, PENALTY, ROWS
from gdsheet.report.wording import baseline_key
from gdsheet.workbook import formulas as f
from gdsheet.workbook.arrays.passes import through_layers
from gdsheet.workbook.cells import Cell
from gdsheet.workbook.layout import Places, Stack, area
from gdsheet.workbook.objective import penalty_in_cells
from gdsheet.workbook.review import Review
from gdsheet.workbook.rows import RowSet, add_rows
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets.descent import Track
from gdsheet.workbook.sheets.readings import Readings
from gdsheet.workbook.styles import HEADING, LABEL, NUMBER, PERCENT, SECTION, WITHHELD, Role, Style
from gdsheet.workbook.xlsx.appearance import blank_unused
from gdsheet.workbook.xlsx.book import COLUMN_WIDTH

_PRINTED_ROWS, _PRINTED_COLUMNS = 28, 9


class Score(Struct, frozen=True):
    """A measure over one set of rows."""

    value: Cell
    baseline: Cell


Scores = Mapping[str, Mapping[Measure, Score]]  # for "training", and for "test" if there are such rows


class Result(Struct, frozen=True):
    review: Review
    scores: Scores


def style_of(measure: Measure) -> Style:
    return PERCENT.but(bold=False) if measure.is_share else NUMBER


def write(setup: Setup, readings: Readings, track: Track, final: Mapping[Sym, Cell]) -> Result:
    say, problem, words, sheet = setup.say, setup.problem, setup.words, setup.tabs["result"]
    head = Stack(sheet)
    head.title(say("result.title"), say("result.explanation"))
    summary = head.below(widths=[30, *[COLUMN_WIDTH + 2] * max(2, len(problem.classes))])

    listing = summary.beside().listing(len(readings.columns[problem.model.targets[0]]), groups=True)
    listing.count("i", np.arange(1, len(listing.rows) + 1))
    if problem.test_rows:
        is_test = np.arange(len(listing.rows)) >= problem.rows
        sets = np.where(is_test, say("data_sheet.test"), say("data_sheet.training")).astype(object)
        listing.add(say("data_sheet.set"), sets, LABEL)
    for name in dict.fromkeys(code.column for code in problem.dataset.codes.values()):
        _put_text(listing.column(name), readings.read[name])
    classes = {
        symbol: listing.column(words.heading(symbol))
        for symbol in (ACTUAL_CLASS, PREDICTED_CLASS)
        if problem.classes
    }
    targets = [symbol for symbol in problem.model.targets if symbol not in problem.dataset.codes]
    given = [words.column(symbol) for symbol in (*targets, ROW) if symbol in readings.columns]
    scope = {**setup.scope, **final}
    wanted = [symbol for symbol, _ in setup.recipe.scoring if not isinstance(symbol, Tensor)]
    known = {**scope, **readings.columns}
    worked = through_layers(setup, "result", listing.rows.shape, known, [*wanted, RIGHT_WORDS])
    plain = [each for each in setup.recipe.scoring if not is_array(each)]
    if problem.is_too_long(problem.rows) and not problem.settings.is_layered:
        plain = setup.plan.worth_a_cell(plain)
    given += [words.column(symbol) for symbol in worked if not isinstance(symbol, Tensor)]
    rows = add_rows(listing, given + words.columns(plain), known | worked)
    review = Review(setup, scope, readings.columns | rows, readings.named, track.trails)
    for symbol, places in classes.items():
        review.put_rows([symbol])
        _put_text(places, f.choose(review.rows[symbol], *problem.classes))
    if ROW in rows:
        blank_unused(sheet, area(listing.columns[1], listing.columns[-1]), rows[ROW])

    summary.rows(2)  # beside the headings
    reviews = {"training": review} | ({"test": review.over(problem.test_rows)} if problem.test_rows else {})
    _put_losses(setup, summary, reviews)
    scores = {key: _put_measures(setup, summary, key, each) for key, each in reviews.items()}
    for key, each in reviews.items() if problem.classes else ():
        _put_confusion(setup, summary, key, each.rowset)
    sheet.handout = bool(problem.classes)  # for the confusion matrix; Start has the rest
    sheet.printed_rows = max(summary.bottom, int(listing.rows[:_PRINTED_ROWS][-1]))
    sheet.printed_columns = summary.right if len(listing.columns) > _PRINTED_COLUMNS else None
    return Result(review, scores)


def _put_text(places: Places, text: Expr) -> None:
    cells = places.put(text, Role.DATA.cell)
    places.sheet.widen(places.column, max(map(str, cells.value.flat), key=len))


def _put_losses(setup: Setup, stack: Stack, reviews: Mapping[str, Review]) -> None:
    say, review = setup.say, reviews["training"]
    review.put_number(FIRST_LOSS, stack, say("measure.first_loss"))
    if setup.recipe.penalised:
        fit = review.put_number(FIT_LOSS, stack, say("quantity.fit_loss"))
        penalty = penalty_in_cells(setup.problem, review.scope)
        review.scope[PENALTY] = stack.field(say("quantity.penalty"), penalty)
        review.scope[LOSS] = stack.field(say("measure.loss"), fit + review.scope[PENALTY])
    else:
        review.scope[FIT_LOSS] = review.put_number(LOSS, stack, say("measure.loss"))
    if "test" in reviews:
        reviews["test"].put([ROWS], setup.workings)
        review.scope[TEST_LOSS] = reviews["test"].put_number(FIT_LOSS, stack, say("measure.test_loss"))


def _put_measures(setup: Setup, stack: Stack, key: str, review: Review) -> dict[Measure, Score]:
    say, measures, workings = setup.say, setup.problem.measures, setup.workings
    workings.caption(say(f"workings.{key}_measures"))
    wanted = [symbol for measure in measures for symbol in (measure.symbol, measure.baseline)]
    review.put([used for symbol in wanted for used in review.program.uses(symbol)], workings)

    sums: dict[Expr, Cell] = {}

    def summed(label: str, body: Expr) -> Cell:
        """Each Σ has a cell of its own, since only there does IronCalc make an error of an overflow."""
        if body not in sums:
            sums[body] = workings.field(f"Σ: {label}", review.formula(total(body)))
        return sums[body]

    def shown(symbol: Sym, label: str) -> Expr:
        return f.or_else(review.formula(with_sums(review.program[symbol], partial(summed, label))), WITHHELD)

    stack.line()
    line = stack.line()
    line.put(say(f"result.{key}"), HEADING.but(align="left"))
    for heading in ("result.model", baseline_key(setup.problem)):
        line.next().label(say(heading), HEADING)
    scores = {}
    for measure in measures:
        line = stack.line()
        name, style = say(f"measure.{measure.name}.name"), style_of(measure)
        value = line.field(name, shown(measure.symbol, name), style)
        baseline = shown(measure.baseline, f"{name} ({say(baseline_key(setup.problem))})")
        scores[measure] = Score(value, line.put(baseline, style).fixed)
    return scores


def _put_confusion(setup: Setup, stack: Stack, key: str, rows: RowSet) -> None:
    classes = list(enumerate(setup.problem.classes, 1))
    stack.line()
    stack.line().band(setup.say(f"result.{key}_confusion"), SECTION)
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
