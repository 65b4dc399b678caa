"""What the page asks, and what it is told. templates/builder/js/exchange.d.ts has the same shapes."""

from pathlib import Path

import msgspec

from gdsheet.locales import Catalogue, catalogue
from gdsheet.page.templating import render

Typed = str | bool | list[str]


class Request(msgspec.Struct):
    task: str
    lang: str
    source: str | None = None  # as on the command line
    is_pasted: bool = False
    options: dict[str, Typed] = {}  # of the settings table
    own: dict[str, Typed] = {}  # the task's own options
    files: dict[str, list[str]] = {}  # the paths given to each file field

    @property
    def say(self) -> Catalogue:
        return catalogue(self.lang)

    def part(self, name: str, /, **context: object) -> str:
        return render(f"builder/parts/{name}.html", say=self.say, **context)


class Reply(msgspec.Struct, omit_defaults=True):
    progress: tuple[str, float] | None = None
    parts: dict[str, str] = {}  # HTML, by the ID of the element that it fills
    files: list[str] = []  # the paths that the parts' links offer
    preview: str | None = None  # the path of the page to show
    chosen: dict[str, str] = {}  # the values that ran, by option


class Download(msgspec.Struct):
    kind: str  # its words are under builder.download in the catalogues
    path: Path
