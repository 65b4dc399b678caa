"""Every word that a reader sees, in one TOML catalogue per language."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import tomli

FOLDER = Path(__file__).parent
DEFAULT_LANGUAGE = "en"


def languages() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml") if "." not in path.stem)


class Message:
    """A catalogue key and its values, kept apart until the reader's language is known."""

    def __init__(self, key: str, /, **values: object) -> None:
        self.key = key
        self.values = values

    def __repr__(self) -> str:
        return f"Message({self.key!r}, {self.values!r})"


class Catalogue:
    """Call it with a dotted key and the values for the entry's {placeholders}."""

    def __init__(self, language: str) -> None:
        self.language = language
        self.entries: dict[str, Any] = {}
        for path in (FOLDER / f"{language}.toml", *sorted(FOLDER.glob(f"{language}.*.toml"))):
            self.entries.update(_flatten(tomli.loads(path.read_text(encoding="utf-8"))))

    def __call__(self, key: str, /, **values: object) -> str:
        if key not in self.entries and (method := re.fullmatch(r"(?:loss|optimizer)\.(.+)\.name", key)):
            return method[1]  # a new loss or optimiser goes by its option's name until it is given another
        template: str = self.entries[key]
        return template.format_map({name: self._word(value) for name, value in values.items()})

    def say(self, message: Message | str) -> str:
        """Text that is no message is the user's own."""
        return message if isinstance(message, str) else self(message.key, **message.values)

    def pieces(self, key: str, /, **values: object) -> list[str]:
        """An entry with «names» that follow an input: text, a name, text, and so on."""
        return re.split("[«»]", self(key, **values))

    def _word(self, value: object) -> object:
        if isinstance(value, Message):
            return self.say(value)
        if isinstance(value, list | tuple):
            return self("language.comma").join(str(self._word(item)) for item in value)
        return value


@cache
def catalogue(language: str = DEFAULT_LANGUAGE) -> Catalogue:
    return Catalogue(language)


def first_few(items: Sequence[object], most: int) -> list[str]:
    """For a list in a message: the first items, and an ellipsis if there are more."""
    return [*map(str, items[:most]), *["…"] * (len(items) > most)]


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
