"""What every sheet needs: the run, the words, the plan and the input cells."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gdsheet.algebra.expression import Expr, Kind, Sym
from gdsheet.descent.run import Run
from gdsheet.locales import catalogue
from gdsheet.methods.optimizers import RATE
from gdsheet.report.wording import title_of
from gdsheet.workbook.columns import Words
from gdsheet.workbook.grid import Book
from gdsheet.workbook.plan import Plan

Point = Mapping[Sym, Expr]  # a cell for each free parameter


class Draft:
    def __init__(self, run: Run) -> None:
        problem = run.problem
        self.run = run
        self.problem = problem
        self.say = catalogue(problem.settings.lang)
        self.words = Words(problem, self.say)
        self.plan = Plan(problem)
        self.recipe = self.plan.recipe
        self.book = book = Book(title_of(problem, self.say), self.say("language.font"))

        self.shown_step = book.name("shown_step", _telling_step(run))
        self.rate = book.name("learning_rate", run.rate)
        self.starts = {p: book.name(f"start_{p.name}", problem.start[p]) for p in problem.parameters}
        self.constants = {
            symbol: value
            for each in (run, *run.contenders)
            for symbol, value in each.optimizer.constants.items()
        }
        # What any formula may use. The Data sheet adds N and the scaling's statistics.
        self.scope: dict[Sym, Any] = {
            RATE: self.rate,
            **{symbol: book.name(symbol.owner, value) for symbol, value in self.constants.items()},
            **{p: start for p, start in self.starts.items() if p not in problem.free},
        }

    @cached_property
    def pair(self) -> Sequence[Sym]:
        """The parameters that the path and the surface show: in a network, the last layer's busiest."""
        problem = self.problem
        if not problem.is_network:
            return problem.free[:2]
        moved = dict(
            zip(problem.free, abs(self.run.path[min(50, self.run.steps)] - self.run.path[0]), strict=True)
        )
        ranked = sorted(problem.free, key=lambda p: (-problem.model.layer_of[p], -moved[p]))
        return [parameter for parameter in problem.free if parameter in ranked[:2]]


def _telling_step(run: Run) -> int:
    """The step to open on: for a network the start; else the first whose fit lies among the data."""
    if run.problem.is_network:
        return 0
    near = np.flatnonzero(run.losses[1:] <= run.judge.baseline_losses[0])
    return int(near[0]) + 1 if len(near) and not run.problem.loss.link else 1


def of(kind: Kind, parameter: Sym) -> Sym:
    """A parameter's gradient, term, update or next value."""
    return Sym(kind, parameter.name)
