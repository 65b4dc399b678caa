"""Worksheets as Chromium prints them on A4."""

import re
import shutil
import subprocess

import pytest

from gdsheet.classroom import exercise

MILLIMETRE = 96 / 25.4


@pytest.fixture(scope="module")
def page(launched):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    page = launched("chromium").new_page(viewport={"width": round(180 * MILLIMETRE), "height": 1000})
    yield page
    page.close()


@pytest.mark.parametrize(
    ("lesson", "options"),
    [("line", {}), ("xor", {"level": 1}), ("housing", {"optimizer": "adam", "rows": 10})],
)
def test_every_page_has_the_student_its_rules_and_room_for_a_pencil(lesson, options, page, tmp_path, roster):
    exercise(lesson, roster=roster(["S-017"]), seed=1, output=tmp_path, **options)
    page.emulate_media(media="print")
    page.goto((tmp_path / "worksheets/S-017.html").as_uri())
    boxes = page.eval_on_selector_all(".answer", "all => all.map(box => box.getBoundingClientRect())")
    assert min(box["width"] for box in boxes) > 24 * MILLIMETRE
    assert min(box["height"] for box in boxes) > 10 * MILLIMETRE
    assert max(box["right"] for box in boxes) < 181 * MILLIMETRE
    page.pdf(path=tmp_path / "printed.pdf", format="A4")
    text = subprocess.run(
        ["pdftotext", "-layout", tmp_path / "printed.pdf", "-"], capture_output=True, check=True
    )
    pages = text.stdout.decode().split("\f")[:-1]
    assert len(pages) > 1 and all(each.count("S-017") == 2 for each in pages)  # the made-up name has it too
    assert all("Update" in each for each in pages if re.search(r"(?m)^\s*next\s*$", each))
    assert all("Model" in each for each in pages if re.search(r"(?m)^\s*i .* prediction", each))


def test_a_network_defines_its_functions(tmp_path, opened):
    exercise("xor", level=3, output=tmp_path)
    html = (tmp_path / "worksheets/practice.html").read_text(encoding="utf-8")
    definitions = re.search("<dt>Functions</dt><dd>(.*)</dd>", html)[1]
    assert all(
        each in definitions for each in ("<mi>tanh</mi>", "<mi>sigmoid</mi>", "<mfrac>", "ln is", "2.718")
    )
    cells = [cell for row in opened(tmp_path / "students/practice.xlsx").sheet.values for cell in row]
    assert any("tanh(u) = (e^u − e^(−u))/(e^u + e^(−u))" in str(cell) for cell in cells)


def test_adam_squares_the_whole_gradient(tmp_path):
    exercise("line", optimizer="adam", output=tmp_path)
    html = (tmp_path / "key/practice.html").read_text(encoding="utf-8")
    assert "(∂E/∂a)²" in html and "∂E/∂a²" not in html
    assert re.search(r'<msup><mrow><mo>\(</mo><mrow class="gradient">', html)
