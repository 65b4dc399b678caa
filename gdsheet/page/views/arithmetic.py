"""The current step in numbers: the parameters' moves, the step's rows, and one row in full."""

from collections.abc import Iterable
from itertools import starmap

from gdsheet.algebra.axes import member, with_sums
from gdsheet.algebra.expression import Equation, Expr, Sym, size
from gdsheet.descent.optimum.landscape import Landscape
from gdsheet.methods.optimizers import GRADIENT, PARAMETERS, Optimizer
from gdsheet.page.abbreviation import abbreviations
from gdsheet.page.context import SHOWN_PARAMETERS, SHOWN_ROWS, Page
from gdsheet.page.notation import Notation
from gdsheet.page.scripts.script import Json, Script
from gdsheet.page.sections.statement import factor_first, stated_totals
from gdsheet.page.sections.update import rules_of
from gdsheet.page.views.view import Place, View
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import LOSS, PENALTY, ROW_LOSS

SHORT_FORMULA = 16  # nodes; a longer one would not fit in a table's cell
_OPEN_TERMS = 12


class _Arithmetic(View):
    def __init__(self, page: Page) -> None:
        super().__init__(page.in_batch)
        self._lettered = abbreviations(page.problem)

    def line(self, script: Script, symbol: Sym, expr: Expr, *, formula: bool = True) -> Json:
        """symbol = formula = the formula with numbers = value, and its cell."""
        math = self.page.math
        line = {
            "label": math(symbol) + (f" ({symbol.name})" if symbol in self._lettered else ""),
            "formula": math.running(expr) if formula and expr != symbol else "",
            "slot": script.slot(symbol),
            "blanks": script.blanks(expr),
            "cells": self.cells(symbol),
        }
        return script.once({key: part for key, part in line.items() if part or key == "slot"})


def table_tells_all(problem: Problem) -> bool:
    """Whether the table of rows leaves out no row, no parameter and no working."""
    recipe = problem.recipe
    return (
        len(recipe.forward) == 1
        and bool(problem.design or not recipe.backward)
        and len(problem.free) <= SHOWN_PARAMETERS
        and problem.batch_size <= SHOWN_ROWS
        and not problem.scaling.columns
        and all(size(expr) <= SHORT_FORMULA for _, expr in recipe.row)
    )


class Moves(_Arithmetic):
    """The loss, and for each parameter in view its gradient and its update."""

    module = "moves"
    place = Place.MOVES

    def describe(self, script: Script) -> Json:
        page, free, recipe = self.page, self.page.problem.free, self.page.problem.recipe
        is_small = len(free) <= SHOWN_PARAMETERS
        # A layered model's hundreds of squares are too many to show.
        squares = PENALTY if page.problem.settings.is_layered else recipe.penalty
        rules = [symbol for symbol, _ in rules_of(page.run.optimizer, PARAMETERS)]

        def total(symbol: Sym, expr: Expr) -> Json:
            return {
                "formula": page.math.running(factor_first(expr)) if symbol == LOSS or is_small else "",
                "blanks": script.blanks(with_sums(expr, lambda body: body)),
            }

        def totals(landscape: Landscape) -> Json:
            return script.once(list(starmap(total, stated_totals(landscape.problem.recipe).items())))

        def terms(landscape: Landscape) -> Json:
            terms = landscape.problem.recipe.terms if page.problem.is_network else []
            return [self.line(script, symbol, expr) for symbol, expr in terms]

        return {
            "loss": self.line(script, LOSS, LOSS),
            "penalty": self.line(script, PENALTY, squares, formula=False) if recipe.penalised else None,
            # A schedule's fractions within fractions would be too small to read.
            "timing": [self.line(script, *each, formula=False) for each in page.run.optimizer.timing[1:]],
            "parameters": [self.line(script, parameter, parameter) for parameter in free],
            "symbols": [page.math.printer(parameter) for parameter in free],
            "gradient": self._template(GRADIENT),
            "totals": self.by_variant(totals),
            "terms": self.by_scale(terms),
            "rules": page.trials.by_optimizer(lambda each: self._rules(script, each)),
            "cells": [[self.cells(member(array, p)) for array in (GRADIENT, *rules)] for p in free],
        }

    def _template(self, symbol: Sym) -> str:
        """For no parameter in particular, with {p} where that parameter's MathML goes."""
        return Notation({**self.page.math.names, PARAMETERS: "{p}"})(symbol)

    def _rules(self, script: Script, optimizer: Optimizer) -> Json:
        return [
            {"label": self._template(symbol), "slot": script.slot(symbol), "blanks": script.blanks(expr)}
            for symbol, expr in rules_of(optimizer, PARAMETERS)
        ]


class Rows(_Arithmetic):
    """The step's rows as a table, with the sums that the moves start from."""

    module = "rows"
    place = Place.DETAILS

    def describe(self, script: Script) -> Json:
        def column(key: str, symbol: Sym, expr: Expr) -> Json:
            return {
                "label": self.page.say(f"live.{key}") + " " + self.page.math(symbol),
                "slot": script.slot(symbol),
                "blanks": script.blanks(expr) if size(expr) <= SHORT_FORMULA else "",
            }

        def columns(landscape: Landscape) -> Json:
            problem, outputs = landscape.problem, []
            # Of several outputs, none can stand for the rest: the chosen row's working has them all.
            if len(problem.model.predictions) == 1:
                (prediction,) = problem.model.predictions
                outputs.append(column("prediction", prediction, problem.program[prediction]))
                outputs.append(column("residual", *problem.recipe.residuals[0]))
                if problem.design:
                    outputs += [column("pull", *equation) for equation in problem.recipe.backward]
            return {
                "outputs": outputs,
                "loss": column(
                    "row_loss", ROW_LOSS, problem.recipe.row_loss.expr if _plain(problem) else ROW_LOSS
                ),
                "terms": [column("term", *term) for term in problem.recipe.terms],
            }

        return {"columns": self.by_scale(columns), "most": SHOWN_ROWS}


def _plain(problem: Problem) -> bool:
    return not problem.loss.link and len(problem.model.predictions) == 1


class Working(_Arithmetic):
    """Every equation of the chosen row."""

    module = "working"
    place = Place.DETAILS

    def describe(self, script: Script) -> Json:
        def group(key: str, equations: Iterable[Equation], *, shut: bool = False) -> Json:
            lines = [self.line(script, symbol, expr) for symbol, expr in equations]
            return {"name": key, "title": self.page.say(f"working.{key}"), "lines": lines, "open": not shut}

        def groups(landscape: Landscape) -> Json:
            problem, recipe = landscape.problem, landscape.problem.recipe
            given = (*problem.original.inputs, *problem.original.targets)
            scaled = [column.equation for column in problem.scaling.columns]
            loss = Equation(ROW_LOSS, recipe.written_loss)
            return [
                group("given", (Equation(symbol, symbol) for symbol in given)),
                group("forwards", [*scaled, *recipe.forward, loss]),
                group("backwards", [*recipe.residuals, *recipe.backward]),
                group("terms", recipe.terms, shut=len(recipe.terms) > _OPEN_TERMS),
            ]

        return self.by_scale(groups)
