"""The rows and columns of a table that a model uses, as numbers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdsheet import limits
from gdsheet.algebra.expression import Kind, Sym
from gdsheet.algebra.names import folded
from gdsheet.algebra.to_numpy import Array, Indices
from gdsheet.data import Table
from gdsheet.errors import InputError
from gdsheet.locales import Message, first_few
from gdsheet.settings import Settings

_LISTED = 50


class Gap(NamedTuple):
    """A row that was left out, and the first value that it lacks."""

    line: int
    column: str


def indicator(column: str, label: str) -> Sym:
    """The 0/1 column that says whether a text column holds a label."""
    return Sym(Kind.DATA, f"{column}={label}")


@dataclass(frozen=True)
class Dataset:
    """Training rows come first, then test rows."""

    source: str
    inputs: tuple[str, ...]
    targets: tuple[str, ...]
    numbers: Mapping[str, Array]
    labels: Mapping[str, NDArray[np.object_]]
    levels: Mapping[str, tuple[str, ...]]  # the distinct labels of each text column
    lines: Indices
    training: int
    usable: int  # before sampling
    gaps: Sequence[Gap] = ()
    excluded: Sequence[int] = ()
    skipped: Sequence[int] = ()  # totals and notes
    ignored: Mapping[str, str] = field(default_factory=dict)  # column → why it is no default feature
    hints: Sequence[Message] = ()  # how to have the table read otherwise

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def columns(self) -> tuple[str, ...]:
        return self.inputs + self.targets

    @cached_property
    def indicators(self) -> dict[Sym, tuple[str, str]]:
        return {
            indicator(column, label): (column, label)
            for column in self.levels
            for label in self.levels[column]
        }

    def values(self, symbol: Sym) -> Array:
        if symbol.name in self.numbers:
            return self.numbers[symbol.name]
        column, label = self.indicators[symbol]
        found: Array = (self.labels[column] == label).astype(float)
        return found

    def notes(self) -> list[Message]:
        """What was left out, for the summary, the Data sheet and the page alike."""
        notes = []
        for column in dict.fromkeys(gap.column for gap in self.gaps):
            lines = [gap.line for gap in self.gaps if gap.column == column]
            notes.append(
                Message("dataset.gaps", count=len(lines), column=column, lines=first_few(lines, _LISTED))
            )
        if self.excluded:
            notes.append(Message("dataset.excluded", lines=first_few(self.excluded, _LISTED)))
        if self.skipped:
            notes.append(Message("dataset.skipped", lines=first_few(self.skipped, _LISTED)))
        for reason in dict.fromkeys(self.ignored.values()):
            columns = [column for column in self.ignored if self.ignored[column] == reason]
            notes.append(
                Message(
                    "dataset.ignored",
                    columns=first_few(columns, _LISTED),
                    why=Message(f"dataset.why.{reason}"),
                )
            )
        if self.usable > len(self):
            notes.append(Message("dataset.sampled", count=len(self), usable=self.usable))
        return [*notes, *self.hints]


def labels_of(table: Table, column: str) -> list[str | None]:
    """Yes, yes and ＹＥＳ are one label, under its commonest spelling. So are 1 and 1.0."""
    texts = table.texts(column)
    meaning = _values_by_text(table, column).__getitem__ if table.is_numeric(column) else folded
    spellings: dict[float | str, str] = {}
    usual = {
        text: spellings.setdefault(meaning(text), text) for text, _ in Counter(texts).most_common() if text
    }
    return [usual[text] if text else None for text in texts]


def checked_numbers(table: Table, column: str) -> Array:
    values = table.numbers(column)
    if len(huge := np.flatnonzero(np.abs(values) > limits.MAGNITUDE)):
        line, limit = table.lines[huge[0]], limits.MAGNITUDE
        raise InputError("dataset.too_large", file=table.source, line=line, column=column, limit=limit)
    return values


def select(
    table: Table,
    inputs: Sequence[str],
    targets: Sequence[str],
    textual: Sequence[str],
    settings: Settings,
    ignored: Mapping[str, str],
) -> Dataset:
    """The complete rows of these columns, sampled and split as the settings ask."""
    columns = (*inputs, *targets)
    numbers = {name: checked_numbers(table, name) for name in columns if name not in textual}
    labels = {name: np.array(labels_of(table, name), dtype=object) for name in textual}
    missing = np.array(
        [np.isnan(numbers[name]) if name in numbers else ~labels[name].astype(bool) for name in columns]
    )
    incomplete = missing.any(axis=0)
    gaps = [
        Gap(int(table.lines[row]), columns[missing[:, row].argmax()]) for row in np.flatnonzero(incomplete)
    ]
    rows = np.flatnonzero(~incomplete)
    usable = len(rows)
    if not usable:
        raise InputError("dataset.no_rows", file=table.source, columns=columns)
    if settings.sample and settings.sample < usable:
        rows = np.sort(np.random.RandomState(settings.seed).permutation(rows)[: settings.sample])
    levels = {name: _in_order(table, name, set(labels[name][rows])) for name in textual}
    for name in textual:
        limit = limits.CLASSES if name in targets else limits.PARAMETERS
        if not 2 <= len(levels[name]) <= limit:
            raise InputError("dataset.label_count", column=name, count=len(levels[name]), limit=limit)
    if settings.test_rows and settings.test_rows != table.held_out:
        target = labels[targets[0]] if targets[0] in labels else numbers[targets[0]]
        rows = rows[_training_first(target[rows], settings.test_rows, settings.seed)]
    return Dataset(
        source=table.source,
        inputs=tuple(inputs),
        targets=tuple(targets),
        numbers={name: values[rows] for name, values in numbers.items()},
        labels={name: values[rows] for name, values in labels.items()},
        levels=levels,
        lines=np.asarray(table.lines)[rows],
        training=len(rows) - settings.test_rows,
        usable=usable,
        gaps=gaps,
        excluded=table.excluded,
        skipped=table.skipped,
        ignored=ignored,
    )


def _values_by_text(table: Table, column: str) -> dict[str | None, float]:
    return dict(zip(table.texts(column), table.numbers(column).tolist(), strict=True))


def _in_order(table: Table, column: str, labels: set[str]) -> tuple[str, ...]:
    """Numbers go by value, so that of 9 and 10 the larger is the positive class."""
    if table.is_numeric(column):
        return tuple(sorted(labels, key=_values_by_text(table, column).__getitem__))
    return tuple(sorted(labels))


def _training_first(target: NDArray[np.generic], held_out: int, seed: int) -> Indices:
    """Holds out rows evenly spaced in order of the target, so that each class gives its share."""
    count = len(target)
    if held_out >= count:
        raise InputError("dataset.too_many_test_rows", count=held_out, rows=count)
    shuffled = np.random.RandomState(seed).permutation(count)
    ranked = shuffled[np.argsort(target[shuffled], kind="stable")]
    tested = np.zeros(count, dtype=bool)
    tested[ranked[((np.arange(held_out) + 0.5) * count / held_out).astype(int)]] = True
    return np.argsort(tested, kind="stable")
