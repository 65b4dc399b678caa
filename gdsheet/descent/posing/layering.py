"""How a table is read for --layers, --image and --text: as pixels, labels or sentences."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from gdsheet.algebra.arrays import axis
from gdsheet.algebra.expression import Expr, Kind, Sym
from gdsheet.algebra.simplify import add, div
from gdsheet.algebra.to_numpy import Array
from gdsheet.data import Table
from gdsheet.descent.posing import defaults, units
from gdsheet.descent.posing.reading import DEFAULT_ACTIVATION, output_of, wants_labels
from gdsheet.descent.rounding import round_down
from gdsheet.errors import InputError
from gdsheet.locales import Message
from gdsheet.methods.losses import LOSSES, Loss
from gdsheet.program.dataset import Dataset, select
from gdsheet.program.network import stacking
from gdsheet.program.network.model import LayeredModel, for_columns, for_sentences
from gdsheet.program.network.stacking import Input, Stacker
from gdsheet.settings import Settings, Sized

_FOR_IMAGES = Sized("conv", 3), Sized("pool", 2)
_FOR_SENTENCES = Sized("embed", 4), Sized("attention")
_PENALTY = 0.8  # for each rating, by trial on synthetic ones
_SMALLEST_FILTERED = 4  # pixels along a side


def read(table: Table, settings: Settings) -> tuple[Dataset, LayeredModel, Loss]:
    if settings.text:
        return _sentences(table, settings, table.require(settings.text))
    chosen = list(dict.fromkeys(table.require(name) for name in settings.features or ()))
    target = table.require(settings.target) if settings.target else _target(table, settings, chosen)
    if target in chosen:
        raise InputError("model.target_as_input", name=target)
    features, embedded = _inputs(table, settings, target, chosen)
    # Nobody fits a number to pictures that are labelled 0 to 9.
    coded = settings.image and not settings.loss and table.is_numeric(target)
    labelled = wants_labels(table, target, settings) or bool(
        coded and defaults.code_count(table.numbers(target))
    )
    ignored = {name: table.unfit(name) or "unused" for name in table.names if name not in (*features, target)}
    dataset = select(
        table, features, [target], embedded + [target] * labelled, settings, {} if chosen else ignored
    )
    dataset = replace(dataset, numbered=tuple(embedded))
    output = output_of(dataset, settings)
    stacker = Stacker(_input(dataset, settings), output.labels, settings.activation or DEFAULT_ACTIVATION)
    network = stacker.within_limits(settings.layers or _for_images(stacker, settings))
    unit = 1.0 if output.link else _unit(dataset.numbers[target][: dataset.training], settings)
    return dataset, for_columns(network, output.names, output.link, unit), output.loss


def with_usual_penalty(settings: Settings, dataset: Dataset, loss: Loss) -> Settings:
    """Free vectors fit the few known pairs by growing, and then fill the gaps with nonsense."""
    if settings.l2 is not None or not settings.layers or settings.layers[-1].name != "dot":
        return settings
    (target,), rows = dataset.targets, dataset.training
    values = None if dataset.levels.get(target) else dataset.numbers[target][:rows]
    # A rating's vectors are multiplied by its unit, so this is in the loss's units.
    size = 0.5 if values is None else float(values.std()) * _unit(values, settings)
    return replace(
        settings, l2=round_down(_PENALTY * (size or 1) / (rows if loss.averaged else 1), range(1, 10))
    )


def _sentences(table: Table, settings: Settings, column: str) -> tuple[Dataset, LayeredModel, Loss]:
    dataset = select(table, [], [column], [column], settings, {})
    vocabulary, codes = dataset.levels[column], list(dataset.codes)
    given = stacking.words(codes[:-1], axis("v", "words", vocabulary))
    stacker = Stacker(given, vocabulary, settings.activation or DEFAULT_ACTIVATION)
    network = stacker.within_limits(settings.layers or stacker.shrunk(_FOR_SENTENCES) or _FOR_SENTENCES)
    return dataset, for_sentences(network, codes[1:]), LOSSES["cross-entropy"]


def _for_images(stacker: Stacker, settings: Settings) -> Sequence[Sized]:
    assert settings.image
    layers = _FOR_IMAGES if min(settings.image) >= _SMALLEST_FILTERED else [Sized("dense", 4)]
    return stacker.shrunk(layers) or layers


def _target(table: Table, settings: Settings, chosen: Sequence[str]) -> str:
    """Pixels are named alike, so the label is the odd one out. A rating follows what it joins."""
    columns = [name for name in table.names if table.unfit(name) != "index" and name not in chosen]
    if settings.image:
        stems = Counter(re.sub(r"\d+", "", name) for name in columns)
        found = [
            name for name in columns if stems[re.sub(r"\d+", "", name)] == 1 and table.unfit(name) != "id"
        ]
        return found[0] if len(found) == 1 else defaults.target(table, chosen)
    if settings.layers[-1].name == "dot":
        pair = chosen or _pair(table, columns)
        return next(
            (name for name in columns if name not in pair and not table.unfit(name)), None
        ) or defaults.target(table, pair)
    return defaults.target(table, chosen)


def _inputs(table: Table, settings: Settings, target: str, chosen: list[str]) -> tuple[list[str], list[str]]:
    """The columns to use, and those among them whose labels get vectors."""
    if settings.image:
        return _pixels(table, settings.image, target, chosen), []
    features = chosen or [name for name in table.names if name != target and _is_input(table, name)]
    if settings.layers[0].name != "embed":
        numeric = [name for name in features if table.is_numeric(name)]
        if not numeric or (chosen and numeric != chosen):
            raise InputError("layers.needs_embed")
        return numeric, []
    if settings.layers[-1].name == "dot":
        pair = chosen or _pair(table, features)
        if len(pair) != 2:
            raise InputError("layers.dot_columns", columns=features)
        return pair, pair
    if not (labelled := _labelled(table, features)):
        raise InputError("layers.no_labels", file=table.source)
    return features, labelled


def _pixels(table: Table, size: tuple[int, int], target: str, chosen: list[str]) -> list[str]:
    """A pixel that is blank in every picture is still a pixel."""
    height, width = size
    numeric = [name for name in table.names if name != target and table.is_numeric(name)]
    plain = [name for name in numeric if table.unfit(name) not in ("index", "id")]
    for pixels in [chosen] if chosen else (numeric, plain):
        if len(pixels) == height * width:
            return pixels
    count = len(pixels)
    sides = sorted(
        (side for side in range(1, count + 1) if count % side == 0), key=lambda s: abs(s * s - count)
    )
    sizes = [f"{side}x{count // side}" for side in sides[:3] if 1 < side < count]
    remedy = Message("layers.image_sizes", sizes=sizes) if sizes else Message("layers.name_pixels")
    raise InputError(
        "layers.image_size",
        height=height,
        width=width,
        needed=height * width,
        count=count,
        target=target,
        remedy=remedy,
    )


def _recurs(table: Table, name: str) -> bool:
    return defaults.label_count(table, name) < len(table) - table.texts(name).count(None)


def _is_input(table: Table, name: str) -> bool:
    """An ID that recurs is a label, such as a viewer's number."""
    reason = table.unfit(name)
    return reason is None or (reason in ("text", "id") and _recurs(table, name))


def _labelled(table: Table, features: Sequence[str], fewest: int = 1) -> list[str]:
    """Text and IDs. If there are too few of those, whole numbers that recur are labels too."""
    labels = [name for name in features if table.unfit(name) in ("text", "id") and _recurs(table, name)]
    if len(labels) >= fewest:
        return labels
    return [
        name
        for name in features
        if name in labels
        or (
            table.is_numeric(name)
            and _recurs(table, name)
            and not np.any(defaults.distinct_numbers(table, name) % 1)
        )
    ]


def _pair(table: Table, columns: Sequence[str]) -> list[str]:
    return _labelled(table, columns, 2)[:2]


def _input(dataset: Dataset, settings: Settings) -> Input:
    columns = [Sym(Kind.DATA, name) for name in dataset.inputs if name not in dataset.numbered]
    if settings.image:
        brightest = max(float(np.abs(dataset.values(pixel)[: dataset.training]).max()) for pixel in columns)
        brightest = 1.0 if settings.scale == "none" or not brightest else brightest
        return stacking.image([div(pixel, brightest) for pixel in columns], *settings.image)
    names = [column.name for column in columns]
    terms = [column if settings.scale == "none" else _near_one(dataset, column) for column in columns]
    numbers = stacking.numbers(terms, names) if columns else None
    codes = {code: axis("v", column, dataset.levels[column]) for code, (column, _) in dataset.codes.items()}
    return stacking.labels(codes, numbers) if codes or not numbers else numbers


def _unit(target: Array, settings: Settings) -> float:
    return 1.0 if settings.scale == "none" else units.for_target(target)


def _near_one(dataset: Dataset, column: Sym) -> Expr:
    """Shifted and divided by round numbers, which are part of the model."""
    values = dataset.values(column)[: dataset.training]
    unit = units.for_target(values)
    return div(add(column, -float(f"{round(values.mean() / unit) * unit:.12g}")), unit)
