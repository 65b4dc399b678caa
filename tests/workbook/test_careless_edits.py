"""Whatever is done to the table, the workbook agrees with `run` on the saved file, or says what is broken."""

import random

import numpy as np
import openpyxl
import pytest
from engines import Calc, edit_in_office, needs_office
from oracle import synthetic

import gdsheet

ATTENTION = "✗ The table needs attention"
SPARE = {"model": "y = w*x1 + b", "scale": "standard", "learning_rate": 0.2, "steps": 40}
JOBS = {
    "spare rows": (synthetic(6, 1), SPARE | {"spare_rows": 6}),
    "plain": (
        synthetic(8),
        {"features": "x1,x2", "target": "y", "learning_rate": 0.2, "steps": 150, "detail": 2},
    ),
    "test rows": (
        synthetic(12, 1, classes=2),
        {"target": "y", "learning_rate": 2, "steps": 90, "test_rows": 2, "detail": 2},
    ),
    "labels": (
        synthetic(9, 1, classes=3),
        {"target": "y", "learning_rate": 1, "steps": 20, "spare_rows": 3, "detail": 2},
    ),
}


def rows_of(path):
    """The first and the last yellow row on Data."""
    name = next(
        name for key, name in openpyxl.load_workbook(path).defined_names.items() if key.startswith("data_")
    )
    return openpyxl.utils.range_boundaries(next(name.destinations)[1])[1::2]


def careless(draw, first, last, width):
    """One thing that a hurried person does to the table."""
    left, right = sorted(draw.choice("BCD"[:width]) for _ in range(2))
    top = draw.randint(first, last)
    bottom, to = min(last, top + draw.choice([0, 0, 1, 20])), draw.randint(first, last + 1)
    some, edge = f"Data.{left}{top}:{right}{bottom}", "BCD"[width - 1]
    whole = f"Data.B{top}:{edge}{top}"
    do, *arguments = draw.choice(
        [
            ("cut", some, f"Data.{left}{to}"),
            ("cut", whole, f"Data.B{to}"),
            ("cut", f"Data.A{top}:Z{top}", f"Data.A{to}"),
            ("copy", some, f"Data.{left}{to}"),
            ("copy", whole, f"Data.B{to}"),
            ("type", whole, *(draw.randint(0, 1) for _ in range(width))),
            ("type", f"Data.{left}{top}", draw.choice(["", "no", 2, 0.5, "'7", "=1/0", "a"])),
            ("sort", f"Data.A{first}:Z{last}", draw.randint(1, width)),
            ("sort", f"Data.{left}{first}:{left}{last}", 0),
            ("insert", some, draw.choice(["DOWN", "ROWS", "COLUMNS"])),
            ("delete", some, draw.choice(["UP", "ROWS", "ROWS", "COLUMNS"])),
            ("delete", f"Data.A{first - 1}", "ROWS"),
            ("insert", f"Data.A{draw.choice([1, first])}", "ROWS"),
        ]
    )
    return {"do": do, "with": arguments}


def outcomes(path, edits, options, folder):
    """After each edit, the verdict. Unless that names a fault, everything is checked against `run`."""
    names = ["verdict", "final_loss", *(f"final_{name}" for name in gdsheet.run(path, **options).parameters)]
    edits = [
        {**edit, "save": str(folder / f"{n}.xlsx")} if "with" in edit else edit
        for n, edit in enumerate(edits)
    ]
    for edit, found in zip(edits, edit_in_office(path, edits, names), strict=True):
        verdict, *numbers = found["values"].values()
        if "save" in edit and not verdict.startswith(ATTENTION):
            result = gdsheet.run(edit["save"], **options)
            assert numbers == pytest.approx([result.loss, *result.parameters.values()], rel=1e-6, abs=1e-9), (
                edit
            )
            assert verdict == result.verdict or (verdict[0] == "…" and result.status != "diverged"), edit
        yield verdict


@needs_office
@pytest.mark.parametrize("name", JOBS)
def test_a_series_of_careless_edits_never_ends_in_a_wrong_number(workbook, tmp_path, name):
    data, options = JOBS[name]
    path, draw, edits = workbook(data, **options), random.Random(name), []
    for _ in range(10):
        edits += [*(careless(draw, *rows_of(path), len(data)) for _ in range(2)), {"do": "reopen"}]
    verdicts = [each for n, each in enumerate(outcomes(path, edits, options, tmp_path)) if n % 3 < 2]
    assert 0.1 < np.mean([verdict.startswith(ATTENTION) for verdict in verdicts]) < 0.9


@needs_office
def test_cuts_sorts_and_whole_rows_within_the_table_simply_work(workbook, tmp_path):
    path = workbook("class-data")
    first, _ = rows_of(path)
    edits = [
        ("cut", f"Data.B{first + 4}:C{first + 4}", f"Data.B{first + 5}"),
        ("type", f"Data.B{first + 4}:C{first + 4}", 140, 190),
        ("cut", f"Data.B{first}:C{first}", f"Data.B{first + 9}"),
        ("cut", f"Data.A{first + 1}:Z{first + 1}", f"Data.A{first + 12}"),
        ("insert", f"Data.A{first}", "ROWS"),
        ("type", f"Data.B{first}:C{first}", 160, 150),
        ("delete", f"Data.A{first + 3}", "ROWS"),
        ("sort", f"Data.A{first}:D{first + 30}", 2),
        ("insert", "Data.C1", "COLUMNS"),
    ]
    options = {"model": "height = w*span + b", "scale": "standard", "learning_rate": 0.1, "steps": 60}
    edits = [{"do": do, "with": arguments} for do, *arguments in edits]
    assert {verdict[0] for verdict in outcomes(path, edits, options, tmp_path)} == {"✓"}


@needs_office
def test_an_input_cell_that_is_moved_is_noticed(lesson_workbook):
    path = lesson_workbook("line")
    cell = next(openpyxl.load_workbook(path).defined_names["learning_rate"].destinations)[1].replace("$", "")
    edits = [{"do": "insert", "with": ["Start.A2", "ROWS"]}, {"do": "reopen"}]
    edits += [{"do": "cut", "with": [f"Start.{cell}", "Start.B70"]}]
    verdicts = [found["values"]["verdict"] for found in edit_in_office(path, edits, ["verdict"])]
    assert ["was moved" in verdict for verdict in verdicts] == [False, False, True]


@pytest.mark.parametrize(
    ("lesson", "name", "value", "words"),
    [
        ("line", "learning_rate", 0, "nothing moves"),
        ("line", "learning_rate", "", "blank or holds text"),
        ("line", "learning_rate", "fast", "blank or holds text"),
        ("line", "learning_rate", -0.01, "uphill"),
        ("line", "start_a", "one", "blank or holds text"),
        ("optimizers", "momentum", 9, "at least 0 and below 1"),
        ("xor", "data_y", 2, "only 0 and 1"),
        ("class-data", "use_row", "no", "1 to use a row"),
        ("class-data", "use_row", 2, "1 to use a row"),
        ("class-data", "data_span", "150 cm", "span has text"),
    ],
)
def test_a_bad_entry_is_named(lesson_workbook, lesson, name, value, words):
    verdict = Calc(lesson_workbook(lesson)).edit(name, value)["verdict"]
    assert verdict.startswith("✗") and words in verdict


def test_a_class_that_is_edited_away_is_noticed(workbook):
    calc = Calc(workbook({"x": [1, 2, 3, 4], "y": [*"abcc"]}, target="y", steps=3))
    assert "no longer occurs" in calc.edit("data_y", "b")["verdict"]


def test_a_workbook_of_the_first_release_is_still_a_data_file(request):
    result = gdsheet.run(request.path.with_name("release-0.1.xlsx"))
    assert list(result.exact.values()) == pytest.approx(
        np.polyfit([150, 158, 165, 171, 182], [153, 157, 167, 169, 180], 1)
    )
