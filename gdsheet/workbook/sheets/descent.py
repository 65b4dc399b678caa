"""Descent: a row per step. It reads the steps that are written out, and works out the rest itself."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from gdsheet.algebra.axes import member
from gdsheet.algebra.expression import Expr, Sym, substitute
from gdsheet.descent.run import Run
from gdsheet.methods.optimizers import GRADIENT, NEXT, PARAMETERS, STEP_NUMBER, STEP_RATE, TIME
from gdsheet.program.recipe import LOSS, PENALTY
from gdsheet.workbook import formulas as f
from gdsheet.workbook.cells import Cell, Scope, Value, as_stored, value_of
from gdsheet.workbook.layout import Places, Stack, put_across
from gdsheet.workbook.objective import penalty_in_cells
from gdsheet.workbook.rows import Placed, in_cells
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.styles import PLAIN, Style
from gdsheet.workbook.sums import Sums
from gdsheet.workbook.words import ROLES, Column
from gdsheet.workbook.xlsx.book import Sheet

_HANDOUT_COLUMNS = 20


class Track(Struct, frozen=True):
    """One descent's cells."""

    written: Placed  # on Steps
    steps: Placed  # on Descent
    marks: Placed  # the step's number and the loss, wherever that is known over all rows

    @property
    def trails(self) -> Placed:
        return self.steps | self.marks


def write(
    setup: Setup,
    sheet: Sheet,
    run: Run,
    scope: Scope,
    written: Placed,
    sums: Sums | None,
    words: str = "descent",
) -> Placed:
    """The cells of each quantity at every step. `written` holds those of the Steps sheet."""
    say, columns = setup.say, _columns(setup, run)
    if setup.problem.is_layered:  # its updates stay beside their matrices
        columns = [column for column in columns if column.expr is None]
    detail = len(written[LOSS]) if written else 0
    stack = Stack(sheet)
    stack.title(*_heading(setup, run, words, detail))
    listing = stack.listing((run.steps + 1, 1), groups=True)
    listing.freeze(columns=1)
    sheet.handout &= len(columns) <= _HANDOUT_COLUMNS

    cells = {STEP_NUMBER: listing.count(say("word.step"), np.arange(run.steps + 1)[:, None])}
    places = dict(zip((c.symbol for c in columns), listing.reserve([c.head for c in columns]), strict=True))
    recorded = {
        member(array, p): run.of(array, p)
        for array in run.history
        if array != LOSS
        for p in setup.problem.free
    }
    recorded[LOSS] = run.losses
    known = {**scope, TIME: cells[STEP_NUMBER] + 1, **cells}
    for symbol, _, _, rule in columns:
        values = (
            recorded[symbol][:, None] if symbol in recorded else value_of(in_cells(rule or symbol, known))
        )
        values = np.broadcast_to(values, (run.steps + 1, 1))  # a rule may give one number for every step
        known[symbol] = cells[symbol] = places[symbol].holding(as_stored(values))

    head = listing.rows[:detail]
    for column in columns:
        if column.symbol == PENALTY:
            places[PENALTY].put(penalty_in_cells(setup.problem, known), column.role.cell)
        elif column.symbol == STEP_RATE and column.expr:
            places[column.symbol].put(in_cells(column.expr, known, may_vanish=True), column.role.cell)
        elif written:
            places[column.symbol].on(head).put(written[column.symbol].loose, column.role.cell)
    if sums and detail <= run.steps:
        for part in (slice(detail, detail + 1), slice(detail + 1, None)):
            _Compact(setup, run, scope, places, cells, part, divider=0 < part.start == detail).put(sums)
        if written:
            listing.next().at(detail).label(say("descent.divider"), PLAIN.but(bold=True, line="divider"))
    return cells


def _heading(setup: Setup, run: Run, words: str, detail: int) -> tuple[str, str]:
    """A contender's has its name and its rule, as Start gives only the main descent's."""
    say, key = setup.say, "explanation_compact" if detail <= run.steps else "explanation"
    if run is setup.run:
        return say(f"{words}.title"), say(f"{words}.{key}", step=detail)
    name = say(f"optimizer.{run.optimizer.name}.name")
    return say("compare.contender", name=name), "\n".join(setup.words.update_lines(run.optimizer))


def last_step(setup: Setup, steps: Placed) -> dict[Sym, Cell]:
    return at_step(setup, "last_step", steps, setup.last_step)


def at_step(setup: Setup, key: str, steps: Placed, step: Expr) -> dict[Sym, Cell]:
    """The parameters at a step, side by side.

    Counting a column first makes LibreOffice work it out from the top. Asked for a late cell alone, it
    works back up the chain, runs out of depth, and does many steps twice.
    """
    listing, point = setup.table(key, 1), {}
    for parameter in setup.problem.free:
        column = steps[parameter].whole
        found = f.index(column, step + 1)
        counted = f.formula("IF(COUNT({})>=0,{})", column, found, value=found.value)
        point[parameter] = listing.add(parameter.name, counted).at(0)
    return point


def _columns(setup: Setup, run: Run) -> list[Column]:
    say, words, free, optimizer = setup.say, setup.words, setup.problem.free, run.optimizer
    rules = {symbol: rule for parameter in free for symbol, rule in optimizer.rules(parameter)}
    loss = say("group.batch_loss" if setup.problem.batched else "group.loss")
    return [
        *(Column(parameter, words.parameter(parameter, "\n"), say("group.parameters")) for parameter in free),
        Column(LOSS, "E", loss),
        *(
            [Column(PENALTY, say("descent.penalty"), loss, setup.recipe.penalty)]
            if setup.recipe.penalised
            else ()
        ),
        *(Column(member(GRADIENT, p), words.owned(member(GRADIENT, p)), say("group.terms")) for p in free),
        *words.rate_columns(optimizer),
        *(
            Column(
                member(array, p),
                words.owned(member(array, p)),
                words.rule(optimizer, array),
                rules[member(array, p)],
            )
            for array, _ in optimizer.rules()
            for p in free
            if array != NEXT
        ),
    ]


class _Compact:
    """Some steps, each as one line of formulas. Recurrences are anchored, as on Steps."""

    def __init__(
        self,
        setup: Setup,
        run: Run,
        scope: Scope,
        places: Mapping[Sym, Places],
        cells: Placed,
        part: slice,
        *,
        divider: bool,
    ) -> None:
        self.setup, self.optimizer, self.scope, self.divider = setup, run.optimizer, scope, divider
        self.now = {symbol: column[part] for symbol, column in cells.items()}
        rows = self.now[STEP_NUMBER].rows
        self.places = {symbol: each.on(rows) for symbol, each in places.items()}
        back = slice(part.start - 1, part.start - 1 + len(rows))
        self.earlier = (
            {symbol: column[back].fixed for symbol, column in cells.items()} if part.start else None
        )

    def put(self, sums: Sums) -> None:
        if not len(self.now[STEP_NUMBER]):
            return
        objective, point = self.setup.objective, {p: self.now[p] for p in self.setup.problem.free}
        loss = objective.loss(sums.losses(point), {**self.scope, **point})
        self.places[LOSS].put(
            loss, self._style(LOSS), value=None if sums.can_overflow else self.now[LOSS].value
        )
        for parameters, summed in sums.terms(point):
            gradients = [member(GRADIENT, parameter) for parameter in parameters]
            formula = objective.gradients(parameters, summed, self.scope, point)
            values: Value = np.hstack([self.now[gradient].value for gradient in gradients])
            put_across(
                [self.places[gradient] for gradient in gradients], formula, self._style(GRADIENT), values
            )
        anchored = {
            **self.scope,
            **{s: cells.fixed for s, cells in self.now.items()},
            TIME: self.now[STEP_NUMBER] + 1,
        }
        for parameter in point:
            self._put_update(parameter, anchored)

    def _put_update(self, parameter: Sym, scope: Scope) -> None:
        *rules, following = self.optimizer.rules(parameter)
        arriving = {
            symbol: substitute(first, self.scope)
            if self.earlier is None
            else substitute(substitute(later, dict([following])), self.earlier)
            for symbol, first, later in self.optimizer.carries(parameter)
        }
        self.places[parameter].put(
            arriving.pop(parameter), self._style(PARAMETERS), value=self.now[parameter].value
        )
        for symbol, rule in rules:
            formula = in_cells(substitute(rule, arriving), scope, may_vanish=True)
            self.places[symbol].put(formula, self._style(symbol), value=self.now[symbol].value)

    def _style(self, symbol: Sym) -> Style:
        return ROLES[symbol.kind].cell.but(line="divider" if self.divider else "")
