"""The copy of its points that each chart draws.

A chart in Google Sheets has a single X range, so the series stand one under the other beside one X column.
Excel draws an error as 0 and protests at 0 on a log axis, so such a point hides under the one before it.
"""

from typing import TYPE_CHECKING

import numpy as np

from gdsheet.algebra.expression import UNIT, ZERO, Expr, call
from gdsheet.algebra.logic import above, all_of, at_most, holds, when
from gdsheet.workbook.cells import Cells, value_of
from gdsheet.workbook.styles import HEADING, PLAIN
from gdsheet.workbook.xlsx.book import Mask
from gdsheet.workbook.xlsx.charts import Chart, Trace

if TYPE_CHECKING:
    from gdsheet.workbook.layout import Places, Stack

_FARTHEST = 1e300  # LibreOffice draws no chart whose axis is longer than a float holds


def plotted(chart: Chart, stack: "Stack") -> Chart:
    """The same chart, over a new table on the stack. Outside its own rows, a series' column is blank."""
    if chart.is_plotted:
        return chart
    counts = [trace.x.rows.size for trace in chart.traces]
    stack.caption(chart.title)
    listing = stack.listing(sum(counts))
    across = listing.column(chart.x_title)
    before: tuple[Expr, Expr] = (ZERO, UNIT if chart.logarithmic else ZERO)
    columns, every_x = [], []
    for trace, rows in zip(chart.traces, np.split(listing.rows, np.cumsum(counts)[:-1]), strict=True):
        up = listing.next()
        _put_heading(up.on(listing.headings), trace)
        x, y = _flat(trace.x), _flat(trace.y)
        tests = [at_most(call("abs", x) + call("abs", y), _FARTHEST)]
        if chart.logarithmic:
            tests.append(above(y, 0))
        drawable = holds(all_of(*tests))
        xs = _put_guarded(across.on(rows), drawable, x, before[0])
        is_drawn = ~np.isin(np.arange(len(rows)), trace.gaps)
        ys = _put_guarded(up.on(rows), drawable, y, before[1], is_drawn)
        before = xs.at(-1), ys.at(-1)
        values = np.full(len(listing.rows), np.nan)
        values[rows - listing.rows[0]] = np.where(is_drawn, ys.value, np.nan)
        columns.append(up.holding(values))
        every_x.append(xs.value)
    shared = across.holding(np.concatenate(every_x))
    traces = [trace._replace(x=shared, y=y) for trace, y in zip(chart.traces, columns, strict=True)]
    return chart._replace(traces=traces, is_plotted=True)


def _put_heading(place: "Places", trace: Trace) -> None:
    if isinstance(trace.name, str):
        place.heading(trace.name)
    else:
        place.put(trace.name.fixed, HEADING.but(wrap=False))


def _flat(cells: Cells) -> Cells:
    values = np.broadcast_to(cells.value, cells.rows.shape)
    return Cells(cells.sheet, values.ravel(), cells.rows.ravel(), cells.column)


def _put_guarded(
    places: "Places", drawable: Expr, wanted: Cells, before: Expr, where: Mask | bool = True
) -> Cells:
    """For a point that cannot be drawn, the cell above stands in, and for the first point `before`."""
    values = np.append(value_of(before), wanted.value)
    kept = np.append(True, value_of(drawable))
    values = values[np.maximum.accumulate(np.where(kept, np.arange(len(values)), 0))].astype(float)
    is_first = places.rows == places.rows[0]
    over = places.on(places.rows - 1).holding(values[:-1]).fixed
    places.put(when(drawable, wanted, before), PLAIN, where=is_first & where, value=values[1:])
    places.put(when(drawable, wanted, over), PLAIN, where=~is_first & where, value=values[1:])
    return places.holding(values[1:])
