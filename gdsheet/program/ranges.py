"""A step's sums with no row written out: as one expression over whole columns, or as matrix products."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from gdsheet.algebra.axes import ROW, axis_of
from gdsheet.algebra.expression import (
    ZERO,
    Equation,
    Expr,
    Kind,
    Op,
    Sym,
    inline,
    inlined_size,
    rewrite,
    substitute,
    symbols,
    walk,
)
from gdsheet.algebra.functions import FUNCTIONS
from gdsheet.algebra.program import Program
from gdsheet.algebra.simplify import add
from gdsheet.program.linear import Design
from gdsheet.program.model import INLINE_LIMIT
from gdsheet.program.recipe import ROW_LOSS, Recipe


def over_ranges(recipe: Recipe) -> Program:
    """A row's equations, in the forms that suit a spreadsheet's whole columns."""
    equations = dict(recipe.row) | dict(recipe.link.over_ranges(recipe.model))
    return Program(map(Equation._make, equations.items()))


def written_out(recipe: Recipe, wanted: Iterable[Sym], given: Iterable[Sym] = ()) -> dict[Sym, Expr] | None:
    """Each of a row's quantities as one expression over what is given, unless that would be too long."""
    needed = over_ranges(recipe).needed(wanted, set(given))
    return inline(needed) if inlined_size(needed) <= INLINE_LIMIT else None


class Product(NamedTuple):
    """A matrix of inputs times a run of neighbouring parameters, less another such run if there is one."""

    inputs: tuple[Expr, ...]
    weights: tuple[Sym, ...]
    less: tuple[Sym, ...] = ()


class Pull(Struct, frozen=True):
    """Σ over the rows of slope × input, for a run of neighbouring parameters."""

    slope: Expr
    inputs: tuple[Expr, ...]


class MatrixForm(Struct, frozen=True):
    """For a model whose outputs are linear in its parameters. The expressions name the `products`."""

    products: Mapping[Sym, Product]
    row_loss: Expr
    pulls: Mapping[tuple[Sym, ...], Sequence[Pull]]
    # A quicker way to a classifier's loss: the link's normaliser, less each output times its actual value.
    normaliser: Expr | None
    actual: Mapping[Sym, Sym]
    can_overflow: bool

    @property
    def work(self) -> int:
        """For one row of one step."""
        pulls = [pull for each in self.pulls.values() for pull in each]
        exprs = [self.normaliser or self.row_loss, *(pull.slope for pull in pulls)]
        used = [node for expr in exprs for node in walk(expr) if isinstance(node, Sym)]
        matrices = [self.products[symbol].inputs for symbol in used if symbol in self.products]
        matrices += [pull.inputs for pull in pulls]
        return sum(map(work, exprs)) + sum(max(2, 2 * len(inputs) - 2) for inputs in matrices)


def work(expr: Expr) -> int:
    """What an expression over whole columns costs LibreOffice for each row. A single number costs nothing."""
    if not isinstance(expr, Op):
        return 0
    columns = [arg for arg in expr.args if any(axis_of(symbol) == ROW for symbol in symbols(arg))]
    own = 4 if expr.name in FUNCTIONS else 2 * (len(columns) - 1)
    template = FUNCTIONS[expr.name].excel_array if expr.name in FUNCTIONS else ""
    return max(1, template.count("{2}")) * (own + sum(map(work, columns))) if columns else 0


def matrix_form(recipe: Recipe, design: Design) -> MatrixForm | None:
    outputs = [form.output for form in design.forms]
    moving = [output for output in outputs if output in recipe.deltas]
    slopes = Program(Equation(Sym(Kind.DELTA, o.name, "output"), recipe.deltas[o]) for o in moving)
    wanted = [ROW_LOSS, *(used for slope in slopes.definitions for used in slopes.uses(slope))]
    if (written := written_out(recipe, wanted, outputs)) is None:
        return None
    products = dict(zip(outputs, _products(design), strict=True))
    offsets = {form.output: form.offset for form in design.forms}

    def multiplied(node: Expr) -> Expr | None:
        match node:
            case Op("add", (Sym() as a, Op("neg", (Sym() as b,)))) if (
                {a, b} <= offsets.keys()
                and products[a].inputs == products[b].inputs
                and offsets[a] == offsets[b]
            ):
                lead = Sym(a.kind, a.name, b.name)
                products[lead] = products[a]._replace(less=products[b].weights)
                return lead
            case Sym() if node in offsets:
                return add(node, offsets[node])
        return None

    pulls: dict[tuple[Sym, ...], list[Pull]] = {}
    for output in moving:
        slope = rewrite(substitute(recipe.deltas[output], written), multiplied)
        pulls.setdefault(products[output].weights, []).append(Pull(slope, products[output].inputs))
    row_loss = rewrite(written[ROW_LOSS], multiplied)
    normaliser = recipe.link.normaliser(recipe.model) if set(offsets.values()) == {ZERO} else None
    actual = {form.output: form.actual for form in design.forms}
    return MatrixForm(products, row_loss, pulls, normaliser, actual, recipe.link.can_overflow)


def _products(design: Design) -> list[Product]:
    """Each output takes its own run of the parameters if they divide up so, and else all of them."""
    free = list(design.forms[0].inputs)
    runs = [[p for p in free if form.inputs[p] != ZERO] for form in design.forms]
    if not all(runs) or [parameter for run in runs for parameter in run] != free:
        runs = [free] * len(runs)
    return [
        Product(tuple(form.inputs[parameter] for parameter in run), tuple(run))
        for form, run in zip(design.forms, runs, strict=True)
    ]
