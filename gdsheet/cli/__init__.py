"""The command line."""

import io
import sys

import click

from gdsheet.cli.commands import gdsheet
from gdsheet.errors import GdsheetError


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a cp932 or cp1252 pipe has no ∂ or ½
    try:
        gdsheet(prog_name="gdsheet")
    except GdsheetError as error:
        click.echo(f"gdsheet: {error}", err=True)
        sys.exit(error.exit_status)
