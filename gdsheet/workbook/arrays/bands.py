"""What stands where in one step of a layered model: a band for each layer, with weights above their inputs.

Step 0      loss E …
Layer 1         weights W  b    gradient      next
         h1_1   . . . .    .    . . . . .     . . . . .
                inputs     1    sums U   H    δ
 17             . . . .    1    . . .  . . .  . . .
Layer 2  …
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from msgspec import Struct, field

from gdsheet.algebra.arrays import Tensor
from gdsheet.algebra.expression import ONE, Equation, Kind, Sym, is_op, operands, symbols
from gdsheet.methods.optimizers import NEXT, PARAMETERS
from gdsheet.program.network import Network, Stage
from gdsheet.program.network.footprint import in_a_line
from gdsheet.workbook.arrays.shelves import Matrix, Shelf, shelved
from gdsheet.workbook.arrays.titles import Titles
from gdsheet.workbook.styles import Role
from gdsheet.workbook.words import ROLES

_MAIN_VIEWS = 3  # the weights, their gradient and their next value, which stay in sight
_TALL = 36  # lines


class View(Struct, frozen=True):
    """An array in the shape of some weights, such as their gradient."""

    array: Sym
    weights: Tensor


class Copy(Struct, frozen=True):
    """A layer's inputs, shown again under its weights."""

    layer: int
    symbol: Sym


class Band(Struct, eq=False):
    """A layer that learns, and any after it that do not."""

    stages: list[Stage]
    gradients: list[Equation]
    equations: list[Equation] = field(default_factory=list)  # of a row

    @property
    def weights(self) -> list[Tensor]:
        return [each.tensor for each in self.stages[0].weights]

    @property
    def inputs(self) -> list[Copy]:
        stage = self.stages[0]
        inputs = [Copy(stage.number, tensor) for tensor in stage.inputs or stage.given.tensors]
        has_ones = ONE in symbols(*(expr for _, expr in self.gradients))
        return [*inputs, Copy(stage.number, ONE)] if has_ones else inputs

    def weight_shelves(self, titles: Titles, views: Mapping[Sym, str]) -> Iterator[Shelf]:
        """`views` has the title of each array in the weights' shape. An optimiser's state comes last."""

        def view(array: Sym, group: Sequence[Tensor], *, is_beside: bool = False) -> list[Matrix]:
            title = titles.weights(group) if array == PARAMETERS else views[array]
            return [
                Matrix(
                    View(array, each),
                    title if each is group[0] else None,
                    ROLES[array.kind],
                    # The two matrices at its left have said what the columns are.
                    titles.footprint(each)._replace(headings={})
                    if array == NEXT and is_beside
                    else titles.footprint(each),
                )
                for each in group
            ]

        groups, grain = self._weight_groups(), titles.grain
        main, further = list(views)[:_MAIN_VIEWS], list(views)[_MAIN_VIEWS:]
        units: list[list[Matrix]] = []
        for group in groups:
            together = [matrix for array in main for matrix in view(array, group, is_beside=True)]
            units += (
                [together]
                if Shelf(together, grain).width <= grain.screen
                else [view(array, group) for array in main]
            )
        for matrices in shelved(units, grain):
            keys = {matrix.key for matrix in matrices}
            ended = [group for group in groups if View(main[-1], group[0]) in keys]
            yield Shelf(
                [*matrices, *(m for group in ended for array in further for m in view(array, group))], grain
            )

    def _weight_groups(self) -> list[list[Tensor]]:
        """A dense layer's weights and biases make one matrix."""
        if self.weights and self.weights[0].owner == "weights":
            return [self.weights]
        return [[tensor] for tensor in self.weights]

    def row_shelves(self, titles: Titles, rows: int) -> list[Shelf]:
        """What does not fit across the screen goes underneath, unless that would be even further away."""
        inputs = [
            Matrix(copy, titles.given(copy.symbol, copy.layer), Role.DATA, titles.footprint(copy.symbol))
            if isinstance(copy.symbol, Tensor)
            else Matrix(copy, None, Role.DATA, in_a_line(["1"]))
            for copy in self.inputs
        ]
        groups = [inputs]
        for _, run in groupby(self.equations, key=lambda each: _family(each.symbol)):
            groups.append(
                [
                    Matrix(
                        symbol,
                        None if place else titles.of(Equation(symbol, expr)),
                        titles.role(symbol),
                        titles.footprint(symbol),
                    )
                    for place, (symbol, expr) in enumerate(run)
                ]
            )
        whole = Shelf([matrix for group in groups for matrix in group], titles.grain, rows)
        if whole.height > _TALL:
            return [whole]
        tallest = max(matrix.footprint.height for matrix in whole.matrices)
        return [
            Shelf(matrices, titles.grain, rows, tallest if rows > 1 else 1)
            for matrices in shelved(groups, titles.grain)
        ]


def _family(symbol: Sym) -> Sym | Kind:
    """Plain columns of one kind stand together, as one matrix."""
    return symbol if isinstance(symbol, Tensor) else symbol.kind


def is_alias(equation: Equation) -> bool:
    """An item of an array is that very cell, and residuals that stand side by side are a δ already."""
    symbol, expr = equation
    if isinstance(symbol, Tensor):
        are_columns = is_op(expr, "packed") and all(
            isinstance(each, Sym) for each in operands(expr, "packed")
        )
        return symbol.kind == Kind.DELTA and are_columns
    return is_op(expr, "item")


def bands_of(network: Network, equations: Sequence[Equation], gradients: Sequence[Equation]) -> list[Band]:
    """Each δ stands in the band of its own array, and the head in the last."""
    bands: list[Band] = []
    home: dict[str, Band] = {}
    for stage in network.stages:
        if stage.weights or not bands:
            own = {weights.tensor.as_a(Kind.GRADIENT) for weights in stage.weights}
            bands.append(Band([], [equation for equation in gradients if equation.symbol in own]))
        bands[-1].stages.append(stage)
        home.update((symbol.name, bands[-1]) for symbol, _ in stage.equations)
    for equation in equations:
        if not is_alias(equation):
            name = equation.symbol.name.rstrip("*") if isinstance(equation.symbol, Tensor) else ""
            home.get(name, bands[-1]).equations.append(equation)
    return bands
