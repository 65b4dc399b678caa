"""Draw a picture in a yellow grid, and see what the filters make of it."""

import numpy as np

from gdsheet.algebra.logic import equal
from gdsheet.program.network import Network
from gdsheet.program.network.footprint import footprint
from gdsheet.program.network.pictures import with_role
from gdsheet.workbook import formulas as f
from gdsheet.workbook.arrays.shelves import Matrix
from gdsheet.workbook.cells import Scope
from gdsheet.workbook.sheets import guide
from gdsheet.workbook.sheets.panel import Panel
from gdsheet.workbook.sheets.play.gallery import Gallery
from gdsheet.workbook.styles import INPUT, NOTE, Role, narrow
from gdsheet.workbook.xlsx.appearance import ink

_SQUARE = 2.6  # a column as wide as a row is tall


def write(panel: Panel, network: Network, final: Scope) -> None:
    setup, say = panel.setup, panel.say
    problem, dataset = setup.problem, setup.problem.dataset
    (image,) = with_role(network, "image")
    pixels = np.array([dataset.numbers[name] for name in dataset.inputs])
    brightest = float(np.abs(pixels).max())
    panel.section("draw")
    panel.paragraph(say("play.draw", brightest=f"{brightest:g}"), NOTE)
    maps = [each for each in with_role(network, "activation") if each.down][:1]
    matrices = [Matrix(image, say("play.drawing"), Role.DATA, footprint(image)._replace(headings={}))]
    matrices += [
        Matrix(each, say("play.maps"), Role.FORWARD, footprint(each, say("bands.filter", number="{}")))
        for each in maps
    ]
    gallery = Gallery(panel, matrices, _SQUARE, labelled=False)
    gallery.standing.put_headings()
    # It opens on a picture that the model has not been trained on, if there is one.
    cells = [
        places.put(pixel, INPUT.but(size=8, align="center")).at(0)
        for places, pixel in zip(gallery.standing.places(image), pixels[:, -1].tolist(), strict=True)
    ]
    grid = gallery.area(image)
    gallery.sheet.accept([grid], say("input.number"))
    ink(gallery.sheet, grid, brightest)
    drawing = setup.book.define("drawing", grid)
    # By position, so that a cut and paste within the grid moves the ink and nothing else.
    inputs: Scope = {
        column: f.formula(f"N(INDEX({{}},{y + 1},{x + 1}))", drawing, value=cell.value)
        for column, cell, (y, x) in zip(problem.model.inputs, cells, np.ndindex(image.shape), strict=True)
    }
    filled = f.formula("COUNTA({})", drawing, value=float(len(cells)))
    are_numbers = equal(f.formula("COUNT({})", drawing, value=float(len(cells))), filled)
    worked = guide.predictions(
        panel, final, inputs, f.either(are_numbers, "", say("play.only_numbers")), maps
    )
    for each in maps:
        gallery.show(each, each, worked[each], narrow(Role.FORWARD).but(size=7, align="center", format="0.0"))
    gallery.close()
