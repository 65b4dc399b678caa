"""A problem: data, a model, a loss and a start, with everything that follows from them alone."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gdsheet.algebra.axes import PARAMETER, ROW, of
from gdsheet.algebra.expression import ONE, Equation, Kind, Sym, is_op, symbols
from gdsheet.algebra.program import Program, Values
from gdsheet.algebra.to_numpy import Array, Indices, Numbers, evaluate
from gdsheet.methods.constants import THRESHOLD, values_in
from gdsheet.methods.losses import Loss
from gdsheet.program.dataset import Dataset
from gdsheet.program.linear import Design, design_of
from gdsheet.program.links import LINKS, Link
from gdsheet.program.measures import ACCURACY, Measure, baseline, of_classes, of_numbers, suited_to
from gdsheet.program.model import Model
from gdsheet.program.network import sentences
from gdsheet.program.network.model import LayeredModel
from gdsheet.program.network.recognising import as_network
from gdsheet.program.network.training import LayeredRecipe, layered_recipe
from gdsheet.program.recipe import FIT_LOSS, LOSS, PENALTY, Recipe, build_recipe
from gdsheet.program.scaling import Scaling, standardise, would_crawl
from gdsheet.program.step import slopes
from gdsheet.settings import Settings

Rows = slice | Indices
_SEARCHABLE = 12  # parameters
_ROOMY = 100_000  # cells
_CHUNK = 200_000  # numbers in one array, when many points are worked out together


class Problem(Struct, frozen=True, dict=True):
    settings: Settings
    dataset: Dataset
    typed: Sequence[Equation]  # as the reader should see them
    original: Model  # in the table's own units
    scaling: Scaling
    loss: Loss
    start: Mapping[Sym, float]  # of every parameter, in the units descended in
    searched: Array | None = None  # a curve's best fit, if the search for a start has come upon it
    was_suited: bool = False  # whether gdsheet was free to choose the scaling

    @property
    def model(self) -> Model:
        """The model as it is descended on."""
        return self.scaling.model

    @property
    def parameters(self) -> list[Sym]:
        return self.original.parameters

    @cached_property
    def free(self) -> list[Sym]:
        return [parameter for parameter in self.parameters if parameter.name not in self.settings.freeze]

    @cached_property
    def recipe(self) -> Recipe:
        penalised = () if self.settings.l2 is None else self.original.weights
        if isinstance(self.model, LayeredModel):
            return layered_recipe(self.model, self.loss, self.free, penalised)
        return build_recipe(self.model, self.loss, self.free, penalised)

    @cached_property
    def in_arrays(self) -> LayeredRecipe | None:
        """The same step, for a model that is made of layers."""
        if isinstance(self.recipe, LayeredRecipe):
            return self.recipe
        network = as_network(self.model) if self.is_network or self.loss.link == "softmax" else None
        return layered_recipe(network, self.loss, self.free, self.recipe.penalised) if network else None

    @property
    def link(self) -> Link:
        return sentences.NEXT_WORD if self.dataset.sentence_length else LINKS[self.loss.link]

    @cached_property
    def program(self) -> Program:
        """Everything that follows from some rows and one value of each parameter."""
        recipe, scaling = self.recipe, self.scaling
        return Program(
            [
                recipe.count,
                *(equation for column in scaling.columns for equation in column.statistics),
                *(column.equation for column in scaling.columns),
                *slopes(recipe),
                Equation(FIT_LOSS, recipe.fit),
                Equation(PENALTY, recipe.penalty),
                *(Equation(of(Kind.ORIGINAL, p), scaling.original(p)) for p in self.parameters),
                *self._measuring(),
            ]
        )

    def _measuring(self) -> list[Equation]:
        if isinstance(self.model, LayeredModel) and self.model.next_words:
            return list(sentences.measures(self.model))
        measured = of_classes(self.model, self.link) if self.classes else of_numbers(self.recipe)
        return [*baseline(self.recipe), *measured]

    @property
    def rows(self) -> int:
        return self.dataset.training

    @property
    def test_rows(self) -> slice | None:
        return slice(self.rows, None) if len(self.dataset) > self.rows else None

    @property
    def batch_size(self) -> int:
        return min(self.settings.batch_size or self.rows, self.rows)

    @property
    def batched(self) -> bool:
        return self.batch_size < self.rows

    @property
    def steps_per_epoch(self) -> int:
        return -(-self.rows // self.batch_size)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """The class labels of a classifier, in the order of its outputs; with one output, 0 then 1."""
        target = self.dataset.columns[-1]
        if self.dataset.sentence_length or (len(self.model.predictions) > 1 and self.loss.link != "softmax"):
            return ()
        if target in self.dataset.levels:
            return self.dataset.levels[target]
        squashed = is_op(self.model.definitions[self.model.predictions[0]], "sigmoid")
        return ("0", "1") if squashed and np.isin(self.dataset.numbers[target], (0, 1)).all() else ()

    @property
    def measures(self) -> tuple[Measure, ...]:
        return (ACCURACY,) if self.dataset.sentence_length else suited_to(len(self.classes))

    def design_for(self, model: Model) -> Design | None:
        return design_of(model, self.link.outputs(model), self.free)

    @cached_property
    def design(self) -> Design | None:
        """Set if the predictions, or a classifier's scores, are linear in the free parameters."""
        return self.design_for(self.model)

    @cached_property
    def original_design(self) -> Design | None:
        return self.design_for(self.original) if self.scaling.columns else self.design

    @cached_property
    def has_squared_loss(self) -> bool:
        if self.loss.of_residual is None:
            return False
        if any(symbol.kind == Kind.PARAMETER for symbol in symbols(self.recipe.fit)):
            return False
        if len(symbols(self.loss.of_residual(ONE))) > 1:  # its shape depends on a constant
            return False
        samples = evaluate(self.loss.of_residual(ONE), {ONE: [1.0, -2.0, 30.0]}.__getitem__)
        return bool(np.allclose(samples, self.recipe.gain / 2 * np.array([1.0, 4.0, 900.0])))

    @property
    def is_least_squares(self) -> bool:
        return self.design is not None and self.has_squared_loss

    @property
    def has_one_curve(self) -> bool:
        """Whether the model can be drawn as a curve: one number in, and one out."""
        model = self.original
        return (
            len(model.inputs) == len(model.predictions) == 1 and model.inputs[0].name in self.dataset.numbers
        )

    @property
    def has_a_rival(self) -> bool:
        """Whether least squares is drawn beside it."""
        return self.loss.resists_outliers and self.design is not None and self.has_one_curve

    @property
    def is_searchable(self) -> bool:
        """Whether it is a curve, small enough to try many guesses on."""
        linear = self.classes and self.model.is_linear(self.model.scores, self.free)
        return (
            self.is_curve and not linear and len(self.parameters) <= _SEARCHABLE and bool(self.model.inlined)
        )

    @property
    def is_network(self) -> bool:
        return self.design is None and self.model.layer_count > 1

    @property
    def is_layered(self) -> bool:
        """Whether it is a network that can be written as arrays, layer by layer."""
        return self.is_network and self.in_arrays is not None

    def is_too_long(self, rows: int) -> bool:
        """Whether so many rows are too many for each of their equations to have a cell."""
        return len(self.recipe.scoring) * rows > _ROOMY

    @property
    def is_curve(self) -> bool:
        return self.design is None and not self.is_network

    @cached_property
    def constants(self) -> dict[Sym, float]:
        """What stays fixed in a run: the frozen parameters, the scaling's statistics and the `dials`."""
        frozen = {parameter: value for parameter, value in self.start.items() if parameter not in self.free}
        return {**frozen, **self.scaling.statistics, **self.dials}

    @cached_property
    def dials(self) -> dict[Sym, float]:
        """The constants of the loss, the penalty and the measures."""
        used = [self.recipe.row_loss.expr, self.recipe.penalty]
        return values_in([*used, THRESHOLD] if len(self.classes) == 2 else used, self.settings.constants)

    @cached_property
    def stiffness(self) -> Array:
        """The penalty's curvature along each free parameter, in the units of XᵀX."""
        penalised = np.array([parameter in self.recipe.penalised for parameter in self.free])
        return np.asarray(penalised * 2 * (self.settings.l2 or 0) / self.known().of(self.recipe.factor))

    @cached_property
    def columns(self) -> dict[Sym, Array]:
        """Every column that the recipe reads, raw and scaled, over all rows."""
        raw = {
            symbol: self.dataset.values(symbol) for symbol in (*self.original.inputs, *self.original.targets)
        }
        values = Values(self.program, {**raw, **self.constants})
        scaled = {column.symbol: values[column.symbol] for column in self.scaling.columns}
        return {ONE: np.ones(len(self.dataset)), **raw, **scaled}

    def known(self, rows: Rows | None = None) -> Values:
        """What needs no free parameter, over these rows: by default, the training rows."""
        rows = slice(self.rows) if rows is None else rows
        columns = {symbol: values[rows] for symbol, values in self.columns.items()}
        weights = {ROW: columns[ONE], PARAMETER: np.ones(len(self.free))}
        return Values(self.program, {**self.constants, **columns, **weights})

    def work_out(self, point: Array | Sequence[Numbers], rows: Rows | None = None) -> Values:
        """The program's values at a point of the free parameters."""
        values = self.known(rows)
        values.update(zip(self.free, map(np.asarray, point), strict=True))
        return values

    def loss_at(self, point: Array) -> float:
        return self.work_out(point).number(LOSS)

    def losses_at(self, points: Array, rows: slice | None = None, loss: Sym = LOSS) -> Array:
        """The loss at each of many points: by default, over all training rows."""
        count = len(self.known(rows)[ONE])
        chunks = np.array_split(points, min(len(points), 1 + len(points) * count // _CHUNK))
        return np.concatenate([self.work_out(chunk.T[..., None], rows)[loss].ravel() for chunk in chunks])

    @cached_property
    def first_loss(self) -> float:
        return self.loss_at(self.start_point)

    @property
    def start_point(self) -> Array:
        return np.array([self.start[parameter] for parameter in self.free])

    def named(self, point: Array) -> dict[str, float]:
        """Every parameter by name, the frozen ones too."""
        values = self.constants | dict(zip(self.free, point.tolist(), strict=True))
        return {parameter.name: values[parameter] for parameter in self.parameters}

    def in_original_units(self, point: Array) -> dict[str, float]:
        values = self.work_out(point)
        return {parameter.name: values.number(of(Kind.ORIGINAL, parameter)) for parameter in self.parameters}

    def standardised(self) -> "Problem":
        return replace(self, scaling=self._standard_scaling)

    @cached_property
    def _standard_scaling(self) -> Scaling:
        return standardise(self.original, self.original_design, self.free, self.unscaled().known())

    def unscaled(self) -> "Problem":
        return replace(self, scaling=Scaling(self.original)) if self.scaling.conversions else self

    @cached_property
    def scaling_would_help(self) -> bool:
        return would_crawl(self._standard_scaling, self.known(), linear=self.design is not None)
