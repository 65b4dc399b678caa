"""A run as a web page that explains it."""

from gdsheet.page.document import render_page
from gdsheet.page.notebook import notebook_html

__all__ = ["notebook_html", "render_page"]
