"""The charts of a model with --layers, --image or --text."""

from gdsheet.program.network import pictures
from gdsheet.program.network.model import LayeredModel
from gdsheet.workbook.cells import Scope
from gdsheet.workbook.sheets.figures import Charts
from gdsheet.workbook.styles import SERIES
from gdsheet.workbook.xlsx.charts import Chart, Trace


def of_layers(charts: Charts, model: LayeredModel, found: Scope) -> list[Chart]:
    """The loss, and a map of the labels if they have vectors."""
    setup, say, loss = charts.setup, charts.say, charts.loss(found)
    if (table := pictures.mapped(model.network)) is None:
        return [loss]
    (members,) = (each.members for each in model.network.weights if each.tensor == table)
    labels, width = table.axes[0].labels[: pictures.MOST_MAPPED], table.shape[1]
    listing, titles = setup.table("map", len(labels)), [say("layers.coordinate", number=n) for n in (1, 2)]
    listing.name(table.axes[0].owner, labels)
    x, y = (
        listing.column(title).put_each([found[members[width * line + item]] for line in range(len(labels))])
        for item, title in enumerate(titles)
    )
    dots = [
        Trace(label, x[line : line + 1], y[line : line + 1], SERIES[line % 5], "named", line)
        for line, label in enumerate(labels)
    ]
    return [Chart(say("chart.map", column=table.axes[0].owner), titles[0], titles[1], dots), loss]
