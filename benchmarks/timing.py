"""Clocks, and commands to time."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

Row = tuple[str, ...]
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
