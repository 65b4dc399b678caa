"""The classroom's commands. Each imports its work when called, so that help is instant."""

from typing import Any

import click

from gdsheet.cli.console import progress_bar
from gdsheet.cli.options import GroupedCommand, force_option, output_option, settings_options

# These shape a whole descent or its workbook, and mean nothing for a few steps by hand.
_IDLE = ("epochs", "no_shuffle", "compare", "detail", "spare_rows")


@click.command(cls=GroupedCommand)
@click.argument("source", required=False)
@click.option("--roster", metavar="FILE", help="A class list. Each student gets their own numbers.")
@click.option(
    "--one-file", is_flag=True, help="One workbook for the whole class: each student types their ID."
)
@click.option(
    "--level",
    metavar="1|2|3",
    help="1: the first row is worked. 2: the formulas are given. 3: a blank table. [1, with a roster 2]",
)
@click.option("--rows", metavar="N", help="Data rows in a step [4, for a network 2].")
@settings_options
@output_option("out")
@force_option
def exercise(source: str | None, **options: Any) -> None:
    """Write exercises to hand out, and their key.

    Without a roster, one practice workbook that marks itself. With one, a workbook without answers for each
    student. Hand out DIR/students or DIR/worksheets, and keep DIR/key to yourself.

    \b
    Examples:
      gdsheet exercise line
      gdsheet exercise housing --roster class.csv -o week3
    """
    from gdsheet import classroom

    with progress_bar(options["lang"]):
        written = classroom.exercise(source, **options)
    click.echo(written)


for _option in exercise.params:
    if isinstance(_option, click.Option):
        _option.hidden = _option.name in _IDLE
        if _option.name == "steps":
            _option.help = "How many updates to work out [2; a network 1, a function 3]."
        if _option.name == "seed":
            _option.help = (
                "Make the numbers repeatable, by anyone who knows N [with a roster, a private seed]."
            )


@click.command()
@click.argument("key")
@click.argument("submissions", metavar="[SUBMISSION]...", nargs=-1)
@output_option("out")
@force_option
def grade(key: str, submissions: tuple[str, ...], **options: Any) -> None:
    """Mark what students handed in.

    KEY is the key folder that exercise wrote. A SUBMISSION is a workbook, a folder or a zip. Earlier marks
    in DIR are kept, and so are those that you type under Override in DIR/grades.xlsx.

    \b
    Example:
      gdsheet grade week3/key submissions.zip -o week3
    """
    from gdsheet import classroom

    with progress_bar(None):
        grades = classroom.grade(key, *submissions, **options)
    click.echo(grades)
