"""A run's numbers as JSON, CSV and an aligned table."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import numpy as np

from gdsheet.algebra.numerals import typed
from gdsheet.algebra.to_numpy import Array
from gdsheet.algebra.tokens import display_width
from gdsheet.descent.run import Measured, Run
from gdsheet.locales import Catalogue
from gdsheet.program.measures import MEASURES
from gdsheet.program.thinning import spread_out
from gdsheet.report.verdict import remedies, sentence
from gdsheet.report.wording import equation_text, model_lines

WHOLE_TABLE = 100
_MEASURE_KEYS = {
    prefix + measure.name: (measure, bool(prefix)) for measure in MEASURES for prefix in ("", "test_")
}


def as_dict(run: Run, say: Catalogue) -> dict[str, Any]:
    problem = run.problem
    free = [parameter.name for parameter in problem.free]
    start = problem.named(problem.start_point)
    steps = zip(run.losses.tolist(), run.path.tolist(), run.gradients.tolist(), strict=True)
    verdict = sentence(run, say)
    report: dict[str, Any] = {
        "status": run.status.value,
        "verdict": verdict,
        "reason": run.outcome.reason,
        "advice": run.outcome.advice and run.outcome.advice.value,
        "notes": [verdict, *map(say.say, (*remedies(run), *problem.dataset.notes()))],
        "model": [equation_text(equation) for equation in problem.typed] or model_lines(problem, say),
        "loss_function": problem.loss.name,
        "constants": {s.owner: value for s, value in (run.optimizer.constants | problem.dials).items()},
        "optimizer": run.optimizer.name,
        "learning_rate": run.rate,
        "stable_rate": run.stable_rate,
        "scaled": bool(problem.scaling.conversions),
        "rows": len(problem.dataset),
        "training_rows": problem.rows,
        "steps": [
            {
                "step": step,
                "loss": loss,
                "parameters": start | dict(zip(free, point, strict=True)),
                "gradient": dict(zip(free, gradient, strict=True)),
            }
            for step, (loss, point, gradient) in enumerate(steps)
        ],
        "result": _result(run),
        "best_step": run.best_step,
        "exact": {"loss": run.exact_loss, "parameters": run.exact} if run.exact else None,
    }
    if problem.batched:
        epochs = zip(run.epoch_steps.tolist(), run.epoch_losses.tolist(), strict=True)
        report["epochs"] = [{"step": step, "loss": loss} for step, loss in epochs]
    for key, values in _extra_columns(run).items():
        for step, value in zip(report["steps"], values.tolist(), strict=True):
            step[key] = value
    if problem.batched and run.test_losses is not None:
        for epoch, value in zip(report["epochs"], run.test_losses.tolist(), strict=True):
            epoch["test_loss"] = value
    if run.contenders:
        report["compare"] = [
            {
                "optimizer": other.optimizer.name,
                "learning_rate": other.rate,
                "status": other.status.value,
                "losses": other.losses.tolist(),
                "result": _result(other),
            }
            for other in run.contenders
        ]
    return report


def _extra_columns(run: Run) -> dict[str, Array]:
    """What only some runs have at every step."""
    columns = {"learning_rate": run.rates} if run.optimizer.schedule else {}
    if run.test_losses is not None and not run.problem.batched:
        columns["test_loss"] = run.test_losses
    return columns


def measures_of(run: Run) -> dict[str, Measured]:
    found = {key: run.measured(measure, test=test) for key, (measure, test) in _MEASURE_KEYS.items()}
    return {key: measured for key, measured in found.items() if measured}


def _result(run: Run) -> dict[str, Any]:
    measures = measures_of(run)
    return {
        "loss": run.final_loss,
        "parameters": run.result,
        **{key: _or_none(measures[key].value) if key in measures else None for key in _MEASURE_KEYS},
        "test_loss": run.test_loss,
        "baseline": {key: _or_none(measured.baseline) for key, measured in measures.items()},
    }


def _or_none(value: float) -> float | None:
    return None if math.isnan(value) else value


def as_json(run: Run, say: Catalogue) -> bytes:
    """Strict JSON: msgspec writes a number that is not finite as null."""
    return msgspec.json.encode(as_dict(run, say)) + b"\n"


def csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    """CSV in UTF-8, in which no text can be taken for a formula."""

    def cell(value: object) -> object:
        if isinstance(value, float) and not math.isfinite(value):
            return ""
        return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value

    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(cell, row) for row in rows)
    return buffer.getvalue().encode()


def as_csv(run: Run) -> bytes:
    names = [parameter.name for parameter in run.problem.free]
    extra = _extra_columns(run)
    body = np.column_stack([run.losses, run.path, run.gradients, *extra.values()]).tolist()
    heading = ["step", "loss", *names, *(f"gradient_{name}" for name in names), *extra]
    return csv_bytes([heading, *([step, *row] for step, row in enumerate(body))])


def as_table(run: Run, say: Catalogue) -> str:
    """The first steps and an even spread of the rest. CSV and JSON have them all."""
    names = [parameter.name for parameter in run.problem.free]
    shown = spread_out(run.steps + 1, run.steps + 1 if run.steps <= WHOLE_TABLE else 21, first=11)
    extra = _extra_columns(run)
    rows = [[say("word.step"), say("word.loss"), *names, *(f"∂E/∂{name}" for name in names)]]
    rows[0] += [say(f"figure.{key}") for key in extra]
    numbers = np.column_stack([run.losses, run.path, run.gradients, *extra.values()])
    rows += [[str(step), *map(typed, numbers[step])] for step in shown]
    widths = [max(map(display_width, column)) for column in zip(*rows, strict=True)]
    return "".join(
        "  ".join(" " * (width - display_width(cell)) + cell for cell, width in zip(row, widths, strict=True))
        + "\n"
        for row in rows
    )
