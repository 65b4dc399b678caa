"""A run as a web page that explains it."""

from gdsheet.page.document import render_page
from gdsheet.page.notebook import notebook_html
from gdsheet.page.thumbnail import picture

__all__ = ["notebook_html", "picture", "render_page"]
