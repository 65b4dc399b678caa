"""The lower half of Start: how a step works, a prediction box, things to try, and the way around."""

from collections.abc import Iterable, Sequence

from gdsheet.algebra.axes import member
from gdsheet.algebra.expression import UNIT, ZERO, Expr, Kind, Op, Sym, call, walk
from gdsheet.algebra.simplify import add
from gdsheet.algebra.to_text import text
from gdsheet.locales import first_few
from gdsheet.methods.optimizers import GRADIENT
from gdsheet.program.measures import PREDICTED_CLASS
from gdsheet.program.network.model import LayeredModel
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import ROW_LOSS
from gdsheet.report.wording import layer_name, model_lines, over_rows, penalty_units, units_text
from gdsheet.workbook import formulas as f
from gdsheet.workbook.arrays.passes import through_layers
from gdsheet.workbook.cells import Cell, Scope
from gdsheet.workbook.sheets.figures import Points
from gdsheet.workbook.sheets.panel import Panel
from gdsheet.workbook.sheets.readings import Readings
from gdsheet.workbook.styles import INDEX, INPUT, LABEL, NOTE, PLAIN, PROSE, Role

_MOST_GRADIENTS, _LONGEST_GRADIENT = 4, 120
_EXPLAINED_FUNCTIONS = ("tanh", "relu", "sigmoid", "softmax")


def mathematics(panel: Panel) -> None:
    say, problem, words = panel.say, panel.setup.problem, panel.setup.words
    recipe, scaling = problem.recipe, problem.scaling
    panel.section("how")
    _put_model(panel)
    if problem.batched:
        batches = say("start.batch_words", size=problem.batch_size, steps=problem.steps_per_epoch)
        panel.sentence(say("start.batch"), batches)
    if scaling.columns:
        centred = all(column.centred for column in scaling.columns)
        panel.sentence(say("start.scaling"), say("start.scaling_words" if centred else "start.scaling_only"))
    if scaling.units:
        panel.sentence(say("start.units"), say("summary.units", units=units_text(problem)))
    panel.sentence(say("start.residual"), say("start.residual_words"))
    row_loss = Sym(Kind.VALUE, f"({say('start.surprise')})") if problem.loss.link else recipe.row_loss.expr
    loss = f"E = {words.spell(over_rows(recipe.fit, {ROW_LOSS: row_loss}))}"
    loss += f" + {say('descent.penalty')}" if recipe.penalised else ""
    lines = [f"{loss}   ({say(f'loss.{problem.loss.name}.name')})"]
    if (key := f"loss.{problem.loss.name}.meaning") in say.entries:
        lines.append(say(key))
    panel.sentence(say("start.loss"), "\n".join(lines))
    if recipe.penalised:
        panel.sentence(say("quantity.penalty"), say("start.penalty_words", units=penalty_units(problem, say)))
    gradients = [member(GRADIENT, parameter) for parameter in problem.free[: _MOST_GRADIENTS + 1]]
    lines = [
        f"{text(g)} = {words.spell(over_rows(recipe.totals[g], dict(recipe.terms)))}"
        for g in gradients
        if recipe.terms
    ]
    if not lines or len(lines) > _MOST_GRADIENTS or max(map(len, lines)) > _LONGEST_GRADIENT:
        lines = _gradient_in_words(panel)
    if problem.design and recipe.backward:
        lines[:0] = [f"{words.spell(delta)} = {words.spell(expr)}" for delta, expr in recipe.backward]
    panel.sentence(say("start.gradient"), "\n".join(lines))
    update(panel)


def _put_model(panel: Panel) -> None:
    """With what its layers and its unfamiliar functions do."""
    say, problem = panel.say, panel.setup.problem
    panel.sentence(say("start.model"), "\n".join(model_lines(problem, say)), PROSE.but(bold=True))
    if isinstance(problem.model, LayeredModel):
        for stage in problem.model.network.stages:
            panel.sentence(layer_name(stage, say), say(f"layer.{stage.name}.idea"))
    _put_functions(panel, _functions_of_model(problem))


def _functions_in(written: Iterable[Expr]) -> set[str]:
    return {node.name for expr in written for node in walk(expr) if isinstance(node, Op)}


def _functions_of_model(problem: Problem) -> set[str]:
    return _functions_in(expr for _, expr in problem.typed) | {problem.loss.link or ""}


def _put_functions(panel: Panel, used: set[str]) -> None:
    for name in _EXPLAINED_FUNCTIONS:
        if name in used:
            panel.sentence(name, panel.say(f"function.{name}"))


def _gradient_in_words(panel: Panel) -> list[str]:
    """For more parameters than can be listed."""
    say, problem, recipe = panel.say, panel.setup.problem, panel.setup.recipe
    pull = "δ" if problem.is_network or recipe.backward else say("column.residual")
    factor = "" if recipe.factor == UNIT else f"{panel.setup.words.spell(recipe.factor)} × "
    return [
        f"{say('column.gradient')} = {factor}Σ {pull} × {say('start.input')}",
        say("start.gradient_network" if problem.is_network else "start.gradient_many"),
        *([say("start.gradient_penalty")] if recipe.penalised else []),
    ]


def update(panel: Panel) -> None:
    say, setup = panel.say, panel.setup
    optimizer = setup.run.optimizer
    lines = setup.words.update_lines(optimizer)
    if not optimizer.state:  # what earlier steps left can carry this one uphill
        lines.append(say("start.update_words" if len(setup.problem.free) > 1 else "start.update_alone"))
    panel.sentence(say("start.update"), "\n".join(lines))
    _put_functions(panel, _functions_in([optimizer.schedule or ZERO]) - _functions_of_model(setup.problem))


def prediction(panel: Panel, readings: Readings, final: Scope) -> None:
    say, problem, dataset = panel.say, panel.setup.problem, panel.setup.problem.dataset
    panel.section("predict")
    typed: dict[str, Cell] = {}
    inputs: Scope = {}
    complaints: list[tuple[Expr, str]] = []
    for name in dataset.inputs:
        if name in dataset.numbers:
            typed[name] = cell = panel.cell(name, dataset.numbers[name][0], INPUT)
            panel.stack.sheet.accept([cell], say("input.number"))
            complaints.append((f.formula("ISNUMBER({})", cell, value=1.0), say("play.no_number", name=name)))
            continue
        typed[name], labels = panel.cell(name, dataset.labels[name][0], INPUT), dataset.levels[name]
        is_known = (
            readings.coding.number(name, typed[name])
            if name in dataset.numbered
            else add(*(f.is_label(typed[name], label) for label in labels))
        )
        complaints.append((is_known, say("play.unknown_label", name=name, labels=first_few(labels, 6))))
    for name, entry in typed.items():
        panel.setup.book.define(f"input_{name}", entry)
    for symbol in problem.original.inputs:
        if code := dataset.codes.get(symbol):
            inputs[symbol] = call("max", readings.coding.number(code.column, typed[code.column]), 1)
        elif symbol.name in typed:
            inputs[symbol] = typed[symbol.name]
        else:
            column, label = dataset.indicators[symbol]
            inputs[symbol] = f.is_label(typed[column], label)
    listing = panel.setup.table("complaints", len(complaints) or 1)
    messages = listing.column(say("workings.first_fault")).put_each(
        [f.either(test, "", text) for test, text in complaints] or [""], LABEL
    )
    faulty = listing.add(say("workings.is_faulty"), f.formula('IF({}="",0,1)', messages, value=0.0), INDEX)
    predictions(panel, final, inputs, f.or_else(f.index(messages.whole, f.match(1, faulty.whole)), ""))


def predictions(
    panel: Panel, final: Scope, inputs: Scope, complaint: Expr, more: Sequence[Sym] = ()
) -> Scope:
    """A line for each prediction, or else the complaint if there is one. The result has the `more` arrays."""
    setup, say, problem = panel.setup, panel.say, panel.setup.problem
    outputs = problem.model.predictions
    worked = through_layers(setup, "prediction", (1,), {**setup.scope, **final, **inputs}, [*outputs, *more])
    points = Points(setup, setup.table("prediction", 1), inputs | worked)
    message = points.listing.add(say("workings.first_fault"), complaint, LABEL).at(0)
    usable = f.formula('{}=""', message, value=1.0)

    style = Role.FORWARD.strong.but(tidy=False, format="0.0%") if problem.classes else Role.FORWARD.strong

    def worked_out(symbol: Sym) -> Expr:
        return points.column(symbol, "last", final).at(0)

    for symbol, label in zip(
        outputs, problem.classes[-len(outputs) :] or [p.name for p in outputs], strict=True
    ):
        key = "start.probability" if problem.classes else "start.predicted"
        _, line = panel.labelled(say(key, name=label))
        cell = line.put(f.either(usable, worked_out(symbol), "—"), style)
        setup.book.define(f"{'probability' if problem.classes else 'predicted'}_{label}", cell)
    if problem.classes:
        likeliest = f.either(usable, f.choose(worked_out(PREDICTED_CLASS), *problem.classes), "—")
        _, line = panel.labelled(say("start.class"))
        setup.book.define("predicted_class", line.put(likeliest, Role.FORWARD.strong.but(tidy=False)))
    setup.book.define("prediction_message", line.paragraph(message, NOTE.but(wrap=False)))
    return worked


def things_to_try(panel: Panel, third: str) -> None:
    """The lesson's own, or else two that suit any descent and the `third`."""
    panel.section("try")
    own = [thing.text for thing in panel.setup.problem.settings.things_to_try]
    for number, words in enumerate(
        own or [panel.say(f"start.{key}") for key in ("try_small", "try_large", third)], 1
    ):
        panel.paragraph(f"{number}. {words}")


def colours(panel: Panel) -> None:
    say = panel.say
    panel.section("colours")
    styles = {"input": INPUT, **{role.name.lower(): role.strong.but(bold=False, tidy=False) for role in Role}}
    for key, style in styles.items():
        _, line = panel.labelled(say(f"legend.{key}.name"), style.but(align="left"))
        panel.aside(line, say(f"legend.{key}.meaning"))


def sheets(panel: Panel) -> None:
    say, sheet = panel.say, panel.stack.sheet
    panel.section("sheets")
    for key, tab in panel.setup.tabs.items():
        if tab is not sheet:
            label, line = panel.labelled(tab.name, PLAIN.but(colour=Role.PARAMETER.dark, bold=True))
            sheet.link(label, tab)
            is_rival = key == "exact" and panel.setup.run.landscape.rival
            line.paragraph(say("exact.rival.holds" if is_rival else f"tab.{key}.holds"), NOTE)
    if credit := panel.setup.problem.settings.credit:
        panel.paragraph(credit, NOTE)
