"""The lesson's own things to try, each with a link if the playground can do it."""

from collections.abc import Iterator, Mapping
from urllib.parse import urlencode

from gdsheet.page.blocks import Blocks, Items, Link, Text
from gdsheet.page.context import Page
from gdsheet.page.scripts.printed import choices
from gdsheet.settings import ThingToTry

_KEYS = {"learning_rate": "rate", "steps": "step", "l2": "l2_penalty"}


def things_to_try(page: Page) -> Blocks:
    if things := page.problem.settings.things_to_try:
        yield Text(page.say("things.idea"))
        yield Items([(thing.text, _link(page, thing)) for thing in things])


def _link(page: Page, thing: ThingToTry) -> Link | None:
    state = {"step": str(page.trials.steps), **dict(_settings(thing))}
    offered, dials = choices(page.trials), thing.options.get("set", {})
    # Naming a rate or a start can turn off a scaling that gdsheet chose, and the playground would keep it.
    is_same_problem = page.problem.settings.scale != "auto" or not page.problem.scaling.conversions

    def is_possible(key: str, value: str) -> bool:
        if key in offered:
            return value in offered[key]
        if key == "step":
            return int(value) <= page.trials.steps
        return key in dials or ((key == "rate" or key.startswith("start.")) and is_same_problem)

    if thing.options and not page.trials.sampled and all(is_possible(*pair) for pair in state.items()):
        return Link(page.say("things.show"), urlencode(state))
    return None


def _settings(thing: ThingToTry) -> Iterator[tuple[str, str]]:
    """Its options, by the keys of the fragment."""
    for option, value in thing.options.items():
        if isinstance(value, Mapping):
            prefix = "start." if option == "init" else ""
            yield from ((prefix + name, f"{number:.12g}") for name, number in value.items())
        else:
            yield _KEYS.get(option, option), f"{value:.12g}" if isinstance(value, float) else str(value)
