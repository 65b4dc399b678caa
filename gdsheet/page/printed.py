"""A problem's program in the parts that the playground runs: a step, the loss, the verdict and the fit."""

from collections.abc import Iterable, Sequence

from gdsheet.algebra.axes import with_sums
from gdsheet.algebra.expression import Equation, Expr, Kind, Sym, size
from gdsheet.algebra.program import Program
from gdsheet.descent.landscape import Landscape
from gdsheet.methods.optimizers import CLOCK, GRADIENT, OPTIMIZERS, Optimizer
from gdsheet.page.script import Json, Script
from gdsheet.program.figures import Series
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import LOSS, ROW_LOSS
from gdsheet.program.step import unpacked
from gdsheet.program.verdict import CASE

SHORT_FORMULA = 16  # nodes; a longer one would not fit in a table's cell


def optimizer_rules(script: Script, optimizer: Optimizer) -> dict[str, Json]:
    carries = [CLOCK, *optimizer.carries()]
    return {
        "constants": script.given(optimizer.constants),
        "carried": script.slots(symbol for symbol, _, _ in carries),
        "opening": script.equations(Equation(symbol, first) for symbol, first, _ in carries),
        "update": script.equations(optimizer.rules()),
        "closing": script.equations(Equation(symbol, later) for symbol, _, later in carries),
    }


class Printed:
    """One variant of the problem. Its parts expect the parameters as an array, and the rows' columns."""

    def __init__(self, script: Script, landscape: Landscape) -> None:
        self.script, self.landscape = script, landscape
        self.problem: Problem = landscape.problem
        self._fixed = {*self.problem.constants, *self.problem.columns}

    def parts(self, series: Sequence[Series]) -> dict[str, Json]:
        script, problem, recipe = self.script, self.problem, self.problem.recipe
        prediction = problem.model.predictions[0]
        row = [
            Equation(prediction, problem.program[prediction]),
            recipe.residuals[0],
            Equation(ROW_LOSS, ROW_LOSS),
        ]
        totals = [
            self._blanks(Equation(s, with_sums(e, lambda body: body))) for s, e in recipe.totals.items()
        ]
        return {
            "constants": script.given(problem.constants | self.landscape.given),
            "columns": script.slots(problem.columns),
            "scale": script.equations(column.equation for column in problem.scaling.columns),
            "unpack": script.equations(unpacked(problem.free)),
            "loss": self._needed([LOSS]),
            "slopes": self._needed([LOSS, GRADIENT, recipe.residuals[0].symbol]),
            "verdicts": {name: self._verdict(optimizer) for name, optimizer in OPTIMIZERS.items()},
            "series": [self._series(each, number) for number, each in enumerate(series)],
            "worked": {
                "row": list(map(self._blanks, row)),
                "terms": list(map(self._blanks, recipe.terms)),
                "totals": totals,
            },
        }

    def _needed(self, wanted: Iterable[Sym], program: Program | None = None) -> list[int]:
        return self.script.equations((program or self.problem.program).needed(wanted, self._fixed))

    def _blanks(self, equation: Equation) -> Json:
        symbol, expr = equation
        return [self.script.slot(symbol), self.script.blanks(expr) if size(expr) <= SHORT_FORMULA else ""]

    def _verdict(self, optimizer: Optimizer) -> Json:
        verdict, program = self.landscape.verdict(optimizer)
        numerals = {
            name: [
                Equation(Sym(Kind.MEASURE, f"quoted_{field}", name), part)
                for field, part in numeral._asdict().items()
            ]
            for name, numeral in verdict.numerals.items()
        }
        parts = [equation for each in numerals.values() for equation in each]
        return {
            "equations": self._needed([CASE, *dict(parts)], Program(parts, program)),
            "keys": verdict.keys,
            "numerals": {name: self.script.slots(dict(each)) for name, each in numerals.items()},
        }

    def _series(self, series: Series, number: int) -> Json:
        """Its coordinates, from raw columns."""
        exprs: dict[str, Expr | None] = {
            "x": series.x,
            "y": series.y,
            "base": series.base,
            "where": series.where,
        }
        parts = {
            key: Equation(Sym(Kind.ROW_MEASURE, key, str(number)), expr)
            for key, expr in exprs.items()
            if expr
        }
        wanted = [symbol for symbol, _ in parts.values()]
        equations = Program(parts.values(), self.problem.program).needed(wanted, self.problem.constants)
        return {
            "equations": self.script.equations(equations),
            **dict(zip(parts, self.script.slots(wanted), strict=True)),
        }
