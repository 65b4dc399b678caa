"""The job that the playground runs: its data, and its step and verdict as JavaScript. See types.js."""

from dataclasses import replace
from itertools import islice

from gdsheet.algebra.axes import PARAMETER, ROW, trail
from gdsheet.algebra.expression import ONE, Equation, Kind, Sym
from gdsheet.algebra.program import Program
from gdsheet.descent.engine import batches
from gdsheet.descent.landscape import Landscape
from gdsheet.descent.run import marks
from gdsheet.methods.optimizers import (
    CLOCK,
    GRADIENT,
    NEXT,
    OPTIMIZERS,
    PARAMETERS,
    RATE,
    START,
    Optimizer,
)
from gdsheet.page.context import SHOWN_PARAMETERS, Page
from gdsheet.page.plot import swatch
from gdsheet.page.script import Json, Script
from gdsheet.page.trials import scale_of, total_of
from gdsheet.page.views.curves import contender_style
from gdsheet.program.convergence import LOWEST_LOSS
from gdsheet.program.course import LAST_MARK
from gdsheet.program.recipe import LOSS
from gdsheet.program.step import unpacked
from gdsheet.program.thinning import drawn_steps
from gdsheet.program.verdict import CASE, OUTCOMES, STABLE_RATE, Status
from gdsheet.report.wording import contender_name

# The slots that the scripts fill or read themselves.
_SLOTS = {
    "row": ROW,
    "one": ONE,
    "each": PARAMETER,
    "parameters": PARAMETERS,
    "start": START,
    "next": NEXT,
    "rate": RATE,
    "loss": LOSS,
    "gradient": GRADIENT,
    "losses": trail(LOSS),
    "path": trail(PARAMETERS),
    "gradients": trail(GRADIENT),
    "lastMark": LAST_MARK,
    "case": CASE,
    "limit": STABLE_RATE,
    "lowest": LOWEST_LOSS,
}


def job(page: Page, script: Script) -> Json:
    """Ask for it last: it holds every equation that the views have had printed."""
    trials, problem = page.trials, page.trials.problem
    marked = marks(problem, trials.steps)
    order = islice(batches(problem), trials.steps + 1 if problem.batched else 0)
    columns = (*problem.original.inputs, *problem.original.targets)
    return {
        "defaults": _defaults(page),
        "slots": {name: script.slot(symbol) for name, symbol in _SLOTS.items()},
        "steps": trials.steps,
        "marks": marked.tolist() if problem.batched else None,
        "drawn": {
            "steps": drawn_steps(trials.steps + 1).tolist(),
            "marks": drawn_steps(len(marked)).tolist(),
        },
        "batches": [rows.tolist() for rows in order],
        "rows": problem.rows,
        "testRows": len(problem.dataset) - problem.rows,
        "tellingRow": 0 if trials.sampled else int(page.first_rows[page.telling_place]),
        "sampled": trials.sampled,
        "table": [[script.slot(column), problem.columns[column].tolist()] for column in columns],
        "names": [parameter.name for parameter in problem.free],
        "parameterSlots": script.slots(problem.free),
        "followsAll": len(problem.free) <= SHOWN_PARAMETERS,
        "models": {
            scale: {total: _model(script, each) for total, each in totals.items()}
            for scale, totals in trials.variants.items()
        },
        "optimizers": {name: _optimizer(page, script, each) for name, each in OPTIMIZERS.items()},
        "contenders": _contenders(page),
        "wrongSign": script.equations([Equation(GRADIENT, -GRADIENT)]),
        "words": _words(page),
        "verdicts": _sentences(page),
        "equations": script.functions,
    }


def _defaults(page: Page) -> Json:
    problem = page.trials.problem
    return {
        "rate": page.trials.rate,
        "optimizer": page.run.optimizer.name,
        "scale": scale_of(problem),
        "total": total_of(problem),
        "sign": "right",
        "x": problem.free[page.pair[0]].name,
        "y": problem.free[page.pair[-1]].name,
        "step": 0,
        "row": 0,
        "start": problem.start_point.tolist(),
    }


def _model(script: Script, landscape: Landscape) -> Json:
    problem = landscape.problem
    return {
        "constants": script.given(problem.constants | landscape.given),
        "columns": script.slots(problem.columns),
        "scale": script.equations(column.equation for column in problem.scaling.columns),
        "unpack": script.equations(unpacked(problem.free)),
        "loss": script.needed(problem, [LOSS]),
        "slopes": script.needed(problem, [LOSS, GRADIENT, *dict(problem.recipe.row)]),
        "verdicts": {
            name: script.once(_verdict(script, landscape, each)) for name, each in OPTIMIZERS.items()
        },
    }


def _verdict(script: Script, landscape: Landscape, optimizer: Optimizer) -> Json:
    verdict, program = landscape.verdict(optimizer)
    numerals = {
        name: [
            Equation(Sym(Kind.MEASURE, f"quoted_{field}", name), part)
            for field, part in numeral._asdict().items()
        ]
        for name, numeral in verdict.numerals.items()
    }
    parts = [equation for each in numerals.values() for equation in each]
    return {
        "equations": script.needed(landscape.problem, [CASE, *dict(parts)], Program(parts, program)),
        "keys": verdict.keys,
        "numerals": {name: script.slots(dict(each)) for name, each in numerals.items()},
    }


def _optimizer(page: Page, script: Script, optimizer: Optimizer) -> Json:
    carries = [CLOCK, *optimizer.carries()]
    return {
        "label": page.catalogue(f"optimizer.{optimizer.name}.name"),
        "explanation": page.say.optional(f"update.optimizer.{optimizer.name}"),
        "constants": script.given(optimizer.constants),
        "carried": script.slots(symbol for symbol, _, _ in carries),
        "opening": script.equations(Equation(symbol, first) for symbol, first, _ in carries),
        "update": script.equations(optimizer.rules()),
        "closing": script.equations(Equation(symbol, later) for symbol, _, later in carries),
    }


def _contenders(page: Page) -> Json:
    runs = page.run.contenders
    return [
        {
            "optimizer": run.optimizer.name,
            "rate": (rate := page.trials.rate_for(run)),
            "name": contender_name(replace(run, rate=rate), page.catalogue),
            "style": (style := contender_style(index, len(runs))),
            "swatch": swatch(f"line {style}"),
        }
        for index, run in enumerate(runs)
    ]


def _words(page: Page) -> Json:
    entries, table = page.catalogue.entries, "page.live."
    return {key.removeprefix(table): entry for key, entry in entries.items() if key.startswith(table)}


def _sentences(page: Page) -> Json:
    """Each case that the switches can lead to, and whether it is bad news."""
    landscapes = [each for totals in page.trials.variants.values() for each in totals.values()]
    keys = {
        key
        for each in landscapes
        for optimizer in OPTIMIZERS.values()
        for key in each.verdict(optimizer)[0].keys
    }
    return {
        key: [page.catalogue.pieces(f"verdict.{key}"), outcome.status == Status.DIVERGED]
        for key, outcome in OUTCOMES.items()
        if key in keys
    }
