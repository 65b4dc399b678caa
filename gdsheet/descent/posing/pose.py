"""From a table and settings to a problem: what to scale, and where to start."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from gdsheet import limits
from gdsheet.algebra.expression import Kind, Sym, is_op
from gdsheet.algebra.parser import parse_formula
from gdsheet.algebra.to_text import text
from gdsheet.data import Table
from gdsheet.descent.optimum.curve_search import Curve, rough_start, search
from gdsheet.descent.optimum.terrain import with_a_start
from gdsheet.descent.posing import layering, units
from gdsheet.descent.posing.reading import read
from gdsheet.descent.posing.start import seeded_start, with_bends_spread, with_tried_start
from gdsheet.errors import InputError, suggestion
from gdsheet.program.function import FunctionProblem
from gdsheet.program.model import Model
from gdsheet.program.network.model import LayeredModel
from gdsheet.program.problem import Problem
from gdsheet.program.scaling import Scaling
from gdsheet.settings import Settings, flag


def pose(table: Table | None, settings: Settings) -> Problem:
    """A function to minimise comes with no table."""
    if table is None:
        return _pose_function(settings)
    model: Model
    if settings.is_layered:
        dataset, model, loss = layering.read(table, settings)
        settings = layering.with_usual_penalty(settings, dataset, loss)
        equations = [each for each in model.equations if not is_op(each.expr, "packed")]
    else:
        dataset, equations, loss = read(table, settings)
        model = Model.of(equations)
    given = _given_start(model.parameters, settings)
    if settings.l2 is not None and not model.weights:
        raise InputError("problem.no_weights")
    zeros = dict.fromkeys(model.parameters, 0.0)
    problem = Problem(settings, dataset, equations, model, Scaling(model), loss, zeros | given)

    if isinstance(model, LayeredModel):
        return with_tried_start(problem, model, given)
    # Whoever names a rate or a start gets the textbook's numbers.
    names_a_rate = settings.learning_rate or any(contender.rate for contender in settings.compare)
    names_a_start = any(parameter in given for parameter in problem.free)
    may_scale = settings.scale == "suited" or (
        settings.scale == "auto" and not (names_a_rate or names_a_start)
    )
    linear = model.is_linear(model.scores if problem.classes else problem.link.outputs(model), problem.free)
    searchable = problem.is_searchable
    if settings.scale == "standard" or (may_scale and not searchable and problem.scaling_would_help):
        problem = problem.standardised()
    if not linear:
        problem = replace(problem, start=seeded_start(model, settings.seed) | given)
    if searchable:
        problem = _searched(problem, given, may_scale=may_scale)
    elif may_scale and problem.is_network:
        target = problem.known()[model.targets[0]]
        start = dict(problem.start) if problem.classes else with_bends_spread(problem)
        scaling, start = units.for_network(problem.scaling, start, problem.free, target)
        problem = replace(problem, scaling=scaling, start=start | given)
    _require_defined(problem)
    return replace(problem, was_suited=may_scale)


def _pose_function(settings: Settings) -> Problem:
    problem = FunctionProblem.of(parse_formula(settings.minimize or ""), settings, {})
    if not 0 < len(problem.parameters) <= limits.PARAMETERS:
        raise InputError("problem.variables", count=len(problem.parameters), limit=limits.PARAMETERS)
    return with_a_start(problem, _given_start(problem.parameters, settings))


def _searched(problem: Problem, given: Mapping[Sym, float], *, may_scale: bool) -> Problem:
    sought = [parameter for parameter in problem.free if parameter not in given]
    if not sought:
        return problem
    curve = Curve(problem.model, sought, {**problem.start, **problem.known()})
    if (best := search(curve, problem.settings.seed)) is None:
        return problem
    scaling, start = problem.scaling, {**problem.start, **rough_start(curve, best)}
    if may_scale:
        scaling, start = units.for_curve(scaling, curve.thinned, start)
    searched = best / [scaling.units.get(p, 1.0) for p in sought] if sought == problem.free else None
    return replace(problem, scaling=scaling, start=start, searched=searched)


def _given_start(parameters: Sequence[Sym], settings: Settings) -> dict[Sym, float]:
    """Also checks the names that are to be frozen."""
    names = [parameter.name for parameter in parameters]
    for option in ("init", "freeze"):
        for name in getattr(settings, option) or ():
            if name not in names:
                hint = suggestion(name, names)
                raise InputError("problem.no_parameter", option=flag(option), name=name, hint=hint)
    if set(names) <= set(settings.freeze):
        raise InputError("problem.all_frozen")
    return {Sym(Kind.PARAMETER, name): value for name, value in (settings.init or {}).items()}


def _require_defined(problem: Problem) -> None:
    values = problem.work_out(problem.start_point, slice(None))
    for symbol, expr in problem.recipe.row:
        if len(rows := np.flatnonzero(~np.isfinite(values[symbol]))):
            in_model = symbol in problem.model.definitions
            raise InputError(
                "problem.undefined" if in_model else "problem.undefined_slope",
                formula=text(expr),
                line=problem.dataset.lines[rows[0]],
                file=problem.dataset.source,
            )
