"""A second thread, which goes on with Python's work while the first waits for zlib or the disk."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

# Starts some work, and gives a function that waits for its result.
Starter = Callable[[Callable[[], Any]], Callable[[], Any]]


@contextmanager
def second_thread(*, is_worth_it: bool) -> Iterator[Starter]:
    """It takes its work in order. Without it, work is done when its result is asked for."""
    if not is_worth_it or sys.platform == "emscripten":  # a browser's Python has no threads
        yield lambda work: work
        return
    from concurrent.futures import ThreadPoolExecutor

    thread = ThreadPoolExecutor(1)
    try:
        yield lambda work: thread.submit(work).result
    finally:
        thread.shutdown(cancel_futures=True)


def ahead(items: Iterator[Any], start: Starter, count: int) -> Iterator[Any]:
    """The same items, of which the next few are made meanwhile. No item may be None."""
    coming = [start(partial(next, items, None)) for _ in range(count)]
    while (item := coming.pop(0)()) is not None:
        coming.append(start(partial(next, items, None)))
        yield item
