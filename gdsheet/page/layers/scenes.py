"""Which pictures a layered model has."""

from collections.abc import Iterator

import numpy as np

from gdsheet.algebra.arrays import Tensor
from gdsheet.page.context import Page
from gdsheet.page.layers.map import Map
from gdsheet.page.layers.shaded import Panel, Shaded
from gdsheet.page.views.geometry import WIDTH
from gdsheet.page.views.view import Place, View
from gdsheet.program.network import Form, Network
from gdsheet.program.network.footprint import footprint
from gdsheet.program.network.model import LayeredModel
from gdsheet.program.network.notation import array_text
from gdsheet.program.network.pictures import all_pairs, mapped, takes, with_role

_EXAMPLES, _SENTENCES = 4, 6
_MOST_LABELS = 24


def scenes(page: Page, model: LayeredModel) -> Iterator[View]:
    network = model.network
    if takes(network) == Form.IMAGE:
        yield from _images(page, network)
    if takes(network) == Form.WORDS:
        yield from _sentences(page, network)
    if pairs := all_pairs(model):
        tensor, problem = pairs.symbol, page.trials.problem
        assert isinstance(tensor, Tensor)
        (height, width), (first, second) = (
            tensor.shape,
            (problem.columns[code] - 1 for code in problem.dataset.codes),
        )
        rated = set((first * width + second)[(first < height) & (second < width)].astype(int).tolist())
        panel = Panel(
            tensor,
            footprint(tensor),
            ((WIDTH - 60) / max(width, 5), 24),
            margin=48,
            decimals=1,
            marked=set(range(height * width)) - rated,
        )
        yield Shaded(page, "ratings", [[panel]], more=[pairs])
    if table := mapped(network):
        yield Map(page, table)


def _images(page: Page, network: Network) -> Iterator[View]:
    """An example of each of the first classes, which the model has not been trained on if there are such."""
    dataset = page.trials.problem.dataset
    target = dataset.targets[0]
    kinds = dataset.labels[target] if target in dataset.labels else dataset.numbers[target]
    last_of_each = {kind: row for row, kind in enumerate(kinds.tolist())}
    rows = [last_of_each[kind] for kind in sorted(last_of_each)[:_EXAMPLES]]
    (image,), maps = (
        with_role(network, "image"),
        [each for each in with_role(network, "activation") if each.down][:1],
    )
    shapes = {each: footprint(each)._replace(headings={}) for each in (image, *maps)}
    side = min((WIDTH - 24) / sum(shape.width for shape in shapes.values()), 62 / image.shape[0])
    lines = [
        [
            Panel(
                each,
                shape,
                (side, side),
                "" if row else page.catalogue("array.image" if each == image else "play.maps"),
                row,
            )
            for each, shape in shapes.items()
        ]
        for row in range(len(rows))
    ]
    yield Shaded(page, "maps" if maps else "images", lines, rows)
    for filters in with_role(network, "filters")[:1]:
        across = Tensor(filters.kind, filters.name, filters.owner, filters.axes, filters.down[1:])
        shape = footprint(across)._replace(headings={})
        side = min(32, WIDTH / shape.width)
        yield Shaded(
            page, "filters", [[Panel(filters, shape, (side, side), decimals=1 if side > 22 else None)]]
        )


def _sentences(page: Page, network: Network) -> Iterator[View]:
    dataset = page.trials.problem.dataset
    texts = dataset.labels[dataset.targets[0]][: dataset.training].tolist()
    rows = sorted(np.argsort([-len(text.split()) for text in texts], kind="stable")[:_SENTENCES].tolist())

    def beside(tensor: Tensor, row: int) -> dict[int, str]:
        return dict(enumerate(texts[row].split()[: tensor.shape[0]]))

    def attention(grid: Tensor, row: int, across: int) -> Panel:
        words, length = beside(grid, row), grid.shape[0]
        width, shape = (WIDTH / across - 62) / length, footprint(grid)._replace(labels=words, headings=words)
        absent = [place for place, (t, s) in enumerate(shape.spots) if s > t or t not in words]
        decimals = 2 if width > 24 else None
        return Panel(grid, shape, (width, 19), texts[row], rows.index(row), 48, decimals, absent=absent)

    for grid in with_role(network, "attention")[-1:]:
        # Short sentences stand two abreast.
        lines = (
            [rows[first : first + 2] for first in range(0, len(rows), 2)]
            if grid.shape[0] <= 4
            else [[row] for row in rows[:2]]
        )
        yield Shaded(
            page, "attention", [[attention(grid, row, len(lines[0])) for row in line] for line in lines], rows
        )
    (table,) = with_role(network, "embedding")
    cell = min(40, (WIDTH - 80) / table.shape[1]), 19
    decimals = 1 if cell[0] > 24 else None
    if table.shape[0] <= _MOST_LABELS:
        yield Shaded(page, "vectors", [[Panel(table, footprint(table), cell, margin=70, decimals=decimals)]])
    projections = [
        [
            Panel(
                each,
                footprint(each)._replace(labels=beside(each, rows[0]), headings={}),
                cell,
                f"{page.catalogue(f'array.{role}')} {array_text(each)}",
                0,
                70,
                decimals,
            )
        ]
        for role in ("queries", "keys", "values")
        for each in with_role(network, role)[-1:]
    ]
    if projections:
        yield Shaded(page, "projections", projections, rows[:1], place=Place.DETAILS)
