"""One row through a network as matrices, on Inspect: forward down the layers, then backward.

A layer's inputs run along the top of its weights, so each weighted sum reads across a row.
"""

from collections.abc import Sequence

from gdsheet.algebra.derivative import derivative
from gdsheet.algebra.expression import ONE, Equation, Expr, Kind, Sym, is_op, substitute
from gdsheet.descent.layers import Layer
from gdsheet.descent.problem import Problem
from gdsheet.descent.recipe import COUNTED, ROW_LOSS
from gdsheet.workbook.columns import ROLES, Scope, guarded
from gdsheet.workbook.draft import Draft
from gdsheet.workbook.grid import Sheet
from gdsheet.workbook.styles import LABEL, Role

_LABELS = 1
_BESIDE = 3  # columns to the right of a matrix
_AROUND = 4  # a banner, headings and inputs above a matrix, and a gap below


def width(layers: Sequence[Layer]) -> int:
    return _LABELS + max(4, *(len(layer.inputs) for layer in layers)) + _BESIDE


def height(layers: Sequence[Layer], problem: Problem) -> int:
    if not layers:
        return 0
    return (
        2 * sum(len(layer.weights) + _AROUND for layer in layers)
        + len(problem.model.predictions)
        + _AROUND
        + 2
    )


def put(draft: Draft, sheet: Sheet, top: int, layers: Sequence[Layer], row: Scope) -> Scope:
    """`row` has the chosen row's data and the parameters. The result has the cells written here instead."""
    page = _Page(draft, sheet, top, layers, row)
    for number, layer in enumerate(layers, 1):
        page.forward(number, layer)
    page.error()
    for number, layer in reversed(list(enumerate(layers, 1))):
        page.backward(number, layer)
    return page.scope


class _Page:
    def __init__(self, draft: Draft, sheet: Sheet, top: int, layers: Sequence[Layer], row: Scope) -> None:
        self.draft, self.sheet, self.say, self.words = draft, sheet, draft.say, draft.words
        self.model = draft.problem.model
        self.recipe = draft.plan.switched_recipe if COUNTED in row else draft.problem.recipe
        self.rules = dict(guarded(draft.problem, equation) for equation in self.recipe.row)
        self.scope = dict(row)
        self.row = top
        self.last = width(layers)
        self.side = self.last - _BESIDE + 1
        self.placed: set[Sym] = set()

    def name(self, symbol: Sym) -> str:
        return self.words.heading(symbol).split("\n")[0]

    def work_out(self, row: int, column: int, symbol: Sym) -> None:
        cell = self.sheet.put(
            row, column, substitute(self.rules[symbol], self.scope), ROLES[symbol.kind].strong
        )
        self.scope[symbol] = cell.fixed
        self.placed.add(symbol)

    def open(
        self, title: str, role: Role, inputs: Sequence[Sym], units: Sequence[Sym], beside: Sequence[str]
    ) -> int:
        """The banner, the inputs along the top and the units down the side. Gives the first unit's row."""
        banner, headings, values, first = range(self.row, self.row + 4)
        self.sheet.band(banner, 1, self.last, title, role.banner)
        self.sheet.put(values, _LABELS, self.say("matrices.input"), LABEL)
        for column, symbol in enumerate(inputs, _LABELS + 1):
            self.sheet.heading(headings, column, self.name(symbol), ROLES[symbol.kind].heading)
            style = ROLES[symbol.kind].cell.but(tidy=symbol != ONE)
            self.scope[symbol] = self.sheet.put(values, column, self.scope[symbol], style).fixed
        for row, unit in enumerate(units, first):
            self.sheet.widen(_LABELS, label := unit.name.rpartition("=")[2])
            self.sheet.put(row, _LABELS, label, LABEL)
        for column, heading in enumerate(beside, self.side):
            if heading:
                self.sheet.widen(column, heading)
                self.sheet.put(values, column, heading, role.heading)
        self.row = first + len(units) + 1
        return first

    def activated(self, unit: Sym) -> Equation | None:
        """The activation that follows a weighted sum."""
        return next(
            (
                each
                for each in self.model.equations
                if unit.kind == Kind.NET and getattr(each.expr, "args", ()) == (unit,)
            ),
            None,
        )

    def forward(self, number: int, layer: Layer) -> None:
        activations = [self.activated(unit) for unit in layer.weights]
        functions = {getattr(equation.expr, "name", "") for equation in activations if equation}
        beside = [self.say("matrices.sum"), *[f"{'/'.join(sorted(functions))}(u)"] * bool(functions)]
        title = self.say("matrices.forward", layer=number)
        first = self.open(title, Role.FORWARD, layer.inputs, list(layer.weights), beside)
        for row, ((unit, weights), activation) in enumerate(
            zip(layer.weights.items(), activations, strict=True), first
        ):
            for source, parameter in weights.items():
                column = _LABELS + 1 + layer.inputs.index(source)
                self.scope[parameter] = self.sheet.put(
                    row, column, self.scope[parameter], Role.PARAMETER.cell
                )
            self.work_out(row, self.side, unit)
            if activation:
                self.work_out(row, self.side + 1, activation.symbol)

    def error(self) -> None:
        banner, headings, first = range(self.row, self.row + 3)
        outputs = list(zip(self.model.predictions, self.model.targets, self.recipe.residuals, strict=True))
        self.sheet.band(banner, 1, self.last, self.say("matrices.error"), Role.ERROR.banner)
        shared = [s for s in self.model.definitions if s not in self.placed and s.kind != Kind.PREDICTION][:2]
        for column, symbol in enumerate(shared, self.side):
            self.sheet.heading(headings, column, self.name(symbol), Role.FORWARD.heading)
            self.work_out(first, column, symbol)
        titles = {"prediction": Role.FORWARD, "actual": Role.DATA, "residual": Role.ERROR}
        for column, (key, role) in enumerate(titles.items(), _LABELS + 1):
            self.sheet.heading(headings, column, self.say(f"column.{key}"), role.heading)
        for row, (prediction, actual, (residual, _)) in enumerate(outputs, first):
            self.sheet.put(row, _LABELS, actual.name.rpartition("=")[2], LABEL)
            if prediction in self.placed:
                self.sheet.put(row, _LABELS + 1, self.scope[prediction], Role.FORWARD.strong)
            else:
                self.work_out(row, _LABELS + 1, prediction)
            self.scope[actual] = self.sheet.put(row, _LABELS + 2, self.scope[actual], Role.DATA.cell).fixed
            self.work_out(row, _LABELS + 3, residual)
        self.sheet.put(first + len(outputs), _LABELS + 2, self.say("word.loss"), LABEL)
        self.work_out(first + len(outputs), _LABELS + 3, ROW_LOSS)
        self.row = first + len(outputs) + 2

    def backward(self, number: int, layer: Layer) -> None:
        title = self.say("matrices.backward", layer=number)
        activations = [self.activated(unit) for unit in layer.weights]
        through = [each if each and each.symbol in self.recipe.deltas else None for each in activations]
        headings = [self.say("matrices.arriving"), self.say("matrices.slope")] if any(through) else ["", ""]
        beside = [*headings, self.say("matrices.delta") if any(through) else "δ"]
        first = self.open(title, Role.GRADIENT, layer.inputs, list(layer.weights), beside)
        for row, ((unit, weights), activation) in enumerate(
            zip(layer.weights.items(), through, strict=True), first
        ):
            if unit not in self.recipe.deltas:
                continue
            delta, named = Sym(Kind.DELTA, unit.name), self.recipe.deltas[unit]
            content = substitute(self.rules.get(delta, named), self.scope)
            if activation:
                factors = (
                    self.recipe.deltas[activation.symbol],
                    derivative(activation.expr, unit, activation.symbol),
                )
                arriving, slope = (
                    self.sheet.put(row, column, substitute(factor, self.scope), Role.GRADIENT.cell)
                    for column, factor in enumerate(factors, self.side)
                )
                content = arriving * slope
            self.scope[delta] = self.sheet.put(row, self.last, content, Role.GRADIENT.strong).fixed
            for source, parameter in weights.items():
                if parameter in self.draft.problem.free:
                    term: Expr = self.scope[delta] * self.scope[source]
                    cell = self.sheet.put(
                        row, _LABELS + 1 + layer.inputs.index(source), term, Role.GRADIENT.cell
                    )
                    if not self.is_shared(parameter):
                        self.scope[Sym(Kind.TERM, parameter.name)] = cell.fixed

    def is_shared(self, parameter: Sym) -> bool:
        return is_op(self.rules[Sym(Kind.TERM, parameter.name)], "add")
