"""Letters for columns whose names are too long to stand in a formula."""

from collections.abc import Collection, Iterable, Sequence
from string import ascii_uppercase

from gdsheet.algebra.expression import Sym
from gdsheet.algebra.to_mathml import is_letter
from gdsheet.algebra.tokens import display_width
from gdsheet.program.problem import Problem

LONGEST_NAME = 10


def abbreviations(problem: Problem) -> dict[Sym, str]:
    """x1, x2… for all the inputs if any is long, so that x2 goes with w2; and y or y1, y2… likewise."""
    if problem.settings.is_layered:  # its columns are written as one array
        return {}
    model, indicators = problem.original, problem.dataset.indicators
    taken = {symbol.name for symbol in (*model.used, *model.definitions)}
    inputs = _lettered(model.inputs, "xzpq", taken) if _any_long(s.name for s in model.inputs) else {}
    if classes := [indicators[target][1] for target in model.targets if target in indicators]:
        # A class is written as y already, with its label below it if there are several.
        shorten = len(classes) > 1 and _any_long(classes)
    else:
        words = [target.name for target in model.targets if not is_letter(target.name)]
        shorten = bool(inputs and words) or _any_long(words)
    return inputs | (_lettered(model.targets, "yzpq", taken | set(inputs.values())) if shorten else {})


def _any_long(names: Iterable[str]) -> bool:
    return any(display_width(name) > LONGEST_NAME for name in names)


def _lettered(columns: Sequence[Sym], letters: str, taken: Collection[str]) -> dict[Sym, str]:
    """With the first letter that nothing else in the model goes by."""
    for letter in letters + ascii_uppercase:
        names = [f"{letter}{index + 1}" for index in range(len(columns))] if len(columns) > 1 else [letter]
        if not any(name in taken for name in names):
            return dict(zip(columns, names, strict=True))
    return {}
