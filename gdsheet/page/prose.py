"""The catalogue's sentences as a page shows them."""

import re

from markupsafe import Markup, escape

from gdsheet.algebra.numerals import numeral
from gdsheet.locales import Catalogue

_BOLD = re.compile(r"\*\*(.+?)\*\*")


class Prose:
    """Call it with a key under `prefix`. Values stay text unless they are Markup, and **this** is bold."""

    def __init__(self, catalogue: Catalogue, prefix: str = "page.") -> None:
        self.catalogue = catalogue
        self.prefix = prefix

    def __call__(self, key: str, /, **values: object) -> Markup:
        template = _BOLD.sub(r"<strong>\1</strong>", str(escape(self.catalogue.entries[self.prefix + key])))
        # Markup.format would escape the values too, but is many times slower.
        words = {name: self._word(value) for name, value in values.items()}
        return Markup(
            template.format_map({n: w if isinstance(w, int) else escape(w) for n, w in words.items()})
        )

    def optional(self, key: str, /, **values: object) -> Markup:
        """Nothing, if the catalogue has no such entry."""
        return self(key, **values) if self.prefix + key in self.catalogue.entries else Markup()

    def group(self, table: str, /, **values: object) -> dict[str, Markup]:
        """Every entry of one table of the catalogue, by its own key."""
        start = self.prefix + table
        keys = sorted(key.removeprefix(start) for key in self.catalogue.entries if key.startswith(start))
        return {key: self(table + key, **values) for key in keys}

    def _word(self, value: object) -> object:
        if isinstance(value, list | tuple):
            return escape(self.catalogue("language.comma")).join(escape(self._word(item)) for item in value)
        return numeral(value) if isinstance(value, float) else value
