"""A run's most telling figure, as a file of its own."""

from markupsafe import escape

from gdsheet.descent.run import Run
from gdsheet.page.context import Page
from gdsheet.page.sections.playground import views_of
from gdsheet.page.templating import inlined
from gdsheet.page.views.view import Place


def picture(run: Run) -> str:
    """An SVG that carries its own colours, for an <img>."""
    views = (view for view in views_of(Page(run)) if view.place == Place.VIEWS)
    still = max(views, key=lambda view: view.rank).still()
    assert still
    opening, _, rest = str(still.svg).partition(">")
    style = escape(str(inlined("base.css", "plot.css")))
    return f'{opening} xmlns="http://www.w3.org/2000/svg"><style>{style}</style>{rest}'
