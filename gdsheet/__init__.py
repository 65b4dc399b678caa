"""Gradient descent as a live spreadsheet, and a page that explains it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gdsheet.errors import GdsheetError, InputError

if TYPE_CHECKING:
    from gdsheet.api import Result, build, run
    from gdsheet.classroom import exercise, grade

__version__ = "0.1.0"
__all__ = ["GdsheetError", "InputError", "Result", "build", "exercise", "grade", "run"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that --help does not wait for numpy.
    if name in __all__:
        return getattr(
            import_module("gdsheet.classroom" if name in ("exercise", "grade") else "gdsheet.api"), name
        )
    raise AttributeError(f"module 'gdsheet' has no attribute {name!r}")
