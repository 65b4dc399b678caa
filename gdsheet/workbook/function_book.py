"""The workbook of a function with no table: Start, a line per step, and for several variables a map."""

from functools import partial

from gdsheet.algebra.axes import member
from gdsheet.algebra.expression import ZERO, Expr, Sym, substitute
from gdsheet.algebra.to_text import text
from gdsheet.descent.run import Run
from gdsheet.methods.optimizers import GRADIENT, RATE, UPDATE
from gdsheet.program.convergence import EXACT, LOWEST_LOSS, STEEPEST
from gdsheet.program.course import FIRST_LOSS
from gdsheet.program.recipe import LOSS
from gdsheet.report.addresses import Addresses
from gdsheet.workbook import formulas as f
from gdsheet.workbook.cells import Cell, Scope
from gdsheet.workbook.product import Workbook, address_in
from gdsheet.workbook.review import Review
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets import compare, descent, guide, surface, verdict
from gdsheet.workbook.sheets.answer import Answer
from gdsheet.workbook.sheets.descent import Track
from gdsheet.workbook.sheets.figures import Charts
from gdsheet.workbook.sheets.gradient_check import Check
from gdsheet.workbook.sheets.panel import Panel
from gdsheet.workbook.sheets.start import Findings, Start
from gdsheet.workbook.styles import PROSE, Role
from gdsheet.workbook.sums import Point, Totals
from gdsheet.workbook.xlsx.package import Package

_SPELT_OUT = 6  # variables


class _NoRows:
    can_overflow = False

    def losses(self, point: Point) -> Expr:
        return ZERO

    def terms(self, point: Point) -> Totals:
        yield from (([parameter], ZERO) for parameter in point)


def build(run: Run) -> Workbook:
    optional = {"surface": len(run.problem.free) > 1, "compare": run.contenders}
    setup = Setup(
        run, [tab for tab in ("start", "hops", "surface", "compare", "workings") if optional.get(tab, True)]
    )
    say, function = setup.say, run.problem.recipe.objective
    main = _track(setup, run, setup.rate)
    final = descent.last_step(setup, main.steps)
    review = Review(setup, {**setup.scope, **final, **_landmarks(setup)}, {}, {}, main.trails)
    setup.workings.caption(say("workings.heights"))
    review.put_number(FIRST_LOSS, setup.workings, say("measure.first_loss"))
    review.put_number(LOSS, setup.workings, say("measure.loss"))
    sentence = verdict.write(setup, review)
    shown = descent.at_step(setup, "shown", main.steps, setup.shown_step)
    check = _check(setup, main, shown)

    charts = Charts(setup, None, shown, final, main)
    pictures = [charts.of_function(), charts.loss(review.scope)]
    if "surface" in setup.tabs:
        surface.write(
            setup, main.steps, final, lambda point: substitute(function, {**review.scope, **point}), []
        )
    if run.contenders:
        pictures.insert(0, compare.write(setup, partial(_track, setup), charts))

    start = Start(
        setup, Findings(review, sentence, _answer(setup, review.scope), None, check.passed, pictures)
    )
    start.opening("start.what_function")
    start.happened()
    start.controls.put(review.scope, "start.shown_function")
    start.panel.space()
    start.parameters()
    _put_shown_step(start.panel, main, shown, check)
    guide.things_to_try(start.panel, "try_start")
    _put_rules(start.panel)
    guide.sheets(start.panel)
    start.panel.stack.print_to_here()
    start.finish()
    names = {key: sheet.name for key, sheet in setup.tabs.items()}
    return Workbook(Package(setup.book), Addresses(partial(address_in, setup, main), names))


def _track(setup: Setup, run: Run, rate: Expr, number: int = 0) -> Track:
    sheet, scope = setup.tab("hops", number), {**setup.scope, RATE: rate}
    lines = descent.write(setup, sheet, run, scope, {}, _NoRows(), "hops")
    return Track({}, lines, lines)


def _landmarks(setup: Setup) -> Scope:
    """No cell changes the function, so its lowest point and its curvature are stored."""
    labels = {member(EXACT, p): p.name for p in setup.problem.free}
    labels |= {symbol: setup.words.heading(symbol) for symbol in (LOWEST_LOSS, STEEPEST)}
    given = setup.run.landscape.given
    if given:
        setup.workings.caption(setup.say("workings.landmarks"))
    return {symbol: setup.workings.field(labels[symbol], value) for symbol, value in given.items()}


def _answer(setup: Setup, scope: Scope) -> Answer | None:
    if LOWEST_LOSS not in scope:
        return None
    lowest: Scope = {parameter: scope[member(EXACT, parameter)] for parameter in setup.problem.free}
    return Answer("exact" if STEEPEST in scope else "lowest", lowest, scope[LOWEST_LOSS], None, None)


def _check(setup: Setup, main: Track, shown: dict[Sym, Cell]) -> Check:
    setup.workings.line()
    check, scope, totals = (
        Check(setup, setup.workings, of_one_row=False),
        {**setup.scope, **shown},
        setup.recipe.totals,
    )
    gradients = {p: substitute(totals[member(GRADIENT, p)], scope) for p in shown}
    used = {p: (gradients[p], _at_shown_step(setup, main, member(GRADIENT, p))) for p in shown}
    check.of_loss(
        lambda point: substitute(totals[LOSS], {**scope, **point}),
        list(gradients.values()),
        scope,
        used,
        main.steps[LOSS].at(0),
    )
    return check


def _at_shown_step(setup: Setup, main: Track, symbol: Sym) -> Expr:
    return f.index(main.steps[symbol].whole, setup.shown_step + 1)


def _put_shown_step(panel: Panel, main: Track, shown: dict[Sym, Cell], check: Check) -> None:
    """The slope from its formula beside rise over run, which needs no calculus."""
    setup, say = panel.setup, panel.say
    panel.section("close_up")
    _, line = panel.labelled(say("check.parameter"), Role.PARAMETER.heading.but(align="left"))
    for key, role in (
        ("now", Role.PARAMETER),
        ("slope", Role.GRADIENT),
        ("rise", Role.GRADIENT),
        ("hop", Role.PARAMETER),
    ):
        line.next().heading(say(f"hops.{key}"), role.heading)
    for place, (parameter, now) in enumerate(shown.items()):
        _, line = panel.labelled(parameter.name)
        line.put(now, Role.PARAMETER.cell)
        line.put(_at_shown_step(setup, main, member(GRADIENT, parameter)), Role.GRADIENT.cell)
        line.put(check.estimates.at(place), Role.GRADIENT.cell)
        line.put(_at_shown_step(setup, main, member(UPDATE, parameter)), Role.PARAMETER.cell)


def _put_rules(panel: Panel) -> None:
    say, problem = panel.say, panel.setup.problem
    totals = problem.recipe.totals
    panel.section("how")
    panel.sentence(say("start.function"), f"E = {text(totals[LOSS])}", PROSE.but(bold=True))
    panel.sentence(say("start.loss"), say("start.function_words"))
    gradients = [member(GRADIENT, parameter) for parameter in problem.free[:_SPELT_OUT]]
    slopes = [f"{text(gradient)} = {text(totals[gradient])}" for gradient in gradients]
    panel.sentence(say("start.gradient"), "\n".join([*slopes, say("start.slope_words")]))
    guide.update(panel)
