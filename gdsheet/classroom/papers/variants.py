"""Each student's numbers: many sets are drawn, and the one that makes the best exercise is kept.

The best set is short, has no zeros to make a cell trivial, lowers the loss, and lets every mistake give an
answer of its own. A student's draws depend on the seed and the ID alone.
"""

import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from msgspec.structs import replace

from gdsheet.algebra.axes import of
from gdsheet.algebra.expression import Kind, Sym
from gdsheet.algebra.to_numpy import Array, evaluate
from gdsheet.classroom.papers import judgement
from gdsheet.classroom.papers.composing import compose
from gdsheet.classroom.papers.marking import last_place
from gdsheet.classroom.papers.outline import Outline
from gdsheet.classroom.papers.paper import Paper, Spot
from gdsheet.errors import InputError
from gdsheet.methods.optimizers import RATE
from gdsheet.workbook.cells import Name, value_of

DRAWS = 200
SMALL_TABLE = 20  # with fewer rows, students would share them, so their values are varied too
MOST_SHARED = 0.4  # of two students' answers
_ROWS_TO_DRAW_FROM = 60
_STUDENTS_AT_ONCE = 50
_RATES = [float(f"{digit}e{exponent}") for exponent in range(-1, -20, -1) for digit in (5, 1)]


class Variants:
    """`fixed` holds the starting values that are not drawn."""

    def __init__(self, outline: Outline, fixed: Mapping[str, float], *, assessed: bool) -> None:
        self.outline, self.problem = outline, outline.problem
        self.fixed, self.assessed = fixed, assessed
        columns = [self.problem.known()[symbol] for symbol in outline.data]
        self.binary = np.array([np.isin(column, (0, 1)).all() for column in columns])
        self.units = np.array([_unit(column) for column in columns])
        self.table = _shortened(np.column_stack(columns), self.units) if columns else np.empty((0, 0))
        self.varied = assessed and len(self.table) < SMALL_TABLE

    def rate(self, preferred: float | None) -> float:
        """The lesson's rate, or the largest round one below it, at which nearly every start goes downhill."""
        # A rate of 1 would hide the mistake of leaving it out.
        first = [preferred] if preferred and preferred < 1 else []
        paper, numbers = compose(self.outline, 1.0), self._draw(_random(self.problem.settings.seed, "")).T
        for rate in first + [rate for rate in _RATES if rate < (preferred or 1)]:
            trial = replace(paper, constants={**paper.constants, Spot.of(RATE): rate})
            values = trial.solve(numbers)
            if np.mean(self._rises(values)) <= 0.1:
                return rate
        return preferred or _RATES[0]

    def assign(
        self, paper: Paper, ids: Sequence[str], taken: Sequence[Sequence[float]], seed: int | str
    ) -> list[list[float]]:
        """A number for each of the paper's givens, for each of these students."""
        givens = self.outline.givens
        steps = replace(paper, givens=givens, items=[i for i in paper.items if i.spot != judgement.JUDGEMENT])
        assigned = self._unlike(steps, ids, [numbers[: len(givens)] for numbers in taken], seed)
        if paper.question and assigned:
            values = steps.solve(np.array(assigned).T)
            after = judgement.losses_after_a_step(self.outline, values)
            for student, numbers, start, losses in zip(
                ids, assigned, self._first_loss(values), after, strict=True
            ):
                numbers += judgement.question_numbers(start, losses, _random(f"rates {seed}", student))
        return assigned

    def _unlike(
        self, paper: Paper, ids: Sequence[str], taken: Sequence[Sequence[float]], seed: int | str
    ) -> list[list[float]]:
        """Numbers that are too unlike each other's and the `taken` ones to copy from."""
        answers = list(answers_of(paper, np.array(taken))) if taken else []
        assigned = []
        for student, draws, solved, faults in self._candidates(paper, ids, seed):
            usable = (draw for draw in np.argsort(faults, kind="stable") if faults[draw] < np.inf)
            others = np.array(answers).reshape(-1, len(paper.blanks))
            best = next((d for d in usable if not np.any(shared(solved[d], others) > MOST_SHARED)), None)
            if best is None:
                key = "too_alike" if np.isfinite(faults).any() else "undefined"
                raise InputError(f"classroom.error.{key}", id=student)
            answers.append(solved[best].copy())
            assigned.append(draws[best].tolist())
        return assigned

    def _candidates(
        self, paper: Paper, ids: Sequence[str], seed: int | str
    ) -> Iterator[tuple[str, Array, Array, Array]]:
        for first in range(0, len(ids), _STUDENTS_AT_ONCE):
            group = ids[first : first + _STUDENTS_AT_ONCE]
            draws = np.array([self._draw(_random(seed, student)) for student in group])
            values = paper.solve(np.ascontiguousarray(np.moveaxis(draws, -1, 0)))
            solved = np.stack(np.broadcast_arrays(*(values[item.spot] for item in paper.blanks)), axis=-1)
            yield from zip(group, draws, solved, self._faults(paper, values), strict=True)

    def _draw(self, random: np.random.RandomState) -> Array:
        """A line of givens for each draw."""
        data = [self._draw_rows(random)] if self.outline.size else []
        return np.column_stack([*data, *(random.choice(choices, DRAWS) for choices in self._starts)])

    def _draw_rows(self, random: np.random.RandomState) -> Array:
        pool = random.permutation(len(self.table))[:_ROWS_TO_DRAW_FROM]
        order = random.rand(DRAWS, len(pool)).argsort(axis=1)
        wanted = np.arange(self.outline.size * self.outline.batches) % len(pool)
        rows = pool[order[:, wanted]]
        data = self.table[rows if self.problem.batched else np.sort(rows)]
        if self.varied:
            data = self._vary(data, random)
        return data.reshape(DRAWS, -1)

    def _vary(self, data: Array, random: np.random.RandomState) -> Array:
        """Moves each value a little. An input of 0, 1 or −1 would hide the mistake of leaving it out."""
        moved = _shortened(data + np.arange(-2, 3)[:, None, None, None] * self.units, self.units)
        is_input = np.isin(range(len(self.units)), range(len(self.problem.model.inputs)))
        unfit = (is_input & np.isin(moved, (-1, 0, 1))) | ((moved <= 0) & (self.table > 0).all(axis=0))
        chosen = np.take_along_axis(moved, (random.rand(*moved.shape) + unfit).argmin(axis=0)[None], 0)[0]
        is_probability = ~is_input & bool(self.problem.loss.link)
        return np.where(self.binary | is_probability, data, chosen)

    @cached_property
    def _starts(self) -> list[Array]:
        """The values that each parameter may start from."""
        problem, starts = self.problem, []
        matrix = problem.design.matrix(problem.known()) if problem.design else None
        sizes = None if matrix is None else np.sqrt(np.mean(matrix**2, axis=0))
        for position, parameter in enumerate(problem.free):
            centre, unit, counts = 0.0, 0.1, np.arange(2, 10)
            if not self.outline.size:
                # The start is all that differs between students, so there must be many.
                centre = problem.start[parameter]
                unit = _power_of_ten(abs(centre)) / (100 if self.assessed else 1)
                counts = np.arange(1, 300 if self.assessed else 3)
            elif sizes is not None and problem.loss.link:
                unit = _power_of_ten(0.3 / (sizes[position] or 1))
            elif sizes is not None:
                unit, counts = _power_of_ten(1.2 * sizes[-1] / (sizes[position] or 1)), np.arange(1, 4)
            elif not problem.is_network and problem.start[parameter]:
                centre = problem.start[parameter]
                unit = _power_of_ten(abs(centre)) / 10
            choices = _shortened(centre + unit * np.concatenate([-counts, counts]), unit)
            starts.append(np.array([self.fixed[parameter.name]]) if parameter.name in self.fixed else choices)
        return starts

    def _rises(self, values: Mapping[Sym, Any]) -> Any:
        """Whether the first update fails to lower the loss of its own rows."""
        following = {p: values[Spot.of(of(Kind.NEXT, p))] for p in self.problem.free}
        return ~(self.outline.loss_at(following, values) < self._first_loss(values))

    def _first_loss(self, values: Mapping[Sym, Array]) -> Array:
        return self.outline.loss_at({p: values[Spot.of(p)] for p in self.problem.free}, values)

    def _faults(self, paper: Paper, values: Mapping[Sym, Any]) -> Any:
        outline = self.outline
        faults = 100.0 * self._rises(values)
        faults += 15 * ~judgement.can_overshoot(outline, values, self._first_loss(values))
        with np.errstate(all="ignore"):
            for item in paper.items:
                true = values[item.spot]
                apart = 2 * value_of(last_place(Name("", true)))
                wrong = [evaluate(mistake.expr, values.__getitem__) for mistake in item.mistakes]
                faults = faults + np.where(np.isfinite(true), 3 * (np.abs(true) < 0.01), np.inf)
                faults += 10 * ((true != 0) & (np.abs(true) < 0.001))  # three decimals would round it to 0
                faults += sum(3 * (np.abs(value - true) <= apart) for value in wrong)
                faults += sum(np.abs(one - other) <= apart for one, other in combinations(wrong, 2))
        for symbol, binary in zip(outline.data, self.binary, strict=True):
            column = np.sort([values[outline.spot(symbol, 0, row)] for row in outline.rows], axis=0)
            if not binary:
                faults += 0.5 * np.sum(column[1:] == column[:-1], axis=0)
            elif symbol in self.problem.model.targets:
                faults += 20 * (column[0] == column[-1])  # both classes should appear
        return faults


def answers_of(paper: Paper, numbers: Array) -> Array:
    """A line of answers for each line of givens."""
    values = paper.solve(numbers.T)
    return np.column_stack([np.broadcast_to(values[item.spot], len(numbers)) for item in paper.blanks])


def shared(answers: Array, others: Array) -> Array:
    """The share of these answers that each line of the others has too. Zeros prove nothing."""
    same = (np.abs(others - answers) < 0.005 * np.abs(answers)).mean(axis=-1)
    return np.asarray(same, dtype=float)


def _random(seed: int | str, student: str) -> np.random.RandomState:
    digest = hashlib.sha256(f"{seed}:{student}".encode()).digest()
    return np.random.RandomState(np.frombuffer(digest, dtype="<u4"))


def _power_of_ten(size: float) -> float:
    return 10.0 ** math.floor(math.log10(size) + 1e-9) if 0 < size < math.inf else 1.0


def _unit(column: Array) -> float:
    """What a column is rounded to: its own last place if its numbers are short, or else about two digits."""
    for unit in (1, 0.1, 0.01):
        if np.abs(column).max() < 1000 * unit and np.allclose(
            column / unit, np.round(column / unit), 0, 1e-9
        ):
            return unit
    return _power_of_ten((float(column.std()) or abs(column[0])) / 5)


def _shortened(values: Array, units: Any) -> Array:
    """Rounded to the nearest float of a short decimal, which multiplying by 0.1 does not give."""
    counts = np.round(values / units) + 0.0  # never −0
    short: Array = np.where(units < 1, counts / np.maximum(1, np.round(1 / units)), counts * units)
    return short
