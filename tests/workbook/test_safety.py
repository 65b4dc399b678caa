import csv
import re
import zipfile

import openpyxl
import pytest
from engines import Calc, assert_recalculates, needs_office, recalculated_in_office
from lint import lint
from oracle import synthetic

import gdsheet
from gdsheet.errors import GdsheetError, InputError
from gdsheet.workbook.verify import read_values, verify_workbook

DEEP = "h0 = x1;" + "".join(f"h{n + 1} = sin(sin(h{n}));" for n in range(33)) + "y = w*h33"
AWKWARD = ["=1+1", "</script>", "A1", "{{ x }}", 'a "b" & {0}', "a b", "a-b", "広さ (m²)", "«limit»"]


@pytest.mark.parametrize("target", ["=SUM(A1)", "label"])
def test_users_text_stays_text(tmp_path, target):
    columns = list(synthetic(40, len(AWKWARD)).values())
    actual = ["=2+2", 'say "hi"', "<b>", "*"] * 10 if target == "label" else columns[-1]
    data = {**dict(zip(AWKWARD, columns, strict=False)), target: actual}
    path, table = gdsheet.build(data, title="=cmd|x\x07", output=tmp_path, format="xlsx,csv", steps=2).files
    assert lint(path) == []
    assert_recalculates(path)
    book = openpyxl.load_workbook(path)
    assert (book["Start"]["A1"].data_type, book["Start"]["A1"].value) == ("s", "=cmd|x ")
    assert {"data_a_b", "data_a_b_2", "data_A1", "data_広さ__m__"} <= set(book.defined_names)
    assert any(row[1 : 2 + len(AWKWARD)] == list(data) for row in read_values(path)["Data"])
    assert not any(
        cell.startswith("=") for row in csv.reader(table.read_text("utf-8-sig").splitlines()) for cell in row
    )


def test_a_parameter_cannot_take_a_contracted_name(workbook):
    calc = Calc(
        workbook(synthetic(6), model="y = loss*x1 + A*x2 + a", init="a=1,A=2", steps=3, learning_rate=0.1)
    )
    result = gdsheet.run(
        synthetic(6), model="y = loss*x1 + A*x2 + a", init="a=1,A=2", steps=3, learning_rate=0.1
    )
    assert (calc["final_loss"], calc["final_loss_2"]) == pytest.approx(
        (result.loss, result.parameters["loss"])
    )
    assert (calc["start_A"], calc["start_a_2"]) == (2, 1)


def test_left_out_rows_are_named_on_data(workbook):
    path = workbook({"x": [1, None, 3, 4], "y": [1, 2, 3, 5]})
    assert any("x is missing" in str(row[0]) for row in read_values(path)["Data"])


def test_an_edited_workbook_and_the_input_are_never_replaced(tmp_path):
    (path,) = gdsheet.build("line", output=tmp_path, format="xlsx").files
    gdsheet.build("line", output=tmp_path, format="xlsx", steps=3)
    openpyxl.load_workbook(path).save(path)
    edited = path.read_bytes()
    with pytest.raises(GdsheetError, match="--force"):
        gdsheet.build("line", output=tmp_path)
    with pytest.raises(GdsheetError, match=r"line\.xlsx"):
        gdsheet.build(path, output=tmp_path, force=True)
    assert path.read_bytes() == edited
    assert not (tmp_path / "line.html").exists()


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (synthetic(1000), {"steps": 50_000, "detail": "all"}, "limit is 5,000,000"),
        ({"x": [1, 1e200], "y": [1, 2]}, {}, "line 2, column x"),
        (synthetic(5), {"model": DEEP, "steps": 1}, "nest more than 64"),
        (synthetic(5, 200), {}, "limit is 200"),
        (synthetic(5), {"hidden": "40,40"}, "limit is 1,000"),
        (synthetic(5), {"steps": 100_001}, "100,000"),
        (synthetic(50), {"epochs": 5000, "batch_size": 1}, "limit is 100,000"),
        (synthetic(100_001, 1), {}, "--sample"),
        (synthetic(5), {"hidden": "2", "detail": 2, "steps": 9}, "every step written out"),
    ],
)
def test_limits_are_refused_with_a_remedy(tmp_path, data, options, words):
    with pytest.raises(InputError, match=words):
        gdsheet.build(data, output=tmp_path, **options)
    assert list(tmp_path.iterdir()) == []


def count_formulas(path):
    with zipfile.ZipFile(path) as package:
        return sum(
            len(re.findall(rb"<f[ >]", package.read(name)))
            for name in package.namelist()
            if "worksheets/s" in name
        )


def test_size_grows_as_rows_plus_steps(workbook):
    path = workbook(synthetic(97, 1), learning_rate=0.01, steps=1500)
    assert count_formulas(path) < 55_000
    assert path.stat().st_size < 1_000_000


def test_a_networks_automatic_steps_stop_at_half_a_million_formulas_and_say_so(tmp_path):
    result = gdsheet.build(synthetic(60), hidden="4", output=tmp_path, format="xlsx")
    assert 350_000 < count_formulas(result.files[0]) <= 500_000
    assert "to keep the workbook responsive" in str(result)


def tampered(path, pattern, replacement):
    """With one change on the Steps sheet."""
    copy = path.with_name("tampered.xlsx")
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy, "w") as target:
        for name in source.namelist():
            xml = source.read(name).decode()
            if name.endswith("sheet3.xml"):
                xml, count = re.subn(pattern, replacement, xml, count=1)
                assert count == 1
            target.writestr(name, xml)
    return copy


@pytest.mark.parametrize("office", [False, pytest.param(True, marks=needs_office)])
@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r"(<f>0\.5\*[^<]*</f><v>\d+\.0)", r"\g<1>00001"),
        (r"<f>-learning_rate", "<f>learning_rate"),
        (r"(<f>\$[A-Z]\$\d+</f><v>)[^<]*", r"\g<1>7"),
        (r"(<f>SUMPRODUCT[^<]*</f>)<v>[^<]*</v>", r"\1"),
    ],
)
def test_verify_finds_a_planted_fault(workbook, office, pattern, replacement):
    path = tampered(workbook("line", steps=4), pattern, replacement)
    verdict = verify_workbook(path, recalculated_in_office if office else lambda each: Calc(each).grids())
    assert not verdict.passed
    assert any(message.values.get("cell", "").startswith("Steps!") for message in verdict.messages)


def test_the_lint_finds_a_planted_fault(workbook):
    path = workbook("line", steps=2)
    assert lint(tampered(path, "<v>1</v>", "<v>nan</v>"))
    assert lint(tampered(path, "SUMPRODUCT", "OFFSET"))
    assert lint(tampered(path, '<c r="B7"', '<c r="A7"'))


def test_a_chaotic_run_is_verified_one_step_at_a_time(workbook):
    path = workbook(
        synthetic(8), hidden="3", activation="tanh", optimizer="rmsprop", learning_rate=0.5, steps=150
    )
    verdict = verify_workbook(path, lambda each: Calc(each).grids())
    assert verdict.passed, verdict.messages
    assert verdict.messages[-1].key == "verify.stepwise"


def test_a_network_on_a_long_table_is_learnt_in_batches_rather_than_in_one_step(tmp_path):
    data = synthetic(2000, 6, classes=3)
    result = gdsheet.build(data, hidden="6", output=tmp_path, format="xlsx")
    assert "batches of 16" in str(result)
    assert result.accuracy > gdsheet.run(data, steps=300).accuracy - 0.03


def test_a_sheet_that_is_too_long_is_named_in_the_readers_language(tmp_path):
    with pytest.raises(InputError, match="計算過程"):
        gdsheet.build(
            synthetic(2, 1),
            model="y = w*x1",
            optimizer="adam",
            steps=100_000,
            detail="all",
            lang="ja",
            output=tmp_path,
        )
