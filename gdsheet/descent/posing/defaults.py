"""What a table is taken to mean where the user has not said: its target, its features and its classes."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct, field

from gdsheet import limits
from gdsheet.algebra.names import folded
from gdsheet.algebra.to_numpy import Array
from gdsheet.data import Table
from gdsheet.data.column import distinct
from gdsheet.errors import InputError
from gdsheet.locales import Message
from gdsheet.program.dataset import checked_numbers
from gdsheet.settings import quoted

# In a shorter table, a measurement may well take just two values.
_FEWEST_ROWS_OF_TWO_CLASSES = 10
_CLASS_HEADING = (
    r"(?!(?:n|no|num|number|count|total)[\W_])(?:.*[\W_])?"  # "number of species" is a count
    r"(?:class|label|species|category|type|kind|variety|cultivar|cluster|group)(?:[\W_]?(?:label|code|id))?"
    r"|.*(?:クラス|ラベル|カテゴリー?|グループ|種類|種別|品種|分類|区分)"
)
# Table.find takes these for the signs themselves, and a list of names does not.
_OTHER_WIDTH = str.maketrans("[],、", "［］，､")


class Features(Struct, frozen=True):
    names: Sequence[str]
    ignored: Mapping[str, str] = field(default_factory=dict)  # column → why it is no default feature
    faults: Sequence[InputError] = ()  # of the columns that would have been features
    offered: Sequence[str] = ()  # text columns that could be features


def target(table: Table, features: Sequence[str]) -> str:
    """The last column that could be one, passing over remarks and IDs. But x is never predicted from y."""
    possible = (
        name for name in reversed(table.names) if name not in features and _could_be_target(table, name)
    )
    last = next(possible, None)
    if last is None:
        raise InputError("reading.no_target", file=table.source)
    if re.fullmatch(r"x\d*", folded(last)):
        return next((name for name in possible if folded(name) == "y"), last)
    return last


def features(table: Table, target: str) -> Features:
    """The other columns of numbers. Nobody asked for any one of them, so none stops the run."""
    names, ignored, faults = [], dict[str, str](), []
    for name in table.names:
        if name == target:
            continue
        try:
            if reason := table.unfit(name):
                ignored[name] = reason
            elif np.isnan(checked_numbers(table, name)).mean() > 0.5:
                ignored[name] = "sparse"  # using it would cost most of the rows
            else:
                names.append(name)
        except InputError as fault:
            faults.append(fault)
    offered = [name for name, reason in ignored.items() if reason == "text" and has_few_labels(table, name)]
    found = Features(names, ignored, faults, offered)
    if names:
        return found
    if faults:
        raise faults[0]
    if offered:
        raise InputError("reading.only_labels", file=table.source, target=target, hint=offer(table, found))
    raise InputError("reading.no_features", file=table.source, target=target)


def offer(table: Table, found: Features) -> Message:
    """The option that takes in the text columns too, ready to be pasted into a shell."""
    listed = ",".join(_list_item(name) for name in table.names if name in (*found.names, *found.offered))
    return Message("dataset.offer_features", columns=found.offered, features=quoted(listed))


def are_classes(table: Table, name: str) -> bool:
    """Whether a column of numbers can be told to hold codes for classes."""
    values = table.numbers(name)
    values = values[~np.isnan(values)]
    if len(values) >= _FEWEST_ROWS_OF_TWO_CLASSES and len(distinct(values)) == 2:
        return True
    return bool(re.fullmatch(_CLASS_HEADING, folded(name))) and code_count(values) > 0


def code_count(values: Array) -> int:
    """How many different values there are, if they are a few whole numbers that recur; else 0."""
    codes = distinct(values)
    return len(codes) if _are_few(len(codes), len(values)) and (codes % 1 == 0).all() else 0


def distinct_numbers(table: Table, name: str) -> Array:
    values = table.numbers(name)
    return distinct(values[~np.isnan(values)])


def label_count(table: Table, name: str) -> int:
    return len({folded(text) for text in set(table.texts(name)) if text})


def has_few_labels(table: Table, name: str) -> bool:
    """Whether a text column sorts most of the rows into groups, unlike names or remarks."""
    labelled = len(table) - table.texts(name).count(None)
    return labelled > len(table) / 2 and _are_few(label_count(table, name), labelled)


def _are_few(labels: int, rows: int) -> bool:
    return 2 <= labels <= min(limits.CLASSES, rows * 2 / 3)


def _could_be_target(table: Table, name: str) -> bool:
    reason = table.unfit(name)
    return has_few_labels(table, name) if reason == "text" else reason in (None, "constant")


def _list_item(name: str) -> str:
    if not re.search(r"[,、]|^\[", name):
        return name
    return name.translate(_OTHER_WIDTH) if "]" in name else f"[{name}]"
