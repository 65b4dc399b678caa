"""How a workbook is to add up a step's rows, and how many steps it can bear that way.

Every output follows this plan, so that all show the same run. Costs are read off the equations.
"""

import math
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from gdsheet import limits
from gdsheet.algebra.arrays import Tensor, fused
from gdsheet.algebra.axes import PARAMETER, ROW, axis_of
from gdsheet.algebra.expression import Equation, Expr, Kind, Sym, symbols
from gdsheet.algebra.to_excel import ExcelPrinter
from gdsheet.descent.rounding import round_down
from gdsheet.errors import InputError
from gdsheet.methods.optimizers import OPTIMIZERS
from gdsheet.program.problem import Problem
from gdsheet.program.ranges import MatrixForm, matrix_form, work, written_out
from gdsheet.program.recipe import ROW_LOSS
from gdsheet.program.step import step_of

STEP_COUNTS = (
    20,
    30,
    40,
    50,
    60,
    80,
    100,
    150,
    200,
    300,
    400,
    500,
    600,
    800,
    1000,
    1500,
    2000,
    3000,
    4000,
    5000,
)
# The numbers that a run's steps may hold: while there is a compact way to carry on, and where there is none.
LIGHT, HEAVY = 40_000, 450_000
LONG = 500  # rows, past which a block shows SHOWN of them and one line for the rest
SHOWN = 200
WIDE = 12  # parameters
# The `work` that LibreOffice gets through in about two and a half seconds.
PATIENCE = 78_000_000
_FEW_STEPS, _BATCH, _SMALL_BATCH = 100, 16, 8


class Way(Enum):
    """How to print a Σ over the rows."""

    ROWS = auto()  # a cell for every row
    SUMPRODUCT = auto()  # the whole model inside one formula for each parameter
    MATRIX = auto()  # one formula for all parameters
    PRODUCTS = auto()  # from XᵀX and Xᵀy, at a cost that does not grow with the rows


class Plan(Struct, frozen=True, dict=True):
    problem: Problem

    @property
    def rows(self) -> int:
        """Training rows, the spare ones included."""
        return self.problem.rows + self.problem.settings.spare_rows

    @property
    def batch_rows(self) -> int:
        return self.problem.batch_size if self.problem.batched else self.rows

    @cached_property
    def inlined(self) -> dict[Sym, Expr] | None:
        """The row's loss and terms as single expressions, if each fits into one SUMPRODUCT."""
        problem = self.problem
        if problem.is_network or problem.loss.link == "softmax":
            return None
        wanted = [ROW_LOSS, *(term for term, _ in problem.recipe.terms)]
        written = written_out(problem.recipe, wanted)
        return written if written and _fit(written[symbol] for symbol in wanted) else None

    @cached_property
    def matrices(self) -> MatrixForm | None:
        recipe, design = self.problem.recipe, self.problem.design
        # One formula serves many parameters only if the objective treats them alike.
        if design is None or any(symbol.kind == Kind.PARAMETER for symbol in symbols(recipe.fit)):
            return None
        form = matrix_form(recipe, design)
        return form if form and _fit([form.row_loss + (form.normaliser or 0)]) else None

    def way(self, steps: int) -> Way:
        """For a sum over all training rows, at each of so many steps."""
        if self.problem.is_least_squares:
            small = self.inlined and self.rows <= LONG and len(self.problem.free) <= WIDE
            quick = small and self._work(Way.SUMPRODUCT) * steps <= PATIENCE // 8
            return Way.SUMPRODUCT if quick else Way.PRODUCTS
        return Way.MATRIX if self.matrices else Way.SUMPRODUCT if self.inlined else Way.ROWS

    @property
    def is_compact(self) -> bool:
        """Whether a step can be worked out without its rows."""
        return not self.problem.batched and self.way(1) != Way.ROWS

    @property
    def inspected_rows(self) -> int:
        return SHOWN if self.is_compact and self.rows > LONG else self.batch_rows

    @property
    def block_rows(self) -> int:
        """Whoever asks for detail gets every row."""
        return self.batch_rows if self.problem.settings.detail else self.inspected_rows

    def detail(self, steps: int) -> int:
        """How many steps, counting step 0, are written out."""
        if asked := self.problem.settings.detail:
            return min(asked, steps + 1)
        if not self.is_compact:
            return steps + 1
        room = max(LIGHT // 2, LIGHT - self._line * steps)
        return min(steps + 1, max(2, room // self._block))

    def numbers(self, steps: int) -> int:
        """How many numbers the steps hold, on all of the run's sheets."""
        problem = self.problem
        marks = steps // problem.steps_per_epoch + 2
        epochs = self._one_loss(self.rows) * self._tracks if problem.batched else 0
        tests = self._one_loss(self._test_rows) if self._test_rows else 0
        return self._in_steps(steps) + marks * (epochs + tests)

    def _in_steps(self, steps: int) -> int:
        blocks = self.detail(steps) * self._block * (1 if self.is_compact else self._tracks)
        return blocks + (steps + 1) * self._line * self._tracks

    @property
    def affordable_steps(self) -> int:
        """The most that gdsheet chooses by itself, so that the workbook still answers an edit soon."""
        low, high = 1, STEP_COUNTS[-1]
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (middle, high) if self.numbers(middle) <= HEAVY else (low, middle - 1)
        if self.is_compact:
            way = self.way(low)
            bearable = low if self.problem.is_least_squares else min(low, PATIENCE // max(1, self._work(way)))
            return max(count for count in (10, *STEP_COUNTS) if count <= max(10, bearable))
        # A long table's epochs can use up the budget, but a few dozen small batches add little.
        return max(low, _FEW_STEPS) if self.problem.batched and self.batch_rows <= _BATCH else low

    def refuse_if_too_large(self, steps: int | None) -> None:
        """Before any time goes into a workbook that could not be written. None is yet to be chosen."""
        if steps and not self.is_compact and self.detail(steps) <= steps:
            raise InputError("book.needs_all_detail")
        steps = steps or self.affordable_steps
        count = self.numbers(steps) + self._row * len(self.problem.dataset)
        if count > limits.FORMULAS:
            options = " ".join([*self._fewer_rows(), *self._fewer_steps(steps)])
            raise InputError("book.too_large", count=count, limit=limits.FORMULAS, options=options)

    def _fewer_rows(self) -> list[str]:
        """An option by which the table, at the first and last marks too, takes half of the limit."""
        marks = 0 if self.is_compact else 2 * self._tracks * self._pass
        rows = int(round_down(max(_SMALL_BATCH, limits.FORMULAS // 2 // (self._row + marks))))
        return [f"--sample {rows}"] if rows < len(self.problem.dataset) else []

    def _fewer_steps(self, steps: int) -> list[str]:
        """Options by which the steps take the other half."""
        room, settings = limits.FORMULAS // 2, self.problem.settings
        if self.is_compact:
            step, options = self._line * self._tracks, ["--detail 1"] if settings.detail else []
        else:
            step = (self.block(_SMALL_BATCH) + self._line + _SMALL_BATCH * self._pass) * self._tracks
            options = [] if settings.spare_rows else [f"--batch-size {_SMALL_BATCH}"]
        if self._in_steps(steps) <= room and (self.is_compact or steps < self.problem.steps_per_epoch):
            return []
        most = min(steps if self.is_compact else _FEW_STEPS, room // step)
        return [*options, f"--steps {max(count for count in (1, 10, *STEP_COUNTS) if count <= max(1, most))}"]

    @property
    def _test_rows(self) -> int:
        return len(self.problem.dataset) - self.problem.rows

    def _one_loss(self, rows: int) -> int:
        return self._pass * rows if self.way(1) == Way.ROWS and not self.loss_in_one_cell(rows) else 1

    def loss_in_one_cell(self, rows: int) -> dict[Sym, Expr] | None:
        """A network's row loss as one expression, if it has one and the rows are too many to write out."""
        return self._written_loss if self.problem.is_too_long(rows) else None

    @cached_property
    def _written_loss(self) -> dict[Sym, Expr] | None:
        if self.problem.settings.is_layered or self.problem.link.can_overflow:
            return None
        written = written_out(self.problem.recipe, [ROW_LOSS])
        return written if written and _fit([written[ROW_LOSS]]) else None

    def worth_a_cell(self, equations: Sequence[Equation], wanted: Iterable[Sym] = ()) -> list[Equation]:
        """For a working sheet. In a network, what is used only once is written out where it is used."""
        problem = self.problem
        is_short = len(problem.classes) <= 3  # a softmax's sum, repeated for each class
        kinds = {Kind.NET, Kind.LOGARITHM, Kind.SHIFT} if is_short else {Kind.NET, Kind.LOGARITHM}
        once = {symbol for symbol, _ in equations if symbol.kind in kinds} - {*wanted, *problem.model.scores}
        return fused(equations, once) if problem.is_layered else list(equations)

    @cached_property
    def _pass(self) -> int:
        """The cells that lead from one row to its loss, on a working sheet."""
        scoring = self.problem.recipe.scoring
        return self._numbers(scoring if self.problem.settings.is_layered else self.worth_a_cell(scoring), 1)

    @cached_property
    def _row(self) -> int:
        """The fewest formulas that a row of the table takes: to be read, and to give its result."""
        problem = self.problem
        read = {*problem.dataset.columns, *(s.name for s in problem.columns if s.kind == Kind.DATA)}
        return len(read) + len(problem.scaling.columns) + self._pass

    @property
    def _tracks(self) -> int:
        return 1 + len(self.problem.settings.compare)

    def _numbers(self, equations: Sequence[Equation], rows: int) -> int:
        lengths = {ROW: rows, PARAMETER: len(self.problem.free), None: 1}
        arrays = sum(math.prod(s.shape) for s, _ in equations if isinstance(s, Tensor) and axis_of(s) == ROW)
        return rows * arrays + sum(lengths[axis_of(s)] for s, _ in equations if not isinstance(s, Tensor))

    @cached_property
    def one_pass(self) -> int:
        """From the parameters and one row to its loss."""
        copied = len(self.problem.parameters) if self.problem.settings.is_layered else 0
        return self._numbers(self.problem.recipe.scoring, 1) + copied

    @cached_property
    def _step(self) -> list[Equation]:
        problem = self.problem
        recipe = problem.in_arrays if problem.is_network and problem.in_arrays else problem.recipe
        return list(step_of(recipe, OPTIMIZERS[problem.settings.optimizer]).equations)

    @cached_property
    def _line(self) -> int:
        """A step without its rows."""
        return self._numbers([each for each in self._step if each.symbol.kind != Kind.GRADIENT], 0)

    @cached_property
    def _block(self) -> int:
        return self.block(self.block_rows)

    def block(self, rows: int) -> int:
        """A step with so many rows written out."""
        model = self.problem.model
        given = len(model.inputs) + len(model.targets) + 1
        return self._numbers(self._step, rows) + given * rows

    def _work(self, way: Way) -> int:
        """For one step of every track."""
        rows = self.rows * self._tracks + self._test_rows // 2  # a test row needs no gradient
        if way == Way.MATRIX and self.matrices:
            return self.matrices.work * rows
        summed = [expr for s, expr in (self.inlined or {}).items() if s.kind in (Kind.ROW_LOSS, Kind.TERM)]
        return sum(2 + work(expr) for expr in summed) * rows


def _fit(exprs: Iterable[Expr]) -> bool:
    """Whether each makes a legal formula, with room for the longest spelling of a cell, range or product."""
    room = {Kind.PARAMETER: 16, Kind.NET: 90, Kind.PREDICTION: 90}
    printer = ExcelPrinter(lambda leaf: "_" * room.get(getattr(leaf, "kind", Kind.DATA), 36), array=True)
    return all(len(printer(expr)) < limits.EXCEL_FORMULA_CHARACTERS - 500 for expr in exprs)


def requested_steps(problem: Problem) -> int | None:
    """The step count that the settings fix, if they do."""
    settings = problem.settings
    steps = settings.epochs * problem.steps_per_epoch if settings.epochs else settings.steps
    if steps and steps > limits.STEPS:
        raise InputError("problem.too_many_steps", steps=steps, limit=limits.STEPS)
    return steps


def in_batches_if_needed(problem: Problem) -> Problem:
    """Where only a few whole steps could be written out, many small ones learn far more."""
    settings, plan = problem.settings, Plan(problem)
    if settings.is_layered and not (settings.batch_size or settings.spare_rows):
        return _in_batches_that_fit(problem)
    chosen = settings.batch_size or settings.learning_rate or settings.spare_rows or requested_steps(problem)
    if chosen or problem.rows <= _FEW_STEPS or plan.is_compact or plan.affordable_steps >= _FEW_STEPS:
        return problem
    return replace(problem, settings=replace(settings, batch_size=_BATCH))


def _in_batches_that_fit(problem: Problem) -> Problem:
    """A row of a convolution takes hundreds of cells, so even a short table may need them."""
    plan, steps = Plan(problem), requested_steps(problem) or _FEW_STEPS
    if plan.numbers(steps) <= HEAVY:
        return problem
    size = next((size for size in (64, 32, 16) if plan.block(size) * _FEW_STEPS * 2 <= HEAVY), _SMALL_BATCH)
    return replace(problem, settings=replace(problem.settings, batch_size=size))
