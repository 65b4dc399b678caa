import pytest
from engines import Calc, assert_recalculates, needs_office
from python_calamine import CalamineWorkbook

from gdsheet.classroom import exercise
from gdsheet.office import convert

pytestmark = pytest.mark.xdist_group("practice")

HINTS = {
    "residual_sign": "prediction − actual",
    "gradient_sign": "no minus",
    "no_two": "factor 2 is missing",
    "no_mean": "1/N is missing",
    "no_input": "input factor",
    "added": "uphill",
    "updated": "already updated",
    "other": "does not follow",
    "judgement": "Try each rate",
}


@pytest.fixture(scope="module")
def practice(tmp_path_factory):
    folder = tmp_path_factory.mktemp("practice")
    exercise("plane", loss="mse", level=2, output=folder)
    return folder / "students/practice.xlsx"


@pytest.fixture(scope="module")
def filled(practice, opened):
    """One workbook, in which every answer is typed again for each way of working."""
    calc, book = Calc(practice), opened(practice)

    def fill(**how):
        for name, value in book.work(factor=0.5, **how).items():
            calc.model.set_user_input(*calc.place(name), repr(value))
        calc.model.evaluate()
        return calc

    return fill


def test_stored_values_are_the_recalculated_ones(practice):
    assert_recalculates(practice)
    calc = Calc(practice)
    assert (calc["progress"], calc["hint"]) == (0, "")


@pytest.mark.parametrize(("digits", "habit"), [(None, ""), (2, ""), (2, "some"), (2, "products")])
def test_right_answers_are_counted(digits, habit, filled):
    calc = filled(digits=digits, habit=habit)
    assert (calc["progress"], calc["hint"]) == (61, "All correct. Well done!")


@pytest.mark.parametrize("slip", HINTS)
def test_each_usual_mistake_is_named(slip, filled):
    assert HINTS[slip] in filled(slip=slip)["hint"]


def test_levels_go_from_a_worked_row_to_a_blank_table(tmp_path, opened):
    found = []
    for level in (1, 2, 3):
        exercise("line", level=level, output=tmp_path / str(level))
        page = (tmp_path / f"{level}/worksheets/practice.html").read_text(encoding="utf-8")
        found.append((len(opened(tmp_path / f"{level}/students/practice.xlsx").names), "∂" in page))
    assert found == [(43, True), (47, True), (47, False)]


@needs_office
def test_libreoffice_marks_alike(practice, tmp_path, opened):
    assert_recalculates(practice.parents[1] / "key/practice.xlsx", office=True)
    book = opened(practice)
    hint = book.cell("hint")
    attempts = {slip: book.work(factor=0.5, slip=slip) for slip in HINTS}
    paths = [book.save(tmp_path / f"{slip}.xlsx", answers) for slip, answers in attempts.items()]
    for slip, path in zip(HINTS, convert(paths, "xlsx", tmp_path / "saved", recalculate=True), strict=True):
        sheet = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
        assert HINTS[slip] in sheet.to_python(skip_empty_area=False)[hint.row - 1][hint.column - 1]
