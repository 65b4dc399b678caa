"""Models that are linear in their parameters, whose optimum and curvature can be worked out exactly."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from gdsheet.algebra.derivative import derivatives
from gdsheet.algebra.expression import ONE, ZERO, Expr, Sym, substitute
from gdsheet.algebra.simplify import add, mul, neg, number_of, tidy
from gdsheet.algebra.to_numpy import Array, evaluate
from gdsheet.program.model import Model

# A column counts as a blend of the earlier ones when less than this share of its length is its own.
DEPENDENT = 1e-7
# Centring a constant column leaves rounding noise of about this share.
CONSTANT = 1e-12
_PIECE = 4000  # rows


class Form(NamedTuple):
    """One output as Σ parameter × input + offset."""

    output: Sym
    inputs: Mapping[Sym, Expr]
    offset: Expr
    actual: Sym

    @property
    def goal(self) -> Expr:
        """What the free parameters have to account for."""
        return add(self.actual, neg(self.offset))


class Design(Struct, frozen=True):
    forms: Sequence[Form]
    intercept: Sym | None

    def matrix(self, values: Mapping[Sym, Array]) -> Array:
        """A column per parameter, and last the goal. Several outputs are stacked."""

        def column(expr: Expr) -> Array:
            return np.broadcast_to(evaluate(expr, values.__getitem__), values[ONE].shape)

        return np.hstack([[*map(column, form.inputs.values()), column(form.goal)] for form in self.forms]).T


def design_of(model: Model, outputs: Sequence[Sym], free: Sequence[Sym]) -> Design | None:
    if not model.is_linear(outputs, free) or model.inlined is None:
        return None
    forms = []
    for output, actual in zip(outputs, model.targets, strict=True):
        expr = model.inlined[output]
        slopes: dict[Sym, Expr] = dict.fromkeys(free, ZERO) | derivatives(expr, set(free))
        inputs = {p: slope if number_of(slope) is None else mul(slope, ONE) for p, slope in slopes.items()}
        forms.append(Form(output, inputs, tidy(substitute(expr, dict.fromkeys(free, ZERO))), actual))
    intercepts = [parameter for parameter in free if len(forms) == 1 and forms[0].inputs[parameter] == ONE]
    return Design(forms, intercepts[0] if intercepts else None)


class Optimum(Struct, frozen=True):
    parameters: Array
    dependent: list[int]  # parameters whose input is a blend of the others; they are set to 0


def triangle_of(matrix: Array) -> Array:
    """R of the QR decomposition: a row per column, yet the same sums of squares and products."""
    # A piece at a time fits the processor's cache, and is never a whole second copy.
    pieces = np.array_split(matrix, 1 + len(matrix) // _PIECE)
    triangles = [np.asarray(np.linalg.qr(piece, mode="r")) for piece in pieces]
    return triangles[0] if len(pieces) == 1 else np.asarray(np.linalg.qr(np.vstack(triangles), mode="r"))


def stretches_of(matrix: Array) -> Array:
    """Its singular values, largest first."""
    return np.asarray(np.linalg.svd(triangle_of(matrix), compute_uv=False))


def with_penalty(matrix: Array, stiffness: Array) -> Array:
    """A penalty is least squares too: a row for each weight, which pulls it towards 0."""
    springs = np.column_stack([np.diag(np.sqrt(stiffness)), np.zeros(len(stiffness))])
    return np.vstack([matrix, springs[stiffness > 0]]) if stiffness.any() else matrix


def least_squares(matrix: Array, intercept: int | None, stiffness: Array) -> Optimum:
    """Centring first keeps the digits that a column like the year would otherwise cost."""
    if intercept is not None and stiffness[intercept]:
        intercept = None
    means = matrix.mean(axis=0) if intercept is not None else np.zeros(matrix.shape[1])
    triangle = triangle_of(with_penalty(matrix - means, stiffness))
    floors = DEPENDENT * np.linalg.norm(triangle, axis=0) + CONSTANT * np.linalg.norm(matrix, axis=0)
    candidates = [index for index in range(matrix.shape[1] - 1) if index != intercept]
    kept: list[int] = []
    basis = np.zeros((len(triangle), 0))
    for index in candidates:
        own = triangle[:, index]
        for _ in range(2):  # a second pass removes what rounding left of the first
            own = own - basis @ (basis.T @ own)
        if np.linalg.norm(own) > floors[index]:
            kept.append(index)
            basis = np.column_stack([basis, own / np.linalg.norm(own)])
    solution = np.zeros(matrix.shape[1] - 1)
    solution[kept] = np.linalg.solve(np.triu(basis.T @ triangle[:, kept]), basis.T @ triangle[:, -1])
    if intercept is not None:
        solution[intercept] = means[-1] - means[:-1] @ solution
    return Optimum(solution, [index for index in candidates if index not in kept])
