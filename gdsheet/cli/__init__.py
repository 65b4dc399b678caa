"""The command line. It imports its modules inside `main`, where Ctrl-C is answered."""

import gc
import io
import os
import sys


def main() -> None:
    try:
        from gdsheet.cli.signals import stopping_cleanly

        with stopping_cleanly():
            _run()
    except KeyboardInterrupt:
        sys.exit("Aborted!")  # as Click says, once it is loaded


def _run() -> None:
    # A command is over in moments and makes few cycles. Collecting them, and starting BLAS threads for
    # matrices this small, would take a fifth of its time.
    gc.set_threshold(2_000_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    streams = [stream for stream in (sys.stdout, sys.stderr) if isinstance(stream, io.TextIOWrapper)]
    for stream in streams:
        stream.reconfigure(errors="replace")  # a cp932 or cp1252 pipe has no ∂ or ½
    from gdsheet.cli.commands import gdsheet
    from gdsheet.errors import GdsheetError

    try:
        gdsheet(prog_name="gdsheet")
    except GdsheetError as error:
        print(f"gdsheet: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except SystemExit as ending:
        if ending.code:
            raise
    # Every file is closed. Freeing each object in turn would only keep the user waiting.
    for stream in streams:
        stream.flush()
    os._exit(0)
