"""The errors that users see. Each holds a catalogue message, so it can be told in any language."""

import difflib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from gdsheet.locales import DEFAULT_LANGUAGE, Message, catalogue, first_few, languages


class GdsheetError(Exception):
    """Work that could not be done, such as a failed write."""

    exit_status = 1

    def __init__(self, key: str, /, **values: object) -> None:
        super().__init__(key)
        self.message = Message(key, **values)
        self.language: str | None = None

    def __str__(self) -> str:
        return catalogue(self.language or DEFAULT_LANGUAGE).say(self.message)


class InputError(GdsheetError):
    """A model, option or file that the user has to correct."""

    exit_status = 2


def suggestion(word: str, choices: Iterable[str], typed: Callable[[str], str] = str) -> Message:
    """The nearest choice as a question, or else the first few choices, each as it has to be `typed`."""
    known = list(choices)
    if close := difflib.get_close_matches(word, known, n=1):
        return Message("error.did_you_mean", name=typed(close[0]))
    return Message("error.choose_from", names=first_few(list(map(typed, known)), 12))


@contextmanager
def speaking(language: object) -> Iterator[None]:
    """Errors raised inside are told in this language, if there is such a language."""
    try:
        yield
    except GdsheetError as error:
        if error.language is None and language in languages():
            error.language = str(language)
        raise
