"""One step with every row worked out: left to right for a row, top to bottom for a parameter.

Step 0                                                   a      b
                                          now
 i   x   1   y   prediction  residual  ½ residual²       residual × x   residual × 1
 …
                                loss Σ          gradient
                                           −η × gradient
                                                    next

Steps, Inspect and the exercises all lay out this one description.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from gdsheet.algebra.axes import ROW, of, with_sums
from gdsheet.algebra.expression import Expr, Kind, Sym, substitute
from gdsheet.methods.optimizers import GRADIENT, PARAMETERS
from gdsheet.program.recipe import FIT_LOSS, LOSS, PENALTY, ROW_LOSS
from gdsheet.workbook.cells import Cells
from gdsheet.workbook.layout import NARROW, Heading, Listing, Places, Stack, area, put_across
from gdsheet.workbook.objective import penalty_in_cells
from gdsheet.workbook.rows import Placed, RowSet, put_rows
from gdsheet.workbook.styles import LABEL, SECTION, Role
from gdsheet.workbook.sums import Point, Sums
from gdsheet.workbook.words import Column, Words
from gdsheet.workbook.xlsx.appearance import blank_unused
from gdsheet.workbook.xlsx.book import Mask

TALL = 20  # rows, past which a block's own headings scroll out of sight


class Block:
    """A block for each title. `lines` are the labels of what stands under the terms, from the gradient on."""

    def __init__(
        self,
        words: Words,
        stack: Stack,
        titles: Sequence[str],
        size: int,
        working: Sequence[Column],
        lines: Mapping[Sym, str],
        *,
        rest: Sums | None = None,
        pinned: bool = False,
    ) -> None:
        self.words, self.size, self.rest = words, size, rest
        self.columns = [*working, *words.columns(words.problem.recipe.terms)]
        banners = stack.line().row
        pinned_headings = stack.rows(1 if pinned and size > TALL else 0)
        if pinned:
            stack.freeze(columns=1)
            stack.line()
        heights: dict[Sym | str, int] = {"title": 1, PARAMETERS: 1, "headings": 1, "rows": size}
        heights["rest"] = 1 if rest else 0
        heights.update((part, 1) for part in lines)
        heights["gap"] = 1
        self.parts = parts = stack.repeat(len(titles), heights)
        self.listing = Listing(stack, np.append(pinned_headings, parts["headings"]), parts["rows"], banners)
        for row in pinned_headings.tolist():
            stack.sheet.repeat_in_print(row)

        (self.numbers,) = self.listing.reserve([Heading("i", width=NARROW)])
        places = self.listing.reserve([column.head for column in working])
        labels = self.listing.next()
        places += self.listing.reserve([column.head for column in self.columns[len(working) :]])
        self.places = {column.symbol: each for column, each in zip(self.columns, places, strict=True)}

        self.numbers.on(parts["title"]).put(np.array(titles, dtype=object)[:, None], SECTION.but(line=""))
        stack.sheet.widen(self.numbers.column, titles[-1] + " ")
        labels.on(parts[PARAMETERS]).label(words.say("column.now"))
        for line, label in lines.items():
            labels.on(parts[line]).label(label)
        for parameter in words.problem.free:
            self.under(parameter, "title").heading(parameter.name, Role.PARAMETER.heading)

    def under(self, parameter: Sym, part: Sym | str) -> Places:
        """In a parameter's column: its value, its gradient, or a line of its update."""
        return self.places[of(Kind.TERM, parameter)].on(self.parts[part])

    def aside(self, part: Sym) -> Places:
        """At the left edge of a line."""
        return self.numbers.on(self.parts[part])

    def put_rows(self, scope: Mapping[Sym, Expr], where: Mask | None = None) -> Placed:
        """The scope holds the parameters' cells and the data's."""
        places = list(self.places.values())
        may_vanish = not self.words.problem.is_least_squares
        placed = put_rows(places, self.columns, scope, may_vanish=may_vanish, where=where)
        if ROW in placed:
            blank_unused(self.listing.sheet, area(places[0], self.listing.columns[-1]), placed[ROW])
        return placed

    def put_sums(self, rows: Placed, point: Point, scope: Mapping[Sym, Expr]) -> Placed:
        """The loss and the gradients. The scope says where N is."""
        shown, rest = RowSet.of_blocks(rows), self._put_rest(point)

        def summed(body: Expr) -> Expr:
            return shown.total(body, {}) + rest[body] if body in rest else shown.total(body, {})

        recipe, scope, losses = self.words.problem.recipe, {**scope, **point}, self.places[ROW_LOSS]
        before = self.listing.columns[self.listing.columns.index(losses) - 1]
        for line, label in self.words.loss_lines.items():
            before.on(self.parts[line]).label(label)

        def put(column: Places, fit: Expr, penalty: Expr, role: Role) -> Cells:
            whole = substitute(with_sums(fit, summed), scope)
            if recipe.penalised:
                whole = column.on(self.parts[FIT_LOSS]).put(whole, role.cell.but(line="above"))
                whole += column.on(self.parts[PENALTY]).put(penalty, role.cell)
            return column.on(self.parts[GRADIENT]).put(whole, role.strong.but(line="above"))

        placed = {LOSS: put(losses, recipe.fit, penalty_in_cells(self.words.problem, scope), Role.ERROR)}
        for parameter in self.words.problem.free:
            column, penalty = (
                self.under(parameter, "rows"),
                substitute(recipe.penalty_slope(parameter), scope),
            )
            placed[of(Kind.GRADIENT, parameter)] = put(
                column, recipe.fit_slope(parameter), penalty, Role.GRADIENT
            )
        return placed

    def _put_rest(self, point: Point) -> dict[Expr, Expr]:
        if self.rest is None:
            return {}
        line = self.parts["rest"]
        self.numbers.on(line).put(self.words.say("steps.rest", first=self.size + 1), LABEL.but(align="left"))
        cells: dict[Expr, Expr] = {
            ROW_LOSS: self.places[ROW_LOSS].on(line).put(self.rest.losses(point), Role.ERROR.cell)
        }
        for parameters, formula in self.rest.terms(point):
            filled = put_across([self.under(p, "rest") for p in parameters], formula, Role.GRADIENT.cell)
            cells.update(zip((of(Kind.TERM, p) for p in parameters), filled, strict=True))
        return cells


def working_columns(words: Words, *, weighted: bool) -> list[Column]:
    """A row from its data to its δs."""
    recipe = words.problem.recipe
    given = [*words.given, words.column(ROW)] if weighted else words.given
    return given + words.columns([*recipe.scoring, *recipe.backward])
