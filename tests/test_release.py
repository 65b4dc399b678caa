"""What release 0.1.0 wrote still opens, and the commands of its docs still run."""

import json
from pathlib import Path

import pytest
from examples import run_commands

import gdsheet

# Written by release 0.1.0, these stand for what users have stored. Never regenerate them.
STORED = Path(__file__).with_name("release-0.1")
PAGES = (STORED / "commands.txt").read_text(encoding="utf-8").split("\n\n")


@pytest.mark.parametrize(("name", "loss"), json.loads((STORED / "losses.json").read_bytes()).items())
def test_a_lesson_file_gives_the_run_that_it_gave(name, loss):
    assert gdsheet.run(STORED / f"{name}.toml").loss == pytest.approx(loss, rel=1e-9)


@pytest.mark.parametrize("page", PAGES, ids=["readme", "readme-ja", "classroom", "guide"])
def test_the_commands_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_commands(page.splitlines())
