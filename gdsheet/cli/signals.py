"""Being told to stop. Every way of telling acts as Ctrl-C does, so half-written files are removed."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_STOPS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    received: list[int] = []

    def stop(number: int, _frame: FrameType | None) -> None:
        received.append(number)
        raise KeyboardInterrupt

    for number in _STOPS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, stop)
    try:
        yield
    except Exception:
        if received:  # a library that is interrupted while it loads may raise an error of its own
            raise KeyboardInterrupt from None
        raise
    finally:
        if received and received[0] != signal.SIGINT:
            sys.exit(128 + received[0])  # the status that a shell gives for the signal
