"""One step of a layered model, in cells. Steps and Inspect both lay out this one description."""

import math
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from gdsheet.algebra.arrays import Tensor, fused, is_array, item_symbol, packed, summed
from gdsheet.algebra.axes import ROW, of, with_sums
from gdsheet.algebra.expression import Equation, Expr, Kind, Sym, operands, symbols
from gdsheet.algebra.tokens import display_width
from gdsheet.methods.optimizers import GRADIENT, PARAMETERS
from gdsheet.program.network.pictures import is_picture
from gdsheet.program.network.recognising import members_of
from gdsheet.program.network.sentences import Sentences
from gdsheet.program.network.training import LayeredRecipe
from gdsheet.program.recipe import LOSS, PENALTY, ROWS
from gdsheet.workbook import formulas as f
from gdsheet.workbook.arrays.bands import Band, View, bands_of
from gdsheet.workbook.arrays.grid import Grid
from gdsheet.workbook.arrays.items import Items, put_array
from gdsheet.workbook.arrays.shelves import Standing
from gdsheet.workbook.arrays.titles import Titles
from gdsheet.workbook.cells import Cells, Reference, Scope
from gdsheet.workbook.layout import Places, Stack
from gdsheet.workbook.rows import Placed, in_cells
from gdsheet.workbook.styles import INDEX, LABEL, SECTION, Role, Style, narrow
from gdsheet.workbook.xlsx.book import Mask

COUNTED = Sym(Kind.ROW_MEASURE, "counted")  # a row's weight, as a plain column
_LABEL_WIDTHS = (8.0, 13.0)  # of the two columns at the left: for a row's number, and for names


class LayeredBlock:
    """So many blocks of so many rows. A `close_up` leaves out no δ, and has bare terms for gradients."""

    def __init__(
        self,
        titles: Titles,
        recipe: LayeredRecipe,
        stack: Stack,
        shape: tuple[int, int],
        views: Mapping[Sym, str],
        *,
        weighted: bool = False,
        close_up: bool = False,
    ) -> None:
        self.titles, self.recipe, self.sheet, self.network = titles, recipe, stack.sheet, recipe.model.network
        self._equations = _row_equations(recipe, weighted=weighted, close_up=close_up)
        self.bands = bands_of(self.network, self._equations, recipe.sums if close_up else recipe.gradients)
        blocks, rows = shape
        above = {band: list(band.weight_shelves(titles, views)) for band in self.bands}
        below = {band: band.row_shelves(titles, rows) for band in self.bands}
        heights: dict[Hashable, int] = {"opening": 1}
        for band in self.bands:
            heights[band] = 1
            heights.update((shelf, shelf.height) for shelf in (*above[band], *below[band]))
        parts = stack.repeat(blocks, heights)
        self.opening, self.left = parts["opening"], stack.left + len(_LABEL_WIDTHS)
        self.sheet.widths.update(enumerate(_LABEL_WIDTHS, stack.left))
        self.weight_shelves, self.row_shelves = (
            {
                Standing(self.sheet, shelf, parts[shelf], self.left): band
                for band in self.bands
                for shelf in each[band]
            }
            for each in (above, below)
        )
        standing = [*self.weight_shelves, *self.row_shelves]
        self.places = {m.key: each.places(m.key) for each in standing for m in each.shelf.matrices}
        self.right, self._fields = self.left + max(each.shelf.width for each in standing) - 1, 0
        stack.right = max(stack.right, self.right)
        for band in self.bands:
            title = titles.layer(band.stages)
            under_title = 2 + int(display_width(title) / titles.grain.width)
            for column in range(stack.left, min(stack.right + 1, stack.left + under_title)):
                Places(self.sheet, parts[band], column).put(
                    title if column == stack.left else None, Role.DATA.banner
                )
        for each in self.weight_shelves:
            each.put_headings()
            each.put_labels()
        self._members = {
            member: (weights.tensor, place)
            for weights in self.network.weights
            for place, member in enumerate(weights.members)
        }
        self._copies: dict[Band, Scope] = {}

    def put_title(self, titles: Sequence[str]) -> None:
        places = Places(self.sheet, self.opening, self.left - len(_LABEL_WIDTHS))
        places.put(np.array(titles, dtype=object)[:, None], SECTION.but(line=""))

    def field(self, label: str) -> Places:
        """A labelled cell beside the title, for a number of the whole step."""
        self._fields += 1 + math.ceil(display_width(label) / self.titles.grain.width)
        Places(self.sheet, self.opening, self.left + self._fields - 2).put(label, LABEL.but(size=9))
        return Places(self.sheet, self.opening, self.left + self._fields - 1)

    def put_count(self, places: Places, scope: Scope, numbers: Cells) -> Cells:
        """N: the rows that have a number, or the words that are predicted."""
        if (model := self.recipe.model).next_words:
            each = Sentences(model)
            return self._put_total(
                places, Equation(ROWS, summed(each.counted.item, ROW, each.position)), scope, INDEX
            )
        if COUNTED in scope:
            return self._put_total(places, Equation(ROWS, summed(COUNTED, ROW)), scope, INDEX)
        count = np.sum(numbers.value > 0, axis=-1, keepdims=True)
        return places.put(f.formula("COUNT({})", numbers.span, value=count), INDEX)

    def put_loss(self, places: Places, scope: Scope) -> Placed:
        """With any penalty in a field of its own."""
        placed: Placed = {}
        loss = with_sums(
            self.recipe.fit, lambda body: summed(body * COUNTED if COUNTED in scope else body, ROW)
        )
        if self.recipe.penalised:
            field, penalty = (
                self.field(self.titles.say("descent.penalty")),
                Equation(PENALTY, self.recipe.penalty),
            )
            placed[PENALTY] = self._put_total(field, penalty, scope, narrow(Role.ERROR))
            loss += PENALTY
        style = narrow(Role.ERROR, strong=True)
        return placed | {LOSS: self._put_total(places, Equation(LOSS, loss), scope | placed, style)}

    def _put_total(self, places: Places, equation: Equation, scope: Scope, style: Style) -> Cells:
        cells: Cells = put_array([places], Items(equation, scope), style).cells.item()
        return cells

    def locate(self, parameter: Sym, array: Sym) -> Places:
        tensor, place = self._members[parameter]
        return self.places[View(array, tensor)][place]

    def put_point(self, values: Mapping[Sym, Expr]) -> Placed:
        style = narrow(Role.PARAMETER, strong=True).but(format=self.titles.grain.format)
        return {p: self.locate(p, PARAMETERS).put(value, style).fixed for p, value in values.items()}

    def _style(self, symbol: Sym, role: Role) -> Style:
        """In LibreOffice a colour scale displaces the conditional formats that shorten the other numbers."""
        is_shaded = isinstance(symbol, Tensor) and is_picture(symbol)
        return narrow(role).but(format=self.titles.grain.format) if is_shaded else narrow(role)

    def put_rows(self, given: Scope, where: Mask | None = None) -> Scope:
        """`given` says where the data is, and has each free parameter's cells here. The result has all."""
        scope, free = dict(given), set(self.recipe.free)
        for weights in self.network.weights:
            for frozen in (member for member in weights.members if member not in free):
                scope[frozen] = self.locate(frozen, PARAMETERS).put(scope[frozen], narrow(Role.DATA)).fixed
            scope[weights.tensor] = grid_of(weights.tensor, weights.members, scope, is_airy=True)
        homes = {symbol: band for band in self.bands for symbol, _ in band.equations}
        for equation in self._equations:
            band, symbol = homes.get(equation.symbol), equation.symbol
            if band is None:
                scope[symbol] = alias(equation, scope)
                continue
            if band not in self._copies:
                self._copies[band] = self._put_inputs(band, scope, where)
            known = scope if symbol.kind == Kind.DELTA else {**scope, **self._copies[band]}
            places, style = self.places[symbol], self._style(symbol, self.titles.role(symbol))
            if is_array(equation):
                grid = put_array(places, Items(equation, known), style, where)
                scope[symbol] = grid if isinstance(symbol, Tensor) else grid.cells.item()
            else:
                formula = in_cells(equation.expr, known, may_vanish=symbol.kind == Kind.ROW_LOSS)
                scope[symbol] = places[0].put(formula, style, where=where)
        return scope

    def _put_inputs(self, band: Band, scope: Scope, where: Mask | None) -> Scope:
        copies: Scope = {}
        for copy in band.inputs:
            symbol, places = copy.symbol, self.places[copy]
            if not isinstance(symbol, Tensor):
                copies[symbol] = places[0].put(1.0, narrow(Role.DATA), where=where)
                continue
            expr = symbol.item if symbol in scope else dict(self.network.data)[symbol]
            copies[symbol] = put_array(
                places, Items(Equation(symbol, expr), scope), self._style(symbol, Role.DATA), where
            )
            scope.setdefault(symbol, copies[symbol])
        return copies

    def put_gradients(self, scope: Scope) -> Placed:
        """Each parameter's. The scope says where N is, and gains the arrays."""
        style = narrow(Role.GRADIENT, strong=True)
        for band in self.bands:
            for tensor, equation in zip(band.weights, band.gradients, strict=True):
                items = Items(equation, {**scope, **self._copies[band]})
                scope[equation.symbol] = put_array(self.places[View(GRADIENT, tensor)], items, style)
        gradients: Placed = {}
        for member, (tensor, place) in self._members.items():
            grid = scope[tensor.as_a(Kind.GRADIENT)]
            assert isinstance(grid, Grid)
            gradients[of(Kind.GRADIENT, member)] = grid.cells.flat[place]
        return gradients

    def by_name(self, scope: Scope) -> Placed:
        """The cells of each item here, also under its name in a dense network's plain equations."""
        own = {*dict(self._equations), *self._members}
        placed = {
            symbol: cells for symbol, cells in scope.items() if symbol in own and isinstance(cells, Cells)
        }
        data = {symbol: operands(expr, "packed") for symbol, expr in self.network.data}
        for tensor, grid in scope.items():
            if isinstance(tensor, Tensor) and isinstance(grid, Grid):
                names = [each for each in data.get(tensor, members_of(tensor)) if isinstance(each, Sym)]
                placed.update(zip(names, grid.cells.flat, strict=False))
                placed |= {
                    item_symbol(tensor, at): cells
                    for at, cells in np.ndenumerate(grid.cells)
                    if cells is not None
                }
        return placed


def grid_of(
    tensor: Tensor, members: Sequence[Sym], scope: Mapping[Sym, Expr], *, is_airy: bool = False
) -> Grid:
    cells = [scope[member] for member in members]
    return Grid.of([each for each in cells if isinstance(each, Reference)], tensor.shape, is_airy=is_airy)


def alias(equation: Equation, scope: Scope) -> Expr:
    symbol, expr = equation
    if isinstance(symbol, Tensor):
        return grid_of(symbol, symbols(expr), scope)
    ((_, cell),) = Items(equation, scope)
    return cell


def _row_equations(recipe: LayeredRecipe, *, weighted: bool, close_up: bool) -> list[Equation]:
    """From the first layer to the last δ, with a column for each actual value and for a row's weight."""
    model, backward = recipe.model, dict(recipe.backward)
    given = [] if model.next_words else list(model.targets)
    errors = dict(recipe.residuals)
    if weighted and model.next_words:
        counted = Sentences(model).counted
        errors[counted] = packed(word * COUNTED for word in operands(errors[counted], "packed"))
    elif weighted:  # a row that is not counted passes nothing back
        seed = model.network.output.as_a(Kind.DELTA)
        backward[seed] = packed(member * COUNTED for member in operands(backward[seed], "packed"))
    unwanted = [] if close_up else recipe.passing_deltas
    return [
        *(equation for stage in model.network.stages for equation in stage.equations),
        *model.head,
        *(Equation(symbol, symbol) for symbol in given),
        *([Equation(COUNTED, ROW)] if weighted else []),
        *map(Equation._make, errors.items()),
        *fused([*recipe.logarithms, recipe.row_loss], () if close_up else dict(recipe.logarithms)),
        *fused(map(Equation._make, backward.items()), unwanted),
    ]
