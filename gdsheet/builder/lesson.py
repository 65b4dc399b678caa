"""A lesson: the table as it was read, then the result with its files."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli_w

from gdsheet import api
from gdsheet.algebra.expression import Equation
from gdsheet.algebra.to_mathml import MathMLPrinter
from gdsheet.builder.commands import command, has_flag, keywords
from gdsheet.builder.exchange import Download, Reply, Request
from gdsheet.data import Table
from gdsheet.data.cells import as_text, to_cell
from gdsheet.descent.posing import layering
from gdsheet.descent.posing.reading import read
from gdsheet.errors import InputError
from gdsheet.files import safe_name
from gdsheet.lessons import VERSION, built_in, read_built_in, read_lesson
from gdsheet.locales import Catalogue, Message
from gdsheet.program.dataset import Dataset
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import LOSS
from gdsheet.report.summary import summary
from gdsheet.report.wording import READABLE_PARAMETERS, title_of
from gdsheet.settings import OPTIONS, Settings
from gdsheet.source import Job, open_job

_OUTPUT = Path("out")
USUAL_FORMATS = ["xlsx", "html"]
_SHOWN_ROWS, _SHOWN_EQUATIONS = 5, 6


def lesson(request: Request) -> Iterator[Reply]:
    options = keywords(request)
    job = open_job(request.source, options)
    yield from _reading(request, job)
    formats = request.own.get("format") or USUAL_FORMATS
    assert isinstance(formats, list)
    result = api.build(request.source, output=_OUTPUT, format=formats, **options)
    run = result._run
    problem = run.problem
    files = {path.suffix[1:]: path for path in result.files}
    saved = _lesson_files(request, job, options)
    downloads = [*(Download(kind, path) for kind, path in files.items()), *saved]
    format_words = [] if formats == USUAL_FORMATS else ["--format", ",".join(formats)]
    html = request.part(
        "lesson",
        title=title_of(problem, request.say),
        status=result.status,
        downloads=downloads,
        summary=_by_label(summary(run, result._options, request.say)),
        command=command("build", request.source, *format_words, options=options)
        if all(map(has_flag, options))
        else command("build", saved[0].path.name, *format_words),
    )
    yield Reply(
        parts={"mathematics": request.part("mathematics", equations=_equations(problem)), "lesson": html},
        files=[str(download.path) for download in downloads],
        preview=str(files["html"]) if "html" in files else None,
        chosen={"learning_rate": f"{run.rate:g}", "steps": str(run.steps)},
    )


def _reading(request: Request, job: Job) -> Iterator[Reply]:
    """Before the long work, and even if it cannot begin: a choice of columns may be the remedy."""
    if job.table is None:
        yield Reply(parts={"table": request.part("no_table"), "columns": ""})
        return
    try:
        used, *_ = (layering.read if job.settings.is_layered else read)(job.table, job.settings)
    except InputError:
        yield Reply(parts=_table_parts(request, job.table, job.settings, None))
        raise
    yield Reply(parts=_table_parts(request, job.table, job.settings, used))


def _equations(problem: Problem) -> list[tuple[str, str]]:
    """Both sides as MathML, unless there are too many to take in."""
    is_long = len(problem.typed) > _SHOWN_EQUATIONS or len(problem.free) > 2 * READABLE_PARAMETERS
    if is_long or problem.settings.is_layered:
        return []
    printed = MathMLPrinter()
    equations = problem.typed or [Equation(LOSS, problem.recipe.objective)]
    return [(printed(symbol), printed(expr)) for symbol, expr in equations]


def _by_label(lines: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    for label, line in lines:
        sections.setdefault(label or next(reversed(sections)), []).append(line)
    return sections


def _table_parts(request: Request, table: Table, settings: Settings, used: Dataset | None) -> dict[str, str]:
    """If no rows could be `used`, the columns have the roles that the user gave them."""
    targets = used.targets if used else (settings.target,)
    inputs = used.inputs if used else settings.features or ()
    roles = {
        name: "target" if name in targets else "input" if name in inputs else "unused" for name in table.names
    }
    rows = list(zip(table.lines[:_SHOWN_ROWS], *(_first_cells(table, name) for name in roles), strict=True))
    notes = [_noted(request.say, note) for note in used.notes()] if used else []
    return {
        "table": request.part(
            "table", table=table, roles=roles, rows=rows, notes=notes, is_settled=bool(used)
        ),
        "columns": request.part("columns", roles=roles),
    }


def _noted(say: Catalogue, note: Message) -> str:
    """Advice to type a flag becomes advice about the form."""
    key = f"builder.note.{note.key}"
    return say(key if key in say.entries else note.key, **note.values)


def _first_cells(table: Table, column: str) -> list[str]:
    """A number is shown as it was understood, so that a misread 1,234 stands out."""
    if table.is_numeric(column):
        with suppress(InputError):
            return [as_text(to_cell(number)) for number in table.numbers(column)[:_SHOWN_ROWS].tolist()]
    return [text or "" for text in table.texts(column)[:_SHOWN_ROWS]]


def _lesson_files(request: Request, job: Job, options: Mapping[str, Any]) -> list[Download]:
    """A lesson file that gives this result again, and its table unless the user has that already."""
    keys = _own_keys(request, job)
    content: dict[str, object] = {"version": VERSION}
    for name, option in OPTIONS.items():
        key, value = name.replace("_", "-"), getattr(job.settings, name)
        if value != option.default:
            is_plain = isinstance(value, str | int | float | dict)
            content[key] = value if is_plain else options.get(name, keys.get(key, keys.get(name)))
    if "data" in keys:
        content["data"] = keys["data"]
    path = _OUTPUT / f"{safe_name(job.stem)}.toml"
    path.write_text(tomli_w.dumps(content), encoding="utf-8")
    files = [Download("toml", path)]
    if isinstance(keys.get("data"), str) and (request.is_pasted or _is_built_in(request)):
        table = job.inputs[-1] if job.inputs else Path(keys["data"])
        (_OUTPUT / "data").mkdir()
        files.append(Download("table", Path(shutil.copy(table, _OUTPUT / "data"))))
    return files


def _is_built_in(request: Request) -> bool:
    return request.source in built_in() and not Path(request.source).is_file()


def _own_keys(request: Request, job: Job) -> dict[str, Any]:
    if request.source is None:
        return {}
    if _is_built_in(request):
        return read_built_in(request.source, job.settings.lang)
    path = Path(request.source)
    return read_lesson(path) if path.suffix.lower() == ".toml" else {"data": path.name}
