"""Something to play with on Start: words at the left, and beside them a gallery of small matrices."""

from collections.abc import Mapping

from gdsheet.program.network import Form
from gdsheet.program.network.model import LayeredModel
from gdsheet.program.network.pictures import takes
from gdsheet.workbook.cells import Scope
from gdsheet.workbook.sheets.panel import Panel
from gdsheet.workbook.sheets.play import drawing, ratings, writing
from gdsheet.workbook.sheets.readings import Readings


def write(panel: Panel, readings: Readings, moments: Mapping[str, Scope]) -> bool:
    """Whether that takes the place of the usual box for a prediction."""
    model = panel.setup.problem.model
    if readings.overlay:
        ratings.write(panel, readings.overlay, moments["last"])
    if not isinstance(model, LayeredModel):
        return False
    if takes(model.network) == Form.IMAGE:
        drawing.write(panel, model.network, moments["last"])
    elif takes(model.network) == Form.WORDS:
        writing.write(panel, model, readings, moments)
    return takes(model.network) in (Form.IMAGE, Form.WORDS)
