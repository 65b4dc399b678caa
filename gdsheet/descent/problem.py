"""A problem: data, a model, a loss and a start, with everything that follows from them alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gdsheet.algebra.expression import ONE, Equation, Kind, Sym, is_op
from gdsheet.algebra.to_numpy import Array, evaluate, solve
from gdsheet.descent.dataset import Dataset
from gdsheet.descent.linear import Design, design_of
from gdsheet.descent.model import Model
from gdsheet.descent.recipe import LOSS, ROW_LOSS, ROWS, Recipe, build_recipe
from gdsheet.descent.scaling import Scaling, standardise, would_crawl
from gdsheet.methods.losses import Loss
from gdsheet.settings import Settings

Values = dict[Sym, Any]


@dataclass(frozen=True)
class Problem:
    settings: Settings
    dataset: Dataset
    typed: Sequence[Equation]  # as the reader should see them
    original: Model  # in the table's own units
    scaling: Scaling
    loss: Loss
    start: Mapping[Sym, float]  # of every parameter, in the units descended in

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
        return build_recipe(self.model, self.loss, self.free)

    @property
    def rows(self) -> int:
        return self.dataset.training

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
        if len(self.model.predictions) > 1 and self.loss.link != "softmax":
            return ()
        if target in self.dataset.levels:
            return self.dataset.levels[target]
        squashed = is_op(self.model.definitions[self.model.predictions[0]], "sigmoid")
        return ("0", "1") if squashed and np.isin(self.dataset.numbers[target], (0, 1)).all() else ()

    def design_for(self, model: Model) -> Design | None:
        return design_of(model, model.scores if self.loss.link else model.predictions, self.free)

    @cached_property
    def design(self) -> Design | None:
        """Set if the predictions, or a classifier's scores, are linear in the free parameters."""
        return self.design_for(self.model)

    @cached_property
    def original_design(self) -> Design | None:
        return self.design_for(self.original) if self.scaling.columns else self.design

    @cached_property
    def is_least_squares(self) -> bool:
        if self.design is None or self.loss.of_residual is None:
            return False
        samples = evaluate(self.loss.of_residual(ONE), {ONE: [1.0, -2.0, 30.0]}.__getitem__)
        return bool(np.allclose(samples, self.recipe.gain / 2 * np.array([1.0, 4.0, 900.0])))

    @property
    def is_network(self) -> bool:
        return self.design is None and self.model.layer_count > 1

    @property
    def is_curve(self) -> bool:
        return self.design is None and not self.is_network

    @cached_property
    def constants(self) -> Values:
        """What stays fixed in a run: the frozen parameters and the scaling's statistics."""
        frozen = {parameter: value for parameter, value in self.start.items() if parameter not in self.free}
        return {**frozen, **self.scaling.statistics}

    @cached_property
    def columns(self) -> dict[Sym, Array]:
        """Every column that the recipe reads, raw and scaled, over all rows."""
        raw = {
            symbol: self.dataset.values(symbol) for symbol in (*self.original.inputs, *self.original.targets)
        }
        scaled = self.scaled(raw)
        return {
            ONE: np.ones(len(self.dataset)),
            **raw,
            **{c.symbol: scaled[c.symbol] for c in self.scaling.columns},
        }

    def scaled(self, inputs: Mapping[Sym, Any]) -> Values:
        """Raw inputs with their scaled columns, and the constants."""
        return solve([column.equation for column in self.scaling.columns], {**inputs, **self.constants})

    def known(self, rows: Any = None) -> Values:
        """The constants, and the columns at these rows: by default, the training rows."""
        rows = slice(self.rows) if rows is None else rows
        return {**self.constants, **{symbol: values[rows] for symbol, values in self.columns.items()}}

    def work_out(self, point: Any, rows: Any = None, *, gradient: bool = False) -> Values:
        """Every quantity of the recipe for each row, and the loss, at a point of the free parameters.

        Several points may be given along the leading axes, each with a trailing axis of 1 for the rows.
        """
        known = self.known(rows) | dict(zip(self.free, point, strict=True))
        values = solve(self.recipe.row if gradient else self.recipe.scoring, known)
        values[ROWS] = known[ONE].shape[-1]
        with np.errstate(all="ignore"):
            sums = {ROW_LOSS: values[ROW_LOSS].sum(axis=-1), ROWS: values[ROWS]}
            values[LOSS] = evaluate(self.recipe.loss_of(ROW_LOSS), sums.__getitem__)
            for term, _ in self.recipe.terms if gradient else ():
                sums[term] = (values[term] * known[ONE]).sum(axis=-1)
                values[Sym(Kind.GRADIENT, term.name)] = evaluate(
                    self.recipe.gradient_of(term), sums.__getitem__
                )
        return values

    @property
    def start_point(self) -> Array:
        return np.array([self.start[parameter] for parameter in self.free])

    def named(self, point: Array) -> dict[str, float]:
        """Every parameter by name, the frozen ones too."""
        values = self.constants | dict(zip(self.free, point.tolist(), strict=True))
        return {parameter.name: values[parameter] for parameter in self.parameters}

    def in_original_units(self, point: Array) -> Array:
        values = self.constants | dict(zip(self.free, point, strict=True))
        return np.array(
            [evaluate(self.scaling.original(parameter), values.__getitem__) for parameter in self.free]
        )

    def standardised(self) -> "Problem":
        unscaled = self.unscaled()
        return replace(
            self, scaling=standardise(self.original, self.original_design, self.free, unscaled.known())
        )

    def unscaled(self) -> "Problem":
        return replace(self, scaling=Scaling(self.original)) if self.scaling.conversions else self

    def scaling_would_help(self) -> bool:
        return would_crawl(self.standardised().scaling, self.known(), linear=self.design is not None)
