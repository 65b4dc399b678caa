"""A model's layers in matrix notation, forwards and then backwards."""

from collections.abc import Sequence

from markupsafe import escape

from gdsheet.algebra.arrays import fused, is_array, summed
from gdsheet.algebra.expression import Equation, Kind, call
from gdsheet.page.blocks import Blocks, Heading, Line, Lines, Text
from gdsheet.page.context import Page
from gdsheet.page.layers.mathml import factor_first, with_arrays
from gdsheet.page.layers.worked import worked_item
from gdsheet.page.sections.statement import as_read, equations, loss
from gdsheet.program.measures import CONSTANT_LOSS
from gdsheet.program.network import Stage
from gdsheet.program.network.notation import sides_of
from gdsheet.program.network.pictures import takes, with_role
from gdsheet.program.network.sentences import Sentences
from gdsheet.program.network.training import LayeredRecipe
from gdsheet.program.recipe import LOSS, ROW_LOSS, ROWS
from gdsheet.report.wording import layer_name


def forwards(page: Page) -> Blocks:
    page, recipe = _in_arrays(page)
    say, network = page.say, recipe.model.network
    yield Text(say("layers.notation"))
    yield Text(say(f"layers.given.{takes(network)}", row=int(page.first_rows[page.telling_place]) + 1))
    if (words := say.optional(f"function.{network.stages[0].activation}")) and with_role(
        network, "activation"
    ):
        yield Text(words)
    told = set()
    for stage in network.stages:
        yield _heading(page, stage)
        if stage.name not in told:
            idea = escape(page.catalogue(f"layer.{stage.name}.idea"))
            yield Text(say.optional(f"layers.forward.{stage.name}") or idea)
        told.add(stage.name)
        shown = [equation for equation in stage.equations if equation.symbol.kind != Kind.SHIFT]
        yield Lines(
            [_line(page, each, remark=page.catalogue(f"array.{each.symbol.owner}")) for each in shown]
        )
        if stage.weights:
            sizes = [
                page.math(each.tensor) + f" ({' × '.join(map(str, each.tensor.shape or (1,)))})"
                for each in stage.weights
            ]
            yield Text(say("layers.learns", arrays=sizes, example=stage.weights[0].members[-1].name), "note")
        telling = [
            each for each in shown if each.symbol.owner not in ("activation", "placed", "keys", "values")
        ]
        yield Lines([worked_item(page, equation) for equation in telling], "worked")


def layered_loss(page: Page) -> Blocks:
    """From the scores to the loss."""
    problem, say = page.problem, page.say
    assert problem.in_arrays
    arrays, model = with_arrays(page), problem.in_arrays.model
    if model.next_words:
        each, known = Sentences(model), problem.known()
        surprise = -call("ln", each.chances[each.position, each.actual.item])
        yield Text(
            say(
                "layers.sentence_loss",
                loss=page.math(LOSS),
                count=int(known[ROWS]),
                value=problem.first_loss,
                guess=known.number(CONSTANT_LOSS),
            )
        )
        yield Lines([_line(arrays, model.head[-1]), arrays.line(ROW_LOSS, summed(surprise, each.position))])
        yield Lines([page.line(LOSS, as_read(problem.recipe, LOSS, ROW_LOSS), cell=page.cell(LOSS))], "key")
        return
    yield Text(
        say("model.predicts", prediction=page.math(model.predictions[0]), actual=page.math(model.targets[0]))
    )
    head = [Equation(symbol, sides_of(Equation(symbol, expr))[1]) for symbol, expr in model.head]
    yield from equations(arrays, head)
    if words := say.optional(f"function.{problem.link.name}"):
        yield Text(words)
    yield from loss(page)


def backwards(page: Page) -> Blocks:
    page, recipe = _in_arrays(page)
    say, network = page.say, recipe.model.network
    deltas = [each for each in recipe.backward if is_array(each) and each.symbol.kind == Kind.DELTA]
    deltas = fused(
        deltas,
        [delta for delta in recipe.passing_deltas if not delta.down],
    )
    yield Text(say("layers.back_idea"))
    if recipe.gain != 1:
        yield Text(say("back.gain", gain=float(recipe.gain)))
    if page.problem.batched:
        yield Text(
            say("layers.batch", size=page.problem.batch_size, loss=page.math(LOSS), rows=page.math(ROWS))
        )
    told, passed = set(), {network.output.name}
    for stage in reversed(network.stages):
        own = {symbol.name for symbol, _ in stage.equations} | {each.tensor.name for each in stage.weights}
        read = {tensor.name for tensor in stage.given.tensors}
        arriving = [each for each in deltas if each.symbol.name.rstrip("*") in own - passed]
        leaving = [each for each in deltas if each.symbol.name in read]
        passed |= read
        gradients = [each for each in recipe.gradients if each.symbol.name in own]
        yield _heading(page, stage)
        if stage is network.stages[-1]:
            scores = network.output.as_a(Kind.DELTA)
            key = "sentences" if recipe.model.next_words else "columns"
            yield Text(say(f"layers.seed.{key}", delta=page.math(scores)))
        if stage.name not in told:
            yield Text(say.optional(f"layers.backward.{stage.name}"))
        told.add(stage.name)
        yield from _worked(page, arriving, gradients)
        if leaving and gradients:
            yield Text(say("layers.passed_back"))
        yield from _worked(page, leaving, [])
    yield Text(say("back.pattern"), "statement")


def _worked(page: Page, deltas: Sequence[Equation], gradients: Sequence[Equation]) -> Blocks:
    if deltas:
        yield Lines([_line(page, equation) for equation in deltas])
    if gradients:
        yield Lines([_line(page, equation) for equation in gradients], "key")
    if telling := (*deltas[-1:], *gradients[:1]):
        yield Lines([worked_item(page, each) for each in telling], "worked")


def _in_arrays(page: Page) -> tuple[Page, LayeredRecipe]:
    assert page.problem.in_arrays
    return with_arrays(page), page.problem.in_arrays


def _heading(page: Page, stage: Stage) -> Heading:
    return Heading(layer_name(stage, page.catalogue))


def _line(page: Page, equation: Equation, remark: str = "") -> Line:
    left, right = sides_of(equation)
    return page.line(left, factor_first(right), remark=remark)
