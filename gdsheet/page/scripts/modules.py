"""JavaScript modules, carried inside a page.

An import map gives each module a `data:` address, which works from a disk and needs no bundler.
"""

import posixpath
import re
from collections.abc import Iterable
from functools import cache

from markupsafe import Markup

from gdsheet.algebra import numerals
from gdsheet.page.scripts.formula import Formula
from gdsheet.page.scripts.script import Code, Json, as_javascript
from gdsheet.page.templating import inlined
from gdsheet.page.views import geometry

_IMPORT = re.compile(r'from "(\.[^"]+)";$', re.MULTILINE)
_COMMENTS_AND_INDENTS = re.compile(r"\n(?:[ \n]+|/\*\*[^/]*(?:(?<!\*)/[^/]*)*/\n|//.*\n)+")


def specifier(name: str) -> str:
    """What a script imports a file of templates/js by."""
    return f"gdsheet/{name}"


def import_map(names: Iterable[str]) -> Markup:
    """These modules, and all that they import."""
    addresses: dict[str, str] = {}
    pending = list(names)
    while pending:
        if specifier(name := pending.pop()) not in addresses:
            addresses[specifier(name)], imported = _module(name)
            pending += imported
    return Markup(as_javascript({"imports": addresses}))


@cache
def _module(name: str) -> tuple[str, list[str]]:
    """Its address, and what it imports. A `data:` address can be no base for a relative one."""
    imported = []

    def resolved(relative: re.Match[str]) -> str:
        imported.append(posixpath.normpath(posixpath.join(posixpath.dirname(name), relative[1])))
        return f'from "{specifier(imported[-1])}";'

    source = (
        _geometry()
        if name == "geometry.js"
        else _COMMENTS_AND_INDENTS.sub("\n", f"\n{inlined(f'js/{name}')}")[1:]
    )
    source = f"{_IMPORT.sub(resolved, source)}\n//# sourceURL={specifier(name)}"
    for sign in "%#?\n\r\t":
        source = source.replace(sign, f"%{ord(sign):02X}")
    return f"data:text/javascript;charset=utf-8,{source}", imported


def _geometry() -> str:
    exported: dict[str, Json] = {name: getattr(numerals, name) for name in ("DIGITS", "SMALLEST", "LARGEST")}
    for name, value in vars(geometry).items():
        if isinstance(value, Formula):
            exported[name] = Code(value.javascript)
        elif name.isupper() and not name.startswith("_"):
            exported[name] = value
    return "\n".join(f"export const {name}={as_javascript(value)};" for name, value in exported.items())
