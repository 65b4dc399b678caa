"""Where things go in a figure. Stills use this module, and the playground gets it as `geometry.js`."""

from gdsheet.algebra.expression import Expr, call, wrap
from gdsheet.algebra.logic import above, all_of, at_most, cases, holds, when
from gdsheet.algebra.numerals import magnitude
from gdsheet.page.scripts.formula import Formula

WIDTH, HEIGHT = 360, 290
LEFT, TOP, INNER_WIDTH, INNER_HEIGHT = 62, 8, 284, 238
GRID = 51  # values along each axis, for a curve or a region
BEADS = 60  # the first steps are marked one by one
TANGENT = 0.2  # of the frame's width, to either side
RIM = 0.16  # of the width at either side, beyond which a valley's walls need not be in the frame
# Each class and each curve has a shape or a dash as well as a colour.
SHAPES = (
    "m-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0",
    "m0-4l3.8 6.8h-7.6z",
    "m-2.9-2.9h5.8v5.8h-5.8z",
    "m0-4l4 4l-4 4l-4-4z",
    "m0 4l3.8-6.8h-7.6z",
)
CROSS = "m-4.5-4.5l9 9m0-9l-9 9"
# For a point that is off the scale: above, below, to the left, to the right.
ARROWS = ("m-5 3l5-7l5 7", "m-5-3l5 7l5-7", "m3-5l-7 5l7 5", "m-3-5l7 5l-7 5")
# The share of a map that each contour encloses. In a bowl, that grows as the radius squared.
RINGS = tuple((ring / 11) ** 2 for ring in range(1, 11))
# The unit circle as four cubic Bézier arcs.
_ARCS = [1, *(1j**turn * point for turn in range(4) for point in (1 + 0.5523j, 0.5523 + 1j, 1j))]
CIRCLE = tuple((point.real, point.imag) for point in _ARCS)

_LONGEST_TICK = 6  # characters
_HUGE = 1e150


@Formula
def ticks(low: Expr, high: Expr, least: Expr) -> list[Expr]:
    """A round stride and the first and last multiples of it; and a multiple and a power of ten to take out.

    Those two go into the axis's title if the labels would otherwise be long.
    """
    rough = call("max", (high - low) / 6, least)
    unit = wrap(10) ** call("floor", call("log10", rough))
    stride = unit * cases([(at_most(rough, digit * unit), digit) for digit in (1, 2, 5)], 10)
    first, last = -call("floor", -low / stride), call("floor", high / stride)
    fine, coarse = magnitude(stride), magnitude(stride * call("max", -first, last, 1))

    def fits(power: Expr) -> Expr:
        decimals = when(above(power, fine), 1 + power - fine, 0)
        return at_most(above(0, first) + 1 + call("max", coarse - power, 0) + decimals, _LONGEST_TICK)

    plain, scaled = fits(wrap(0)), fits(coarse)
    origin = cases([(plain, 0), (scaled, 0)], first)
    return [stride, first, last, origin, cases([(plain, 0), (scaled, coarse)], fine)]


@Formula
def pixels(across: Expr, up: Expr) -> list[Expr]:
    """From shares of the axes to a place in the frame, kept within what a browser will draw."""
    return [INNER_WIDTH * _within(across, -300, 300), INNER_HEIGHT * (1 - _within(up, -300, 300))]


@Formula
def pinned(x: Expr, y: Expr) -> list[Expr]:
    """Where a place's arrow stands, and which of ARROWS it is: −1 for a place inside the frame."""
    sides = [above(-1, y), above(y, INNER_HEIGHT + 1), above(-1, x), above(x, INNER_WIDTH + 1)]
    arrow = cases(zip(sides, range(4), strict=True), -1)
    return [_within(x, 7, INNER_WIDTH - 7), _within(y, 7, INNER_HEIGHT - 7), arrow]


@Formula
def stepping(steps: Expr) -> list[Expr]:
    """The ends of the axis of steps."""
    return [-0.025 * steps, 1.025 * steps]


@Formula
def heights(first: Expr, lowest: Expr, highest: Expr) -> list[Expr]:
    """The ends of the axis of the loss. A diverging curve leaves it, so that the others stay legible."""
    floor = call("max", call("min", lowest, 0), -3 * call("max", call("abs", first), 1e4))
    span = call("min", highest - floor, 3 * (first - floor), _HUGE)
    span = when(above(span, 0), span, 1)
    return [floor - 0.025 * span, floor + 1.05 * span]


@Formula
def valley(lowest: Expr, rim: Expr, highest: Expr) -> list[Expr]:
    """The ends of the axis of a curve's height. Its far walls may leave it, but not what is below the rim."""
    span = call("min", highest - lowest, 1.65 * (rim - lowest), _HUGE)
    span = when(above(span, 0), span, 1)
    return [lowest - 0.12 * span, lowest + 1.05 * span]


@Formula
def hop(x: Expr, y: Expr, to_x: Expr, to_y: Expr) -> list[Expr]:
    """The control point of the arc from one place to the next."""
    return [(x + to_x) / 2, call("min", y, to_y) - 0.3 * call("abs", to_x - x)]


@Formula
def exponent(first: Expr, gap: Expr) -> list[Expr]:
    """A height on a logarithmic axis. Far below the first there is only rounding."""
    return [call("log10", call("max", gap, 1e-13 * first, 1e-300))]


@Formula
def exponents(first: Expr, lowest: Expr, highest: Expr) -> list[Expr]:
    """The ends of that axis, from heights on it."""
    top = call("min", highest, first + 6, 250)
    pad = 0.03 * (top - lowest) + 0.01
    return [call("min", lowest - pad, top - 2.1), top + pad]


@Formula
def stretched(
    low: Expr, high: Expr, first_low: Expr, first_high: Expr, now_low: Expr, now_high: Expr
) -> list[Expr]:
    """An axis that takes in the predictions, but never reaches past where they started."""
    bottom = call("min", low, call("max", first_low, now_low))
    top = call("max", high, call("min", first_high, now_high))
    pad = call("min", 0.06 * (top - bottom), (low - bottom) + (top - high))
    return [bottom - pad, top + pad]


@Formula
def halves(reach_x: Expr, reach_y: Expr, unit_x: Expr, unit_y: Expr) -> list[Expr]:
    """Half the width and height of a map, and whether its axes share a scale.

    They do, so that a bowl shows its true shape, unless one parameter's unit dwarfs the other's.
    """
    alike = all_of(above(8 * unit_x, unit_y), above(8 * unit_y, unit_x))
    ratio = when(alike, 1, unit_y / unit_x)
    per_pixel = call("max", reach_x / INNER_WIDTH, reach_y / (ratio * INNER_HEIGHT))
    return [per_pixel * INNER_WIDTH, per_pixel * ratio * INNER_HEIGHT, alike]


@Formula
def ellipse(right: Expr, top: Expr, corner: Expr, share: Expr, circle_x: Expr, circle_y: Expr) -> list[Expr]:
    """A point of CIRCLE moved to a contour of a quadratic bowl, as shares of the axes.

    The bowl's bottom is the frame's middle, and the first three are its rises to those places. No grid
    would resolve a thin valley.
    """
    level = 0.7 * (right + top) * share**1.5
    steep = call("max", right, 1e-3 * level)
    twist = (corner - right - top) / 2
    # A valley with a flat floor is drawn as an ellipse that is far longer than the frame.
    y = circle_y * call("sqrt", level / call("max", top - twist * (twist / steep), 1e-3 * level))
    x = circle_x * call("sqrt", level / steep) - y * twist / steep
    return [(1 + x) / 2, (1 + y) / 2]


@Formula
def thickness(size: Expr, largest: Expr) -> list[Expr]:
    """Of an edge in a network."""
    return [0.6 + 4 * call("if_error", call("abs", size) / largest, 0)]


def _within(value: Expr, low: float, high: float) -> Expr:
    return call("min", call("max", value, low), high)


@Formula
def finished(loss: Expr, first: Expr, floor: Expr, times: Expr) -> list[Expr]:
    """1 where a run's gap to the floor has shrunk so many times."""
    return [holds(at_most(loss - floor, (first - floor) / times))]
