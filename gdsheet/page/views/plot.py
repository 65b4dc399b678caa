"""A small SVG plot. Colours come from the stylesheet, so that figures follow dark mode and print."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from markupsafe import Markup, escape
from numpy.typing import ArrayLike

from gdsheet.algebra.numerals import numeral, power_of_ten
from gdsheet.algebra.to_numpy import Array
from gdsheet.algebra.tokens import display_width
from gdsheet.page.prose import Prose
from gdsheet.page.scripts.script import Json
from gdsheet.page.views import geometry
from gdsheet.page.views.geometry import ARROWS, HEIGHT, INNER_HEIGHT, INNER_WIDTH, LEFT, SHAPES, TOP, WIDTH

SERIES = 7


class Axis(NamedTuple):
    label: str
    low: float
    high: float
    log: bool = False  # its values are then exponents of 10
    whole: bool = False

    @classmethod
    def around(cls, label: str, *values: ArrayLike, margin: float = 0.07) -> "Axis":
        flat = np.concatenate([np.ravel(part) for part in values])
        finite = flat[np.abs(flat) < 1e150]
        low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
        pad = margin * (high - low) if high - low > 1e-12 * abs(high) + 1e-150 else abs(high) / 10 + 1
        return cls(label, low - pad, high + pad)

    def ticks(self) -> tuple[list[tuple[float, str]], str]:
        """Round values with their labels, and the axis's title, which takes what would make those long."""
        stride, first, last, origin, power = geometry.ticks.numbers(
            self.low, self.high, self.log or self.whole
        )

        def label(multiple: int) -> str:
            mark = (multiple - origin) * stride
            if not self.log:
                return numeral(mark / 10**power, 12)
            return numeral(10**mark) if abs(mark) < 5 else power_of_ten(round(mark))

        suffix = f" {'−' if origin > 0 else '+'} {numeral(abs(origin * stride), 14)}" if origin else ""
        suffix += f" (×{power_of_ten(int(power))})" if power else ""
        marks = [(multiple * stride, label(multiple)) for multiple in range(int(first), int(last) + 1)]
        return marks, titles(self.label)[bool(suffix)] + suffix

    def share(self, values: ArrayLike) -> Array:
        """0 at the low end and 1 at the high."""
        with np.errstate(all="ignore"):
            shares: Array = (np.asarray(values, dtype=float) - self.low) / (self.high - self.low)
        return shares

    def described(self) -> Json:
        """As the playground takes it."""
        return {"titles": titles(self.label), "low": self.low, "high": self.high, "whole": self.whole}


class Plot:
    def __init__(self, x: Axis, y: Axis) -> None:
        self.x, self.y = x, y
        self.parts: list[str] = []
        self._overflows = False

    def _pixels(self, xs: ArrayLike, ys: ArrayLike) -> list[Array]:
        return geometry.pixels(self.x.share(xs), self.y.share(ys))

    def _path(self, style: str, outline: str) -> None:
        self.parts.append(f'<path class="{style}" d="{outline}"/>')

    def line(self, xs: ArrayLike, ys: ArrayLike, style: str) -> None:
        self.lines([(xs, ys)], f"line {style}")

    def lines(self, pieces: Iterable[Iterable[ArrayLike]], style: str) -> None:
        drawn = (_spelt(*self._pixels(*piece)) for piece in pieces)
        self._path(style, "".join("M" + " ".join(points) for points in drawn if points))

    def curve(self, across: Array, up: Array, style: str) -> None:
        """Cubic Bézier arcs in shares of the axes: the first point, then two controls and an end each."""
        first, *rest = _spelt(*geometry.pixels(across, up))
        self._path(style, f"M{first}C{' '.join(rest)}")

    def hops(self, xs: ArrayLike, ys: ArrayLike, style: str) -> None:
        x, y = self._pixels(xs, ys)
        x, y = x[drawable := np.isfinite(x + y)], y[drawable]
        arcs = zip(_spelt(*geometry.hop(x[:-1], y[:-1], x[1:], y[1:])), _spelt(x[1:], y[1:]), strict=True)
        self._path(f"line {style}", f"M{_spelt(x, y)[0]}" + "".join(f"Q{via} {to}" for via, to in arcs))

    def dots(self, xs: ArrayLike, ys: ArrayLike, style: str, outline: str = SHAPES[0]) -> None:
        self._path(f"dots {style}", "".join(f"M{at}{outline}" for at in _spelt(*self._pixels(xs, ys))))
        self.arrows(xs, ys, style)

    def beads(self, xs: ArrayLike, ys: ArrayLike, style: str) -> None:
        """Round marks as wide as the style's stroke."""
        self._path(style, "".join(f"M{point}h0" for point in _spelt(*self._pixels(xs, ys))))

    def names(self, xs: ArrayLike, ys: ArrayLike, names: Iterable[Markup]) -> None:
        """Each above its point."""
        for x, y, name in zip(*self._pixels(xs, ys), names, strict=True):
            if np.isfinite(x + y):
                self.parts.append(f'<text class="weight" x="{x:.1f}" y="{y - 8:.1f}">{name}</text>')

    def arrows(self, xs: ArrayLike, ys: ArrayLike, style: str) -> None:
        """At the frame's edge, for those of the points that are off the scale."""
        across, down, arrows = geometry.pinned(*self._pixels(xs, ys))
        if (off := (arrows >= 0) & np.isfinite(across + down)).any():
            places = zip(_spelt(across[off], down[off]), arrows[off].astype(int), strict=True)
            self._path(f"beyond {style}", "".join(f"M{place}{ARROWS[arrow]}" for place, arrow in places))
            self._overflows = True

    def end(self, xs: Array, ys: Array, style: str) -> None:
        """An arrow, if a line ends off the scale."""
        last = np.flatnonzero(~np.isnan(xs) & ~np.isnan(ys))[-1:]
        self.arrows(xs[last], ys[last], style)

    def svg(self, description: str, say: Prose) -> Markup:
        """The playground draws into a copy of this, and finds its parts by their classes."""
        key = f'<text class="off" x="{INNER_WIDTH // 2}" y="26">{say("live.beyond")}</text>'
        # The attributes are enough to read it where there is no stylesheet, as in a notebook.
        return Markup(
            f'<svg class="plot" viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{escape(description)}"'
            f' font-size="11" text-anchor="middle" fill="currentColor"><g class="frame">{self._frame()}</g>'
            f'<svg x="{LEFT}" y="{TOP}" width="{INNER_WIDTH}" height="{INNER_HEIGHT}" fill="none"'
            f' stroke="currentColor"><g class="backdrop"></g>'
            f'<g class="front">{"".join(self.parts)}{key if self._overflows else ""}</g></svg>'
            f'<path class="axis" fill="none" d="M{LEFT} {TOP}v{INNER_HEIGHT}h{INNER_WIDTH}"/></svg>'
        )

    def _frame(self) -> str:
        bottom = TOP + INNER_HEIGHT
        grid, labels = [], []
        (x_ticks, x_title), (y_ticks, y_title) = self.x.ticks(), self.y.ticks()
        for value, text in x_ticks:
            at = LEFT + self.x.share(value) * INNER_WIDTH
            grid.append(f"M{at:.1f} {TOP}v{INNER_HEIGHT}")
            labels.append(f'<text x="{at:.1f}" y="{bottom + 15}">{text}</text>')
        for value, text in y_ticks:
            at = bottom - self.y.share(value) * INNER_HEIGHT
            grid.append(f"M{LEFT} {at:.1f}h{INNER_WIDTH}")
            labels.append(f'<text text-anchor="end" x="{LEFT - 5}" y="{at + 4:.1f}">{text}</text>')
        middle, centre = TOP + INNER_HEIGHT // 2, LEFT + INNER_WIDTH // 2
        return (
            f'<path class="grid" stroke="#8884" d="{"".join(grid)}"/>{"".join(labels)}'
            f'<text class="label" x="{centre}" y="{HEIGHT - 8}">{x_title}</text>'
            f'<text class="label" transform="translate(12 {middle})rotate(-90)">{y_title}</text>'
        )


def _spelt(across: Array, down: Array) -> list[str]:
    places = zip(across.tolist(), down.tolist(), strict=True)
    return [f"{x:.1f} {y:.1f}" for x, y in places if not math.isnan(x + y)]


def titles(label: str) -> tuple[Markup, Markup]:
    """What fits along an axis: by itself, and beside a power of ten or an offset."""
    return clipped(label, 36), clipped(label, 22)


def clipped(label: str, width: int) -> Markup:
    """A label as SVG text, which cannot wrap."""
    kept = label[:width]
    while display_width(kept) > width:
        kept = kept[:-1]
    return escape(kept if kept == label else kept[:-1] + "…")


def series(index: int) -> str:
    return f"series-{index % SERIES}"


def shape_of(group: int | None) -> str:
    return SHAPES[(group or 0) % len(SHAPES)]


def swatch(style: str, outline: str = "M0 5h28") -> Markup:
    """A legend's sample: of a line, unless it is given another outline."""
    path = f'<path class="{style}" d="{outline}"/>'
    return Markup(f'<svg class="swatch" viewBox="0 0 28 10" aria-hidden="true">{path}</svg>')
