"""The optimisers as the settings have them: with their constants, and a schedule for the rate."""

from functools import cached_property

import numpy as np
from msgspec import Struct

from gdsheet.algebra.expression import Expr, Kind, Sym, substitute, symbols, wrap
from gdsheet.algebra.parser import parse_formula
from gdsheet.algebra.to_numpy import Array, evaluate
from gdsheet.errors import InputError
from gdsheet.methods.optimizers import OPTIMIZERS, STEP_NUMBER, Optimizer
from gdsheet.settings import Settings

_LENGTH = Sym(Kind.CONSTANT, "steps")


class Scheduling(Struct, frozen=True, dict=True):
    settings: Settings

    @cached_property
    def _schedule(self) -> Expr | None:
        source = self.settings.schedule
        return None if source is None else parse_formula(source, {"step": STEP_NUMBER, "steps": _LENGTH})

    @property
    def needs_length(self) -> bool:
        return self._schedule is not None and _LENGTH in symbols(self._schedule)

    def longest(self, steps: int) -> int:
        """As many of these steps as the schedule has a rate for, but at least one."""
        faults = np.flatnonzero(self._is_faulty(steps))
        return max(1, int(faults[0]) - 1) if len(faults) else steps

    def optimizer(self, steps: int, name: str | None = None) -> Optimizer:
        """For a run of so many steps, in which a schedule that stays at 1 is none."""
        if len(faults := np.flatnonzero(self._is_faulty(steps))):
            raise InputError("problem.bad_schedule", step=int(faults[0]))
        factors = self._factors(steps)
        if not factors[:-1].any():
            raise InputError("problem.zero_schedule")
        schedule = None
        if self._schedule and (factors != 1).any():
            schedule = substitute(self._schedule, {_LENGTH: wrap(steps)})
        return OPTIMIZERS[name or self.settings.optimizer].tuned(self.settings.constants, schedule)

    def _factors(self, steps: int) -> Array:
        values = {STEP_NUMBER: np.arange(steps + 1.0), _LENGTH: steps}
        return np.asarray(
            evaluate(self._schedule or wrap(1), values.__getitem__, strict=True) * np.ones(steps + 1)
        )

    def _is_faulty(self, steps: int) -> Array:
        factors = self._factors(steps)
        return np.asarray(~(factors > -1e-12) | np.isinf(factors))  # a cosine may end just under 0
