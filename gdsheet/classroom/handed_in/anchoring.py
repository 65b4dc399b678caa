"""A forgotten $. It wrecks every later cell, so the student's formulas are worked out again with it."""

import re
from collections.abc import Container, Iterator, Mapping

from gdsheet.classroom.handed_in.locating import Grid
from gdsheet.classroom.handed_in.recalculating import recalculated
from gdsheet.classroom.papers.paper import Spot
from gdsheet.data.cells import Cell
from gdsheet.data.spreadsheet import column_index
from gdsheet.workbook.xlsx.saved_formulas import Address, Formula, moved

_CELL = re.compile(r"(?<![\w.$])(\$?)([A-Z]{1,3})(\$?)(\d+)(?![\w(])")


def with_dollars(
    grid: Grid,
    formulas: Mapping[Address, Formula],
    names: Mapping[str, Address],
    places: Mapping[Spot, Address],
) -> tuple[list[Spot], dict[Spot, Cell]]:
    """The answers that were filled without a $, and what each formula among the answers then comes to."""
    texts = {address: formula.text for address, formula in formulas.items() if "!" not in formula.text}
    mended = dict(_mended(texts, places))
    if not mended:
        return [], {}
    values = recalculated(grid, texts | mended, names)
    unanchored = [spot for spot, address in places.items() if address in mended]
    return unanchored, {spot: values[address] for spot, address in places.items() if address in values}


def _mended(texts: Mapping[Address, str], places: Mapping[Spot, Address]) -> Iterator[tuple[Address, str]]:
    """A row's formulas are filled down, and a parameter's across, from the first cell of their run."""
    firsts: dict[object, Address] = {}
    rows = {line for spot, (line, _) in places.items() if spot.row}
    for spot, address in places.items():
        if address not in texts:
            continue
        first = firsts.setdefault(
            (spot.kind, spot.name, spot.step) if spot.row else (spot.kind, address[0]), address
        )
        anchored = _anchored(texts[first], first, rows, down=bool(spot.row))
        if first == address or anchored == texts[first]:
            continue
        right = moved(anchored, first, address)
        if texts[address] == moved(texts[first], first, address) != right:
            yield address, right


def _anchored(formula: str, home: Address, rows: Container[int], *, down: bool) -> str:
    """With a $ for whatever stands above and is no data row's: a parameter or a constant."""

    def anchor(cell: re.Match[str]) -> str:
        column_sign, column, line_sign, line = cell.groups()
        if int(line) < home[0] and int(line) not in rows:
            if down:
                line_sign = "$"
            elif column_index(column) != home[1]:
                column_sign = "$"
        return f"{column_sign}{column}{line_sign}{line}"

    return _CELL.sub(anchor, formula)
