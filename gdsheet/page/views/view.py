"""What a view is, and what it may use to describe itself to the browser."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from enum import StrEnum, auto
from typing import ClassVar

from gdsheet.algebra.expression import Equation, Expr, Kind, Sym
from gdsheet.algebra.program import Program
from gdsheet.descent.optimum.landscape import Landscape
from gdsheet.page.blocks import Picture
from gdsheet.page.context import Page
from gdsheet.page.scripts.cells import stretches
from gdsheet.page.scripts.script import Json, Script
from gdsheet.program.problem import Problem


class Place(StrEnum):
    """From the top of the playground down. The first three fit on a laptop's screen with the controls."""

    READINGS = auto()
    VIEWS = auto()
    MOVES = auto()
    DETAILS = auto()


class View(ABC):
    """`module` exports `mount(root, description, store)`, which returns the function that redraws.

    `root` is a copy of the still's <figure>, or an empty <div> if there is no still.
    """

    module: ClassVar[str]
    place = Place.VIEWS
    rank = 0  # the first view of the highest rank stands for the whole run

    def __init__(self, page: Page) -> None:
        self.page = page

    def still(self) -> Picture | None:
        """At the last step, for print and for a reader without JavaScript."""
        return None

    @abstractmethod
    def describe(self, script: Script) -> Json: ...

    def by_variant(self, describe: Callable[[Landscape], Json]) -> Json:
        """For each problem that the switches lead to. The browser picks one with `store.variantOf`."""
        return {
            scale: {total: describe(landscape) for total, landscape in totals.items()}
            for scale, totals in self.page.trials.variants.items()
        }

    def by_scale(self, describe: Callable[[Landscape], Json]) -> Json:
        """The same, for what does not depend on how the rows add up: `store.scaleOf`."""
        variants = self.page.trials.variants
        return {scale: describe(next(iter(totals.values()))) for scale, totals in variants.items()}

    def cells(self, symbol: Sym) -> Json:
        page, trials = self.page, self.page.trials
        if page.addresses is None or trials.sampled or not page.is_addressed(symbol):
            return []
        return stretches(page.addresses, symbol, trials.steps, trials.problem.batch_size)


def quantities(script: Script, problem: Problem, name: str, exprs: Iterable[tuple[str, Expr]]) -> Json:
    """The slots of some expressions over rows, and the equations that fill them from raw columns."""
    parts = {key: Equation(Sym(Kind.ROW_MEASURE, key, name), expr) for key, expr in exprs}
    wanted = [symbol for symbol, _ in parts.values()]
    equations = Program(parts.values(), problem.program).needed(wanted, problem.constants)
    return {
        "equations": script.equations(equations),
        "slots": dict(zip(parts, script.slots(wanted), strict=True)),
    }
