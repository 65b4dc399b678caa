"""SOURCE and the options, turned into a table and settings."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from gdsheet import limits
from gdsheet.data import Table, read_table, table_from_columns
from gdsheet.errors import InputError, speaking, suggestion
from gdsheet.lessons import built_in, read_built_in, read_lesson
from gdsheet.locales import DEFAULT_LANGUAGE
from gdsheet.settings import Settings, combine, read_options


class Job(Struct, frozen=True):
    stem: str  # of the files to write
    table: Table | None  # a function to minimise has none
    settings: Settings
    inputs: tuple[Path, ...]  # never to be overwritten


def open_job(source: Any, given: Mapping[str, Any]) -> Job:
    """`source` is a built-in lesson's name, a lesson file, a data file, or columns by name.

    A function to minimise needs none.
    """
    with speaking(given.get("lang")):
        options = read_options(given)
        if source is None:
            return _job("function", None, combine({}, options), ())
        if not isinstance(source, str | os.PathLike):
            if not hasattr(source, "items"):
                raise InputError("source.unknown_kind", kind=type(source).__name__)
            return _job("data", source, combine({}, options), ())
        path = Path(source)
        if str(source) in built_in() and not path.is_file():
            keys = read_built_in(str(source), options.get("lang", DEFAULT_LANGUAGE))
            keys["encoding"] = "utf-8"  # spares the time that detecting it takes
            path = built_in()[str(source)]
        elif not os.path.exists(path):  # noqa: PTH110 - pathlib raises on a name that is too long
            hint = suggestion(str(source), built_in())
            raise InputError(
                "source.missing_file" if path.suffix else "source.missing", source=source, hint=hint
            )
        elif path.suffix.lower() == ".toml":
            keys = read_lesson(path)
        else:
            return _job(path.stem, path, combine({}, options), ())
        with speaking(options.get("lang", keys.get("lang"))):
            data = keys.pop("data", None)
            settings = combine(read_options(keys, path.name), options)
            return _job(path.stem, path.parent / data if isinstance(data, str) else data, settings, (path,))


def _job(stem: str, data: Any, settings: Settings, inputs: tuple[Path, ...]) -> Job:
    if (data is None) == (settings.minimize is None):
        raise InputError("source.none" if data is None else "source.needless")
    if data is None:
        return Job(stem, None, settings, inputs)
    most = None if settings.sample else limits.ROWS
    if not isinstance(data, Path):
        return Job(stem, table_from_columns(data, stem, most), settings, inputs)
    table = read_table(
        data,
        sheet=settings.sheet,
        header_row=settings.header_row,
        encoding=settings.encoding,
        decimal=settings.decimal,
        max_rows=most,
        prose=settings.text,
    )
    return Job(stem, table, settings, (*inputs, data))
