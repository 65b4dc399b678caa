"""Whether the last step is the answer, and whether there is an answer at all."""

from collections.abc import Iterator

from msgspec import Struct

from gdsheet.algebra.axes import PARAMETER, member, of, stack, total, with_sums
from gdsheet.algebra.expression import ONE, ZERO, Equation, Expr, Kind, Sym, call, substitute, symbols
from gdsheet.algebra.logic import above, all_of, any_of, at_most, equal, fails, holds
from gdsheet.algebra.simplify import add, mul
from gdsheet.methods.constants import L2
from gdsheet.methods.optimizers import PARAMETERS
from gdsheet.program.layers import layers_of
from gdsheet.program.measures import CONSTANT_LOSS, target_mean
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import LOSS, ROWS

# Each medium finds these in its own way, if the problem has them.
EXACT = Sym(Kind.EXACT)
LOWEST_LOSS = Sym(Kind.MEASURE, "lowest_loss")
STEEPEST = Sym(Kind.MEASURE, "steepest")  # the loss's greatest curvature

_FOUND, _BEST, _INPUT_SIZE, _IS_CLOSE, _PULL, _PULL_SIZE, _CANCELS, _MATTERS, _REACH = (
    Sym(Kind.PARAMETER_MEASURE, name)
    for name in (
        "found",
        "best",
        "input_size",
        "is_close",
        "pull",
        "pull_size",
        "cancels",
        "matters",
        "reach",
    )
)
_TARGET_SIZE, _TARGET_SPREAD = Sym(Kind.MEASURE, "target_size"), Sym(Kind.MEASURE, "target_spread")
_MARGIN, _LEAD = Sym(Kind.ROW_MEASURE, "margin"), Sym(Kind.ROW_MEASURE, "lead")
_MOST_COMPARED = 60  # pairs of weights, in one formula


class Landmarks(Struct, frozen=True):
    """Which of the above a problem has."""

    optimum: bool
    collinear: bool
    curvature: bool
    escape: bool


def escape_of(parameter: Sym) -> Sym:
    """A direction, in original units, along which no row's loss rises. It is stored, and cells test it."""
    return Sym(Kind.MEASURE, "escape", parameter.name)


def by_least_squares(parameter: Sym) -> Sym:
    """What least squares would make of a parameter, to draw beside a loss that resists outliers."""
    return Sym(Kind.MEASURE, "least_squares", parameter.name)


def unpenalised(problem: Problem, test: Expr) -> Expr:
    """A test that holds only where there is no penalty."""
    return all_of(test, equal(L2, 0)) if problem.recipe.penalised else test


def exact_in_original_units(problem: Problem, parameter: Sym) -> Expr:
    original = problem.scaling.original(parameter)
    return substitute(original, {p: member(EXACT, p) for p in symbols(original) if p in problem.free})


def is_judged_by_its_gradient(problem: Problem) -> bool:
    """That takes every row's terms. Layers keep none, and a long table's would double a network's file."""
    is_spared = problem.is_network and problem.batched and problem.is_too_long(problem.rows)
    return bool(problem.recipe.terms) and not is_spared


def equations(problem: Problem, landmarks: Landmarks) -> Iterator[Equation]:
    targets = problem.model.targets
    yield Equation(_TARGET_SIZE, _root_mean_square(list(targets)))
    yield Equation(_TARGET_SPREAD, _root_mean_square([target - target_mean(target) for target in targets]))
    if landmarks.optimum and not landmarks.collinear:
        yield from _distance_to_optimum(problem)
    elif not landmarks.optimum and is_judged_by_its_gradient(problem):
        yield from _pulls(problem)
    if landmarks.escape:
        yield from _margins(problem)


def reaches_the_optimum() -> Expr:
    return every(_IS_CLOSE)


def predicts_as_the_optimum(problem: Problem) -> Expr:
    """To 0.1% of the target's spread. Of collinear inputs no more can be asked."""
    loss_of_zero = problem.recipe.loss_if_predicting([ZERO] * len(problem.model.targets))
    return at_most(LOSS - LOWEST_LOSS, 1e-6 * CONSTANT_LOSS + 1e-18 * loss_of_zero)


def has_settled(problem: Problem) -> Expr:
    """The gradient has vanished, away from a plateau; or the fit is perfect, and then it never quite does."""
    settled = every(_CANCELS) if problem.design else all_of(every(_CANCELS), _has_learnt(problem))
    if problem.loss.link:
        return settled
    miss = _root_mean_square([residual for residual, _ in problem.recipe.residuals])
    return any_of(settled, unpenalised(problem, at_most(miss, 1e-6 * _TARGET_SPREAD + 1e-12 * _TARGET_SIZE)))


def is_on_a_plateau(problem: Problem) -> Expr:
    if not is_judged_by_its_gradient(problem):
        return fails(_has_learnt(problem))
    return all_of(at_most(total(_REACH, PARAMETER), 1e-4 * LOSS), fails(_has_learnt(problem)))


def has_twins(problem: Problem) -> Expr | None:
    """For a small dense network: the first layer's units all have the same weights, in and out."""
    if problem.settings.is_layered or problem.settings.freeze or not problem.is_layered:
        return None
    hidden, following, *_ = layers_of(problem.model)
    first, *others = (
        [*(weights[source] for source in hidden.inputs), *(each[unit] for each in following.weights.values())]
        for unit, weights in zip(following.inputs, hidden.weights.values(), strict=False)
    )
    gaps = [call("abs", own - same) for other in others for own, same in zip(other, first, strict=True)]
    return at_most(add(*gaps), 1e-9) if 0 < len(gaps) <= _MOST_COMPARED else None


def has_no_optimum() -> Expr:
    """Along the escape, no row loses ground to another class, and some row gains."""
    gained = total(_LEAD)
    return all_of(above(gained, 0), at_most(total(_MARGIN), 1e-9 * gained))


def every(test: Sym) -> Expr:
    return equal(total(1 - test, PARAMETER), 0)


def _root_mean_square(columns: list[Expr]) -> Expr:
    squares = add(*(total(column * column) for column in columns if column != ZERO))
    return call("sqrt", squares / mul(len(columns), ROWS))


def _has_learnt(problem: Problem) -> Expr:
    """It beats a constant. A network may have idle units, but each of a curve's parameters must matter."""
    better = at_most(LOSS, 0.99 * CONSTANT_LOSS)
    return all_of(better, every(_MATTERS)) if problem.is_curve else better


def _distance_to_optimum(problem: Problem) -> Iterator[Equation]:
    assert problem.original_design
    forms, free = problem.original_design.forms, problem.free
    yield Equation(_FOUND, stack(problem.scaling.original(p) for p in free))
    yield Equation(_BEST, stack(exact_in_original_units(problem, p) for p in free))
    yield Equation(_INPUT_SIZE, stack(_root_mean_square([form.inputs[p] for form in forms]) for p in free))
    # Within 0.1%, or wrong by so little that the predictions hardly move.
    allowed = call("max", 0.001 * call("abs", _BEST) * _INPUT_SIZE, 1e-9 * _TARGET_SIZE)
    yield Equation(_IS_CLOSE, holds(at_most(call("abs", _FOUND - _BEST) * _INPUT_SIZE, allowed)))


def _pulls(problem: Problem) -> Iterator[Equation]:
    recipe, terms = problem.recipe, dict(problem.recipe.terms)
    gradients = [substitute(recipe.totals[of(Kind.GRADIENT, p)], terms) for p in problem.free]
    sizes = [
        add(
            with_sums(substitute(recipe.fit_slope(p), terms), lambda term: total(call("abs", term))),
            substitute(recipe.penalty_slope(p), {p: call("abs", p)}),
        )
        for p in problem.free
    ]
    yield Equation(PARAMETERS, stack(problem.free))
    yield Equation(_PULL, stack(gradients))
    yield Equation(_PULL_SIZE, stack(sizes))
    yield Equation(_CANCELS, holds(at_most(call("abs", _PULL), 1e-6 * call("abs", _PULL_SIZE))))
    # To first order: what doubling the parameter would do to some row's loss, and to the whole loss.
    yield Equation(_MATTERS, holds(at_most(1e-9 * LOSS, call("abs", PARAMETERS * _PULL_SIZE))))
    yield Equation(_REACH, call("abs", _PULL) * call("max", call("abs", PARAMETERS), 1))


def _margins(problem: Problem) -> Iterator[Equation]:
    assert problem.original_design
    drifts = []
    for form in problem.original_design.forms:
        drifts.append(Sym(Kind.ROW_MEASURE, "drift", form.actual.name))
        terms = (mul(escape_of(p), substitute(column, {ONE: mul()})) for p, column in form.inputs.items())
        yield Equation(drifts[-1], add(*terms))
    scores, shares = problem.link.scores(drifts), problem.link.shares(problem.model.targets)
    own = add(*(mul(share, score) for share, score in zip(shares, scores, strict=True)))
    yield Equation(_MARGIN, call("max", *scores) - own)
    yield Equation(_LEAD, own - call("min", *scores))
