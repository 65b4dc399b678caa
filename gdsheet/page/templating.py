"""The Jinja environment that every HTML page shares."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from gdsheet import templates

FOLDER = Path(templates.__file__).parent


def inlined(*names: str) -> Markup:
    """Stylesheets or scripts as they stand. Unlike {% include %}, this spares Jinja from parsing them."""
    return Markup("\n".join((FOLDER / name).read_text(encoding="utf-8") for name in names))


@cache
def environment() -> Environment:
    jinja = Environment(
        loader=FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # folding constants costs more than it saves in a template that is rendered once
    )
    jinja.globals["inlined"] = inlined
    return jinja


def render(template: str, /, **context: object) -> str:
    return environment().get_template(template).render(context)
