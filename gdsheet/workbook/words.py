"""What a problem's quantities are called on the sheets, and the role that colours each."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from gdsheet.algebra.axes import ROW, with_total
from gdsheet.algebra.expression import ONE, Equation, Expr, Kind, Sym, symbols
from gdsheet.algebra.simplify import add, tidy
from gdsheet.algebra.to_text import text
from gdsheet.algebra.tokens import display_width
from gdsheet.locales import Catalogue
from gdsheet.methods.constants import L2
from gdsheet.methods.optimizers import GRADIENT, RATE, STEP_NUMBER, STEP_RATE, Optimizer, before
from gdsheet.program.layers import inputs_of
from gdsheet.program.model import SHIFT, SOFTMAX_TOTAL
from gdsheet.program.network.model import LayeredModel
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import FIT_LOSS, PENALTY, SIGMA
from gdsheet.workbook.layout import Heading
from gdsheet.workbook.styles import Role
from gdsheet.workbook.xlsx.book import COLUMN_WIDTH

_LONGEST_HEADING, _WIDEST = 70, 40
_MEASURES = (Kind.MEASURE, Kind.ROW_MEASURE, Kind.PARAMETER_MEASURE)
ROLES = {
    **dict.fromkeys([Kind.DATA, Kind.ONE, Kind.SCALED, Kind.AXIS], Role.DATA),
    **dict.fromkeys([Kind.VALUE, Kind.NET, Kind.SHIFT, Kind.PREDICTION], Role.FORWARD),
    **dict.fromkeys([Kind.RESIDUAL, Kind.LOGARITHM, Kind.ROW_LOSS, Kind.LOSS], Role.ERROR),
    **dict.fromkeys([Kind.DELTA, Kind.TERM, Kind.GRADIENT, Kind.STATE], Role.GRADIENT),
    **dict.fromkeys([Kind.PARAMETER, Kind.UPDATE, Kind.NEXT, Kind.RATE], Role.PARAMETER),
    **dict.fromkeys(_MEASURES, Role.DATA),
}


class Column(NamedTuple):
    symbol: Sym
    heading: str
    group: str
    expr: Expr | None = None  # None for what is given

    @property
    def role(self) -> Role:
        return Role.ERROR if self.symbol == PENALTY else ROLES[self.symbol.kind]

    @property
    def head(self) -> Heading:
        if self.symbol.kind in (Kind.RESIDUAL, Kind.LOGARITHM, Kind.ROW_LOSS):
            longest = max(map(display_width, self.heading.split("\n")))
            return Heading(self.heading, self.role, self.group, min(_WIDEST, max(COLUMN_WIDTH, longest + 3)))
        return Heading(self.heading, self.role, self.group, 6 if self.symbol == ONE else None)


class Words:
    def __init__(self, problem: Problem, say: Catalogue) -> None:
        self.problem = problem
        self.say = say
        model = problem.model
        self.names: dict[Sym, str] = {RATE: problem.settings.rate_symbol, ROW: say("column.counted")}
        self.names |= {SHIFT: say("column.shift"), STEP_NUMBER: say("word.step")}
        self.names[STEP_RATE] = f"{self.names[RATE]}ₜ"
        if SHIFT in model.definitions:
            self.names[SOFTMAX_TOTAL] = say("column.softmax_total")
        for target in model.targets:
            which = "" if len(model.targets) == 1 else f" {target.name.rpartition('=')[2]}"
            self.names[Sym(Kind.PREDICTION, target.name)] = say("column.prediction") + which
            self.names[Sym(Kind.RESIDUAL, target.name)] = say("column.residual") + which
            self.names[Sym(Kind.NET, target.name)] = say("column.score") + which
        for logarithm in problem.link.logarithms(model):
            self.names[logarithm.symbol] = f"ln({self.spell(logarithm.probability)})"

    def spell(self, expr: Expr) -> str:
        return text(expr, self.names).replace("·", " × ").replace("½ × ", "½ ")

    @cached_property
    def _owners(self) -> dict[Sym, str]:
        """The input that a parameter multiplies, or the label or word that it belongs to."""
        model = self.problem.original
        owners = {parameter: self.heading(source) for parameter, source in inputs_of(model).items()}
        tables = model.network.weights if isinstance(model, LayeredModel) else ()
        embedded = [each.tensor.axes[0] for each in tables if each.tensor.owner == "embedding"]
        for weights in tables:
            if weights.tensor.axes and weights.tensor.axes[0] in embedded:
                labels = weights.tensor.axes[0].labels
                width = len(weights.members) // len(labels)
                owners |= {each: labels[place // width] for place, each in enumerate(weights.members)}
        return owners

    def parameter(self, parameter: Sym, space: str = " ") -> str:
        owner = self._owners.get(parameter)
        return f"{parameter.name}{space}({owner})" if owner else parameter.name

    def heading(self, symbol: Sym, expr: Expr | None = None) -> str:
        if symbol.kind in _MEASURES:
            return self.say(f"quantity.{symbol.name}", name=symbol.owner)
        if symbol.kind == Kind.DATA:
            return (
                symbol.name.replace("=", " = ") if symbol in self.problem.dataset.indicators else symbol.name
            )
        if symbol.kind == Kind.RESIDUAL:
            return f"{self.names[symbol]}\n{self.say('column.residual_is')}"
        if symbol.kind == Kind.ROW_LOSS and expr is None:
            return self.say("column.row_loss")
        if expr is None or symbol.kind not in (Kind.ROW_LOSS, Kind.TERM):
            return self.spell(symbol)
        if symbol.kind == Kind.ROW_LOSS and self.problem.loss.link:
            return self.say(f"column.{self.problem.link.name}_loss")
        if display_width(spelt := self.spell(expr)) <= _LONGEST_HEADING:
            return spelt.replace(" × ", " ×\n", display_width(spelt) > 13)
        return self.say(
            "column.row_loss" if symbol.kind == Kind.ROW_LOSS else "column.term", name=symbol.name
        )

    def group(self, symbol: Sym) -> str:
        model, role = self.problem.model, ROLES[symbol.kind]
        if symbol.kind in _MEASURES:
            return ""
        if symbol.kind == Kind.LOGARITHM:
            return self.say("group.guard")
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
        names = self.names | {GRADIENT: self.say("column.gradient")}
        if symbol.kind == Kind.STATE:
            return self.say("column.state", name=symbol.name)
        spelt = text(optimizer.update, names).replace("·", " × ")
        return spelt if display_width(spelt) <= 16 else self.say("column.update")

    def update_lines(self, optimizer: Optimizer) -> list[str]:
        """The whole update in symbols, and then what any state in it is for."""
        say = self.say
        parameter = Sym(Kind.VALUE, say("check.parameter"))
        names = self.names | {GRADIENT: say("column.gradient")}
        names |= {before(state): state.name for state in optimizer.state}
        rules = [
            f"{rate.heading} = {text(rate.expr or RATE, names)}" for rate in self.rate_columns(optimizer)
        ]
        rules += [f"{state.name} ← {text(rule, names)}" for state, rule in optimizer.state.items()]
        rules.append(f"{text(parameter)} ← {text(add(parameter, tidy(optimizer.update)), names)}")
        lines = [rule.replace("·", " × ") for rule in rules]
        if (key := f"optimizer.{optimizer.name}.idea") in say.entries:
            lines.append(say(key))
        return lines

    def rate_columns(self, optimizer: Optimizer) -> list[Column]:
        """With a schedule, the step's own rate."""
        return [
            Column(symbol, self.spell(symbol), self.say("group.rate"), expr)
            for symbol, expr in optimizer.timing
            if symbol == STEP_RATE
        ]

    def owned(self, symbol: Sym) -> str:
        """The heading of one parameter's gradient, state, update or next value."""
        if symbol.kind == Kind.STATE:
            return f"{symbol.name}({symbol.owner})"
        return symbol.name if symbol.kind == Kind.NEXT else self.spell(symbol)

    def summed(self, label: str, expr: Expr) -> str:
        """The label of a line that adds up the column above it."""
        return f"{self.say(label)} = {self.spell(with_total(expr, SIGMA))}"

    @property
    def gradient(self) -> str:
        recipe = self.problem.recipe
        slope = recipe.scaled_sum(SIGMA)
        return self.summed("column.gradient", slope + self._penalty_slope if recipe.penalised else slope)

    @property
    def _penalty_slope(self) -> Expr:
        return 2 * L2 * Sym(Kind.VALUE, self.say("figure.weight"))

    @property
    def sum_lines(self) -> dict[Sym, str]:
        """The labels of the lines under the terms, as far as the gradient."""
        if not self.problem.recipe.penalised:
            return {GRADIENT: self.gradient}
        return {
            FIT_LOSS: self.summed("column.from_rows", self.problem.recipe.scaled_sum(SIGMA)),
            PENALTY: self.summed("column.from_penalty", self._penalty_slope),
            GRADIENT: self.say("column.gradient"),
        }

    @property
    def loss_lines(self) -> dict[Sym, str]:
        """The same lines' labels under the rows' losses."""
        recipe = self.problem.recipe
        if not recipe.penalised:
            return {GRADIENT: self.summed("word.loss", recipe.fit)}
        return {
            FIT_LOSS: self.summed("column.from_rows", recipe.fit),
            PENALTY: self.say("column.penalty", letter=L2.name),
            GRADIENT: self.say("word.loss"),
        }

    def column(self, symbol: Sym, expr: Expr | None = None) -> Column:
        return Column(symbol, self.heading(symbol, expr), self.group(symbol), expr)

    def columns(self, equations: Iterable[Equation]) -> list[Column]:
        return [self.column(*equation) for equation in equations]

    @cached_property
    def given(self) -> list[Column]:
        """The inputs, the intercept's 1, and the actual values."""
        model = self.problem.model
        used = set(symbols(*(expr for _, expr in self.problem.recipe.row)))
        return [self.column(symbol) for symbol in (*model.inputs, ONE, *model.targets) if symbol in used]
