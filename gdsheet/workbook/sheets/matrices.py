"""One row through a network as matrices, on Inspect: forward down the layers, then backward.

A layer's inputs run along the top of its weights, so each weighted sum reads across a row.
"""

from collections.abc import Sequence
from typing import NamedTuple

from gdsheet.algebra.axes import of
from gdsheet.algebra.derivative import derivative
from gdsheet.algebra.expression import ONE, Equation, Expr, Kind, Op, Sym, inline, is_op, substitute, symbols
from gdsheet.program.layers import Layer
from gdsheet.program.recipe import ROW_LOSS
from gdsheet.workbook.cells import Scope
from gdsheet.workbook.layout import Place, Stack
from gdsheet.workbook.rows import in_cells
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.styles import HEADING, LABEL, Role
from gdsheet.workbook.words import ROLES

_FEWEST_COLUMNS, _BESIDE = 5, 3


class _Line(NamedTuple):
    label: Place
    matrix: list[Place]
    beside: list[Place]


def put(setup: Setup, stack: Stack, layers: Sequence[Layer], given: Scope) -> Scope:
    """`given` has the chosen row's data and the parameters. The result has the cells written here instead."""
    page = _Matrices(setup, stack, max(_FEWEST_COLUMNS, *(len(layer.inputs) for layer in layers)), given)
    for number, layer in enumerate(layers, 1):
        page.forward(number, layer)
    page.error()
    for number, layer in reversed(list(enumerate(layers, 1))):
        page.backward(number, layer)
    return page.scope


class _Matrices:
    def __init__(self, setup: Setup, stack: Stack, width: int, given: Scope) -> None:
        self.stack, self.width, self.scope = stack, width, dict(given)
        self.say, self.words, self.free = setup.say, setup.words, setup.problem.free
        self.model, self.recipe = setup.problem.model, setup.recipe
        self.program, self.rules = setup.problem.program, dict(self.recipe.row)

    def line(self) -> _Line:
        line = self.stack.line()
        return _Line(
            line.next(), [line.next() for _ in range(self.width)], [line.next() for _ in range(_BESIDE)]
        )

    def banner(self, title: str, role: Role) -> None:
        label, matrix, beside = self.line()
        label.put(title, role.banner)
        for place in (*matrix, *beside):
            place.put(None, role.banner)

    def name(self, symbol: Sym) -> str:
        return self.words.heading(symbol).split("\n")[0]

    def formula(self, expr: Expr, *, may_vanish: bool = False) -> Expr:
        """What has no cell here, such as a square between two layers, is written out in it."""
        unplaced = inline(self.program.needed(symbols(expr), self.scope))
        return in_cells(substitute(expr, unplaced), self.scope, may_vanish=may_vanish)

    def work_out(self, place: Place, symbol: Sym) -> None:
        formula = self.formula(self.rules[symbol], may_vanish=symbol == ROW_LOSS)
        self.scope[symbol] = place.put(formula, ROLES[symbol.kind].strong).fixed

    def open(self, title: str, role: Role, layer: Layer, beside: Sequence[str]) -> list[_Line]:
        """The banner, the inputs along the top, and a line for each unit."""
        self.banner(title, role)
        headings, values = self.line(), self.line()
        values.label.put(self.say("matrices.input"), LABEL)
        for heading, value, symbol in zip(headings.matrix, values.matrix, layer.inputs, strict=False):
            heading.heading(self.name(symbol), ROLES[symbol.kind].heading)
            self.scope[symbol] = value.put(
                self.formula(symbol), ROLES[symbol.kind].cell.but(tidy=symbol != ONE)
            ).fixed
        for place, text in zip(values.beside, beside, strict=False):
            if text:
                place.label(text, role.heading)
        lines = [self.line() for _ in layer.weights]
        for line, unit in zip(lines, layer.weights, strict=True):
            line.label.label(unit.name.rpartition("=")[2])
        self.stack.line()
        return lines

    def activated(self, unit: Sym) -> Equation | None:
        """The activation that follows a weighted sum."""
        following = (
            each for each in self.model.equations if isinstance(each.expr, Op) and each.expr.args == (unit,)
        )
        return next(following, None) if unit.kind == Kind.NET else None

    def forward(self, number: int, layer: Layer) -> None:
        activations = [self.activated(unit) for unit in layer.weights]
        functions = sorted({each.expr.name for each in activations if each and isinstance(each.expr, Op)})
        beside = [self.say("matrices.sum"), f"{'/'.join(functions)}(u)" if functions else ""]
        lines = self.open(self.say("matrices.forward", layer=number), Role.FORWARD, layer, beside)
        for line, (unit, weights), activation in zip(lines, layer.weights.items(), activations, strict=True):
            for source, parameter in weights.items():
                place = line.matrix[layer.inputs.index(source)]
                self.scope[parameter] = place.put(self.scope[parameter], Role.PARAMETER.cell)
            self.work_out(line.beside[0], unit)
            if activation:
                self.work_out(line.beside[1], activation.symbol)

    def error(self) -> None:
        self.banner(self.say("matrices.error"), Role.ERROR)
        headings, lines, foot = self.line(), [self.line() for _ in self.model.predictions], self.line()
        self.stack.line()
        shared = [s for s in self.model.definitions if s not in self.scope and s.kind != Kind.PREDICTION]
        for heading, place, symbol in zip(headings.beside, lines[0].beside, shared, strict=False):
            heading.heading(self.name(symbol), Role.FORWARD.heading)
            self.work_out(place, symbol)
        titles = {"prediction": Role.FORWARD.heading, "actual": HEADING, "residual": Role.ERROR.heading}
        for heading, (key, style) in zip(headings.matrix, titles.items(), strict=False):
            heading.heading(self.say(f"column.{key}"), style)
        for line, prediction in zip(lines, self.model.predictions, strict=True):
            predicted, actual, residual, *guards = line.matrix
            line.label.put(prediction.name.rpartition("=")[2], LABEL)
            if prediction in self.scope:
                predicted.put(self.scope[prediction], Role.FORWARD.strong)
            else:
                self.work_out(predicted, prediction)
            target = of(Kind.DATA, prediction)
            self.scope[target] = actual.put(self.scope[target], Role.DATA.cell).fixed
            self.work_out(residual, of(Kind.RESIDUAL, prediction))
            logarithms = [symbol for symbol, _ in self.recipe.logarithms if symbol.name == prediction.name]
            for heading, place, symbol in zip(
                headings.matrix[len(titles) :], guards, logarithms, strict=False
            ):
                self.work_out(place, symbol)
                if line is lines[0]:
                    heading.label(
                        self.say("matrices.ln_other" if symbol.owner == "no" else "matrices.ln"),
                        Role.ERROR.heading,
                    )
        _, label, loss, *_ = foot.matrix
        label.put(self.say("word.loss"), LABEL)
        self.work_out(loss, ROW_LOSS)

    def backward(self, number: int, layer: Layer) -> None:
        activations = [self.activated(unit) for unit in layer.weights]
        through = [each if each and each.symbol in self.recipe.deltas else None for each in activations]
        beside = (
            [self.say(f"matrices.{key}") for key in ("arriving", "slope", "delta")]
            if any(through)
            else ["", "", "δ"]
        )
        lines = self.open(self.say("matrices.backward", layer=number), Role.GRADIENT, layer, beside)
        for line, (unit, weights), activation in zip(lines, layer.weights.items(), through, strict=True):
            if unit not in self.recipe.deltas:
                continue
            delta = Sym(Kind.DELTA, unit.name)
            content = self.formula(self.rules.get(delta, self.recipe.deltas[unit]))
            if activation:
                factors = (
                    self.recipe.deltas[activation.symbol],
                    derivative(activation.expr, unit, activation.symbol),
                )
                arriving, slope = (
                    place.put(self.formula(factor), Role.GRADIENT.cell)
                    for place, factor in zip(line.beside, factors, strict=False)
                )
                content = arriving * slope
            self.scope[delta] = line.beside[-1].put(content, Role.GRADIENT.strong).fixed
            for source, parameter in weights.items():
                if parameter in self.free:
                    place, term = line.matrix[layer.inputs.index(source)], of(Kind.TERM, parameter)
                    cell = place.put(self.scope[delta] * self.scope[source], Role.GRADIENT.cell)
                    if not is_op(self.rules[term], "add"):  # a shared parameter's term has other parts too
                        self.scope[term] = cell.fixed
