"""A progress bar, shown only on a terminal and only once the work has proved long."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gdsheet import progress
from gdsheet.locales import DEFAULT_LANGUAGE, catalogue, languages

if TYPE_CHECKING:
    from rich.progress import Progress

PATIENCE = 0.7  # seconds


class _Bar:
    def __init__(self, language: str) -> None:
        self.began = time.monotonic()
        self.shown: Progress | None = None
        self.language = language

    def __call__(self, task: str, fraction: float) -> None:
        if self.shown is None:
            if time.monotonic() - self.began < PATIENCE:
                return
            from rich.console import Console
            from rich.progress import Progress

            self.shown = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self.shown.add_task("", total=1)
            self.shown.start()
        self.shown.update(
            self.shown.task_ids[0], completed=fraction, description=catalogue(self.language)(task)
        )

    def clear(self) -> None:
        if self.shown:
            self.shown.stop()


@contextmanager
def progress_bar(language: str | None) -> Iterator[None]:
    bar = _Bar(language if language and language in languages() else DEFAULT_LANGUAGE)
    token = progress.listener.set(bar if sys.stderr.isatty() else None)
    try:
        yield
    finally:
        bar.clear()
        progress.listener.reset(token)
