"""Writes results without ever losing anyone's work.

A file is replaced only if gdsheet wrote it and nobody has changed it since, which the hashes in the
folder's manifest tell. Everything is written under temporary names first, and then swapped in.
"""

import errno
import hashlib
import json
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from gdsheet.errors import GdsheetError, InputError

Writer = bytes | Callable[[BinaryIO], object]

MANIFEST = ".gdsheet.json"

_ILLEGAL = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]')
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|(?:com|lpt)[0-9¹²³]|conin\$|conout\$)(?= *(?:\.|$))", re.I)
# File systems allow 255 bytes; this leaves room for endings, and for Windows' 260-character paths.
_STEM_BYTES = 120


def safe_name(text: str) -> str:
    """The text as a file's stem that Windows, macOS and Linux all accept. Two texts may share one."""
    name = _ILLEGAL.sub("_", " ".join(unicodedata.normalize("NFC", text).split()))
    name = name.encode()[:_STEM_BYTES].decode(errors="ignore").strip(". ")
    if device := _WINDOWS_DEVICE.match(name):
        name = f"{device[0]}_{name[device.end() :]}"
    return name or "_"


def name_key(name: str) -> str:
    """Equal for names that are one file on Windows or macOS."""
    return unicodedata.normalize("NFC", name).casefold()


def check_targets(
    directory: Path, names: Iterable[str], *, force: bool = False, inputs: Iterable[Path] = ()
) -> None:
    """Raise the error that `write_files` would, so that a caller can refuse before long work."""
    names = list(names)
    _check_names(names)
    hashes = _read_manifest(directory)
    protected = list(inputs)
    for name in names:
        target = directory / name
        try:
            if blocker := next((path for path in target.parents if path.is_file()), None):
                raise GdsheetError("files.not_a_folder", file=str(blocker))
            if not target.exists():
                continue
            if not target.is_file():
                raise GdsheetError("files.not_a_file", file=str(target))
            if any(path.exists() and target.samefile(path) for path in protected):
                raise GdsheetError("files.is_input", file=str(target))
            if not force:
                # Where case is ignored, Lesson.xlsx is the file that was recorded as lesson.xlsx.
                recorded = [digest for known, digest in hashes.items() if name_key(known) == name_key(name)]
                if _digest(target) not in recorded:
                    raise GdsheetError("files.edited" if recorded else "files.foreign", file=str(target))
        except OSError as error:
            raise _failure(error, target) from error


def write_files(
    directory: Path, contents: Mapping[str, Writer], *, force: bool = False, inputs: Iterable[Path] = ()
) -> list[Path]:
    """Write all of the files, or none. The keys are POSIX paths within `directory`."""
    inputs = list(inputs)
    check_targets(directory, contents, force=force, inputs=inputs)
    change = _Change()
    try:
        written = {name: _digest(change.stage(directory / name, writer)) for name, writer in contents.items()}
        # Writing can take minutes, in which someone may have saved an edit.
        check_targets(directory, contents, force=force, inputs=inputs)
        manifest = json.dumps({"files": _read_manifest(directory) | written}, indent=1, sort_keys=True)
        change.stage(directory / MANIFEST, manifest.encode() + b"\n")
        change.commit()
    except OSError as error:
        raise _failure(error, change.target or directory) from error
    except KeyboardInterrupt:
        raise GdsheetError("files.interrupted") from None
    finally:
        change.close()
    return [directory / name for name in contents]


class _Change:
    """Several files replaced as one: unless `commit` gets to its end, `close` puts everything back."""

    def __init__(self) -> None:
        self.target: Path | None = None
        self._staged: dict[Path, Path] = {}
        self._swapped: list[Path] = []
        self._new_folders: list[Path] = []
        self._done = False

    def stage(self, target: Path, writer: Writer) -> Path:
        self.target = target
        self._new_folders += reversed([folder for folder in target.parents if not folder.exists()])
        target.parent.mkdir(parents=True, exist_ok=True)
        # Not tempfile, whose files only their owner can read.
        staged = self._staged[target] = target.with_name(f".gdsheet-{os.urandom(6).hex()}.new")
        with staged.open("x+b") as file:
            if isinstance(writer, bytes):
                file.write(writer)
            else:
                writer(file)
        # Opened again, as a writer may close its file. A full disk may show only on this flush.
        with staged.open("r+b") as file:
            os.fsync(file.fileno())
        return staged

    def commit(self) -> None:
        for target, staged in self._staged.items():
            self.target = target
            self._swapped.append(target)
            if target.exists():
                # Moving the old file aside keeps it for undoing, and fails if Excel has it open.
                target.replace(staged.with_suffix(".old"))
            staged.replace(target)
        self._done = True

    def close(self) -> None:
        if not self._done:
            for target in reversed(self._swapped):
                with suppress(OSError):
                    self._restore(target, self._staged[target])
        for staged in self._staged.values():
            with suppress(OSError):
                staged.unlink(missing_ok=True)
                if self._done:
                    staged.with_suffix(".old").unlink(missing_ok=True)
        if not self._done:
            for folder in reversed(self._new_folders):
                with suppress(OSError):
                    folder.rmdir()

    @staticmethod
    def _restore(target: Path, staged: Path) -> None:
        old = staged.with_suffix(".old")
        if old.exists():
            old.replace(target)
        elif not staged.exists():
            target.unlink()


def _check_names(names: Iterable[str]) -> None:
    seen = {name_key(MANIFEST): MANIFEST}
    for name in names:
        for part in name.split("/"):
            if not part or part.endswith((".", " ")) or _ILLEGAL.search(part) or _WINDOWS_DEVICE.match(part):
                raise InputError("files.bad_name", name=name)
        if name_key(name) in seen:
            raise InputError("files.same_name", name=name, other=seen[name_key(name)])
        seen[name_key(name)] = name


def _read_manifest(directory: Path) -> dict[str, str]:
    """A lost or damaged manifest vouches for nothing, so every existing file is then protected."""
    try:
        hashes = json.loads((directory / MANIFEST).read_bytes())["files"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return {}
    return hashes if isinstance(hashes, dict) else {}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _failure(error: OSError, path: Path) -> GdsheetError:
    if error.errno == errno.ENOSPC:
        return GdsheetError("files.disk_full", file=str(path))
    if isinstance(error, PermissionError):
        return GdsheetError("files.locked", file=str(path))
    return GdsheetError("files.failed", file=str(path), reason=error.strerror or str(error))
