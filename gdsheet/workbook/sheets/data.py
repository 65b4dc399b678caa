"""Data: the user's table, editable, and the columns that are worked out from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gdsheet.algebra.expression import ONE, Expr, Kind, Sym, call, substitute
from gdsheet.algebra.simplify import add
from gdsheet.descent.dataset import Dataset
from gdsheet.descent.recipe import COUNTED, ROWS
from gdsheet.workbook import formulas as f
from gdsheet.workbook.appearance import blank_unused, highlight
from gdsheet.workbook.draft import Draft
from gdsheet.workbook.grid import Sheet
from gdsheet.workbook.live import Name, Ref
from gdsheet.workbook.plan import WIDE
from gdsheet.workbook.styles import BAD, HEADING, INDEX, INPUT, LABEL, NOTE, NUMBER, PROSE, Role

FINE = "✓"
_TEXT_COLUMNS = 8
_PRINTED_ROWS, _HANDOUT_ROWS = 250, 50
_WARNING, _NOTES, _COUNT, _MEAN, _SPREAD = range(3, 8)


@dataclass(frozen=True)
class DataCells:
    columns: Mapping[Sym, Ref]  # training rows (the spare ones last), then test rows
    ranges: Mapping[Sym, Expr]  # the training rows of each
    warning: Ref  # starts with FINE unless the table needs attention


def is_label(cell: Expr, label: str) -> Expr:
    """1 where a cell holds the label. EXACT, unlike =, means the same in every program."""
    return f.formula(
        "IF(EXACT({},{}),1,0)", cell, label, value=lambda text, wanted: (text == wanted).astype(float)
    )


def write(draft: Draft, sheet: Sheet) -> DataCells:
    return _DataSheet(draft, sheet).write()


class _DataSheet:
    def __init__(self, draft: Draft, sheet: Sheet) -> None:
        self.draft, self.sheet, self.say = draft, sheet, draft.say
        self.dataset: Dataset = draft.problem.dataset
        self.spare = draft.problem.settings.spare_rows
        self.headings = (_SPREAD if draft.problem.scaling.columns else _COUNT) + 1
        self.rows = self.headings + 1 + np.arange(len(self.dataset) + self.spare)
        self.filled = np.arange(len(self.rows)) < len(self.dataset)
        self.column = 0
        self.typed: dict[str, Ref] = {}
        self.names: dict[str, Name] = {}
        self.recognised: list[Ref] = []
        self.columns: dict[Sym, Ref] = {}
        self.ranges: dict[Sym, Expr] = {}

    def add(self, heading: str, content: Any, style: Any = Role.DATA.cell, where: Any = None) -> Ref:
        self.column += 1
        self.sheet.heading(self.headings, self.column, heading, HEADING)
        return self.sheet.put(self.rows, self.column, content, style, where=where)

    def keep(self, symbol: Sym, cells: Ref, name: str) -> None:
        """Named ranges make the one-cell sums readable, while there are few enough to read."""
        self.columns[symbol] = cells
        training = cells[: self.draft.plan.rows].whole
        if cells is self.typed.get(symbol.name) and len(training.value) == len(self.rows) and len(name) < 30:
            self.ranges[symbol] = self.names[symbol.name]
        elif len(self.dataset.columns) <= WIDE and len(name) < 30:
            self.ranges[symbol] = self.draft.book.define(name, training)
        else:
            self.ranges[symbol] = training

    def write(self) -> DataCells:
        sheet, problem = self.sheet, self.draft.problem
        sheet.widths[1] = 9
        self.add("i", np.arange(1, len(self.rows) + 1), INDEX)
        self.put_table()
        sheet.widths[self.column + 1] = 3
        self.column += 1
        self.put_label_checks()
        sources = self.switch_rows() if self.spare else self.typed
        for symbol in (*problem.original.inputs, *problem.original.targets):
            if symbol.name in sources:
                cells = sources[symbol.name]
            else:
                column, label = self.dataset.indicators[symbol]
                cells = self.add(self.draft.words.heading(symbol), is_label(sources[column], label))
            self.keep(symbol, cells, f"rows_{symbol.name}")
        self.keep(ONE, self.add("1", 1.0), "ones")
        self.put_count()
        self.put_scaling()
        warning = self.put_warning()
        key = "data_sheet.explanation_spare" if self.spare else "data_sheet.explanation"
        scaled = " " + self.say("data_sheet.scaled") if problem.scaling.columns else ""
        sheet.introduce(self.say("data_sheet.title"), self.say(key) + scaled, _TEXT_COLUMNS)
        notes = [problem.settings.credit or "", *map(self.say.say, self.dataset.notes())]
        sheet.paragraph(_NOTES, 1, _TEXT_COLUMNS, " ".join(filter(None, notes)), NOTE)
        sheet.freeze(self.headings)
        sheet.handout = len(self.rows) <= _HANDOUT_ROWS
        sheet.printed = (min(sheet.last_row, _PRINTED_ROWS), max(sheet.last_column, _TEXT_COLUMNS))
        sheet.settings.print_title_rows = f"{self.headings}:{self.headings}"
        return DataCells(self.columns, self.ranges, warning)

    def put_table(self) -> None:
        dataset, sheet = self.dataset, self.sheet
        for name in dataset.columns:
            values = np.resize(
                dataset.numbers[name] if name in dataset.numbers else dataset.labels[name], len(self.rows)
            )
            cells = self.add(name, values, INPUT, where=self.filled)
            sheet.put(self.rows, self.column, None, INPUT, where=~self.filled)
            self.typed[name] = cells
            self.names[name] = self.draft.book.define(f"data_{name}", cells.whole)
            if name in dataset.numbers:
                sheet.accept_numbers(cells.whole, self.say("input.number"))
            else:
                sheet.widen(self.column, max(dataset.levels[name], key=len))
        if self.spare:
            self.use = self.add(self.say("data_sheet.use"), 1.0, INPUT)
            self.draft.book.define("use_row", self.use.whole)
            sheet.accept(self.use.whole, self.say("input.switch"), "whole", "between", 0, 1)
        if len(dataset) > dataset.training:
            sets = np.array([self.say("data_sheet.training"), self.say("data_sheet.test")], dtype=object)
            self.add(
                self.say("data_sheet.set"), sets[(np.arange(len(dataset)) >= dataset.training) * 1], LABEL
            )

    def put_label_checks(self) -> None:
        """A mistyped label would otherwise count, unnoticed, as the first one."""
        for name, labels in self.dataset.levels.items():
            matches = add(*(is_label(self.typed[name], label) for label in labels))
            self.recognised.append(self.add(self.say("data_sheet.known", name=name), matches, INDEX))

    def switch_rows(self) -> dict[str, Ref]:
        """An unused row takes the first used row's values, so ln(x) meets no blank and no chart a 0."""
        tests = [
            f.formula(
                "ISNUMBER({})" if name in self.dataset.numbers else '{}<>""', cells, value=self.filled * 1.0
            )
            for name, cells in self.typed.items()
        ]
        switched_on = f.formula('OR({0}="",{0}<>0)', self.use, value=1.0)
        counted = self.add(self.say("column.counted"), f.if_(f.all_(*tests, switched_on), 1, 0))
        self.keep(COUNTED, counted, "counted")
        first_used = f.match(1, counted.whole)
        return {
            name: self.add(
                self.say("data_sheet.as_used", name=name),
                f.if_(counted, cells, f.index(self.names[name], first_used)),
            )
            for name, cells in self.typed.items()
        }

    def put_count(self) -> None:
        count = f.total(self.ranges[COUNTED if self.spare else ONE])
        self.sheet.put(_COUNT, 1, "N", LABEL)
        self.draft.scope[ROWS] = self.draft.book.define("N_rows", self.sheet.put(_COUNT, 2, count, INDEX))

    def put_scaling(self) -> None:
        sheet, scope = self.sheet, self.draft.scope
        for number, scaled in enumerate(self.draft.problem.scaling.columns):
            place = self.column + 1
            if not number:
                sheet.put(_MEAN, place - 1, self.say("data_sheet.mean"), LABEL)
                sheet.put(_SPREAD, place - 1, self.say("data_sheet.spread"), LABEL)
            term = substitute(scaled.term, self.ranges)
            plain = (
                scaled.term in self.ranges
                and not self.spare
                and self.columns[scaled.term] in self.typed.values()
            )
            mean = sheet.put(_MEAN, place, f.mean(term) if plain else self.average(term), NUMBER).fixed
            spread = f.spread(term) if plain else call("sqrt", self.average((term - mean) ** 2))
            scope[scaled.mean], scope[scaled.spread] = mean, sheet.put(_SPREAD, place, spread, NUMBER).fixed
            content = substitute(scaled.equation.expr, {**self.columns, **scope})
            cells = self.add(self.draft.words.heading(scaled.symbol), content, Role.DATA.cell.but(tidy=True))
            self.keep(scaled.symbol, cells, f"scaled_{scaled.symbol.name}")
        if self.spare:
            first = self.columns[COUNTED].at(0)
            area = Ref(sheet.name, first.row, first.column + 1, None, (int(self.rows[-1]), self.column))
            blank_unused(sheet, area, first.column)

    def average(self, values: Expr) -> Expr:
        count: Expr = self.draft.scope[ROWS]
        return f.total(values * self.ranges[COUNTED] if self.spare else values) / count

    def put_warning(self) -> Ref:
        """The first thing that is wrong with the table, in words."""
        count, cells = len(self.dataset), list(self.typed.values())
        below = Ref(
            self.sheet.name,
            int(self.rows[-1]) + 1,
            cells[0].column,
            0,
            (int(self.rows[-1]) + 1000, cells[-1].column),
        )
        moved = f.any_(
            f.above(f.formula("COUNTA({})", below.fixed, value=0.0), 0),
            f.formula(f"ROWS({{}})<>{len(self.rows)}", cells[0].whole, value=0.0),
        )
        table = Ref(
            self.sheet.name, int(self.rows[0]), cells[0].column, 0, (int(self.rows[-1]), cells[-1].column)
        ).fixed
        known = [f.total(cells.whole) for cells in self.recognised]
        good = add(f.formula("COUNT({})", table, value=float(count * len(self.dataset.numbers))), *known)
        expected = (
            f.formula("COUNTA({})", table, value=float(count * len(cells)))
            if self.spare
            else count * len(cells)
        )
        scaled = [self.ranges[symbol] for symbol in self.ranges if symbol.kind == Kind.SCALED]
        faults = {"added": moved, "blank": f.above(expected, good)}
        if self.spare:
            faults["empty"] = f.equal(self.draft.scope[ROWS], 0)
        if scaled:
            spreads = [self.draft.scope[column.spread] for column in self.draft.problem.scaling.columns]
            faults["constant"] = f.if_error(f.equal(f.least(*spreads), 0), 1)
        warning: Any = f"{FINE} {self.say('data_sheet.fine')}"
        for name, test in reversed(faults.items()):
            warning = f.if_(test, self.say(f"data_sheet.warning.{name}"), warning)
        longest = max((self.say(f"data_sheet.warning.{name}") for name in faults), key=len)
        cell = self.sheet.paragraph(_WARNING, 1, _TEXT_COLUMNS, warning, PROSE, longest)
        highlight(self.sheet, cell, f'LEFT({cell.spell(self.sheet.name)},1)<>"{FINE}"', fill=BAD)
        return cell
