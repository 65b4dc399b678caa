"""Runs under Pyodide: packs each named folder into a zip, with bytecode in place of source.

The zips are not compressed, because the builder gzips each as a whole.
"""

import marshal
import sys
import zipfile
from importlib.util import MAGIC_NUMBER
from pathlib import Path

for folder in map(Path, sys.argv[1:]):
    with zipfile.ZipFile(folder.with_suffix(".zip"), "w") as archive:
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            name, content = path.relative_to(folder).as_posix(), path.read_bytes()
            if path.suffix == ".py":
                code = compile(content, name, "exec", dont_inherit=True)
                name, content = f"{name}c", MAGIC_NUMBER + bytes(12) + marshal.dumps(code)
            archive.writestr(zipfile.ZipInfo(name), content)
