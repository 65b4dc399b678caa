"""A run, with what every section needs to tell it: words, notation and cell addresses."""

from functools import cached_property

import numpy as np
from markupsafe import Markup

from gdsheet.algebra.expression import Expr, Kind, Sym
from gdsheet.algebra.numerals import numeral
from gdsheet.algebra.program import Values
from gdsheet.algebra.to_numpy import Indices
from gdsheet.descent.engine import batches
from gdsheet.descent.run import Run
from gdsheet.locales import catalogue
from gdsheet.page.abbreviation import abbreviations
from gdsheet.page.blocks import Glossary, Line
from gdsheet.page.notation import Notation
from gdsheet.page.prose import Prose
from gdsheet.page.trials import Trials
from gdsheet.report.addresses import Addresses

# How much is written out before the page leaves the rest to the workbook.
SHOWN_ROWS = 10
SHOWN_PARAMETERS = 4
SHOWN_COLUMNS = 8
SHOWN_EQUATIONS = 24


def gradient_of(parameter: Sym) -> Sym:
    return Sym(Kind.GRADIENT, parameter.name)


class Page:
    def __init__(self, run: Run, addresses: Addresses | None = None) -> None:
        self.run = run
        self.problem = run.problem
        self.addresses = addresses
        self.catalogue = catalogue(run.problem.settings.lang)
        self.say = Prose(self.catalogue)
        self.math = Notation.of(run.problem)

    @cached_property
    def trials(self) -> Trials:
        return Trials(self.run)

    @cached_property
    def first_rows(self) -> Indices:
        return next(batches(self.problem))

    @cached_property
    def first_step(self) -> Values:
        """Every quantity of the recipe at step 0."""
        return self.problem.work_out(self.problem.start_point, self.first_rows)

    @cached_property
    def pair(self) -> list[int]:
        """The places of the parameters that the path is drawn over."""
        return [self.problem.free.index(parameter) for parameter in self.run.pair]

    @cached_property
    def examples(self) -> list[int]:
        """Two parameters to work through: in a large model, an early and a late one that travel far."""
        if len(self.problem.free) <= SHOWN_PARAMETERS:
            return list(range(len(self.problem.free)))[:2]
        with np.errstate(all="ignore"):
            travel = np.nan_to_num(np.abs(self.run.path[-1] - self.run.path[0]))
        half = len(travel) // 2
        return [int(travel[:half].argmax()), half + int(travel[half:].argmax())]

    @cached_property
    def glossary(self) -> Glossary:
        return Glossary([(self.math(column), column.name) for column in abbreviations(self.problem)])

    def valued(self, symbol: Sym, value: float) -> Markup:
        """a = 2, kept on one line."""
        return Markup('<span class="unbroken">{} = {}</span>').format(self.math(symbol), numeral(value))

    def cell(self, symbol: Sym, step: int = 0, row: int | None = None) -> str:
        return (self.addresses and self.addresses.address(symbol, step, row)) or ""

    def line(
        self, left: Expr | None, *sides: Expr, remark: str = "", cell: str = "", sign: str = "="
    ) -> Line:
        """left = side = side…, without any side that only repeats the one before."""
        first, *rest = dict.fromkeys(sides)
        right = [self.math.displayed(first, sign), *(self.math.displayed(side, "=") for side in rest)]
        return Line(
            self.math.displayed(left) if left else Markup(), Markup("<wbr>").join(right), remark, cell
        )
