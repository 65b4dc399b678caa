"""The builder: one HTML file, with its form at the top so that it paints before the rest has been read."""

import base64
import gzip
from collections.abc import Iterator
from pathlib import Path

from markupsafe import Markup

from gdsheet.builder.lesson import USUAL_FORMATS
from gdsheet.building import FORMATS, THROUGH_OFFICE
from gdsheet.lessons import in_teaching_order
from gdsheet.locales import DEFAULT_LANGUAGE, catalogue, languages
from gdsheet.page.templating import render
from scripts.publish import runtime
from scripts.publish.form import fields
from scripts.publish.licences import licences

_SCRIPTS = runtime.ROOT / "templates/builder/js"
_PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json")
_SPOKEN = ("builder.", "option.help.", "option.group.")


def builder_html() -> str:
    libraries = runtime.libraries()
    cargo = {
        **{name: (runtime.PYODIDE / name).read_bytes() for name in _PYODIDE_FILES},
        "python_stdlib.zip": (libraries / "stdlib.zip").read_bytes(),
        "libraries.zip": (libraries / "libraries.zip").read_bytes(),
        "gdsheet.zip": runtime.package(),
    }
    words = {language: dict(_words(language)) for language in languages()}
    return render(
        "builder/builder.html",
        language=DEFAULT_LANGUAGE,
        words=words,
        lessons=list(in_teaching_order(DEFAULT_LANGUAGE)),
        fields=fields(),
        usual_formats=USUAL_FORMATS,
        formats={name: name not in THROUGH_OFFICE for name in FORMATS},
        licences=list(licences(libraries / "wheels")),
        script=_bundled(_SCRIPTS / "main.js"),
        worker=_bundled(_SCRIPTS / "worker.js"),
        cargo={name: _packed(content) for name, content in cargo.items()},
    )


def _words(language: str) -> Iterator[tuple[str, str]]:
    say = catalogue(language)
    yield from ((key, text) for key, text in say.entries.items() if key.startswith(_SPOKEN))
    for name, lesson in in_teaching_order(language).items():
        yield f"lesson.{name}.title", lesson["title"]
        yield f"lesson.{name}.credit", lesson.get("credit", "")


def _bundled(module: Path) -> Markup:
    """esbuild escapes any </script> in it."""
    return Markup(runtime.node(runtime.ROOT / "scripts/javascript/bundle.js", module).decode())


def _packed(content: bytes) -> Markup:
    return Markup(base64.b64encode(gzip.compress(content, 6, mtime=0)).decode())
