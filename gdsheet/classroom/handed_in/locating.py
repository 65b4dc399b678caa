"""Where a paper's cells stand in a workbook that has been worked in.

A cell is found as a reader finds it, under its heading and beside its label. Defined names follow a cell that
is cut and pasted, and some programs drop them, so they only stand in for a heading or label that is gone.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from gdsheet.classroom.papers.paper import Paper, PrintedTable, Spot
from gdsheet.data.cells import Cell, Row, as_text
from gdsheet.workbook.xlsx.saved_formulas import Address


class Grid:
    """The values of one sheet."""

    def __init__(self, sheet: str, rows: Iterable[Row]) -> None:
        self.sheet = sheet
        self.rows = {row.line: row for row in rows}
        self.texts = {line: list(map(_label, row.cells)) for line, row in self.rows.items()}

    def __getitem__(self, address: Address) -> Cell:
        line, column = address
        return self.rows[line].at(column) if line in self.rows else ""

    def beside(self, label: str) -> Cell | None:
        """The first thing to the right of a label, or None if there is no such label."""
        for line, texts in self.texts.items():
            if label in texts:
                return next((c for c in self.rows[line].cells[texts.index(label) + 1 :] if c != ""), "")
        return None


class Locator:
    def __init__(self, paper: Paper) -> None:
        self._tables: dict[tuple[str, ...], list[PrintedTable]] = defaultdict(list)  # one a step, by headings
        # A step's first table only copies the answers of the step before, which then overwrite it here.
        for table in [
            *(table for alike in zip(*paper.tables, strict=True) for table in alike),
            paper.question,
        ]:
            if body := [line for line in table if any(isinstance(cell, Spot) for cell in line)]:
                headings = table[len(table) - len(body) - 1]
                self._tables[tuple(_label(str(heading)) for heading in headings)].append(body)

    def places(self, grid: Grid) -> dict[Spot, Address]:
        places: dict[Spot, Address] = {}
        for headings, bodies in self._tables.items():
            found = {line: c for line, texts in grid.texts.items() if (c := _columns(headings, texts))}
            if len(found) != len(bodies):
                continue  # there is no telling which step is which
            ends = [*list(found)[1:], max(grid.texts) + 1]
            for (top, columns), end, body in zip(found.items(), ends, bodies, strict=True):
                places.update(_below(grid, range(top + 1, end), columns, body))
        return places


def _label(cell: Cell) -> str:
    return " ".join(as_text(cell).split()) if cell != "" else ""


def _columns(headings: Sequence[str], texts: Sequence[str]) -> list[int]:
    """Where the headings stand in this line, in order and with anything between; nothing unless all do."""
    columns: list[int] = []
    for heading in headings:
        start = columns[-1] + 1 if columns else 0
        if heading and heading not in texts[start:]:
            return []
        columns.append(texts.index(heading, start) if heading else -1)
    return columns


def _below(
    grid: Grid, lines: range, columns: Sequence[int], body: PrintedTable
) -> Iterator[tuple[Spot, Address]]:
    def has(line: int, label: str) -> bool:
        # A row's number counts only in its own column, since an answer may be that number too.
        return _label(grid[line, columns[0]]) == label if label.isdigit() else label in grid.texts[line]

    remaining = [line for line in grid.texts if line in lines]
    for label, *cells in body:
        if line := next((line for line in remaining if has(line, _label(str(label)))), None):
            remaining = remaining[remaining.index(line) + 1 :]
            yield from (
                (c, (line, column))
                for c, column in zip(cells, columns[1:], strict=True)
                if isinstance(c, Spot)
            )
