"""Click options made from the settings table, and help that groups them."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from gdsheet.locales import DEFAULT_LANGUAGE, catalogue, languages
from gdsheet.settings import OPTIONS, flag

Function = TypeVar("Function", bound=Callable[..., Any])

GROUPS = ("everyday", "model", "training", "workbook", "reading")
_LONGEST_METAVAR = 10  # a longer list of choices would take a line of its own


class GroupedCommand(click.Command):
    """Help shows the everyday options first, and the rest under headings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {group: [] for group in GROUPS}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                option = OPTIONS.get(parameter.name or "")
                sections[option.group if option else "everyday"].append(record)
        for group, records in sections.items():
            if records:
                with formatter.section(catalogue(DEFAULT_LANGUAGE)(f"option.group.{group}")):
                    formatter.write_dl(records, col_max=18)


def settings_options(function: Function) -> Function:
    """Values arrive as typed. `settings` checks them, so that every way in gives the same messages."""
    for name, option in reversed(OPTIONS.items()):
        if option.group in GROUPS:
            metavar, words = option.metavar, catalogue(DEFAULT_LANGUAGE)(f"option.help.{name}")
            if len(metavar) > _LONGEST_METAVAR:
                metavar, words = "NAME", f"{words} One of {metavar.replace('|', ', ')}."
            function = click.option(
                flag(name),
                is_flag=option.default is False,
                default=None,
                metavar=metavar,
                help=words,
            )(function)
    return function


def output_option(default: str) -> Callable[[Function], Function]:
    return click.option(
        "-o", "--output", default=default, metavar="DIR", help=f"Folder to write to [{default}]."
    )


force_option = click.option("--force", is_flag=True, help="Replace files that someone else wrote or changed.")
language_option = click.option(
    "--lang", type=click.Choice(languages()), default=DEFAULT_LANGUAGE, help="Language of the output."
)
