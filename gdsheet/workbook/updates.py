"""The chain from step to step: each parameter's cell, and the optimiser's rules that give its next value."""

from collections.abc import Callable

from gdsheet.algebra.expression import Expr, Sym, substitute, symbols
from gdsheet.algebra.simplify import add, tidy
from gdsheet.descent.run import Run
from gdsheet.methods.optimizers import NEXT, PARAMETERS, UPDATE
from gdsheet.workbook.cells import Cells, Scope
from gdsheet.workbook.layout import Places
from gdsheet.workbook.rows import Placed, in_cells
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.styles import Role, Style, narrow
from gdsheet.workbook.words import ROLES

# Where one parameter's item of an array stands at each step.
Locator = Callable[[Sym, Sym], Places]


def _arriving(run: Run, locate: Locator, parameter: Sym) -> dict[Sym, tuple[Expr, Cells]]:
    """For each of a parameter's carries: what opens step 0, and the cell of the step before."""
    arriving = {}
    for array, own in zip(run.optimizer.carries(), run.optimizer.carries(parameter), strict=True):
        assert isinstance(array.later, Sym)
        places = locate(parameter, array.later)
        values = run.carried(array, parameter)[: len(places.rows), None]
        # Anchored, because LibreOffice can take a long relative recurrence for a circular reference.
        arriving[own.symbol] = own.first, places.a_step_back.holding(values).fixed
    return arriving


def put_point(
    setup: Setup, run: Run, scope: Scope, locate: Locator, style: Style = Role.PARAMETER.strong
) -> Placed:
    point = {}
    for parameter in setup.problem.free:
        first, later = _arriving(run, locate, parameter)[parameter]
        cells = locate(parameter, PARAMETERS).put_chain(substitute(first, scope), later, style)
        point[parameter] = cells.fixed
    return point


def put_update(setup: Setup, run: Run, scope: Scope, locate: Locator, *, in_matrices: bool = False) -> Placed:
    """Matrices have narrow cells, and none for the update alone."""
    placed = {}
    for parameter in setup.problem.free:
        arriving = {s: pair for s, pair in _arriving(run, locate, parameter).items() if s != parameter}
        rules = dict(zip(dict(run.optimizer.rules()), run.optimizer.rules(parameter), strict=True))
        if in_matrices:
            update = rules.pop(UPDATE).expr
            moved = add(parameter, tidy(update)) if run.optimizer.is_plain else parameter + update
            rules[NEXT] = rules[NEXT]._replace(expr=moved)
        for array, (symbol, rule) in rules.items():
            places, role = locate(parameter, array), ROLES[symbol.kind]
            style = narrow(role) if in_matrices else role.cell
            # Only what the rule names, as a scope can hold thousands of cells.
            used = {s: scope[s] for s in symbols(rule) if s in scope}
            first, later = (
                in_cells(rule, used | {s: pair[turn] for s, pair in arriving.items()}, may_vanish=True)
                for turn in (0, 1)
            )
            cells = (
                places.put_chain(first, later, style)
                if arriving.keys() & symbols(rule)
                else places.put(first, style)
            )
            scope[symbol] = placed[symbol] = cells.fixed
    return placed
