"""The catalogue's sentences as a page shows them."""

import re
from collections.abc import Mapping

from markupsafe import Markup, escape

from gdsheet.algebra.numerals import numeral
from gdsheet.locales import Catalogue

_BOLD = re.compile(r"\*\*(.+?)\*\*")


class Prose:
    """Call it with a key under `page`. Values stay text unless they are Markup, and **this** is bold.

    An entry under `page.VARIANT` takes the place of the usual one.
    """

    def __init__(self, catalogue: Catalogue, variant: str = "") -> None:
        self.catalogue = catalogue
        self._entries = _under(catalogue.entries, "page.")
        if variant:
            self._entries |= _under(self._entries, f"{variant}.")

    def __call__(self, key: str, /, **values: object) -> Markup:
        template = _BOLD.sub(r"<strong>\1</strong>", str(escape(self._entries[key])))
        # Markup.format would escape the values too, but is many times slower.
        words = {name: self._word(value) for name, value in values.items()}
        return Markup(
            template.format_map({n: w if isinstance(w, int) else escape(w) for n, w in words.items()})
        )

    def optional(self, key: str, /, **values: object) -> Markup:
        """Nothing, if the catalogue has no such entry."""
        return self(key, **values) if key in self._entries else Markup()

    def table(self, name: str) -> dict[str, str]:
        """One table of the catalogue as it stands, by each entry's own key."""
        return _under(self._entries, f"{name}.")

    def group(self, name: str, /, **values: object) -> dict[str, Markup]:
        return {key: self(f"{name}.{key}", **values) for key in self.table(name)}

    def _word(self, value: object) -> object:
        if isinstance(value, list | tuple):
            return escape(self.catalogue("language.comma")).join(escape(self._word(item)) for item in value)
        return numeral(value) if isinstance(value, float) else value


def _under(entries: Mapping[str, str], prefix: str) -> dict[str, str]:
    return {key.removeprefix(prefix): entry for key, entry in entries.items() if key.startswith(prefix)}
