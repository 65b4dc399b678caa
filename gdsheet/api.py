"""The Python interface: `run` and `build`, with the command line's options as keywords."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from gdsheet.algebra.to_numpy import Array
from gdsheet.algebra.tokens import display_width
from gdsheet.descent.posing.pose import pose
from gdsheet.descent.run import Run
from gdsheet.descent.tuning import descend
from gdsheet.errors import speaking
from gdsheet.locales import Catalogue, catalogue
from gdsheet.methods.optimizers import PARAMETERS
from gdsheet.report.export import as_dict, measures_of
from gdsheet.report.summary import summary
from gdsheet.report.verdict import sentence
from gdsheet.settings import read_options
from gdsheet.source import open_job


class Result(Struct, frozen=True):
    """A finished run. Printing it gives the summary; a notebook also draws the loss curve."""

    _run: Run
    _options: dict[str, Any]  # as they were given
    files: list[Path] = field(default_factory=list)

    @property
    def status(self) -> str:
        """`converged`, `not-converged` or `diverged`."""
        return self._run.status.value

    @property
    def verdict(self) -> str:
        """The sentence that the workbook and the page show."""
        return sentence(self._run, self._say)

    @property
    def learning_rate(self) -> float:
        return self._run.rate

    @property
    def parameters(self) -> dict[str, float]:
        """After the last step, in original units."""
        return self._run.result

    @property
    def loss(self) -> float:
        """After the last step, over all training rows."""
        return self._run.final_loss

    @property
    def exact(self) -> dict[str, float] | None:
        """The optimum in original units, where it is known."""
        return self._run.exact

    @property
    def accuracy(self) -> float | None:
        return self._run.accuracy

    @property
    def test_accuracy(self) -> float | None:
        return self._run.test_accuracy

    @property
    def measures(self) -> dict[str, float]:
        """Those that apply, named as in the JSON: `r2`, `test_rmse`, `precision` and so on."""
        return {key: measured.value for key, measured in measures_of(self._run).items()}

    @property
    def best_step(self) -> int | None:
        """Where the test loss is lowest."""
        return self._run.best_step

    @property
    def losses(self) -> Array:
        """The loss at steps 0 to N."""
        return self._run.losses

    @property
    def path(self) -> dict[str, Array]:
        """Each free parameter at steps 0 to N, in the units descended in."""
        return {parameter.name: self._run.of(PARAMETERS, parameter) for parameter in self._run.problem.free}

    def to_dict(self) -> dict[str, Any]:
        """What `run --format json` prints, except that a number may be NaN or infinite."""
        return as_dict(self._run, self._say)

    @property
    def _say(self) -> Catalogue:
        return catalogue(self._run.problem.settings.lang)

    def __repr__(self) -> str:
        label = self._say("summary.label.files")
        lines = summary(self._run, self._options, self._say)
        lines += [("" if index else label, str(path)) for index, path in enumerate(self.files)]
        width = max(display_width(label) for label, _ in lines) + 2
        return "\n".join(label + " " * (width - display_width(label)) + line for label, line in lines)

    def _repr_html_(self) -> str:
        from gdsheet.page import notebook_html

        return notebook_html(self._run, summary(self._run, self._options, self._say))


def run(source: Any = None, **options: Any) -> Result:
    """Descend, and write nothing.

    `source` is a built-in lesson's name, a lesson file, a data file, a dict of columns or a DataFrame.
    With `minimize` there is none.
    """
    job = open_job(source, options)
    with speaking(job.settings.lang):
        return Result(descend(pose(job.table, job.settings), past_a_workbook=True), read_options(options))


def build(
    source: Any = None,
    *,
    output: str | os.PathLike[str] = "out",
    format: str | Iterable[str] = "xlsx,html",
    force: bool = False,
    open: bool = False,
    **options: Any,
) -> Result:
    """Descend as `run` does, and write the workbook and the page into the folder `output`."""
    from gdsheet.building import build_files, open_files

    job = open_job(source, options)
    with speaking(job.settings.lang):
        finished, files = build_files(job, Path(output), format, force=force)
    result = Result(finished, read_options(options), files)
    if open:
        open_files(result.files)
    return result
