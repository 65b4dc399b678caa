"""Sentences and equations on Start that are live formulas."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from gdsheet.algebra.expression import Expr, Kind, Sym, call
from gdsheet.algebra.simplify import div, mul
from gdsheet.algebra.to_text import text
from gdsheet.report.wording import READABLE_PARAMETERS
from gdsheet.workbook import formulas as f
from gdsheet.workbook.draft import Draft
from gdsheet.workbook.live import Ref, value_of
from gdsheet.workbook.sheets.data import FINE
from gdsheet.workbook.sheets.gradient_check import natural_sizes
from gdsheet.workbook.sheets.result import Outcome
from gdsheet.workbook.sheets.workings import Workings
from gdsheet.workbook.styles import INDEX, LABEL


def verdict(draft: Draft, outcome: Expr, data_warning: Ref, stable_rate: Ref | None) -> tuple[Expr, str]:
    """The formula, and its longest text."""
    say, problem = draft.say, draft.problem
    keys = {outcome: outcome.name.lower() for outcome in Outcome}
    if problem.batched:
        keys[Outcome.UNFINISHED] = "noisy"
    if not problem.is_network:
        keys[Outcome.ALL_RIGHT] = "separable"
    if draft.run.judge.exact is None:
        keys[Outcome.CONVERGED] = "settled"
    texts = {outcome: say(f"verdict.{key}") for outcome, key in keys.items()}
    options: dict[Outcome, f.Argument] = dict(texts.items())
    if stable_rate:
        texts[Outcome.DIVERGED] = say("verdict.past_limit")
        past = f.fill_in(
            texts[Outcome.DIVERGED],
            limit=f.significant(stable_rate, 3),
            rate=f.significant(stable_rate / 2, 1),
        )
        options[Outcome.DIVERGED] = f.if_error(past, options[Outcome.DIVERGED])
    fine = f.formula("LEFT({},1)={}", data_warning.fixed, FINE, value=1.0)
    return f.if_(fine, f.choose(outcome, *options.values()), say("verdict.data")), max(
        texts.values(), key=len
    )


def equation(
    draft: Draft, workings: Workings, values: Mapping[Sym, Expr], outcome: Expr | None
) -> Expr | None:
    """The model with numbers in it, if that reads as one line. After a diverging `outcome`, a dash."""
    problem = draft.problem
    sizes = natural_sizes(problem.unscaled())
    if len(problem.typed) > 1 or len(values) > READABLE_PARAMETERS:
        return None
    # Below its floor a coefficient is as good as 0, and more digits would show only rounding.
    lowest = [sizes.get(parameter, 1.0) / 1000 for parameter in values]
    powers = [_power_of_ten(value_of(value), low) for value, low in zip(values.values(), lowest, strict=True)]
    table = workings.table("rounded", len(values))
    table.add_cells(draft.say("check.parameter"), [parameter.name for parameter in values], LABEL)
    mantissas = [div(value, 10.0**power) for value, power in zip(values.values(), powers, strict=True)]
    numbers = table.add_cells(draft.say("exact.value"), mantissas)
    floors = table.add_cells(
        draft.say("workings.floor"), [low / 10.0**k for low, k in zip(lowest, powers, strict=True)]
    )
    decimals = table.add(
        draft.say("workings.decimals"), f.decimals_for(call("max", call("abs", numbers), floors), 4), INDEX
    )

    symbol, expr = problem.typed[0]
    marks = {parameter: f"\0{place}\0" for place, parameter in enumerate(values)}
    parts = f"{text(Sym(Kind.DATA, symbol.name))} = {text(expr, marks)}".split("\0")
    pieces: list[f.Argument] = []
    for before, place in zip(parts[::2], map(int, parts[1::2]), strict=False):
        number, places = numbers.at(place), decimals.at(place)
        negative = f.above(-number * mul(10) ** places, 0.5)
        size = f.join(f.fixed(call("abs", number), places), f"E{powers[place]:+03}" if powers[place] else "")
        if sign := re.search(" [+−] $", before):
            other = " − " if "+" in sign[0] else " + "
            pieces += before[: sign.start()], f.if_(negative, other, sign[0]), size
        elif before.endswith(("= ", "(")):
            pieces += before, f.if_(negative, "−", ""), size
        else:
            pieces += before, f.if_(negative, "(−", ""), size, f.if_(negative, ")", "")
    written = f.if_error(f.join(*pieces, parts[-1]), "—")
    return written if outcome is None else f.if_(f.above(Outcome.DIVERGED.value, outcome), written, "—")


def _power_of_ten(value: Any, lowest: float) -> int:
    """What to factor out of a number too large or small to write in full."""
    power = math.floor(math.log10(max(abs(np.nan_to_num(value).item()), lowest)))
    return 0 if -6 < power < 10 else power
