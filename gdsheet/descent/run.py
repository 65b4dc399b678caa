"""A finished run."""

from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gdsheet.algebra.axes import trail
from gdsheet.algebra.expression import UNIT, Carry, Sym
from gdsheet.algebra.program import Values
from gdsheet.algebra.to_numpy import Array, Indices, Numbers, evaluate
from gdsheet.descent.engine import History, batches
from gdsheet.descent.optimum.landscape import Landscape
from gdsheet.methods.optimizers import GRADIENT, OPTIMIZERS, PARAMETERS, RATE, STEP_NUMBER, Optimizer
from gdsheet.program.course import FINAL_MARK, LAST_STEP
from gdsheet.program.figures import Over
from gdsheet.program.generalisation import BEST_STEP, TEST_LOSS
from gdsheet.program.measures import ACCURACY, Measure
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import FIT_LOSS, LOSS
from gdsheet.program.verdict import CASE, OUTCOMES, Outcome, Status, Verdict


class Measured(NamedTuple):
    """NaN where it has no value."""

    value: float
    baseline: float


def marks(problem: Problem, steps: int) -> Indices:
    """The steps at which the loss is taken over all rows: the start of each epoch, and the last."""
    return np.append(np.arange(0, steps, problem.steps_per_epoch), steps)


class Run(Struct, frozen=True, dict=True):
    """Step 0 is the start, and step k is the state after k updates."""

    landscape: Landscape
    optimizer: Optimizer
    rate: float
    history: History
    cut_short: bool = False  # by the size that a workbook can bear
    contenders: tuple["Run", ...] = ()

    @property
    def problem(self) -> Problem:
        return self.landscape.problem

    @property
    def steps(self) -> int:
        return len(self.losses) - 1

    @property
    def path(self) -> Array:
        """The free parameters at each step, in the units descended in."""
        return self.history[PARAMETERS]

    @property
    def gradients(self) -> Array:
        return self.history[GRADIENT]

    @property
    def losses(self) -> Array:
        """Each step's loss: with mini-batches, that of its batch."""
        return self.history[LOSS]

    def of(self, array: Sym, parameter: Sym) -> Array:
        """One parameter's part of the history, by step."""
        return self.history[array][:, self.problem.free.index(parameter)]

    def carried(self, carry: Carry, parameter: Sym) -> Array:
        """What each step receives from the one before, for one of the optimiser's carries."""
        if carry.symbol in self.history:
            return self.of(carry.symbol, parameter)
        assert isinstance(carry.later, Sym)
        return np.roll(self.of(carry.later, parameter), 1)

    @cached_property
    def batches(self) -> list[Indices]:
        return list(islice(batches(self.problem), self.steps + 1))

    @property
    def epoch_steps(self) -> Indices:
        return marks(self.problem, self.steps)

    @cached_property
    def epoch_losses(self) -> Array:
        return self.problem.losses_at(self.path[self.epoch_steps]) if self.problem.batched else self.losses

    @cached_property
    def test_losses(self) -> Array | None:
        """At every mark."""
        return self.landscape.test_losses(self.path[self.epoch_steps]) if self.problem.test_rows else None

    @property
    def optimizers(self) -> dict[str, Optimizer]:
        """Every optimiser, with this run's constants and schedule."""
        chosen, schedule = self.optimizer.chosen, self.optimizer.schedule
        return {name: each.tuned(chosen, schedule) for name, each in OPTIMIZERS.items()}

    @cached_property
    def rates(self) -> Array:
        """Each step's rate."""
        steps = np.arange(self.steps + 1.0)
        factor = evaluate(self.optimizer.schedule or UNIT, lambda _: steps)
        return np.asarray(self.rate * factor * np.ones_like(steps))

    def stopped_at(self, step: int) -> "Run":
        """What the measures and the verdict see when a learner stops early."""
        return replace(self, history={symbol: each[: step + 1] for symbol, each in self.history.items()})

    def trails(self, over: Over) -> dict[Sym, Array]:
        """What is known at every step, or at every mark."""
        if over == Over.MARKS:
            marked = {trail(STEP_NUMBER): self.epoch_steps.astype(float), trail(LOSS): self.epoch_losses}
            return marked if self.test_losses is None else marked | {trail(TEST_LOSS): self.test_losses}
        return {
            trail(STEP_NUMBER): np.arange(self.steps + 1.0),
            **{trail(parameter): self.of(PARAMETERS, parameter) for parameter in self.problem.free},
            **{trail(s): v for s, v in self.history.items()},
        }

    @cached_property
    def pair(self) -> list[Sym]:
        """The parameters to draw the path over: in a network, the last layer's busiest."""
        problem = self.problem
        if not problem.is_network:
            return problem.free[:2]
        moved = dict(zip(problem.free, abs(self.path[min(50, self.steps)] - self.path[0]), strict=True))
        ranked = sorted(problem.free, key=lambda p: (-problem.model.layer_of[p], -moved[p]))
        return [parameter for parameter in problem.free if parameter in ranked[:2]]

    @property
    def in_view(self) -> Array:
        """The points that a picture of a function should hold: the path, and last any lowest point."""
        path = self.path[np.isfinite(self.path).all(axis=1)]
        if self.best_point is None:
            return path
        mirrored = 2 * self.best_point - path[:1]  # so that a bowl shows both its sides
        return np.vstack(
            [path, mirrored if self.landscape.landmarks.curvature else path[:0], self.best_point]
        )

    @property
    def verdict(self) -> Verdict:
        return self.landscape.verdict(self.optimizer)[0]

    @cached_property
    def values(self) -> Values:
        """The measures and the verdict, at the last step and over the training rows."""
        trails = self.trails(Over.STEPS) | self.trails(Over.MARKS)
        settings = {**self.optimizer.constants, RATE: self.rate}
        settings |= {LAST_STEP: self.steps, FINAL_MARK: len(self.epoch_losses) - 1}
        if self.test_loss is not None:
            settings[TEST_LOSS] = self.test_loss
        given: dict[Sym, Numbers] = {
            **self.problem.work_out(self.path[-1]),
            **self.landscape.given,
            **settings,
            **trails,
        }
        return Values(self.landscape.verdict(self.optimizer)[1], given)

    @property
    def case(self) -> str:
        """The key of the verdict's sentence."""
        return self.verdict.keys[int(self.values[CASE]) - 1]

    @property
    def outcome(self) -> Outcome:
        return OUTCOMES[self.case]

    @property
    def status(self) -> Status:
        return self.outcome.status

    @property
    def final_loss(self) -> float:
        return self.values.number(LOSS)

    @cached_property
    def result(self) -> dict[str, float]:
        """Every parameter after the last step, in original units."""
        return self.problem.in_original_units(self.path[-1])

    @cached_property
    def best_point(self) -> Array | None:
        return self.landscape.best_point(self.path[-1])

    @cached_property
    def exact(self) -> dict[str, float] | None:
        """The best point in original units."""
        return None if self.best_point is None else self.problem.in_original_units(self.best_point)

    @property
    def exact_loss(self) -> float:
        assert self.best_point is not None
        return self.problem.loss_at(self.best_point)

    @property
    def accuracy(self) -> float | None:
        return self.values.number(ACCURACY.symbol) if ACCURACY in self.problem.measures else None

    @cached_property
    def _tested(self) -> Values | None:
        rows = self.problem.test_rows
        return None if rows is None else self.problem.work_out(self.path[-1], rows)

    @property
    def test_accuracy(self) -> float | None:
        return self._tested.number(ACCURACY.symbol) if self._tested and self.accuracy is not None else None

    @property
    def test_loss(self) -> float | None:
        return self._tested.number(FIT_LOSS) if self._tested else None

    @property
    def best_step(self) -> int | None:
        """The first mark at which the test loss is lowest."""
        return int(self.values[BEST_STEP]) if self.problem.test_rows else None

    def measured(self, measure: Measure, *, test: bool = False) -> Measured | None:
        """None where it does not apply."""
        values = self._tested if test else self.values
        if values is None or measure not in self.problem.measures:
            return None
        numbers = values.number(measure.symbol), values.number(measure.baseline)
        return Measured(*(number if np.isfinite(number) else np.nan for number in numbers))

    @property
    def stable_rate(self) -> float | None:
        return self.landscape.stable_rate(self.optimizer)
