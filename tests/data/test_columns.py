import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from gdsheet.data import read_table, table_from_columns
from gdsheet.errors import InputError


def column(cells, name="v"):
    return table_from_columns({name: cells}, "data")


def file(tmp_path, content, **options):
    path = tmp_path / "data.csv"
    path.write_text(content, encoding="utf-8")
    return read_table(path, **options)


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        (".5", 0.5),
        ("+1.5E3", 1500),
        ("1,234", 1234),
        ("1.234", 1.234),
        ("0,234", 0.234),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1.234.567", 1234567),
        ("1\u202f234,5", 1234.5),
        ("1’234.5", 1234.5),
        ("12,34,567", 1234567),
        ("$4,000", 4000),
        ("-$5", -5),
        ("$-5", -5),
        ("￥３，０００", 3000),
        ("\\3,000", 3000),
        ("12,5 €", 12.5),
        ("7.3%", 0.073),
        ("−７．５", -7.5),
        ("▲12", -12),
        ("($1,200)", -1200),
        ("45-", -45),
        ("65 kg", 65),
        ("25㎡", 25),
        ("TRUE", 1),
    ],
)
def test_numerals(typed, value):
    assert column([typed]).numbers("v").tolist() == [value]


@pytest.mark.parametrize(
    "stray",
    [
        "about 5",
        "inf",
        "1e999",
        "1_000",
        "10²",
        "①",
        "1 2",
        "1,2,3",
        "--5",
        "3-4",
        "<5",
        "#DIV/0!",
        "5k",
        "1.2.3",
    ],
)
def test_a_stray_is_named_with_its_place(stray):
    table = column(["1.5", stray, "3"])
    assert table.is_numeric("v")
    with pytest.raises(InputError) as caught:
        table.numbers("v")
    assert f'line 2, column v: "{stray}"' in str(caught.value)


@pytest.mark.parametrize(
    "gap", ["", " ", "NA", "n/a", "NaN", "***", "-", "?", "#N/A", "null", "Absent", "欠席", None, np.nan]
)
def test_missing_values(gap):
    table = column(["1", gap, "3"])
    np.testing.assert_array_equal(table.numbers("v"), [1, np.nan, 3])
    assert table.texts("v") == ["1", None, "3"]


@pytest.mark.parametrize(
    ("cells", "culprit"),
    [
        (["2 kg", "3 kg", "500 g"], "500 g"),
        (["5%", "6%", "7"], "7"),
        (["$5", "$6", "€7"], "€7"),
        (["1.5", "2.5", "3,5"], "3,5"),
        (["245,000", "198,500", "310,000", "1,50"], "1,50"),
    ],
)
def test_a_column_keeps_to_one_unit_and_one_mark(cells, culprit):
    with pytest.raises(InputError, match=f'v: "{culprit}"'):
        column(cells).numbers("v")


def test_other_columns_settle_the_decimal_mark(tmp_path):
    assert file(tmp_path, "x;y\n1,5;1.234\n2;2.500\n").numbers("y").tolist() == [1234, 2500]
    assert file(tmp_path, "x;y\n1.5;1.234\n2;2.500\n").numbers("y").tolist() == [1.234, 2.5]


def test_a_true_ambiguity_names_the_option(tmp_path):
    content = "x;y\n1;950\n2;1.234\n"
    with pytest.raises(InputError, match=r"line 3, column y.*--decimal"):
        file(tmp_path, content).numbers("y")
    assert file(tmp_path, content, decimal=",").numbers("y").tolist() == [950, 1234]
    assert file(tmp_path, content, decimal=".").numbers("y").tolist() == [950, 1.234]
    assert file(tmp_path, content).numbers("x").tolist() == [1, 2]


def test_texts_are_as_typed():
    assert column([" 007 ", 12.0, 1.5, 2**60, "NA"]).texts("v") == ["007", "12", "1.5", str(2**60), None]
    assert column(["None", "Some", "-", ""]).texts("v") == ["None", "Some", "-", None]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("x", [1, 2, 3], None),
        ("Year", [2001, 2002, 2003], None),
        ("No. of rooms", [1, 2, 3], None),
        ("NO", [4, 9, 4], None),
        ("index", [99.5, 101.2, 103], None),
        ("humid", [40, 50, 60], None),
        ("x", [1, 1, "oops"], None),
        ("", [0, 1, 2], "index"),
        ("Unnamed: 0", [0, 4, 2], "index"),
        ("No.", [1, 2, 3], "index"),
        ("ID", [17, 4, 9], "id"),
        ("PassengerId", [1, 2, 3], "id"),
        ("出席番号", [1, 2, 1], "id"),
        ("x", [5, 5, None], "constant"),
        ("class", ["1組", "2組", "1組"], "text"),
        ("when", ["2024-01-31", "31.01.2024", "2024年1月31日"], "date"),
        ("when", [datetime.date(2024, 1, 31), datetime.datetime(2024, 2, 1, 9)], "date"),
        ("when", np.array(["2024-01-31", "2024-02-01"], dtype="datetime64[ns]"), "date"),
        ("Date", [45293, 45335], "date"),
        ("x", [None, "NA", ""], "empty"),
    ],
)
def test_why_a_column_is_no_default_feature(name, cells, reason):
    table = column(cells, name)
    assert table.unfit(table.names[0]) == reason


def test_finding_columns():
    table = table_from_columns(
        {"Floor area": [1], "価格（円）": [2], "t": [3], "T": [4], "ab": [5], "AB": [6]}, "d"
    )
    assert table.find(" floor  AREA") == "Floor area"
    assert table.find("価格(円)") == "価格（円）"
    assert table.find("T") == "T"
    assert table.find("Ab") is None
    with pytest.raises(InputError, match="Did you mean Floor area"):
        table.require("Floor aera")


def test_a_data_frame():
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None], dtype="Int64"),
            "single": np.array([0.5, 2], dtype=np.float32),
            "passed": [True, False],
            "exact": [Decimal("1.234"), Decimal(2)],
            "kind": pd.Categorical(["a", None]),
            7: pd.to_datetime(["2024-01-31", None]),
        }
    )
    table = table_from_columns(frame, "frame")
    numbers = [table.numbers(name) for name in ("count", "single", "passed", "exact")]
    np.testing.assert_array_equal(numbers, [[1, np.nan], [0.5, 2], [1, 0], [1.234, 2]])
    assert table.texts("kind") == ["a", None]
    assert table.texts("7") == ["2024-01-31", None]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({}, "empty"),
        ({"x": []}, "no rows"),
        ({"x": [1, 2], "y": [1]}, "column y has 1"),
        ({"x": 3}, "column x"),
        ({"x": np.ones((2, 2))}, "column x"),
        ({"x": range(4)}, "--sample"),
    ],
)
def test_bad_columns(columns, cause):
    with pytest.raises(InputError, match=cause):
        table_from_columns(columns, "data", max_rows=3)


def test_a_short_row_has_gaps_at_its_end(tmp_path):
    table = file(tmp_path, "a,b,c\n1,2,3\n4,5\n6,7,8\n9,10,11\n")
    np.testing.assert_array_equal(table.numbers("c"), [3, np.nan, 8, 11])
