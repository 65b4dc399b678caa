"""Every constant. `--set` and the yellow cells on Start both come from this table."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from gdsheet.algebra.expression import Expr, Kind, Sym, symbols


class Limits(Struct, frozen=True):
    """From 0, to just below `high`."""

    key: str  # of the words that say so
    has_zero: bool
    high: float = 1e50

    def allow(self, value: float) -> bool:
        return (value >= 0 if self.has_zero else value > 0) and value < self.high


DECAY = Limits("decay", has_zero=True, high=1)
CHANCE = Limits("chance", has_zero=False, high=1)
POSITIVE = Limits("positive", has_zero=False)
NOT_NEGATIVE = Limits("not_negative", has_zero=True)


class Constant(Struct, frozen=True):
    name: str  # of its cell, and in --set
    letter: str
    default: float
    limits: Limits

    @property
    def symbol(self) -> Sym:
        return Sym(Kind.CONSTANT, self.letter, self.name)


CONSTANTS = {
    constant.name: constant
    for constant in (
        Constant("momentum", "μ", 0.9, DECAY),
        Constant("rmsprop_decay", "ρ", 0.99, DECAY),
        Constant("adam_beta1", "β₁", 0.9, DECAY),
        Constant("adam_beta2", "β₂", 0.999, DECAY),
        Constant("adagrad_epsilon", "ε", 1e-10, DECAY),
        Constant("rmsprop_epsilon", "ε", 1e-8, DECAY),
        Constant("adam_epsilon", "ε", 1e-8, DECAY),
        Constant("huber_delta", "d", 1, POSITIVE),
        Constant("l2_penalty", "λ", 0, NOT_NEGATIVE),
        Constant("threshold", "τ", 0.5, CHANCE),
    )
}


def constant(name: str) -> Sym:
    return CONSTANTS[name].symbol


L2, THRESHOLD = constant("l2_penalty"), constant("threshold")


def values_in(exprs: Iterable[Expr], chosen: Mapping[str, float]) -> dict[Sym, float]:
    """The constants that these expressions use, each as chosen or else at its default."""
    used = set(symbols(*exprs))
    return {
        each.symbol: float(chosen.get(name, each.default))
        for name, each in CONSTANTS.items()
        if each.symbol in used
    }
