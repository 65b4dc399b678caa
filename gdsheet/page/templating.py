"""The Jinja environment that every HTML page shares."""

from functools import cache

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from markupsafe import Markup

_LOADER = PackageLoader("gdsheet.templates", "")


def inlined(*names: str) -> Markup:
    """Stylesheets or scripts as they stand. Unlike {% include %}, this spares Jinja from parsing them."""
    return Markup("\n".join(_LOADER.get_source(environment(), name)[0] for name in names))


@cache
def environment() -> Environment:
    jinja = Environment(
        loader=_LOADER,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        bytecode_cache=FileSystemBytecodeCache(),  # compiling would be a quarter of a page's time
    )
    jinja.globals["inlined"] = inlined
    return jinja


def render(template: str, /, **context: object) -> str:
    return environment().get_template(template).render(context)
