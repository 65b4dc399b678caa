"""A function with no table. It is a problem without rows, whose objective is the function itself."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from gdsheet.algebra.axes import of
from gdsheet.algebra.expression import ZERO, Equation, Expr, Kind, Sym, substitute, symbols
from gdsheet.algebra.program import Program
from gdsheet.methods.losses import Loss
from gdsheet.program.dataset import Dataset
from gdsheet.program.links import Link
from gdsheet.program.measures import Measure
from gdsheet.program.model import Model
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import ROW_LOSS, Recipe
from gdsheet.program.scaling import Scaling
from gdsheet.program.step import slopes
from gdsheet.settings import Settings

# The function at the points of a grid, to draw it.
HEIGHT = Sym(Kind.ROW_MEASURE, "height")


def on_grid(parameter: Sym) -> Sym:
    """A variable as a column of evenly spaced values."""
    return of(Kind.DATA, parameter)


class FunctionProblem(Problem, frozen=True, dict=True):
    """Its table and its model are empty."""

    function: Expr = ZERO

    @classmethod
    def of(cls, function: Expr, settings: Settings, start: Mapping[Sym, float]) -> "FunctionProblem":
        table, model = Dataset("", (), (), {}, {}, {}, np.arange(0), training=0, usable=0), Model(())
        loss = Loss("function", averaged=False)
        return cls(settings, table, (), model, Scaling(model), loss, start, function=function)

    @property
    def parameters(self) -> list[Sym]:
        return sorted(symbols(self.function), key=lambda parameter: (len(parameter.name), parameter.name))

    @cached_property
    def recipe(self) -> Recipe:
        terms = [Equation(of(Kind.TERM, parameter), ZERO) for parameter in self.free]
        return Recipe(
            self.model, Link(), [], Equation(ROW_LOSS, ZERO), [], terms, {}, self.function, 0, self.free
        )

    @cached_property
    def program(self) -> Program:
        height = substitute(self.function, {parameter: on_grid(parameter) for parameter in self.free})
        originals = [Equation(of(Kind.ORIGINAL, parameter), parameter) for parameter in self.parameters]
        return Program([*slopes(self.recipe), *originals, Equation(HEIGHT, height)])

    @property
    def steps_per_epoch(self) -> int:
        return 1

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return ()

    @property
    def measures(self) -> tuple[Measure, ...]:
        return ()

    def design_for(self, model: Model) -> None:
        return None

    @property
    def is_network(self) -> bool:
        return False

    @property
    def is_curve(self) -> bool:
        return False
