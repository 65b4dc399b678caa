"""What a language model writes."""

from collections.abc import Sequence

import numpy as np

from gdsheet.algebra.to_numpy import Array
from gdsheet.program.network.model import LayeredModel
from gdsheet.program.network.sentences import Sentences
from gdsheet.program.problem import Problem


def continued(problem: Problem, point: Array, opening: Sequence[float]) -> list[float]:
    """The numbers of the first words, and then of the likeliest next word each time, to the full length."""
    assert isinstance(problem.model, LayeredModel)
    numbers, codes, likeliest = list(opening), problem.dataset.codes, Sentences(problem.model).likeliest
    while len(numbers) < len(codes):
        values = problem.work_out(point, slice(1))
        values.update({code: np.zeros(1) for code in codes})
        values.update(zip(codes, np.array(numbers)[:, None], strict=False))
        numbers.append(float(np.nan_to_num(values[likeliest][len(numbers) - 1], nan=1).item()))
    return numbers
