"""The columns of a block of rows: the recipe's equations, each with a heading and a role.

Steps, Inspect and the exercises all lay out this one description.
"""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from gdsheet.algebra.expression import ONE, Equation, Expr, Kind, Num, Op, Sym, rewrite, substitute, symbols
from gdsheet.algebra.to_text import text
from gdsheet.algebra.tokens import display_width
from gdsheet.descent.model import SHIFT, SOFTMAX_TOTAL
from gdsheet.descent.problem import Problem
from gdsheet.descent.recipe import COUNTED, ROW_LOSS, Recipe
from gdsheet.locales import Catalogue
from gdsheet.methods.optimizers import RATE, TIME, Optimizer
from gdsheet.workbook.formulas import if_error
from gdsheet.workbook.grid import Sheet
from gdsheet.workbook.live import Ref, Rows
from gdsheet.workbook.styles import Role

Scope = dict[Sym, Any]
_LONGEST_HEADING = 70
ROLES = {
    **dict.fromkeys([Kind.DATA, Kind.ONE, Kind.SCALED, Kind.COUNTED], Role.DATA),
    **dict.fromkeys([Kind.VALUE, Kind.NET, Kind.SHIFT, Kind.PREDICTION], Role.FORWARD),
    **dict.fromkeys([Kind.RESIDUAL, Kind.ROW_LOSS, Kind.LOSS], Role.ERROR),
    **dict.fromkeys([Kind.DELTA, Kind.TERM, Kind.GRADIENT, Kind.STATE], Role.GRADIENT),
    **dict.fromkeys([Kind.PARAMETER, Kind.UPDATE, Kind.NEXT], Role.PARAMETER),
}


class Column(NamedTuple):
    symbol: Sym
    heading: str
    group: str
    expr: Expr | None  # None for what the data gives

    @property
    def role(self) -> Role:
        return ROLES[self.symbol.kind]


class Words:
    """What a problem's quantities are called on the sheets."""

    def __init__(self, problem: Problem, say: Catalogue) -> None:
        self.problem = problem
        self.say = say
        model = problem.model
        self.names: dict[Sym, str] = {RATE: problem.settings.rate_symbol, COUNTED: say("column.counted")}
        if problem.loss.link == "softmax":
            self.names |= {SHIFT: say("column.shift"), SOFTMAX_TOTAL: say("column.softmax_total")}
        for target in model.targets:
            which = "" if len(model.targets) == 1 else f" {target.name.rpartition('=')[2]}"
            self.names[Sym(Kind.PREDICTION, target.name)] = say("column.prediction") + which
            self.names[Sym(Kind.RESIDUAL, target.name)] = say("column.residual") + which
            self.names[Sym(Kind.NET, target.name)] = say("column.score") + which

    def spell(self, expr: Expr) -> str:
        return text(expr, self.names).replace("·", " × ").replace("½ × ", "½ ")

    def heading(self, symbol: Sym, expr: Expr | None = None) -> str:
        if symbol.kind == Kind.DATA:
            return (
                symbol.name.replace("=", " = ") if symbol in self.problem.dataset.indicators else symbol.name
            )
        if symbol.kind == Kind.RESIDUAL:
            return f"{self.names[symbol]}\n{self.say('column.residual_is')}"
        if expr is None or symbol.kind not in (Kind.ROW_LOSS, Kind.TERM):
            return self.spell(symbol)
        spelt = self.spell(without_switch(expr))
        # A classifier's loss is arranged against overflow, not for reading.
        if display_width(spelt) <= _LONGEST_HEADING and not (symbol == ROW_LOSS and self.problem.loss.link):
            return spelt.replace(" × ", " ×\n", display_width(spelt) > 16)
        return self.say("column.row_loss" if symbol == ROW_LOSS else "column.term", name=symbol.name)

    def group(self, symbol: Sym) -> str:
        model, role = self.problem.model, ROLES[symbol.kind]
        if symbol.kind == Kind.TERM:
            parameter = Sym(Kind.PARAMETER, symbol.name)
            key, layer = "terms", model.layer_of[parameter]
        elif symbol.kind == Kind.DELTA:
            named = (Sym(kind, symbol.name) for kind in (Kind.NET, Kind.VALUE, Kind.PREDICTION))
            key, layer = "backward", next(model.layer_of[other] for other in named if other in model.layer_of)
        elif role is Role.FORWARD:
            key, layer = "forward", model.layer_of[symbol]
        else:
            return self.say("group.data" if role is Role.DATA else "group.error")
        words = self.say(f"group.{key}")
        return self.say("group.layer", group=words, layer=layer) if self.problem.is_network else words

    def rule(self, optimizer: Optimizer, symbol: Sym) -> str:
        """The label of a line of the update, the same for every parameter."""
        if symbol.kind == Kind.NEXT:
            return self.say("column.next")
        names = self.names | {Sym(Kind.GRADIENT): self.say("column.gradient")}
        if symbol.kind == Kind.STATE:
            return self.say("column.state", name=symbol.name)
        spelt = text(optimizer.update, names).replace("·", " × ")
        return spelt if display_width(spelt) <= 16 else self.say("column.update")

    def owned(self, symbol: Sym) -> str:
        """The heading of one parameter's gradient, state, update or next value."""
        if symbol.kind == Kind.STATE:
            return f"{symbol.name}({symbol.owner})"
        return symbol.name if symbol.kind == Kind.NEXT else self.spell(symbol)

    def gradient(self, recipe: Recipe) -> str:
        return f"{self.say('column.gradient')} = {self.spell(recipe.gradient_of(Sym(Kind.VALUE, 'Σ')))}"

    def loss(self, recipe: Recipe) -> str:
        return f"{self.say('word.loss')} = {self.spell(recipe.loss_of(Sym(Kind.VALUE, 'Σ')))}"

    def columns(self, equations: Iterable[Equation]) -> list[Column]:
        return [
            Column(
                symbol,
                self.heading(symbol, expr),
                self.group(symbol),
                guarded(self.problem, Equation(symbol, expr)).expr,
            )
            for symbol, expr in equations
        ]

    def given(self, recipe: Recipe) -> list[Column]:
        """The inputs, the intercept's 1, and the actual values."""
        model = self.problem.model
        used = symbols(*(expr for _, expr in recipe.row))
        wanted = [*model.inputs, ONE, *model.targets, COUNTED]
        return [
            Column(symbol, self.heading(symbol), self.group(symbol), None)
            for symbol in wanted
            if symbol in used
        ]


def guarded(problem: Problem, equation: Equation) -> Equation:
    """A saturated sigmoid's residual can be so small that its square underflows."""
    at_risk = equation.symbol == ROW_LOSS and not problem.is_least_squares
    return Equation(ROW_LOSS, no_underflow(equation.expr)) if at_risk else equation


def without_switch(expr: Expr) -> Expr:
    return (
        expr.args[0] if isinstance(expr, Op) and expr.name == "mul" and expr.args[1:] == (COUNTED,) else expr
    )


def no_underflow(expr: Expr) -> Expr:
    """LibreOffice makes an error of a power that underflows, but not of a product."""

    def safe(node: Expr) -> Expr | None:
        match node:
            case Op("pow", (Sym() as base, Num(2))):
                return base * base
        return None

    return rewrite(expr, safe)


def live_rule(expr: Expr, scope: Scope) -> Expr:
    """An optimiser's rule over cells. β^t underflows after some thousands of steps, and is then 0."""

    def live(node: Expr) -> Expr | None:
        if isinstance(node, Op) and node.name == "pow" and node.args[1] == TIME:
            return if_error(substitute(node, scope), 0)
        return scope[node] if isinstance(node, Sym) else None

    return rewrite(no_underflow(expr), live)


def as_ranges(scope: Scope, rows: slice) -> Scope:
    """The scope with these rows of each column as one range."""
    return {
        symbol: cells[rows].whole if isinstance(cells, Ref) and np.ndim(cells.row) == 1 else cells
        for symbol, cells in scope.items()
    }


def put_headings(sheet: Sheet, row: Rows, first: int, columns: Sequence[Column]) -> None:
    for place, column in enumerate(columns, first):
        if column.symbol.kind == Kind.ONE:
            sheet.widths.setdefault(place, 6)
        if column.symbol.kind == Kind.RESIDUAL:
            sheet.widen(place, column.heading.split("\n")[-1].replace(" ", ""))
        sheet.heading(row, place, column.heading, column.role.heading)


def put_groups(sheet: Sheet, row: int, first: int, columns: Sequence[Column]) -> None:
    for group, members in groupby(enumerate(columns, first), key=lambda pair: pair[1].group):
        places = list(members)
        if len(places) == 1:
            sheet.widen(places[0][0], group)
        sheet.band(row, places[0][0], places[-1][0], group, places[0][1].role.banner)


def put_rows(
    sheet: Sheet, rows: Rows, first: int, columns: Sequence[Column], scope: Scope, where: Any = None
) -> None:
    """Each column's formulas. The scope says where given quantities are, and gains the new cells."""
    for place, column in enumerate(columns, first):
        content = scope[column.symbol] if column.expr is None else substitute(column.expr, scope)
        style = column.role.cell.but(tidy=True) if column.symbol.kind == Kind.SCALED else column.role.cell
        scope[column.symbol] = sheet.put(rows, place, content, style, where=where)


def put_chained(sheet: Sheet, rows: Rows, column: int, first: Expr, later: Expr, style: Any) -> Ref:
    """A cell per step: one formula for step 0, and another, which looks back a step, for the rest."""
    opening = sheet.put(rows, column, first, style, where=rows == rows[0])
    following = sheet.put(rows, column, later, style, where=rows != rows[0])
    return Ref(sheet.name, rows, column, opening.value + following.value)
