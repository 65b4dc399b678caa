"""Type the first words, and the model goes on. Beside them, where each word looks."""

from collections.abc import Mapping

import numpy as np

from gdsheet.algebra.expression import Expr, call
from gdsheet.algebra.logic import above, equal, when
from gdsheet.descent.writing import continued
from gdsheet.locales import first_few
from gdsheet.program.network.footprint import footprint
from gdsheet.program.network.model import LayeredModel
from gdsheet.program.network.pictures import with_role
from gdsheet.program.network.sentences import Sentences
from gdsheet.workbook import formulas as f
from gdsheet.workbook.arrays import coding
from gdsheet.workbook.arrays.grid import Grid
from gdsheet.workbook.arrays.passes import through_layers
from gdsheet.workbook.arrays.shelves import Matrix
from gdsheet.workbook.cells import Cell, Scope
from gdsheet.workbook.sheets.panel import Panel
from gdsheet.workbook.sheets.play.gallery import Gallery
from gdsheet.workbook.sheets.readings import Readings
from gdsheet.workbook.styles import INDEX, INPUT, LABEL, NOTE, PERCENT, PROSE, Role, narrow

_WIDTH = 8.0
_MOST_LISTED = 40  # words


def write(panel: Panel, model: LayeredModel, readings: Readings, moments: Mapping[str, Scope]) -> None:
    """`moments` has the parameters at the shown step and at the last."""
    setup, say, dataset = panel.setup, panel.say, panel.setup.problem.dataset
    (column,) = dataset.targets
    vocabulary, attention = dataset.levels[column], with_role(model.network, "attention")[-1:]
    panel.section("write")
    panel.paragraph(say("play.write", words=first_few(vocabulary, _MOST_LISTED)), NOTE)
    matrices = [
        Matrix(moment, say("play.attention", step=say(f"chart.{moment}")), Role.FORWARD, footprint(each))
        for each in attention
        for moment in moments
    ]
    gallery = Gallery(panel, matrices, _WIDTH, labelled=True) if matrices else None
    opening = max(dataset.labels[column][: dataset.training], key=lambda text: len(text.split())).rpartition(
        " "
    )[0]
    typed = panel.sentence(say("play.first_words"), opening, INPUT.but(align="left", format="@"))
    sentence = _Sentence(panel, model, readings, setup.book.define("first_words", typed), moments["last"])
    goes_on = panel.sentence(
        say("play.goes_on"),
        f.either(sentence.is_usable, sentence.text, sentence.complaint),
        PROSE.but(bold=True),
    )
    setup.book.define("continuation", goes_on)
    panel.cell(
        say("play.sure"), f.either(sentence.is_usable, sentence.chance, "—"), PERCENT, say("play.sure_aside")
    )
    if gallery:
        words = [
            f.either(sentence.is_usable, sentence.words.at(place), "—")
            for place in range(attention[0].shape[0])
        ]
        gallery.put_labels(words)
        gallery.standing.put_headings(dict.fromkeys(moments, words))
        shown = through_layers(
            setup, "writing", (1,), {**setup.scope, **moments["shown"], **sentence.codes}, attention
        )
        for moment, worked in (("shown", shown), ("last", sentence.worked)):
            gallery.show(moment, attention[0], worked[attention[0]], narrow(Role.FORWARD).but(format="0%"))
        gallery.close()
        panel.paragraph(say("play.read_attention"), NOTE)


class _Sentence:
    """On Workings, a line for each position: the word that was typed, or else the model's own choice.

    A word is chosen from earlier positions alone, so one pass writes the whole sentence with no circle.
    """

    def __init__(
        self, panel: Panel, model: LayeredModel, readings: Readings, typed: Expr, final: Scope
    ) -> None:
        setup, say, dataset = panel.setup, panel.say, panel.setup.problem.dataset
        (column,), each, length = dataset.targets, Sentences(model), dataset.sentence_length
        listing = setup.table("writing", length)
        listing.count("t", np.arange(1, length + 1))
        tidy = setup.workings.field(say("play.first_words"), coding.tidied(typed), LABEL)
        stretch = max(map(len, dataset.labels[column]))
        given = listing.column(say("play.typed")).put_each(
            [coding.word(tidy, position, stretch) for position in range(1, length + 1)], LABEL
        )
        numbers = listing.add(say("array.word"), readings.coding.number(column, given), INDEX)
        is_typed = listing.add(
            say("play.is_typed"), f.formula('IF({}="",0,1)', given, value=numbers.value > 0), INDEX
        )
        unknown = listing.add(say("play.is_unknown"), is_typed - call("sign", numbers), INDEX)
        places = listing.column(say("play.used"))
        written = continued(setup.problem, setup.run.path[-1], numbers.value[numbers.value > 0].tolist())
        used = places.holding(np.array(written))
        self.codes: Scope = {code: used.at(place) for place, code in enumerate(dataset.codes)}
        self.worked = through_layers(
            setup, "writing", (1,), {**setup.scope, **final, **self.codes}, [each.likeliest, each.total]
        )
        chosen: list[Expr | float] = [1.0, *_cells(self.worked[each.likeliest])]
        places.put_each(
            [when(numbers.at(t), numbers.at(t), choice) for t, choice in enumerate(chosen)], INDEX
        )
        self.words = listing.add(column, readings.coding.label(column, used), LABEL)
        # The likeliest word's exp(score − top) is 1.
        chances: list[Expr | float] = [1.0, *(1 / total for total in _cells(self.worked[each.total]))]
        sure = listing.column(say("play.sure")).put_each(chances)
        count = f.total(is_typed.whole)
        self.chance = f.or_else(f.index(sure.whole, call("min", count + 1, length)), "—")
        self.text = f.join(*[piece for place in range(length) for piece in (" ", self.words.at(place))][1:])
        is_too_long = f.formula('{}<>""', coding.word(tidy, length, stretch), value=False)
        stranger = f.index(given.whole, f.match(1, unknown.whole))
        complaint = f.either(
            above(f.total(unknown.whole), 0),
            f.fill_in(say.pieces("play.unknown_word"), word=f.or_else(stranger, "")),
            f.either(
                equal(count, 0),
                say("play.no_words"),
                f.either(is_too_long, say("play.too_long", count=length - 1), ""),
            ),
        )
        self.complaint = setup.workings.field(say("workings.first_fault"), complaint, LABEL)
        self.is_usable = f.formula('{}=""', self.complaint, value=1.0)


def _cells(grid: Expr) -> list[Cell]:
    assert isinstance(grid, Grid)
    return [cells.at(0) for cells in grid.cells.flat]
