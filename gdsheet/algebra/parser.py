"""A model as typed on a blackboard, read into equations by recursive descent.

equation = name "=" sum
sum      = signed (("+" | "-") signed)*
signed   = ("-" | "+") signed | product
product  = power (("*" | "/" | nothing) power)*
power    = atom ("^" exponent)?
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

from gdsheet import limits
from gdsheet.algebra.expression import Equation, Expr, Kind, Num, Op, Sym, call, substitute, symbols, walk
from gdsheet.algebra.functions import TYPED_FUNCTIONS
from gdsheet.algebra.names import Names
from gdsheet.algebra.simplify import coefficient
from gdsheet.algebra.tokens import Token, pointing, tokenize
from gdsheet.errors import InputError, suggestion


def parse_model(source: str, columns: Sequence[str]) -> list[Equation]:
    """Equations in the order typed. One whose left side is a column predicts that column."""
    return _Parser(source, columns).model()


def parse_formula(source: str, known: Mapping[str, Sym] | None = None) -> Expr:
    """One expression over the `known` names. Without those, every name is a parameter."""
    return _Parser(source, []).formula(known)


class _Parser:
    def __init__(self, source: str, columns: Sequence[str]) -> None:
        self.source = source
        self.tokens = tokenize(source)
        self.names = Names(source, self.tokens, columns)
        self.position = 0
        self.depth = 0
        self.pending: Sym | None = None  # the x of ax, still to be read
        self.equations: dict[Sym, Expr] = {}
        self.places: dict[Sym, Token] = {}

    @property
    def token(self) -> Token:
        return self.tokens[self.position]

    def error(self, token: Token, key: str, **values: object) -> InputError:
        return pointing(self.source, token.start, token.end, key, **values)

    def at(self, *signs: str) -> bool:
        return self.pending is None and self.token.kind == "sign" and self.token.text in signs

    def take(self, sign: str) -> bool:
        found = self.at(sign)
        self.position += found
        return found

    def at_factor(self) -> bool:
        return self.pending is not None or self.token.kind in ("number", "name", "column") or self.at("(")

    def model(self) -> list[Equation]:
        while self.token.kind != "end":
            if not self.take(";"):
                self.equation()
        if not self.equations:
            raise self.error(self.token, "model.needs_equation")
        self.check_names()
        self.check_products()
        return [Equation(*item) for item in self.equations.items()]

    def formula(self, known: Mapping[str, Sym] | None) -> Expr:
        if equals := next((token for token in self.tokens if token.text == "="), None):
            raise self.error(equals, "model.no_equals")
        expr = self.whole(self.token)
        while self.take(";"):
            pass
        if self.token.kind != "end":
            raise self.error(self.token, "model.unexpected", text=self.token.text)
        names = [symbol.name for symbol in self.places]
        for symbol, token in self.places.items():
            name = symbol.name
            if known is not None and name not in known:
                raise self.error(token, "model.no_name", name=name, hint=suggestion(name, known))
            if any(name[:cut] in names and name[cut:] in names for cut in range(1, len(name))):
                raise self.error(token, "model.run_together", name=name)
        return substitute(expr, {symbol: known[symbol.name] for symbol in self.places}) if known else expr

    def whole(self, start: Token) -> Expr:
        """A sum, up to the end of its line."""
        expr = self.sum()
        if not (self.at(";") or self.token.kind == "end"):
            raise self.error(self.token, "model.unexpected", text=self.token.text)
        if _depth(expr) > 3 * limits.MODEL_NESTING:
            raise self.error(start, "model.too_deep", limit=limits.MODEL_NESTING)
        return expr

    def equation(self) -> None:
        left = self.token
        self.position += 1
        if left.kind not in ("name", "column") or not self.take("="):
            raise self.error(left, "model.needs_equation")
        (named,) = self.names.meaning(left)
        symbol = Sym(Kind.PREDICTION, named.name) if named.kind == Kind.DATA else named
        if symbol in self.equations:
            raise self.error(left, "model.defined_twice", name=left.text)
        self.equations[symbol] = self.whole(left)
        self.places[symbol] = left

    def nested(self, read: Callable[[], Expr]) -> Expr:
        self.depth += 1
        if self.depth > limits.MODEL_NESTING:
            raise self.error(self.token, "model.too_deep", limit=limits.MODEL_NESTING)
        expr = read()
        self.depth -= 1
        return expr

    def sum(self) -> Expr:
        terms = [self.signed(self.product)]
        while self.at("+", "-"):
            terms.append(self.signed(self.product))
        return Op("add", tuple(terms)) if len(terms) > 1 else terms[0]

    def signed(self, read: Callable[[], Expr]) -> Expr:
        negative = False
        while self.at("+", "-"):
            negative ^= self.token.text == "-"
            self.position += 1
        return -read() if negative else read()

    def product(self) -> Expr:
        expr = self.power()
        while True:
            start = self.token
            if self.take("*"):
                expr = expr * self.signed(self.power)
            elif self.take("/"):
                expr = expr / self.signed(self.power)
                if self.at_factor():
                    raise self.ambiguous(start, "model.ambiguous_division")
            elif self.pending is None and start.kind == "number":
                raise self.error(start, "model.needs_operator", text=start.text)
            elif self.at_factor():
                expr = expr * self.power()
            else:
                return expr

    def ambiguous(self, start: Token, key: str) -> InputError:
        last = self.tokens[self.position - 1] if self.pending else self.token
        return pointing(self.source, start.start, last.end, key)

    def power(self) -> Expr:
        start = self.token
        if self.pending is None and self.is_euler(start):
            self.position += 2
            return call("exp", self.exponent(start, tight=True))
        base = self.atom()
        return base ** self.exponent(start, tight=False) if self.take("^") else base

    def is_euler(self, token: Token) -> bool:
        if token.kind != "name" or token.text != "e" or "e" in (*self.names.columns, *self.names.defined):
            return False
        following = self.tokens[self.position + 1]
        return (following.kind, following.text) == ("sign", "^")

    def exponent(self, start: Token, *, tight: bool) -> Expr:
        exponent = self.nested(lambda: self.signed(self.power))
        # x^2y is x²·y on any blackboard, but e^2x and x^ab could go either way.
        touching = self.at_factor() and self.token.start == self.tokens[self.position - 1].end
        if self.pending or (tight and touching and self.tokens[self.position - 1].text != ")"):
            raise self.ambiguous(start, "model.ambiguous_power")
        return exponent

    def atom(self) -> Expr:
        if self.pending:
            symbol, self.pending = self.pending, None
            return symbol
        token = self.token
        if self.at("("):
            return self.bracketed()
        if not self.at_factor():
            raise self.error(token, "model.needs_value")
        self.position += 1
        if token.kind == "number":
            if not token.text or not math.isfinite(float(token.text)):
                raise self.error(token, "model.bad_number")
            return Num(float(token.text))
        return self.named(token)

    def bracketed(self) -> Expr:
        opening = self.token
        self.position += 1
        expr = self.nested(self.sum)
        if not self.take(")"):
            raise self.error(opening, "model.unclosed_bracket")
        return expr

    def named(self, token: Token) -> Expr:
        name = token.text
        if token.kind == "name" and self.at("(") and name.lower() in TYPED_FUNCTIONS:
            return call(name.lower(), self.bracketed())
        if name in ("pi", "π") and name not in (*self.names.columns, *self.names.defined):
            return call("pi")
        first, *rest = meaning = self.names.meaning(token)
        if first.kind == Kind.PARAMETER and not rest and self.at("(") and sum(map(str.isalpha, name)) > 2:
            hint = suggestion("ln" if name.lower() == "log" else name, TYPED_FUNCTIONS)
            raise self.error(token, "model.no_function", name=name, hint=hint)
        for symbol in meaning:
            if symbol.kind == Kind.VALUE and symbol not in self.equations:
                raise self.error(token, "model.used_early", name=symbol.name)
            if symbol.kind == Kind.DATA and symbol.name in self.names.outputs:
                raise self.error(token, "model.target_as_input", name=symbol.name)
            self.places.setdefault(symbol, token)
        self.pending = rest[0] if rest else None
        return first

    def check_names(self) -> None:
        used = symbols(*self.equations.values())
        for symbol in self.equations:
            if symbol.kind == Kind.VALUE and symbol not in used:
                hint = self.names.suggestion(symbol.name)
                raise self.error(self.places[symbol], "model.no_target", name=symbol.name, hint=hint)
        for symbol in used:
            if symbol.kind == Kind.PARAMETER and self.places[symbol].text == symbol.name:
                self.names.refuse_misspelling(self.places[symbol])

    def check_products(self) -> None:
        """Only the product of two such parameters could be learnt, so one of them is a slip."""
        nodes = [node for expr in self.equations.values() for node in walk(expr)]
        uses = Counter(node for node in nodes if isinstance(node, Sym) and node.kind == Kind.PARAMETER)
        products = [
            [
                factor
                for factor in dict.fromkeys(coefficient(node)[1])
                if isinstance(factor, Sym) and factor in uses
            ]
            for node in nodes
            if isinstance(node, Op) and node.name == "mul"
        ]
        pairs = Counter((a, b) for factors in products for a, b in pairwise(factors))
        for (a, b), count in pairs.items():
            if uses[a] == uses[b] == count:
                hint = self.names.suggestion(b.name)
                raise self.error(
                    self.places[b], "model.two_parameters", first=a.name, second=b.name, hint=hint
                )


def _depth(expr: Expr) -> int:
    depth, level = 0, [expr]
    while level:
        depth, level = depth + 1, [arg for node in level if isinstance(node, Op) for arg in node.args]
    return depth
