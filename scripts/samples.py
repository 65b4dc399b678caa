"""Makes the pictures and the ready-made files in docs again."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import gdsheet
from gdsheet.lessons import built_in
from gdsheet.locales import languages

DOCS = Path(__file__).parents[1] / "docs"
PICTURES = DOCS / "pictures"
READY_MADE = ("line", "plane", "class-data")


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
        for lesson in READY_MADE:
            gdsheet.build(lesson, output=folder, lang=lang, force=True)
        (folder / ".gdsheet.json").unlink()
    for lesson in built_in():
        picture(lesson, lesson, "", 249, dots=110)
    picture("start-ja", "plane", "", 249, lang="ja")
    picture("steps", "plane", "Every step, worked out", 291)
    picture("inspect", "xor", "One step in close-up", 345)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.goto((DOCS / "samples/en/line.html").as_uri() + "#step=3")
        page.screenshot(path=PICTURES / "page.png")


if __name__ == "__main__":
    main()
