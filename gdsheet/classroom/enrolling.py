"""A class's key: begun with a private seed, or taken up again, and given each new student's numbers."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from gdsheet.classroom.key import Key, digest, paper_as_json
from gdsheet.classroom.papers.composing import compose, with_judgement
from gdsheet.classroom.papers.paper import Paper, Student
from gdsheet.classroom.papers.variants import Variants
from gdsheet.classroom.roster import Roster, file_stem
from gdsheet.errors import InputError
from gdsheet.files import name_key


def opened_key(variants: Variants, options: Mapping[str, Any], earlier: Key | None) -> Key | None:
    """A key without students, or the `earlier` one. None if that is the key to another exercise.

    An earlier key keeps its paper, so that a latecomer gets the questions that the class got.
    """
    outline, settings = variants.outline, variants.problem.settings
    rate = options.get("learning_rate") or variants.rate(settings.learning_rate)
    paper = with_judgement(outline, compose(outline, rate))

    def fingerprint(paper: Paper, secret: str) -> str:
        made_from = [
            paper_as_json(paper),
            variants.table.tolist(),
            variants.fixed,
            settings.seed,
            variants.assessed,
        ]
        return digest([*made_from, secret] if secret else made_from)

    is_seeded = "seed" in options or not variants.assessed
    if earlier is None:
        secret = "" if is_seeded else secrets.token_hex(16)
        return Key(paper, fingerprint(paper, secret), [], practice=not variants.assessed, secret=secret)
    is_same = earlier.fingerprint == fingerprint(earlier.paper, "" if is_seeded else earlier.secret)
    return earlier if is_same and _asks_the_same(earlier.paper, paper) else None


def _asks_the_same(earlier: Paper, paper: Paper) -> bool:
    """The same equations at the same level, although a paper of format 1 has no loss and no judgement."""
    kinds = {item.spot.kind for item in earlier.items}

    def substance(each: Paper) -> object:
        items = [(item.spot, item.name, item.expr) for item in each.items if item.spot.kind in kinds]
        lines = [line[0] for line in each.tables[0][-1]]  # level 3 labels them otherwise
        return items, dict(each.constants), each.language, lines

    return substance(earlier) == substance(paper)


def enrolled(key: Key, roster: Roster, variants: Variants) -> Key:
    """The key with any new students added. Whoever is in it keeps their numbers, and stays in it."""
    _refuse_renumbering(key.students, roster.names)
    if key.one_file and (unknown := [each for each, aliases in roster.aliases.items() if not aliases]):
        raise InputError("classroom.error.nothing_to_type", name=roster.names[unknown[0]] or unknown[0])
    students = {student.id: student for student in key.students}
    stems = {name_key(student.stem) for student in key.students}
    new = [student for student in roster.names if student not in students]
    taken = [student.numbers for student in key.students]
    drawn = variants.assign(key.paper, new, taken, key.secret or variants.problem.settings.seed)
    for student, numbers in zip(new, drawn, strict=True):
        stem = file_stem(student, stems)
        stems.add(name_key(stem))
        students[student] = Student(student, "", stem, key.code(student, numbers), numbers)
    for student, name in roster.names.items():
        aliases = dict.fromkeys([*students[student].aliases, *roster.aliases.get(student, ())])
        students[student] = students[student]._replace(name=name, aliases=list(aliases))
    return key._replace(students=list(students.values()), gradebook=roster.gradebook or key.gradebook)


def _refuse_renumbering(students: Sequence[Student], names: Mapping[str, str]) -> None:
    """Where IDs are line numbers, an inserted line would give each later student a neighbour's marks."""
    known = {(student.id, student.name) for student in students}
    holders = {name: student for student, name in names.items() if name and (student, name) not in known}
    for student in students:
        if names.get(student.id, student.name) != student.name and student.name in holders:
            raise InputError(
                "classroom.error.renumbered", name=student.name, old=student.id, new=holders[student.name]
            )
