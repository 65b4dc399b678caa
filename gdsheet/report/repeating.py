"""The options that repeat a run."""

import re
from collections.abc import Mapping

from gdsheet.descent.run import Run
from gdsheet.settings import OPTIONS, WORDS_ONLY, Contender, Picture, Sized, flag, quoted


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
    return as_words({name: value for name, value in {**given, **chosen}.items() if name not in WORDS_ONLY})


def as_words(options: Mapping[str, object]) -> str:
    """Checked options, as they are typed in a shell."""
    words = []
    for name in OPTIONS:
        if (value := options.get(name, False)) is not False:
            words += [flag(name)] if value is True else [flag(name), _typed(value)]
    return " ".join(map(word, words))


def word(text: str) -> str:
    return text if re.fullmatch(r"[\w./:+-]+", text) else quoted(text)


def _typed(value: object) -> str:
    match value:
        case Contender():
            return ":".join(_typed(part) for part in value if part)
        case Sized() | Picture():
            return str(value)
        case tuple():
            items = map(_typed, value)
            return ",".join(f"[{item}]" if "," in item or "、" in item else item for item in items)
        case Mapping():
            return ",".join(f"{name}={_typed(number)}" for name, number in value.items())
        case float():
            return repr(value).removesuffix(".0")
    return str(value)
