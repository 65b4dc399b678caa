"""The licences of what the builder carries."""

import json
from collections.abc import Iterator
from importlib.metadata import distributions
from pathlib import Path
from typing import NamedTuple

import gdsheet
from scripts.publish.runtime import PYODIDE, ROOT


class Licence(NamedTuple):
    work: str
    name: str
    text: str = ""
    source: str = ""  # where the work and its licence are, if its package has no text


def licences(wheels: Path) -> Iterator[Licence]:
    yield Licence(f"gdsheet {gdsheet.__version__}", "MIT", (ROOT / "LICENSE").read_text(encoding="utf-8"))
    pyodide = json.loads((PYODIDE / "package.json").read_bytes())
    python = json.loads((PYODIDE / "pyodide-lock.json").read_bytes())["info"]["python"]
    yield Licence(f"Pyodide {pyodide['version']}", pyodide["license"], source=pyodide["homepage"])
    yield Licence(f"Python {python}", "PSF-2.0", source="https://docs.python.org/3/license.html")
    yield Licence("Emscripten", "MIT", source="https://github.com/emscripten-core/emscripten")
    for wheel in sorted(distributions(path=[str(wheels)]), key=lambda wheel: wheel.name.lower()):
        about = wheel.metadata.json
        classes = [each.rpartition(" :: ")[2] for each in about.get("classifier", ()) if "License ::" in each]
        name = about.get("license_expression") or ", ".join(classes) or about["license"]
        files = [file for file in wheel.files or () if file.parts[0].endswith(".dist-info")]
        texts = [file for file in files if "LICEN" in str(file).upper()]
        text = "\n\n".join(file.read_text(encoding="utf-8") for file in texts)
        yield Licence(f"{wheel.name} {wheel.version}", str(name), text)
