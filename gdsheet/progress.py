"""Progress of long work. Nothing is shown unless the command line listens."""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[str, float], None] | None] = ContextVar("listener", default=None)


def report(task: str, fraction: float) -> None:
    """`task` is a catalogue key."""
    if listen := listener.get():
        listen(task, fraction)
