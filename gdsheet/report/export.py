"""A run's numbers as JSON, CSV and an aligned table."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import numpy as np

from gdsheet.algebra.numerals import typed
from gdsheet.algebra.tokens import display_width
from gdsheet.descent.run import Run
from gdsheet.locales import Catalogue
from gdsheet.program.thinning import spread_out
from gdsheet.report.verdict import remedies, sentence
from gdsheet.report.wording import equation_text

WHOLE_TABLE = 100


def as_dict(run: Run, say: Catalogue) -> dict[str, Any]:
    problem = run.problem
    free = [parameter.name for parameter in problem.free]
    start = problem.named(problem.start_point)
    steps = zip(run.losses.tolist(), run.path.tolist(), run.gradients.tolist(), strict=True)
    verdict = sentence(run, say)
    report = {
        "status": run.status.value,
        "verdict": verdict,
        "reason": run.outcome.reason,
        "advice": run.outcome.advice and run.outcome.advice.value,
        "notes": [verdict, *map(say.say, (*remedies(run), *problem.dataset.notes()))],
        "model": [equation_text(equation) for equation in problem.typed],
        "loss_function": problem.loss.name,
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
        "exact": {"loss": run.exact_loss, "parameters": run.exact} if run.exact else None,
    }
    if problem.batched:
        epochs = zip(run.epoch_steps.tolist(), run.epoch_losses.tolist(), strict=True)
        report["epochs"] = [{"step": step, "loss": loss} for step, loss in epochs]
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


def _result(run: Run) -> dict[str, Any]:
    return {
        "loss": run.final_loss,
        "parameters": run.result,
        "accuracy": run.accuracy,
        "test_accuracy": run.test_accuracy,
        "test_loss": run.test_loss,
    }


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
    body = np.column_stack([run.losses, run.path, run.gradients]).tolist()
    heading = ["step", "loss", *names, *(f"gradient_{name}" for name in names)]
    return csv_bytes([heading, *([step, *row] for step, row in enumerate(body))])


def as_table(run: Run, say: Catalogue) -> str:
    """The first steps and an even spread of the rest. CSV and JSON have them all."""
    names = [parameter.name for parameter in run.problem.free]
    shown = spread_out(run.steps + 1, run.steps + 1 if run.steps <= WHOLE_TABLE else 21, first=11)
    rows = [[say("word.step"), say("word.loss"), *names, *(f"∂E/∂{name}" for name in names)]]
    gradients = run.gradients
    rows += [
        [str(step), *map(typed, (run.losses[step], *run.path[step], *gradients[step]))] for step in shown
    ]
    widths = [max(map(display_width, column)) for column in zip(*rows, strict=True)]
    return "".join(
        "  ".join(" " * (width - display_width(cell)) + cell for cell, width in zip(row, widths, strict=True))
        + "\n"
        for row in rows
    )
