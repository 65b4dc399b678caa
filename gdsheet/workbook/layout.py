"""Where everything stands. A sheet is a stack of blocks, and only this module counts rows and columns."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import groupby
from typing import TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gdsheet import limits
from gdsheet.algebra.expression import Expr
from gdsheet.algebra.to_numpy import Indices
from gdsheet.algebra.tokens import display_width
from gdsheet.workbook.cells import NO_VALUE, Area, Cell, Cells, Rows, Value, as_stored, as_value, value_of
from gdsheet.workbook.plotting import plotted
from gdsheet.workbook.styles import HEADING, INDEX, LABEL, NOTE, NUMBER, SECTION, TITLE, Role, Style
from gdsheet.workbook.xlsx.book import Content, Mask, Sheet
from gdsheet.workbook.xlsx.charts import Chart, draw

Part = TypeVar("Part", bound=Hashable)
GAP, NARROW = 3.0, 9.0  # column widths
_READABLE = 105  # characters in a line of an explanation


class Heading(Struct, frozen=True):
    """A column's heading. Neighbours of one `group` share a banner."""

    text: str
    role: Role = Role.DATA
    group: str = ""
    width: float | None = None


class Place(Struct, frozen=True):
    """A cell that is set aside."""

    sheet: Sheet
    row: int
    column: int

    def put(self, content: Content, style: Style = NUMBER) -> Cell:
        return self.sheet.put(self.row, self.column, content, style)

    def holding(self, value: object = 0.0) -> Cell:
        """A reference to it, before it is filled."""
        return Cell(self.sheet.name, as_value(value), self.row, self.column)

    def label(self, text: str, style: Style = LABEL) -> Cell:
        self.sheet.widen(self.column, text)
        return self.put(text, style)

    def wrapped(self, content: Content, style: Style) -> Cell:
        """In a row that is tall enough, if it is text."""
        if isinstance(content, str):
            self.sheet.make_room(self.row, range(self.column, self.column + 1), content, style)
        return self.put(content, style)

    def heading(self, text: str, style: Style = HEADING) -> Cell:
        _fit_heading(self.sheet, self.row, self.column, text, style)
        return self.put(text, style)


class Places(Struct, frozen=True, eq=False):
    """Cells of one column that are set aside."""

    sheet: Sheet
    rows: Indices
    column: int

    def put(
        self,
        content: Content,
        style: Style = NUMBER,
        *,
        where: Mask | None = None,
        value: Value | None = None,
    ) -> Cells:
        return self.sheet.fill(self.rows, self.column, content, style, where=where, value=value)

    def put_each(self, contents: Sequence[Content], style: Style = NUMBER) -> Cells:
        """A formula of its own in each."""
        cells = [self.at(place).put(content, style) for place, content in enumerate(contents)]
        values = [cell.value.item() for cell in cells]
        kind = object if any(isinstance(value, str) for value in values) else None
        return self.holding(np.array(values, dtype=kind).reshape(self.rows.shape))

    def put_chain(self, first: Expr, later: Expr, style: Style) -> Cells:
        """A cell per step: one formula for step 0, and another, which looks back a step, for the rest."""
        is_first, is_later = (self.sheet.shared(mask, self.rows) for mask in (_is_first, _is_later))
        opening = self.put(first, style, where=is_first)
        return self.holding(opening.value + self.put(later, style, where=is_later).value)

    def holding(self, value: Value) -> Cells:
        """References to them, before they are filled."""
        return Cells(self.sheet.name, value, self.rows, self.column)

    def label(self, text: str, style: Style = LABEL) -> None:
        self.sheet.widen(self.column, text)
        self.put(text, style)

    def heading(self, text: str, style: Style = HEADING) -> None:
        _fit_heading(self.sheet, self.rows, self.column, text, style)
        self.put(text, style)

    def on(self, rows: Indices) -> "Places":
        return replace(self, rows=rows)

    @property
    def a_step_back(self) -> "Places":
        return self.on(self.sheet.shared(_rolled, self.rows))

    def at(self, index: int) -> Place:
        return Place(self.sheet, int(self.rows.flat[index]), self.column)

    def at_least(self, width: float) -> None:
        self.sheet.widths[self.column] = max(self.sheet.width(self.column), width)


def _is_first(rows: Indices) -> Mask:
    return np.asarray(rows == rows[0])


def _is_later(rows: Indices) -> Mask:
    return ~_is_first(rows)


def _rolled(rows: Indices) -> Indices:
    return np.roll(rows, 1)


def put_across(
    places: Sequence[Places], formula: Expr, style: Style, values: Value | None = None
) -> list[Cells]:
    """In each row, one formula whose result fills these neighbouring columns."""
    first, *others = places
    values = value_of(formula) if values is None else values
    if values.dtype == object and not any(isinstance(value, str) for value in values.flat):
        values = values.astype(float)
    values = as_stored(values) if values.dtype == float else values
    each = np.broadcast_to(values, (*first.rows.shape[:-1], len(places)))
    parts = [each[..., place : place + 1] for place in range(len(places))]
    opening = first.sheet.fill(first.rows, first.column, formula, style, value=parts[0], width=len(places))
    return [opening, *(place.put(part, style) for place, part in zip(others, parts[1:], strict=True))]


def put_matrix(places: Sequence[Places], formula: Expr) -> list[Cells]:
    """One formula whose result, which is symmetric, fills these neighbouring columns."""
    first, values = places[0], value_of(formula)
    corner = first.at(0)
    first.sheet.put(corner.row, corner.column, formula, NUMBER, array=(len(first.rows), len(places)))
    first.put(values[0], where=first.rows != corner.row)
    return [
        first.holding(values[0]),
        *(place.put(value) for place, value in zip(places[1:], values[1:], strict=True)),
    ]


def area(first: Places, last: Places) -> Area:
    """From the top of one column to the bottom of another, for formats."""
    corners = (int(first.rows.min()), first.column), (int(last.rows.max()), last.column)
    return Area(first.sheet.name, NO_VALUE, *corners)


def _fit_heading(sheet: Sheet, rows: Rows, column: int, text: str, style: Style) -> None:
    """A column wide enough for the longest word, and a row tall enough for all."""
    sheet.widen(column, max(text.split() or [""], key=display_width)[:24])
    sheet.make_room(rows, range(column, column + 1), text, style)


class Line:
    """One row, filled from left to right."""

    def __init__(self, stack: "Stack", row: int) -> None:
        self.stack, self.sheet, self.row = stack, stack.sheet, row
        self._column = stack.left

    def next(self) -> Place:
        self._column += 1
        self.stack.right = max(self.stack.right, self._column - 1)
        return Place(self.sheet, self.row, self._column - 1)

    def put(self, content: Content, style: Style = NUMBER) -> Cell:
        return self.next().put(content, style)

    def field(self, label: str, content: Content, style: Style = NUMBER) -> Cell:
        self.next().label(label)
        return self.put(content, style).fixed

    def ahead(self, value: float) -> Cell:
        """A reference to the cell that `field` is going to fill."""
        return Place(self.sheet, self.row, self._column + 1).holding(value).fixed

    def paragraph(self, content: Content, style: Style, longest: str = "", *, columns: int = 0) -> Cell:
        """Wrapped text over the rest of the stack's width, or over so many `columns`.

        A formula's `longest` text sets the height.
        """
        place, *_ = (self.next() for _ in range(columns or 1))
        text = content if isinstance(content, str) else longest

        def spread() -> None:
            span = range(place.column, place.column + columns) or self.stack.columns_from(place.column)
            self.sheet.merge(self.row, span)
            self.sheet.make_room(self.row, span, text, style)

        self.sheet.finishing.append(spread)
        return place.put(content, style)

    def freeze(self) -> None:
        self.sheet.freeze(self.row)

    def band(self, text: str, style: Style, columns: int | None = None) -> None:
        """Text at the left of a run of cells in one style: by default, as wide as the stack is so far."""
        self.put(text, style)
        for _ in range((columns or self.stack.right - self.stack.left + 1) - 1):
            self.put(None, style)


class Listing:
    """A table that grows a column at a time. In repeated blocks, `headings` and `rows` have every block's."""

    def __init__(self, stack: "Stack", headings: Indices, rows: Indices, groups: int | None = None) -> None:
        self.stack, self.sheet, self.headings, self.rows, self._groups = (
            stack,
            stack.sheet,
            headings,
            rows,
            groups,
        )
        self.columns: list[Places] = []

    def next(self) -> Places:
        """A column with no heading."""
        self.columns.append(Places(self.sheet, self.rows, self.stack.left + len(self.columns)))
        self.stack.right = max(self.stack.right, self.columns[-1].column)
        return self.columns[-1]

    def gap(self) -> None:
        self.sheet.widths[self.next().column] = GAP

    def reserve(self, headings: Sequence[Heading]) -> list[Places]:
        reserved = [self.next() for _ in headings]
        for places, heading in zip(reserved, headings, strict=True):
            needed = self.sheet.widths.get(places.column, 0)  # by the blocks above
            places.on(self.headings).heading(heading.text, heading.role.heading)
            if heading.width:
                self.sheet.widths[places.column] = max(needed, heading.width)
        if self._groups:
            for group, members in groupby(
                zip(reserved, headings, strict=True), key=lambda pair: pair[1].group
            ):
                self._banner(self._groups, group, list(members))
        return reserved

    def _banner(self, row: int, group: str, members: Sequence[tuple[Places, Heading]]) -> None:
        (first, heading), *others = members
        if group:
            if not others:
                self.sheet.widen(first.column, group)
            self.sheet.put(row, first.column, group, heading.role.banner)
            for places, _ in others:
                self.sheet.put(row, places.column, None, heading.role.banner)

    def column(self, heading: str, role: Role = Role.DATA) -> Places:
        return self.reserve([Heading(heading, role)])[0]

    def add(self, heading: str, content: Content, style: Style = NUMBER) -> Cells:
        return self.column(heading).put(content, style)

    def count(self, heading: str, numbers: Content) -> Cells:
        """A narrow column of whole numbers."""
        return self.reserve([Heading(heading, width=NARROW)])[0].put(numbers, INDEX)

    def name(self, heading: str, names: Sequence[str]) -> Cells:
        places = self.column(heading) if heading else self.next()
        self.sheet.widen(places.column, max(names, key=display_width))
        return places.put(np.array(names, dtype=object).reshape(self.rows.shape), LABEL)

    def freeze(self, columns: int = 0) -> None:
        """Keep the headings in sight, on the screen and on paper."""
        self.sheet.freeze(int(self.headings.flat[0]), columns)
        self.sheet.repeat_in_print(int(self.headings.flat[0]))

    def extended(self, places: Places, more: int) -> Area:
        """A column from its heading to so many rows past its end."""
        return area(places.on(self.headings), places.on(self.rows + more)).fixed


class Stack:
    """Blocks, one under the other. With `widths`, it has just those columns."""

    def __init__(self, sheet: Sheet, widths: Sequence[float] = (), top: int = 1, left: int = 1) -> None:
        self.sheet, self.top, self.left = sheet, top, left
        self.bottom, self.right = top - 1, left + len(widths) - 1  # the last row and column in use
        self._is_bounded = bool(widths)
        sheet.widths.update(enumerate(widths, left))

    def beside(self, gap: float = GAP, top: int | None = None) -> "Stack":
        """Another stack by default from the same top, past the columns in use so far and a gap."""
        self.sheet.widths.setdefault(self.right + 1, gap)
        return Stack(self.sheet, (), top or self.top, self.right + 2)

    def below(self, *others: "Stack", widths: Sequence[float] = ()) -> "Stack":
        """Another stack, under this one and any others."""
        return Stack(self.sheet, widths, max(stack.bottom for stack in (self, *others)) + 1, self.left)

    def margin(self, cell: Cell) -> Line:
        """The line of a cell, past the stack's right edge."""
        return Line(Stack(self.sheet, left=self.right + 1), cell.row)

    def columns_from(self, column: int) -> range:
        """To the stack's edge or, if it has none, as far as is comfortable to read."""
        last = self.right if self._is_bounded else column
        edge = self.sheet.printed_columns or limits.EXCEL_COLUMNS
        while (
            not self._is_bounded
            and last < edge
            and sum(map(self.sheet.width, range(self.left, last + 1))) < _READABLE
        ):
            last += 1
        return range(column, last + 1)

    def rows(self, count: int) -> Indices:
        self.bottom += count
        self.sheet.reach(self.bottom, self.left)
        return np.arange(self.bottom - count + 1, self.bottom + 1)

    def line(self, height: float | None = None) -> Line:
        row = int(self.rows(1)[0])
        if height:
            self.sheet.heights[row] = height
        return Line(self, row)

    def repeat(self, times: int, heights: Mapping[Part, int]) -> dict[Part, Indices]:
        """The rows of each part of a block, in so many blocks: a line of row numbers for each block."""
        blocks = self.rows(times * sum(heights.values())).reshape(times, -1)
        parts = np.split(blocks, np.cumsum(list(heights.values()))[:-1], axis=1)
        return dict(zip(heights, parts, strict=True))

    def title(self, title: str, explanation: str) -> None:
        self.line(27).put(title, TITLE)
        self.line().paragraph(explanation, NOTE)

    def caption(self, text: str) -> None:
        """A blank row, and the name of what follows."""
        self.line()
        self.line().put(text, SECTION.but(line=""))

    def field(self, label: str, content: Content, style: Style = NUMBER) -> Cell:
        return self.line().field(label, content, style)

    def strip(self, label: str, count: int) -> list[Places]:
        """A labelled row that is set aside, such as for one formula to fill."""
        listing = Listing(self, np.arange(0), self.rows(1)[:, None])
        listing.next().label(label)
        return [listing.next() for _ in range(count)]

    def listing(self, shape: int | tuple[int, int], *, groups: bool = False) -> Listing:
        """Headings and rows. A quantity of a whole step wants the shape (steps, 1)."""
        banners = self.line().row if groups else None
        headings = self.rows(1)
        return Listing(self, headings, self.rows(int(np.prod(shape))).reshape(shape), banners)

    def freeze(self, columns: int = 0) -> None:
        self.sheet.freeze(self.bottom, columns)

    def print_to_here(self) -> None:
        self.sheet.printed_rows = self.bottom

    def new_page(self) -> None:
        self.sheet.break_page(self.bottom)

    def charts(self, charts: Sequence[Chart], size: tuple[float, float]) -> None:
        """They take a column of their own, so nothing else goes on this stack."""
        self.right = self.left
        self._draw(charts, self.top, size)

    def charts_under(self, charts: Sequence[Chart], size: tuple[float, float]) -> None:
        """Over the columns of what is above, which keep their widths."""
        widths = dict(self.sheet.widths)
        self._draw(charts, self.bottom + 1, size)
        room, self.sheet.widths = self.sheet.width(self.left), widths
        while sum(map(self.sheet.width, range(self.left, self.right + 1))) < room:
            self.right += 1
        self.sheet.reach(self.bottom, self.right)

    def _draw(self, charts: Sequence[Chart], top: int, size: tuple[float, float]) -> None:
        book = self.sheet.book
        assert book.workings, "A chart needs somewhere to keep its points"
        draw(self.sheet, [plotted(chart, book.workings) for chart in charts], top, self.left, size)
