"""Each target, as rows of (work, figure, target)."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import gdsheet
from benchmarks import writers
from benchmarks.tables import REGRESSIONS, columns, labelled, large_file, table
from benchmarks.timing import GDSHEET, IMPORTS, Row, build, command, peak_megabytes, race
from gdsheet.lessons import built_in

_WRITTEN_OUT = ("--detail", "all", "--format", "xlsx", "--learning-rate", "0.001", "--steps")


def writing(folder: Path) -> Iterator[Row]:
    source = table(folder, 100, 2)
    ours, path = build(source, folder, *_WRITTEN_OUT, 487), folder / f"{source.stem}.xlsx"
    ours()
    sheets = writers.read_cells(path)
    cells = [cell for rows in sheets.values() for row in rows for cell in row]
    numbers = [value for _, _, value in cells if isinstance(value, float)]
    whole, xlsxwriter, openpyxl, floor = race(
        ours,
        lambda: writers.with_xlsxwriter(sheets, folder / "xlsxwriter.xlsx"),
        lambda: writers.with_openpyxl(sheets, folder / "openpyxl.xlsx"),
        lambda: writers.floor(numbers),
        rounds=3,
    )
    work = f"Whole `build`, {sum(bool(formula) for _, formula, _ in cells):,} formulas ({whole:.2f} s)"
    yield work, f"{xlsxwriter / whole:.1f}× faster than XlsxWriter only writing them", "7×"
    yield "… against openpyxl, which stores no values", f"{openpyxl / whole:.1f}× faster", ""
    yield "… against only `repr` and zlib on the values", f"{whole / floor:.1f}× its time", ""
    yield (
        "… file size",
        f"{path.stat().st_size / (folder / 'xlsxwriter.xlsx').stat().st_size:.2f}× XlsxWriter's",
        "1.3×",
    )


def starting(folder: Path) -> Iterator[Row]:
    quick = ("--help", "--version", "lessons")
    base, plane, *others = race(
        command(*IMPORTS), build("plane", folder), *(command(*GDSHEET, word) for word in quick), rounds=15
    )
    yield f"`build plane` ({plane:.2f} s)", f"{plane / base:.2f}× importing numpy, openpyxl and jinja2", "2×"
    yield (
        "`--help`, `--version`, `lessons`",
        ", ".join(f"{each / base:.2f}×" for each in others) + " that import",
        "1×",
    )


def growing(folder: Path) -> Iterator[Row]:
    source = table(folder, 100, 2)
    small, large = race(
        build(source, folder, *_WRITTEN_OUT, 193), build(source, folder, *_WRITTEN_OUT, 1960), rounds=2
    )
    yield "2 million formulas: time", f"{large / small:.1f}× that of 200,000", "11×"
    if sys.platform != "win32":
        peak = peak_megabytes(*GDSHEET, "build", source, "-o", folder, *_WRITTEN_OUT, 1960)
        yield "2 million formulas: memory", f"{peak:.0f} MB", "200 MB"
    (path,) = gdsheet.build(
        table(folder, 97, 1), learning_rate=0.001, steps=1500, output=folder, format="xlsx"
    ).files
    yield "97 rows × 1,500 steps", f"{path.stat().st_size / 1e6:.2f} MB", "1 MB"


def limits(folder: Path) -> Iterator[Row]:
    plane, half, wide, widest = race(
        build("plane", folder),
        *(build(table(folder, 900, count), folder) for count in (75, 150, 199)),
        rounds=3,
    )
    yield "Least squares, 900 rows × 150 features", f"{wide / plane:.1f}× `build plane`", "6×"
    yield "… 199 features against 75", f"{widest / half:.1f}×", "2.7×, as its cells"
    jobs = {
        "`--hidden 8`, 100,000 rows × 3 features": (table(folder, 100_000, 3), "--hidden", 8),
        "`--hidden 6,4`, the same": (table(folder, 100_000, 3), "--hidden", "6,4"),
        "`--hidden 20,20`, 5 rows": (table(folder, 5, 2), "--hidden", "20,20"),
        "Softmax, 20,000 rows × 6 features, 4 classes": (labelled(folder, 20_000, 6, 4),),
        "Logistic, 100,000 rows × 10 features": (table(folder, 100_000, 10, classes=True),),
        "Logistic, 3,000 rows × 100 features": (table(folder, 3000, 100, classes=True),),
    }
    for name, (source, *options) in jobs.items():
        (seconds,) = race(build(source, folder, *options), rounds=2)
        yield name, f"{seconds / plane:.1f}× `build plane`", "20×"
    for rows, count, options in ((100_000, 101, ()), (2_520_000, 4, ("--sample", 1000))):
        if sys.platform != "win32":
            peak = peak_megabytes(*GDSHEET, "run", large_file(folder, rows, count), *options)
            yield f"`run` on a 96 MB CSV, {rows:,} rows × {count} columns", f"{peak:.0f} MB", "800 MB"


def lessons(folder: Path) -> Iterator[Row]:
    times = dict(zip(built_in(), race(*(build(name, folder) for name in built_in()), rounds=3), strict=True))
    for name in sorted(times, key=times.__getitem__, reverse=True)[:4]:
        yield f"`build {name}`", f"{times[name] / times['plane']:.1f}× `build plane`", "6×"


def running(folder: Path) -> Iterator[Row]:
    data = columns(100, 2)

    def by_hand() -> None:
        x1, x2, y = data.values()
        w1 = w2 = b = 0.0
        history = np.empty((10_001, 7))
        for step in range(10_001):
            residual = w1 * x1 + w2 * x2 + b - y
            g1, g2, g3 = 0.02 * (residual @ x1), 0.02 * (residual @ x2), 0.02 * residual.sum()
            history[step] = w1, w2, b, residual @ residual / 100, g1, g2, g3
            w1, w2, b = w1 - 0.001 * g1, w2 - 0.001 * g2, b - 0.001 * g3

    ours, theirs = race(
        lambda: gdsheet.run(data, learning_rate=0.001, steps=10_000).status, by_hand, rounds=9
    )
    yield "`run`, 10,000 steps on 100 rows", f"{ours / theirs:.2f}× a hand-written numpy loop", "2×"


def classroom(folder: Path) -> Iterator[Row]:
    roster, week = folder / "roster.csv", folder / "week"
    roster.write_text("id\n" + "".join(f"S{number:03}\n" for number in range(200)), encoding="utf-8")

    def exercise() -> None:
        shutil.rmtree(week, ignore_errors=True)
        command(*GDSHEET, "exercise", "plane", "--roster", roster, "-o", week)()

    def grade() -> None:
        command(*GDSHEET, "grade", week / "key", *week.glob("key/*.xlsx"), "-o", week)()

    plane, setting, marking = race(build("plane", folder), exercise, grade, rounds=3)
    yield (
        "`exercise` and `grade`, 200 students",
        f"{setting / plane:.1f}× and {marking / plane:.1f}× `build plane`",
        "20×",
    )


def editing(folder: Path) -> Iterator[Row]:
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from engines import edit_in_office

    def seconds(source: object) -> float:
        result = gdsheet.build(source, output=folder, format="xlsx")
        edits = [("learning_rate", 0, result.learning_rate * share) for share in (0.9, 0.8, 0.7, 0.6, 0.5)]
        return float(
            np.median([edit["seconds"] for edit in edit_in_office(result.files[0], edits, ["final_loss"])])
        )

    times = {name: seconds(name) for name in REGRESSIONS}
    slowest = max(times, key=times.__getitem__)
    yield (
        f"Editing the rate in LibreOffice: slowest regression lesson (`{slowest}`)",
        f"{times[slowest]:.2f} s",
        "0.3 s",
    )
    for name in ("iris", "movies", "digits", "attention"):
        yield f"… `{name}`", f"{seconds(name):.2f} s", "3 s"
    yield "… 20,000 rows × 6 features", f"{seconds(table(folder, 20_000, 6)):.2f} s", "3 s"
    yield "… the same, logistic", f"{seconds(table(folder, 20_000, 6, classes=True)):.2f} s", "3 s"
    for rows, features in ((569, 30), (10_000, 2)):
        source = table(folder, rows, features, classes=True)
        yield f"… {rows:,} rows × {features} features, logistic", f"{seconds(source):.2f} s", "3 s"
