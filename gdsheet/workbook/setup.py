"""What every sheet starts from: the run, the words, the plan, the input cells and the Workings sheet."""

import numpy as np

from gdsheet.algebra.axes import member
from gdsheet.descent.plan import Plan
from gdsheet.descent.run import Run
from gdsheet.locales import catalogue
from gdsheet.methods.optimizers import RATE, START
from gdsheet.program.measures import CONSTANT_LOSS
from gdsheet.report.wording import title_of
from gdsheet.workbook.cells import Scope
from gdsheet.workbook.layout import Listing, Stack
from gdsheet.workbook.words import Words
from gdsheet.workbook.xlsx.book import Book

_TABS = ("start", "data", "steps", "descent", "inspect", "surface", "compare", "result")
_WORKING_TABS = ("exact", "epochs", "workings")


class Setup:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.problem = problem = run.problem
        self.recipe = problem.recipe
        self.plan = Plan(problem)
        self.say = say = catalogue(problem.settings.lang)
        self.words = Words(problem, say)
        self.book = book = Book(title_of(problem, say), say("language.font"))
        optional = {"compare": run.contenders, "exact": run.landscape.is_solvable, "epochs": problem.batched}
        self.tabs = {
            key: book.sheet(say(f"tab.{key}.name"), handout=key in _TABS)
            for key in (*_TABS, *_WORKING_TABS)
            if optional.get(key, True)
        }
        self.workings = Stack(self.tabs["workings"])
        self.workings.title(say("workings.title"), say("workings.explanation"))

        self.shown_step = book.name("shown_step", _telling_step(run))
        self.rate = book.name("learning_rate", run.rate)
        self.starts = {p: book.name(f"start_{p.name}", problem.start[p]) for p in problem.parameters}
        self.constants = {
            symbol: book.name(symbol.owner, value)
            for symbol, value in {
                s: v for r in (run, *run.contenders) for s, v in r.optimizer.constants.items()
            }.items()
        }
        # What any formula may use. The readings add N and the scaling's statistics.
        self.scope: Scope = {RATE: self.rate, **self.constants}
        self.scope |= {member(START, p) if p in problem.free else p: name for p, name in self.starts.items()}

    def table(self, key: str, shape: int | tuple[int, int]) -> Listing:
        """A new table on Workings."""
        self.workings.caption(self.say(f"workings.{key}"))
        return self.workings.listing(shape)


def _telling_step(run: Run) -> int:
    """The step to open on: for a network the start; else the first whose fit lies among the data."""
    if run.problem.is_network:
        return 0
    near = np.flatnonzero(run.losses[1:] <= run.values[CONSTANT_LOSS])
    return int(near[0]) + 1 if len(near) and not run.problem.loss.link else 1
