"""What the playground's scripts are given: the data, the printed step, and how to draw it."""

from dataclasses import replace
from itertools import islice
from typing import Any

from markupsafe import Markup

from gdsheet.algebra.expression import ONE, Equation, Kind, Sym, walk
from gdsheet.descent.engine import batches
from gdsheet.descent.judge import Judge
from gdsheet.descent.recipe import LOSS, ROW_LOSS, ROWS
from gdsheet.methods.optimizers import OPTIMIZERS, RATE, TIME, Optimizer, before
from gdsheet.page import plot, surface
from gdsheet.page.abbreviation import abbreviations
from gdsheet.page.blocks import Figures
from gdsheet.page.curves import CEILING, loss_curves
from gdsheet.page.fit import STICKS, Fit
from gdsheet.page.lesson import SHOWN_PARAMETERS, SHOWN_ROWS, Lesson, gradient_of
from gdsheet.page.notation import Notation
from gdsheet.page.program import Program, as_javascript
from gdsheet.page.sandbox import size_of
from gdsheet.page.surface import Window
from gdsheet.page.update import rules_of

SHORT_FORMULA = 16  # nodes; a longer one would not fit in a table's cell
_ANY = Sym(Kind.PARAMETER)
_TOTAL = Sym(Kind.TERM)
_LAYOUT = {
    "size": [plot.WIDTH, plot.HEIGHT],
    "frame": [plot.LEFT, plot.TOP, plot.INNER_WIDTH, plot.INNER_HEIGHT],
    "shapes": plot.SHAPES,
    "mostPoints": plot.MOST_POINTS,
    "longestTick": plot.LONGEST_TICK,
    "longestLabel": plot.LONGEST_LABEL,
    "rings": surface.RINGS,
    "beads": surface.BEADS,
    "likeSize": surface.LIKE_SIZE,
    "ceiling": CEILING,
    "sticks": STICKS,
    "shownRows": SHOWN_ROWS,
    "shownParameters": SHOWN_PARAMETERS,
}


class Playground:
    def __init__(self, lesson: Lesson) -> None:
        self.lesson = lesson
        self.fit = Fit(lesson)
        self.window = Window.of(lesson.run)
        # For a symbol of no parameter in particular, with {p} where that parameter's MathML goes.
        self._template = Notation({**lesson.math.names, _ANY: "{p}"})

    def stills(self) -> Figures:
        """The three views at the last step, for print and for a reader without JavaScript."""
        lesson, run = self.lesson, self.lesson.run
        contours = surface.surface(lesson, [run], self.window)
        return Figures([self.fit.figure(run.path[-1]), loss_curves(lesson, [run]), contours], "views")

    def caveats(self) -> list[str]:
        """Why the playground's numbers are not the result's. They stand next to those numbers."""
        sandbox, run, say = self.lesson.sandbox, self.lesson.run, self.lesson.say
        caveats: list[str] = []
        if sandbox.sampled:
            sample = say("playground.sampled", rows=sandbox.problem.rows, whole=run.problem.rows)
            caveats.append(
                sample + say("playground.whole", before=run.judge.first_loss, after=run.final_loss)
            )
        if sandbox.steps < run.steps:
            caveats.append(say("playground.shortened", steps=sandbox.steps, whole=run.steps))
        return caveats

    def notes(self) -> list[str]:
        lesson, say = self.lesson, self.lesson.say
        target = lesson.problem.model.targets[0]
        notes: list[str] = []
        if target in abbreviations(lesson.problem):
            notes.append(say("playground.letter", letter=lesson.math(target), name=target.name))
        if lesson.problem.scaling.units:
            notes.append(say("playground.units", section=say("section.units")))
        if len(self.fit.rows) < lesson.sandbox.problem.rows:
            notes.append(say("playground.thinned", rows=len(self.fit.rows)))
        return notes

    def script(self) -> Markup:
        sandbox = self.lesson.sandbox
        problem = sandbox.problem
        scales = {self._scale(sandbox.judge): self._model(sandbox.judge, self.window)}
        if other := sandbox.other_scale:
            window = Window.around_optimum(other, other.problem.start_point[None])
            scales[self._scale(other)] = self._model(other, window)
        known = problem.known()
        order = islice(batches(problem), sandbox.steps + 1 if problem.batched else 0)
        description = {
            "defaults": self._defaults(),
            "steps": sandbox.steps,
            "stepsPerEpoch": problem.steps_per_epoch,
            "batches": [rows.tolist() for rows in order],
            "rows": problem.rows,
            "sampled": sandbox.sampled,
            "table": [known[s].tolist() for s in (*problem.original.inputs, *problem.original.targets)],
            "names": [parameter.name for parameter in problem.free],
            "start": problem.start_point.tolist(),
            "scales": scales,
            "totals": {"sum": self._total(averaged=False), "mean": self._total(averaged=True)},
            "optimizers": {name: self._optimizer(optimizer) for name, optimizer in OPTIMIZERS.items()},
            "suitedRates": self._suited_rates(),
            "fit": self._fit(),
            "classifies": bool(problem.classes),
            "math": self._symbols(),
            "words": self._words(),
            "layout": _LAYOUT,
        }
        return Markup(as_javascript(description))

    def _defaults(self) -> dict[str, Any]:
        lesson, run, sandbox = self.lesson, self.lesson.run, self.lesson.sandbox
        problem = sandbox.problem
        return {
            "rate": sandbox.rate,
            "optimizer": run.optimizer.name,
            "scale": self._scale(sandbox.judge),
            "total": "mean" if problem.loss.averaged else "sum",
            "sign": "right",
            "x": problem.free[lesson.pair[0]].name,
            "y": problem.free[lesson.pair[-1]].name,
            "step": 0,
        }

    def _suited_rates(self) -> dict[str, float]:
        """Where optimisers are compared, choosing one also chooses the rate it was given."""
        rates = {other.optimizer.name: other.rate for other in self.lesson.run.contenders}
        return rates if len(rates) > 1 and not self.lesson.sandbox.sampled else {}

    def _fit(self) -> dict[str, Any]:
        fit = self.fit
        return {
            "view": fit.view.value,
            "axes": [axis._asdict() for axis in fit.axes],
            "rows": fit.rows.tolist(),
            "groups": fit.groups.tolist(),
            "styles": [fit.style(group) for group in range(max(1, len(fit.names)))],
        }

    def _symbols(self) -> dict[str, Any]:
        math, problem = self.lesson.math, self.lesson.problem
        return {
            "parameters": [math.printer(parameter) for parameter in problem.free],
            "gradient": self._template(gradient_of(_ANY)),
            "term": '<math class="gradient"><msub><mi>g</mi>{p}</msub></math>',
            "loss": math(LOSS),
            "rowLoss": math(ROW_LOSS),
            "prediction": math(problem.model.predictions[0]),
            "residual": math(problem.recipe.residuals[0].symbol),
        }

    def _words(self) -> dict[str, str]:
        catalogue = self.lesson.catalogue
        live = {
            key.removeprefix("page.live."): key for key in catalogue.entries if key.startswith("page.live.")
        }
        keys = live | {"step": "word.step", "loss": "word.loss"}
        return {name: catalogue.entries[key] for name, key in keys.items()}

    @staticmethod
    def _scale(judge: Judge) -> str:
        return "standard" if judge.problem.scaling.columns else "none"

    def _model(self, judge: Judge, window: Window) -> dict[str, Any]:
        problem, program = judge.problem, Program()
        recipe, model = problem.recipe, problem.model
        # A row's columns take the first slots, so that loading a row is one copy.
        raw = program.slots_of([*problem.original.inputs, *problem.original.targets])
        program.slots_of(problem.columns)

        def blanks(equation: Equation) -> str:
            short = sum(1 for _ in walk(equation.expr)) <= SHORT_FORMULA
            return program.blanks(equation.expr) if short else ""

        prediction = Equation(model.predictions[0], model.definitions[model.predictions[0]])
        described = {
            "raw": raw,
            "width": len(program.slots),
            "constants": [[program.slot(s), value] for s, value in {ONE: 1.0, **problem.constants}.items()],
            "scale": program.function(column.equation for column in problem.scaling.columns),
            "score": program.function(recipe.scoring),
            "slopes": program.function([*recipe.backward, *recipe.terms]),
            "parameters": program.slots_of(problem.free),
            "predictions": program.slots_of(model.predictions),
            "rowLoss": program.slot(ROW_LOSS),
            "terms": program.slots_of(symbol for symbol, _ in recipe.terms),
            "worked": {
                key: [[program.slot(equation.symbol), blanks(equation)] for equation in equations]
                for key, equations in (
                    ("row", [prediction, recipe.residuals[0], Equation(ROW_LOSS, ROW_LOSS)]),
                    ("terms", recipe.terms),
                )
            },
            "quadratic": problem.is_least_squares,
            "cost": size_of(problem),
            "lowest": None if judge.exact is None or self.lesson.sandbox.sampled else judge.exact_loss,
            "limits": {name: judge.stable_rate(optimizer) for name, optimizer in OPTIMIZERS.items()},
            "window": {name: values.tolist() for name, values in window._asdict().items()},
        }
        return described | {"size": len(program.slots)}

    def _total(self, *, averaged: bool) -> dict[str, Any]:
        """How the rows add up. Slots 0 and 1 hold the total and the row count, and slot 2 the result."""
        recipe = replace(self.lesson.sandbox.problem.recipe, averaged=averaged)
        program = Program()
        program.slots_of([_TOTAL, ROWS, LOSS])
        formulas = {"loss": recipe.loss_of(_TOTAL), "gradient": recipe.gradient_of(_TOTAL)}
        return {
            name: {"apply": program.function([Equation(LOSS, expr)]), "blanks": program.blanks(expr)}
            for name, expr in formulas.items()
        }

    def _optimizer(self, optimizer: Optimizer) -> dict[str, Any]:
        program = Program()
        inputs = program.slots_of([_ANY, gradient_of(_ANY), RATE, TIME])
        rules = optimizer.rules("")
        described = {
            "label": self.lesson.catalogue(f"optimizer.{optimizer.name}.name"),
            "inputs": inputs,
            "constants": [[program.slot(symbol), value] for symbol, value in optimizer.constants.items()],
            "carried": [program.slots_of([before(symbol), symbol]) for symbol in optimizer.state],
            "apply": program.function(rules),
            "next": program.slot(rules[-1].symbol),
            "worked": [
                [self._template(symbol), program.slot(symbol), program.blanks(expr)]
                for symbol, expr in rules_of(optimizer, _ANY)
            ],
        }
        return described | {"size": len(program.slots)}
