"""The options that repeat a run."""

import re
from collections.abc import Mapping

from gdsheet.descent.run import Run
from gdsheet.settings import OPTIONS, Contender, flag, quoted

_WORDS_ONLY = ("title", "lang", "introduction", "credit", "questions", "rate_symbol")


def options_for(run: Run, given: Mapping[str, object]) -> str:
    """Those that were given, and in place of each choice that gdsheet made, the option that fixes it."""
    problem = run.problem
    settings = problem.settings
    chosen: dict[str, object] = {"learning_rate": run.rate}
    if "epochs" not in given:
        chosen["steps"] = run.steps
    if problem.batched:
        chosen["batch_size"] = problem.batch_size
    if problem.was_suited and not problem.design:
        chosen["scale"] = "suited"
    elif problem.scaling.columns:
        chosen["scale"] = "standard"
    if settings.compare and not settings.learning_rate:
        chosen["compare"] = tuple(Contender(each.optimizer.name, each.rate) for each in run.contenders)
    words = []
    for name in OPTIONS:
        value = {**given, **chosen}.get(name, False)
        if value is not False and name not in _WORDS_ONLY:
            words += [flag(name)] if value is True else [flag(name), _typed(value)]
    return " ".join(word if re.fullmatch(r"[\w./:+-]+", word) else quoted(word) for word in words)


def _typed(value: object) -> str:
    match value:
        case Contender():
            return ":".join(_typed(part) for part in value if part)
        case tuple():
            items = map(_typed, value)
            return ",".join(f"[{item}]" if "," in item or "、" in item else item for item in items)
        case Mapping():
            return ",".join(f"{name}={_typed(number)}" for name, number in value.items())
        case float():
            return repr(value).removesuffix(".0")
    return str(value)
