"""Prints the tables of docs/performance.md. Names given as arguments choose some of the benchmarks."""

import compileall
import sys
import tempfile
from pathlib import Path

import gdsheet
from benchmarks import browser, shapes, targets

TABLES = {
    ("Work", "Measured", "Target"): [
        targets.writing,
        targets.starting,
        targets.growing,
        targets.lessons,
        targets.limits,
        targets.editing,
        targets.running,
        targets.classroom,
        browser.sliding,
        browser.builder,
    ],
    ("Job", "`build`", "`gdsheet.build`", "`run`", "`gdsheet.run`", "Builder"): [shapes.shapes],
    ("Command", "Time"): [shapes.office],
}

# pip compiles what it installs, the libraries included; a checkout may not be compiled yet.
compileall.compile_dir(Path(gdsheet.__file__).parent, quiet=1)
for headings, benchmarks in TABLES.items():
    if chosen := [each for each in benchmarks if each.__name__ in sys.argv[1:] or not sys.argv[1:]]:
        print(f"\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
    for benchmark in chosen:
        with tempfile.TemporaryDirectory() as folder:
            for row in benchmark(Path(folder)):
                print(f"| {' | '.join(row)} |", flush=True)
