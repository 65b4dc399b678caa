"""Makes the pictures and the ready-made files in docs again."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import gdsheet
from gdsheet.lessons import built_in
from gdsheet.locales import languages
from scripts.publish.builder import builder_html

DOCS = Path(__file__).parents[1] / "docs"
PICTURES = DOCS / "pictures"
READY_MADE = "plane"  # for a first look; the course site has the rest


def picture(name: str, lesson: str, heading: str, height: int, *, lang: str = "en", dots: int = 130) -> None:
    """The top of the handout's first page with that heading. `height` is in points."""
    with tempfile.TemporaryDirectory() as scratch:
        (pdf,) = gdsheet.build(lesson, output=scratch, format="pdf", lang=lang).files
        pages = (
            subprocess.run(["pdftotext", pdf, "-"], check=True, capture_output=True)
            .stdout.decode()
            .split("\f")
        )
        number = str(next(number for number, text in enumerate(pages, 1) if heading in text))
        crop = ["-y", str(30 * dots // 72), "-H", str(height * dots // 72)]
        options = ["-png", "-singlefile", "-r", str(dots), "-f", number, "-l", number, *crop]
        subprocess.run(["pdftoppm", *options, pdf, PICTURES / name], check=True)


def main() -> None:
    PICTURES.mkdir(exist_ok=True)
    for lang in languages():
        folder = DOCS / "samples" / lang
        gdsheet.build(READY_MADE, output=folder, lang=lang, force=True)
        (folder / ".gdsheet.json").unlink()
    for lesson in built_in():
        picture(lesson, lesson, "", 249, dots=110)
    picture("start-ja", "plane", "", 249, lang="ja")
    picture("steps", "plane", "Every step, worked out", 291)
    picture("inspect", "xor", "One step in close-up", 345)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.goto(gdsheet.build("line", output=scratch, format="html").files[0].as_uri() + "#step=3")
        page.screenshot(path=PICTURES / "page.png")
        (builder := Path(scratch, "gdsheet.html")).write_bytes(builder_html().encode())
        page.set_viewport_size({"width": 1366, "height": 768})
        page.goto(builder.as_uri())
        page.set_input_files("#data-file", DOCS / "examples/houses.csv")
        page.wait_for_selector("[download='houses.xlsx']", timeout=120_000)
        page.frame_locator("#preview iframe").locator("h1").wait_for()
        page.screenshot(path=PICTURES / "builder.png")


if __name__ == "__main__":
    main()
