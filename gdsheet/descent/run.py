"""A finished run."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from gdsheet import limits
from gdsheet.algebra.expression import Kind, Sym
from gdsheet.algebra.to_numpy import Array
from gdsheet.descent.dataset import Indices
from gdsheet.descent.engine import Engine, History, batches
from gdsheet.descent.judge import Judge, Status
from gdsheet.descent.problem import Problem
from gdsheet.descent.recipe import LOSS
from gdsheet.descent.tuning import STEP_COUNTS, candidate_rates, step_count
from gdsheet.errors import InputError
from gdsheet.methods.optimizers import OPTIMIZERS, Optimizer


@dataclass(frozen=True)
class Run:
    """Step 0 is the start, and step k is the state after k updates."""

    judge: Judge
    optimizer: Optimizer
    rate: float
    history: History
    cut_short: bool = False  # by the size that a workbook can bear
    contenders: tuple["Run", ...] = ()

    @property
    def problem(self) -> Problem:
        return self.judge.problem

    @property
    def steps(self) -> int:
        return len(self.history.table) - 1

    @cached_property
    def path(self) -> Array:
        """The free parameters at each step, in the units descended in."""
        return self.history.of(self.problem.free)

    @property
    def gradients(self) -> Array:
        return self.history.of([Sym(Kind.GRADIENT, parameter.name) for parameter in self.problem.free])

    @property
    def losses(self) -> Array:
        """Each step's loss: with mini-batches, that of its batch."""
        return self.history[LOSS]

    @cached_property
    def batches(self) -> list[Indices]:
        return list(islice(batches(self.problem), self.steps + 1))

    @property
    def epoch_steps(self) -> Indices:
        """The steps at which the full loss is taken: the start of each epoch, and the last."""
        return np.append(np.arange(0, self.steps, self.problem.steps_per_epoch), self.steps)

    @cached_property
    def epoch_losses(self) -> Array:
        if not self.problem.batched:
            return self.losses
        chunks = np.array_split(
            self.path[self.epoch_steps], 1 + len(self.epoch_steps) * self.problem.rows // 200_000
        )
        return np.concatenate(
            [self.problem.work_out(chunk.T[..., None])[LOSS] for chunk in chunks if len(chunk)]
        )

    @cached_property
    def status(self) -> Status:
        return self.judge.status(self.path[-1])

    @cached_property
    def final_loss(self) -> float:
        return self.judge.loss_at(self.path[-1])

    @cached_property
    def result(self) -> dict[str, float]:
        """Every parameter after the last step, in original units."""
        return self.problem.named(self.problem.in_original_units(self.path[-1]))

    @cached_property
    def exact(self) -> dict[str, float] | None:
        """The optimum in original units, where it is known."""
        exact = self.judge.exact
        return None if exact is None else self.problem.named(self.problem.in_original_units(exact))

    @property
    def accuracy(self) -> float | None:
        return self.judge.accuracy(self.path[-1])

    @property
    def _test_rows(self) -> slice | None:
        return slice(self.problem.rows, None) if self.problem.settings.test_rows else None

    @property
    def test_accuracy(self) -> float | None:
        return self._test_rows and self.judge.accuracy(self.path[-1], self._test_rows)

    @property
    def test_loss(self) -> float | None:
        return self._test_rows and float(self.problem.work_out(self.path[-1], self._test_rows)[LOSS])

    @property
    def stable_rate(self) -> float | None:
        return self.judge.stable_rate(self.optimizer)


def requested_steps(problem: Problem) -> int | None:
    """The step count that the settings fix, if they do."""
    settings = problem.settings
    steps = settings.epochs * problem.steps_per_epoch if settings.epochs else settings.steps
    if steps and steps > limits.STEPS:
        raise InputError("problem.too_many_steps", steps=steps, limit=limits.STEPS)
    return steps


def descend(problem: Problem, affordable_steps: int = STEP_COUNTS[-1]) -> Run:
    """The run that the settings ask for. `affordable_steps` bounds only a count that gdsheet chooses."""
    settings = problem.settings
    judge = Judge(problem)
    most = min(affordable_steps, STEP_COUNTS[-1])
    run = run_with(
        judge, OPTIMIZERS[settings.optimizer], settings.learning_rate, requested_steps(problem), most
    )
    contenders = tuple(
        run_with(judge, OPTIMIZERS[name or settings.optimizer], rate or settings.learning_rate, run.steps)
        for name, rate in settings.compare
    )
    reached_bound = most < STEP_COUNTS[-1] and run.steps > most - problem.steps_per_epoch
    cut_short = reached_bound and not requested_steps(problem) and run.status == Status.NOT_CONVERGED
    return replace(run, contenders=contenders, cut_short=cut_short)


def run_with(
    judge: Judge,
    optimizer: Optimizer,
    rate: float | None,
    steps: int | None,
    most_steps: int = STEP_COUNTS[-1],
) -> Run:
    """One descent. A rate or step count of None is chosen."""
    engine = Engine(judge.problem, optimizer)
    most_steps = steps or most_steps
    for candidate in [rate] if rate else candidate_rates(engine, judge, most_steps):
        descent = engine.start(candidate, most_steps)
        run = Run(judge, optimizer, candidate, descent.until(steps or step_count(descent, judge, most_steps)))
        if rate or run.status != Status.DIVERGED:
            break
    return run
