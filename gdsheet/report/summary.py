"""The few lines that say how a job was read and how it ended."""

from collections import Counter
from collections.abc import Iterator, Mapping

from gdsheet import limits
from gdsheet.algebra.numerals import typed
from gdsheet.algebra.to_text import text
from gdsheet.descent.posing.start import TRIED_STARTS
from gdsheet.descent.run import Run
from gdsheet.locales import Catalogue, first_few
from gdsheet.methods.constants import L2
from gdsheet.program.dataset import Dataset
from gdsheet.program.generalisation import BEST_TEST_LOSS
from gdsheet.program.recipe import ROWS
from gdsheet.report.repeating import options_for
from gdsheet.report.verdict import remedies, sentence
from gdsheet.report.wording import (
    READABLE_PARAMETERS,
    baseline_key,
    contender_name,
    fitted_text,
    measure_meaning,
    measure_text,
    model_lines,
    penalty_units,
    units_text,
)


def summary(run: Run, options: Mapping[str, object], say: Catalogue) -> list[tuple[str, str]]:
    """Pairs of a label and a line. A line that continues the one above has an empty label."""
    sections = {
        "model" if run.problem.typed else "function": _model(run, say),
        "data": _data(run, say) if len(run.problem.dataset) else [],
        "descent": _descent(run, say),
        "result": [_fit(run, run.result, run.final_loss, say)],
        "exact" if run.problem.design or run.landscape.landmarks.curvature else "best": [
            _fit(run, run.exact, run.exact_loss, say)
        ]
        if run.exact
        else [],
        "quality": list(_quality(run, say, test=False)),
        "tested": _tested(run, say),
        "compared": [
            say("summary.fit", fit=contender_name(other, say), loss=typed(other.final_loss))
            for other in run.contenders
        ],
        "status": [sentence(run, say), *map(say.say, remedies(run))],
        "repeat": [options_for(run, options)],
    }
    return [
        ("" if index else say(f"summary.label.{name}"), line)
        for name, lines in sections.items()
        for index, line in enumerate(lines)
    ]


def _model(run: Run, say: Catalogue) -> list[str]:
    problem = run.problem
    names = [parameter.name for parameter in problem.free]
    listed = names if len(names) <= READABLE_PARAMETERS else [*names[:3], "…", f"{names[-1]} ({len(names)})"]
    lines = [*model_lines(problem, say), say("summary.parameters", names=listed)]
    return lines + [say("summary.frozen", names=problem.settings.freeze)] * bool(problem.settings.freeze)


def _data(run: Run, say: Catalogue) -> list[str]:
    dataset = run.problem.dataset
    held_out = len(dataset) - dataset.training
    key = "summary.split" if held_out else "layers.sentences" if dataset.sentence_length else "summary.rows"
    words = round(run.values.number(ROWS))
    return [
        say(key, source=dataset.source, rows=dataset.training, test=held_out, words=words),
        *_labels(dataset, say),
        *map(say.say, dataset.notes()),
    ]


def _labels(dataset: Dataset, say: Catalogue) -> Iterator[str]:
    """With their counts, so that a mistyped label stands out."""
    for column, labels in dataset.labels.items():
        each = " ".join(labels).split() if dataset.sentence_length else labels.tolist()
        counts = [f"{label} ({count:,})" for label, count in sorted(Counter(each).items())]
        yield say("summary.labels", column=column, labels=first_few(counts, limits.CLASSES))


def _descent(run: Run, say: Catalogue) -> list[str]:
    problem = run.problem
    lines = [
        say(
            "summary.descent" if problem.typed else "summary.descent_of_function",
            optimizer=say(f"optimizer.{run.optimizer.name}.name"),
            loss=say(f"loss.{problem.loss.name}.name"),
            rate=f"{run.rate:g}",
            steps=run.steps,
        )
    ]
    if run.optimizer.schedule:
        rates = {"first": typed(run.rates[0], 3), "last": typed(run.rates[-2], 3)}
        lines.append(say("summary.schedule", factor=text(run.optimizer.schedule), **rates))
    if problem.recipe.penalised:
        strength = typed(problem.dials[L2])
        lines.append(say("summary.penalty", strength=strength, units=penalty_units(problem, say)))
    if problem.settings.is_layered:
        lines.append(say("layers.tried_starts", count=TRIED_STARTS, seed=problem.settings.seed))
    if problem.batched:
        lines.append(say("summary.batches", size=problem.batch_size, steps=problem.steps_per_epoch))
    if terms := list(dict.fromkeys(text(column.term) for column in problem.scaling.columns)):
        lines.append(say("summary.scaled", terms=first_few(terms, READABLE_PARAMETERS)))
    if problem.scaling.units:
        lines.append(say("summary.units", units=units_text(problem)))
    return lines


def _quality(run: Run, say: Catalogue, *, test: bool) -> Iterator[str]:
    """What each measure means is said once, with the training rows."""
    for measure in run.problem.measures:
        if measured := run.measured(measure, test=test):
            yield say(
                "summary.measure_again" if test else "summary.measure",
                name=say(f"measure.{measure.name}.name"),
                value=measure_text(measure, measured.value),
                baseline=say(baseline_key(run.problem)),
                plain=measure_text(measure, measured.baseline),
                meaning=measure_meaning(measure, run.problem, say),
            )


def _tested(run: Run, say: Catalogue) -> list[str]:
    if run.test_loss is None:
        return []
    lowest = typed(run.values.number(BEST_TEST_LOSS))
    losses = say("summary.test_loss", loss=typed(run.test_loss), lowest=lowest, step=run.best_step)
    return [*_quality(run, say, test=True), losses]


def _fit(run: Run, parameters: dict[str, float], loss: float, say: Catalogue) -> str:
    if len(parameters) > READABLE_PARAMETERS and len(run.problem.typed) > 1:
        return say("summary.loss", loss=typed(loss))
    return say("summary.fit", fit=fitted_text(run.problem, parameters), loss=typed(loss))
