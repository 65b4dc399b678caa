"""Ratings that can be typed over on Start. Its grid shows those on Data, and the steps read the grid."""

import numpy as np

from gdsheet.algebra.arrays import Tensor
from gdsheet.algebra.expression import Equation, Expr
from gdsheet.algebra.logic import equal
from gdsheet.data.defined_names import RATINGS
from gdsheet.workbook import formulas as f
from gdsheet.workbook.arrays.coding import Coding
from gdsheet.workbook.cells import Call, Cells
from gdsheet.workbook.layout import area
from gdsheet.workbook.setup import Setup


class Overlay:
    """`pairs` is the prediction for each pair of labels in the grid, and `numbers` their two columns."""

    def __init__(
        self, setup: Setup, coding: Coding, pairs: Equation, numbers: list[Cells], rated: Cells
    ) -> None:
        self.pairs, self.coding, self._numbers, self._rated = pairs, coding, numbers, rated
        assert isinstance(pairs.symbol, Tensor)
        people, things = pairs.symbol.axes
        listing = setup.table("ratings", people.size)
        lines = listing.count("", np.arange(1, people.size + 1))
        (first, second), columns = (each.whole for each in numbers), []
        for number, label in enumerate(things.labels, 1):
            there = (first.value == lines.value[:, None]) & (second.value == number)
            counts = there.sum(axis=1)
            means = (there @ rated.value) / np.maximum(counts, 1)
            # A pair that is rated twice shows the mean.
            template = 'IF(COUNTIFS({0},{1},{2},{3})=0,"",AVERAGEIFS({4},{0},{1},{2},{3}))'
            value = np.where(counts > 0, means.astype(object), "")
            formula = f.formula(template, first, lines, second, number, rated.whole, value=value)
            columns.append(listing.add(label, formula))
        self.on_data = np.array([[cells.at(line) for cells in columns] for line in range(people.size)])
        self._on_data = area(listing.columns[1], listing.columns[-1]).fixed
        self.typed = setup.book.name(RATINGS, 0.0)

    @property
    def used(self) -> Expr:
        """Each row's own rating, unless its cell of the grid was typed over."""
        template = "IFERROR(IF(INDEX({0},{2},{3})=INDEX({1},{2},{3}),{4},INDEX({0},{2},{3})),{4})"
        return f.formula(
            template, self.typed, self._on_data, *self._numbers, self._rated, value=self._rated.value
        )

    @property
    def is_whole(self) -> Expr:
        """Whether the grid has a number just where Data has one."""
        template = 'SUMPRODUCT(1*(({0}="")<>({1}="")))+ABS(COUNT({0})-COUNT({1}))'
        return equal(Call(template, (self.typed, self._on_data), lambda *_: 0.0, is_matrix=True), 0)
