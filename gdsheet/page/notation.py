"""How one problem's mathematics is written on a page."""

from collections.abc import Mapping
from itertools import pairwise, starmap

from markupsafe import Markup

from gdsheet.algebra.expression import Expr, Kind, Num, Op, Sym, call, operands, substitute, wrap
from gdsheet.algebra.numerals import rounded
from gdsheet.algebra.printer import ATOM
from gdsheet.algebra.to_mathml import (
    DOTS,
    PARTIAL,
    ArithmeticPrinter,
    MathMLPrinter,
    hatted,
    identifier,
    primed,
    subscripted,
)
from gdsheet.methods.optimizers import RATE, STEP_RATE
from gdsheet.page.abbreviation import abbreviations
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import LOSS, PENALTY, ROWS

LONGEST_SUM = 12
_ARITHMETIC = ArithmeticPrinter()


class _InlinePrinter(MathMLPrinter):
    """∂E/∂a with a slash, since a fraction within a sentence is too small to read."""

    def function(self, name: str, args: tuple[Expr, ...]) -> str:
        if name == "sum":
            return super().function(name, args).replace("<mo>∑</mo>", '<mi mathvariant="normal">Σ</mi>', 1)
        if name != "partial":
            return super().function(name, args)
        top, bottom = (PARTIAL + self(arg) for arg in args)
        return f'<mrow>{top}<mo lspace="0" rspace="0">/</mo>{bottom}</mrow>'


class Notation:
    """Call it with an expression for MathML that fits in a sentence."""

    def __init__(self, names: Mapping[Sym, str]) -> None:
        self.names = names
        self.printer = MathMLPrinter(names)
        self.inline: MathMLPrinter = _InlinePrinter(names)

    @classmethod
    def of(cls, problem: Problem) -> "Notation":
        model = problem.original
        taken = {symbol.name for symbol in (*model.used, *model.definitions, *problem.parameters)}
        names = {
            RATE: (rate := identifier(problem.settings.rate_symbol)),
            STEP_RATE: subscripted(rate, "<mi>t</mi>"),
            PENALTY: identifier(next((letter for letter in "PQR" if letter not in taken), "P")),
            LOSS: identifier(next((letter for letter in "ELJ" if letter not in taken), "E")),
            ROWS: identifier(next((letter for letter in "NnM" if letter not in taken), "N")),
        }
        short = abbreviations(problem)
        names |= {column: identifier(letter) for column, letter in short.items()}
        printer = MathMLPrinter(dict(names))
        for column in problem.scaling.columns:
            names[column.symbol] = primed(printer.operand(column.term, ATOM))
            names[column.mean] = subscripted("<mi>μ</mi>", printer(column.term))
            names[column.spread] = subscripted("<mi>σ</mi>", printer(column.term))
        names |= _names_of_targets(problem, short, taken, printer)
        # The one value that scaling can add is a network's output, counted in round units.
        for counted in problem.model.definitions.keys() - model.definitions.keys():
            if counted.kind == Kind.VALUE:
                names[counted] = primed(printer(model.targets[0]))
                names[Sym(Kind.DELTA, counted.name)] = subscripted("<mi>δ</mi>", names[counted])
        printer = MathMLPrinter(dict(names))
        names |= {
            each.symbol: printer(call("ln", each.probability))
            for each in problem.link.logarithms(problem.model)
        }
        return cls(names)

    def __call__(self, expr: Expr) -> Markup:
        return Markup(f"<math>{self.inline(_elided(expr))}</math>")

    def running(self, expr: Expr) -> Markup:
        """The same size, but free to break before each term."""
        return Markup("<wbr>".join(f"<math>{piece}</math>" for piece in _pieces(self.inline, _elided(expr))))

    def of_a_batch(self) -> "Notation":
        """The loss and the count of one mini-batch's rows are not those of the table."""
        marked = {symbol: subscripted(self.names[symbol], "<mi>B</mi>") for symbol in (LOSS, ROWS)}
        return Notation({**self.names, **marked})

    def displayed(self, expr: Expr, sign: str = "") -> Markup:
        """Full size, after a sign such as =. Browsers cannot break a <math>, so each term gets its own."""
        expr = _elided(expr)
        printer = _ARITHMETIC if _is_arithmetic(expr) else self.printer
        first, *rest = _pieces(printer, expr)
        pieces = [f'<mo form="infix">{sign}</mo>' * bool(sign) + first, *rest]
        return Markup("<wbr>".join(f'<math displaystyle="true">{piece}</math>' for piece in pieces))


def number(value: float) -> Expr:
    return wrap(rounded(float(value)))


def with_values(expr: Expr, values: Mapping[Sym, float]) -> Expr:
    """The formula with rounded numbers put in, and nothing worked out."""
    return substitute(expr, {symbol: number(value) for symbol, value in values.items()})


def _pieces(printer: MathMLPrinter, expr: Expr) -> list[str]:
    """Where a line may break: before each term of a sum, and of a long sum that is a factor."""
    factors, (first, *others) = operands(expr, "mul"), operands(expr, "add")
    if others and any(map(_is_long_sum, operands(first, "mul"))):  # as in a gradient with a penalty
        return [*_pieces(printer, first), *printer.terms(expr)[1:]]
    if len(factors) == 1 or not any(map(_is_long_sum, factors)):
        return printer.terms(expr)
    signs = ["", *starmap(printer.between, pairwise(factors))]
    pieces = [""]
    for sign, factor, whole in zip(signs, factors, printer.factors(factors), strict=True):
        if _is_long_sum(factor):
            opening, *middle, last = printer.terms(factor)
            pieces[-1] += f'{sign}<mo form="prefix" stretchy="false">(</mo>{opening}'
            pieces += [*middle, f'{last}<mo form="postfix" stretchy="false">)</mo>']
        else:
            pieces[-1] += sign + whole
    return pieces


def _is_long_sum(expr: Expr) -> bool:
    return len(operands(expr, "add")) > 2


def _is_arithmetic(expr: Expr) -> bool:
    return isinstance(expr, Num) or (isinstance(expr, Op) and all(map(_is_arithmetic, expr.args)))


def _elided(expr: Expr) -> Expr:
    if not isinstance(expr, Op):
        return expr
    too_long = expr.name in ("add", "max") and len(expr.args) > LONGEST_SUM
    return Op(
        expr.name, tuple(map(_elided, (*expr.args[:3], DOTS, *expr.args[-2:]) if too_long else expr.args))
    )


def _names_of_targets(
    problem: Problem, short: Mapping[Sym, str], taken: set[str], printer: MathMLPrinter
) -> dict[Sym, str]:
    """Each target's prediction, residual, sum and δ, by letters that the model has not `taken`."""
    model, names = problem.original, {}
    indicators = problem.dataset.indicators
    for target in model.targets:
        if target in short:
            for kind in (Kind.PREDICTION, Kind.RESIDUAL, Kind.NET, Kind.DELTA):
                names[Sym(kind, target.name)] = printer(Sym(kind, short[target]))
        letters = {Kind.RESIDUAL: "<mi>r</mi>", Kind.NET: "<mi>u</mi>"}
        labelled = target in indicators and target not in short
        if labelled and "y" not in taken:
            letters |= {Kind.DATA: "<mi>y</mi>", Kind.PREDICTION: hatted("y")}
        for kind, letter in letters.items():
            if len(model.targets) == 1 and not taken & {"r", "u"}:
                names[Sym(kind, target.name)] = letter
            elif labelled:
                names[Sym(kind, target.name)] = subscripted(letter, identifier(indicators[target][1]))
    return names
