"""What every sheet starts from: the run, the words, the plan, the input cells and the Workings sheet."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gdsheet.algebra.axes import member
from gdsheet.descent.plan import Plan
from gdsheet.descent.run import Run
from gdsheet.locales import catalogue
from gdsheet.methods.optimizers import RATE, START
from gdsheet.program.course import LAST_STEP
from gdsheet.program.measures import CONSTANT_LOSS
from gdsheet.report.wording import title_of
from gdsheet.workbook.cells import Scope
from gdsheet.workbook.layout import Listing, Stack
from gdsheet.workbook.objective import Objective
from gdsheet.workbook.words import Words
from gdsheet.workbook.xlsx.book import Book, Sheet

_WORKING_TABS = ("exact", "epochs", "testing", "passes", "workings")


class Setup:
    def __init__(self, run: Run, tabs: Sequence[str]) -> None:
        self.run = run
        self.problem = problem = run.problem
        self.recipe = problem.recipe
        self.plan = Plan(problem)
        self.say = say = catalogue(problem.settings.lang)
        self.words = Words(problem, say)
        self.book = book = Book(title_of(problem, say), say("language.font"))
        self.tabs = {
            key: book.sheet(say(f"tab.{key}.name"), handout=key not in _WORKING_TABS) for key in tabs
        }
        self.workings = book.workings = Stack(self.tabs["workings"])
        self.workings.title(say("workings.title"), say("workings.explanation"))
        self.objective = Objective(self.words, self.workings)

        self.shown_step = book.name("shown_step", _telling_step(run))
        self.rate = book.name("learning_rate", run.rate)
        self.starts = {p: book.name(f"start_{p.name}", problem.start[p]) for p in problem.parameters}
        self.last_step = book.name("last_step", run.steps)
        values = {s: v for each in (run, *run.contenders) for s, v in each.optimizer.constants.items()}
        self.constants = {s: book.name(s.owner, value) for s, value in (problem.dials | values).items()}
        # What any formula may use. The readings add N and the scaling's statistics.
        self.scope: Scope = {RATE: self.rate, LAST_STEP: self.last_step, **self.constants}
        self.scope |= {member(START, p) if p in problem.free else p: name for p, name in self.starts.items()}

    def tab(self, key: str, number: int = 0) -> Sheet:
        """The main descent's sheet is number 0. A contender's is made when it is asked for."""
        return self.book.sheet(f"{self.tabs[key].name} {number}", handout=False) if number else self.tabs[key]

    @cached_property
    def passes(self) -> Stack:
        stack = Stack(self.tabs["passes"])
        stack.title(self.say("passes.title"), self.say("passes.explanation"))
        return stack

    def table(self, key: str, shape: int | tuple[int, int]) -> Listing:
        """A new table on Workings."""
        self.workings.caption(self.say(f"workings.{key}"))
        return self.workings.listing(shape)


def _telling_step(run: Run) -> int:
    """The step to open on: the first whose fit lies among the data; for a network or a function, 0."""
    if run.problem.is_network or not run.problem.rows:
        return 0
    if run.outcome.reason == "overfits":
        return run.best_step or 0
    if run.problem.recipe.penalised and run.path[0].any():
        return 0  # to show what the penalty shrinks
    near = np.flatnonzero(run.losses[1:] <= run.values[CONSTANT_LOSS])
    return int(near[0]) + 1 if len(near) and not run.problem.loss.link else 1
