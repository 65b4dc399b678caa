"""The descent that the playground and the experiments repeat: the run's own, unless that is too large."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from gdsheet.descent.engine import Engine
from gdsheet.descent.landscape import Landscape
from gdsheet.descent.run import Run
from gdsheet.program.problem import Problem

MOST_NUMBERS = 30_000  # of the table, and again of the mini-batches' order
FEWEST_ROWS = 300
MOST_STEPS = 5_000
ENOUGH_STEPS = 200  # to watch a model learn; rows are given up before these are
BROWSER_WORK = 30_000_000  # equations worked out for one move of the slider
TRIAL_WORK = 50_000  # numpy calls for one experiment


def size_of(problem: Problem) -> int:
    """Roughly what one row costs."""
    return len(problem.free) + len(problem.recipe.row)


def scale_of(problem: Problem) -> str:
    return "standard" if problem.scaling.columns else "none"


def total_of(problem: Problem) -> str:
    return "mean" if problem.loss.averaged else "sum"


class Trials:
    def __init__(self, run: Run) -> None:
        self.run = run
        whole = run.problem
        kept = max(FEWEST_ROWS, MOST_NUMBERS // len(whole.original.inputs + whole.original.targets))
        if not whole.batched:
            bearable = BROWSER_WORK // (size_of(whole) * min(run.steps, ENOUGH_STEPS))
            kept = min(kept, max(FEWEST_ROWS, bearable))
        self.sampled = max(whole.rows, len(whole.dataset) - whole.rows) > kept
        self.landscape = Landscape(_sampled(whole, kept)) if self.sampled else run.landscape
        self.problem = problem = self.landscape.problem
        affordable = BROWSER_WORK // (problem.batch_size * size_of(problem))
        if problem.batched:
            affordable = min(affordable, MOST_NUMBERS // problem.batch_size)
        self.steps = min(run.steps, MOST_STEPS, max(10, affordable))
        self.trial_steps = min(self.steps, TRIAL_WORK // size_of(problem))

    @cached_property
    def rate(self) -> float:
        return self.rate_for(self.run)

    def rate_for(self, run: Run) -> float:
        """A run's rate, or the one that does on the sample what it does on the whole table."""
        if not self.sampled or run.optimizer.stability is None:
            return run.rate
        ratio = 1 if self.problem.loss.averaged else run.problem.batch_size / self.problem.batch_size
        if run.stable_rate and (limit := self.landscape.stable_rate(run.optimizer)):
            ratio = limit / run.stable_rate
        return float(f"{run.rate * ratio:.2g}")

    @cached_property
    def other_scale(self) -> Landscape | None:
        """The same problem with scaling switched over, if its lowest point can be drawn."""
        problem = self.problem
        if self.landscape.exact is None or problem.scaling.units:
            return None
        other = problem.unscaled() if problem.scaling.columns else problem.standardised()
        if bool(other.scaling.columns) == bool(problem.scaling.columns):
            return None
        landscape = Landscape(other)
        return (
            landscape if landscape.exact is not None and np.isfinite(landscape.problem.first_loss) else None
        )

    @cached_property
    def variants(self) -> dict[str, dict[str, Landscape]]:
        """The problems that the playground's switches lead to: by scaling, and by how the rows add up."""
        variants = {}
        for landscape in filter(None, (self.landscape, self.other_scale)):
            problem = landscape.problem
            switched = replace(problem, loss=replace(problem.loss, averaged=not problem.loss.averaged))
            variants[scale_of(problem)] = {
                total_of(problem): landscape,
                total_of(switched): Landscape(switched),
            }
        return variants

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self.problem, self.run.optimizer)

    def trial(self, rate: float, landscape: Landscape | None = None, steps: int | None = None) -> Run:
        """A short descent at another rate, and with `landscape` on another problem."""
        steps = steps or self.trial_steps
        if landscape is None and not self.sampled and (rate, steps) == (self.run.rate, self.run.steps):
            return self.run
        landscape = landscape or self.landscape
        engine = (
            self._engine if landscape is self.landscape else Engine(landscape.problem, self.run.optimizer)
        )
        return Run(landscape, self.run.optimizer, rate, engine.start(rate, steps).until(steps))

    def repeats(self, run: Run) -> bool:
        """Whether a trial ends the same wherever it is run. In a chaotic one, rounding decides the end."""
        end, problem = run.final_loss, run.problem
        is_linear = problem.is_least_squares and run.optimizer.stability is not None
        if is_linear or np.all(run.epoch_losses[1:] <= run.epoch_losses[:-1]):
            return not end < 1e-16 * problem.first_loss
        nudged = self.trial(run.rate * (1 + 1e-13), run.landscape, run.steps).final_loss
        return bool(np.isclose(nudged, end, rtol=1e-7, atol=0, equal_nan=True))


def _sampled(problem: Problem, count: int) -> Problem:
    dataset = problem.dataset
    random = np.random.RandomState(problem.settings.seed)
    training = np.sort(random.permutation(problem.rows)[:count])
    rows = np.append(training, np.sort(random.permutation(np.arange(problem.rows, len(dataset)))[:count]))
    sample = replace(
        dataset,
        numbers={name: values[rows] for name, values in dataset.numbers.items()},
        labels={name: values[rows] for name, values in dataset.labels.items()},
        lines=dataset.lines[rows],
        training=len(training),
    )
    return replace(problem, dataset=sample)
