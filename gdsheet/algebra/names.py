"""What each name in a model means: a column, an intermediate, a parameter, or a product like `ax`."""

import difflib
import re
import unicodedata
from collections.abc import Sequence

from gdsheet.algebra.expression import Kind, Sym
from gdsheet.algebra.functions import TYPED_FUNCTIONS
from gdsheet.algebra.to_text import symbol_text
from gdsheet.algebra.tokens import Token, pointing
from gdsheet.errors import suggestion
from gdsheet.locales import Message


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Names:
    def __init__(self, source: str, tokens: Sequence[Token], columns: Sequence[str]) -> None:
        self.source = source
        self.columns = list(columns)
        written = [token.text for token in tokens if token.kind in ("name", "column")]
        self._spelt_exactly = set(written) & set(columns)
        self._by_folded: dict[str, list[str]] = {}
        for column in columns:
            self._by_folded.setdefault(folded(column), []).append(column)
        left_sides = [tokens[index - 1] for index, token in enumerate(tokens) if _is_equals(token) and index]
        self.defined = {token.text for token in left_sides}
        self.outputs = {self.column(token.text) for token in left_sides}
        self.mentioned = {self.column(name) for name in written}

    def column(self, name: str, *, loose: bool = False) -> str | None:
        """The column of that name. Letter case matters only where it could tell `b` from a column `B`."""
        if name in self.columns:
            return name
        matches = self._by_folded.get(folded(name), [])
        if len(matches) != 1 or matches[0] in self._spelt_exactly:
            return None
        like_a_parameter = re.fullmatch(r"[a-wA-W]\d*", name)
        return None if like_a_parameter and self._spelt_exactly and not loose else matches[0]

    def meaning(self, token: Token) -> tuple[Sym, ...]:
        """The symbol that a token names, or the two factors of a name like `ax`."""
        name = token.text
        if column := self.column(name, loose=token.kind == "column"):
            return (Sym(Kind.DATA, column),)
        if token.kind == "column":
            hint = self.suggestion(name)
            raise pointing(self.source, token.start, token.end, "model.no_column", name=name, hint=hint)
        if name in self.defined:
            return (Sym(Kind.VALUE, name),)
        splits = [
            (name[:cut], column)
            for cut in range(1, len(name))
            if re.fullmatch(r"[^\W\d_]\d*", name[:cut]) and unicodedata.east_asian_width(name[0]) != "W"
            if (column := self.column(name[cut:])) and column not in self.outputs
        ]
        if len(splits) > 1:
            raise pointing(self.source, token.start, token.end, "model.ambiguous_split", name=name)
        if splits:
            factor, column = splits[0]
            self.mentioned.add(column)
            return (*self.meaning(Token("name", factor, token.start, token.end)), Sym(Kind.DATA, column))
        if name.lower() in TYPED_FUNCTIONS:
            raise pointing(self.source, token.start, token.end, "model.needs_brackets", name=name.lower())
        return (Sym(Kind.PARAMETER, name),)

    def suggestion(self, name: str) -> Message:
        return suggestion(name, self.columns, _typed)

    def refuse_misspelling(self, token: Token) -> None:
        """A parameter that is nearly the name of an unused column was meant to be that column."""
        name = folded(token.text)
        if len(name) < 3:
            return
        for column in self.columns:
            other = folded(column)
            if column in self.mentioned or abs(len(other) - len(name)) > 1 + len(name) // 8:
                continue
            one_slip = len(other) == len(name) and sum(a != b for a, b in zip(name, other, strict=True)) == 1
            swapped = sorted(name) == sorted(other)
            if one_slip or swapped or difflib.SequenceMatcher(None, name, other).ratio() >= 0.75:
                raise pointing(
                    self.source,
                    token.start,
                    token.end,
                    "model.misspelt",
                    name=token.text,
                    column=_typed(column),
                )


def _typed(column: str) -> str:
    return symbol_text(Sym(Kind.DATA, column))


def _is_equals(token: Token) -> bool:
    return token.kind == "sign" and token.text == "="
