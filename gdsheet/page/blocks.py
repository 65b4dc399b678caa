"""What a section is made of. Each kind of block has a macro of the same name in templates/blocks.html."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup


class Text(NamedTuple):
    text: str
    style: str = ""


class Heading(NamedTuple):
    text: str


class Line(NamedTuple):
    """A line with no left side continues the one above."""

    left: Markup
    right: Markup
    remark: str = ""
    cell: str = ""


class Lines(NamedTuple):
    lines: Sequence[Line]
    style: str = ""


class HtmlTable(NamedTuple):
    """The first cell of each row heads it."""

    head: Sequence[str]
    body: Sequence[Sequence[str]]
    foot: Sequence[Sequence[str]] = ()
    style: str = ""


class Glossary(NamedTuple):
    """Each symbol, and the column that it stands for."""

    entries: Sequence[tuple[Markup, str]]


class Picture(NamedTuple):
    svg: Markup
    caption: str
    legend: Sequence[tuple[Markup, str]] = ()


class Pictures(NamedTuple):
    figures: Sequence[Picture]
    style: str = ""


class Link(NamedTuple):
    """Sets the playground up for an experiment."""

    label: str
    fragment: str


class Links(NamedTuple):
    links: Sequence[Link]


class Items(NamedTuple):
    items: Sequence[tuple[str, Link | None]]


class Fold(NamedTuple):
    summary: str
    blocks: "Sequence[Block]"
    style: str = "algebra"


Block = Text | Heading | Lines | HtmlTable | Glossary | Pictures | Links | Items | Fold
Blocks = Iterator[Block]
