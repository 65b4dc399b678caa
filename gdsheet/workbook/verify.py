"""Proof that a workbook's formulas give the values stored beside them."""

import re
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from openpyxl.utils import get_column_letter, range_boundaries
from python_calamine import CalamineError, CalamineWorkbook

from gdsheet.errors import InputError
from gdsheet.locales import Message
from gdsheet.office import convert
from gdsheet.workbook.sheets.gradient_check import ESTIMATES

Grids = dict[str, list[list[Any]]]  # by sheet name; an error reads as ""

# Relative to a column's largest magnitude so far, since gradients cancel to nothing near the optimum.
TOLERANCE = 1e-9
# A quantity that is nothing but rounding, such as an intercept of exactly 0, is measured against its
# neighbours: the rest of its row and column.
ROUNDING = 1e-12
ESTIMATE_TOLERANCE = 1e-4
_LISTED = 10
# What carries one step into the next: an anchored cell, or the sum of two.
_CARRY = re.compile(rb'(<c r="[A-Z]+(\d+)"[^>]*>)<f>\$[A-Z]+\$(\d+)(?:\+\$[A-Z]+\$\d+)?</f>')


class Difference(NamedTuple):
    cell: str
    stored: Any
    found: Any


class Verification(Struct, frozen=True):
    passed: bool
    messages: list[Message]


def read_values(path: Path) -> Grids:
    with CalamineWorkbook.from_path(path) as book:
        return {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }


def recalculated_in_office(path: Path) -> Grids:
    with tempfile.TemporaryDirectory() as scratch:
        return read_values(convert([path], "xlsx", Path(scratch), recalculate=True)[0])


def verify_workbook(
    path: Path, recalculate: Callable[[Path], Grids] = recalculated_in_office
) -> Verification:
    try:
        with zipfile.ZipFile(path) as package:
            names = package.read("xl/workbook.xml").decode()
            counts = [
                (len(re.findall(rb"<f[ >]", xml)), xml.count(b't="e"'))
                for xml in map(package.read, filter(_is_sheet, package.namelist()))
            ]
        stored = read_values(path)
    except FileNotFoundError:
        raise InputError("source.missing_file", source=path) from None
    except (OSError, KeyError, zipfile.BadZipFile, CalamineError):
        raise InputError("verify.not_workbook", file=path) from None
    formulas, errors = sum(count for count, _ in counts), sum(count for _, count in counts)
    if not formulas:
        raise InputError("verify.no_formulas", file=path)
    estimates = re.search(f"name=\"{ESTIMATES}\"[^>]*>(?:'|&apos;)?(.*?)(?:'|&apos;)?!([^<]*)", names)
    loose = {estimates[1]: estimates[2]} if estimates else {}

    notes = [Message("verify.errors", count=errors)] * bool(errors)
    found = list(differences(stored, recalculate(path), loose))
    if found:
        # An unstable run magnifies the last digit until nothing agrees, though every formula is right.
        with tempfile.TemporaryDirectory() as scratch:
            copies = [_pinned(path, Path(scratch, f"{turn}.xlsx"), turn) for turn in (0, 1)]
            found = list(
                {
                    each.cell: each
                    for copy in copies
                    for each in differences(stored, recalculate(copy), loose)
                }.values()
            )
        notes += [Message("verify.stepwise")] * (not found)
    if not found:
        return Verification(True, [Message("verify.agrees", file=path, count=formulas), *notes])
    listed = [Message("verify.cell", **difference._asdict()) for difference in found[:_LISTED]]
    return Verification(False, [Message("verify.differs", file=path, count=len(found)), *listed])


def _is_sheet(part: str) -> bool:
    return part.startswith("xl/worksheets/") and part.endswith(".xml")


def _pinned(path: Path, copy: Path, turn: int) -> Path:
    """A copy in which every other step starts from its stored values. Two turns check them all."""
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy, "w") as target:
        for part in source.namelist():
            xml = source.read(part)
            target.writestr(part, _with_steps_pinned(xml, turn) if _is_sheet(part) else xml)
    return copy


def _with_steps_pinned(xml: bytes, turn: int) -> bytes:
    tops = [0]  # the first row of each step: the next step is the first to read from there or below

    def pin(carry: re.Match[bytes]) -> bytes:
        if int(carry[3]) >= tops[-1]:
            tops.append(int(carry[2]))
        return carry[1] if len(tops) % 2 == turn else carry[0]

    return _CARRY.sub(pin, xml)


def differences(stored: Grids, found: Grids, loose: dict[str, str]) -> Iterator[Difference]:
    """`loose` gives, by sheet, a range of finite differences."""
    for name, grid in stored.items():
        grids = grid, found.get(name, [])
        shape = max(map(len, grids)), max((len(each[0]) for each in grids if each), default=0)
        (before, old), (after, new) = (_as_arrays(each, shape) for each in grids)
        sizes = np.abs(np.nan_to_num(old))
        nearby = np.maximum(sizes.max(axis=0, initial=0), sizes.max(axis=1, keepdims=True, initial=0))
        # Past an overflow a column's later values say nothing about its earlier ones.
        so_far = np.maximum.accumulate(sizes, axis=0)
        allowed = TOLERANCE * so_far + np.minimum(ROUNDING * nearby, 1e-6 * (1 + so_far))
        if name in loose:
            left, top, _, bottom = (bound or 1 for bound in range_boundaries(loose[name]))
            cells = np.s_[top - 1 : bottom, left - 1]
            allowed[cells] += ESTIMATE_TOLERANCE * sizes[top - 1 : bottom].max(axis=1)
        with np.errstate(all="ignore"):
            wrong = ~(np.abs(old - new) <= allowed) & (before != after)
        for row, column in zip(*np.nonzero(wrong), strict=True):
            cell = f"{name}!{get_column_letter(int(column) + 1)}{row + 1}"
            yield Difference(cell, before[row, column], after[row, column])


def _as_arrays(grid: list[list[Any]], shape: tuple[int, int]) -> tuple[Any, Any]:
    """The cells padded to a shape, and their numbers with NaN for anything else."""
    cells = np.full(shape, "", dtype=object)
    if grid:
        cells[: len(grid), : len(grid[0])] = grid
    numbers = [cell if isinstance(cell, int | float) else np.nan for cell in cells.flat]
    return cells, np.array(numbers, dtype=float).reshape(shape)
