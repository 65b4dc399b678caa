"""The commands. Each imports its work when called, so that help is instant."""

import sys
from pathlib import Path
from typing import Any

import click

from gdsheet import __version__
from gdsheet.cli.classroom import exercise, grade
from gdsheet.cli.console import progress_bar
from gdsheet.cli.options import GroupedCommand, force_option, language_option, output_option, settings_options
from gdsheet.errors import InputError, speaking
from gdsheet.locales import catalogue


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, message="gdsheet %(version)s")
def gdsheet() -> None:
    """Gradient descent as a live spreadsheet, and a page that explains it.

    \b
    Examples:
      gdsheet build plane --open
      gdsheet build houses.csv --model "price = w*area + b"
      gdsheet run line --learning-rate 0.01
    """


@gdsheet.command(cls=GroupedCommand)
@click.argument("source", required=False)
@settings_options
@output_option("out")
@click.option(
    "--format",
    default="xlsx,html",
    metavar="LIST",
    help="Any of xlsx, html, csv, json, ods, pdf [xlsx,html].",
)
@click.option("--open", is_flag=True, help="Open the files when they are written.")
@force_option
def build(source: str | None, **options: Any) -> None:
    """Write a workbook and a page.

    SOURCE is a built-in lesson's name, a lesson file or a data file.

    \b
    Examples:
      gdsheet build plane
      gdsheet build houses.xlsx --target price --features area,age
      gdsheet build points.csv --model "z = ax^2 + by + c" --steps 100
      gdsheet build --minimize "x^2 + 2*y^2"
    """
    from gdsheet import api

    with progress_bar(options["lang"]):
        result = api.build(source, **options)
    click.echo(result)


@gdsheet.command(cls=GroupedCommand)
@click.argument("source", required=False)
@settings_options
@click.option(
    "--format", type=click.Choice(["table", "csv", "json"]), default="table", help="What to print [table]."
)
def run(source: str | None, format: str, **options: Any) -> None:
    """Print the descent, and write no files.

    The steps go to standard output, and the summary to standard error.

    \b
    Examples:
      gdsheet run line --steps 5
      gdsheet run houses.csv --format json
    """
    from gdsheet import api
    from gdsheet.report.export import as_csv, as_json, as_table

    with progress_bar(options["lang"]):
        result = api.run(source, **options)
    finished, say = result._run, result._say
    if format == "table":
        click.echo(as_table(finished, say))
    else:
        click.echo(as_csv(finished) if format == "csv" else as_json(finished, say), nl=False)
    click.echo(result, err=True)


@gdsheet.command()
@language_option
def lessons(lang: str) -> None:
    """List the built-in lessons in teaching order, with what each needs first."""
    from gdsheet.lessons import in_teaching_order

    for name, keys in in_teaching_order(lang).items():
        title, needs = keys["title"], keys.get("needs")
        click.echo(
            f"{name:<13}{catalogue(lang)('lesson_file.after', title=title, needs=needs) if needs else title}"
        )


@gdsheet.command()
@click.argument("file", metavar="FILE.toml", type=click.Path(path_type=Path))
@click.option(
    "--from", "original", default="line", metavar="LESSON", help="The built-in lesson to copy [line]."
)
@language_option
@force_option
def new(file: Path, original: str, lang: str, force: bool) -> None:
    """Write a commented lesson file to edit.

    \b
    Example:
      gdsheet new week3.toml --from housing
    """
    from gdsheet.files import write_files
    from gdsheet.lessons.template import new_lesson

    with speaking(lang):
        if file.suffix != ".toml":
            raise InputError("lesson_file.needs_suffix", file=file)
        paths = write_files(file.parent, new_lesson(file.name, original, lang), force=force)
    click.echo(catalogue(lang)("lesson_file.written", files=paths, file=file))


@gdsheet.command()
@click.argument("file", metavar="FILE.xlsx", type=click.Path(path_type=Path))
@language_option
def verify(file: Path, lang: str) -> None:
    """Recalculate a workbook in LibreOffice, and compare with its stored values."""
    from gdsheet.workbook.verify import verify_workbook

    with speaking(lang):
        verdict = verify_workbook(file)
    for message in verdict.messages:
        click.echo(catalogue(lang).say(message))
    sys.exit(0 if verdict.passed else 1)


gdsheet.add_command(exercise)
gdsheet.add_command(grade)
