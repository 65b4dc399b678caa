"""A commented lesson file for a teacher to edit."""

import textwrap
from typing import Any

import tomli_w

from gdsheet.lessons import FOLDER, VERSION, read_built_in
from gdsheet.locales import DEFAULT_LANGUAGE, catalogue
from gdsheet.settings import OPTIONS

_FIRST = ("title", "introduction")


def new_lesson(file_name: str, original: str, language: str) -> dict[str, bytes]:
    """The files of a copy of a built-in lesson, by name: the lesson, and its data if that is a file."""
    say = catalogue(language)
    keys = read_built_in(original, language) | ({} if language == DEFAULT_LANGUAGE else {"lang": language})
    files = {}
    if isinstance(keys.get("data"), str):
        data_name = file_name.removesuffix(".toml") + ".csv"
        files[data_name] = (FOLDER / keys["data"]).read_bytes()
        keys["data"] = data_name
    parts = [_comment(say("lesson_file.heading", file=file_name)) + f"version = {VERSION}\n"]
    for name in dict.fromkeys([*_FIRST, *OPTIONS]):
        key = name.replace("_", "-")
        line = _assignment(key, keys[key]) if key in keys else f"# {key} = {OPTIONS[name].example}\n"
        parts.append(_comment(say(f"option.help.{name}")) + line)
    if "data" in keys:
        parts.append(_comment(say("lesson_file.data")) + _data(keys["data"]))
    return {file_name: "\n".join(parts).encode(), **files}


def _data(data: str | dict[str, Any]) -> str:
    if isinstance(data, str):
        return _assignment("data", data)
    return "[data]\n" + "".join(_assignment(name, column) for name, column in data.items())


def _comment(words: str) -> str:
    return "".join(f"# {line}\n" for line in textwrap.wrap(words, 100))


def _assignment(key: str, value: Any) -> str:
    """On one line: a [table] header would swallow every key below it."""
    return f"{tomli_w.dumps({key: 0}).removesuffix(' = 0' + chr(10))} = {_inline(value)}\n"


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_assignment(key, item).strip() for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").strip()
