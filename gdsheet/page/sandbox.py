"""The descent that the playground and the experiments repeat: the run's own, unless that is too large."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from gdsheet.descent.engine import Engine
from gdsheet.descent.judge import Judge
from gdsheet.descent.problem import Problem
from gdsheet.descent.run import Run

MOST_NUMBERS = 30_000  # of the table, and again of the mini-batches' order
FEWEST_ROWS = 300
MOST_STEPS = 5_000
ENOUGH_STEPS = 200  # to watch a model learn; rows are given up before these are
BROWSER_WORK = 30_000_000  # equations worked out for one move of the slider
TRIAL_WORK = 40_000  # numpy calls for one experiment


def size_of(problem: Problem) -> int:
    """Roughly what one row costs."""
    return len(problem.free) + len(problem.recipe.row)


class Sandbox:
    def __init__(self, run: Run) -> None:
        self.run = run
        whole = run.problem
        kept = max(FEWEST_ROWS, MOST_NUMBERS // len(whole.original.inputs + whole.original.targets))
        if not whole.batched:
            bearable = BROWSER_WORK // (size_of(whole) * min(run.steps, ENOUGH_STEPS))
            kept = min(kept, max(FEWEST_ROWS, bearable))
        self.sampled = whole.rows > kept
        self.judge = Judge(_sampled(whole, kept)) if self.sampled else run.judge
        self.problem = problem = self.judge.problem
        affordable = BROWSER_WORK // (problem.batch_size * size_of(problem))
        if problem.batched:
            affordable = min(affordable, MOST_NUMBERS // problem.batch_size)
        self.steps = min(run.steps, MOST_STEPS, max(10, affordable))
        self.trial_steps = min(self.steps, TRIAL_WORK // size_of(problem))

    @cached_property
    def rate(self) -> float:
        """The run's rate, or the one that does on the sample what it does on the whole table."""
        run = self.run
        if not self.sampled or run.optimizer.stability is None:
            return run.rate
        ratio = 1 if self.problem.loss.averaged else run.problem.batch_size / self.problem.batch_size
        if run.stable_rate and (limit := self.judge.stable_rate(run.optimizer)):
            ratio = limit / run.stable_rate
        return float(f"{run.rate * ratio:.2g}")

    @cached_property
    def other_scale(self) -> Judge | None:
        """The same problem with scaling switched over, if its lowest point can be drawn."""
        problem = self.problem
        if self.judge.exact is None or problem.scaling.units:
            return None
        other = problem.unscaled() if problem.scaling.columns else problem.standardised()
        if bool(other.scaling.columns) == bool(problem.scaling.columns):
            return None
        judge = Judge(other)
        return judge if judge.exact is not None and np.isfinite(judge.first_loss) else None

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self.problem, self.run.optimizer)

    def trial(self, rate: float, judge: Judge | None = None, steps: int | None = None) -> Run:
        """A short descent at another rate, and with `judge` on another problem."""
        steps = steps or self.trial_steps
        if judge is None and not self.sampled and (rate, steps) == (self.run.rate, self.run.steps):
            return self.run
        engine = Engine(judge.problem, self.run.optimizer) if judge else self._engine
        return Run(judge or self.judge, self.run.optimizer, rate, engine.start(rate, steps).until(steps))


def _sampled(problem: Problem, count: int) -> Problem:
    dataset = problem.dataset
    rows = np.sort(np.random.RandomState(problem.settings.seed).permutation(problem.rows)[:count])
    sample = replace(
        dataset,
        numbers={name: values[rows] for name, values in dataset.numbers.items()},
        labels={name: values[rows] for name, values in dataset.labels.items()},
        lines=dataset.lines[rows],
        training=count,
    )
    return replace(problem, dataset=sample)
