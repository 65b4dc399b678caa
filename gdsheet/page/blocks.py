"""What a section is made of. Each kind of block has a macro of the same name in templates/blocks.html."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup
from msgspec import Struct


class Text(Struct, frozen=True):
    text: str
    style: str = ""


class Heading(Struct, frozen=True):
    text: str


class Line(NamedTuple):
    """A line with no left side continues the one above."""

    left: Markup
    right: Markup
    remark: str = ""
    cell: str = ""


class Lines(Struct, frozen=True):
    lines: Sequence[Line]
    style: str = ""


class HtmlTable(Struct, frozen=True):
    """The first cell of each row heads it."""

    head: Sequence[str]
    body: Sequence[Sequence[str]]
    foot: Sequence[Sequence[str]] = ()
    style: str = ""


class Glossary(Struct, frozen=True):
    """Each symbol, and the column that it stands for."""

    entries: Sequence[tuple[Markup, str]]


class Picture(NamedTuple):
    svg: Markup
    caption: str
    legend: Sequence[tuple[Markup, str]] = ()


class Pictures(Struct, frozen=True):
    figures: Sequence[Picture]
    style: str = ""


class Link(NamedTuple):
    """Sets the playground up for an experiment."""

    label: str
    fragment: str


class Links(Struct, frozen=True):
    links: Sequence[Link]


class Items(Struct, frozen=True):
    items: Sequence[tuple[str, Link | None]]


class Fold(Struct, frozen=True):
    summary: str
    blocks: "Sequence[Block]"
    style: str = "algebra"


Block = Text | Heading | Lines | HtmlTable | Glossary | Pictures | Links | Items | Fold
Blocks = Iterator[Block]
