"""What the playground's scripts are given: the data, the printed step, and how to draw it."""

from itertools import islice

from markupsafe import Markup

from gdsheet.algebra import numerals
from gdsheet.algebra.axes import PARAMETER, ROW, trail
from gdsheet.algebra.expression import ONE, Equation
from gdsheet.descent.engine import batches
from gdsheet.descent.landscape import Landscape
from gdsheet.descent.run import marks
from gdsheet.methods.optimizers import GRADIENT, NEXT, OPTIMIZERS, PARAMETERS, RATE, START, Optimizer
from gdsheet.page import plot, surface
from gdsheet.page.abbreviation import abbreviations
from gdsheet.page.blocks import Pictures
from gdsheet.page.context import SHOWN_PARAMETERS, SHOWN_ROWS, Page
from gdsheet.page.curves import CEILING, loss_curves
from gdsheet.page.fit import GRID, Fit, style_of
from gdsheet.page.notation import Notation
from gdsheet.page.printed import Printed, optimizer_rules
from gdsheet.page.script import Json, Script, as_javascript
from gdsheet.page.surface import Window
from gdsheet.page.trials import scale_of, size_of, total_of
from gdsheet.page.update import rules_of
from gdsheet.program import figures
from gdsheet.program.convergence import LOWEST_LOSS
from gdsheet.program.course import LAST_MARK
from gdsheet.program.figures import ROW_NUMBER, STEP_NUMBER
from gdsheet.program.recipe import LOSS, ROW_LOSS
from gdsheet.program.thinning import drawn_steps
from gdsheet.program.verdict import CASE, OUTCOMES, STABLE_RATE, Status

# The slots that the scripts fill or read themselves.
_SLOTS = {
    "row": ROW,
    "one": ONE,
    "rowNumber": ROW_NUMBER,
    "each": PARAMETER,
    "parameters": PARAMETERS,
    "start": START,
    "next": NEXT,
    "rate": RATE,
    "loss": LOSS,
    "gradient": GRADIENT,
    "steps": trail(STEP_NUMBER),
    "losses": trail(LOSS),
    "path": trail(PARAMETERS),
    "gradients": trail(GRADIENT),
    "lastMark": LAST_MARK,
    "case": CASE,
    "limit": STABLE_RATE,
    "lowest": LOWEST_LOSS,
}
_LAYOUT: Json = {
    "size": [plot.WIDTH, plot.HEIGHT],
    "frame": [plot.LEFT, plot.TOP, plot.INNER_WIDTH, plot.INNER_HEIGHT],
    "shapes": plot.SHAPES,
    "longestTick": plot.LONGEST_TICK,
    "longestLabel": plot.LONGEST_LABEL,
    "rings": surface.RINGS,
    "beads": surface.BEADS,
    "likeSize": surface.LIKE_SIZE,
    "ceiling": CEILING,
    "grid": GRID,
    "plainSizes": [numerals.SMALLEST, numerals.LARGEST],
    "digits": numerals.DIGITS,
    "shownRows": SHOWN_ROWS,
    "shownParameters": SHOWN_PARAMETERS,
}


class Playground:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.fit = Fit(page)
        self._script = Script()
        self.window = Window.of(page.run)
        # For a symbol of no parameter in particular, with {p} where that parameter's MathML goes.
        self._template = Notation({**page.math.names, PARAMETERS: "{p}"})

    def stills(self) -> Pictures:
        """The three views at the last step, for print and for a reader without JavaScript."""
        page, run = self.page, self.page.run
        contours = surface.surface(page, [run], self.window)
        return Pictures([self.fit.picture(run.path[-1]), loss_curves(page, [run]), contours], "views")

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

    def notes(self) -> list[str]:
        page, say = self.page, self.page.say
        target = page.problem.model.targets[0]
        notes: list[str] = []
        if target in abbreviations(page.problem):
            notes.append(say("playground.letter", letter=page.math(target), name=target.name))
        if page.problem.scaling.units:
            notes.append(say("playground.units", section=say("section.units")))
        if len(self.fit.rows) < page.trials.problem.rows:
            notes.append(say("playground.thinned", rows=len(self.fit.rows)))
        return notes

    def script(self) -> Markup:
        trials, script = self.page.trials, self._script
        problem = trials.problem
        known, marked = problem.known(), marks(problem, trials.steps)
        order = islice(batches(problem), trials.steps + 1 if problem.batched else 0)
        description: Json = {
            "defaults": self._defaults(),
            "slots": {name: script.slot(symbol) for name, symbol in _SLOTS.items()},
            "steps": trials.steps,
            "marks": marked.tolist() if problem.batched else None,
            "drawn": {
                "steps": drawn_steps(trials.steps + 1).tolist(),
                "marks": drawn_steps(len(marked)).tolist(),
            },
            "batches": [rows.tolist() for rows in order],
            "rows": problem.rows,
            "sampled": trials.sampled,
            "table": [
                [script.slot(s), known[s].tolist()]
                for s in (*problem.original.inputs, *problem.original.targets)
            ],
            "names": [parameter.name for parameter in problem.free],
            "start": problem.start_point.tolist(),
            "scales": {scale: self._scale(totals) for scale, totals in trials.variants.items()},
            "optimizers": {name: self._optimizer(optimizer) for name, optimizer in OPTIMIZERS.items()},
            "wrongSign": script.equations([Equation(GRADIENT, -GRADIENT)]),
            "suitedRates": self._suited_rates(),
            "fit": self._fit(),
            "curves": [
                {"look": each.look, "over": each.over, "x": script.slot(each.x), "y": script.slot(each.y)}
                for each in figures.loss(problem).series
            ],
            "math": self._symbols(),
            "words": self._words(),
            "verdicts": self._sentences(),
            "layout": _LAYOUT,
            "equations": script.functions,
        }
        return Markup(as_javascript(description))

    def _defaults(self) -> Json:
        page, run, trials = self.page, self.page.run, self.page.trials
        problem = trials.problem
        return {
            "rate": trials.rate,
            "optimizer": run.optimizer.name,
            "scale": scale_of(problem),
            "total": total_of(problem),
            "sign": "right",
            "x": problem.free[page.pair[0]].name,
            "y": problem.free[page.pair[-1]].name,
            "step": 0,
        }

    def _suited_rates(self) -> dict[str, float]:
        """Where optimisers are compared, choosing one also chooses the rate it was given."""
        rates = {other.optimizer.name: other.rate for other in self.page.run.contenders}
        return rates if len(rates) > 1 and not self.page.trials.sampled else {}

    def _fit(self) -> Json:
        fit = self.fit
        series = [
            {
                "look": each.look,
                "style": style_of(each),
                "shape": each.group or 0,
                "grid": self._script.slots(each.grid),
                "shown": each in fit.series,
            }
            for each in fit.figure.series
        ]
        return {"axes": [axis._asdict() for axis in fit.axes], "rows": fit.rows.tolist(), "series": series}

    def _symbols(self) -> Json:
        math, problem = self.page.math, self.page.problem
        return {
            "parameters": [math.printer(parameter) for parameter in problem.free],
            "gradient": self._template(GRADIENT),
            "term": '<math class="gradient"><msub><mi>g</mi>{p}</msub></math>',
            "loss": math(LOSS),
            "rowLoss": math(ROW_LOSS),
            "prediction": math(problem.model.predictions[0]),
            "residual": math(problem.recipe.residuals[0].symbol),
        }

    def _words(self) -> dict[str, str]:
        catalogue = self.page.catalogue
        live = {
            key.removeprefix("page.live."): key for key in catalogue.entries if key.startswith("page.live.")
        }
        keys = live | {"step": "word.step", "loss": "word.loss"}
        return {name: catalogue.entries[key] for name, key in keys.items()}

    def _sentences(self) -> Json:
        """Each case that the switches can lead to, and whether it is bad news."""
        landscapes = [each for totals in self.page.trials.variants.values() for each in totals.values()]
        keys = {
            key
            for each in landscapes
            for optimizer in OPTIMIZERS.values()
            for key in each.verdict(optimizer)[0].keys
        }
        return {
            key: [self.page.catalogue.pieces(f"verdict.{key}"), outcome.status == Status.DIVERGED]
            for key, outcome in OUTCOMES.items()
            if key in keys
        }

    def _scale(self, totals: dict[str, Landscape]) -> Json:
        landscape = next(iter(totals.values()))
        problem, window = landscape.problem, self.window
        if landscape is not self.page.trials.landscape:
            window = Window.around_optimum(landscape, problem.start_point[None])
        return {
            "totals": {
                total: Printed(self._script, each).parts(self.fit.figure.series)
                for total, each in totals.items()
            },
            "quadratic": problem.is_least_squares,
            "cost": size_of(problem),
            "window": {name: values.tolist() for name, values in window._asdict().items()},
        }

    def _optimizer(self, optimizer: Optimizer) -> Json:
        script = self._script
        return {
            "label": self.page.catalogue(f"optimizer.{optimizer.name}.name"),
            **optimizer_rules(script, optimizer),
            "worked": [
                [self._template(symbol), script.slot(symbol), script.blanks(expr)]
                for symbol, expr in rules_of(optimizer, PARAMETERS)
            ],
        }
