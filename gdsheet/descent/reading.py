"""How a table and the settings are read: which columns, which equations and which loss."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gdsheet import limits
from gdsheet.algebra.expression import Equation, Kind, Sym, is_op, symbols
from gdsheet.algebra.parser import parse_model
from gdsheet.data import Table
from gdsheet.descent.dataset import Dataset, indicator, labels_of, select
from gdsheet.errors import InputError
from gdsheet.methods.losses import LOSSES, Loss
from gdsheet.program.model import generate
from gdsheet.settings import Settings

DEFAULT_ACTIVATION = "relu"


class Reading(NamedTuple):
    dataset: Dataset
    equations: list[Equation]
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
    textual = [name for name in outputs if squashed and not table.is_numeric(name)]
    dataset = select(table, inputs, list(outputs), textual, settings, {})
    for name in textual:
        if len(dataset.levels[name]) > 2:
            raise InputError("reading.typed_classes", column=name)
    renamed = {
        Sym(Kind.PREDICTION, name): Sym(Kind.PREDICTION, indicator(name, dataset.levels[name][1]).name)
        for name in textual
    }
    binary = all(name in textual or _is_binary(table, name) for name in outputs)
    loss = LOSSES[settings.loss or ("log-loss" if squashed and binary else "mse")]
    if loss.link == "softmax":
        raise InputError("reading.typed_softmax")
    if loss.link and not squashed:
        raise InputError("reading.needs_sigmoid", name=next(iter(outputs)))
    return Reading(dataset, [Equation(renamed.get(symbol, symbol), expr) for symbol, expr in equations], loss)


def _generated(table: Table, settings: Settings) -> Reading:
    chosen = list(dict.fromkeys(table.require(name) for name in settings.features or ()))
    target = table.require(settings.target) if settings.target else _default_target(table, chosen)
    if target in chosen:
        raise InputError("model.target_as_input", name=target)
    ignored = {}
    if not chosen:
        reasons = {name: _unfit(table, name) for name in table.names if name != target}
        ignored = {name: reason for name, reason in reasons.items() if reason}
        chosen = [name for name in reasons if name not in ignored]
    if not chosen:
        raise InputError("reading.no_features", file=table.source, target=target)
    asked = LOSSES[settings.loss] if settings.loss else None
    binary = _is_binary(table, target)
    labelled = not table.is_numeric(target) or _wants_classes(table, target, asked)
    textual = [name for name in chosen if not table.is_numeric(name)]
    dataset = select(table, chosen, [target], textual + [target] * labelled, settings, ignored)

    classes = dataset.levels.get(target, ())
    loss = (
        asked or LOSSES["cross-entropy" if len(classes) > 2 else "log-loss" if labelled or binary else "mse"]
    )
    if len(classes) > 2 and loss.link != "softmax":
        raise InputError("reading.needs_cross_entropy", column=target, count=len(classes), loss=loss.name)
    link = loss.link or ("sigmoid" if labelled or (binary and settings.hidden) else None)
    outputs = [indicator(target, label).name for label in classes[link != "softmax" :]] or [target]
    # The first label needs no column of its own: the intercept stands for it.
    inputs = [
        symbol
        for name in chosen
        for symbol in [indicator(name, label) for label in dataset.levels.get(name, ())[1:]]
        or [Sym(Kind.DATA, name)]
    ]
    hidden = settings.hidden or ()
    _limit_parameters(
        sum((below + 1) * size for below, size in pairwise([len(inputs), *hidden, len(outputs)]))
    )
    return Reading(
        dataset, generate(inputs, outputs, hidden, settings.activation or DEFAULT_ACTIVATION, link), loss
    )


def _wants_classes(table: Table, target: str, loss: Loss | None) -> bool:
    """Whether the loss makes class labels of a column of numbers, such as 1, 2 and 3."""
    if loss is None or loss.link is None:
        return False
    return loss.link == "softmax" or bool(np.any(np.abs(table.numbers(target) - 0.5) > 0.5))


def _default_target(table: Table, features: Sequence[str]) -> str:
    """The last column, passing over any that could be no target, such as remarks or an ID."""
    for name in reversed(table.names):
        reason = table.unfit(name)
        if reason == "text":
            labels = [label for label in labels_of(table, name) if label]
            repeated = 2 <= len(set(labels)) <= min(limits.CLASSES, len(labels) * 2 / 3)
            reason = None if repeated and len(labels) > len(table) / 2 else reason
        if reason in (None, "constant" if table.is_numeric(name) else None) and name not in features:
            return name
    raise InputError("reading.no_target", file=table.source)


def _unfit(table: Table, name: str) -> str | None:
    if reason := table.unfit(name):
        return reason
    # Using such a column would cost most of the rows.
    return "sparse" if np.isnan(table.numbers(name)).mean() > 0.5 else None


def _is_binary(table: Table, name: str) -> bool:
    if not table.is_numeric(name):
        return False
    values = table.numbers(name)
    return set(values[~np.isnan(values)].tolist()) == {0, 1}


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
