"""Every optimiser, as equations, with PyTorch's definitions and constants. A new one is one entry."""

from collections.abc import Mapping

from msgspec import Struct, field
from msgspec.structs import replace

from gdsheet.algebra.axes import for_member, member
from gdsheet.algebra.expression import (
    UNIT,
    ZERO,
    Carry,
    Equation,
    Expr,
    Kind,
    Sym,
    call,
    substitute,
    symbols,
    wrap,
)
from gdsheet.methods.constants import constant, values_in

RATE = Sym(Kind.RATE, "η")
STEP_RATE = Sym(Kind.RATE, "ηₜ", "scheduled")
TIME = Sym(Kind.TIME)
STEP_NUMBER = Sym(Kind.TIME, "step")  # from 0
# Arrays with an item for each free parameter.
PARAMETERS, START, GRADIENT = Sym(Kind.PARAMETER), Sym(Kind.START), Sym(Kind.GRADIENT)
UPDATE, NEXT = Sym(Kind.UPDATE), Sym(Kind.NEXT)


class Optimizer(Struct, frozen=True):
    """Rules for all parameters at once. Given one parameter, `rules` and `carries` speak of it alone."""

    name: str
    update: Expr
    state: Mapping[Sym, Expr] = field(default_factory=dict)
    # On a bowl of steepest curvature λ, descent is stable for rates below stability / λ.
    # An adaptive optimiser has no such limit.
    stability: Expr | None = None
    chosen: Mapping[str, float] = field(default_factory=dict)  # constants that are not at their defaults
    schedule: Expr | None = None  # a factor on the rate, over STEP_NUMBER

    def tuned(self, chosen: Mapping[str, float], schedule: Expr | None) -> "Optimizer":
        update = substitute(self.update, {RATE: STEP_RATE}) if schedule else self.update
        return replace(self, update=update, chosen=chosen, schedule=schedule)

    @property
    def timing(self) -> list[Equation]:
        """The step's own rate, if it has one. It comes before the rules, and is one for all parameters."""
        if self.schedule is None:
            return []
        return [Equation(STEP_NUMBER, TIME - 1), Equation(STEP_RATE, RATE * self.schedule)]

    @property
    def constants(self) -> dict[Sym, float]:
        return values_in([*self.state.values(), self.update], self.chosen)

    @property
    def is_plain(self) -> bool:
        """Whether every step is just the rate times the gradient."""
        return self.update == -RATE * GRADIENT

    @property
    def counts_steps(self) -> bool:
        return TIME in symbols(*self.state.values(), self.update)

    def rules(self, parameter: Sym = PARAMETERS) -> list[Equation]:
        """The new state, the update and the next value."""
        rules = {**self.state, UPDATE: self.update, NEXT: PARAMETERS + UPDATE}
        return [
            Equation(member(left, parameter), for_member(right, parameter)) for left, right in rules.items()
        ]

    def carries(self, parameter: Sym = PARAMETERS) -> list[Carry]:
        """What one step hands to the next. All state starts at 0."""
        carries = [
            Carry(PARAMETERS, START, NEXT),
            *(Carry(before(state), ZERO, state) for state in self.state),
        ]
        return [
            Carry(member(symbol, parameter), for_member(first, parameter), for_member(later, parameter))
            for symbol, first, later in carries
        ]


CLOCK = Carry(TIME, UNIT, TIME + 1)


def before(state: Sym) -> Sym:
    return Sym(Kind.PREVIOUS, state.name, state.owner)


def _optimizers() -> tuple[Optimizer, ...]:
    g = GRADIENT
    v, s, m = (Sym(Kind.STATE, letter) for letter in "vsm")
    mu = constant("momentum")
    rho = constant("rmsprop_decay")
    beta1, beta2 = constant("adam_beta1"), constant("adam_beta2")
    velocity = {v: mu * before(v) + g}
    return (
        Optimizer("gd", -RATE * g, stability=wrap(2)),
        Optimizer("momentum", -RATE * v, velocity, stability=2 * (1 + mu)),
        Optimizer("nesterov", -RATE * (g + mu * v), velocity, stability=2 * (1 + mu) / (1 + 2 * mu)),
        Optimizer(
            "adagrad",
            -RATE * g / (call("sqrt", s) + constant("adagrad_epsilon")),
            {s: before(s) + g**2},
        ),
        Optimizer(
            "rmsprop",
            -RATE * g / (call("sqrt", s) + constant("rmsprop_epsilon")),
            {s: rho * before(s) + (1 - rho) * g**2},
        ),
        Optimizer(
            "adam",
            -RATE
            * (m / (1 - beta1**TIME))
            / (call("sqrt", v / (1 - beta2**TIME)) + constant("adam_epsilon")),
            {m: beta1 * before(m) + (1 - beta1) * g, v: beta2 * before(v) + (1 - beta2) * g**2},
        ),
    )


OPTIMIZERS = {optimizer.name: optimizer for optimizer in _optimizers()}
