"""From a job to its files."""

import codecs
import tempfile
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from gdsheet.background import Starter, second_thread
from gdsheet.descent.plan import Plan, in_batches_if_needed, requested_steps
from gdsheet.descent.posing.pose import pose
from gdsheet.descent.run import Run
from gdsheet.descent.tuning import descend
from gdsheet.errors import InputError, suggestion
from gdsheet.files import Writer, check_targets, safe_name, write_files
from gdsheet.locales import catalogue
from gdsheet.report.export import as_csv, as_json
from gdsheet.source import Job
from gdsheet.workbook.assembly import build_workbook
from gdsheet.workbook.product import Workbook

FORMATS = ("xlsx", "html", "csv", "json", "ods", "pdf")
THROUGH_OFFICE = {"ods", "pdf"}


def build_files(
    job: Job, folder: Path, formats: str | Iterable[str], *, force: bool
) -> tuple[Run, list[Path]]:
    wanted = [name.strip().lower() for name in (formats.split(",") if isinstance(formats, str) else formats)]
    for name in wanted:
        if name not in FORMATS:
            raise InputError("build.no_format", name=repr(name), hint=suggestion(name, FORMATS))
    stem = safe_name(job.stem)
    names = {f"{stem}.{name}": name for name in wanted}
    check_targets(folder, names, force=force, inputs=job.inputs)
    if THROUGH_OFFICE.intersection(wanted):
        from gdsheet.office import require_office

        require_office()
    problem = pose(job.table, job.settings)
    with_workbook = bool({"xlsx", *THROUGH_OFFICE}.intersection(wanted))
    if with_workbook:
        Plan(in_batches_if_needed(problem)).refuse_if_too_large(requested_steps(problem))
    run = descend(problem)
    outputs = _Outputs(run, f"{stem}.xlsx" if "xlsx" in wanted else None, with_workbook)
    with second_thread(is_worth_it=with_workbook and outputs.workbook.package.is_large) as start:
        # The page comes last, so that no two threads ever work on the run at once.
        made = {
            name: outputs.content(name, start)
            for name in sorted(names.values(), key=lambda name: name == "html")
        }
        contents = {file_name: made[name] for file_name, name in names.items()}
        return run, write_files(folder, contents, force=force, inputs=job.inputs)


class _Outputs:
    def __init__(self, run: Run, workbook_file: str | None, with_workbook: bool) -> None:
        self.run = run
        self.workbook_file = workbook_file
        self.with_workbook = with_workbook

    @cached_property
    def workbook(self) -> Workbook:
        return build_workbook(self.run)

    def content(self, name: str, start: Starter) -> Writer:
        if name == "xlsx":
            return self.workbook.package.write
        if name == "html":
            from gdsheet.page import render_page

            cells = self.workbook.addresses if self.with_workbook else None
            page = start(lambda: render_page(self.run, cells, self.workbook_file).encode())
            return lambda stream: stream.write(page())
        if name == "csv":
            return codecs.BOM_UTF8 + as_csv(self.run)  # without the mark, Excel misreads UTF-8
        if name == "json":
            return as_json(self.run, catalogue(self.run.problem.settings.lang))
        return self.converted(name)

    def converted(self, name: str) -> bytes:
        from gdsheet.office import convert

        with tempfile.TemporaryDirectory() as scratch:
            source = Path(scratch, "workbook.xlsx")
            with source.open("wb") as stream:
                self.workbook.package.write(stream, handout=name == "pdf")
            return convert([source], name, Path(scratch, "converted"))[0].read_bytes()


def open_files(paths: Sequence[Path]) -> None:
    import click

    for path in paths:
        click.launch(str(path.resolve()))
