"""The descent that the playground and the experiments repeat: the run's own, unless that is too large."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from gdsheet.algebra.arrays import Tensor
from gdsheet.algebra.axes import ROW, axis_of
from gdsheet.descent.engine import Engine
from gdsheet.descent.optimum.landscape import Landscape
from gdsheet.descent.run import Run
from gdsheet.methods.optimizers import OPTIMIZERS, PARAMETERS, Optimizer
from gdsheet.page.scripts.script import Json
from gdsheet.program.problem import Problem

MOST_NUMBERS = 30_000  # of the table, and again of the mini-batches' order
FEWEST_ROWS = 300
MOST_STEPS = 5_000
ENOUGH_STEPS = 200  # to watch a model learn; rows are given up before these are
BROWSER_WORK = 30_000_000  # equations worked out for one move of the slider
TRIAL_WORK = 50_000  # numpy calls for one experiment


def size_of(problem: Problem) -> int:
    """Roughly what one row costs."""
    items = sum(
        math.prod(s.shape) for s, _ in problem.recipe.row if isinstance(s, Tensor) and axis_of(s) == ROW
    )
    return _calls(problem) + 4 * items


def _calls(problem: Problem) -> int:
    return len(problem.free) + len(problem.recipe.row)


def scale_of(problem: Problem) -> str:
    return "standard" if problem.scaling.columns else "none"


def total_of(problem: Problem) -> str:
    return "mean" if problem.loss.averaged else "sum"


def penalty_of(problem: Problem) -> str:
    return f"{problem.settings.l2:.12g}" if problem.recipe.penalised else ""


def variant_of(problem: Problem) -> str:
    """The penalty's strength if there is one, or else how the rows add up."""
    return penalty_of(problem) or total_of(problem)


def _variations(problem: Problem) -> list[Problem]:
    """Only a few strengths are offered, since each has a lowest point of its own to be found."""
    if not problem.rows or (problem.settings.is_layered and not problem.recipe.penalised):
        return [problem]
    if not problem.recipe.penalised:
        return [problem, replace(problem, loss=replace(problem.loss, averaged=not problem.loss.averaged))]
    own = float(penalty_of(problem))
    asked = (thing.options["l2"] for thing in problem.settings.things_to_try if "l2" in thing.options)
    others = {0.0, *asked, *(float(f"{(own or 0.01) * times:.12g}") for times in (0.1, 1, 10))} - {own}
    problems = [problem, *(replace(problem, settings=replace(problem.settings, l2=each)) for each in others)]
    return sorted(problems, key=lambda each: each.settings.l2 or 0)


class Trials:
    def __init__(self, run: Run) -> None:
        self.run = run
        whole = run.problem
        kept = max(FEWEST_ROWS, MOST_NUMBERS // max(1, len(whole.original.inputs + whole.original.targets)))
        if not whole.batched:
            bearable = BROWSER_WORK // (size_of(whole) * min(run.steps, ENOUGH_STEPS))
            kept = min(kept, max(FEWEST_ROWS, bearable))
        self.sampled = max(whole.rows, len(whole.dataset) - whole.rows) > kept
        self.landscape = Landscape(_sampled(whole, kept)) if self.sampled else run.landscape
        self.problem = problem = self.landscape.problem
        affordable = BROWSER_WORK // (max(1, problem.batch_size) * size_of(problem))
        if problem.batched:
            affordable = min(affordable, MOST_NUMBERS // problem.batch_size)
        self.steps = min(run.steps, MOST_STEPS, max(10, affordable))
        self.trial_steps = min(self.steps, TRIAL_WORK // _calls(problem))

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
        # A penalty on weights in other units would be another problem.
        if (
            self.landscape.exact is None
            or not problem.design
            or problem.scaling.units
            or problem.recipe.penalised
        ):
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
        """The problems that the playground's switches lead to: by scaling, and then see `variant_of`."""
        return {
            scale_of(each.problem): {
                variant_of(problem): each if problem is each.problem else Landscape(problem)
                for problem in _variations(each.problem)
            }
            for each in filter(None, (self.landscape, self.other_scale))
        }

    @cached_property
    def optimizers(self) -> dict[str, Mapping[str, Optimizer]]:
        """With the schedule on and off, if there is one."""
        steady = {
            name: each.tuned(self.problem.settings.constants, None) for name, each in OPTIMIZERS.items()
        }
        return {"on": self.run.optimizers, "off": steady} if self.run.optimizer.schedule else {"off": steady}

    @property
    def all_optimizers(self) -> list[Optimizer]:
        return [each for optimizers in self.optimizers.values() for each in optimizers.values()]

    def by_optimizer(self, describe: Callable[[Optimizer], Json]) -> Json:
        """The browser picks one with `ofOptimizer`."""
        return {
            schedule: {name: describe(each) for name, each in optimizers.items()}
            for schedule, optimizers in self.optimizers.items()
        }

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self.problem, self.run.optimizer)

    def _engine_for(self, landscape: Landscape, optimizer: Optimizer) -> Engine:
        is_own = landscape is self.landscape and optimizer is self.run.optimizer
        return self._engine if is_own else Engine(landscape.problem, optimizer)

    def trial(self, rate: float, landscape: Landscape | None = None, steps: int | None = None) -> Run:
        """A short descent at another rate, and with `landscape` on another problem."""
        steps = steps or self.trial_steps
        landscape = landscape or self.landscape
        if landscape is self.run.landscape and (rate, steps) == (self.run.rate, self.run.steps):
            return self.run
        engine = self._engine_for(landscape, self.run.optimizer)
        return Run(landscape, self.run.optimizer, rate, engine.start(rate, steps).until(steps))

    def repeats(self, run: Run) -> bool:
        """Whether a trial ends the same wherever it is run. In a chaotic one, rounding decides the end."""
        end, problem = run.final_loss, run.problem
        is_linear = problem.is_least_squares and run.optimizer.stability is not None
        if is_linear or np.all(run.epoch_losses[1:] <= run.epoch_losses[:-1]):
            return not abs(end) < 1e-16 * abs(problem.first_loss)
        engine = self._engine_for(run.landscape, run.optimizer)
        path = engine.start(run.rate * (1 + 1e-13), run.steps).until(run.steps)[PARAMETERS]
        nudged = problem.loss_at(path[-1])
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
