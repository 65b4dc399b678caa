"""Surface: the loss over two parameters as a heat map, with the path marked on it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from openpyxl.formatting.rule import ColorScaleRule

from gdsheet import limits
from gdsheet.algebra.derivative import derivative
from gdsheet.algebra.expression import (
    Equation,
    Expr,
    Kind,
    Sym,
    call,
    inline,
    inlined_size,
    substitute,
    symbols,
)
from gdsheet.algebra.simplify import add, mul
from gdsheet.descent.model import INLINE_LIMIT
from gdsheet.descent.recipe import COUNTED, ROW_LOSS, ROWS
from gdsheet.report.thinning import spread_out
from gdsheet.workbook import formulas as f
from gdsheet.workbook.appearance import outline
from gdsheet.workbook.columns import Scope, as_ranges, guarded
from gdsheet.workbook.draft import Draft, Point, of
from gdsheet.workbook.grid import Sheet
from gdsheet.workbook.live import Ref, spell
from gdsheet.workbook.plan import LONG, WIDE
from gdsheet.workbook.sheets.gradient_check import natural_sizes
from gdsheet.workbook.sheets.workings import Workings
from gdsheet.workbook.styles import HEADING, INDEX, LABEL, MAP_CELL, NUMBER, SECTION, Role
from gdsheet.workbook.sums import Products

REACH = 7  # cells from the centre to an edge
_PATH_REACH = 6
_SIDE = 2 * REACH + 1
_AXIS_NAME, _AXIS = 4, 5
_MARKED_STEPS = 100

Loss = Callable[[Point], Expr]


def write(
    draft: Draft,
    sheet: Sheet,
    workings: Workings,
    descent: Mapping[Sym, Ref],
    result: Scope,
    final_loss: Ref,
    products: Products | None,
) -> None:
    say, pair = draft.say, draft.pair
    rows = _AXIS + 1 + np.arange(_SIDE if len(pair) > 1 else 1)[:, None]
    below = int(rows[-1, 0]) + 2
    sheet.widths |= dict.fromkeys(range(2, _SIDE + 2), 10.0)
    sheet.band(below, 1, 5, say("surface.scale"), SECTION)
    centres, spacings = _put_scales(draft, sheet, descent, below + 1)

    sheet.put(_AXIS_NAME, 2, f"{pair[0].name} →", Role.PARAMETER.heading.but(align="left", wrap=False))
    moved: dict[Sym, Expr] = {}
    if len(pair) > 1:
        sheet.heading(_AXIS, 1, f"{pair[1].name} ↑", Role.PARAMETER.heading)
        ticks = [
            sheet.put(row, 1, add(centres[1], mul(offset, spacings[1])), Role.PARAMETER.strong)
            for row, offset in zip(rows[:, 0].tolist(), range(REACH, -REACH - 1, -1), strict=True)
        ]
        moved[pair[1]] = Ref(sheet.name, rows, 1, np.array([[tick.value] for tick in ticks])).fixed
    sampled = products is None and draft.plan.rows > LONG
    loss = _quadratic(draft, descent, final_loss, products) if products else _over_rows(draft, result)
    for column, offset in enumerate(range(-REACH, REACH + 1), 2):
        moved[pair[0]] = sheet.put(
            _AXIS, column, add(centres[0], mul(offset, spacings[0])), Role.PARAMETER.strong
        ).fixed
        if loss is not None:
            sheet.put(rows, column, f.if_error(loss(moved), ""), MAP_CELL)
    sheet.heights |= dict.fromkeys(rows[:, 0].tolist(), 21)

    area = Ref(sheet.name, int(rows[0, 0]), 2, None, (int(rows[-1, 0]), _SIDE + 1))
    _mark_path(draft, sheet, workings, descent, area, centres, spacings, below + 5)
    shades = ColorScaleRule("min", None, "FFFFFF", "percentile", 50, "FBDDC2", "max", None, "E98B45")  # type: ignore[no-untyped-call]
    sheet.settings.conditional_formatting.add(area.spell(sheet.name), shades)
    notes = ["explanation", *["others"] * (len(draft.problem.free) > 2), *["sampled"] * sampled]
    words = " ".join(
        say(f"surface.{note}", rows=LONG) for note in (notes if loss is not None else ["too_long"])
    )
    sheet.introduce(say("surface.title"), words, _SIDE)
    sheet.printed = (below - 1, _SIDE + 1)


def _put_scales(
    draft: Draft, sheet: Sheet, descent: Mapping[Sym, Ref], top: int
) -> tuple[list[Ref], list[Ref]]:
    """The map is centred on the last step, and just holds the whole path."""
    for column, key in enumerate(("centre", "spacing"), 2):
        sheet.heading(top, column, draft.say(f"surface.{key}"), HEADING)
    centres, spacings, sizes = [], [], natural_sizes(draft.problem)
    for row, parameter in enumerate(draft.pair, top + 1):
        sheet.put(row, 1, parameter.name, LABEL)
        path = descent[parameter]
        centre = sheet.put(row, 2, f.if_error(path.at(-1), path.at(0)), NUMBER).fixed
        farthest = f.if_error(call("max", f.largest(path.whole) - centre, centre - f.smallest(path.whole)), 0)
        # A parameter that moves only by rounding would give a map of noise.
        moves = f.above(farthest, 1e-6 * call("abs", centre) + 1e-9 * sizes[parameter])
        spacing = f.if_(moves, farthest / _PATH_REACH, sizes[parameter] / 10)
        centres.append(centre)
        spacings.append(sheet.put(row, 3, spacing, NUMBER).fixed)
    return centres, spacings


def _quadratic(draft: Draft, descent: Mapping[Sym, Ref], final_loss: Ref, products: Products) -> Loss:
    """A least-squares loss is exactly its value, slope and curvature at the last step."""
    shifts = {parameter: parameter - descent[parameter].at(-1) for parameter in draft.pair}
    slope = add(*(descent[of(Kind.GRADIENT, p)].at(-1) * shifts[p] for p in shifts))
    place = products.free.index
    bend = add(
        *(products.cells[place(p)][place(q)].fixed * shifts[p] * shifts[q] for p in shifts for q in shifts)
    )
    loss = final_loss + slope + draft.recipe.loss_of_squares(bend)
    return lambda point: substitute(loss, {**draft.scope, **point})


def _over_rows(draft: Draft, result: Scope) -> Loss | None:
    """Only what the two parameters change is worked out again. Result's columns supply the rest."""
    problem, count = draft.problem, min(draft.plan.rows, LONG)
    scope = as_ranges(result, slice(count))
    changed: list[Equation] = []
    for symbol, expr in (guarded(problem, equation) for equation in draft.recipe.scoring):
        used = symbols(expr)
        if symbol.kind == Kind.SHIFT or not any(s in used for s in (*draft.pair, *dict(changed))):
            continue
        if len(used) > 2 * WIDE and problem.design and not changed:
            # A long weighted sum is shorter as its value at the last step, plus the change.
            expr = add(scope[symbol], *(mul(p - scope[p], derivative(expr, p)) for p in draft.pair))
        changed.append(Equation(symbol, expr))
    if inlined_size(changed) > INLINE_LIMIT:
        return None
    if count < draft.plan.rows:
        scope[ROWS] = f.total(scope[COUNTED]) if COUNTED in scope else mul(count)
    kept = {symbol: cells for symbol, cells in scope.items() if symbol not in draft.pair}
    row_loss = substitute(inline(changed)[ROW_LOSS], kept)

    def loss(point: Point) -> Expr:
        return substitute(draft.recipe.loss_of(f.total(substitute(row_loss, point))), kept)

    longest = spell(loss({parameter: scope[parameter] for parameter in draft.pair}), "").longest
    return loss if longest < limits.EXCEL_FORMULA_CHARACTERS - 100 else None


def _mark_path(
    draft: Draft,
    sheet: Sheet,
    workings: Workings,
    descent: Mapping[Sym, Ref],
    area: Ref,
    centres: Sequence[Ref],
    spacings: Sequence[Ref],
    top: int,
) -> None:
    """Counts the steps in each cell, here as Excel 2007's conditional formats cannot see other sheets."""
    steps = spread_out(draft.run.steps + 1, _MARKED_STEPS, first=_MARKED_STEPS)
    # The odd half keeps a step that lies exactly between two cells from hanging on rounding.
    offsets = [
        f.floor((descent[parameter][steps, 0] - centre) / spacing + 0.500001)
        for parameter, centre, spacing in zip(draft.pair, centres, spacings, strict=True)
    ]
    table = workings.table("path_cells", len(steps))
    table.add(draft.say("word.step"), steps, INDEX)
    cells = [table.add(p.name, offset, INDEX).whole for p, offset in zip(draft.pair, offsets, strict=True)]

    heights = np.arange(REACH, -REACH - 1, -1)[:, None] if len(offsets) > 1 else np.zeros((1, 1), dtype=int)
    rows = top + 1 + np.arange(len(heights))[:, None]
    sheet.put(top, 1, draft.say("surface.visits"), SECTION.but(line=""))
    height = sheet.put(rows, 1, heights, INDEX).fixed
    for column, offset in enumerate(range(-REACH, REACH + 1), area.column):
        criteria = (cells[0], offset, cells[1], height) if len(cells) > 1 else (cells[0], offset)
        visits = f.formula(f"COUNTIFS({','.join(['{}'] * len(criteria))})", *criteria, value=_count)
        sheet.put(rows, column, visits, INDEX)
    outline(sheet, area, f"{Ref(sheet.name, top + 1, area.column, None).spell(sheet.name)}>0")


def _count(*criteria: Any) -> Any:
    hits = [cells == wanted for cells, wanted in zip(criteria[::2], criteria[1::2], strict=True)]
    return np.sum(hits[0] & hits[-1], axis=-1, keepdims=True)
