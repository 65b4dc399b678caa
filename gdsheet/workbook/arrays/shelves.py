"""Where matrices stand: side by side on shelves, in narrow cells, each under its title and its headings."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache

from msgspec import Struct, field

from gdsheet.algebra.expression import Expr
from gdsheet.algebra.to_numpy import Indices
from gdsheet.algebra.tokens import display_width
from gdsheet.program.network.footprint import Footprint
from gdsheet.workbook.layout import Places
from gdsheet.workbook.styles import LABEL, PLAIN, Role, Style
from gdsheet.workbook.xlsx.book import Sheet

_SCREEN = 1275  # pixels beside the labels, on a laptop
_SMALL = 8  # points, for headings


class Grain(Struct, frozen=True):
    """How narrow the cells are."""

    width: float
    decimals: int

    @property
    def screen(self) -> int:
        """The columns that are in sight."""
        return int(_SCREEN // (7 * self.width + 5))

    @property
    def format(self) -> str:
        return f"0.{'0' * self.decimals}"


FOR_NUMBERS, FOR_PIXELS = Grain(6.0, 3), Grain(4.5, 2)


class Matrix(Struct, frozen=True):
    key: Hashable
    title: str | None  # None if it is part of the one before, as a bias is of its weights
    role: Role
    footprint: Footprint


class Shelf(Struct, eq=False):
    """Its matrices come once for each of `rows`, one under the other."""

    matrices: Sequence[Matrix]
    grain: Grain
    rows: int = 1
    least_height: int = 1  # of one row, so that the shelves of a band keep step
    lefts: list[int] = field(default_factory=list)
    width: int = 0

    def __post_init__(self) -> None:
        self.lefts, edge, title_end = [], -1, -1
        for matrix in self.matrices:
            self.lefts.append(edge if matrix.title is None else max(edge + 1, title_end))
            edge = self.lefts[-1] + matrix.footprint.width
            title_end = max(
                title_end,
                self.lefts[-1] + math.ceil(display_width(matrix.title or "") / (self.grain.width + 1)),
            )
        self.width = max(edge, title_end)

    @property
    def pitch(self) -> int:
        tallest = max(self.least_height, *(matrix.footprint.height for matrix in self.matrices))
        return tallest + (tallest > 1)

    @property
    def height(self) -> int:
        """With its titles, its headings and a gap."""
        return 2 + self.rows * self.pitch + (self.pitch == 1)


def shelved(groups: Iterable[Sequence[Matrix]], grain: Grain) -> Iterator[list[Matrix]]:
    """As many groups to a shelf as fit on a screen. One shelf has one column of labels."""
    shelf: list[Matrix] = []
    for group in groups:
        labels = {tuple(matrix.footprint.labels.values()) for matrix in (*shelf, *group)} - {()}
        worded = len(labels) > 1 and not all(label.isdigit() for each in labels for label in each)
        if shelf and (worded or Shelf([*shelf, *group], grain).width > grain.screen):
            yield shelf
            shelf = []
        shelf += group
    if shelf:
        yield shelf


class Standing:
    """A shelf in its place in every block. `lines` has a line of row numbers for each block."""

    def __init__(self, sheet: Sheet, shelf: Shelf, lines: Indices, left: int) -> None:
        self.sheet, self.shelf, self.left = sheet, shelf, left
        self._titles, self.headings = lines[:, :1], lines[:, 1:2]
        firsts = lines[:, 2 : 2 + shelf.rows * shelf.pitch : shelf.pitch]
        # Strips that share their very array of rows are written together.
        self.line = cache(lambda offset: firsts + offset)
        self._lefts = dict(zip((matrix.key for matrix in shelf.matrices), shelf.lefts, strict=True))
        self._footprints = {matrix.key: matrix.footprint for matrix in shelf.matrices}

    def places(self, key: Hashable) -> list[Places]:
        left = self.left + self._lefts[key]
        return [
            Places(self.sheet, self.line(line), left + column) for line, column in self._footprints[key].spots
        ]

    def beside(self, line: int, away: int = 1) -> Places:
        """In a column to the left of the shelf."""
        return Places(self.sheet, self.line(line), self.left - away)

    def put_labels(self) -> None:
        labels = {line: text for m in self.shelf.matrices for line, text in m.footprint.labels.items()}
        for line, text in labels.items():
            self.beside(line).put(text, LABEL.but(size=9))

    def put_headings(self, given: Mapping[Hashable, Sequence[Expr]] | None = None) -> None:
        """`given` has formulas to head some matrices with, such as a sentence's words."""
        for matrix, left in zip(self.shelf.matrices, self.shelf.lefts, strict=True):
            first, live = self.left + left, (given or {}).get(matrix.key)
            if matrix.title is not None:
                title = PLAIN.but(colour=matrix.role.dark, bold=True, size=9, align="left")
                Places(self.sheet, self._titles, first).put(matrix.title, title)
            for column, text in matrix.footprint.headings.items():
                style = self._heading_style(matrix, text)
                if style.wrap:
                    self.sheet.make_room(
                        self.headings, range(first + column, first + column + 1), text, style
                    )
                if live or text:
                    Places(self.sheet, self.headings, first + column).put(
                        live[column] if live else text, style
                    )
        self.sheet.widths.update(
            dict.fromkeys(range(self.left, self.left + self.shelf.width), self.shelf.grain.width)
        )

    def _heading_style(self, matrix: Matrix, text: str) -> Style:
        style = LABEL.but(size=_SMALL)
        if len(matrix.footprint.headings) < matrix.footprint.width:  # it heads a whole picture
            return style.but(align="left")
        longest = max(map(display_width, text.split()), default=0)
        return style.but(wrap=True, size=_SMALL - (longest > self.shelf.grain.width + 2))
