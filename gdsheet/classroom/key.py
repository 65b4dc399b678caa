"""The key file. It holds the paper's equations and every student's numbers, so marking needs nothing else.

Every later release must read every format: tests/classroom/version-1 holds keys of the first.
"""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gdsheet.algebra.expression import Expr, Kind, Num, Op
from gdsheet.classroom.papers.paper import Item, Mistake, Paper, PrintedRule, PrintedTable, Spot, Student
from gdsheet.classroom.platforms import Gradebook
from gdsheet.errors import InputError

FORMAT = 2
FOLDER, FILE = "key", "key.json"
_DIGITS_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")


class Key(NamedTuple):
    paper: Paper
    fingerprint: str  # of all that the students' numbers and files were made from
    students: Sequence[Student]
    practice: bool = False  # nobody's marks depend on it, so it may be replaced
    secret: str = ""  # the seed of the students' numbers, unless the teacher chose one
    one_file: bool = False
    gradebook: Gradebook | None = None

    def code(self, *owner: object) -> str:
        """What a workbook is recognised by. The whole class's has no owner."""
        return digest([self.fingerprint, *owner])[:20].translate(_DIGITS_AS_LETTERS)


def digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def key_bytes(key: Key) -> bytes:
    students = [student._asdict() for student in key.students]
    content: dict[str, Any] = {
        "fingerprint": key.fingerprint,
        "students": students,
        "paper": paper_as_json(key.paper),
    }
    optional = {
        "practice": key.practice,
        "secret": key.secret,
        "one_file": key.one_file,
        "gradebook": key.gradebook and key.gradebook._asdict(),
    }
    content |= {name: value for name, value in optional.items() if value}
    whole = {"format": FORMAT, "checksum": digest(content), **content}
    return json.dumps(whole, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


def find_key(path: Path) -> Path:
    """From the key's file, its folder, or the folder that `exercise` wrote to."""
    for candidate in (path, path / FILE, path / FOLDER / FILE):
        if candidate.is_file():
            return candidate
    raise InputError("classroom.error.no_key", path=str(path), file=FILE)


def read_sealed(path: Path) -> dict[str, Any] | None:
    """A JSON file's fields, or None if they do not match its checksum."""
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        if (found := content.pop("format", FORMAT)) not in range(1, FORMAT + 1):
            raise InputError("classroom.error.newer_key", file=str(path), format=found)
        return content if content.pop("checksum") == digest(content) else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def read_key(path: Path) -> Key:
    content = read_sealed(path)
    if content is None or "paper" not in content:
        raise InputError("classroom.error.damaged_key", file=str(path))
    content["paper"] = _paper(content["paper"])
    content["students"] = [Student(**student) for student in content["students"]]
    if "gradebook" in content:
        content["gradebook"] = Gradebook(**content["gradebook"])
    return Key(**content)


def paper_as_json(paper: Paper) -> dict[str, Any]:
    """An expression is a number, {"cell": position in "cells"}, or [operation, arguments…]."""
    cells: dict[Spot, int] = {}

    def packed(expr: Expr) -> Any:
        if isinstance(expr, Spot):
            return {"cell": cells.setdefault(expr, len(cells))}
        if isinstance(expr, Op):
            return [expr.name, *map(packed, expr.args)]
        assert isinstance(expr, Num), f"{expr} has no cell"
        return expr.value

    def packed_table(table: PrintedTable) -> list[list[Any]]:
        return [[cell if isinstance(cell, str) else packed(cell) for cell in line] for line in table]

    content = {
        "title": paper.title,
        "language": paper.language,
        "rules": paper.rules,
        "constants": [[packed(spot), value] for spot, value in paper.constants.items()],
        "givens": list(map(packed, paper.givens)),
        "items": [
            {
                "spot": packed(item.spot),
                "expr": packed(item.expr),
                "name": item.name,
                "label": item.label,
                "formula": item.formula,
                "mistakes": [[name, packed(expr)] for name, expr in item.mistakes],
            }
            for item in paper.items
        ],
        "tables": [list(map(packed_table, step)) for step in paper.tables],
    }
    # Left out where empty, so that a paper of format 1 still gives its own fingerprint.
    if paper.question:
        content |= {"printed_rules": paper.printed_rules, "question": packed_table(paper.question)}
    return content | {
        "cells": [[spot.kind.value, spot.name, spot.owner, spot.step, spot.row] for spot in cells]
    }


def _paper(content: dict[str, Any]) -> Paper:
    cells = [Spot(Kind(kind), *rest) for kind, *rest in content["cells"]]

    def unpacked(packed: Any) -> Any:
        if isinstance(packed, dict):
            return cells[packed["cell"]]
        if isinstance(packed, list):
            return Op(packed[0], tuple(map(unpacked, packed[1:])))
        return packed if isinstance(packed, str) else Num(float(packed))

    return Paper(
        title=content["title"],
        language=content["language"],
        rules=[(label, statement) for label, statement in content["rules"]],
        constants={unpacked(spot): value for spot, value in content["constants"]},
        givens=list(map(unpacked, content["givens"])),
        items=[
            Item(
                unpacked(item["spot"]),
                unpacked(item["expr"]),
                item["name"],
                item["label"],
                item["formula"],
                [Mistake(name, unpacked(expr)) for name, expr in item["mistakes"]],
            )
            for item in content["items"]
        ],
        tables=[
            [[list(map(unpacked, line)) for line in table] for table in step] for step in content["tables"]
        ],
        printed_rules=[PrintedRule(*rule) for rule in content.get("printed_rules", ())],
        question=[list(map(unpacked, line)) for line in content.get("question", ())],
    )
