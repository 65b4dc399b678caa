"""Long tables. Each test lowers the size from which a table counts as long, so that a short one will do."""

import tracemalloc

import numpy as np
import openpyxl
import pytest
from engines import Calc, assert_recalculates, needs_office
from oracle import synthetic

import gdsheet
from gdsheet.data import read_table
from gdsheet.errors import InputError


def labelled(rows, classes, noise):
    random = np.random.RandomState(rows)
    inputs = random.normal(size=(rows, 2))
    scores = inputs @ random.normal(size=(2, classes)) + noise * random.gumbel(size=(rows, classes))
    return {"p": inputs[:, 0], "q": inputs[:, 1], "y": np.array([*"abcde"])[scores.argmax(axis=1)]}


@needs_office
@pytest.mark.parametrize("data", [synthetic(300), labelled(300, 2, 1)], ids=["numbers", "classes"])
def test_a_networks_loss_over_many_rows_is_one_formula(data, tmp_path, monkeypatch):
    monkeypatch.setattr("gdsheet.program.problem._ROOMY", 500)
    options = {"hidden": "3", "batch_size": 16, "steps": 15, "test_rows": 100, "scale": "standard"}
    (path,) = gdsheet.build(data, learning_rate=0.05, output=tmp_path, format="xlsx", **options).files
    book = openpyxl.load_workbook(path, read_only=True)
    assert book["Epochs"].max_row < 10 and book["Test"].max_row < 10
    assert_recalculates(path, office=True)
    edited, report = Calc(path).edit("learning_rate", 0.02), gdsheet.run(data, learning_rate=0.02, **options)
    assert (edited["verdict"], edited["best_step"]) == (report.verdict, report.best_step)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (synthetic(18000, 10), {}),
        (labelled(10000, 5, 1), {}),
        (synthetic(8000), {"hidden": "4,3", "steps": 50}),
        (synthetic(100), {"detail": "all", "steps": 800}),
        (synthetic(100), {"hidden": "4", "steps": 800}),
        (synthetic(20), {"steps": 50_000}),
    ],
)
def test_too_large_a_workbook_is_refused_before_any_step_with_options_that_fit(
    data, options, tmp_path, monkeypatch
):
    monkeypatch.setattr("gdsheet.limits.FORMULAS", 200_000)
    options = {**options, "output": tmp_path, "format": "xlsx"}
    with monkeypatch.context() as patch, pytest.raises(InputError, match="too large") as refusal:
        patch.setattr("gdsheet.building.descend", pytest.fail)
        gdsheet.build(data, **options)
    words = str(refusal.value).partition("fit: ")[2].split()
    smaller = {flag[2:].replace("-", "_"): value for flag, value in zip(words[::2], words[1::2], strict=True)}
    assert gdsheet.build(data, **{"steps": 20} | options | smaller).files[0].exists()


@pytest.mark.parametrize(("noise", "is_separable"), [(0, True), (1, False)])
def test_a_sample_tells_whether_classes_are_separable(noise, is_separable, monkeypatch):
    monkeypatch.setattr("gdsheet.descent.optimum.escape._SAMPLED", 0)
    report = gdsheet.run(labelled(3000, 4, noise), steps=3, learning_rate=0.01).to_dict()
    assert (report["reason"] == "no-optimum") == is_separable


def test_one_stray_row_outside_the_sample_gives_an_optimum_and_a_rare_label_takes_it_away(monkeypatch):
    monkeypatch.setattr("gdsheet.descent.optimum.escape._SAMPLED", 0)
    place = np.linspace(0, 3, 3000, endpoint=False)
    labels, rare = np.array([*"abc"])[place.astype(int)], np.zeros(3000)
    labels[[3, 1503, 2993]], rare[5] = ["c", "a", "b"], 1

    def reason(**columns):
        return gdsheet.run({"p": place, **columns, "y": labels}, steps=3, learning_rate=0.01).to_dict()[
            "reason"
        ]

    assert reason() != "no-optimum"
    assert reason(q=rare) == "no-optimum"


def test_least_squares_in_pieces_agrees_with_numpy():
    *inputs, actual = (data := synthetic(9000, 3)).values()
    best = np.linalg.lstsq(np.column_stack([*inputs, np.ones(9000)]), actual)[0]
    assert list(gdsheet.run(data, steps=1).exact.values()) == pytest.approx(best, rel=1e-10)


def test_reading_takes_a_few_times_the_files_size(tmp_path, monkeypatch):
    monkeypatch.setattr("gdsheet.limits.FILE_BYTES", 2_000_000)  # so much is set aside to read into
    values, path = np.random.RandomState(0).normal(size=(8000, 25)), tmp_path / "long.csv"
    np.savetxt(path, values, "%.6f", ",")
    tracemalloc.start()
    table = read_table(path, encoding="utf-8")
    assert table.numbers("y") == pytest.approx(values[:, -1], abs=1e-6)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 7 * path.stat().st_size
