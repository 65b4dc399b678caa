"""The docs' commands."""

import shlex
import shutil
from pathlib import Path

from click.testing import CliRunner

from gdsheet.cli.commands import gdsheet


def run_commands(lines):
    """In the current folder, which gets a copy of the example files."""
    shutil.copytree(Path(__file__).parents[1] / "docs/examples", "docs/examples")
    for line in lines:
        program, *words = shlex.split(line, comments=True)
        done = CliRunner().invoke(gdsheet, words, catch_exceptions=False)
        assert (program, done.exit_code) == ("gdsheet", 0), (line, done.output)
