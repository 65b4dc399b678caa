"""The playground: which views a run has, and the script that starts them."""

from collections.abc import Iterator

from markupsafe import Markup

from gdsheet.algebra.expression import Kind, Sym
from gdsheet.methods.constants import L2
from gdsheet.methods.optimizers import RATE, STEP_RATE
from gdsheet.page.abbreviation import abbreviations
from gdsheet.page.blocks import Pictures
from gdsheet.page.context import Page, gradient_of
from gdsheet.page.scripts.modules import import_map, specifier
from gdsheet.page.scripts.printed import job
from gdsheet.page.scripts.script import Code, Script, as_javascript
from gdsheet.page.sections.quality import meanings
from gdsheet.page.sections.statement import functions_in
from gdsheet.page.views.arithmetic import Moves, Rows, Working, table_tells_all
from gdsheet.page.views.curves import Curves, Race
from gdsheet.page.views.fit import Fit
from gdsheet.page.views.network import Network, has_diagram
from gdsheet.page.views.readings import Readings, baseline_name
from gdsheet.page.views.surface import Surface
from gdsheet.page.views.view import Place, View
from gdsheet.page.views.weights import Weights
from gdsheet.program import figures
from gdsheet.program.network.model import LayeredModel
from gdsheet.program.recipe import LOSS, PENALTY, ROW_LOSS, ROWS


def views_of(page: Page) -> Iterator[View]:
    """In reading order. No view needs another."""
    problem = page.trials.problem
    curves = Race(page) if page.run.contenders else Curves(page)
    yield Readings(page)
    if not page.has_table:
        yield from (Surface(page), curves, Moves(page))
        return
    if isinstance(problem.model, LayeredModel):
        from gdsheet.page.layers.scenes import scenes  # few pages need these

        first, *others = [*scenes(page, problem.model)] or [Fit(page, figures.fit(problem))]
        yield from (first, curves, *others, Moves(page))
        return
    pictures: list[View] = [Fit(page, figures.fit(problem)), curves]
    if weights := figures.weights(problem):
        pictures.append(Weights(page, weights))
    if page.run.contenders and problem.test_rows:
        pictures.append(Curves(page))
    pictures.append(Surface(page))
    if has_diagram(problem):
        pictures.insert(2 if problem.is_network else len(pictures), Network(page))
    # There is room for three at the top.
    for picture in pictures[3:]:
        picture.place = Place.DETAILS
    yield from (*pictures, Moves(page), Rows(page))
    if not table_tells_all(problem):
        yield Working(page)


class Playground:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.views = list(views_of(page))
        self._stills = {view: still for view in self.views if (still := view.still())}

    def stills(self) -> Pictures:
        return Pictures(list(self._stills.values()), "views")

    def caveats(self) -> list[str]:
        """Why the playground's numbers are not the result's. They stand next to those numbers."""
        trials, run, say = self.page.trials, self.page.run, self.page.say
        caveats: list[str] = []
        if trials.sampled:
            sample = say("playground.sampled", rows=trials.problem.rows, whole=run.problem.rows)
            caveats.append(
                sample + say("playground.whole", before=run.problem.first_loss, after=run.final_loss)
            )
        if trials.steps < run.steps:
            caveats.append(say("playground.shortened", steps=trials.steps, whole=run.steps))
        return caveats

    def notes(self) -> Iterator[str]:
        page, say = self.page, self.page.say
        for target in page.problem.model.targets[:1]:
            if target in abbreviations(page.problem):
                yield say("playground.letter", letter=page.math(target), name=target.name)
        if page.problem.scaling.units:
            yield say("playground.units", section=say("section.units"))

    def terms(self) -> list[str]:
        """The playground comes before every explanation, so it has its own short ones."""
        page, problem = self.page, self.page.problem
        math = page.in_batch.math
        predictions = (
            [Sym(Kind.PREDICTION, "y")] if problem.dataset.sentence_length else problem.model.predictions
        )
        symbols = {
            "loss": page.math(LOSS),
            "batch_loss": math(LOSS),
            "row_loss": math(ROW_LOSS),
            "gradient": math(gradient_of(problem.free[0])),
            "name": math(problem.free[0]),
            "prediction": list(map(math, predictions[:1])),
            "rate": math(RATE),
            "rows": math(ROWS),
            "penalty": math(PENALTY),
            "strength": math(L2),
            "step_rate": math(STEP_RATE),
            "baseline": baseline_name(page),
        }
        wanted = {
            "parameters": True,
            "ring": any(isinstance(view, Surface) for view in self.views),
            "scaled": bool(problem.scaling.columns),
            "loss": True,
            "mean": problem.loss.averaged,
            "penalty": bool(problem.recipe.penalised),
            "batch": problem.batched,
            "test": bool(problem.test_rows),
            "gradient": True,
            "terms": page.has_table and bool(problem.recipe.terms),
            "step": True,
            "schedule": bool(page.run.optimizer.schedule),
            "delta" if problem.is_network else "pull": bool(problem.recipe.backward and problem.recipe.terms),
            "cells": page.addresses is not None,
            "rounded": True,
            "baseline": bool(problem.measures),
        }
        terms = [page.say(f"term.{key}", **symbols) for key in wanted if wanted[key]]
        return [*terms, *functions_in(page), *meanings(page)]

    def import_map(self) -> Markup:
        return import_map(["playground.js", "reading.js", *map(_module, self.views)])

    def script(self) -> Markup:
        script, places = Script(), list(self._stills)
        views = [
            {
                "mount": Code(view.module),
                "name": view.module,
                "place": view.place,
                "still": places.index(view) if view in places else None,
                "description": view.describe(script),
            }
            for view in self.views
        ]
        imports = {
            "start": "playground.js",
            "reused": "scope.js",
            "fitWideBlocks": "reading.js",
            **{f"mount as {view.module}": _module(view) for view in self.views},
        }
        lines = [f'import {{ {name} }} from "{specifier(module)}";' for name, module in imports.items()]
        described = as_javascript(job(self.page, script))
        lines.append(f"const shared = {as_javascript(list(script.shared))};")
        lines.append(f"globalThis.playground = start({described}, {as_javascript(views)});")
        return Markup("\n".join([*lines, "fitWideBlocks();"]))


def _module(view: View) -> str:
    return f"views/{view.module}.js"
