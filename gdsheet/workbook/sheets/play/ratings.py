"""A grid of ratings to type over, the same grid with its gaps filled in, and what to recommend."""

from gdsheet.algebra.arrays import Tensor
from gdsheet.algebra.expression import Expr, Num, call, symbols
from gdsheet.algebra.logic import above
from gdsheet.program.network.footprint import footprint
from gdsheet.workbook import formulas as f
from gdsheet.workbook.arrays.items import Items, put_array
from gdsheet.workbook.arrays.overlay import Overlay
from gdsheet.workbook.arrays.passes import through_layers
from gdsheet.workbook.arrays.shelves import Matrix
from gdsheet.workbook.cells import Scope, joined
from gdsheet.workbook.sheets.panel import Panel
from gdsheet.workbook.sheets.play.gallery import Gallery
from gdsheet.workbook.styles import INPUT, NOTE, PROSE, Role, narrow
from gdsheet.workbook.xlsx.appearance import shade

_WIDTH = 6.5
_NONE_LEFT = -1e300  # stands for what is rated already, which is never recommended


def write(panel: Panel, overlay: Overlay, final: Scope) -> None:
    setup, say = panel.setup, panel.say
    pairs, (who, what) = overlay.pairs, setup.problem.dataset.numbered
    tensor = pairs.symbol
    assert isinstance(tensor, Tensor)
    people, things = tensor.axes
    panel.section("rate_it")
    whole = len(setup.problem.dataset.levels[who]), len(setup.problem.dataset.levels[what])
    note = say("play.rate") + (
        "" if tensor.shape == whole else say("play.first_few", rows=people.size, columns=things.size)
    )
    panel.paragraph(note, NOTE)
    target = setup.problem.dataset.targets[0]
    gallery = Gallery(
        panel,
        [
            Matrix("given", say("play.given", name=target), Role.DATA, footprint(tensor)),
            Matrix("filled", say("play.filled"), Role.FORWARD, footprint(tensor)),
        ],
        _WIDTH,
        labelled=True,
    )
    gallery.standing.put_headings()
    gallery.put_labels(people.labels)
    style = narrow(Role.DATA).but(align="center")
    for places, cell in zip(gallery.standing.places("given"), overlay.on_data.flat, strict=True):
        places.put(cell, style if isinstance(cell.value.item(), str) else INPUT.but(size=9, align="center"))
    given = gallery.area("given")
    gallery.sheet.accept([given], say("input.number"))
    setup.book.bind(overlay.typed, given)
    weights = [each for each in symbols(pairs.expr) if isinstance(each, Tensor)]
    scope = through_layers(setup, "ratings", (1,), {**setup.scope, **final}, weights)
    filled = put_array(gallery.standing.places("filled"), Items(pairs, scope), style.but(format="0.0"))
    shade(gallery.sheet, gallery.area("filled"))
    listing = setup.table("unrated", (people.size, 1))
    listing.name(who, people.labels)
    unrated = [
        listing.column(label).put_each(
            [
                f.either(_is_number(known), _NONE_LEFT, guess.at(0))
                for known, guess in zip(*columns, strict=True)
            ]
        )
        for label, *columns in zip(things.labels, overlay.on_data.T, filled.cells.T, strict=True)
    ]
    panel.stack.line()
    panel.labelled(who, Role.FORWARD.heading.but(align="left"))[1].band(
        say("play.recommended"), Role.FORWARD.heading.but(align="left", wrap=False), 4
    )
    for place, label in enumerate(people.labels):
        line = joined([column.at(place) for column in unrated])
        best = f.largest(line)
        words = f.fill_in(
            say.pieces("play.recommendation"),
            name=overlay.coding.label(what, f.match(best, line)),
            value=f.fixed(call("max", best, -1e9), Num(1.0)),
        )
        cell = panel.sentence(label, f.either(above(best, _NONE_LEFT), words, say("play.all_rated")), PROSE)
    gallery.close()


def _is_number(cell: Expr) -> Expr:
    return f.formula("ISNUMBER({})", cell, value=lambda value: not isinstance(value.item(), str))
