"""The form's options as the package's keywords, and as the command that does the same."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import tomli

from gdsheet.builder.exchange import Request
from gdsheet.locales import DEFAULT_LANGUAGE
from gdsheet.report.repeating import as_words, word
from gdsheet.settings import OPTIONS, read_options


def has_flag(name: str) -> bool:
    return name not in OPTIONS or OPTIONS[name].group != "lesson"


def is_toml(name: str) -> bool:
    """A list or a table that has no flag has no short form either, so it is typed as in a lesson file."""
    return not has_flag(name) and OPTIONS[name].example.startswith(("[", "{"))


def keywords(request: Request) -> dict[str, Any]:
    options: dict[str, Any] = dict(request.options)
    for name in filter(is_toml, request.options):
        with suppress(tomli.TOMLDecodeError):  # the option then says what it expects
            options[name] = tomli.loads(f"value = {options[name]}")["value"]
    # A lesson file may name its own language, which only another choice than the usual one overrides.
    return options | ({} if request.lang == DEFAULT_LANGUAGE else {"lang": request.lang})


def command(*words: str | None, options: Mapping[str, object] = {}) -> str:
    """A word that is None is left out."""
    checked = read_options({name: value for name, value in options.items() if has_flag(name)})
    return " ".join(["gdsheet", *(word(each) for each in words if each), as_words(checked)]).strip()
