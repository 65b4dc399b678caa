"""How a table and the settings are read: which columns, which equations and which loss."""

from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from gdsheet import limits
from gdsheet.algebra.expression import Equation, Expr, Kind, Sym, is_op, substitute, symbols
from gdsheet.algebra.parser import parse_model
from gdsheet.algebra.to_numpy import Array
from gdsheet.algebra.to_text import text
from gdsheet.data import Table
from gdsheet.descent.posing import defaults
from gdsheet.errors import InputError
from gdsheet.locales import Message
from gdsheet.methods.losses import LOSSES, Loss
from gdsheet.program.dataset import Dataset, indicator, select
from gdsheet.program.model import generate, powers_of
from gdsheet.program.network import stacking
from gdsheet.program.network.stacking import Stacker
from gdsheet.settings import Settings, Sized

DEFAULT_ACTIVATION = "relu"


class Reading(NamedTuple):
    dataset: Dataset
    equations: list[Equation]
    loss: Loss


class Output(NamedTuple):
    """What a model that gdsheet writes has to end in."""

    names: list[str]  # of the predictions
    labels: list[str]
    link: str | None
    loss: Loss


def read(table: Table, settings: Settings) -> Reading:
    reading = (
        _generated(table, settings) if settings.model is None else _typed(table, settings, settings.model)
    )
    if reading.loss.link == "sigmoid":
        for symbol, _ in reading.equations:
            if symbol.kind == Kind.PREDICTION:
                _require_probabilities(reading.dataset, Sym(Kind.DATA, symbol.name))
    return reading


def _typed(table: Table, settings: Settings, source: str) -> Reading:
    equations = parse_model(source, table.names)
    used = symbols(*(expr for _, expr in equations))
    _limit_parameters(sum(symbol.kind == Kind.PARAMETER for symbol in used))
    inputs = [name for name in table.names if Sym(Kind.DATA, name) in used]
    outputs = {symbol.name: expr for symbol, expr in equations if symbol.kind == Kind.PREDICTION}
    squashed = all(is_op(expr, "sigmoid") for expr in outputs.values())
    asked = LOSSES[settings.loss] if settings.loss else None
    textual = [name for name in inputs if _has_two_labels(table, name, "reading.typed_labels")]
    textual += [
        name
        for name in outputs
        if _has_two_labels(table, name, "reading.typed_classes")
        or (_wants_classes(table, name, asked) and len(defaults.distinct_numbers(table, name)) == 2)
    ]
    dataset = select(table, inputs, list(outputs), textual, settings, {})
    # A column of two labels stands for the 0/1 column of its second label.
    renamed = {
        Sym(kind, name): Sym(kind, indicator(name, dataset.levels[name][1]).name)
        for name in textual
        for kind in (Kind.DATA, Kind.PREDICTION)
    }
    binary = all(name in textual or _is_binary(table, name) for name in outputs)
    loss = asked or LOSSES["log-loss" if squashed and binary else "mse"]
    if loss.link == "softmax":
        raise InputError("reading.typed_softmax")
    if loss.link and not squashed:
        raise InputError("reading.needs_sigmoid", name=next(iter(outputs)))
    if not squashed and (classified := next((name for name in outputs if name in textual), None)):
        raise InputError("reading.labels_need_sigmoid", name=classified)
    equations = [Equation(renamed.get(left, left), substitute(expr, renamed)) for left, expr in equations]
    return Reading(dataset, equations, loss)


def _has_two_labels(table: Table, name: str, too_many: str) -> bool:
    """A typed model can take no more. Text that is not labels at all is refused later, with its line."""
    if table.is_numeric(name):
        return False
    count = defaults.label_count(table, name)
    if count > 2 and defaults.has_few_labels(table, name):
        raise InputError(too_many, column=name)
    return count == 2


def _generated(table: Table, settings: Settings) -> Reading:
    chosen = list(dict.fromkeys(table.require(name) for name in settings.features or ()))
    target = table.require(settings.target) if settings.target else defaults.target(table, chosen)
    if target in chosen:
        raise InputError("model.target_as_input", name=target)
    features = defaults.Features(chosen) if chosen else defaults.features(table, target)
    labelled = wants_labels(table, target, settings)
    textual = [name for name in features.names if not table.is_numeric(name)]
    dataset = select(
        table, features.names, [target], textual + [target] * labelled, settings, features.ignored
    )

    outputs, _, link, loss = output_of(dataset, settings)
    # The first label needs no column of its own: the intercept stands for it.
    columns = [
        symbol
        for name in features.names
        for symbol in [indicator(name, label) for label in dataset.levels.get(name, ())[1:]]
        or [Sym(Kind.DATA, name)]
    ]
    inputs = _with_powers(columns, dataset, settings.degree or 1)
    hidden = settings.hidden or ()
    if hidden:
        given = stacking.numbers(inputs, list(map(text, inputs)))
        Stacker(given, outputs, DEFAULT_ACTIVATION).within_limits([Sized("dense", size) for size in hidden])
    else:
        _limit_parameters(_parameter_count(len(inputs), hidden, len(outputs)))

    hints = [Message("dataset.faulty", fault=fault.message) for fault in features.faults]
    added = sum(defaults.label_count(table, name) - 1 for name in features.offered)
    if added and _parameter_count(len(inputs) + added, hidden, len(outputs)) <= limits.PARAMETERS:
        hints.append(defaults.offer(table, features))
    if not (settings.loss or link):
        hints += _offer_classes(dataset.numbers[target], target, len(inputs), hidden)
    equations = generate(inputs, outputs, hidden, settings.activation or DEFAULT_ACTIVATION, link)
    return Reading(replace(dataset, hints=hints), equations, loss)


def _with_powers(columns: Sequence[Sym], dataset: Dataset, degree: int) -> Sequence[Expr]:
    if degree == 1:
        return columns
    labelled = {symbol: column for symbol, (column, _) in dataset.indicators.items()}
    inputs = list(islice(powers_of(columns, labelled, degree), limits.PARAMETERS))
    if len(inputs) == limits.PARAMETERS:
        raise InputError(
            "reading.degree_too_high", degree=degree, count=len(columns), limit=limits.PARAMETERS
        )
    return inputs


def wants_labels(table: Table, target: str, settings: Settings) -> bool:
    """Whether the target's values are read as the names of classes."""
    if not table.is_numeric(target):
        return True
    if settings.loss:
        return _wants_classes(table, target, LOSSES[settings.loss])
    return not _is_binary(table, target) and defaults.are_classes(table, target)


def output_of(dataset: Dataset, settings: Settings) -> Output:
    (target,) = dataset.targets
    classes = dataset.levels.get(target, ())
    binary = not classes and set(dataset.numbers[target].tolist()) == {0, 1}
    usual = "cross-entropy" if len(classes) > 2 else "log-loss" if classes or binary else "mse"
    loss = LOSSES[settings.loss or usual]
    if len(classes) > 2 and loss.link != "softmax":
        raise InputError("reading.needs_cross_entropy", column=target, count=len(classes), loss=loss.name)
    is_network = settings.hidden or settings.is_layered
    link = loss.link or ("sigmoid" if classes or (binary and is_network) else None)
    labels = list(classes[link != "softmax" :])
    return Output(
        [indicator(target, label).name for label in labels] or [target], labels or [target], link, loss
    )


def _offer_classes(values: Array, target: str, inputs: int, hidden: Sequence[int]) -> list[Message]:
    """A rating or a count is fitted as a number, but may as well be meant as classes."""
    count = defaults.code_count(values)
    if not count or _parameter_count(inputs, hidden, count) > limits.PARAMETERS:
        return []
    loss = "log-loss" if count == 2 else "cross-entropy"
    return [Message("dataset.offer_classes", column=target, count=count, loss=loss)]


def _parameter_count(inputs: int, hidden: Sequence[int], outputs: int) -> int:
    return sum((below + 1) * size for below, size in pairwise([inputs, *hidden, outputs]))


def _wants_classes(table: Table, target: str, loss: Loss | None) -> bool:
    """Whether the loss makes class labels of a column of numbers, such as 1, 2 and 3."""
    if loss is None or loss.link is None:
        return False
    return loss.link == "softmax" or bool(np.any(np.abs(table.numbers(target) - 0.5) > 0.5))


def _is_binary(table: Table, name: str) -> bool:
    return table.is_numeric(name) and defaults.distinct_numbers(table, name).tolist() == [0, 1]


def _require_probabilities(dataset: Dataset, target: Sym) -> None:
    values = dataset.values(target)
    if len(outside := np.flatnonzero(np.abs(values - 0.5) > 0.5)):
        row = outside[0]
        raise InputError(
            "reading.not_probability", column=target.name, line=dataset.lines[row], value=values[row]
        )


def _limit_parameters(count: int) -> None:
    if not count:
        raise InputError("reading.no_parameters")
    if count > limits.PARAMETERS:
        raise InputError("reading.too_many_parameters", count=count, limit=limits.PARAMETERS)
