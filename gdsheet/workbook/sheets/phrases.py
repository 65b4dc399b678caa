"""The model with its parameters' values in it, as a formula that gives text."""

import re
from collections.abc import Mapping

from gdsheet.algebra.expression import Expr, Kind, Sym, call, wrap
from gdsheet.algebra.logic import above
from gdsheet.algebra.numerals import Numeral, power_for, significant
from gdsheet.algebra.to_text import text
from gdsheet.report.wording import READABLE_PARAMETERS
from gdsheet.workbook import formulas as f
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets.gradient_check import natural_sizes
from gdsheet.workbook.styles import INDEX

_DIGITS = 4


def equation(setup: Setup, values: Mapping[Sym, Expr]) -> Expr | None:
    """None if it would not read as one line. It is an error where a value is no number."""
    problem, say = setup.problem, setup.say
    if len(problem.typed) != 1 or len(values) > READABLE_PARAMETERS:
        return None
    listing, sizes = setup.table("rounded", len(values)), natural_sizes(problem.unscaled())
    if problem.is_curve:  # its start may show a parameter to be far smaller than the inputs suggest
        starts = {p: abs(problem.start[p]) * problem.scaling.units.get(p, 1.0) for p in sizes}
        sizes = {p: min(size, starts[p] or size) for p, size in sizes.items()}
    listing.name(say("check.parameter"), [parameter.name for parameter in values])
    numbers = listing.column(say("workings.value")).put_each(list(values.values()))
    # Below its floor a coefficient is as good as 0, and more digits would show only rounding.
    floors = listing.column(say("workings.floor")).put_each([sizes.get(p, 1.0) / 1000 for p in values])
    size = call("max", call("abs", numbers), floors)
    powers = listing.add(say("workings.power"), power_for(size), INDEX)
    mantissa, places, _ = significant(numbers, size, powers, _DIGITS)
    mantissas, decimals = (
        listing.add(say("workings.digits"), mantissa),
        listing.add(say("workings.decimals"), places, INDEX),
    )

    symbol, expr = problem.typed[0]
    marks = {parameter: f"\0{place}\0" for place, parameter in enumerate(values)}
    parts = f"{text(Sym(Kind.DATA, symbol.name))} = {text(expr, marks)}".split("\0")
    pieces: list[f.Argument] = []
    for before, place in zip(parts[::2], map(int, parts[1::2]), strict=False):
        number = mantissas.at(place)
        negative = above(-number * wrap(10) ** decimals.at(place), 0.5)
        digits = f.spelt(Numeral(call("abs", number), decimals.at(place), powers.at(place)))
        if sign := re.search(" [+−] $", before):
            other = " − " if "+" in sign[0] else " + "
            pieces += before[: sign.start()], f.either(negative, other, sign[0]), digits
        elif before.endswith(("= ", "(")):
            pieces += before, f.either(negative, "−", ""), digits
        else:
            pieces += before, f.either(negative, "(−", ""), digits, f.either(negative, ")", "")
    return f.join(*pieces, parts[-1])
