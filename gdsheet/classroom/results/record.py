"""What `grade` remembers in its folder, so that grading again loses nobody's mark."""

import csv
import json
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from msgspec import Struct, field, to_builtins

from gdsheet.classroom.handed_in.submissions import Status, Submission
from gdsheet.classroom.key import Key, digest, read_sealed
from gdsheet.classroom.results.grade_table import CSV
from gdsheet.errors import GdsheetError
from gdsheet.locales import first_few

FILE = "grades.json"


class Record(Struct, frozen=True):
    fingerprint: str  # of the exercise
    practice: bool
    submissions: Sequence[Submission] = ()
    overrides: Mapping[str, float] = field(default_factory=dict)  # by ID
    # Digests of what was written, which tell a teacher's edits from changes of our own.
    table: str = ""
    pages: Mapping[str, str] = field(default_factory=dict)

    def as_bytes(self) -> bytes:
        content = to_builtins(self)
        return json.dumps({"checksum": digest(content), **content}, separators=(",", ":")).encode() + b"\n"


def read_record(folder: Path, key: Key) -> Record:
    """An empty one for a folder that has none, or only a practice exercise's."""
    path, empty = folder / FILE, Record(key.fingerprint, key.practice)
    if not path.is_file():
        return empty
    content = read_sealed(path)
    if content is None or "submissions" not in content:
        raise GdsheetError("classroom.error.damaged_record", file=str(path))
    content["submissions"] = [
        Submission(**each | {"status": Status(each["status"])}) for each in content["submissions"]
    ]
    record = Record(**content)
    if record.fingerprint != key.fingerprint and not record.practice:
        raise GdsheetError("classroom.error.other_grades", folder=str(folder))
    return record if record.fingerprint == key.fingerprint else empty


def refuse_to_lose_marks(folder: Path, key: Key, marked: Collection[str]) -> None:
    """A grade table that has no record is replaced only if all its marks are being given again."""
    if (folder / FILE).is_file() or not (folder / CSV).is_file():
        return
    try:
        with (folder / CSV).open(encoding="utf-8-sig", errors="replace", newline="") as file:
            scored = [row for row in csv.DictReader(file) if row.get("score") and row.get("max_score")]
    except (OSError, csv.Error):
        return  # writing then says that the file is not ours
    if scored and key.paper.question:  # whatever release wrote this key also keeps a record
        raise GdsheetError("classroom.error.other_grades", folder=str(folder))
    if lost := [row.get("id") for row in scored if (row.get("id") or "").removeprefix("'") not in marked]:
        raise GdsheetError("classroom.error.unrecorded", file=str(folder / CSV), ids=first_few(lost, 10))


def together(earlier: Sequence[Submission], found: Sequence[Submission]) -> list[Submission]:
    """As if all had been given at once. A file that comes again, by path or by answers, counts once."""
    readable = [each for each in found if each.status == Status.GRADED]
    paths = {(each.code, each.source) for each in readable}
    answers = {(each.code, *each.answers) for each in readable}
    present = {each.code for each in readable}

    def still_counts(each: Submission) -> bool:
        is_untouched = all(answer == "" for answer in each.answers)
        comes_again = (each.code, each.source) in paths or (each.code, *each.answers) in answers
        return not comes_again and not (is_untouched and each.code in present)

    every = [*filter(still_counts, earlier), *found]
    submitted = {each.code for each in every if each.code and not each.is_draft}
    return [each for each in every if not (each.is_draft and each.code in submitted)]
