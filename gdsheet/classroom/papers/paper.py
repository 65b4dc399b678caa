"""A paper: every cell of an exercise as an equation. A class shares one; only the given numbers differ."""

from collections.abc import Mapping, Sequence
from enum import StrEnum, auto
from functools import cached_property
from typing import Any, NamedTuple

from msgspec import Struct

from gdsheet.algebra.expression import Equation, Expr, Kind, Sym
from gdsheet.algebra.to_numpy import solve


class Spot(Sym, frozen=True):
    """A quantity at one step. Rows count from 1, and row 0 is the step as a whole."""

    step: int = 0
    row: int = 0

    @classmethod
    def of(cls, symbol: Sym, step: int = 0, row: int = 0) -> "Spot":
        return cls(symbol.kind, symbol.name, symbol.owner, step, row)


class Mistake(NamedTuple):
    name: str
    expr: Expr


class Item(NamedTuple):
    """A cell that is worked out from earlier ones."""

    spot: Spot
    expr: Expr
    name: str  # the defined name of a blank; empty for a worked example
    label: str
    formula: str  # `expr` in words
    mistakes: Sequence[Mistake]

    @property
    def other_mistake(self) -> str:
        """The name of a wrong answer that none of `mistakes` gives."""
        return "misjudged" if self.spot.kind == Kind.MEASURE else "other"


class Student(NamedTuple):
    id: str
    name: str
    stem: str  # of the student's files
    code: str  # by which a submission is recognised
    numbers: Sequence[float]  # one for each of the paper's givens
    aliases: Sequence[str] = ()  # what else the student may type as an ID


class Part(StrEnum):
    """The halves of a step. On paper each stands under its own rules."""

    ROWS = auto()
    PARAMETERS = auto()


class PrintedRule(NamedTuple):
    part: str
    label: str
    html: str


PrintedTable = Sequence[Sequence[str | Spot]]  # the first line holds the headings


class Paper(Struct, frozen=True, dict=True):
    title: str
    language: str
    rules: Sequence[tuple[str, str]]  # a label and a statement
    constants: Mapping[Spot, float]
    givens: Sequence[Spot]
    items: Sequence[Item]  # each after all that it uses
    tables: Sequence[Sequence[PrintedTable]]  # how each step is printed
    # A key of format 1 has neither of these.
    printed_rules: Sequence[PrintedRule] = ()
    question: PrintedTable = ()  # the rates to judge, and the box for the answer

    @cached_property
    def blanks(self) -> list[Item]:
        return [item for item in self.items if item.name]

    @property
    def has_rows(self) -> bool:
        return any(item.spot.kind == Kind.TERM for item in self.items)

    def solve(self, numbers: Any) -> dict[Sym, Any]:
        """Every cell's value. `numbers` has an entry for each given: a number, or an array over students."""
        known: dict[Sym, Any] = {Spot(Kind.ONE): 1.0}
        known.update([*self.constants.items(), *zip(self.givens, numbers, strict=True)])
        return solve([Equation(item.spot, item.expr) for item in self.items], known)
