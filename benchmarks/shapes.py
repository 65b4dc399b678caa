"""The command, the Python API and the builder on other shapes of job, in units of `build plane`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import openpyxl

import gdsheet
from benchmarks.browser import opened_builder, seconds_in_builder
from benchmarks.tables import columns, pictures, ratings, sentences, table
from benchmarks.timing import GDSHEET, Row, build, command, race


def _jobs(folder: Path) -> dict[str, tuple[object, dict[str, Any]]]:
    book, data = openpyxl.Workbook(write_only=True), columns(5000, 4)
    sheet = book.create_sheet()
    for row in (list(data), *zip(*data.values(), strict=True)):
        sheet.append(row)
    (folder / "given").mkdir()
    book.save(folder / "given/input.xlsx")
    flexible = {"degree": 3, "l2": 0.01, "test_rows": 100}
    return {
        "20,000 rows × 6 features": (table(folder, 20_000, 6), {}),
        "100,000 rows × 3 features": (table(folder, 100_000, 3), {}),
        "20,000 rows, logistic": (table(folder, 20_000, 6, classes=True), {}),
        "50,000 steps": (table(folder, 50, 2), {"steps": 50_000, "learning_rate": 0.0001}),
        "A 3-6-4-1 network, 80 rows": (table(folder, 80, 3), {"hidden": "6,4"}),
        "A curve of 4 parameters, 200 rows": (table(folder, 200, 1), {"model": "y = a*sin(w*x1 + p) + c"}),
        "One-row updates with a schedule, 500 rows": (
            table(folder, 500, 3),
            {"batch_size": 1, "schedule": "1/(1 + 0.01*step)"},
        ),
        "Degree 3 of 3 features with a penalty, 400 rows": (table(folder, 400, 3), flexible),
        "Huber, 2,000 rows × 4 features": (table(folder, 2000, 4), {"loss": "huber"}),
        "A recommender, 30 people × 20 films": (ratings(folder, 30, 20), {"layers": "embed:2,dot"}),
        "A convolution, 200 pictures of 6×6": (
            pictures(folder, 200, 6),
            {"image": "6x6", "layers": "conv:2,pool:2"},
        ),
        "Attention, 8 sentences": (sentences(folder), {"text": "sentence", "layers": "embed:4,attention"}),
        "xlsx input, 5,000 rows": (folder / "given/input.xlsx", {}),
        "`two-valleys`, a function": ("two-valleys", {}),
    }


def shapes(folder: Path) -> Iterator[Row]:
    with opened_builder(folder) as page:
        for name, (source, options) in _jobs(folder).items():
            words = [word for key, value in options.items() for word in (f"--{key.replace('_', '-')}", value)]
            plane, *times = race(
                build("plane", folder),
                build(source, folder, *words),
                partial(gdsheet.build, source, output=folder, **options),
                command(*GDSHEET, "run", source, *words),
                partial(lambda **job: gdsheet.run(**job).status, source=source, **options),
                rounds=2,
            )
            ratios = [each / plane for each in (*times, seconds_in_builder(page, source, options))]
            yield name, *(f"{each:.2g}×" if each < 10 else f"{each:.0f}×" for each in ratios)


def office(folder: Path) -> Iterator[Row]:
    jobs = {
        "`new`": command(*GDSHEET, "new", folder / "new.toml"),
        "`verify` of `plane`": command(*GDSHEET, "verify", folder / "plane.xlsx"),
        "`build plane --format pdf`": build("plane", folder, "--format", "pdf"),
        "`build plane --format ods`": build("plane", folder, "--format", "ods"),
    }
    plane, *times = race(build("plane", folder), *jobs.values(), rounds=2)
    for name, seconds in zip(jobs, times, strict=True):
        yield name, f"{seconds / plane:.1f}×"
