"""Every command and the Python API on other shapes of job, in units of `build plane`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import openpyxl

import gdsheet
from benchmarks.timing import GDSHEET, build, columns, command, race, table


def shapes(folder: Path) -> Iterator[tuple[str, ...]]:
    book, data = openpyxl.Workbook(write_only=True), columns(5000, 4)
    sheet = book.create_sheet()
    for row in (list(data), *zip(*data.values(), strict=True)):
        sheet.append(row)
    (folder / "given").mkdir()
    book.save(folder / "given/input.xlsx")
    jobs: dict[str, tuple[object, dict[str, Any]]] = {
        "20,000 rows × 6 features": (table(folder, 20_000, 6), {}),
        "100,000 rows × 3 features": (table(folder, 100_000, 3), {}),
        "20,000 rows, logistic": (table(folder, 20_000, 6, classes=True), {}),
        "1,000 rows × 50 features": (table(folder, 1000, 50), {}),
        "50,000 steps": (table(folder, 50, 2), {"steps": 50_000, "learning_rate": 0.0001}),
        "A 3-6-4-1 network, 80 rows": (table(folder, 80, 3), {"hidden": "6,4"}),
        "A curve of 4 parameters, 200 rows": (table(folder, 200, 1), {"model": "y = a*sin(w*x1 + p) + c"}),
        "One-row updates, 500 rows": (table(folder, 500, 3), {"batch_size": 1}),
        "xlsx input, 5,000 rows": (folder / "given/input.xlsx", {}),
        "`housing` in Japanese": ("housing", {"lang": "ja"}),
        **{
            f"`{lesson}`": (lesson, {})
            for lesson in ("slope", "ridge", "iris", "movies", "digits", "attention")
        },
    }
    for name, (source, options) in jobs.items():
        words = [word for key, value in options.items() for word in (f"--{key.replace('_', '-')}", value)]
        plane, *times = race(
            build("plane", folder),
            build(source, folder, *words),
            partial(gdsheet.build, source, output=folder, **options),
            command(*GDSHEET, "run", source, *words),
            partial(lambda **job: gdsheet.run(**job).status, source=source, **options),
            rounds=2,
        )
        yield (
            name,
            *(f"{each / plane:.2g}×" if each < 10 * plane else f"{each / plane:.0f}×" for each in times),
        )


def office(folder: Path) -> Iterator[tuple[str, ...]]:
    jobs = {
        "`new`": command(*GDSHEET, "new", folder / "new.toml"),
        "`verify` of `plane`": command(*GDSHEET, "verify", folder / "plane.xlsx"),
        "`build plane --format pdf`": build("plane", folder, "--format", "pdf"),
        "`build plane --format ods`": build("plane", folder, "--format", "ods"),
    }
    plane, *times = race(build("plane", folder), *jobs.values(), rounds=2)
    for name, seconds in zip(jobs, times, strict=True):
        yield name, f"{seconds / plane:.1f}×"
