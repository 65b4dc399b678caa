"""Surface: the loss over two parameters as a heat map, with the path marked on it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gdsheet import limits
from gdsheet.algebra.derivative import derivative
from gdsheet.algebra.expression import (
    ONE,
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
from gdsheet.algebra.logic import above, if_error, when
from gdsheet.algebra.simplify import add, mul
from gdsheet.descent.plan import LONG, WIDE
from gdsheet.program.model import INLINE_LIMIT
from gdsheet.program.ranges import over_ranges
from gdsheet.program.recipe import FIT_LOSS, ROW_LOSS, ROWS
from gdsheet.program.thinning import spread_out
from gdsheet.workbook import formulas as f
from gdsheet.workbook.cells import Area, Cell, Scope, Value, spell
from gdsheet.workbook.layout import Stack, area
from gdsheet.workbook.review import Review
from gdsheet.workbook.rows import Placed, RowSet
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets.gradient_check import natural_sizes
from gdsheet.workbook.styles import INDEX, MAP_CELL, Role
from gdsheet.workbook.sums import FromProducts, InOneCell, Point
from gdsheet.workbook.xlsx.appearance import outline, shade

REACH = 7  # cells from the centre to an edge
_PATH_REACH = 6
_ACROSS = np.arange(-REACH, REACH + 1)
_MARKED_STEPS = 100
_TICK = Role.PARAMETER.strong.but(align="center")

Loss = Callable[[Scope], Expr]


class _Scale(NamedTuple):
    centre: Cell
    spacing: Cell

    def tick(self, offset: int) -> Expr:
        """A start of 0 comes back from the centre as 0, and not as a rounding error."""
        value = add(self.centre, mul(offset, self.spacing))
        return when(above(call("abs", value), 1e-9 * self.spacing), value, 0)


def of_a_table(
    setup: Setup, review: Review, final: Point, products: FromProducts | None
) -> tuple[Loss | None, list[str]]:
    """The loss in one cell if it fits, and the keys of what is to be said about it."""
    if products:
        return _quadratic(setup, final, review.scope[FIT_LOSS], products), []
    loss = _over_rows(setup, review)
    return loss, ["sampled"] if loss and setup.plan.rows > LONG else []


def write(setup: Setup, descent: Placed, final: Point, loss: Loss | None, remarks: Sequence[str]) -> None:
    say, pair, sheet = setup.say, setup.run.pair, setup.tabs["surface"]
    notes = ["explanation" if loss else "too_long"]
    if loss and len(setup.problem.free) > 2:
        notes.append("others")
    notes += remarks
    stack = Stack(sheet, widths=[12, *[10] * len(_ACROSS)])
    stack.title(say("surface.title"), " ".join(say(f"surface.{note}", rows=LONG) for note in notes))
    stack.line()
    names = stack.line()
    names.next()
    names.put(f"{pair[0].name} →", Role.PARAMETER.heading.but(align="left", wrap=False))
    upward = -_ACROSS if len(pair) > 1 else np.zeros(1, dtype=int)
    grid = stack.listing((len(upward), 1))
    side, columns = grid.next(), [grid.next() for _ in _ACROSS]
    sheet.heights |= dict.fromkeys(grid.rows.ravel().tolist(), 21)
    stack.print_to_here()

    scales = _put_scales(setup, stack, descent, final)
    moved: Scope = {}
    if len(pair) > 1:
        side.on(grid.headings).heading(f"{pair[1].name} ↑", Role.PARAMETER.heading)
        moved[pair[1]] = side.put_each([scales[1].tick(offset) for offset in upward.tolist()], _TICK).fixed
    for places, offset in zip(columns, _ACROSS.tolist(), strict=True):
        moved[pair[0]] = places.on(grid.headings).at(0).put(scales[0].tick(offset), _TICK).fixed
        if loss:
            places.put(f.or_else(loss(moved), ""), MAP_CELL.but(format=_map_format(setup.run.final_loss)))
    cells = area(columns[0], columns[-1])
    _mark_path(setup, stack, descent, cells, scales, upward)
    shade(sheet, cells)


def _map_format(centre: float) -> str:
    """Two conditions are all that a format can have, so they suit the loss in the centre."""
    if -1e4 < centre < 0:
        return "[<100000]0.00;0.0E+00"
    return "[<0.001]0.0E+00;[<10000]0.000;0.0E+00" if centre < 1 else "[<0.1]0.0E+00;[<100000]0.00;0.0E+00"


def _put_scales(setup: Setup, stack: Stack, descent: Placed, final: Point) -> list[_Scale]:
    """The map is centred on the last step, and just holds the whole path."""
    say, pair, sizes = setup.say, setup.run.pair, natural_sizes(setup.problem)
    stack.caption(say("surface.scale"))
    listing = stack.listing(len(pair))
    listing.name("", [parameter.name for parameter in pair])
    centres, spacings = listing.column(say("surface.centre")), listing.column(say("surface.spacing"))
    scales = []
    for place, parameter in enumerate(pair):
        path = descent[parameter]
        centre = centres.at(place).put(if_error(final[parameter], path.at(0))).fixed
        farthest = if_error(call("max", f.largest(path.whole) - centre, centre - f.smallest(path.whole)), 0)
        # A parameter that moves only by rounding would give a map of noise.
        moves = above(farthest, 1e-6 * call("abs", centre) + 1e-9 * sizes[parameter])
        spacing = spacings.at(place).put(when(moves, farthest / _PATH_REACH, sizes[parameter] / 10))
        scales.append(_Scale(centre, spacing.fixed))
    return scales


def _quadratic(setup: Setup, final: Point, fit: Expr, products: FromProducts) -> Loss:
    """A least-squares loss is exactly its value, slope and curvature at the last step."""
    shifts = {parameter: parameter - final[parameter] for parameter in setup.run.pair}
    listing, place = setup.table("last_terms", 1), setup.problem.free.index
    sums = {p: listing.add(p.name, summed).at(0) for (p,), summed in products.terms(final) if p in shifts}
    slope = add(*(sums[p] * shifts[p] for p in shifts))
    bend = add(
        *(products.inputs[place(p)].at(place(q)) * shifts[p] * shifts[q] for p in shifts for q in shifts)
    )
    moved = fit + setup.recipe.scaled_sum(slope + bend / 2)

    def loss(point: Scope) -> Expr:
        scope = {**setup.scope, **final, **point}
        return setup.objective.with_penalty(substitute(moved, scope), scope)

    return loss


def _over_rows(setup: Setup, review: Review) -> Loss | None:
    """Only what the two parameters change is worked out again. Result's columns supply the rest."""
    problem, pair, scope = setup.problem, setup.run.pair, dict(review.scope)
    rows = RowSet.of(review.rows, slice(min(setup.plan.rows, LONG)))
    changed: dict[Sym, Expr] = {}
    for symbol, expr in over_ranges(setup.recipe).needed([ROW_LOSS]):
        used = symbols(expr)
        if not any(s in used for s in (*pair, *changed)):
            continue
        if len(used) > 2 * WIDE and problem.design and not changed:
            # A long weighted sum is shorter as its value at the last step, plus the change.
            last = Sym(Kind.VALUE, symbol.name, "last")
            scope[last] = rows.range_of(symbol)
            expr = add(last, *(mul(p - scope[p], derivative(expr, p)) for p in pair))
        changed[symbol] = expr
    equations = list(map(Equation._make, changed.items()))
    if inlined_size(equations) > INLINE_LIMIT:
        return None
    if setup.plan.rows > LONG:
        scope[ROWS] = rows.total(ONE, {})
    sums = InOneCell(inline(equations), rows, scope, not problem.is_least_squares)

    def loss(point: Scope) -> Expr:
        return setup.objective.loss(sums.losses(point), {**scope, **point})

    return loss if spell(loss({}), "").longest < limits.EXCEL_FORMULA_CHARACTERS - 100 else None


def _mark_path(
    setup: Setup, stack: Stack, descent: Placed, cells: Area, scales: Sequence[_Scale], upward: Value
) -> None:
    """Counts the steps in each cell, here as Excel 2007's conditional formats cannot see other sheets."""
    steps = spread_out(setup.run.steps + 1, _MARKED_STEPS, first=_MARKED_STEPS)
    listing = setup.table("path_cells", len(steps))
    listing.count(setup.say("word.step"), steps)
    # The odd half keeps a step that lies exactly between two cells from hanging on rounding.
    offsets = [
        listing.add(p.name, call("floor", (descent[p][steps, 0] - centre) / spacing + 0.500001), INDEX).whole
        for p, (centre, spacing) in zip(setup.run.pair, scales, strict=True)
    ]
    stack.caption(setup.say("surface.visits"))
    grid = stack.listing((len(upward), 1))
    height = grid.next().put(upward[:, None], INDEX).fixed
    visits = []
    for offset in _ACROSS.tolist():
        criteria = (offsets[0], offset, offsets[1], height) if len(offsets) > 1 else (offsets[0], offset)
        count = f.formula(f"COUNTIFS({','.join(['{}'] * len(criteria))})", *criteria, value=_count)
        visits.append(grid.next().put(count, INDEX))
    outline(stack.sheet, cells, f"{visits[0].at(0).local}>0")


def _count(*criteria: Value) -> Value:
    hits = [cells == wanted for cells, wanted in zip(criteria[::2], criteria[1::2], strict=True)]
    return np.asarray(np.sum(hits[0] & hits[-1], axis=-1, keepdims=True))
