"""A network drawn layer by layer. The playground puts the step's weights and one row's values into it."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from markupsafe import Markup

from gdsheet.algebra.expression import ONE, Expr, Kind, Sym
from gdsheet.algebra.numerals import numeral
from gdsheet.algebra.to_text import text
from gdsheet.algebra.tokens import display_width
from gdsheet.page.blocks import Picture
from gdsheet.page.scripts.script import Json, Script
from gdsheet.page.views import geometry
from gdsheet.page.views.plot import clipped, swatch
from gdsheet.page.views.view import View
from gdsheet.program.layers import layers_of
from gdsheet.program.problem import Problem

MOST_UNITS = 8
NAMED_EDGES = 12
_RADIUS = 15
_LONGEST = 16  # characters of a label
_UNITS = (Kind.NET, Kind.VALUE, Kind.PREDICTION)  # from the weighted sum onwards


class Unit(NamedTuple):
    x: float
    y: float
    value: Sym
    delta: Expr | None


class Edge(NamedTuple):
    source: Unit
    target: Unit
    weight: Sym


def has_diagram(problem: Problem) -> bool:
    return bool((problem.is_network or problem.loss.link) and layers_of(problem.model))


class Network(View):
    module = "network"
    rank = 1

    def still(self) -> Picture:
        say, drawing = self.page.say, _Drawing(self.page.problem)
        caption = say("figure.network")
        if drawing.is_cut:
            caption += say("figure.first_units", count=MOST_UNITS)
        legend = [(swatch(f"line {sign}"), say(f"figure.{sign}")) for sign in ("positive", "negative")]
        return Picture(drawing.svg(self.page.problem.named(self.page.run.path[-1]), caption), caption, legend)

    def describe(self, script: Script) -> Json:
        def described(problem: Problem) -> Json:
            drawing, is_own = _Drawing(problem), problem.scaling is self.page.problem.scaling

            def delta(unit: Unit) -> int | None:
                return None if unit.delta is None else script.slot(unit.delta)

            return {
                "svg": None
                if is_own
                else drawing.svg(problem.named(problem.start_point), self.page.say("figure.network")),
                "units": [[script.slot(unit.value), delta(unit)] for unit in drawing.units.values()],
                "edges": [
                    [script.slot(weight), script.slot(source.value), delta(target)]
                    for source, target, weight in drawing.edges
                ],
            }

        return self.by_scale(lambda landscape: described(landscape.problem))


class _Drawing:
    def __init__(self, problem: Problem) -> None:
        self.problem, layers = problem, layers_of(problem.model)
        sources = (source for layer in layers for source in layer.inputs)
        inputs = dict.fromkeys(source for source in sources if source.kind not in (*_UNITS, Kind.ONE))
        full = [list(inputs), *(list(layer.weights) for layer in layers)]
        self.is_cut = max(map(len, full)) > MOST_UNITS
        columns = [units[:MOST_UNITS] for units in full]
        for column, layer in zip(columns, layers, strict=False):
            column += [ONE] if ONE in layer.inputs else []
        self._left, self._right = (
            _RADIUS + 12 + 7 * min(_LONGEST, max(display_width(self._label(unit)) for unit in columns[end]))
            for end in (0, -1)
        )
        self._gap = max(100, min(190, 350 // len(layers)))
        self._width = self._left + self._gap * len(layers) + self._right
        # Room for a unit's numbers, and for the edges' names if they are few.
        row_height = 66 if len(problem.parameters) > NAMED_EDGES else 88
        self._height = row_height * max(map(len, columns))
        self.units = {
            _key(symbol, index): Unit(
                self._left + self._gap * index,
                self._height / 2 + row_height * (row - (len(column) - 1) / 2),
                self._value(symbol),
                problem.recipe.deltas.get(symbol),
            )
            for index, column in enumerate(columns)
            for row, symbol in enumerate(column)
        }
        self.edges = [
            Edge(self.units[_key(source, index)], self.units[_key(total, index + 1)], weight)
            for index, layer in enumerate(layers)
            for total, weights in layer.weights.items()
            for source, weight in weights.items()
            if {_key(source, index), _key(total, index + 1)} <= self.units.keys()
        ]

    def _value(self, symbol: Sym) -> Sym:
        """What a unit hands on."""
        defined = [s for kind in _UNITS if (s := Sym(kind, symbol.name)) in self.problem.model.definitions]
        return defined[-1] if symbol.kind in _UNITS else symbol

    def _label(self, symbol: Sym) -> str:
        _, label = self.problem.dataset.indicators.get(Sym(Kind.DATA, symbol.name), ("", ""))
        return (label or symbol.name) if symbol.kind in _UNITS else text(symbol)

    def svg(self, weights: Mapping[str, float], description: str) -> Markup:
        parts = "".join([*self._edges(weights), *self._units()])
        return Markup(
            '<svg class="plot network" viewBox="0 0 {0} {1}" role="img" style="max-width:{2:.0f}px"'
            ' aria-label="{3}">{4}</svg>'
        ).format(self._width, self._height, 1.25 * self._width, description, Markup(parts))

    def _edges(self, weights: Mapping[str, float]) -> Iterator[str]:
        largest = max((abs(value) for value in weights.values() if math.isfinite(value)), default=0)
        free, labels = self.problem.free, []
        for source, target, weight in self.edges:
            value = weights[weight.name]
            (width,) = geometry.thickness.numbers(value, largest)
            outline = f"M{source.x} {source.y}L{target.x} {target.y}"
            pointed = f' data-parameter="{free.index(weight)}"' if weight in free else ""
            yield (
                f'<g{pointed}><path class="edge {"negative" if value < 0 else "positive"}" d="{outline}"'
                f' stroke-width="{width:.1f}"/><path class="reach" d="{outline}"/></g>'
            )
            share = 0.33 if len({edge.target for edge in self.edges if edge.source == source}) > 1 else 0.5
            x, y = (a + share * (b - a) for a, b in zip(source[:2], target[:2], strict=True))
            labels.append(
                f'<text class="weight"{pointed} x="{x:.0f}" y="{y + 4:.0f}"><tspan class="name">'
                f'{clipped(weight.name, 8)}=</tspan><tspan class="size">{numeral(value, 2)}</tspan></text>'
            )
        yield from labels if len(labels) <= NAMED_EDGES else ()

    def _units(self) -> Iterator[str]:
        last = max(unit.x for unit in self.units.values())
        for x, y, value, _ in self.units.values():
            is_input = x == self._left and value != ONE
            side, shift = ("begin", 1) if x == last else ("end", -1) if is_input else ("inside", 0)
            yield (
                f'<g class="node" transform="translate({x} {y})">'
                f'<circle class="unit{" output" if x == last else ""}" r="{_RADIUS}"/>'
                f'<text class="label {side}" x="{shift * (_RADIUS + 6)}" y="4">'
                f"{clipped(self._label(value), _LONGEST)}</text>"
                f'<text class="value" y="{-_RADIUS - 4}"></text>'
                f'<text class="delta" y="{_RADIUS + 12}"></text></g>'
            )


def _key(symbol: Sym, column: int) -> tuple[Sym, int]:
    """A unit's weighted sum and its activation share one circle, and each column has a 1 of its own."""
    return Sym(Kind.VALUE, symbol.name) if symbol.kind in _UNITS else symbol, column if symbol == ONE else 0
