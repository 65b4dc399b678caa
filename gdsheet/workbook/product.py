"""A finished workbook, and where a run's numbers stand in it."""

from msgspec import Struct

from gdsheet.algebra.axes import trailed
from gdsheet.algebra.expression import Kind, Sym
from gdsheet.report.addresses import Addresses
from gdsheet.workbook.cells import Cells, Name
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets.descent import Track
from gdsheet.workbook.xlsx.package import Package


class Workbook(Struct, frozen=True):
    package: Package
    addresses: Addresses


def address_in(setup: Setup, track: Track, symbol: Sym, step: int, row: int | None) -> str | None:
    """For a trail, `step` counts the marks."""
    if isinstance(name := setup.scope.get(symbol), Name):
        return setup.book.places[name.name].loose.spell(None)
    every = track.marks.get(trailed(symbol)) if symbol.kind == Kind.TRAIL else track.written.get(symbol)
    if every is None or step >= len(every):
        every = track.steps.get(symbol)
    if every is None:
        return None
    cells: Cells = every[step]
    if len(cells) > 1 and row is None:
        count = len(setup.run.batches[step]) if setup.problem.batched else None
        return cells[:count].whole.loose.spell(None)
    place = row if row and len(cells) > 1 else 0
    return cells.at(place).loose.spell(None) if place < len(cells) else None
