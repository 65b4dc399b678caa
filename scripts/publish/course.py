"""The course site: each lesson's files in each language, and a front page that lists them."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import gdsheet
from gdsheet.lessons import read_built_in
from gdsheet.locales import DEFAULT_LANGUAGE, catalogue, languages
from gdsheet.page import picture
from gdsheet.page.templating import render

BUILDER = "gdsheet.html"


class Card(NamedTuple):
    """A lesson on the front page. Its files are named relative to the site."""

    title: str
    introduction: str
    picture: str
    page: str
    workbook: str
    practice: str | None


def write_site(folder: Path, lessons: Sequence[str], builder: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    size = (folder / BUILDER).write_bytes(builder.encode())
    fronts = {
        code: "index.html" if code == DEFAULT_LANGUAGE else f"index.{code}.html" for code in languages()
    }
    for language, name in fronts.items():
        say = catalogue(language)
        html = render(
            "site/front.html",
            language=language,
            title=say("site.title"),
            say=say,
            others=[(catalogue(code), front) for code, front in fronts.items() if code != language],
            builder=BUILDER,
            megabytes=size / 1e6,
            version=gdsheet.__version__,
            cards=[_card(folder, lesson, language) for lesson in lessons],
        )
        (folder / name).write_bytes(html.encode())


def _card(site: Path, lesson: str, language: str) -> Card:
    print(f"{language}/{lesson}", flush=True)
    (site / language).mkdir(exist_ok=True)

    def published(path: Path, name: str) -> str:
        shutil.copyfile(path, site / language / name)
        return f"{language}/{name}"

    with tempfile.TemporaryDirectory() as scratch:
        result = gdsheet.build(lesson, output=scratch, lang=language)
        workbook, page = (published(path, path.name) for path in result.files)
        try:
            gdsheet.exercise(lesson, output=scratch, lang=language)
            practice = published(Path(scratch, "students/practice.xlsx"), f"{lesson}-practice.xlsx")
        except gdsheet.InputError as refusal:
            print(f"  No practice exercise. {catalogue().say(refusal.message)}")
            practice = None
    words = read_built_in(lesson, language)
    (site / (drawing := f"{language}/{lesson}.svg")).write_bytes(picture(result._run).encode())
    return Card(words["title"], words["introduction"], drawing, page, workbook, practice)
