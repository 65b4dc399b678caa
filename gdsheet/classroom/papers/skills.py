"""What each blank is worth. The skills share the marks, and a skill's cells share its part."""

from collections import Counter

from gdsheet.algebra.expression import Kind
from gdsheet.classroom.papers.paper import Item, Paper

FULL_MARKS = 100
SHARES = {"prediction": 17, "residual": 15, "loss": 8, "terms": 15, "sum": 15, "update": 25, "judgement": 5}
_MOST_FOR_A_CELL = 10.0
_SKILLS = {
    **dict.fromkeys([Kind.VALUE, Kind.NET, Kind.SHIFT, Kind.PREDICTION], "prediction"),
    Kind.RESIDUAL: "residual",
    Kind.LOSS: "loss",
    **dict.fromkeys([Kind.DELTA, Kind.TERM], "terms"),
    Kind.GRADIENT: "sum",
    **dict.fromkeys([Kind.STATE, Kind.UPDATE, Kind.NEXT], "update"),
    Kind.MEASURE: "judgement",
}


def skill_of(item: Item) -> str:
    return _SKILLS[item.spot.kind]


def worths(paper: Paper) -> list[float]:
    """For each blank. In a short exercise, what a cell would have over the limit goes to the other skills."""
    counts = Counter(map(skill_of, paper.blanks))
    most = max(_MOST_FOR_A_CELL, FULL_MARKS / len(paper.blanks))
    left, shares, worth = float(FULL_MARKS), sum(SHARES[skill] for skill in counts), {}
    for skill in sorted(counts, key=lambda skill: counts[skill] / SHARES[skill]):
        worth[skill] = min(most, left * SHARES[skill] / shares / counts[skill])
        left -= worth[skill] * counts[skill]
        shares -= SHARES[skill]
    return [worth[skill_of(item)] for item in paper.blanks]
