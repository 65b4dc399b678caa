"""Charts and spare rows, as Excel and Google Sheets need them."""

import re
import zipfile

import numpy as np
import openpyxl
import pytest
from engines import Calc, assert_recalculates
from lint import lint

import gdsheet
from gdsheet.workbook.layout import Stack
from gdsheet.workbook.xlsx.book import Book
from gdsheet.workbook.xlsx.charts import Chart, Trace
from gdsheet.workbook.xlsx.package import Package

BLANK = (None, "")


def drawn(path, calc, number, tab="Start", gaps=False):
    """The points of each series of a chart, from the engine's values."""

    def column(source):
        sheet, left, top, _, bottom = (pair := openpyxl.utils.range_to_tuple(source.numRef.f))[0], *pair[1]
        index = calc.sheets.index(sheet)
        return [calc.model.get_cell_value(index, row, left) for row in range(top, bottom + 1)]

    chart = openpyxl.load_workbook(path)[tab]._charts[number]
    return [
        [(x, y) for x, y in zip(column(each.xVal), column(each.yVal), strict=True) if gaps or y not in BLANK]
        for each in chart.series
    ]


def test_a_loss_that_overflows_after_an_edit_stops_there(workbook):
    path = workbook("line", steps=70)
    (points,) = drawn(path, Calc(path).edit("learning_rate", 500), 1)
    losses = gdsheet.run("line", steps=70, learning_rate=500).losses
    last = int(points[-1][0])
    assert 30 < last < 70 and losses[last] <= 1e300 < losses[last + 1]
    assert np.allclose(points, [(min(step, last), losses[min(step, last)]) for step in range(71)], rtol=1e-9)


def test_a_diverged_build_keeps_errors_out_of_its_charts(workbook):
    path = workbook("line", steps=70, learning_rate=500, compare="0.03,500")
    assert lint(path) == []
    assert_recalculates(path, errors=True)


def test_a_loss_that_reaches_zero_stays_off_a_log_axis(workbook):
    path = workbook(
        {"x": [1, -1], "y": [2, -2]}, model="y = a*x", steps=4, learning_rate=0.1, compare="0.1,gd"
    )
    assert "logBase" in "".join(map(str, parts(path).values()))
    exact, _ = drawn(path, Calc(path).edit("start_a", 2), 0)
    assert exact == [(0, 1)] * 5  # one unseen point: a line has no marker


def test_a_long_run_draws_its_own_steps(workbook):
    path = workbook("line", steps=1600, detail=1, learning_rate=0.001)
    (points,) = drawn(path, Calc(path), 1)
    steps, losses = np.transpose(points)
    assert len(steps) < 1600 == steps[-1]
    assert np.allclose(losses, gdsheet.run("line", steps=1600, learning_rate=0.001).losses[steps.astype(int)])


def test_contours_are_lines_that_never_join_two_heights(workbook):
    path = workbook(None, minimize="x^2 + 2*y^2")
    contours = openpyxl.load_workbook(path)["Start"]._charts[0].series[0]
    assert contours.spPr.ln.solidFill and contours.marker.symbol is None
    points = drawn(path, Calc(path), 0, gaps=True)[0]
    heights = np.array([np.nan if y in BLANK else x**2 + 2 * y**2 for x, y in points])
    assert np.nanmax(np.abs(np.diff(heights))) < 0.02 < 4 < np.nanmax(heights) - np.nanmin(heights)


def test_mini_batches_draw_each_parameter_at_every_step(lesson_workbook):
    path, run = lesson_workbook("sgd"), gdsheet.run("sgd")
    assert np.allclose(drawn(path, Calc(path), 2), [list(enumerate(run.path[name])) for name in "ab"])


def test_a_race_is_also_drawn_above_the_lowest_loss(workbook):
    path = workbook("line", steps=20, compare="0.01,0.03")
    for points, rate in zip(drawn(path, Calc(path), 1, "Compare"), (0.01, 0.03), strict=True):
        assert np.allclose(
            points, list(enumerate(gdsheet.run("line", steps=20, learning_rate=rate).losses - 2))
        )


def test_named_points_carry_their_names_in_place_of_a_legend(tmp_path):
    book = Book("", "Calibri")
    front, book.workings = Stack(book.sheet("Front")), Stack(book.sheet("Workings"))
    listing = front.listing(2)
    x, y = listing.add("x", np.array([1.0, 2.0])), listing.add("y", np.array([3.0, 5.0]))
    traces = [Trace(name, x[n : n + 1], y[n : n + 1], "000000", "named") for n, name in enumerate("AB")]
    front.beside().charts([Chart("Map", "x", "y", traces)], (10, 8))
    with (path := tmp_path / "map.xlsx").open("wb") as stream:
        Package(book).write(stream)
    (chart,) = openpyxl.load_workbook(path).worksheets[0]._charts
    assert [(each.tx.v, each.dLbls.showSerName) for each in chart.series] == [("A", True), ("B", True)]
    assert chart.legend is None
    assert drawn(path, Calc(path), 0, "Front") == [[(1, 3)], [(2, 5)]]


def parts(path):
    with zipfile.ZipFile(path) as package:
        return {name: package.read(name).decode() for name in package.namelist()}


@pytest.mark.parametrize(
    ("lesson", "pattern", "planted", "fault"),
    [
        ("line", r"(<xVal><numRef><f>\w+!\$A\$)\d+", r"\g<1>1", "X ranges"),
        ("line", r"(><f>IF\(IFERROR\(ABS[^<]*</f><v>)[^<]*", r' t="e"\1#NUM!', "an error"),
        ("line", r"(<scaling>)(?=((?!<scaling>).)*</plotArea>)", r'\1<logBase val="10"/>', "no logarithm"),
        ("class-data", r'(?<=<dxf>)<font><color rgb="00FFFFFF"\s*/></font>', "", "number format alone"),
    ],
)
def test_the_lint_finds_a_planted_fault(lesson_workbook, tmp_path, lesson, pattern, planted, fault):
    with zipfile.ZipFile(path := tmp_path / "planted.xlsx", "w") as package:
        for name, xml in parts(lesson_workbook(lesson)).items():
            package.writestr(name, re.sub(pattern, planted, xml, count=1))
    assert any(fault in each for each in lint(path))
