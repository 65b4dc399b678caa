"""The rows and columns of a table that a model uses, as numbers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field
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


class Gap(Struct, frozen=True):
    """A row that was left out, and the first value that it lacks."""

    line: int
    column: str


class Code(NamedTuple):
    """Where a label's number comes from."""

    column: str
    position: int | None = None  # of a word in its sentence, from 1


def indicator(column: str, label: str) -> Sym:
    """The 0/1 column that says whether a text column holds a label."""
    return Sym(Kind.DATA, f"{column}={label}")


class Dataset(Struct, frozen=True, dict=True):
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
    numbered: tuple[str, ...] = ()  # columns whose labels go by number, from 1, and not by a 0/1 column each
    sentence_length: int = 0  # in words, if the target holds sentences; its levels are then the words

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
            if column not in self.numbered and not self.sentence_length
            for label in self.levels[column]
        }

    @cached_property
    def codes(self) -> dict[Sym, Code]:
        codes = [Code(column) for column in self.numbered]
        codes += [Code(self.targets[0], position) for position in range(1, self.sentence_length + 1)]
        return {Sym(Kind.DATA, f"{code.column} #{code.position or ''}", "code"): code for code in codes}

    def texts(self, code: Code) -> list[str]:
        """Past the end of a sentence there is nothing."""
        texts: list[str] = self.labels[code.column].tolist()
        return texts if code.position is None else [word_at(text, code.position) for text in texts]

    def values(self, symbol: Sym) -> Array:
        if code := self.codes.get(symbol):
            numbers = {label: number for number, label in enumerate(self.levels[code.column], 1)}
            return np.array([numbers.get(text, 0) for text in self.texts(code)], dtype=float)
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
                Message(
                    "layers.short_sentences" if self.sentence_length else "dataset.gaps",
                    count=len(lines),
                    column=column,
                    lines=first_few(lines, _LISTED),
                )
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


def word_at(sentence: str, position: int) -> str:
    return "".join(sentence.split()[position - 1 : position])


def sentences_of(table: Table, column: str) -> list[str | None]:
    """A single word has nothing to be predicted from."""
    sentences = [(text or "").split() for text in table.texts(column)]
    for line, words in zip(table.lines, sentences, strict=True):
        if len(words) > limits.SENTENCE_WORDS:
            raise InputError(
                "layers.long_sentence",
                file=table.source,
                line=line,
                count=len(words),
                limit=limits.SENTENCE_WORDS,
            )
    if all(len(words) < 2 for words in sentences):
        raise InputError("layers.no_sentences", file=table.source, column=column)
    return [" ".join(words) if len(words) > 1 else None for words in sentences]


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
    texts_of = sentences_of if settings.text else labels_of
    labels = {name: np.array(texts_of(table, name), dtype=object) for name in textual}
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
    words = [sentence.split() for sentence in labels[targets[0]][rows]] if settings.text else []
    levels = {
        name: tuple(sorted(set().union(*words))) if words else _in_order(table, name, set(labels[name][rows]))
        for name in textual
    }
    for name in textual:
        # A layered model refuses too many labels itself, and can say what would fit.
        most = limits.ROWS if settings.is_layered else limits.PARAMETERS
        limit = limits.CLASSES if name in targets and not words else most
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
        sentence_length=max(map(len, words), default=0),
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
