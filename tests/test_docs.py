"""The docs tell the truth: their commands run, their links lead somewhere, and the reference is complete."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from examples import run_commands

import gdsheet
from gdsheet.algebra.functions import TYPED_FUNCTIONS
from gdsheet.lessons import built_in
from gdsheet.settings import OPTIONS, flag

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
}


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


@pytest.mark.parametrize("page", sorted(page for page in PAGES if blocks(page, "(?:console|python)")))
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_commands(line for block in blocks(page, "console") for line in block.splitlines())
    for block in blocks(page, "python"):
        done = subprocess.run([sys.executable, "-c", block], capture_output=True)
        assert done.returncode == 0, done.stderr.decode(errors="replace")


def test_the_example_lesson_file_builds(tmp_path):
    (lesson := tmp_path / "example.toml").write_text(blocks("docs/reference.md", "toml")[0], encoding="utf-8")
    assert "Why does b move?" in gdsheet.build(lesson, output=tmp_path).files[1].read_text(encoding="utf-8")


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r'(?:\]\(|src=")([^)"#]*)#?([^)"]*)', PAGES[page]):
        target = ((ROOT / page).parent / path).resolve() if path else ROOT / page
        headings = (
            re.findall("(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            if anchor and target.exists()
            else []
        )
        if not target.exists() or (
            anchor and anchor not in [heading.lower().replace(" ", "-") for heading in headings]
        ):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_the_reference_and_the_gallery_are_complete():
    options = [
        name.replace("_", "-") if option.group == "lesson" else flag(name) for name, option in OPTIONS.items()
    ]
    assert [word for word in (*options, *TYPED_FUNCTIONS) if word not in PAGES["docs/reference.md"]] == []
    assert [name for name in built_in() if f"`{name}`" not in PAGES["docs/lessons.md"]] == []
