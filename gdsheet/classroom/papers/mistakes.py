"""The usual mistakes, each a rewriting of the equation that it gets wrong.

Where two give the same number, the earlier one is named.
"""

from collections.abc import Iterable, Iterator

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
from gdsheet.classroom.papers.outline import Outline
from gdsheet.classroom.papers.paper import Mistake
from gdsheet.methods.optimizers import RATE, STEP_RATE
from gdsheet.program.recipe import LOSS, ROW_LOSS, ROWS

# In these cells a flipped sign is a misunderstanding with a name of its own.
_SIGNS = {Kind.RESIDUAL: "residual_sign", Kind.GRADIENT: "gradient_sign", Kind.UPDATE: "added"}
OF_SIGN = ("sign", *_SIGNS.values())


def row_mistakes(outline: Outline, symbol: Sym, expr: Expr, step: int, row: int) -> list[Mistake]:
    wrong = [_flipped(symbol, expr), *_in_row(outline, symbol, expr, step)]
    return [Mistake(name, outline.located(instead, step, row)) for name, instead in wrong if instead != expr]


def gradient_mistakes(outline: Outline, term: Sym, expr: Expr, step: int) -> list[Mistake]:
    """`expr` is the equation of the term that the gradient adds up."""
    recipe, parameter = outline.problem.recipe, of(Kind.PARAMETER, term)
    fit, penalty = recipe.fit_slope(parameter), recipe.penalty_slope(parameter)
    wrong = [_flipped(of(Kind.GRADIENT, term), recipe.totals[of(Kind.GRADIENT, term)])]
    wrong += _with_penalty(_in_sum(outline, term, expr, fit) if outline.size else [], fit, penalty)
    return [Mistake(name, outline.located(instead, step)) for name, instead in wrong]


def loss_mistakes(outline: Outline, step: int) -> list[Mistake]:
    recipe = outline.problem.recipe
    fit = substitute(recipe.fit, {ROW_LOSS: recipe.written_loss})
    wrong = [_flipped(LOSS, outline.loss)]
    wrong += _with_penalty(_in_loss(outline, fit) if outline.size else [], fit, recipe.penalty)
    return [Mistake(name, outline.located(instead, step)) for name, instead in wrong]


def _with_penalty(mistakes: Iterable[Mistake], fit: Expr, penalty: Expr) -> list[Mistake]:
    """A mistake in the rows' part leaves the penalty's as it is."""
    if penalty == ZERO:
        return list(mistakes)
    return [*(Mistake(name, instead + penalty) for name, instead in mistakes), Mistake("no_penalty", fit)]


def _in_sum(outline: Outline, term: Sym, expr: Expr, right: Expr) -> Iterator[Mistake]:
    recipe, loss = outline.problem.recipe, outline.problem.loss
    if recipe.gain == 2:
        yield Mistake("no_two", substitute(recipe.fit, {ROW_LOSS: term}))
    elif loss.of_residual and not loss.resists_outliers:
        yield Mistake("extra_two", 2 * right)
    yield Mistake("no_mean", right * ROWS) if loss.averaged else Mistake("extra_mean", right / ROWS)
    if loss.averaged and recipe.gain == 2:
        yield Mistake("bare_sum", total(term))
    for name, instead in _in_term(outline, term, expr):
        yield Mistake(name, substitute(right, {term: instead}))


def _in_loss(outline: Outline, right: Expr) -> Iterator[Mistake]:
    recipe, loss = outline.problem.recipe, outline.problem.loss
    yield Mistake("no_mean", right * ROWS) if loss.averaged else Mistake("extra_mean", right / ROWS)
    if loss.link:
        yield Mistake("base_ten", right / call("ln", 10))
    elif recipe.gain == 2:
        yield Mistake("extra_half", right / 2)
    elif coefficient(recipe.row_loss.expr)[0] == 0.5:
        yield Mistake("no_half", 2 * right)


def update_mistakes(outline: Outline, symbol: Sym, expr: Expr, step: int) -> list[Mistake]:
    wrong = [_flipped(symbol, expr)]
    if symbol.kind == Kind.UPDATE:
        wrong.append(Mistake("no_rate", substitute(expr, {RATE: UNIT, STEP_RATE: UNIT})))
        if step and outline.optimizer.schedule:
            wrong.append(Mistake("no_schedule", substitute(expr, {STEP_RATE: RATE})))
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
