"""Multiplying out, for the derivation that goes the long way."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product

from gdsheet.algebra.expression import Expr, Kind, Num, Op, Sym
from gdsheet.algebra.simplify import add, mul, power

Monomial = tuple[float, Counter[Expr]]


def expand(expr: Expr) -> Expr:
    """A sum of monomials with like terms collected. Whatever is no polynomial counts as one factor."""
    numbers: dict[frozenset[tuple[Expr, int]], float] = defaultdict(float)
    spellings: dict[frozenset[tuple[Expr, int]], Counter[Expr]] = {}
    for number, factors in _monomials(expr):
        key = frozenset(factors.items())
        numbers[key] += number
        spellings.setdefault(key, factors)
    return add(*(mul(numbers[key], *_parameters_first(factors)) for key, factors in spellings.items()))


def _monomials(expr: Expr) -> list[Monomial]:
    match expr:
        case Num(value):
            return [(value, Counter())]
        case Sym(Kind.ONE):
            return [(1.0, Counter())]
        case Op("add", terms):
            return [monomial for term in terms for monomial in _monomials(term)]
        case Op("neg", (inner,)):
            return [(-number, factors) for number, factors in _monomials(inner)]
        case Op("mul", factors):
            return _multiplied(factors)
        case Op("pow", (base, Num(exponent))) if exponent.is_integer() and exponent <= 12:
            return _multiplied([base] * int(exponent))
    return [(1.0, Counter([expr]))]


def _multiplied(factors: Sequence[Expr]) -> list[Monomial]:
    found: list[Monomial] = [(1.0, Counter())]
    for factor in factors:
        found = [(a * b, left + right) for (a, left), (b, right) in product(found, _monomials(factor))]
    return found


def _parameters_first(factors: Counter[Expr]) -> list[Expr]:
    ordered = sorted(factors, key=lambda base: not (isinstance(base, Sym) and base.kind == Kind.PARAMETER))
    return [power(base, factors[base]) for base in ordered]
