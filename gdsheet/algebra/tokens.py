"""A model's text as tokens that remember where they stood, so that errors can point at them."""

import re
import unicodedata
from typing import Literal

from msgspec import Struct

from gdsheet import limits
from gdsheet.errors import InputError
from gdsheet.locales import Message

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_LOOK_ALIKES = str.maketrans("×·⋅・∗÷−–", "*****/--")
_TOKEN = re.compile(
    rf"""(?P<space>[^\S\n]+)
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    |(?P<superscript>[{_SUPERSCRIPTS}]+)
    |(?P<name>[^\W\d{_SUPERSCRIPTS}](?:[^\W{_SUPERSCRIPTS}]|\.(?=[^\W\d]))*)
    |(?P<column>\[(?:[^][\n]|\[[^][\n]*])+])
    |(?P<sign>\*\*|[-+*/^()=;\n])""",
    re.VERBOSE,
)


class Token(Struct, frozen=True):
    kind: Literal["number", "name", "column", "sign", "end"]
    text: str
    start: int
    end: int


def tokenize(source: str) -> list[Token]:
    if len(source) > limits.MODEL_CHARACTERS:
        raise InputError("model.too_long", length=len(source), limit=limits.MODEL_CHARACTERS)
    plain = "".join(map(_plain, source)).translate(_LOOK_ALIKES)
    tokens: list[Token] = []
    position = 0
    while position < len(plain):
        found = _TOKEN.match(plain, position)
        if not found:
            key = "model.unclosed_column" if plain[position] == "[" else "model.bad_character"
            raise pointing(source, position, position + 1, key, text=repr(source[position]))
        span, text = found.span(), found[0]
        match found.lastgroup:
            case "number":
                tokens.append(Token("number", text, *span))
            case "name":
                tokens.append(Token("name", text, *span))
            case "column":
                tokens.append(Token("column", source[span[0] + 1 : span[1] - 1], *span))
            case "sign":
                tokens.append(Token("sign", {"**": "^", "\n": ";"}.get(text, text), *span))
            case "superscript":
                tokens.append(Token("sign", "^", *span))
                tokens += [Token("sign", "-", *span)] * text.count("⁻")
                tokens.append(Token("number", unicodedata.normalize("NFKC", text.replace("⁻", "")), *span))
        position = span[1]
    return [*tokens, Token("end", "", len(source), len(source) + 1)]


def pointing(source: str, start: int, end: int, key: str, /, **values: object) -> InputError:
    """An error that shows the line at fault, with carets under the place."""
    first = max(source.rfind("\n", 0, start) + 1, start - 50)
    line = source[first:].split("\n")[0][:90].replace("\t", " ")
    marked = line[start - first : end - first]
    carets = " " * display_width(line[: start - first]) + "^" * max(1, display_width(marked))
    return InputError("model.at", problem=Message(key, **values), line=line, carets=carets)


def display_width(text: str) -> int:
    """Width in a fixed-pitch font, where CJK characters take two places."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def _plain(character: str) -> str:
    """Full-width and subscript characters as ordinary ones, one for one so that positions hold."""
    plain = unicodedata.normalize("NFKC", character)
    return plain if len(plain) == 1 and character not in _SUPERSCRIPTS else character
