"""The lesson page: its sections in reading order."""

from collections.abc import Callable, Sequence
from urllib.parse import quote

from gdsheet.descent.run import Run
from gdsheet.methods.constants import L2
from gdsheet.methods.optimizers import RATE
from gdsheet.page.blocks import Blocks
from gdsheet.page.context import Page
from gdsheet.page.scripts.printed import choices
from gdsheet.page.sections import function
from gdsheet.page.sections.derivation import derivation
from gdsheet.page.sections.experiments import experiments
from gdsheet.page.sections.first_step import first_move, first_step
from gdsheet.page.sections.outcome import comparison, outcome
from gdsheet.page.sections.pattern import pattern, sign_trap
from gdsheet.page.sections.playground import Playground
from gdsheet.page.sections.quality import quality
from gdsheet.page.sections.questions import questions
from gdsheet.page.sections.scaling import scaling, units, why_scale
from gdsheet.page.sections.slope import slope
from gdsheet.page.sections.statement import data, loss, model, penalty
from gdsheet.page.sections.things import things_to_try
from gdsheet.page.sections.update import update
from gdsheet.page.templating import render
from gdsheet.report.addresses import Addresses
from gdsheet.report.wording import title_of

# A section with nothing to say about a run is left out.
_ENDING = (things_to_try, experiments, questions)
OF_A_TABLE = (
    *(data, model, scaling, units, loss, penalty, slope, derivation, update, first_step),
    *(why_scale, outcome, quality, comparison, pattern, sign_trap, *_ENDING),
)
OF_A_FUNCTION = (
    *(function.function, slope, function.slope_formula, update, function.first_step),
    *(outcome, comparison, *_ENDING),
)


def _sections(page: Page) -> Sequence[Callable[[Page], Blocks]]:
    if not page.problem.settings.is_layered:
        return OF_A_TABLE if page.has_table else OF_A_FUNCTION
    from gdsheet.page.layers.sections import backwards, forwards, layered_loss  # few pages need these

    # A deeper model has no plain equations to go through one by one.
    return (
        *(data, forwards, layered_loss, penalty, backwards, update, first_move),
        *(outcome, quality, comparison, *_ENDING),
    )


def render_page(run: Run, addresses: Addresses | None, workbook_file: str | None) -> str:
    """One self-contained HTML file. With `addresses`, each formula names its place in the workbook."""
    page = Page(run, addresses)
    playground = Playground(page)
    say, settings = page.say, run.problem.settings
    told = {section.__name__: list(section(page)) for section in _sections(page)}
    words = say.group("controls", rate=page.math(RATE), strength=page.math(L2))
    if settings.is_layered:  # it has no map of the loss
        words = {**words, **say.group("layers.controls")}
    return render(
        "page.html",
        language=settings.lang,
        title=title_of(run.problem, page.catalogue),
        introduction=settings.introduction or say("introduction"),
        workbook=workbook_file and quote(workbook_file),
        workbook_label=say("workbook", file=workbook_file),
        sections=[(name, say(f"section.{name}"), blocks) for name, blocks in told.items() if blocks],
        words=words,
        choices=choices(page.trials),
        stills=playground.stills(),
        caveats=playground.caveats(),
        notes=playground.notes(),
        terms=playground.terms(),
        import_map=playground.import_map(),
        script=playground.script(),
    )
