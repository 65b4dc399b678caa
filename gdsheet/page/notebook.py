"""A run as a notebook shows it."""

from collections.abc import Sequence

from gdsheet.descent.run import Run
from gdsheet.page.context import Page
from gdsheet.page.templating import render
from gdsheet.page.views.curves import loss_curves


def notebook_html(run: Run, summary: Sequence[tuple[str, str]]) -> str:
    """The summary and the loss curve, as a fragment with no script."""
    return render("notebook.html", lines=summary, curve=loss_curves(Page(run), [run]).svg)
