"""What the line, the plane and the curve have in common, and the sign that is so often misprinted."""

from gdsheet.algebra.axes import total
from gdsheet.algebra.expression import Expr, Sym, substitute
from gdsheet.algebra.parser import parse_model
from gdsheet.algebra.simplify import neg
from gdsheet.algebra.to_mathml import identifier, subscripted
from gdsheet.methods.losses import LOSSES, Loss
from gdsheet.methods.optimizers import OPTIMIZERS, RATE
from gdsheet.page.blocks import Blocks, HtmlTable, Line, Lines, Text
from gdsheet.page.context import Page, gradient_of
from gdsheet.page.notation import Notation
from gdsheet.page.sections.statement import as_read
from gdsheet.page.sections.update import rules_of
from gdsheet.program.model import Model
from gdsheet.program.recipe import Recipe, build_recipe

_COLUMNS = ("x", "y", "z")
_MODELS = {"line": "y = a*x + b", "plane": "z = a*x + b*y + c", "curve": "z = a*x^2 + b*y + c"}
_NUMBERED = {"line": "y = w0 + w1*x", "plane": "z = w0 + w1*x + w2*y", "curve": "z = w0 + w1*x^2 + w2*y"}


def _example(source: str, loss: Loss) -> tuple[Model, Recipe, dict[Sym, Expr]]:
    """A model, its recipe, and each parameter's term in the form (prediction − actual) × input."""
    model = Model.of(parse_model(source, _COLUMNS))
    recipe = build_recipe(model, loss, model.parameters)
    terms = [substitute(expr, dict(recipe.residuals)) for _, expr in recipe.terms]
    return model, recipe, dict(zip(model.parameters, terms, strict=True))


def _side_by_side(page: Page, sources: dict[str, str], loss: Loss) -> HtmlTable:
    math = Notation({})
    columns = []
    for source in sources.values():
        model, recipe, terms = _example(source, loss)
        sides = [
            *model.equations,
            *((gradient_of(p), as_read(recipe, gradient_of(p), terms[p])) for p in terms),
        ]
        columns.append([math.displayed(left) + math.displayed(right, "=") for left, right in sides])
    body = [[column[row] if row < len(column) else "" for column in columns] for row in range(4)]
    return HtmlTable([page.say(f"pattern.{name}") for name in sources], body, style="gallery")


def pattern(page: Page) -> Blocks:
    say, problem = page.say, page.problem
    if problem.is_network:  # its derivation has just ended on the same pattern
        return
    loss = problem.loss if problem.has_squared_loss else LOSSES["half-mse"]
    yield Text(say("pattern.idea", loss=page.catalogue(f"loss.{loss.name}.name")))
    yield _side_by_side(page, _MODELS, loss)
    yield Text(say("pattern.proportional"))
    yield Text(say("pattern.rule"), "statement")
    yield Text(say("pattern.numbered"))
    yield _side_by_side(page, _NUMBERED, loss)

    model, recipe, terms = _example("y = w*x", loss)
    ((weight, term),) = terms.items()
    numbered = {symbol: subscripted(identifier(symbol.name), "<mi>j</mi>") for symbol in model.used}
    math = Notation({**numbered, RATE: page.math.names[RATE]})
    ((_, rule),) = rules_of(OPTIMIZERS["gd"], weight)
    moved = substitute(rule, {gradient_of(weight): as_read(recipe, gradient_of(weight), term)})
    yield Text(say("pattern.neuron", weight=math(weight), input=math(model.inputs[0]), rate=math(RATE)))
    yield Lines([Line(math.displayed(weight), math.displayed(moved, "←"))], "key example")
    yield Text(say("pattern.network"))


def sign_trap(page: Page) -> Blocks:
    say, math, trials = page.say, Notation({}), page.trials
    model, recipe, terms = _example(_MODELS["line"], LOSSES["mse"])
    (parameter, term), _ = terms.items()
    reverse = (model.targets[0] - model.predictions[0]) * model.inputs[0]

    def negated(body: Expr) -> Expr:
        return neg(recipe.factor) * total(body)

    def line(sign: str, expr: Expr, remark: str) -> Line:
        return Line(math.displayed(gradient_of(parameter)), math.displayed(expr, sign), say(f"sign.{remark}"))

    yield Text(say("sign.idea"))
    lines = [
        line("=", as_read(recipe, gradient_of(parameter), term), "ours"),
        line("=", negated(reverse), "theirs"),
        line("≠", negated(term), "mixed"),
    ]
    yield Lines(lines, "example")
    yield Text(say("sign.check"))
    # Turning the gradient round is the same as turning the rate round.
    right, wrong = (trials.trial(sign * trials.rate, steps=1).final_loss for sign in (1, -1))
    if not trials.sampled and right < trials.problem.first_loss < wrong:
        yield Text(say("sign.numbers", start=trials.problem.first_loss, right=right, wrong=wrong))
