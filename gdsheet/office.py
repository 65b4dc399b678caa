"""LibreOffice, run without a window, to convert and recalculate workbooks."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gdsheet.errors import GdsheetError
from gdsheet.files import name_key

VARIABLE = "GDSHEET_SOFFICE"
SECONDS_TO_START = 120
SECONDS_PER_FILE = 10
SECONDS_PER_MEGABYTE = 60
# LibreOffice silently ignores files past the 250th or so, and Windows bounds a command's length.
_FILES_PER_RUN = 100

# LibreOffice keeps a file's stored values unless its profile says "always recalculate" (0).
_RECALCULATE = """<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode" oor:op="fuse"><value>0</value></prop>
<prop oor:name="ODFRecalcMode" oor:op="fuse"><value>0</value></prop>
</item>
</oor:items>
"""


def find_office() -> Path | None:
    if chosen := os.environ.get(VARIABLE):
        candidates = [chosen]
    else:
        candidates = ["soffice", "libreoffice", *map(str, _usual_places())]
    return next((Path(found) for found in map(shutil.which, candidates) if found), None)


def require_office() -> Path:
    if program := find_office():
        return program
    if chosen := os.environ.get(VARIABLE):
        raise GdsheetError("office.wrong_path", variable=VARIABLE, path=chosen)
    raise GdsheetError("office.missing", variable=VARIABLE)


def convert(paths: Sequence[Path], to: str, folder: Path, *, recalculate: bool = False) -> list[Path]:
    """Convert each file to the format `to`, such as "pdf", and return the results in the same order.

    A result is `folder/<stem>.<format>`, and a repeated stem gains _2, _3 and so on. Files there
    are replaced, so give a scratch folder and pass the results to `write_files`.
    """
    if not paths:
        return []
    program = require_office()
    suffix = "." + to.partition(":")[0]
    results = _result_paths(paths, folder, suffix)
    try:
        with tempfile.TemporaryDirectory(prefix="gdsheet-", ignore_cleanup_errors=True) as name:
            scratch = Path(name)
            # A profile of its own leaves the user's settings, and any open LibreOffice window, alone.
            profile = scratch / "profile"
            (profile / "user").mkdir(parents=True)
            if recalculate:
                (profile / "user" / "registrymodifications.xcu").write_text(_RECALCULATE, encoding="utf-8")
            # Copies have distinct, harmless names, and no lock from a window that has the original open.
            copies = [scratch / f"{number}{path.suffix}" for number, path in enumerate(paths)]
            for path, copy in zip(paths, copies, strict=True):
                shutil.copyfile(path, copy)
            command = [str(program), f"-env:UserInstallation={profile.as_uri()}", "--headless", "--norestore"]
            command += ["--convert-to", to, "--outdir", str(scratch / "out")]
            for start in range(0, len(copies), _FILES_PER_RUN):
                _run(command, copies[start : start + _FILES_PER_RUN])
            outputs = [scratch / "out" / (copy.stem + suffix) for copy in copies]
            if failed := [path.name for path, made in zip(paths, outputs, strict=True) if not made.is_file()]:
                raise GdsheetError("office.no_output", files=failed, format=suffix[1:])
            folder.mkdir(parents=True, exist_ok=True)
            for made, result in zip(outputs, results, strict=True):
                shutil.copyfile(made, result)
    except OSError as error:
        raise GdsheetError("office.failed", reason=str(error)) from error
    return results


def _usual_places() -> list[Path]:
    windows = [os.environ.get(variable) for variable in ("PROGRAMFILES", "PROGRAMFILES(X86)")]
    macos = [Path("/Applications"), Path(os.path.expanduser("~/Applications"))]  # noqa: PTH111 (never raises)
    return [
        *(Path(folder, "LibreOffice", "program", "soffice.exe") for folder in windows if folder),
        *(folder / "LibreOffice.app/Contents/MacOS/soffice" for folder in macos),
        *sorted(Path("/opt").glob("libreoffice*/program/soffice"), reverse=True),
    ]


def _result_paths(paths: Sequence[Path], folder: Path, suffix: str) -> list[Path]:
    # Inputs count as taken, so converting into their own folder cannot replace them.
    taken = {name_key(path.name) for path in paths if path.parent.resolve() == folder.resolve()}
    results = []
    for path in paths:
        name, copy = path.stem + suffix, 1
        while name_key(name) in taken:
            copy += 1
            name = f"{path.stem}_{copy}{suffix}"
        taken.add(name_key(name))
        results.append(folder / name)
    return results


def _run(command: list[str], files: Sequence[Path]) -> None:
    megabytes = sum(file.stat().st_size for file in files) / 1e6
    seconds = SECONDS_TO_START + SECONDS_PER_FILE * len(files) + SECONDS_PER_MEGABYTE * megabytes
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(
        [*command, *map(str, files)], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    )
    try:
        process.wait(seconds)
    except subprocess.TimeoutExpired:
        raise GdsheetError("office.timed_out", seconds=round(seconds)) from None
    finally:
        if process.poll() is None:
            _stop(process)


def _stop(process: subprocess.Popen[bytes]) -> None:
    """soffice is only a launcher, so its children have to end too."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
