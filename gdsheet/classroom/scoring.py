"""From verdicts to marks: one for each blank, and one lost for each slip or habit."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gdsheet.algebra.expression import Expr, Kind, Sym
from gdsheet.algebra.to_numpy import Array, Indices
from gdsheet.classroom.key import Key
from gdsheet.classroom.marking import Code, Entry, judge
from gdsheet.classroom.mistakes import SLIP_OF_SIGN
from gdsheet.classroom.paper import Item, Student
from gdsheet.classroom.submissions import Submission
from gdsheet.classroom.variants import MOST_SHARED, answers_of, shared
from gdsheet.data.cells import Cell
from gdsheet.workbook.cells import Name, value_of

_FEWEST_COPIED = 6  # so few answers can match a classmate's by chance


class Mark(NamedTuple):
    item: Item
    answer: Cell
    outcome: str  # right, follows, repeated, wrong or blank
    mistake: str = ""

    @property
    def earned(self) -> bool:
        return self.outcome in ("right", "follows", "repeated")


@dataclass(frozen=True)
class Script:
    """One marked submission."""

    file: str
    marks: Sequence[Mark]
    truth: Mapping[Sym, float]
    written: Mapping[Sym, float]  # the student's own numbers, and what follows from them in the gaps
    fits: Student | None  # someone else, whose numbers the answers belong to

    @property
    def score(self) -> int:
        return sum(mark.earned for mark in self.marks)

    @property
    def mistakes(self) -> list[str]:
        return list(dict.fromkeys(mark.mistake for mark in self.marks if mark.mistake))


def score(key: Key, submissions: Sequence[Submission]) -> Iterator[Script]:
    """The whole class at once: each value is an array over the submissions."""
    if not submissions:
        return
    paper, count = key.paper, len(submissions)
    position = {student.code: place for place, student in enumerate(key.students)}
    owners = [position[submission.code] for submission in submissions]
    numbers = np.array([student.numbers for student in key.students])
    truth = paper.solve(numbers[owners].T)
    typed = np.array([[0.0 if isinstance(a, str) else a for a in each.answers] for each in submissions])
    gaps = np.array([[_gap(answer) for answer in each.answers] for each in submissions], dtype=float)
    entries = {
        item.spot: Entry(Name("", typed[:, place]), Name("", gaps[:, place]))
        for place, item in enumerate(paper.blanks)
    }
    leaves: dict[Sym, Expr] = {spot: Name("", value) for spot, value in truth.items()}
    with np.errstate(all="ignore"):
        verdicts = judge(paper, leaves, entries, lambda _, expr: Name("", value_of(expr)))
    codes = np.column_stack([value_of(verdict.code) for verdict in verdicts.values()])
    codes = np.nan_to_num(codes, nan=Code.WRONG).astype(int)
    true = {spot: np.broadcast_to(value, count).tolist() for spot, value in truth.items()}
    written = true | {spot: value_of(verdict.written).tolist() for spot, verdict in verdicts.items()}
    everyone, strays = answers_of(paper, numbers), np.sum(codes == Code.WRONG, axis=1)
    for place, submission in enumerate(submissions):
        filler, fits = _is_filler(submission.answers), None
        if not filler:
            # A copy of flawed work matches no key. It matches its source, which has fewer stray answers.
            sources = np.flatnonzero(strays < strays[place])
            authors = np.concatenate([np.arange(len(everyone)), np.array(owners)[sources]])
            fits = _fits_another(typed[place], np.vstack([everyone, typed[sources]]), authors, owners[place])
        own_work = fits is None and not filler
        yield Script(
            submission.file,
            list(_marks(paper.blanks, submission.answers, codes[place].tolist(), own_work=own_work)),
            {spot: values[place] for spot, values in true.items()},
            {spot: values[place] for spot, values in written.items()},
            None if fits is None else key.students[fits],
        )


def _gap(answer: Cell) -> int:
    return Code.BLANK if answer == "" else Code.TEXT if isinstance(answer, str) else 0


def _fits_another(answers: Array, others: Array, authors: Indices, owner: int) -> int | None:
    """A classmate's answers follow from each other perfectly well, and must not earn marks for that."""
    likeness = shared(answers, others)
    given = np.count_nonzero(answers)
    # Unfinished work has fewer answers to share, so nearly all of them must match.
    enough = min(MOST_SHARED, max(_FEWEST_COPIED, 0.8 * given) / len(answers))
    is_copy = likeness.max() > max(enough, 2 * likeness[authors == owner].max())
    return int(authors[likeness.argmax()]) if is_copy else None


def _is_filler(answers: Sequence[Cell]) -> bool:
    """The same number nearly everywhere. Zeros follow from zeros without any work."""
    counts = Counter(answer for answer in answers if not isinstance(answer, str))
    return max(counts.values(), default=0) > max(2, 0.6 * counts.total())


def _marks(
    blanks: Sequence[Item], answers: Sequence[Cell], codes: Sequence[int], *, own_work: bool
) -> Iterator[Mark]:
    charged: set[tuple[str, Kind]] = set()
    for item, answer, code in zip(blanks, answers, codes, strict=True):
        if code in (Code.RIGHT, Code.BLANK) or (code == Code.FOLLOWS and own_work):
            yield Mark(item, answer, Code(code).name.lower())
        elif code < Code.MISTAKE or not own_work:
            yield Mark(item, answer, "wrong", "text" if code == Code.TEXT else "other")
        else:
            name = item.mistakes[code - Code.MISTAKE].name
            # A misunderstanding shows in every cell of its kind, but it is one mistake.
            repeated = name != SLIP_OF_SIGN and (name, item.spot.kind) in charged
            charged.add((name, item.spot.kind))
            yield Mark(item, answer, "repeated" if repeated else "wrong", name)
