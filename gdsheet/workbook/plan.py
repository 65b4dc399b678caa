"""How much of a run is written out, and whether a workbook can bear it."""

from dataclasses import dataclass, replace
from functools import cached_property

from gdsheet import limits
from gdsheet.algebra.expression import Expr, Kind, Sym, inline, inlined_size, walk
from gdsheet.algebra.to_excel import ExcelPrinter
from gdsheet.descent.model import INLINE_LIMIT
from gdsheet.descent.problem import Problem
from gdsheet.descent.recipe import Recipe, build_recipe
from gdsheet.descent.run import requested_steps
from gdsheet.errors import InputError
from gdsheet.locales import Message
from gdsheet.methods.optimizers import OPTIMIZERS
from gdsheet.workbook.columns import guarded

LIGHT = 47_000  # formulas, while there is a compact way to carry on
HEAVY = 500_000  # formulas, where every step has to be written out
LONG = 500  # rows, past which a block shows SHOWN of them and one line for the rest
SHOWN = 200
WIDE = 12  # parameters
# Operations on array elements that LibreOffice gets through in about two seconds.
PATIENCE = 35_000_000
_FEW_STEPS, _BATCH = 100, 16


@dataclass(frozen=True)
class Plan:
    problem: Problem

    @cached_property
    def switched_recipe(self) -> Recipe:
        return build_recipe(self.problem.model, self.problem.loss, self.problem.free, counted=True)

    @property
    def recipe(self) -> Recipe:
        return self.switched_recipe if self.problem.settings.spare_rows else self.problem.recipe

    @cached_property
    def inlined(self) -> dict[Sym, Expr] | None:
        return self.inline(self.recipe)

    def inline(self, recipe: Recipe) -> dict[Sym, Expr] | None:
        """The row's loss and terms as single expressions, if each fits into one SUMPRODUCT."""
        problem = self.problem
        if problem.is_network or problem.loss.link == "softmax" or inlined_size(recipe.row) > INLINE_LIMIT:
            return None
        written = inline(guarded(problem, equation) for equation in recipe.row)
        longest = max((written[symbol] for symbol, _ in (recipe.row_loss, *recipe.terms)), key=_size)
        # Room for the longest spelling of a range or a cell.
        printer = ExcelPrinter(
            lambda leaf: "_" * (16 if getattr(leaf, "kind", None) == Kind.PARAMETER else 36), array=True
        )
        return written if len(printer(longest)) < limits.EXCEL_FORMULA_CHARACTERS else None

    @property
    def compactable(self) -> bool:
        """Whether Descent can work out a step without its rows."""
        return not self.problem.batched and (self.problem.is_least_squares or self.inlined is not None)

    @cached_property
    def _work_per_step(self) -> int:
        assert self.inlined
        recipe = self.problem.recipe
        return self.rows * sum(_size(self.inlined[symbol]) for symbol, _ in (recipe.row_loss, *recipe.terms))

    def uses_products(self, steps: int) -> bool:
        """Whether compact steps descend on XᵀX and Xᵀy rather than summing over the rows each time."""
        if self.problem.batched or not self.problem.is_least_squares:
            return False
        if self.inlined is None or self.rows > LONG or len(self.problem.free) > WIDE:
            return True
        return self._work_per_step * steps * self._tracks > PATIENCE / 4

    @property
    def rows(self) -> int:
        """Training rows, the spare ones included."""
        return self.problem.rows + self.problem.settings.spare_rows

    @property
    def batch_rows(self) -> int:
        return self.problem.batch_size if self.problem.batched else self.rows

    @property
    def inspected_rows(self) -> int:
        return SHOWN if self.compactable and self.rows > LONG else self.batch_rows

    @property
    def block_rows(self) -> int:
        """Whoever asks for detail gets every row."""
        return self.batch_rows if self.problem.settings.detail else self.inspected_rows

    def detail(self, steps: int) -> int:
        """How many steps, counting step 0, are written out."""
        if asked := self.problem.settings.detail:
            return min(asked, steps + 1)
        if not self.compactable:
            return steps + 1
        room = LIGHT - min(LIGHT // 2, self._fixed + self._descent_row * steps)
        return max(1, min(steps + 1, max(2, room // self._block)))

    @property
    def _tracks(self) -> int:
        return 1 + len(self.problem.settings.compare)

    @cached_property
    def _descent_row(self) -> int:
        state = len(OPTIMIZERS[self.problem.settings.optimizer].state)
        return 1 + len(self.problem.free) * (3 + (2 if self.problem.settings.compare else state))

    @property
    def _row(self) -> int:
        model = self.problem.model
        return len(model.inputs) + len(model.targets) + 1 + len(self.problem.recipe.row)

    @property
    def _block(self) -> int:
        return self.block_rows * self._row + self._descent_row + len(self.problem.free) + 1

    @property
    def _fixed(self) -> int:
        """Data, Result, Inspect and the workings, whatever the number of steps."""
        problem = self.problem
        scoring, free = len(problem.recipe.scoring), len(problem.free)
        per_row = scoring + len(problem.recipe.backward) + len(problem.scaling.columns) + 4
        figures = min(self.rows, 300) * (scoring + 8) + (3 * free + 1200 * bool(problem.classes)) * (
            scoring + 8
        )
        return (
            len(problem.dataset) * per_row + self.inspected_rows * (self._row + free) + figures + 4 * free**2
        )

    def formulas(self, steps: int) -> int:
        """A slight overestimate."""
        problem = self.problem
        blocks = self.detail(steps) * self._block * (1 if self.compactable else self._tracks)
        epochs = (steps // problem.steps_per_epoch + 2) * problem.batched
        full_losses = epochs * (problem.rows * len(problem.recipe.scoring) + 1)
        return self._fixed + blocks + ((steps + 1) * self._descent_row + full_losses) * self._tracks


def _size(expr: Expr) -> int:
    return sum(1 for _ in walk(expr))


def affordable_steps(problem: Problem) -> int:
    """The most steps that gdsheet chooses by itself, so that the workbook still answers an edit soon."""
    plan = Plan(problem)
    if plan.compactable and not problem.is_least_squares:
        return max(10, PATIENCE // (plan._work_per_step * plan._tracks))
    budget = HEAVY + plan._fixed * plan.compactable
    low, high = 1, limits.STEPS
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if plan.formulas(middle) <= budget else (low, middle - 1)
    # A long table's own rows can use up the budget, but a few dozen small batches add little.
    return max(low, _FEW_STEPS) if problem.batched and problem.batch_size <= _BATCH else low


def in_batches_if_needed(problem: Problem) -> Problem:
    """Where only a few whole steps could be written out, many small ones learn far more."""
    settings = problem.settings
    chosen = settings.batch_size or settings.learning_rate or settings.spare_rows or requested_steps(problem)
    if (
        chosen
        or problem.rows <= _FEW_STEPS
        or Plan(problem).compactable
        or affordable_steps(problem) >= _FEW_STEPS
    ):
        return problem
    return replace(problem, settings=replace(settings, batch_size=_BATCH))


def refuse_if_too_large(problem: Problem, steps: int | None = None) -> None:
    """Before the descent if the settings fix the number of steps, and again after it."""
    plan = Plan(problem)
    steps = steps or requested_steps(problem) or 1
    if not plan.compactable and plan.detail(steps) <= steps:
        raise InputError("book.needs_all_detail")
    if (count := plan.formulas(steps)) > limits.FORMULAS:
        raise InputError("book.too_many_formulas", count=round(count, -4), limit=limits.FORMULAS)
    if plan.detail(steps) * (plan.block_rows + 10 * (plan.block_rows > 1)) > limits.EXCEL_ROWS:
        raise InputError(
            "book.large_sheet",
            sheet=Message("tab.steps.name"),
            rows=limits.EXCEL_ROWS,
            columns=limits.EXCEL_COLUMNS,
        )
