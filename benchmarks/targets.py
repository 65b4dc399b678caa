"""Each target, as rows of (work, figure, target)."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import gdsheet
from benchmarks import writers
from benchmarks.timing import GDSHEET, IMPORTS, build, columns, command, peak_megabytes, race, table

Row = tuple[str, str, str]
_REGRESSIONS = (
    "line",
    "plane",
    "curve",
    "housing",
    "class-data",
    "outliers",
    "sgd",
    "optimizers",
    "overfit",
    "ridge",
)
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

    times = {name: seconds(name) for name in _REGRESSIONS}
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


_DRAG = """() => {
    const slider = document.querySelector("#rate-slider"), middle = Number(slider.value), times = [];
    for (let move = 0; move < 41; move++) {
        slider.value = middle - (move % 8) * Number(slider.step || 0.01);
        const began = performance.now();
        slider.dispatchEvent(new Event("input", {bubbles: true}));
        document.body.offsetHeight;
        times.push(performance.now() - began);
    }
    return times.sort((a, b) => a - b)[20];
}"""


def sliding(folder: Path) -> Iterator[Row]:
    from playwright.sync_api import sync_playwright

    times = {}
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for name in _REGRESSIONS:
            page.goto(gdsheet.build(name, output=folder, format="html").files[0].as_uri())
            times[name] = page.evaluate(_DRAG)
    slowest = max(times, key=times.__getitem__)
    yield (
        f"The page's slider, script and layout: slowest regression lesson (`{slowest}`)",
        f"{times[slowest]:.1f} ms",
        "16 ms",
    )


def builder(folder: Path) -> Iterator[Row]:
    from playwright.sync_api import sync_playwright

    from scripts.publish.builder import builder_html
    from tests.browsers import PROGRAMS, launch

    size = (path := folder / "gdsheet.html").write_bytes(builder_html().encode())
    yield "The builder: file size", f"{size / 1e6:.1f} MB", "20 MB"
    with sync_playwright() as playwright:
        for name in PROGRAMS:
            page = launch(playwright, name).new_page()
            openings = []
            for _ in range(3):
                page.goto(path.as_uri(), wait_until="commit")
                openings.append(page.evaluate(_UNTIL_DONE))
            page.select_option("#built-in", "plane")
            page.evaluate(_UNTIL_DONE)
            again = min(page.evaluate(_REBUILD) for _ in range(5))
            yield f"… in {name.title()}, from opening to the first result", f"{min(openings):.1f} s", "8 s"
            yield f"… in {name.title()}, building `plane` again", f"{again:.2f} s", "1 s"
            page.context.browser.close()


# Seconds since the page began to load.
_UNTIL_DONE = """async () => {
    while (document.body?.dataset.state !== "done") await new Promise((resolve) => setTimeout(resolve, 10));
    return performance.now() / 1000;
}"""
_REBUILD = f"""async () => {{
    const began = performance.now() / 1000;
    document.getElementById("clear").click();
    return await ({_UNTIL_DONE})() - began;
}}"""
