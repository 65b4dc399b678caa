"""Gradient descent as a live spreadsheet, and a page that explains it."""

# Nothing is imported until it is used, not even typing: --help must not wait for numpy, and the command
# can answer Ctrl-C only once this file has run.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from gdsheet.api import Result, build, run
    from gdsheet.classroom import exercise, grade
    from gdsheet.errors import GdsheetError, InputError

__version__ = "0.2.0"
__all__ = ["GdsheetError", "InputError", "Result", "build", "exercise", "grade", "run"]

_MODULES = {"GdsheetError": "errors", "InputError": "errors", "exercise": "classroom", "grade": "classroom"}


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name in __all__:
        return getattr(import_module(f"gdsheet.{_MODULES.get(name, 'api')}"), name)
    raise AttributeError(f"module 'gdsheet' has no attribute {name!r}")
