"""From the verdict on each cell to the marks that are lost, and why.

A misunderstanding costs its skill's whole share. Anything else costs the cell where it happened. A sign
convention or a forgotten $ costs one cell, however often it recurs.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from gdsheet.algebra.expression import Kind, Sym, symbols
from gdsheet.classroom.papers.marking import Code
from gdsheet.classroom.papers.mistakes import OF_SIGN
from gdsheet.classroom.papers.paper import Item, Paper, Spot
from gdsheet.classroom.papers.skills import skill_of, worths
from gdsheet.data.cells import Cell

BLANK, UNSHOWN, DOLLAR = "blank", "unshown", "dollar"
# The sign of a prediction or a loss is no matter of convention.
_SIGNED_SKILLS = ("residual", "terms", "sum", "update")


class Work(NamedTuple):
    """One student's answers, judged."""

    answers: Sequence[Cell]
    codes: Sequence[int]
    truth: Mapping[Sym, float]
    written: Mapping[Sym, float]  # the student's own numbers, and what follows from them in the gaps
    telling: Callable[[Spot, str], bool]  # whether a mistake in this cell would change its answer
    unanchored: Collection[int]
    is_own: bool


class Mark(NamedTuple):
    item: Item
    answer: Cell
    fault: str  # the name of a mistake, BLANK or UNSHOWN; empty if there is none
    is_true: bool


class Charge(NamedTuple):
    fault: str
    marks: Sequence[Mark]  # where it shows
    points: float
    is_misunderstanding: bool = False


class Charging:
    def __init__(self, paper: Paper) -> None:
        self.blanks = paper.blanks
        self.worths = {item.spot: worth for item, worth in zip(paper.blanks, worths(paper), strict=True)}
        self._operands = {item.spot: symbols(item.expr) for item in paper.blanks}

    def marks(self, work: Work) -> list[Mark]:
        marks = []
        for position, (item, answer, code) in enumerate(
            zip(self.blanks, work.answers, work.codes, strict=True)
        ):
            fault = _fault(item, code, is_own=work.is_own)
            if code == Code.FOLLOWS and not fault and not self._is_shown(item, work):
                fault = UNSHOWN
            if position in work.unanchored and not fault:
                fault = DOLLAR
            marks.append(Mark(item, answer, fault, code == Code.RIGHT))
        return marks

    def charges(self, marks: Sequence[Mark], work: Work) -> list[Charge]:
        """In the order of the paper. No cell is charged twice."""
        left = dict(self.worths)

        def cost(items: Iterable[Item]) -> float:
            return sum(left.pop(item.spot, 0.0) for item in items)

        habits = list(_habits(marks, work))
        signs = [mark for mark in marks if _is_of_sign(mark)]
        is_convention = any(_is_of_sign(habit[0]) for habit in habits) and _goes_downhill(self.blanks, work)
        charges = []
        for habit in habits:
            if not (is_convention and _is_of_sign(habit[0])):
                whole = (item for item in self.blanks if skill_of(item) == skill_of(habit[0].item))
                charges.append(Charge(habit[0].fault, habit, cost(whole), is_misunderstanding=True))
        if is_convention:
            name = "update_sign" if signs[0].fault == "added" else signs[0].fault  # it did not go uphill
            charges.append(Charge(name, signs, cost([signs[0].item])))
        if slid := [mark for mark in marks if mark.fault == DOLLAR]:
            charges.append(Charge(DOLLAR, slid, cost([slid[0].item])))
        charged = {mark.item.spot for charge in charges for mark in charge.marks}
        rest = _grouped(mark for mark in marks if mark.fault and mark.item.spot not in charged)
        charges += [Charge(alike[0].fault, alike, cost(mark.item for mark in alike)) for alike in rest]
        order = {spot: position for position, spot in enumerate(self.worths)}
        charges = [charge for charge in charges if charge.points or charge.fault != UNSHOWN]
        return sorted(charges, key=lambda charge: order[charge.marks[0].item.spot])

    def _is_shown(self, item: Item, work: Work) -> bool:
        """0 × x = 0 shows no multiplying. Honest work has such cells too, but shows it in others."""
        if self._takes_work(item, work.written):
            return True
        alike = [
            (i, c) for i, c in zip(self.blanks, work.codes, strict=True) if i.spot.kind == item.spot.kind
        ]
        shown = sum(code <= Code.FOLLOWS and self._takes_work(each, work.written) for each, code in alike)
        return 2 * shown >= sum(
            code != Code.BLANK and self._takes_work(each, work.truth) for each, code in alike
        )

    def _takes_work(self, item: Item, values: Mapping[Sym, float]) -> bool:
        """Not if the result is 0, is a lone operand copied, or comes from the student's own 0s and 1s."""
        result = values[item.spot]
        real = {operand for operand in self._operands[item.spot] if abs(values[operand]) not in (0, 1)}
        own = self.worths.keys() & self._operands[item.spot]
        is_copied = len(real) == 1 and math.isclose(result, values[next(iter(real))])
        is_from_trifles = bool(own) and own.isdisjoint(real)
        return result != 0 and not is_copied and not is_from_trifles


def _fault(item: Item, code: int, *, is_own: bool) -> str:
    """A classmate's answers follow from each other perfectly well, and must not earn marks for that."""
    if code == Code.RIGHT or (code == Code.FOLLOWS and is_own):
        return ""
    if code >= Code.MISTAKE and is_own:
        return item.mistakes[code - Code.MISTAKE].name
    return {Code.BLANK.value: BLANK, Code.TEXT.value: "text"}.get(code, item.other_mistake)


def _habits(marks: Sequence[Mark], work: Work) -> Iterator[list[Mark]]:
    """The cells of each named mistake that is made at every step, and in most cells, where it could show."""
    made: dict[tuple[str, Kind], list[Mark]] = defaultdict(list)
    for mark in marks:
        if any(mistake.name == mark.fault for mistake in mark.item.mistakes):
            made[mark.fault, mark.item.spot.kind].append(mark)
    for (name, kind), alike in made.items():
        answered = (mark for mark in marks if mark.item.spot.kind == kind and mark.fault != BLANK)
        could = [
            mark.item.spot for mark in answered if mark.fault == name or work.telling(mark.item.spot, name)
        ]
        at_every_step = {spot.step for spot in could} == {mark.item.spot.step for mark in alike}
        if at_every_step and len(alike) > max(1, len(could) / 2):
            yield alike


def _grouped(marks: Iterable[Mark]) -> Iterable[list[Mark]]:
    """Each slip by itself, but a skill's blanks together, and likewise its answers that show nothing."""
    groups: dict[tuple[str, str | Spot], list[Mark]] = defaultdict(list)
    for mark in marks:
        scope = skill_of(mark.item) if mark.fault in (BLANK, UNSHOWN) else mark.item.spot
        groups[mark.fault, scope].append(mark)
    return groups.values()


def _is_of_sign(mark: Mark) -> bool:
    return mark.fault in OF_SIGN and skill_of(mark.item) in _SIGNED_SKILLS


def _goes_downhill(blanks: Sequence[Item], work: Work) -> bool:
    """Flipped signs are a convention if they cancel, so that the first step goes the true one's way."""
    following = [item.spot for item in blanks if item.spot.kind == Kind.NEXT and not item.spot.step]
    starts = {spot: work.truth[Spot(Kind.PARAMETER, spot.name)] for spot in following}
    return sum((work.written[spot] - now) * (work.truth[spot] - now) for spot, now in starts.items()) > 0
