"""The gradient by the chain rule, read off the recipe's own equations."""

from gdsheet.algebra.axes import total, with_total
from gdsheet.algebra.derivative import derivative
from gdsheet.algebra.expression import Expr, Kind, Op, Sym, call, operands, substitute, symbols, wrap
from gdsheet.algebra.polynomial import expand
from gdsheet.algebra.simplify import add, mul
from gdsheet.algebra.to_mathml import partial
from gdsheet.page.blocks import Block, Blocks, Fold, Heading, Line, Lines, Text
from gdsheet.page.context import SHOWN_EQUATIONS, SHOWN_PARAMETERS, Page, gradient_of
from gdsheet.page.sections.statement import as_read, factor_first, functions_in, spelt_out, term_of
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import PENALTY, ROW_LOSS

LONG_WAY_TERMS = 4


def derivation(page: Page) -> Blocks:
    problem = page.problem
    # A loss such as Huber's gives the prediction a δ, but that alone is no network.
    inner = [delta for delta, _ in problem.recipe.backward if not problem.design]
    direct = not inner and len(problem.model.predictions) == 1 and problem.model.inlined
    yield Text(page.say("chain.idea" if direct else "chain.backwards", row_loss=page.math(ROW_LOSS)))
    yield Heading(page.say("chain.first_link"))
    yield from _first_link(page)
    yield from map(Text, functions_in(page, "derivation"))
    yield from _direct(page) if direct else _backpropagation(page)
    yield from _shrinking(page)


def _shrinking(page: Page) -> Blocks:
    recipe = page.problem.recipe
    for weight in [parameter for parameter in recipe.penalised if parameter in page.problem.free][:1]:
        yield Heading(page.say("penalty.slope_title"))
        yield Text(page.say("penalty.slope", name=page.math(weight)))
        yield Lines([page.line(partial(PENALTY, weight), recipe.penalty_slope(weight))])
        yield Text(page.say("penalty.decay"))


def _output_slope(problem: Problem, index: int) -> Expr:
    residual = problem.recipe.residuals[index].symbol
    return residual if problem.loss.link else derivative(problem.recipe.row_loss.expr, residual)


def _first_link(page: Page) -> Blocks:
    say, line, problem = page.say, page.line, page.problem
    model, link = problem.model, problem.loss.link
    output, prediction, actual = (
        problem.link.outputs(problem.model)[0],
        model.predictions[0],
        model.targets[0],
    )
    residual, difference = problem.recipe.residuals[0]
    left, cell = partial(ROW_LOSS, output), page.cell(residual)
    yield Text(say(f"chain.link.{problem.link.name}", output=page.math(output)))
    if link == "sigmoid":
        outer = derivative(problem.recipe.written_loss, prediction)
        inner = derivative(model.definitions[prediction], output, named=prediction)
        lines = [
            line(partial(ROW_LOSS, prediction), outer),
            line(partial(prediction, output), inner),
            line(left, partial(ROW_LOSS, prediction) * partial(prediction, output)),
            line(None, Op("mul", (outer, inner))),
            line(None, -(actual * (1 - prediction)) + (1 - actual) * prediction),
            line(None, difference, residual, cell=cell),
        ]
    elif link == "softmax":
        total = add(*(call("exp", score) for score in model.scores))
        chosen = add(*(y * score for y, score in zip(model.targets, model.scores, strict=True)))
        unfolded = call("ln", total) - chosen
        lines = [
            line(prediction, call("exp", output) / total),
            line(ROW_LOSS, unfolded),
            line(left, derivative(unfolded, output)),
            line(None, difference, residual, cell=cell),
        ]
    else:
        slope = _output_slope(problem, 0)
        lines = [
            line(left, partial(ROW_LOSS, residual) * partial(residual, output)),
            line(None, slope * wrap(1), spelt_out(problem, slope), cell=cell if slope == residual else ""),
        ]
    yield Lines(lines)
    if len(model.predictions) > 1:
        yield Text(say("chain.every_output"))


def _direct(page: Page) -> Blocks:
    say, line, problem = page.say, page.line, page.problem
    assert problem.model.inlined
    recipe, output = problem.recipe, problem.link.outputs(problem.model)[0]
    formula = problem.model.inlined[output]
    shown = problem.free[:SHOWN_EQUATIONS]
    inputs = {parameter: derivative(formula, parameter) for parameter in shown}
    for delta, slope in recipe.backward:
        yield Text(say("chain.pull"))
        yield Lines([line(delta, slope, cell=page.cell(delta))])
    yield Heading(say("chain.second_link"))
    yield Text(say("chain.inputs" if problem.design else "chain.slopes", output=page.math(output)))
    slopes = [line(partial(output, parameter), inputs[parameter]) for parameter in shown[:SHOWN_PARAMETERS]]
    yield Lines([line(output, formula, cell=page.cell(output)), *slopes])

    def chain(parameter: Sym) -> Line:
        links = partial(ROW_LOSS, output) * partial(output, parameter)
        result = as_read(recipe, gradient_of(parameter), spelt_out(problem, term_of(problem, parameter)))
        gradient, summed = gradient_of(parameter), with_total(recipe.fit, total(links))
        if parameter in recipe.penalised:
            summed += partial(PENALTY, parameter)
        return line(gradient, factor_first(summed), result, cell=page.cell(gradient))

    yield Heading(say("chain.together"))
    yield Text(say("chain.add_up"))
    yield Lines([chain(parameter) for parameter in shown[:SHOWN_PARAMETERS]], "key")
    if others := shown[SHOWN_PARAMETERS:]:
        rest = Lines([chain(parameter) for parameter in others])
        yield Fold(say("chain.others"), [rest, *_remainder(page, len(problem.free) - len(shown))])
    if remark := say.optional(f"chain.remark.{problem.loss.name}"):
        yield Text(remark)
    if problem.design:
        yield Text(say("chain.why_input"))
        if intercept := problem.design.intercept:
            yield Text(say("chain.intercept", name=page.math(intercept)))
    if problem.is_least_squares and not recipe.penalised and len(operands(formula, "add")) <= LONG_WAY_TERMS:
        yield from _long_way(page, formula)


def _long_way(page: Page, formula: Expr) -> Blocks:
    say, line, problem = page.say, page.line, page.problem
    recipe = problem.recipe

    def written_out(expr: Expr) -> Expr:
        return substitute(spelt_out(problem, expr), {problem.model.predictions[0]: formula})

    if len(operands(expand(formula), "add")) > LONG_WAY_TERMS:
        return
    square = written_out(recipe.row_loss.expr)
    expanded = expand(square)
    blocks: list[Block] = [
        Text(say("long_way.expand")),
        Lines([line(ROW_LOSS, square), line(None, expanded)], "long"),
        Text(say("long_way.differentiate")),
    ]
    assert problem.design
    for parameter in problem.free:
        factors = (_output_slope(problem, 0), problem.design.forms[0].inputs[parameter])
        lines = [
            line(partial(ROW_LOSS, parameter), expand(derivative(expanded, parameter))),
            line(None, written_out(mul(*factors)), spelt_out(problem, mul(*factors))),
        ]
        blocks.append(Lines(lines, "long"))
    yield Fold(say("long_way.title"), [*blocks, Text(say("long_way.same"))])


def _backpropagation(page: Page) -> Blocks:
    say, line, problem = page.say, page.line, page.problem
    model, recipe = problem.model, problem.recipe
    yield Heading(say("back.title"))
    yield Text(say("back.idea"))
    if recipe.gain != 1:
        yield Text(say("back.gain", gain=float(recipe.gain)))
    activations = {
        expr.name: line(partial(symbol, expr.args[0]), derivative(expr, net, named=symbol))
        for symbol, expr in reversed(model.equations)
        if isinstance(expr, Op) and expr.args == (net := Sym(Kind.NET, symbol.name),)
        if Sym(Kind.DELTA, symbol.name) in dict(recipe.backward)
    }
    if activations:
        yield Text(say("back.activation"))
        yield Lines(list(activations.values()))
        yield from (Text(words) for name in activations if (words := say.optional(f"back.function.{name}")))

    layer_of = {symbol.name: layer for symbol, (layer, _) in model.depth.items()}
    used_in = {
        used: model.depth[symbol][0] for symbol, expr in reversed(model.equations) for used in symbols(expr)
    }
    for layer in range(model.layer_count, 0, -1):
        deltas = [equation for equation in recipe.backward if layer_of[equation.symbol.name] == layer]
        parameters = [parameter for parameter in problem.free if used_in[parameter] == layer]
        if not deltas and not parameters:
            continue
        yield Heading(say("back.layer", layer=layer, count=model.layer_count))
        if deltas:
            yield Text(say("back.deltas"))
            yield from _first_few(page, [line(s, expr, cell=page.cell(s)) for s, expr in deltas])
        if parameters:
            yield Text(say("back.gradients" if deltas else "back.output_gradients"))
            lines = [
                line(
                    gradient_of(p),
                    as_read(recipe, gradient_of(p), term_of(problem, p)),
                    cell=page.cell(gradient_of(p)),
                )
                for p in parameters
            ]
            yield from _first_few(page, lines, "key")
    yield Text(say("back.pattern"))


def _first_few(page: Page, lines: list[Line], style: str = "") -> Blocks:
    count = len(lines) if len(lines) <= SHOWN_PARAMETERS + 2 else SHOWN_PARAMETERS
    yield Lines(lines[:count], style)
    if rest := lines[count:SHOWN_EQUATIONS]:
        yield Fold(
            page.say("chain.others"),
            [Lines(rest, "many" * bool(style)), *_remainder(page, len(lines) - SHOWN_EQUATIONS)],
        )


def _remainder(page: Page, count: int) -> list[Block]:
    return [Text(page.say("more_like_these", count=count), "note")] if count > 0 else []
