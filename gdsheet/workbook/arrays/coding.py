"""Labels and words by number, in cells: the list of each column's labels, and the way there and back."""

import numpy as np

from gdsheet.algebra.expression import Expr
from gdsheet.program.dataset import word_at
from gdsheet.workbook import formulas as f
from gdsheet.workbook.cells import Area, Call
from gdsheet.workbook.setup import Setup

_PADDING = 200  # spaces, which must outnumber a sentence's characters


class Coding:
    def __init__(self, setup: Setup) -> None:
        dataset, self._lists = setup.problem.dataset, {}
        for column in dict.fromkeys(code.column for code in dataset.codes.values()):
            labels = dataset.levels[column]
            listing = setup.table("labels", len(labels))
            numbers = listing.count("", np.arange(1, len(labels) + 1))
            self._lists[column] = listing.name(column, labels).whole, numbers.whole

    def number(self, column: str, text: Expr) -> Call:
        """0 for one that is not on the list. MATCH would take a ? for a wildcard, and ignore letter case."""
        labels, numbers = self._lists[column]
        known = {label: number for number, label in enumerate(labels.value.tolist(), 1)}
        find = np.vectorize(lambda each: known.get(each, 0), otypes=[float])
        template = "SUMPRODUCT(EXACT({},{})*{})"
        return Call(template, (labels, text, numbers), lambda _, texts, __: find(texts), is_matrix=True)

    def label(self, column: str, number: Expr) -> Call:
        return f.index(self._lists[column][0], number)

    def labels(self, column: str) -> Area:
        return self._lists[column][0]


def tidied(sentence: Expr) -> Call:
    """With single plain spaces between its words."""
    tidy = np.vectorize(lambda text: " ".join(text.split()), otypes=[object])
    return f.formula('TRIM(SUBSTITUTE(SUBSTITUTE({},"\u3000"," "),"\u00a0"," "))', sentence, value=tidy)


def word(sentence: Expr, position: int, longest: int) -> Call:
    """Of a tidied sentence: each space grows until every word has a stretch of its own. Past the end, ""."""
    stretch = max(_PADDING, 2 * longest)
    pick = np.vectorize(lambda text: word_at(text, position), otypes=[object])
    template = f'TRIM(MID(SUBSTITUTE({{}}," ",REPT(" ",{stretch})),{(position - 1) * stretch + 1},{stretch}))'
    return f.formula(template, sentence, value=pick)
