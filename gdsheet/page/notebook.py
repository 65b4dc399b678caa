"""A run as a notebook shows it."""

from gdsheet.descent.run import Run
from gdsheet.page.curves import loss_curves
from gdsheet.page.lesson import Lesson
from gdsheet.page.templating import render
from gdsheet.report.summary import summary


def notebook_html(run: Run) -> str:
    """The summary and the loss curve, as a fragment with no script."""
    lesson = Lesson(run)
    return render("notebook.html", lines=summary(run, lesson.catalogue), curve=loss_curves(lesson, [run]).svg)
