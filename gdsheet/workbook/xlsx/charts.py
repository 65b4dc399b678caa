"""Native scatter charts over live cells."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np
from openpyxl.chart import ScatterChart
from openpyxl.chart.data_source import AxDataSource, NumDataSource, NumFmt, NumRef, StrData, StrRef, StrVal
from openpyxl.chart.label import DataLabelList
from openpyxl.chart.marker import Marker
from openpyxl.chart.series import SeriesLabel, XYSeries
from openpyxl.chart.shapes import GraphicalProperties
from openpyxl.chart.text import RichText, Text
from openpyxl.chart.title import Title
from openpyxl.drawing.line import LineProperties
from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, OneCellAnchor
from openpyxl.drawing.text import CharacterProperties, Paragraph, ParagraphProperties, RegularTextRun
from openpyxl.drawing.xdr import XDRPositiveSize2D
from openpyxl.utils.units import cm_to_EMU

from gdsheet.descent.rounding import round_down
from gdsheet.workbook.cells import Cell, Cells
from gdsheet.workbook.styles import GREY, INK, ROW_HEIGHT, RULE
from gdsheet.workbook.xlsx.book import Sheet
from gdsheet.workbook.xlsx.rows_xml import legal_text

_POINT = 12_700  # in the drawing unit
_POINTS_PER_CM, _WIDTH_PER_CM = 72 / 2.54, 5.55
_MARKERS: Any = ("circle", "triangle", "diamond", "square")


Stroke = Literal["dots", "line", "fine", "thin", "dashed", "trail", "shade", "spot", "plus", "cross", "named"]


class Trace(NamedTuple):
    name: str | Cell
    x: Cells
    y: Cells
    colour: str
    look: Stroke
    shape: int = 0  # so that classes differ by more than colour
    gaps: Sequence[int] = ()  # the points that are left out, so that a line breaks there


class Chart(NamedTuple):
    title: str
    x_title: str
    y_title: str
    traces: Sequence[Trace]
    logarithmic: bool = False
    x_end: float | None = None
    y_start: float | None = None
    y_end: float | None = None
    is_plotted: bool = False  # whether its traces are already the copy that `plotting` makes


def draw(sheet: Sheet, charts: Sequence[Chart], row: int, column: int, size: tuple[float, float]) -> None:
    """One under the other, in a column that is made to fit them. `size` is in centimetres."""
    sheet.widths[column] = size[0] * _WIDTH_PER_CM
    pitch = size[1] * _POINTS_PER_CM + 4

    def place() -> None:
        for number, figure in enumerate(charts):
            chart = _chart(sheet, figure)
            top, lower = _lowered(sheet, row, 2 + number * pitch)
            corner = AnchorMarker(col=column - 1, row=top - 1, rowOff=int(lower * _POINT))
            chart.anchor = OneCellAnchor(corner, XDRPositiveSize2D(*map(cm_to_EMU, size)))
            sheet.settings.add_chart(chart)
        bottom, _ = _lowered(sheet, row, len(charts) * pitch)
        sheet.reach(bottom, column)
        sheet.printed_rows = max(sheet.printed_rows or 0, bottom)

    # After the paragraphs, and the heights that they go on to ask for.
    sheet.finishing.append(lambda: sheet.finishing.append(place))


def _lowered(sheet: Sheet, row: int, points: float) -> tuple[int, float]:
    """The row that lies so far below the top of another, and how far into it."""
    while points >= (height := sheet.heights.get(row, ROW_HEIGHT)):
        points, row = points - height, row + 1
    return row, points


def _chart(sheet: Sheet, figure: Chart) -> ScatterChart:
    chart: Any = ScatterChart(scatterStyle="lineMarker", varyColors=False)
    chart.roundedCorners = False
    chart.title = _title(figure.title, 12, INK)
    chart.graphical_properties = _outlined(RULE)
    axes = (
        (chart.x_axis, figure.x_title, [trace.x for trace in figure.traces]),
        (chart.y_axis, figure.y_title, [trace.y for trace in figure.traces]),
    )
    for axis, title, columns in axes:
        axis.delete = False
        axis.title = _title(title, 10, GREY)
        axis.tickLblPos = "low"
        huge = any(np.any(np.abs(cells.value) >= 1e7) for cells in columns)
        # An edit can make them huge too.
        axis.numFmt = NumFmt("0.0E+00" if huge else "[<10000000]General;0.0E+00", sourceLinked=False)
        axis.graphicalProperties = _outlined(RULE)
        axis.majorGridlines.spPr = _outlined("EDF0F2")
    chart.x_axis.axPos = "b"
    if figure.x_end:
        chart.x_axis.scaling.min, chart.x_axis.scaling.max = 0, figure.x_end
        chart.x_axis.majorUnit = max(1, round_down(figure.x_end / 4))
    chart.y_axis.scaling.min, chart.y_axis.scaling.max = figure.y_start, figure.y_end
    if figure.logarithmic:
        chart.y_axis.scaling.logBase = 10
    chart.series = [_series(sheet, trace) for trace in figure.traces]
    if len(figure.traces) > 1 and all(trace.look != "named" for trace in figure.traces):
        chart.legend.position, chart.legend.overlay = "r", False
    else:
        chart.legend = None
    return chart  # type: ignore[no-any-return]


@cache
def _outlined(colour: str) -> GraphicalProperties:
    return GraphicalProperties(ln=LineProperties(solidFill=colour))


def _title(words: str, size: int, colour: str) -> Title:
    font = CharacterProperties(sz=100 * size, b=size > 10, solidFill=colour)
    paragraph = Paragraph(
        pPr=ParagraphProperties(defRPr=font), r=[RegularTextRun(font, legal_text(words)[:200])]
    )
    return Title(tx=Text(rich=RichText(p=[paragraph])), overlay=False)


def _series(sheet: Sheet, trace: Trace) -> XYSeries:
    def cached(cells: Cells) -> NumRef:
        address = cells.whole.spell(None)
        sheet.book.chart_caches[address] = cells.whole.value
        return NumRef(f=address)

    series: Any = XYSeries(
        xVal=AxDataSource(numRef=cached(trace.x)), yVal=NumDataSource(numRef=cached(trace.y))
    )
    if isinstance(trace.name, str):
        series.tx = SeriesLabel(v=legal_text(trace.name))
    else:
        cache = StrData(ptCount=1, pt=[StrVal(v=str(trace.name.value))])
        series.tx = SeriesLabel(strRef=StrRef(f=trace.name.fixed.spell(None), strCache=cache))
    series.smooth = False
    width = {"line": 2.25, "dashed": 1.75, "fine": 1.5, "thin": 0.75, "trail": 1.25}.get(trace.look)
    line = (
        LineProperties(solidFill=trace.colour, w=int(width * _POINT))
        if width
        else LineProperties(noFill=True)
    )
    line.prstDash = "dash" if trace.look == "dashed" else "solid"
    series.spPr = GraphicalProperties(ln=line, solidFill=None if width else trace.colour)
    few = np.count_nonzero(~np.isnan(trace.y.value)) < 40
    size = {
        "dots": 8 if few else 4,
        "trail": 4,
        "shade": 2,
        "spot": 9,
        "named": 8,
        "plus": 8 if few else 6,
        "cross": 11,
    }.get(trace.look)
    series.marker = Marker("none")
    if size:
        paint = GraphicalProperties(solidFill=trace.colour, ln=LineProperties(noFill=True))
        shape: Any = {"shade": "square", "cross": "x", "plus": "plus"}.get(trace.look)
        if shape in ("x", "plus"):
            paint.ln = LineProperties(solidFill=trace.colour, w=int(1.25 * _POINT))
            paint.solidFill, paint.noFill = None, True
        series.marker = Marker(shape or _MARKERS[trace.shape % 4], size, paint)
    if trace.look == "named":
        # What is not switched off, Excel shows.
        series.dLbls = DataLabelList(
            dLblPos="r",
            showSerName=True,
            showVal=False,
            showCatName=False,
            showLegendKey=False,
            showPercent=False,
            showBubbleSize=False,
        )
    return series  # type: ignore[no-any-return]
