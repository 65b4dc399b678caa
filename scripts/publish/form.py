"""The builder's fields, from the settings table."""

from collections import defaultdict
from typing import NamedTuple

import click

from gdsheet.builder.commands import has_flag, is_toml
from gdsheet.cli.classroom import exercise
from gdsheet.locales import catalogue
from gdsheet.settings import OPTIONS, flag

# These have controls of their own: the language switch, the table's columns, and a source.
_ELSEWHERE = ("lang", "target", "features", "minimize")
# An exercise has its own, with other meanings.
_NOT_INHERITED = ("steps", "seed")


class Field(NamedTuple):
    name: str
    flag: str  # as messages call it
    label: str | None  # catalogue keys
    hint: str
    choices: list[str]
    is_tick: bool
    example: str
    is_for_homework: bool


def fields() -> dict[str, list[Field]]:
    """By group, in the table's order."""
    idle = [each.name for each in exercise.params if isinstance(each, click.Option) and each.hidden]
    groups = defaultdict(list)
    for name, option in OPTIONS.items():
        if name not in _ELSEWHERE:
            group = option.group
            is_for_homework = has_flag(name) and name not in (*idle, *_NOT_INHERITED)
            groups[group].append(_field(name, is_for_homework=is_for_homework))
    return groups


def _field(name: str, *, is_for_homework: bool) -> Field:
    """An option needs no words of the builder's own: its flag and its help will do."""
    option, known = OPTIONS[name], catalogue().entries
    metavar, example = option.metavar, option.example
    is_choice = "|" in metavar and not any(map(str.isupper, metavar))
    label, hint = f"builder.label.{name}", f"builder.hint.{name}"
    return Field(
        name,
        flag(name) if has_flag(name) else name.replace("_", "-"),
        label if label in known else None,
        hint if hint in known else f"option.help.{name}",
        metavar.split("|") if is_choice else [],
        option.default is False,
        example if is_toml(name) else metavar if any(map(str.isdigit, metavar)) else "",
        is_for_homework,
    )
