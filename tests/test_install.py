"""An installed gdsheet does the main job away from the checkout, templates and lessons included."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_installs_and_builds(tmp_path, way):
    source = tmp_path / "source"
    made = (".*", "build", "out", "site", "docs", "*.egg-info", "__pycache__", "node_modules")
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(*made))
    if way == "wheel":
        subprocess.run([*PIP, "wheel", "--no-deps", "-w", tmp_path, source], check=True)
        (requirement,) = tmp_path.glob("*.whl")
    elif shutil.which("git"):
        author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for words in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Test"]):
            subprocess.run(["git", *words], cwd=source, check=True)
        requirement = f"git+{source.as_uri()}"
    else:
        pytest.skip("Git is not installed")
    site = tmp_path / "site"
    subprocess.run([*PIP, "install", "--no-deps", "--target", site, requirement], check=True)
    program = (
        "import gdsheet, gdsheet.templates as t; gdsheet.build('housing', lang='ja');"
        "gdsheet.exercise('line'); print(gdsheet.__file__); print(t.__file__)"
    )
    environment = {**os.environ, "PYTHONPATH": str(site)}
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert [Path(line).is_relative_to(site) for line in done.stdout.splitlines()] == [True, True], done.stderr
    assert "<math" in (tmp_path / "out/housing.html").read_text(encoding="utf-8")
    assert (tmp_path / "out/housing.xlsx").stat().st_size > 100_000
