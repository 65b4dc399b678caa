"""Applies the marking rule to a whole class at once: each value is an array over the submissions."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gdsheet.algebra.expression import Expr, Sym
from gdsheet.algebra.to_numpy import Array, Indices, evaluate
from gdsheet.classroom.handed_in.submissions import Submission
from gdsheet.classroom.key import Key
from gdsheet.classroom.papers.marking import Code, Entry, judge, last_place
from gdsheet.classroom.papers.paper import Paper, Spot, Student
from gdsheet.classroom.papers.skills import FULL_MARKS
from gdsheet.classroom.papers.variants import MOST_SHARED, answers_of, shared
from gdsheet.classroom.results.charging import BLANK, DOLLAR, Charge, Charging, Mark, Work
from gdsheet.data.cells import Cell, as_text
from gdsheet.data.numerals import read_numeral
from gdsheet.workbook.cells import Name, value_of

_FEWEST_COPIED = 6  # so few answers can match a classmate's by chance
_JAPANESE_KEYS = str.maketrans(
    "ーｰ。、", "--.,"
)  # what the minus, point and comma keys give with kana input on


class Script(Struct, frozen=True):
    """One marked submission."""

    file: str
    marks: Sequence[Mark]
    charges: Sequence[Charge]
    truth: Mapping[Sym, float]
    written: Mapping[Sym, float]  # the student's own numbers, and what follows from them in the gaps
    fits: Student | None  # someone else, whose numbers the answers belong to

    @property
    def score(self) -> float:
        return abs(round(FULL_MARKS - math.fsum(charge.points for charge in self.charges), 1))

    @property
    def mistakes(self) -> list[str]:
        return list(dict.fromkeys(charge.fault for charge in self.charges if charge.fault != BLANK))


def score(key: Key, submissions: Sequence[Submission]) -> list[Script]:
    """Work with a $ put in is marked beside the work as it stands, and counts only if the $ helps."""
    mended = {p: replace(each, answers=each.mended) for p, each in enumerate(submissions) if each.unanchored}
    readings = [*(replace(each, unanchored=()) for each in submissions), *mended.values()]
    scripts = list(_scripts(key, readings)) if readings else []
    for place, script in zip(mended, scripts[len(submissions) :], strict=True):
        if script.score >= scripts[place].score:
            marks = map(_as_handed_in, script.marks, scripts[place].marks)
            scripts[place] = replace(script, marks=list(marks))
    return scripts[: len(submissions)]


def _as_handed_in(mended: Mark, original: Mark) -> Mark:
    """A cell that lacks its $ shows the number that the student saw there."""
    return original._replace(fault=DOLLAR) if mended.fault == DOLLAR else mended


def _scripts(key: Key, submissions: Sequence[Submission]) -> Iterator[Script]:
    paper, count = key.paper, len(submissions)
    position = {student.code: place for place, student in enumerate(key.students)}
    owners = np.array([position[submission.code] for submission in submissions])
    numbers = np.array([student.numbers for student in key.students])
    truth = {spot: np.broadcast_to(value, count) for spot, value in paper.solve(numbers[owners].T).items()}
    everyone = answers_of(paper, numbers)
    answers = [
        list(map(_read, each.answers, everyone[owner].tolist()))
        for each, owner in zip(submissions, owners, strict=True)
    ]
    typed = np.array([[0.0 if isinstance(answer, str) else answer for answer in line] for line in answers])
    codes, carried = _judged(
        paper, truth, typed, np.array([list(map(_gap, line)) for line in answers], dtype=float)
    )
    true = {spot: value.tolist() for spot, value in truth.items()}
    written = true | {spot: value.tolist() for spot, value in carried.items()}
    strays, charging, telling = np.sum(codes == Code.WRONG, axis=1), Charging(paper), _Telling(paper, truth)
    for place, submission in enumerate(submissions):
        # A copy of flawed work matches no key. It matches its source, which has fewer stray answers.
        sources = np.flatnonzero(strays < strays[place])
        authors = np.concatenate([np.arange(len(everyone)), owners[sources]])
        fits = _fits_another(typed[place], np.vstack([everyone, typed[sources]]), authors, owners[place])
        work = Work(
            answers[place],
            codes[place].tolist(),
            {spot: values[place] for spot, values in true.items()},
            {spot: values[place] for spot, values in written.items()},
            partial(telling, place),
            submission.unanchored,
            is_own=fits is None,
        )
        marks = charging.marks(work)
        source = None if fits is None else key.students[fits]
        yield Script(submission.file, marks, charging.charges(marks, work), work.truth, work.written, source)


def _judged(
    paper: Paper, truth: Mapping[Sym, Array], typed: Array, gaps: Array
) -> tuple[Indices, dict[Sym, Array]]:
    """A line of codes for each submission, and the values that later cells carry on from."""
    entries = {
        item.spot: Entry(Name("", typed[:, place]), Name("", gaps[:, place]))
        for place, item in enumerate(paper.blanks)
    }
    leaves: dict[Sym, Expr] = {spot: Name("", value) for spot, value in truth.items()}
    with np.errstate(all="ignore"):
        verdicts = judge(paper, leaves, entries, lambda _, expr: Name("", value_of(expr)))
    codes = np.column_stack([value_of(verdict.code) for verdict in verdicts.values()])
    written: dict[Sym, Array] = {spot: value_of(verdict.written) for spot, verdict in verdicts.items()}
    return np.nan_to_num(codes, nan=Code.WRONG).astype(int), written


class _Telling:
    """Call it to ask whether a mistake would change a true answer: forgetting an input of 1 does not."""

    def __init__(self, paper: Paper, truth: Mapping[Sym, Array]) -> None:
        self.truth = truth
        self.mistakes = {(item.spot, name): expr for item in paper.blanks for name, expr in item.mistakes}
        self.differs = cache(self._differs)

    def __call__(self, submission: int, spot: Spot, name: str) -> bool:
        return (spot, name) in self.mistakes and self.differs(spot, name)[submission]

    def _differs(self, spot: Spot, name: str) -> list[bool]:
        true, wrong = self.truth[spot], evaluate(self.mistakes[spot, name], self.truth.__getitem__)
        return list(np.abs(wrong - true) > value_of(last_place(Name("", true))))


def _read(answer: Cell, true: float) -> Cell:
    """A number typed as text is a number. 9,000 is 9 or 9000, whichever is nearer the true one's size."""
    if isinstance(answer, float) and math.isfinite(answer):
        return answer
    numeral = read_numeral(as_text(answer).translate(_JAPANESE_KEYS).lstrip("=＝"))
    if numeral is None:
        return as_text(answer)
    readings = [number for number in (numeral.point, numeral.comma) if number is not None]
    return min(readings, key=lambda number: abs(math.log1p(abs(number)) - math.log1p(abs(true))))


def _gap(answer: Cell) -> int:
    return Code.BLANK if answer == "" else Code.TEXT if isinstance(answer, str) else 0


def _fits_another(answers: Array, others: Array, authors: Indices, owner: int) -> int | None:
    likeness = shared(answers, others)
    given = np.count_nonzero(answers)
    # Unfinished work has fewer answers to share, so nearly all of them must match.
    enough = min(MOST_SHARED, max(_FEWEST_COPIED, 0.8 * given) / len(answers))
    is_copy = likeness.max() > max(enough, 2 * likeness[authors == owner].max())
    return int(authors[likeness.argmax()]) if is_copy else None
