"""The verdict as a formula. Its evidence and its tests stand on Workings."""

from msgspec import Struct

from gdsheet.algebra.expression import Expr, is_op, symbols, walk
from gdsheet.algebra.logic import above, all_of, is_error
from gdsheet.algebra.numerals import Numeral
from gdsheet.program.convergence import LOWEST_LOSS
from gdsheet.program.course import FINAL_MARK
from gdsheet.program.generalisation import BEST_STEP
from gdsheet.program.recipe import LOSS
from gdsheet.program.verdict import CASE, OUTCOMES, Status
from gdsheet.workbook import formulas as f
from gdsheet.workbook.review import Review
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.styles import INDEX


class Sentence(Struct, frozen=True):
    formula: Expr
    longest: str
    converged: Expr
    diverged: Expr


def write(setup: Setup, review: Review) -> Sentence:
    say, verdict, stack = setup.say, setup.run.verdict, setup.workings
    review.open_parameters()
    # A search through the steps takes a long table, which would otherwise cut the tests from their caption.
    needed = review.program.needed([CASE], review.scope)
    searches = [symbol for symbol, expr in needed if any(is_op(node, "least") for node in walk(expr))]
    if searches or setup.problem.test_rows:
        stack.caption(say("workings.reach"))
    if setup.problem.test_rows:
        review.scope[FINAL_MARK] = stack.field(
            say("quantity.final_mark"), len(review.trails[LOSS]) - 1, INDEX
        )
        searches.append(BEST_STEP)
    review.put(searches, stack)
    stack.caption(say("workings.verdict"))
    wanted = [symbol for symbol, _ in verdict.equations]
    review.put(
        [*wanted, *symbols(*(part for numeral in verdict.numerals.values() for part in numeral))], stack
    )
    case = review.scope[CASE]

    numbers = {
        name: f.spelt(Numeral(*map(review.formula, numeral))) for name, numeral in verdict.numerals.items()
    }
    formula: Expr = f.choose(
        case, *(f.fill_in(say.pieces(f"verdict.{key}"), **numbers) for key in verdict.keys)
    )

    def has(status: Status) -> Expr:
        return f.choose(case, *(float(OUTCOMES[key].status == status) for key in verdict.keys))

    if LOWEST_LOSS in review.scope:
        # After an edit the cells may lose the exact answer, and with it the right to say "not converged".
        unchecked = all_of(is_error(review.scope[LOWEST_LOSS]), above(has(Status.NOT_CONVERGED), 0))
        formula = f.either(unchecked, say("verdict.unchecked"), formula)
    longest = max((say(f"verdict.{key}") for key in verdict.keys), key=len)
    return Sentence(formula, longest, has(Status.CONVERGED), has(Status.DIVERGED))
