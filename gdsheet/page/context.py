"""A run, with what every section needs to tell it: words, notation and cell addresses."""

from copy import copy
from functools import cached_property

import numpy as np
from markupsafe import Markup

from gdsheet.algebra.axes import trail
from gdsheet.algebra.expression import ONE, Expr, Kind, Sym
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
from gdsheet.program.recipe import LOSS, ROW_LOSS
from gdsheet.report.addresses import Addresses

# How much is written out before the page leaves the rest to the workbook.
SHOWN_ROWS = 10
SHOWN_PARAMETERS = 4
SHOWN_COLUMNS = 8
SHOWN_EQUATIONS = 24
_SIDE = Markup('<span class="side">{}</span>')


def shown_rows(count: int) -> int:
    return count if count <= SHOWN_ROWS else SHOWN_ROWS // 2


def gradient_of(parameter: Sym) -> Sym:
    return Sym(Kind.GRADIENT, parameter.name)


class Page:
    def __init__(self, run: Run, addresses: Addresses | None = None) -> None:
        self.run = run
        self.problem = run.problem
        self.has_table = bool(run.problem.rows)
        self.addresses = addresses
        self.catalogue = catalogue(run.problem.settings.lang)
        self.say = Prose(self.catalogue, "" if self.has_table else "bare")
        self.math = Notation.of(run.problem)
        self.trials = Trials(run)
        # A step's cells hold the loss and the gradient of its own rows alone.
        self._cell_less = {Kind.LOSS, Kind.GRADIENT} if run.problem.batched else set()

    @cached_property
    def in_batch(self) -> "Page":
        """For telling of one step. With mini-batches, its loss has a symbol of its own."""
        if not self._cell_less:
            return self
        page = self.written_in(self.math.of_a_batch())
        page._cell_less = set()
        return page

    def written_in(self, notation: Notation) -> "Page":
        page = copy(self)
        page.math = notation
        return page

    @cached_property
    def first_rows(self) -> Indices:
        return next(batches(self.problem)) if self.has_table else np.arange(0)

    @cached_property
    def first_step(self) -> Values:
        """Every quantity of the recipe at step 0."""
        return self.problem.work_out(self.problem.start_point, self.first_rows)

    @cached_property
    def telling_place(self) -> int:
        """Of the first step's opening rows, the one to work through: the fewest of its terms are 0."""
        values, shown = self.first_step, shown_rows(len(self.first_rows))
        if words := [
            values[code][:shown]
            for code in self.problem.dataset.codes
            if self.problem.dataset.sentence_length
        ]:
            return int(np.count_nonzero(words, axis=0).argmax())
        if not self.problem.recipe.terms:
            return int(values[ROW_LOSS][:shown].argmax())
        terms = np.array([(values[term] * values[ONE])[:shown] for term, _ in self.problem.recipe.terms])
        return int(np.count_nonzero(terms, axis=0).argmax())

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

    def is_addressed(self, symbol: Sym) -> bool:
        return symbol.kind not in self._cell_less

    def cell(self, symbol: Sym, step: int = 0, row: int | None = None) -> str:
        if self._cell_less and symbol == LOSS:
            symbol = trail(LOSS)
        if self.addresses is None or not self.is_addressed(symbol):
            return ""
        return self.addresses.address(symbol, step, row) or ""

    def line(
        self, left: Expr | None, *sides: Expr, remark: str = "", cell: str = "", sign: str = "="
    ) -> Line:
        """left = side = side…, without any side that only repeats the one before."""
        first, *rest = dict.fromkeys(sides)
        right = self.math.displayed(first, sign) + Markup().join(
            _SIDE.format(self.math.displayed(side, "=")) for side in rest
        )
        return Line(self.math.displayed(left) if left else Markup(), right, remark, cell)
