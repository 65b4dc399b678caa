"""A small SVG plot. Colours come from the stylesheet, so that figures follow dark mode and print."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup, escape

from gdsheet.algebra.numerals import numeral, power_of_ten
from gdsheet.algebra.tokens import display_width

WIDTH, HEIGHT = 360, 290
LEFT, TOP, INNER_WIDTH, INNER_HEIGHT = 62, 8, 284, 238
# Each class and each curve has a shape or a dash as well as a colour.
SHAPES = (
    "m-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0",
    "m0-4l3.8 6.8h-7.6z",
    "m-2.9-2.9h5.8v5.8h-5.8z",
    "m0-4l4 4l-4 4l-4-4z",
    "m0 4l3.8-6.8h-7.6z",
)
SERIES = 7
LONGEST_TICK, LONGEST_LABEL = 6, 36  # characters that fit beside and along an axis


class Axis(NamedTuple):
    label: str
    low: float
    high: float
    log: bool = False  # its values are then exponents of 10
    whole: bool = False

    @classmethod
    def around(cls, label: str, *values: Any, margin: float = 0.07) -> "Axis":
        flat = np.concatenate([np.ravel(part) for part in values])
        finite = flat[np.abs(flat) < 1e150]
        low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
        pad = margin * (high - low) if high - low > 1e-12 * abs(high) + 1e-150 else abs(high) / 10 + 1
        return cls(label, low - pad, high + pad)

    def ticks(self) -> tuple[list[tuple[float, str]], str]:
        """Round values with their labels, and the axis's title, which takes what would make those long."""
        rough = max((self.high - self.low) / 6, self.log or self.whole)
        unit = 10.0 ** math.floor(math.log10(rough))
        stride = next(unit * digit for digit in (1, 2, 5, 10) if unit * digit >= rough)
        marks = [
            index * stride for index in range(math.ceil(self.low / stride), int(self.high // stride) + 1)
        ]
        if self.log:
            labels = [numeral(10**mark) if abs(mark) < 5 else power_of_ten(round(mark)) for mark in marks]
            return list(zip(marks, labels, strict=True)), clipped(self.label)
        size = max(map(abs, [*marks, stride]))
        for shift, largest in ((0, 1), (0, size), (marks[0] if marks else 0, stride)):
            power = math.floor(math.log10(largest))
            labels = [numeral(round((mark - shift) / stride) * stride / 10.0**power, 12) for mark in marks]
            if all(len(label) <= LONGEST_TICK and "×" not in label for label in labels):
                break
        suffix = f" {'−' if shift > 0 else '+'} {numeral(abs(shift), 14)}" * bool(shift)
        suffix += f" (×{power_of_ten(power)})" * bool(power)
        return list(zip(marks, labels, strict=True)), clipped(
            self.label, max(8, LONGEST_LABEL - len(suffix))
        ) + suffix

    def share(self, values: Any) -> Any:
        """0 at the low end and 1 at the high."""
        return (values - self.low) / (self.high - self.low)


class Plot:
    def __init__(self, x: Axis, y: Axis) -> None:
        self.x, self.y = x, y
        self.parts: list[str] = []

    def _points(self, xs: Any, ys: Any) -> list[str]:
        with np.errstate(all="ignore"):
            shares = np.array([self.x.share(np.asarray(xs)), 1 - self.y.share(np.asarray(ys))])
        # Kept within what a browser will draw.
        across, down = (shares.clip(-300, 300) * [[INNER_WIDTH], [INNER_HEIGHT]]).tolist()
        return [f"{x:.1f} {y:.1f}" for x, y in zip(across, down, strict=True) if not math.isnan(x + y)]

    def _path(self, style: str, outline: str) -> None:
        self.parts.append(f'<path class="{style}" d="{outline}"/>')

    def line(self, xs: Any, ys: Any, style: str) -> None:
        self.lines([(xs, ys)], f"line {style}")

    def lines(self, pieces: Iterable[Any], style: str) -> None:
        drawn = (self._points(xs, ys) for xs, ys in pieces)
        self._path(style, "".join("M" + " ".join(points) for points in drawn if points))

    def curve(self, xs: Any, ys: Any, style: str) -> None:
        """Cubic Bézier arcs: the first point, then two controls and an end for each."""
        first, *rest = self._points(xs, ys)
        self._path(style, f"M{first}C{' '.join(rest)}")

    def dots(self, xs: Any, ys: Any, style: str, shape: int = 0) -> None:
        outline = SHAPES[shape % len(SHAPES)]
        self._path(f"dots {style}", "".join(f"M{point}{outline}" for point in self._points(xs, ys)))

    def beads(self, xs: Any, ys: Any, style: str) -> None:
        """Round marks as wide as the style's stroke."""
        self._path(style, "".join(f"M{point}h0" for point in self._points(xs, ys)))

    def svg(self, description: str) -> Markup:
        bottom, right = TOP + INNER_HEIGHT, LEFT + INNER_WIDTH
        grid, labels = [], []
        (x_ticks, x_title), (y_ticks, y_title) = self.x.ticks(), self.y.ticks()
        for value, text in x_ticks:
            at = LEFT + self.x.share(value) * INNER_WIDTH
            grid.append(f"M{at:.1f} {TOP}V{bottom}")
            labels.append(f'<text x="{at:.1f}" y="{bottom + 15}">{text}</text>')
        for value, text in y_ticks:
            at = bottom - self.y.share(value) * INNER_HEIGHT
            grid.append(f"M{LEFT} {at:.1f}H{right}")
            labels.append(f'<text text-anchor="end" x="{LEFT - 5}" y="{at + 4:.1f}">{text}</text>')
        middle, centre = TOP + INNER_HEIGHT // 2, LEFT + INNER_WIDTH // 2
        # The attributes are enough to read it where there is no stylesheet, as in a notebook.
        return Markup(
            f'<svg class="plot" viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{escape(description)}"'
            ' font-size="11" text-anchor="middle" fill="currentColor">'
            f'<path class="grid" stroke="#8884" d="{"".join(grid)}"/>{"".join(labels)}'
            f'<text class="label" x="{centre}" y="{HEIGHT - 8}">{x_title}</text>'
            f'<text class="label" transform="translate(12 {middle})rotate(-90)">{y_title}</text>'
            f'<svg x="{LEFT}" y="{TOP}" width="{INNER_WIDTH}" height="{INNER_HEIGHT}"'
            f' fill="none" stroke="currentColor">{"".join(self.parts)}</svg>'
            f'<path class="axis" fill="none" d="M{LEFT} {TOP}V{bottom}H{right}"/></svg>'
        )


def clipped(label: str, width: int = LONGEST_LABEL) -> Markup:
    """A label as SVG text, which cannot wrap."""
    kept = label[:width]
    while display_width(kept) > width:
        kept = kept[:-1]
    return escape(kept if kept == label else kept[:-1] + "…")


def series(index: int) -> str:
    return f"series-{index % SERIES}"


def swatch(style: str, shape: int | None = None) -> Markup:
    """A legend's sample of a line, or of a shape."""
    outline = "M0 5h28" if shape is None else f"M20 5{SHAPES[shape % len(SHAPES)]}"
    kind = "line" if shape is None else "dots"
    path = f'<path class="{kind} {style}" d="{outline}"/>'
    return Markup(f'<svg class="swatch" viewBox="0 0 28 10" aria-hidden="true">{path}</svg>')
