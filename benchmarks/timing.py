"""Clocks and synthetic tables."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

GDSHEET = [sys.executable, "-m", "gdsheet"]
IMPORTS = [sys.executable, "-c", "import numpy, openpyxl, jinja2"]


def race(*jobs: Callable[[], object], rounds: int = 5) -> list[float]:
    """Each job's best time in seconds. They take turns, so that a busy spell hits them alike."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for place, job in enumerate(jobs):
            began = time.perf_counter()
            job()
            best[place] = min(best[place], time.perf_counter() - began)
    return best


def command(*words: object) -> Callable[[], object]:
    return lambda: subprocess.run(list(map(str, words)), check=True, capture_output=True)


def build(source: object, folder: Path, *options: object) -> Callable[[], object]:
    return command(*GDSHEET, "build", source, "-o", folder, *options)


def peak_megabytes(*words: object) -> float:
    """Through a small go-between, as a forked child starts with its parent's peak. Not on Windows."""
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(
        subprocess.run(
            [sys.executable, "-c", script, *map(str, words)], check=True, capture_output=True
        ).stdout
    )
    return peak / (1e6 if os.uname().sysname == "Darwin" else 1e3)


def columns(rows: int, features: int, *, classes: bool = False) -> dict[str, np.ndarray]:
    random = np.random.RandomState(rows + features)
    inputs = (random.normal(size=(rows, features)) + 0.5 * random.normal(size=(rows, 1))).round(3)
    actual = (inputs @ random.normal(size=features) + 2 * random.normal(size=rows)).round(3)
    return {
        **{f"x{n}": column for n, column in enumerate(inputs.T, 1)},
        "y": 1.0 * (actual > 0) if classes else actual,
    }


def table(folder: Path, rows: int, features: int, *, classes: bool = False) -> Path:
    data = columns(rows, features, classes=classes)
    path = folder / f"{'classes' if classes else 'table'}-{rows}-{features}.csv"
    np.savetxt(path, np.column_stack(list(data.values())), "%g", ",", header=",".join(data), comments="")
    return path
