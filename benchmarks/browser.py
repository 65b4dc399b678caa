"""The page and the builder, in real browsers."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

import gdsheet
from benchmarks.tables import REGRESSIONS
from benchmarks.timing import Row
from scripts.publish.builder import builder_html
from tests.browsers import PROGRAMS, launch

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
    times = {}
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for name in REGRESSIONS:
            page.goto(gdsheet.build(name, output=folder, format="html").files[0].as_uri())
            times[name] = page.evaluate(_DRAG)
    slowest = max(times, key=times.__getitem__)
    yield (
        f"The page's slider, script and layout: slowest regression lesson (`{slowest}`)",
        f"{times[slowest]:.1f} ms",
        "16 ms",
    )


def builder(folder: Path) -> Iterator[Row]:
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
    while (document.body?.dataset.state !== "done") {
        if (document.body?.dataset.state === "failed") throw new Error("The job was refused");
        await new Promise((resolve) => setTimeout(resolve, 10));
    }
    return performance.now() / 1000;
}"""
_REBUILD = f"""async () => {{
    const began = performance.now() / 1000;
    document.getElementById("formats").dispatchEvent(new Event("change"));
    return await ({_UNTIL_DONE})() - began;
}}"""
_FILL = """(options) => {
    for (const [name, value] of Object.entries(options)) {
        const field = document.getElementById(`option-${name}`);
        field.value = value;
        for (const kind of ["input", "change"]) field.dispatchEvent(new Event(kind, {bubbles: true}));
    }
}"""


@contextmanager
def opened_builder(folder: Path) -> Iterator[Page]:
    (path := folder / "gdsheet.html").write_bytes(builder_html().encode())
    with sync_playwright() as playwright:
        page = launch(playwright, "chromium").new_page()
        page.goto(path.as_uri())
        page.evaluate(_UNTIL_DONE)
        yield page


def seconds_in_builder(page: Page, source: object, options: dict[str, Any]) -> float:
    """For a second build of the job, from the request to the downloads."""
    if isinstance(source, Path):
        page.set_input_files("#data-file", source)
        page.wait_for_function("!document.getElementById('data-file').value")
    else:
        page.select_option("#built-in", str(source))
    page.click("#clear")
    page.evaluate(_FILL, options)
    page.evaluate(_UNTIL_DONE)
    return float(page.evaluate(_REBUILD))
