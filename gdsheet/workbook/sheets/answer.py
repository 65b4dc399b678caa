"""What stands beside the last step on Start: the exact answer, or a curve's best fit."""

from msgspec import Struct

from gdsheet.algebra.axes import with_total
from gdsheet.algebra.expression import Expr, call, substitute
from gdsheet.algebra.logic import above, all_of, at_most, fails, holds, is_error
from gdsheet.program.convergence import LOWEST_LOSS, exact_in_original_units
from gdsheet.program.measures import CONSTANT_LOSS
from gdsheet.program.ranges import written_out
from gdsheet.program.recipe import LOSS, ROW_LOSS
from gdsheet.workbook import formulas as f
from gdsheet.workbook.cells import Scope
from gdsheet.workbook.review import Review
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets.readings import Readings
from gdsheet.workbook.styles import LABEL
from gdsheet.workbook.sums import InOneCell


class Answer(Struct, frozen=True):
    key: str  # of its heading
    parameters: Scope  # in original units
    loss: Expr | None
    valid: Expr | None  # for the table as it now is, if there is one
    excuse: str | None  # the key of what stands there otherwise, if not just a dash

    def shown(self, content: Expr, otherwise: str) -> Expr:
        return content if self.valid is None else f.either(self.valid, content, otherwise)


def find(setup: Setup, readings: Readings, review: Review, converged: Expr) -> Answer | None:
    problem, scope = setup.problem, review.scope
    if not setup.run.landscape.is_solvable:
        return _best_fit(setup, readings, review, setup.run.exact) if setup.run.exact else None
    exact = {p: substitute(exact_in_original_units(problem, p), scope) for p in problem.parameters}
    if problem.is_least_squares:
        return Answer("exact", exact, scope[LOWEST_LOSS], fails(is_error(scope[LOWEST_LOSS])), "withheld")
    return Answer("exact", exact, None, converged, None)  # a Newton step is exact only from close by


def _best_fit(setup: Setup, readings: Readings, review: Review, found: dict[str, float]) -> Answer | None:
    """It is stored, and holds while its loss is what it was and the descent has found none lower."""
    say, problem, stack = setup.say, setup.problem.unscaled(), setup.workings
    if setup.plan.inlined is None or (inlined := written_out(problem.recipe, [ROW_LOSS])) is None:
        return None
    stack.caption(say("workings.best_fit"))
    stored = {parameter: stack.field(parameter.name, found[parameter.name]) for parameter in problem.free}
    scope: Scope = {**setup.scope, **stored}
    sums = InOneCell(inlined, readings.rows(readings.training), scope, may_vanish=True)
    then = stack.field(say("workings.stored_loss"), setup.run.exact_loss)
    now = stack.field(
        say("workings.live_loss"), substitute(with_total(problem.recipe.objective, sums.losses({})), scope)
    )
    rounding = 1e-8 * then + 1e-18 * review.scope[CONSTANT_LOSS]
    beaten = holds(above(now - rounding, review.scope[LOSS]))
    valid = stack.field(
        say("workings.still_best"),
        holds(all_of(at_most(call("abs", now - then), rounding), fails(beaten))),
        LABEL,
    )
    return Answer(
        "best", {parameter: scope[parameter] for parameter in problem.parameters}, now, valid, "stale"
    )
