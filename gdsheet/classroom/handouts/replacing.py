"""Writes a new set of files over an older one, and leaves none of the older set behind."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from gdsheet.errors import GdsheetError
from gdsheet.files import Writer, check_targets, name_key, write_files


def replace_files(
    folder: Path, older: Iterable[str], contents: Mapping[str, Writer], *, force: bool, inputs: Sequence[Path]
) -> list[Path]:
    """A file is removed on the same terms as it would be replaced."""
    kept = set(map(name_key, contents))
    stale = [name for name in older if name_key(name) not in kept]
    check_targets(folder, stale, force=force, inputs=inputs)
    files = write_files(folder, contents, force=force, inputs=inputs)
    for name in stale:
        try:
            (folder / name).unlink(missing_ok=True)
        except OSError as error:
            raise GdsheetError("files.locked", file=str(folder / name)) from error
    return files
