"""The job that the playground runs: its data, and its step and verdict as JavaScript. See types.d.ts."""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from gdsheet.algebra.axes import PARAMETER, ROW, trail
from gdsheet.algebra.expression import ONE, Equation, Kind, Sym
from gdsheet.algebra.numerals import Numeral
from gdsheet.descent.engine import batches
from gdsheet.descent.optimum.landscape import Landscape
from gdsheet.descent.run import marks
from gdsheet.methods.constants import CONSTANTS, L2
from gdsheet.methods.optimizers import (
    CLOCK,
    GRADIENT,
    NEXT,
    PARAMETERS,
    RATE,
    START,
    STEP_NUMBER,
    Optimizer,
)
from gdsheet.page.context import SHOWN_PARAMETERS, Page
from gdsheet.page.scripts.script import Json, Script
from gdsheet.page.trials import Trials, penalty_of, scale_of, total_of
from gdsheet.page.views.curves import contender_style
from gdsheet.page.views.plot import swatch
from gdsheet.program.convergence import LOWEST_LOSS
from gdsheet.program.course import FINAL_MARK, LAST_STEP
from gdsheet.program.generalisation import BEST_STEP, BEST_TEST_LOSS, TEST_LOSS
from gdsheet.program.recipe import FIT_LOSS, LOSS, PENALTY
from gdsheet.program.step import unpacked
from gdsheet.program.thinning import drawn_steps
from gdsheet.program.verdict import CASE, OUTCOMES, STABLE_RATE, Status, Verdict
from gdsheet.report.wording import constant_meaning, contender_name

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
    "steps": trail(STEP_NUMBER),
    "fit": FIT_LOSS,
    "testLoss": TEST_LOSS,
    "testLosses": trail(TEST_LOSS),
    "lastStep": LAST_STEP,
    "finalMark": FINAL_MARK,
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
        "tellingRow": 0 if trials.sampled or not page.has_table else int(page.first_rows[page.telling_place]),
        "sampled": trials.sampled,
        "table": [[script.slot(column), problem.columns[column].tolist()] for column in columns],
        "names": [parameter.name for parameter in problem.free],
        "parameterSlots": script.slots(problem.free),
        "followsAll": len(problem.free) <= SHOWN_PARAMETERS,
        "models": {
            scale: {total: _model(script, trials, each) for total, each in totals.items()}
            for scale, totals in trials.variants.items()
        },
        "optimizers": trials.by_optimizer(lambda each: _optimizer(page, script, each)),
        "dials": [_dial(page, script, symbol) for symbol in _dials(page)],
        "choices": choices(trials),
        "contenders": _contenders(page),
        "wrongSign": script.equations([Equation(GRADIENT, -GRADIENT)]),
        "words": page.say.table("live"),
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
        "l2_penalty": penalty_of(problem),
        "schedule": next(iter(page.trials.optimizers)),
        "dials": {symbol.owner: value for symbol, value in _dials(page).items()},
        "sign": "right",
        "x": problem.free[page.pair[0]].name,
        "y": problem.free[page.pair[-1]].name,
        "step": 0,
        "row": 0,
        "start": problem.start_point.tolist(),
    }


def choices(trials: Trials) -> dict[str, list[str]]:
    """What each switch offers, by its key in the fragment."""
    problem = trials.problem
    variants = list(trials.variants[scale_of(problem)])
    return {
        "optimizer": list(trials.optimizers["off"]),
        "scale": list(trials.variants),
        "total": [] if problem.recipe.penalised else variants,
        "l2_penalty": variants if problem.recipe.penalised else [],
        "schedule": list(trials.optimizers),
        "sign": ["right", "wrong"],
    }


def _dials(page: Page) -> dict[Sym, float]:
    """The constants that take any value, as they move no lowest point that was found beforehand."""
    dials = {symbol: value for symbol, value in page.problem.dials.items() if symbol != L2}
    for optimizer in page.run.optimizers.values():
        dials |= optimizer.constants
    return dials


def _dial(page: Page, script: Script, symbol: Sym) -> Json:
    limits, say = CONSTANTS[symbol.owner].limits, page.catalogue
    of_problem = symbol in page.problem.dials
    return {
        "name": symbol.owner,
        "slot": script.slot(symbol),
        "label": say(f"constant.{symbol.owner}.name", letter=symbol.name) if of_problem else symbol.name,
        "meaning": constant_meaning(symbol, page.problem, say),
        "complaint": say("page.bad_constant", limits=say(f"limits.{limits.key}")),
        "hasZero": limits.has_zero,
        "high": limits.high,
        "always": of_problem,
    }


def _model(script: Script, trials: Trials, landscape: Landscape) -> Json:
    problem = landscape.problem
    return {
        "constants": script.given(problem.constants | landscape.given),
        "columns": script.slots(problem.columns),
        "scale": script.equations(column.equation for column in problem.scaling.columns),
        "unpack": script.equations(unpacked(problem.free)),
        "loss": script.needed(problem, [LOSS]),
        "fit": script.needed(problem, [FIT_LOSS]),
        "slopes": script.needed(problem, [LOSS, GRADIENT, PENALTY, *dict(problem.recipe.row)]),
        "evidence": _evidence(script, trials, landscape),
        "verdicts": trials.by_optimizer(lambda each: _verdict(script, landscape.verdict(each)[0])),
    }


def _evidence(script: Script, trials: Trials, landscape: Landscape) -> Json:
    """What the verdicts draw on. It is the same for every optimiser, so it is traced and printed once."""
    verdicts = [landscape.verdict(each)[0] for each in trials.all_optimizers]
    own = dict.fromkeys(equation for verdict in verdicts for equation in _judging(verdict))
    wanted = [BEST_STEP, BEST_TEST_LOSS, *(symbol for equation in own for symbol in script.uses(equation))]
    return script.needed(landscape.problem, wanted, landscape.verdict(trials.run.optimizer)[1].base)


def _quoted(name: str) -> list[Sym]:
    return [Sym(Kind.MEASURE, f"quoted_{field}", name) for field in Numeral._fields]


def _judging(verdict: Verdict) -> Iterator[Equation]:
    yield from verdict.equations
    for name, numeral in verdict.numerals.items():
        yield from map(Equation, _quoted(name), numeral)


def _verdict(script: Script, verdict: Verdict) -> Json:
    return script.once(
        {
            "equations": script.equations(_judging(verdict)),
            "keys": verdict.keys,
            "numerals": {name: script.slots(_quoted(name)) for name in verdict.numerals},
        }
    )


def _optimizer(page: Page, script: Script, optimizer: Optimizer) -> Json:
    carries = [CLOCK, *optimizer.carries()]
    return {
        "label": page.catalogue(f"optimizer.{optimizer.name}.name"),
        "explanation": page.say.optional(f"update.optimizer.{optimizer.name}"),
        "dials": [symbol.owner for symbol in optimizer.constants],
        "carried": script.slots(symbol for symbol, _, _ in carries),
        "opening": script.equations(Equation(symbol, first) for symbol, first, _ in carries),
        "update": script.equations([*optimizer.timing, *optimizer.rules()]),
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


def _sentences(page: Page) -> Json:
    """Each case that the switches can lead to, and whether it is bad news."""
    landscapes = [each for totals in page.trials.variants.values() for each in totals.values()]
    optimizers = page.trials.all_optimizers
    keys = {key for each in landscapes for optimizer in optimizers for key in each.verdict(optimizer)[0].keys}
    return {
        key: [page.catalogue.pieces(f"verdict.{key}"), outcome.status == Status.DIVERGED]
        for key, outcome in OUTCOMES.items()
        if key in keys
    }
