"""Arrays as grids of shaded cells: filters and what they find, attention, vectors and ratings."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
from markupsafe import Markup, escape
from msgspec import Struct

from gdsheet.algebra.arrays import Tensor
from gdsheet.algebra.axes import ROW, axis_of
from gdsheet.algebra.expression import Equation, Expr, call
from gdsheet.algebra.program import Program, Values
from gdsheet.page.blocks import Picture
from gdsheet.page.context import Page
from gdsheet.page.scripts.formula import Formula
from gdsheet.page.scripts.script import Code, Json, Script
from gdsheet.page.views.geometry import WIDTH
from gdsheet.page.views.plot import clipped
from gdsheet.page.views.view import Place, View
from gdsheet.program.network.footprint import Footprint
from gdsheet.program.network.pictures import is_share

_TITLE, _GAP = 15, 12  # pixels


@Formula
def shading(value: Expr, greatest: Expr) -> list[Expr]:
    """The colour's strength, which leaves a number on it legible."""
    return [0.75 * call("abs", value) / (greatest + 1e-300)]


class Panel(Struct, frozen=True):
    """One array, or for an array of rows that of the view's row number `row`."""

    tensor: Tensor
    footprint: Footprint
    cell: tuple[float, float]  # width and height
    title: str = ""
    row: int = 0
    margin: int = 0  # for the labels
    decimals: int | None = None  # if its numbers are written in
    marked: Collection[int] = ()  # items that are outlined
    absent: Collection[int] = ()

    @property
    def top(self) -> int:
        return _TITLE * (bool(self.title) + bool(self.footprint.headings))


class Shaded(View):
    """`lines` has the panels of each line, and `rows` the table's rows that they show."""

    module = "shaded"

    def __init__(
        self,
        page: Page,
        key: str,
        lines: Sequence[Sequence[Panel]],
        rows: Sequence[int] = (0,),
        *,
        more: Sequence[Equation] = (),
        place: Place = Place.VIEWS,
    ) -> None:
        super().__init__(page)
        self.key, self.lines, self.rows, self.place = key, lines, list(rows), place
        self.problem = page.trials.problem
        self.program = Program(more, self.problem.program)
        self.panels = [panel for line in lines for panel in line]
        self.rank = 1

    def still(self) -> Picture:
        values = Values(self.program, self.problem.work_out(self.page.run.path[-1], np.array(self.rows)))
        parts, width, top = [], WIDTH, 0.0
        for line in self.lines:
            left = 0.0
            for panel in line:
                parts.append(f'<g transform="translate({left + panel.margin:.0f} {top + panel.top:.0f})">')
                parts += *_labels(panel), *_cells(panel, values), "</g>"
                left += panel.margin + panel.footprint.width * panel.cell[0] + _GAP
            width = max(width, int(left))
            top += max(panel.top + panel.footprint.height * panel.cell[1] for panel in line) + _GAP
        caption = self.page.say(f"layers.figure.{self.key}")
        box = f"0 0 {width} {top - _GAP:.0f}"
        opening = f'<svg class="plot shaded" viewBox="{box}" role="img" aria-label="{escape(caption)}">'
        return Picture(Markup(f"{opening}{''.join(parts)}</svg>"), caption)

    def describe(self, script: Script) -> Json:
        wanted = [panel.tensor for panel in self.panels]
        return {
            "rows": self.rows,
            "equations": script.needed(self.problem, wanted, self.program),
            "shading": Code(shading.javascript),
            "panels": [
                {
                    "slot": script.slot(panel.tensor),
                    "first": panel.row * len(panel.footprint.spots) if axis_of(panel.tensor) == ROW else 0,
                    "greatest": 1 if is_share(panel.tensor) else None,
                    "decimals": panel.decimals,
                }
                for panel in self.panels
            ],
        }


def _text(style: str, x: float, y: float, escaped: str) -> str:
    return f'<text class="{style}" x="{x:.4g}" y="{y:.4g}">{escaped}</text>'


def _labels(panel: Panel) -> Iterator[str]:
    (width, height), shape = panel.cell, panel.footprint
    if panel.title:
        room = int((shape.width * width + panel.margin + _GAP) / 5.5)
        yield _text("begin", -panel.margin, 11 - panel.top, clipped(panel.title, room))
    for column, text in shape.headings.items():
        yield _text("small", (column + 0.5) * width, -4, clipped(text, max(3, int(width / 4.7))))
    for line, text in shape.labels.items() if panel.margin else ():
        yield _text("small end", -3, (line + 0.5) * height + 3, clipped(text, panel.margin // 5))


def _cells(panel: Panel, values: Values) -> Iterator[str]:
    (width, height), every = panel.cell, values[panel.tensor]
    items = np.nan_to_num(every[..., 0, panel.row if every.shape[-1] > 1 else 0].ravel())
    (strengths,) = shading(items, 1.0 if is_share(panel.tensor) else np.abs(items).max())
    yield '<g class="cells">'
    for place, ((line, column), item, strength) in enumerate(
        zip(panel.footprint.spots, items, strengths, strict=True)
    ):
        mark = "absent" if place in panel.absent else "marked" if place in panel.marked else ""
        style = f"below {mark}" if item < 0 else mark
        box = f'x="{column * width:g}" y="{line * height:g}" width="{width:g}" height="{height:g}"'
        yield f'<rect class="{style}" {box} fill-opacity="{strength:.2f}"/>'
        if panel.decimals is not None:
            text = f"{item:z.{panel.decimals}f}".replace("-", "−")
            yield _text("", (column + 0.5) * width, (line + 0.5) * height + 3.5, text)
    yield "</g>"
