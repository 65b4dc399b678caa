"""A shelf of matrices to the right of Start's panel."""

from collections.abc import Hashable, Sequence

from gdsheet.algebra.arrays import Tensor
from gdsheet.algebra.expression import Equation, Expr
from gdsheet.workbook.arrays.captions import shade
from gdsheet.workbook.arrays.grid import Grid
from gdsheet.workbook.arrays.items import Items, put_array
from gdsheet.workbook.arrays.shelves import Grain, Matrix, Shelf, Standing
from gdsheet.workbook.cells import Area
from gdsheet.workbook.layout import area
from gdsheet.workbook.sheets.panel import Panel
from gdsheet.workbook.styles import LABEL, Style

_LABEL_WIDTH = 11.0


class Gallery:
    """It starts level with the panel's next line, and `close` brings the panel down to its foot."""

    def __init__(self, panel: Panel, matrices: Sequence[Matrix], width: float, *, labelled: bool) -> None:
        self.panel, self.sheet = panel, panel.stack.sheet
        self.stack = stack = panel.gallery()
        shelf = Shelf(matrices, Grain(width, 1))
        if labelled:
            self.sheet.widths[stack.left] = _LABEL_WIDTH
        self.standing = Standing(self.sheet, shelf, stack.rows(shelf.height)[None], stack.left + labelled)
        stack.right = self.standing.left + shelf.width - 1

    def area(self, key: Hashable) -> Area:
        places = self.standing.places(key)
        return area(places[0], places[-1])

    def put_labels(self, labels: Sequence[Expr | str]) -> None:
        for line, label in enumerate(labels):
            self.standing.beside(line).put(label, LABEL.but(size=9))

    def show(self, key: Hashable, tensor: Tensor, grid: Expr, style: Style) -> Grid:
        """An array that is worked out elsewhere, shaded."""
        shown = put_array(
            self.standing.places(key), Items(Equation(tensor, tensor.item), {tensor: grid}), style
        )
        shade(self.sheet, self.area(key), tensor, grid)
        return shown

    def close(self) -> None:
        self.panel.stack.rows(max(0, self.stack.bottom - 1 - self.panel.stack.bottom))
