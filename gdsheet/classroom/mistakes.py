"""The usual mistakes, each a rewriting of the equation that it gets wrong.

Where two give the same number, the earlier one is named.
"""

from collections.abc import Iterator

from gdsheet.algebra.axes import of, total
from gdsheet.algebra.expression import (
    UNIT,
    ZERO,
    Expr,
    Kind,
    Op,
    Sym,
    call,
    inline,
    is_op,
    operands,
    substitute,
    symbols,
)
from gdsheet.algebra.functions import ACTIVATIONS
from gdsheet.algebra.simplify import coefficient, mul
from gdsheet.classroom.outline import Outline
from gdsheet.classroom.paper import Mistake
from gdsheet.methods.optimizers import RATE
from gdsheet.program.recipe import LOSS, ROW_LOSS, ROWS

# In these cells a flipped sign is a misunderstanding with a name of its own.
_SIGNS = {Kind.RESIDUAL: "residual_sign", Kind.GRADIENT: "gradient_sign", Kind.UPDATE: "added"}
OF_SIGN = ("sign", *_SIGNS.values())


def row_mistakes(outline: Outline, symbol: Sym, expr: Expr, step: int, row: int) -> list[Mistake]:
    wrong = [_flipped(symbol, expr), *_in_row(outline, symbol, expr, step)]
    return [Mistake(name, outline.located(instead, step, row)) for name, instead in wrong if instead != expr]


def gradient_mistakes(outline: Outline, term: Sym, expr: Expr, step: int) -> list[Mistake]:
    """`expr` is the equation of the term that the gradient adds up."""
    recipe, averaged = outline.problem.recipe, outline.problem.loss.averaged
    right = recipe.totals[of(Kind.GRADIENT, term)]
    wrong = [_flipped(of(Kind.GRADIENT, term), right)]
    if recipe.gain == 2:
        wrong.append(Mistake("no_two", substitute(recipe.objective, {ROW_LOSS: term})))
    elif outline.problem.loss.of_residual:
        wrong.append(Mistake("extra_two", 2 * right))
    wrong.append(Mistake("no_mean", right * ROWS) if averaged else Mistake("extra_mean", right / ROWS))
    if averaged and recipe.gain == 2:
        wrong.append(Mistake("bare_sum", total(term)))
    wrong += [
        Mistake(name, substitute(right, {term: instead})) for name, instead in _in_term(outline, term, expr)
    ]
    return [Mistake(name, outline.located(instead, step)) for name, instead in wrong]


def loss_mistakes(outline: Outline, step: int) -> list[Mistake]:
    right, loss = outline.loss, outline.problem.loss
    wrong = [_flipped(LOSS, right)]
    wrong.append(Mistake("no_mean", right * ROWS) if loss.averaged else Mistake("extra_mean", right / ROWS))
    if loss.link:
        wrong.append(Mistake("base_ten", right / call("ln", 10)))
    elif outline.problem.recipe.gain == 2:
        wrong.append(Mistake("extra_half", right / 2))
    elif coefficient(outline.problem.recipe.row_loss.expr)[0] == 0.5:
        wrong.append(Mistake("no_half", 2 * right))
    return [Mistake(name, outline.located(instead, step)) for name, instead in wrong]


def update_mistakes(outline: Outline, symbol: Sym, expr: Expr, step: int) -> list[Mistake]:
    wrong = [_flipped(symbol, expr)]
    if symbol.kind == Kind.UPDATE:
        wrong.append(Mistake("no_rate", substitute(expr, {RATE: UNIT})))
    if symbol.kind == Kind.NEXT:
        update = of(Kind.UPDATE, symbol)
        wrong.insert(0, Mistake("added", substitute(expr, {update: -update})))
    return [Mistake(name, outline.located(instead, step)) for name, instead in wrong]


def _flipped(symbol: Sym, expr: Expr) -> Mistake:
    return Mistake(_SIGNS.get(symbol.kind, "sign"), -expr)


def _in_row(outline: Outline, symbol: Sym, expr: Expr, step: int) -> Iterator[Mistake]:
    parameters = [used for used in symbols(expr) if used in outline.problem.free]
    if symbol.kind == Kind.TERM:
        yield from _in_term(outline, symbol, expr)
    elif symbol.kind == Kind.DELTA:
        unit = Sym(Kind.VALUE, symbol.name)
        own = {unit, Sym(Kind.NET, symbol.name), Sym(Kind.PREDICTION, symbol.name)}
        if is_op(expr, "mul"):
            yield Mistake("no_slope", mul(*(f for f in operands(expr, "mul") if own.isdisjoint(symbols(f)))))
        yield Mistake("updated", substitute(expr, {p: of(Kind.NEXT, p) for p in parameters}))
    elif isinstance(expr, Op) and expr.name in ACTIVATIONS:
        yield Mistake("no_activation", expr.args[0])
    elif parameters:
        intercepts = [parameter for parameter in parameters if parameter in operands(expr, "add")]
        yield Mistake("no_intercept", substitute(expr, dict.fromkeys(intercepts, ZERO)))
        if step:
            yield Mistake("stale", substitute(expr, {p: outline.spot(p, step - 1) for p in parameters}))


def _in_term(outline: Outline, term: Sym, expr: Expr) -> Iterator[Mistake]:
    factors = coefficient(expr)[1]
    errors = [f for f in factors if isinstance(f, Sym) and f.kind in (Kind.RESIDUAL, Kind.DELTA)]
    if errors and any(factor not in errors and factor != Sym(Kind.ONE) for factor in factors):
        yield Mistake("no_input", mul(*errors))
    free = outline.problem.free
    earlier = free[: free.index(of(Kind.PARAMETER, term))]
    if earlier and not outline.problem.is_network:
        written_out = substitute(expr, inline(outline.working))
        yield Mistake("updated", substitute(written_out, {p: of(Kind.NEXT, p) for p in earlier}))
