"""Lesson files: TOML whose keys are named like the options. The built-in ones lie in this folder."""

import math
import re
from pathlib import Path
from typing import Any

import tomli

from gdsheet.errors import InputError, suggestion
from gdsheet.locales import catalogue

FOLDER = Path(__file__).parent
VERSION = 1


def built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted(FOLDER.glob("*.toml"))}


def in_teaching_order(language: str) -> dict[str, dict[str, Any]]:
    """Every built-in lesson's keys. One with no `order` comes last."""
    lessons = {name: read_built_in(name, language) for name in built_in()}
    return dict(sorted(lessons.items(), key=lambda lesson: lesson[1].get("order", math.inf)))


def read_lesson(path: Path) -> dict[str, Any]:
    try:
        keys = tomli.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("lesson_file.not_utf8", file=path.name) from None
    except (OSError, tomli.TOMLDecodeError) as error:
        raise InputError("lesson_file.unreadable", file=path.name, reason=error) from None
    _check_version(keys.pop("version", VERSION), path.name)
    if not isinstance(keys.get("data", "" if "minimize" in keys else None), str | dict):
        raise InputError("lesson_file.no_data", file=path.name)
    return keys


def read_built_in(name: str, language: str) -> dict[str, Any]:
    """A built-in lesson's keys, with its text in the language if that catalogue translates it."""
    if name not in built_in():
        raise InputError("lesson_file.no_lesson", name=name, hint=suggestion(name, built_in()))
    prefix = f"lesson.{name}."
    entries = catalogue(language).entries
    translated = {key.removeprefix(prefix): entries[key] for key in entries if key.startswith(prefix)}
    keys = read_lesson(built_in()[name])
    if texts := translated.pop("things-to-try", None):
        things = (thing if isinstance(thing, dict) else {} for thing in keys["things-to-try"])
        keys["things-to-try"] = [thing | {"text": text} for thing, text in zip(things, texts, strict=True)]
    return keys | translated


def _check_version(version: object, file: str) -> None:
    """Like any other number in a lesson file, it may stand in quotation marks."""
    number = float(str(version)) if re.fullmatch(r"\d+(\.\d+)?", str(version)) else 0
    if number > VERSION:
        raise InputError("lesson_file.newer", file=file, version=version)
    if number != VERSION:
        raise InputError("lesson_file.bad_version", file=file, version=version, known=VERSION)
