"""A student's formulas, worked out as a real spreadsheet engine does."""

import ironcalc
import pytest

from gdsheet.classroom.handed_in.locating import Grid
from gdsheet.classroom.handed_in.recalculating import recalculated
from gdsheet.data.cells import Row

CELLS = [[1.5, -2.0, "label"], [3.0, 0.25, ""], ["", 4.0, 7.0]]
FORMULAS = """
A1-B1-A2 A1/B1/A2 -A1^2 2^A2^2 2^-A1 A1+B1*$A$2 (A1+B1)*A$2 A1--B1 50%*A2 1.5E-1*rate +A3+1 A3
(A1>B1)*A2 1*(A1<=1.5) 1*(A1<>A2) IF(B1>0,1/0,A2) IF(A1=1.5,2,3) IFERROR(LN(B1),9) IF(AND(A1>0,B1>0),1,2)
IF(OR(A1>0,B1>0),1,2) IF(NOT(A1>0),1,2) IF(TRUE,1,2) 1/A3 SQRT(B1) EXP(1000) IF(1/A3>0,1,2) SUM(A1,1/A3)
SUM(A1:C3) SUM(A1,B1:B3,2) AVERAGE(A1:A3) COUNT(A1:C3) COUNTA(B1:B3) ROWS(A1:A3) MAX(0,B1) MIN(A1:A3)
PRODUCT(A1:B2) SUMSQ(B1:B3) SUMPRODUCT(A1:A3,B1:B3) SUMPRODUCT((A1:A2-B1:B2)^2)/2 SUMXMY2(A1:A2,B1:B2)
ROUND(1.005,2) ROUND(-2.5,0) ROUNDUP(B2,1) ROUNDDOWN(-B2,1) TRUNC(-A1) INT(-A1) POWER(A2,B2) PI()*A1
ABS(B1) ATAN(A1) COS(A1) COSH(A1) SIN(A1) SINH(A1) TAN(A1) TANH(A1) SIGN(B1) LOG(A2) LOG(A2,2) LOG10(A2)
1/(1+exp(-a1))
""".split()  # noqa: SIM905
GRID = Grid("", [Row(line, cells) for line, cells in enumerate(CELLS, 1)])


@pytest.mark.parametrize("formula", FORMULAS)
def test_agrees_with_ironcalc(formula):
    model = ironcalc.create("test", "en", "UTC")
    model.new_defined_name("rate", None, "Sheet1!$B$2")
    for line, cells in enumerate([*CELLS, [], [f"={formula}"]], 1):
        for column, cell in enumerate(cells, 1):
            if cell != "":
                model.set_user_input(0, line, column, str(cell))
    model.evaluate()
    expected = model.get_cell_value(0, 5, 1)
    (value,) = recalculated(GRID, {(5, 0): f"={formula}"}, {"rate": (2, 1)}).values()
    assert value == ("#VALUE!" if isinstance(expected, str) else pytest.approx(expected, rel=1e-12))


def test_a_formula_reads_the_new_value_of_a_later_one():
    formulas = {(1, 0): "=2 * A2", (2, 0): "=B3+1"}
    assert recalculated(GRID, formulas, {}) == {(1, 0): 10, (2, 0): 5}


@pytest.mark.parametrize(
    "formula", ["=BESSELJ(B1,1)", '=B1&"x"', "=(B1", "=B1)", "=nobody", "=SUM(B1:XFD999999)", "=B1:B2", ""]
)
def test_what_cannot_be_read_keeps_its_saved_value(formula):
    assert recalculated(GRID, {(1, 0): formula, (2, 0): "=A1+1"}, {}) == {(1, 0): 1.5, (2, 0): 2.5}


def test_a_circle_is_an_error():
    assert set(recalculated(GRID, {(1, 0): "=A2", (2, 0): "=A1"}, {}).values()) == {"#VALUE!"}
