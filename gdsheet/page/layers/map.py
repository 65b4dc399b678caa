"""Labels as points, at the first two numbers of their vectors."""

import numpy as np

from gdsheet.algebra.arrays import Tensor
from gdsheet.page.blocks import Picture
from gdsheet.page.context import Page
from gdsheet.page.scripts.script import Json, Script
from gdsheet.page.views.plot import Axis, Plot, clipped
from gdsheet.page.views.view import View
from gdsheet.program.network.pictures import MOST_MAPPED


class Map(View):
    module = "map"

    def __init__(self, page: Page, table: Tensor) -> None:
        super().__init__(page)
        self.table, self.names = table, [clipped(label, 16) for label in table.axes[0].labels[:MOST_MAPPED]]
        ends = page.run.path[[0, -1]].T[..., None]
        self.places = page.trials.problem.work_out(ends, slice(1))[table][: len(self.names), :2, :, 0]

    def still(self) -> Picture:
        say = self.page.say
        axes = [
            Axis.around(
                self.page.catalogue("layers.coordinate", number=side + 1), self.places[:, side], margin=0.2
            )
            for side in (0, 1)
        ]
        self.axes, plot = axes, Plot(*axes)
        xs, ys = np.transpose(self.places[:, :, -1])
        plot.dots(xs, ys, "model")
        plot.names(xs, ys, self.names)
        caption = say("layers.figure.map", column=self.table.axes[0].owner)
        return Picture(plot.svg(caption, say), caption)

    def describe(self, script: Script) -> Json:
        return {
            "axes": [axis.described() for axis in self.axes],
            "equations": script.needed(self.page.trials.problem, [self.table]),
            "slot": script.slot(self.table),
            "width": self.table.shape[1],
            "names": self.names,
        }
