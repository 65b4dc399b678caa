"""What stands beside a layered block's rows: their numbers, and their labels or words."""

from collections.abc import Hashable, Iterator

from gdsheet.algebra.arrays import Tensor
from gdsheet.algebra.expression import Expr, Sym
from gdsheet.program.network.pictures import is_share
from gdsheet.program.network.sentences import Sentences
from gdsheet.workbook import formulas as f
from gdsheet.workbook.arrays.block import LayeredBlock
from gdsheet.workbook.arrays.coding import Coding
from gdsheet.workbook.arrays.grid import Grid
from gdsheet.workbook.cells import Area, Cells, Scope
from gdsheet.workbook.layout import Places, area
from gdsheet.workbook.styles import INDEX, LABEL
from gdsheet.workbook.xlsx.appearance import fade, heat, shorten_numbers
from gdsheet.workbook.xlsx.book import Mask, Sheet

UNUSED = "—"  # beside a position past the end of its sentence
_SMALL = LABEL.but(size=9)


def number_places(block: LayeredBlock) -> Places:
    """Of the first shelf. The others repeat it."""
    return next(iter(block.row_shelves)).beside(0, away=2)


def finish(
    block: LayeredBlock,
    coding: Coding,
    scope: Scope,
    numbers: Cells,
    where: Mask | None = None,
    *,
    are_fixed: bool = False,
) -> None:
    """Row numbers that no edit can change are repeated as they are."""
    first, *others = shelves = list(block.row_shelves)
    model = block.recipe.model
    for shelf in others:
        shelf.beside(0, away=2).put(numbers.value if are_fixed else numbers, INDEX, where=where)
    names = [
        first.beside(line).put(name, _SMALL, where=where)
        for line, name in enumerate(_names(block, coding, scope))
    ]
    for shelf in others:
        for line, name in enumerate(names):
            shelf.beside(line).put(name, _SMALL, where=where)
    headings: dict[Hashable, list[Expr]] = {}
    if model.next_words and numbers.rows.shape[-1] == 1:
        headings = {
            key: list(names) for key in block.places if isinstance(key, Tensor) and _is_word_by_word(key)
        }
    for shelf in shelves:
        shelf.put_headings(headings)
    corner = Places(block.sheet, block.opening, block.left)
    whole = area(corner, Places(block.sheet, shelves[-1].line(shelves[-1].shelf.pitch), block.right))
    if model.next_words:
        fade(
            block.sheet,
            whole,
            f'${first.beside(0).at(0).holding().local.rstrip("0123456789")}{whole.first[0]}="{UNUSED}"',
        )
    shorten_numbers(block.sheet, whole, block.titles.grain.decimals)


def shade(sheet: Sheet, cells: Area, tensor: Tensor, grid: Expr) -> None:
    assert isinstance(grid, Grid)
    heat(sheet, cells, 1 if is_share(tensor) else None, signed=bool((grid.value < 0).any()))


def _is_word_by_word(tensor: Tensor) -> bool:
    return [each.name for each in tensor.axes] == ["t", "s"]


def _cells(scope: Scope, tensor: Sym) -> list[Cells]:
    grid = scope[tensor]
    assert isinstance(grid, Grid)
    return list(grid.cells.flat)


def _names(block: LayeredBlock, coding: Coding, scope: Scope) -> Iterator[Expr]:
    """For each line of a row."""
    dataset, model = block.titles.words.problem.dataset, block.recipe.model
    numbered = [tensor for tensor, _ in model.network.data if isinstance(tensor, Tensor) and tensor.numbers]
    if model.next_words:
        pairs = zip(_cells(scope, numbered[0]), _cells(scope, Sentences(model).counted), strict=True)
        for number, counted in pairs:
            yield f.either(counted, coding.label(dataset.targets[0], number), UNUSED)
    elif numbered:
        labels = [
            coding.label(column, _cells(scope, each)[0])
            for column, each in zip(dataset.numbered, numbered, strict=True)
        ]
        yield f.join(*[piece for label in labels for piece in (", ", label)][1:])
