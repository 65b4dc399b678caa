"""A network drawn layer by layer, with each edge as thick as its trained weight."""

import math
from collections.abc import Sequence

from markupsafe import Markup

from gdsheet.algebra.expression import ONE, Kind, Sym
from gdsheet.algebra.to_text import text
from gdsheet.page.blocks import Picture
from gdsheet.page.context import Page
from gdsheet.page.plot import clipped, swatch
from gdsheet.program.layers import Layer

MOST_UNITS = 8
NAMED_EDGES = 12
_ROW, _RADIUS = 62, 17
_UNITS = (Kind.VALUE, Kind.NET, Kind.PREDICTION)


def diagram(page: Page, layers: Sequence[Layer]) -> Picture:
    inputs = dict.fromkeys(s for layer in layers for s in layer.inputs if s.kind not in (*_UNITS, Kind.ONE))
    full = [list(inputs), *([_unit(total) for total in layer.weights] for layer in layers)]
    columns = [
        [*units[:MOST_UNITS], *[ONE] * (index < len(layers) and ONE in layers[index].inputs)]
        for index, units in enumerate(full)
    ]
    outputs = {target.name for target in page.problem.model.targets}
    labels = {unit: _label(page, unit) for column in columns for unit in column}
    left, right = (
        _RADIUS + 12 + 7 * max((len(labels[unit]) for unit in columns[end]), default=0) for end in (0, -1)
    )
    gap = max(90, min(170, 380 // len(layers)))
    height = _ROW * max(map(len, columns))
    places = {
        (unit, index if unit == ONE else 0): (
            left + gap * index,
            height / 2 + _ROW * (row - (len(column) - 1) / 2),
        )
        for index, column in enumerate(columns)
        for row, unit in enumerate(column)
    }
    edges = [
        (places[start], places[end], weight)
        for index, layer in enumerate(layers)
        for total, weights in layer.weights.items()
        for source, weight in weights.items()
        if (start := (_unit(source), index if source == ONE else 0)) in places
        if (end := (_unit(total), 0)) in places
    ]
    trained = page.problem.named(page.run.path[-1])
    sizes = {name: abs(value) if math.isfinite(value) else 0.0 for name, value in trained.items()}
    largest = max(sizes.values()) or 1
    parts = [
        f'<path class="edge {"negative" if trained[weight.name] < 0 else "positive"}"'
        f' d="M{x} {y}L{to_x} {to_y}" stroke-width="{0.7 + 3 * (sizes[weight.name] / largest):.1f}"/>'
        for (x, y), (to_x, to_y), weight in edges
    ]
    if len(edges) <= NAMED_EDGES:
        parts += [
            f'<text class="weight" x="{0.72 * x + 0.28 * to_x:.0f}" y="{0.72 * y + 0.28 * to_y + 4:.0f}">'
            f"{clipped(weight.name, 8)}</text>"
            for (x, y), (to_x, to_y), weight in edges
        ]
    for (unit, _), (x, y) in places.items():
        is_output = unit.kind == Kind.VALUE and unit.name in outputs
        side, shift = ("begin", 1) if is_output else ("end", -1) if unit in inputs else ("", 0)
        parts.append(
            f'<circle class="unit{" output" * is_output}" cx="{x}" cy="{y}" r="{_RADIUS}"/>'
            f'<text class="label {side}" x="{x + shift * (_RADIUS + 6)}" y="{y + 4}">{labels[unit]}</text>'
        )
    caption = page.say("figure.network")
    if max(map(len, full)) > MOST_UNITS:
        caption += page.say("figure.first_units", count=MOST_UNITS)
    width = left + gap * len(layers) + right
    svg = Markup(
        f'<svg class="plot network" viewBox="0 0 {width} {height}" role="img"'
        f' style="max-width:{width * 1.15:.0f}px" aria-label="{caption}">{"".join(parts)}</svg>'
    )
    return Picture(
        svg, caption, [(swatch(sign), page.say(f"figure.{sign}")) for sign in ("positive", "negative")]
    )


def _unit(symbol: Sym) -> Sym:
    """A unit's weighted sum and its activation share one circle."""
    return Sym(Kind.VALUE, symbol.name) if symbol.kind in _UNITS else symbol


def _label(page: Page, unit: Sym) -> Markup:
    _, name = page.problem.dataset.indicators.get(Sym(Kind.DATA, unit.name), ("", ""))
    return clipped(name if name and unit.kind == Kind.VALUE else text(unit), 18)
