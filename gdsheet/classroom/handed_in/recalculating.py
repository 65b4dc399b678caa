"""Works out the formulas that a student may have typed: arithmetic, comparisons and the usual functions.

A value is an array. NaN stands for an error, and a range masks the cells that hold no number.
"""

import math
import re
from collections import deque
from collections.abc import Callable, Mapping
from functools import reduce

import numpy as np
from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError

from gdsheet.algebra.to_numpy import Array
from gdsheet.classroom.handed_in.locating import Grid
from gdsheet.data.cells import Cell
from gdsheet.data.spreadsheet import column_index
from gdsheet.workbook.xlsx.saved_formulas import Address

_ERROR = "#VALUE!"
_CELL = re.compile(r"\$?([A-Z]{1,3})\$?(\d+)")
_LARGEST_RANGE = 100_000


def _listed(*values: Array) -> Array:
    return np.concatenate([np.ma.compressed(value) for value in values])


def _rounded(value: Array, digits: Array, whole: Callable[[Array], Array]) -> Array:
    """Symmetric about 0. The inner rounding keeps 1.005 from counting as 1.00499…"""
    unit: Array = 10.0 ** np.trunc(digits)
    return np.sign(value) * whole(np.round(np.abs(value) * unit, 9)) / unit


# From the loosest to the tightest. All group to the left, even ^.
_OPERATORS: list[dict[str, np.ufunc]] = [
    {
        "=": np.equal,
        "<>": np.not_equal,
        "<": np.less,
        "<=": np.less_equal,
        ">": np.greater,
        ">=": np.greater_equal,
    },
    {"+": np.add, "-": np.subtract},
    {"*": np.multiply, "/": np.divide},
    {"^": np.power},
]
# These take a blank cell for 0.
_OF_VALUES: dict[str, Callable[..., object]] = {
    "ABS": np.abs,
    "ATAN": np.arctan,
    "COS": np.cos,
    "COSH": np.cosh,
    "EXP": np.exp,
    "INT": np.floor,
    "LN": np.log,
    "LOG10": np.log10,
    "SIGN": np.sign,
    "SIN": np.sin,
    "SINH": np.sinh,
    "SQRT": np.sqrt,
    "TAN": np.tan,
    "TANH": np.tanh,
    "POWER": np.power,
    "MMULT": np.matmul,
    "TRANSPOSE": np.transpose,
    "PI": lambda: math.pi,
    "LOG": lambda value, base=10: np.log(value) / np.log(base),
    "IF": lambda test, then, otherwise=0: np.where(np.isnan(test), np.nan, np.where(test, then, otherwise)),
    "IFERROR": lambda value, otherwise: np.where(np.isnan(value), otherwise, value),
    "NOT": lambda test: 1 - np.abs(np.sign(test)),
    "ROUND": lambda value, digits=0: _rounded(value, digits, lambda size: np.floor(size + 0.5)),
    "ROUNDUP": lambda value, digits=0: _rounded(value, digits, np.ceil),
    "ROUNDDOWN": lambda value, digits=0: _rounded(value, digits, np.floor),
    "TRUNC": lambda value, digits=0: _rounded(value, digits, np.floor),
    "ROWS": lambda cells: len(np.atleast_2d(cells)),
    "SUMPRODUCT": lambda *factors: np.sum(reduce(np.multiply, factors)),
    "SUMXMY2": lambda first, second: np.sum((first - second) ** 2),
}
# These take every number of their arguments, and pass over blanks and text.
_OF_LISTS: dict[str, Callable[[Array], object]] = {
    "SUM": np.sum,
    "SUMSQ": lambda numbers: np.sum(numbers**2),
    "PRODUCT": np.prod,
    "AVERAGE": lambda numbers: np.sum(numbers) / len(numbers),
    "MAX": np.max,
    "MIN": np.min,
    "COUNT": lambda numbers: np.sum(~np.isnan(numbers)),
    "COUNTA": len,
    "AND": lambda tests: np.min(np.abs(np.sign(tests))),
    "OR": lambda tests: np.max(np.abs(np.sign(tests))),
}


def recalculated(
    grid: Grid, formulas: Mapping[Address, str], names: Mapping[str, Address]
) -> dict[Address, Cell]:
    """The value of each formula. One that is beyond this module keeps the value that was saved with it."""
    sheet = _Sheet(grid, formulas, names)
    with np.errstate(all="ignore"):
        return {address: sheet[address] for address in sorted(formulas)}


class _Sheet:
    def __init__(self, grid: Grid, formulas: Mapping[Address, str], names: Mapping[str, Address]) -> None:
        self.grid, self.formulas, self.names = grid, formulas, names
        self.values: dict[Address, Cell] = {}

    def __getitem__(self, address: Address) -> Cell:
        if address in self.formulas and address not in self.values:
            self.values[address] = _ERROR  # what a circular reference finds
            try:
                value = _Formula(self.formulas[address], self).value()
                self.values[address] = _ERROR if math.isnan(value) else value
            except (TokenizerError, LookupError, TypeError, ValueError, RecursionError):
                self.values[address] = self.grid[address]
        return self.values.get(address, self.grid[address])

    def reference(self, text: str) -> Array:
        corners = [self._address(corner) for corner in text.split(":")]
        lines, columns = (range(min(ends), max(ends) + 1) for ends in zip(*corners, strict=True))
        if len(lines) * len(columns) > _LARGEST_RANGE:
            raise ValueError(text)
        cells = [[self[line, column] for column in columns] for line in lines]
        numbers = [[cell if isinstance(cell, float) else math.nan for cell in row] for row in cells]
        is_text = [[isinstance(cell, str) and not cell.startswith("#") for cell in row] for row in cells]
        return np.ma.array(numbers, mask=is_text)

    def _address(self, text: str) -> Address:
        cell = _CELL.fullmatch(text.upper())
        return (int(cell[2]), column_index(cell[1])) if cell else self.names[text.lower()]


class _Formula:
    def __init__(self, text: str, sheet: _Sheet) -> None:
        self.tokens = deque(token for token in Tokenizer(text).items if token.type != Token.WSPACE)
        self.sheet = sheet

    def value(self) -> float:
        value = self._expression()
        if self.tokens:
            raise ValueError(self.tokens[0].value)
        return float(np.ma.filled(value, 0).item())

    def _takes(self, kind: str) -> Token | None:
        return self.tokens.popleft() if self.tokens and self.tokens[0].type == kind else None

    def _expression(self, level: int = 0) -> Array:
        if level == len(_OPERATORS):
            return self._signed()
        value = self._expression(level + 1)
        while self.tokens and (operator := _OPERATORS[level].get(self.tokens[0].value)):
            self.tokens.popleft()
            other = self._expression(level + 1)
            has_error = _applied(np.add, value, other) * 0  # a comparison would hide it
            value = _applied(operator, value, other) + has_error
        return value

    def _signed(self) -> Array:
        """A spreadsheet's −x^2 is (−x)²."""
        if sign := self._takes(Token.OP_PRE):
            return _applied(np.negative if sign.value == "-" else np.positive, self._signed())
        value = self._operand()
        return value / 100 if self._takes(Token.OP_POST) else value

    def _operand(self) -> Array:
        token = self.tokens.popleft()
        if token.subtype == Token.RANGE:
            return self.sheet.reference(token.value)
        if token.subtype != Token.OPEN:
            return np.array(token.value == "TRUE" if token.subtype == Token.LOGICAL else token.value, float)
        arguments = [] if self.tokens[0].subtype == Token.CLOSE else [self._expression()]
        while self._takes(Token.SEP):
            arguments.append(self._expression())
        if self.tokens.popleft().subtype != Token.CLOSE:
            raise ValueError(token.value)
        if token.type == Token.PAREN:
            (inner,) = arguments
            return inner
        name = token.value.upper().removesuffix("(")
        if name in _OF_LISTS:
            return _applied(_OF_LISTS[name], _listed(*arguments))
        return _applied(_OF_VALUES[name], *arguments)


def _applied(function: Callable[..., object], *arguments: Array) -> Array:
    result = np.asarray(function(*(np.ma.filled(each, 0) for each in arguments)), dtype=float)
    return np.where(np.isfinite(result), result, np.nan)
