"""Numbers and equations as text, shared by the summary, the workbook and the page."""

import math
from collections.abc import Mapping
from textwrap import shorten

from gdsheet.algebra.arrays import is_array
from gdsheet.algebra.expression import Equation, Expr, Kind, Op, Sym, operands, substitute, symbols, wrap
from gdsheet.algebra.numerals import typed
from gdsheet.algebra.simplify import tidy
from gdsheet.algebra.to_text import text
from gdsheet.descent.posing.reading import DEFAULT_ACTIVATION
from gdsheet.descent.run import Run
from gdsheet.locales import Catalogue, first_few
from gdsheet.program.measures import Measure
from gdsheet.program.network import Stage
from gdsheet.program.network.model import LayeredModel
from gdsheet.program.network.notation import equation_in_text
from gdsheet.program.network.pictures import takes
from gdsheet.program.problem import Problem

# With more parameters than this, a fitted equation is too long to read as one line.
READABLE_PARAMETERS = 12


def equation_text(equation: Equation) -> str:
    """With the target's own name on the left, as it is typed."""
    symbol, expr = equation
    if is_array(equation):
        return equation_in_text(equation)
    left = Sym(Kind.DATA, symbol.name) if symbol.kind == Kind.PREDICTION else symbol
    # A column may be called b, like the intercept.
    used = symbols(expr)
    marked = {Sym(Kind.DATA, s.name): f"[{s.name}]" for s in used if s.kind == Kind.PARAMETER}
    return f"{text(left, marked)} = {text(expr, marked)}"


def model_lines(problem: Problem, say: Catalogue) -> list[str]:
    """The model's equations, or for a large generated one, its shape."""
    settings, model = problem.settings, problem.original
    if not problem.typed:
        return [f"E = {text(problem.recipe.objective)}"]
    if isinstance(model, LayeredModel):
        return [_layers_line(problem, model, say)]
    if (
        settings.model
        or len(problem.typed) == 1
        or (len(problem.typed) <= 4 and problem.loss.link != "softmax")
    ):
        return [equation_text(equation) for equation in problem.typed]
    sizes = [
        len(operands(model.equations[0].expr, "add")) - 1,
        *(settings.hidden or ()),
        len(model.predictions),
    ]
    functions = [settings.activation or DEFAULT_ACTIVATION] * bool(settings.hidden)
    return [
        say(
            "summary.network" if settings.hidden else "summary.softmax",
            shape="-".join(map(str, sizes)),
            functions=functions + [problem.loss.link] * bool(problem.loss.link),
            inputs=[symbol.name for symbol in model.inputs],
            target=problem.dataset.columns[-1],
        )
    ]


def _layers_line(problem: Problem, model: LayeredModel, say: Catalogue) -> str:
    dataset, network = problem.dataset, model.network
    return say(
        f"layers.model.{takes(network)}",
        layers=" → ".join(map(str, network.layers)),
        target=dataset.targets[0],
        inputs=first_few(dataset.inputs, READABLE_PARAMETERS),
        size=str(problem.settings.image),
        words=len(dataset.levels.get(dataset.targets[0], ())),
    )


def over_rows(expr: Expr, bodies: Mapping[Sym, Expr]) -> Expr:
    """A loss or a gradient as it is read: its factor first, and what each row adds written under the Σ."""
    match expr := substitute(expr, bodies):
        case Op("div", (Op("sum", _) as summed, count)):
            return 1 / count * summed
    return expr


def with_numbers(expr: Expr, parameters: Mapping[str, float], digits: int = 6) -> Expr:
    """An expression with rounded values in place of its parameters."""
    values = {
        Sym(Kind.PARAMETER, name): wrap(float(typed(value, digits))) for name, value in parameters.items()
    }
    return tidy(substitute(expr, values))


def fitted_text(problem: Problem, parameters: Mapping[str, float]) -> str:
    finite = all(map(math.isfinite, parameters.values()))
    if finite and len(problem.typed) == 1 and len(parameters) <= READABLE_PARAMETERS:
        symbol, expr = problem.typed[0]
        return equation_text(Equation(symbol, with_numbers(expr, parameters)))
    shown = [f"{name} = {typed(value)}" for name, value in parameters.items()]
    return ", ".join(first_few(shown, READABLE_PARAMETERS))


def units_text(problem: Problem) -> list[str]:
    listed = [f"{parameter.name} × {unit:g}" for parameter, unit in problem.scaling.units.items()]
    return first_few(listed, 6)


def title_of(problem: Problem, say: Catalogue) -> str:
    source = problem.dataset.source or shorten(text(problem.recipe.objective), 60, placeholder=" …")
    return problem.settings.title or say("summary.title", source=source)


def baseline_key(problem: Problem) -> str:
    """Of the words for a model that ignores its inputs."""
    if problem.dataset.sentence_length:
        return "measure.commonest_word"
    return "measure.commonest" if problem.classes else "measure.mean"


def measure_meaning(measure: Measure, problem: Problem, say: Catalogue) -> str:
    if problem.dataset.sentence_length:
        return say("measure.right_words")
    positive = problem.classes[-1] if problem.classes else ""
    return say(f"measure.{measure.name}.meaning", target=problem.dataset.targets, positive=positive)


def measure_text(measure: Measure, value: float) -> str:
    if not math.isfinite(value):
        return "—"
    return f"{value:.1%}" if measure.is_share else typed(value, 4)


def constant_name(symbol: Sym, run: Run, say: Catalogue) -> str:
    users = [each.optimizer.name for each in (run, *run.contenders) if symbol in each.optimizer.constants]
    if not users:
        return say(f"constant.{symbol.owner}.name", letter=symbol.name)
    names = [say(f"optimizer.{user}.name") for user in dict.fromkeys(users)]
    return say("start.constant", letter=symbol.name, optimizers=names)


def constant_meaning(symbol: Sym, problem: Problem, say: Catalogue) -> str:
    key, positive = f"constant.{symbol.owner}.meaning", problem.classes[-1] if problem.classes else ""
    return say(key, positive=positive) if key in say.entries else ""


def penalty_units(problem: Problem, say: Catalogue) -> str:
    if problem.settings.is_layered:
        return say("layers.penalty_units")
    return say("summary.penalty_scaled" if problem.scaling.conversions else "summary.penalty_raw")


def contender_name(run: Run, say: Catalogue) -> str:
    return f"{say(f'optimizer.{run.optimizer.name}.name')}, {run.problem.settings.rate_symbol} = {run.rate:g}"


def layer_name(stage: Stage, say: Catalogue) -> str:
    return say("bands.layer", number=stage.number, name=say(f"layer.{stage.name}.name"))
