"""The Jinja environment that every HTML page shares."""

from contextlib import suppress
from functools import cache

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup
from msgspec.structs import astuple

_LOADER = PackageLoader("gdsheet.templates", "")


class _OptionalCache(FileSystemBytecodeCache):
    """It only saves time, so a page is still written if it is damaged, read-only or full."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):  # unpickling a damaged file can raise any error
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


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
    )
    with suppress(OSError, RuntimeError):  # Jinja finds no folder that is safe to use
        jinja.bytecode_cache = _OptionalCache()  # compiling would be a quarter of a page's time
    jinja.globals.update(inlined=inlined, fields=astuple)
    return jinja


def render(template: str, /, **context: object) -> str:
    return environment().get_template(template).render(context)
