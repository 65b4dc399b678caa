"""Expressions as MathML, with the few forms that only a reader needs: ∂ and ⋯."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache, lru_cache
from itertools import pairwise

from markupsafe import escape

from gdsheet.algebra.expression import Expr, Kind, Num, Op, Sym, is_op, operands
from gdsheet.algebra.numerals import split
from gdsheet.algebra.printer import ATOM, POWER, PRODUCT, Printer

DOTS = Op("dots", ())

_TIMES, _DOT, _BESIDE = "<mo>×</mo>", "<mo>⋅</mo>", "<mo>\u2062</mo>"
PARTIAL = '<mi mathvariant="normal">∂</mi>'
# Any other function is written as its name and its arguments in brackets.
_FUNCTIONS = {
    "sqrt": "<msqrt>{0}</msqrt>",
    "abs": "<mrow><mo>|</mo>{0}<mo>|</mo></mrow>",
    "positive": "<mrow><mo>[</mo>{0}<mo>&gt;</mo><mn>0</mn><mo>]</mo></mrow>",
    "pi": "<mi>π</mi>",
    "dots": "<mi>⋯</mi>",
}
_SUBSCRIPTED = {
    Kind.MEAN: "μ",
    Kind.SPREAD: "σ",
    Kind.NET: "u",
    Kind.RESIDUAL: "r",
    Kind.DELTA: "δ",
    Kind.TERM: "g",
}
_TYPED = (Kind.DATA, Kind.PARAMETER, Kind.VALUE, Kind.SCALED)
_LETTERS = {Kind.ROW_LOSS: "ℓ", Kind.ROWS: "N", Kind.LOSS: "E", Kind.TIME: "t"}
# The stylesheet gives each role its colour.
ROLES = {
    Kind.PARAMETER: "parameter",
    Kind.PREDICTION: "prediction",
    Kind.RESIDUAL: "residual",
    Kind.DELTA: "residual",
    Kind.TERM: "gradient",
    Kind.GRADIENT: "gradient",
}


def partial(top: Expr, bottom: Expr) -> Expr:
    return Op("partial", (top, bottom))


@cache
def is_letter(name: str) -> bool:
    """Whether a name is one letter, perhaps numbered like w1 or w2_1_3."""
    numbered = re.fullmatch(r"[^\W\d_]([0-9]+(_[0-9]+)*)?", name)
    return bool(numbered) and unicodedata.east_asian_width(name[0]) not in "WFH"


def identifier(name: str) -> str:
    """Any name at all, as one element."""
    if not is_letter(name):
        return f"<mtext>{escape(name)}</mtext>"
    letter = f"<mi>{name[0]}</mi>"
    return subscripted(letter, f"<mn>{name[1:].replace('_', ',')}</mn>") if name[1:] else letter


def subscripted(base: str, subscript: str) -> str:
    return f"<msub>{base}{subscript}</msub>"


def hatted(letter: str) -> str:
    return f'<mover accent="true"><mi>{letter}</mi><mo stretchy="false">ˆ</mo></mover>'


def primed(base: str) -> str:
    return f'<mrow>{base}<mo lspace="0" rspace="0">′</mo></mrow>'


def _marked(symbol: Sym) -> str:
    """Its name, with the mark of its kind."""
    name = symbol.name
    match symbol.kind:
        case Kind.ONE:
            return "<mn>1</mn>"
        case Kind.DATA if not re.fullmatch(r"[^\W\d][\w.]*", name):
            return identifier(f"[{name}]")
        case Kind.SCALED:
            return primed(identifier(name))
        case Kind.PREDICTION if is_letter(name):
            return identifier(name).replace(f"<mi>{name[0]}</mi>", hatted(name[0]))
        case Kind.PREDICTION:
            return subscripted(hatted("y"), identifier(name))
        case Kind.STATE:
            return subscripted(identifier(name), "<mi>t</mi>")
        case Kind.PREVIOUS:
            return subscripted(identifier(name), "<mrow><mi>t</mi><mo>−</mo><mn>1</mn></mrow>")
        case Kind.RATE if symbol.owner:
            return subscripted(identifier(name[0]), "<mi>t</mi>")
        case Kind.CONSTANT:
            return identifier(unicodedata.normalize("NFKC", name))
    return identifier(name)


class MathMLPrinter(Printer):
    """Each expression becomes exactly one element. `names` holds the MathML of symbols spelt otherwise."""

    plus, minus = '<mo form="infix">+</mo>', '<mo form="infix">−</mo>'

    def __init__(self, names: Mapping[Sym, str] | None = None) -> None:
        super().__init__(cache(self.symbol))
        self.names = names or {}

    def symbol(self, symbol: Expr) -> str:
        assert isinstance(symbol, Sym)
        spelt = self.names.get(symbol) or self._usual(symbol)
        return f'<mrow class="{ROLES[symbol.kind]}">{spelt}</mrow>' if symbol.kind in ROLES else spelt

    def _usual(self, symbol: Sym) -> str:
        name, kind = symbol.name, symbol.kind
        if kind in _LETTERS and not name:
            return f"<mi>{_LETTERS[kind]}</mi>"
        if kind in _SUBSCRIPTED:
            return subscripted(f"<mi>{_SUBSCRIPTED[kind]}</mi>", identifier(name))
        return self._of_parameter(kind, Sym(Kind.PARAMETER, name)) or _marked(symbol)

    def _of_parameter(self, kind: Kind, parameter: Sym) -> str:
        match kind:
            case Kind.GRADIENT:
                return self(partial(Sym(Kind.LOSS), parameter))
            case Kind.UPDATE:
                return f'<mrow><mi mathvariant="normal">Δ</mi>{self(parameter)}</mrow>'
            case Kind.NEXT:
                return self(parameter)
            case Kind.ORIGINAL:
                return f"<msup>{self(parameter)}<mo>∗</mo></msup>"
        return ""

    def precedence(self, expr: Expr) -> int:
        # A built-up fraction needs brackets only under an exponent.
        if is_op(expr, "div", "partial", "sum") or (isinstance(expr, Sym) and expr.kind == Kind.GRADIENT):
            return POWER
        if isinstance(expr, Num) and not self.number(expr.value).startswith("<mn>"):
            return POWER
        return super().precedence(expr)

    def bracket(self, text: str) -> str:
        fixed = "" if "<mfrac>" in text or "∑" in text else ' stretchy="false"'
        return f"<mrow><mo{fixed}>(</mo>{text}<mo{fixed}>)</mo></mrow>"

    def number(self, value: float) -> str:
        return "<mfrac><mn>1</mn><mn>2</mn></mfrac>" if value == 0.5 else _decimal(value)

    def terms(self, expr: Expr) -> list[str]:
        """A sum cut before each sign, which is where a line may break."""
        first, *rest = operands(expr, "add")
        signed = [
            self.minus + self.operand(term.args[0], PRODUCT)
            if isinstance(term, Op) and term.name == "neg"
            else self.plus + self.operand(term, PRODUCT)
            for term in rest
        ]
        return [self(first), *signed]

    def sum(self, terms: tuple[Expr, ...]) -> str:
        return f"<mrow>{super().sum(terms)}</mrow>"

    def negation(self, inner: Expr) -> str:
        return f"<mrow><mo>−</mo>{self.operand(inner, PRODUCT)}</mrow>"

    def product(self, factors: tuple[Expr, ...]) -> str:
        first, *rest = self.factors(factors)
        signs = [self.between(left, right) for left, right in pairwise(factors)]
        return f"<mrow>{first}{''.join(sign + text for sign, text in zip(signs, rest, strict=True))}</mrow>"

    def between(self, left: Expr, right: Expr) -> str:
        """The multiplication sign that a teacher would write, if any."""
        lead = right.args[0] if isinstance(right, Op) and right.name in ("pow", "mul") else right
        if isinstance(lead, Num) or lead == Sym(Kind.ONE):
            return _TIMES
        if is_op(right, "sum") or (
            isinstance(left, Num) and not is_op(lead, "div", "neg") and not _is_word(lead)
        ):
            return _BESIDE
        return _BESIDE if _is_short(left) and _is_short(right) else _DOT

    def quotient(self, top: Expr, bottom: Expr) -> str:
        return f"<mfrac>{self(top)}{self(bottom)}</mfrac>"

    def power(self, base: Expr, exponent: Expr) -> str:
        return f"<msup>{self.operand(base, ATOM)}{self(exponent)}</msup>"

    def function(self, name: str, args: tuple[Expr, ...]) -> str:
        if name == "sum":
            return f"<mrow><mo>∑</mo>{self.operand(args[1], PRODUCT)}</mrow>"
        if name == "partial":
            top, bottom = (f"<mrow>{PARTIAL}{self.operand(arg, ATOM)}</mrow>" for arg in args)
            return f"<mfrac>{top}{bottom}</mfrac>"
        inside = "<mo>,</mo>".join(map(self, args))
        if name in _FUNCTIONS:
            return _FUNCTIONS[name].format(inside)
        return f"<mrow><mi>{name}</mi><mo>\u2061</mo>{self.bracket(inside)}</mrow>"


class ArithmeticPrinter(MathMLPrinter):
    """For a formula with numbers put in, where every product needs its sign."""

    def number(self, value: float) -> str:
        return _decimal(value)

    def between(self, left: Expr, right: Expr) -> str:
        return _TIMES


@lru_cache(maxsize=256)
def _decimal(value: float) -> str:
    digits, power = split(abs(value), 12)
    if not power:
        return f"<mn>{digits}</mn>"
    return f"<mrow><mn>{digits}</mn>{_TIMES}<msup><mn>10</mn><mn>{split(power)[0]}</mn></msup></mrow>"


def _is_word(expr: Expr) -> bool:
    return isinstance(expr, Sym) and expr.kind in _TYPED and not is_letter(expr.name)


def _is_short(expr: Expr) -> bool:
    if isinstance(expr, Op):
        return expr.name in ("pow", "neg") and _is_short(expr.args[0])
    if isinstance(expr, Sym):
        return expr.kind in _TYPED and is_letter(expr.name)
    return True
