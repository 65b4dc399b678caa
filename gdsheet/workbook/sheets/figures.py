"""The charts of the fit, the loss and the path, with the tables on Workings that they draw."""

from collections.abc import Mapping, Sequence

import numpy as np

from gdsheet.algebra.expression import Expr, Sym, call
from gdsheet.descent.recipe import LOSS
from gdsheet.descent.rounding import round_down
from gdsheet.report.thinning import spread_out
from gdsheet.workbook import formulas as f
from gdsheet.workbook.charts import Figure, Trace
from gdsheet.workbook.columns import Scope
from gdsheet.workbook.draft import Draft, Point
from gdsheet.workbook.live import Ref
from gdsheet.workbook.sheets.data import DataCells
from gdsheet.workbook.sheets.descent import STEP
from gdsheet.workbook.sheets.result import ACTUAL_CLASS, class_number
from gdsheet.workbook.sheets.workings import Table, Workings
from gdsheet.workbook.styles import INDEX, INK, SERIES, Role

_MOST_STEPS = 1500
_MOST_ROWS = 300
_CURVE_POINTS = 41
_MAP_COLUMNS, _MAP_ROWS = 37, 15
_SHOWN, _LAST = SERIES[1], SERIES[0]


def thinned(workings: Workings, cells: Mapping[Sym, Ref], wanted: Sequence[Sym]) -> dict[Sym, Ref]:
    """The steps to draw: all of them, or of a long run the early ones and an even spread."""
    count = len(cells[STEP].row)
    if count <= _MOST_STEPS + 1:
        return {symbol: cells[symbol] for symbol in (STEP, *wanted)}
    steps = spread_out(count, 300, first=150)
    table = workings.table("steps", len(steps))
    headings = {STEP: workings.draft.say("word.step"), LOSS: "E"}
    return {s: table.add(headings.get(s, s.name), cells[s][steps, 0]) for s in (STEP, *wanted)}


def loss_figure(draft: Draft, steps: Mapping[Sym, Ref], epochs: Mapping[Sym, Ref] | None) -> Figure:
    say = draft.say
    traces = [Trace(say("word.loss"), steps[STEP], steps[LOSS], Role.ERROR.dark, "line")]
    if epochs:
        traces = [
            Trace(say("group.batch_loss"), steps[STEP], steps[LOSS], SERIES[4], "thin"),
            Trace(say("epochs.loss"), epochs[STEP], epochs[LOSS], Role.ERROR.dark, "line"),
        ]
    return Figure(say("chart.loss"), say("word.step"), say("word.loss"), traces, x_end=draft.run.steps)


def path_figure(draft: Draft, workings: Workings, steps: Mapping[Sym, Ref], shown: Point) -> Figure:
    say = draft.say
    x, y = draft.pair if len(draft.pair) > 1 else (STEP, *draft.pair)
    table = workings.table("shown", 1)
    names = [say("word.step") if symbol == STEP else symbol.name for symbol in (x, y)]
    here = [
        table.add(name, shown.get(symbol, draft.shown_step))
        for name, symbol in zip(names, (x, y), strict=True)
    ]
    traces = [
        Trace(say("chart.every_step"), steps[x], steps[y], _LAST, "trail"),
        Trace(say("chart.shown"), here[0], here[1], _SHOWN, "spot"),
    ]
    return Figure(say("chart.path"), names[0], names[1], traces)


def fit_figures(
    draft: Draft, workings: Workings, data: DataCells, result: Scope, shown: Point, final: Point
) -> list[Figure]:
    """The picture that suits the inputs and the target. One that can hold only one step comes twice."""
    fit, problem = _Fit(draft, workings, data, result, shown, final), draft.problem
    model, inputs = problem.original, problem.original.inputs
    numeric = all(symbol.name in problem.dataset.numbers for symbol in inputs)
    if numeric and len(inputs) == 1 and len(model.predictions) == 1:
        return [fit.curve(inputs[0])]
    if not problem.classes:
        return [fit.predicted_against_actual()]
    flat = numeric and len(inputs) == 2
    if flat and len(model.scores) == 1 and model.is_linear(model.scores, inputs):
        return [fit.straight_boundary(*inputs)]
    figures = []
    for key, point in (("chart.last", final), ("chart.shown", shown)):
        figure = fit.regions(inputs[0], inputs[1], point) if flat else fit.confidence(point)
        figures.append(figure._replace(title=draft.say("chart.at", title=figure.title, step=draft.say(key))))
    return figures


class _Fit:
    def __init__(
        self, draft: Draft, workings: Workings, data: DataCells, result: Scope, shown: Point, final: Point
    ) -> None:
        self.draft, self.workings, self.data, self.say = draft, workings, data, draft.say
        self.result, self.shown, self.final = result, shown, final
        self.model = draft.problem.model
        self.rows = spread_out(draft.plan.rows, _MOST_ROWS)
        self.table = workings.table("rows", len(self.rows))
        self.numbers = self.table.add("i", self.rows + 1, INDEX)

    def copy(self, symbol: Sym, heading: str = "") -> Ref:
        return self.table.add(heading or self.draft.words.heading(symbol), self.result[symbol][self.rows])

    def at(self, point: Point) -> Scope:
        scope = {symbol: cells[self.rows] for symbol, cells in self.data.columns.items()}
        return self.table.work_out(list(self.draft.recipe.forward), {**self.draft.scope, **scope, **point})

    def spaced(self, table: Table, symbol: Sym, shares: np.ndarray) -> Ref:
        """Values of an input, at these shares of the way from its least to its greatest."""
        ends = self.workings.table("ends", 1)
        low, high = (
            ends.add(f"{name} {symbol.name}", find(self.data.ranges[symbol])).at(0)
            for name, find in (("min", f.smallest), ("max", f.largest))
        )
        return table.add(symbol.name, low + table.add(self.say("workings.share"), shares) * (high - low))

    def curve(self, x: Sym) -> Figure:
        say, (target,), (prediction,) = self.say, self.model.targets, self.model.predictions
        table = self.workings.table("curve", _CURVE_POINTS)
        grid = self.spaced(table, x, np.linspace(0, 1, _CURVE_POINTS))
        traces = [
            Trace(say("chart.data"), self.copy(x), self.copy(target), INK, "dots"),
            Trace(
                say("chart.shown"), grid, table.predict({x: grid}, self.shown)[prediction], _SHOWN, "dashed"
            ),
            Trace(say("chart.last"), grid, table.predict({x: grid}, self.final)[prediction], _LAST, "line"),
        ]
        return Figure(say("chart.fit"), x.name, target.name, traces)

    def predicted_against_actual(self) -> Figure:
        say, target, prediction = self.say, self.model.targets[0], self.model.predictions[0]
        actual = self.copy(target)
        diagonal = self.spaced(self.workings.table("diagonal", 2), target, np.array([0.0, 1.0]))
        traces = [
            Trace(say("chart.perfect"), diagonal, diagonal, SERIES[-1], "thin"),
            Trace(say("chart.shown"), actual, self.at(self.shown)[prediction], _SHOWN, "dots", 1),
            Trace(say("chart.last"), actual, self.copy(prediction), _LAST, "dots"),
        ]
        return Figure(
            say("chart.predicted"), say("chart.actual", name=target.name), say("column.prediction"), traces
        )

    def by_class(
        self, table: Table, classes: Ref, x: Ref, y: Ref, spare: Sequence[Expr]
    ) -> list[tuple[Ref, Ref]]:
        """Two columns per class. Other classes' points hide under its first, as #N/A would be an error."""
        pairs = []
        firsts = self.workings.table("firsts", 1)
        for number, label in enumerate(self.draft.problem.classes, 1):
            hidden = [
                firsts.add(
                    label, f.if_error(f.index(cells.whole, f.match(number, classes.whole)), fallback)
                ).at(0)
                for cells, fallback in zip((x, y), spare, strict=True)
            ]
            xs, ys = (
                table.add(label, f.if_(f.equal(classes, number), cells, under))
                for cells, under in zip((x, y), hidden, strict=True)
            )
            pairs.append((xs, ys))
        return pairs

    def class_dots(self, x: Ref, y: Ref) -> list[Trace]:
        classes = self.copy(ACTUAL_CLASS, self.say("result.actual_class"))
        pairs = self.by_class(self.table, classes, x, y, (x.at(0), y.at(0)))
        return [
            Trace(label, *pair, SERIES[number % len(SERIES)], "dots", number)
            for number, (label, pair) in enumerate(zip(self.draft.problem.classes, pairs, strict=True))
        ]

    def confidence(self, point: Point) -> Figure:
        scope = self.at(point)
        misses = [
            call("abs", scope[p] - scope[y])
            for p, y in zip(self.model.predictions, self.model.targets, strict=True)
        ]
        right = self.table.add(self.say("chart.probability"), 1 - call("max", *misses))
        return Figure(
            self.say("chart.confidence"),
            self.say("chart.row"),
            self.say("chart.probability"),
            self.class_dots(self.numbers, right),
            y_start=0,
            y_end=1,
        )

    def plane(self, x: Sym, y: Sym, traces: Sequence[Trace]) -> Figure:
        # Left to itself, an axis starts at 0 and squeezes data like 170 to 210 into a strip.
        values = self.draft.problem.columns[y]
        spread = float(np.ptp(values))
        far = spread and values.min() > spread and not self.draft.problem.settings.spare_rows
        start = (values.min() // round_down(spread / 4) - 1) * round_down(spread / 4) if far else None
        return Figure(self.say("chart.boundary"), x.name, y.name, traces, y_start=start)

    def straight_boundary(self, x: Sym, y: Sym) -> Figure:
        lines = [
            Trace(self.say("chart.shown"), *self.line(x, y, self.shown), SERIES[-1], "dashed"),
            Trace(self.say("chart.last"), *self.line(x, y, self.final), INK, "line"),
        ]
        return self.plane(x, y, [*self.class_dots(self.copy(x), self.copy(y)), *lines])

    def line(self, x: Sym, y: Sym, point: Point) -> tuple[Ref, Ref]:
        """Where the score is 0, between the two points at which that leaves the data's box."""
        corners = self.workings.table("corners", 3)
        xs, ys = (
            self.spaced(corners, x, np.array([0.0, 1, 0])),
            self.spaced(corners, y, np.array([0.0, 0, 1])),
        )
        scores = corners.predict({x: xs, y: ys}, point)[self.model.scores[0]]
        base, along, up = scores.at(0), scores.at(1) - scores.at(0), scores.at(2) - scores.at(0)
        ends = self.workings.table("boundary", 2)
        side = ends.add(self.say("workings.share"), np.array([0.0, 1.0]))

        def within(share: Expr) -> Expr:
            return f.if_error(call("max", 0, f.least(1, share)), side)

        across = ends.add(self.say("workings.share"), within(-(base + side * up) / along))
        rising = within(-(base + across * along) / up)
        return (
            ends.add(x.name, xs.at(0) + across * (xs.at(1) - xs.at(0))),
            ends.add(y.name, ys.at(0) + rising * (ys.at(2) - ys.at(0))),
        )

    def regions(self, x: Sym, y: Sym, point: Point) -> Figure:
        """Dots in the predicted class's colour: small, as programs differ on which series is on top."""
        data = self.copy(x), self.copy(y)
        table = self.workings.table("map", _MAP_COLUMNS * _MAP_ROWS)
        shares = np.meshgrid(np.linspace(-0.1, 1.1, _MAP_COLUMNS), np.linspace(-0.1, 1.1, _MAP_ROWS))
        xs, ys = self.spaced(table, x, shares[0].ravel()), self.spaced(table, y, shares[1].ravel())
        scope = table.predict({x: xs, y: ys}, point)
        predicted = class_number([scope[score] for score in self.model.scores], 0)
        classes = table.add(self.say("result.predicted_class"), predicted, INDEX)
        pairs = self.by_class(table, classes, xs, ys, [cells.at(0) for cells in data])
        shades = [
            Trace(self.say("chart.region", name=label), *pair, _pale(SERIES[number % len(SERIES)]), "shade")
            for number, (label, pair) in enumerate(zip(self.draft.problem.classes, pairs, strict=True))
        ]
        return self.plane(x, y, [*self.class_dots(*data), *shades])


def _pale(colour: str) -> str:
    return "".join(f"{255 - (255 - part) // 2:02X}" for part in bytes.fromhex(colour))
