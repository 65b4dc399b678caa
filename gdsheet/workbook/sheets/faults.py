"""What a careless edit can break, and how to mend it. Any of these takes the place of the verdict."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from gdsheet.algebra.axes import total
from gdsheet.algebra.expression import ONE, Expr, Kind, Sym, call
from gdsheet.algebra.logic import above, all_of, at_most, cases, equal, fails, holds
from gdsheet.algebra.simplify import add
from gdsheet.program.dataset import Code
from gdsheet.program.recipe import ROWS
from gdsheet.workbook import formulas as f
from gdsheet.workbook.cells import Cell, Cells, Name, value_of
from gdsheet.workbook.setup import Setup
from gdsheet.workbook.sheets.data import FINE, Typed, TypedTable
from gdsheet.workbook.sheets.readings import Readings
from gdsheet.workbook.styles import INDEX, LABEL, PLAIN

Checks = dict[str, Expr]  # by the key of the message for when it fails


class Input(NamedTuple):
    """A yellow cell on Start."""

    name: Name
    label: Cell
    limits: Checks


def in_the_table(setup: Setup, typed: TypedTable, readings: Readings) -> Cell:
    """The first thing that is wrong, in words, or else words that start with FINE."""
    first = typed.columns[0].heading
    checks = {column.name: _of_column(setup, column, first, readings) for column in typed.columns}
    lines = list(checks.items())
    if typed.switch and readings.switch:
        usable = equal(_zeros_and_ones(readings.switch), _filled(readings.switch))
        lines.append((typed.switch.name, {**_in_place(typed.switch, first), "switch": usable}))
        lines.append(("", {"empty": above(setup.scope[ROWS], 0)}))
    if readings.overlay:
        lines.append(("", {"overlay": readings.overlay.is_whole}))
    lines += [(name, {"label_gone": test}) for name, test in _labels_occur(setup, readings).items()]
    lines += [
        (
            setup.words.spell(column.term),
            {"constant": above(setup.scope[column.spread], 1e-12 * call("abs", setup.scope[column.mean]))},
        )
        for column in setup.problem.scaling.columns
    ]
    return _first_fault(setup, "table_checks", lines, f"{FINE} {setup.say('data_sheet.fine')}")


def in_the_inputs(setup: Setup, inputs: Sequence[Input], column: Cell) -> Cell:
    """Likewise, or else nothing. `column` is a cell that is no input, in the column where they all belong."""
    lines = []
    for name, label, limits in inputs:
        stays = f.formula(
            "AND(ROW({0})=ROW({1}),COLUMN({0})=COLUMN({2}))", name, label.fixed, column.fixed, value=1.0
        )
        is_number = f.formula("ISNUMBER({})", name, value=1.0)
        lines.append((str(label.value), {"moved": stays, "number": is_number, **limits}))
    return _first_fault(setup, "input_checks", lines, "")


def _first_fault(setup: Setup, key: str, lines: Sequence[tuple[str, Checks]], otherwise: str) -> Cell:
    """A line for each thing to check, with the number of its first fault."""
    say, kinds = setup.say, list(dict.fromkeys(kind for _, checks in lines for kind in checks))
    listing = setup.table(key, len(lines))
    names = listing.name(say("workings.checked"), [name for name, _ in lines])
    numbered = [
        [(fails(holds(test)), kinds.index(kind) + 1) for kind, test in checks.items()] for _, checks in lines
    ]
    codes = listing.column(say("workings.fault")).put_each([cases(pairs, 0) for pairs in numbered], INDEX)
    faulty = listing.add(say("workings.is_faulty"), call("sign", codes), INDEX)
    place = f.match(1, faulty.whole)
    name = f.index(names.whole, place)
    rows = len(setup.problem.dataset) + setup.problem.settings.spare_rows
    messages = [
        f.fill_in(
            say.pieces(
                f"fault.{kind}", rows=rows, last=setup.run.steps, words=setup.problem.dataset.sentence_length
            ),
            name=name,
        )
        for kind in kinds
    ]
    message = f.either(
        equal(f.total(faulty.whole), 0), otherwise, f.choose(f.index(codes.whole, place), *messages)
    )
    line = setup.workings.line()
    line.put(say("workings.first_fault"), LABEL)
    return line.put(message, PLAIN).fixed


def _in_place(column: Typed, first: Cell) -> Checks:
    return {
        "heading": f.formula("ISTEXT(INDEX({},1))", column.cells, value=1.0),
        "shifted": f.formula("ROW({})=ROW({})", column.heading, first, value=1.0),
    }


def _filled(cells: Cells) -> Expr:
    return f.formula('SUMPRODUCT(1*({}<>""))', cells.whole, value=float((cells.value != "").sum()))


def _zeros_and_ones(cells: Cells) -> Expr:
    count = float((cells.value != "").sum())
    return f.formula("MIN(COUNT({0}),COUNTIF({0},0)+COUNTIF({0},1))", cells.whole, value=count)


def _of_column(setup: Setup, column: Typed, first: Cell, readings: Readings) -> Checks:
    problem, cells = setup.problem, readings.read[column.name]
    count, filled = float(len(problem.dataset)), _filled(cells)
    checks = _in_place(column, first)
    checks["error"] = at_most(0, filled)
    checks["added"] = at_most(f.formula("COUNTA({})", column.cells, value=count + 1) - 1, filled)
    if not problem.settings.spare_rows:
        checks["blank"] = equal(filled, count)
    if problem.dataset.sentence_length:
        return checks | _of_sentences(setup, readings)
    if column.name in problem.dataset.levels:
        return checks | {"label": equal(readings.known_labels(column.name), filled)}
    checks["text"] = equal(f.formula("COUNT({})", cells.whole, value=count), filled)
    if column.name in problem.dataset.targets and problem.classes:
        checks["class"] = equal(_zeros_and_ones(cells), filled)
    elif column.name in problem.dataset.targets and problem.loss.link:
        checks["share"] = equal(f.formula('COUNTIFS({0},">=0",{0},"<=1")', cells.whole, value=count), filled)
    return checks


def _of_sentences(setup: Setup, readings: Readings) -> Checks:
    dataset = setup.problem.dataset
    words = [readings.coded[code] for code in dataset.codes.values()]
    known = add(*(f.total(above(readings.columns[code].whole, 0)) for code in dataset.codes))
    spaces = f.formula(
        'SUMPRODUCT(LEN({0})-LEN(SUBSTITUTE({0}," ","")))',
        readings.coded[Code(dataset.targets[0])].whole,
        value=lambda texts: float(sum(text.count(" ") for text in texts)),
    )
    typed = add(*map(_filled, words))
    return {
        "word": equal(known, typed),
        "length": all_of(
            equal(_filled(words[1]), _filled(words[0])),
            equal(replace(spaces, is_matrix=True) + _filled(words[0]), typed),
        ),
    }


def _labels_occur(setup: Setup, readings: Readings) -> Mapping[str, Expr]:
    """A table that has lost a label would be read as another model."""
    problem, dataset = setup.problem, setup.problem.dataset
    shares: dict[str, list[Sym]] = {}
    for symbol in readings.columns:
        if symbol in dataset.indicators:
            shares.setdefault(dataset.indicators[symbol][0], []).append(symbol)
        elif problem.classes and symbol.kind == Kind.DATA and symbol.name in dataset.targets:
            shares[symbol.name] = [symbol]
    tests = {}
    for name, columns in shares.items():
        has_all = len(columns) == len(dataset.levels.get(name, ()))
        counts = [total(each) for each in (columns if has_all else [*columns, ONE - add(*columns)])]
        test = readings.rows(slice(None)).summed(above(call("min", *counts), 0), {})
        # A 0/1 target may have had one class from the start, if the loss was named.
        if value_of(test):
            tests[name] = test
    return tests
