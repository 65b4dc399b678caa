"""The figures, as series of the program's quantities. Charts, stills and the playground all draw these."""

from collections.abc import Sequence
from enum import StrEnum, auto
from typing import NamedTuple

from gdsheet.algebra.axes import trail
from gdsheet.algebra.expression import Expr, Kind, Sym, call
from gdsheet.algebra.logic import equal
from gdsheet.algebra.simplify import add, neg
from gdsheet.locales import Message
from gdsheet.program.measures import ACTUAL_CLASS, RIGHT_CHANCE
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import LOSS

ROW_NUMBER = Sym(Kind.ROW_MEASURE, "row_number")
STEP_NUMBER = Sym(Kind.TIME, "step")

Name = str | Message


class Look(StrEnum):
    DOTS = auto()
    STICKS = auto()  # from `base` up or down to the point
    LINE = auto()
    THIN = auto()
    GUIDE = auto()
    REGION = auto()
    ROUTE = auto()


class Over(StrEnum):
    ROWS = auto()
    GRID = auto()  # evenly spaced values of the columns that the series' `grid` names
    STEPS = auto()
    MARKS = auto()  # the steps at which the loss over all rows is known


class Series(NamedTuple):
    name: Name
    look: Look
    over: Over
    x: Expr
    y: Expr
    grid: tuple[Sym, ...] = ()
    where: Expr | None = None  # only the points at which this is above 0
    base: Expr | None = None
    group: int | None = None  # a class or an output, which has a colour and a shape of its own
    moves: bool = False  # with the parameters


class Figure(NamedTuple):
    key: str  # of its title and its caption
    x_title: Name
    y_title: Name
    series: Sequence[Series]
    y_ends: tuple[float, float] | None = None
    edge: Sym | None = None  # the score, if two regions meet in the straight line where it is 0


def fit(problem: Problem) -> Figure:
    """The picture that suits the inputs and the target."""
    model = problem.original
    numeric = all(symbol.name in problem.dataset.numbers for symbol in model.inputs)
    if numeric and len(model.inputs) == len(model.predictions) == 1:
        return _curve(model.inputs[0], model.targets[0], model.predictions[0])
    if not problem.classes:
        return _versus(model.targets, model.predictions)
    return _boundary(problem) if numeric and len(model.inputs) == 2 else _chances(problem)


def loss(problem: Problem) -> Figure:
    name = Message("figure.all_rows" if problem.batched else "word.loss")
    series = [Series(name, Look.LINE, Over.MARKS, trail(STEP_NUMBER), trail(LOSS))]
    if problem.batched:
        series.insert(
            0, series[0]._replace(name=Message("group.batch_loss"), look=Look.THIN, over=Over.STEPS)
        )
    return Figure("loss", Message("word.step"), Message("word.loss"), series)


def path(pair: Sequence[Sym]) -> Figure:
    """Over two parameters, or over the steps if there is only one."""
    x, y = pair if len(pair) > 1 else (STEP_NUMBER, *pair)
    route = Series(Message("figure.every_step"), Look.ROUTE, Over.STEPS, trail(x), trail(y))
    return Figure("path", x.name if len(pair) > 1 else Message("word.step"), y.name, [route])


def _curve(x: Sym, target: Sym, prediction: Sym) -> Figure:
    series = [
        Series("", Look.STICKS, Over.ROWS, x, prediction, base=target, moves=True),
        Series("", Look.LINE, Over.GRID, x, prediction, grid=(x,), moves=True),
        Series(Message("figure.data"), Look.DOTS, Over.ROWS, x, target),
    ]
    return Figure("curve", x.name, target.name, series)


def _versus(targets: Sequence[Sym], predictions: Sequence[Sym]) -> Figure:
    first, alone = targets[0], len(targets) == 1
    series = [Series(Message("figure.perfect"), Look.GUIDE, Over.GRID, first, first, grid=(first,))]
    for number, (target, prediction) in enumerate(zip(targets, predictions, strict=True)):
        dots = Series(target.name, Look.DOTS, Over.ROWS, target, prediction, moves=True)
        series += dots._replace(look=Look.STICKS, base=target), dots._replace(group=None if alone else number)
    actual = Message("figure.actual", name=first.name) if alone else Message("column.actual")
    return Figure("versus", actual, Message("column.prediction"), series)


def _boundary(problem: Problem) -> Figure:
    model = problem.original
    x, y = model.inputs
    scores, regions = problem.link.scores(model.scores), []
    for group, label in enumerate(problem.classes):
        lead = add(scores[group], neg(call("max", *scores[:group], *scores[group + 1 :])))
        name = Message("figure.region", name=label)
        regions.append(Series(name, Look.REGION, Over.GRID, x, y, (x, y), lead, group=group, moves=True))
    straight = len(model.scores) == 1 and model.is_linear(model.scores, model.inputs)
    series = [*regions, *_by_class(problem, x, y, moves=False)]
    return Figure("boundary", x.name, y.name, series, edge=model.scores[0] if straight else None)


def _chances(problem: Problem) -> Figure:
    series = _by_class(problem, ROW_NUMBER, RIGHT_CHANCE, moves=True)
    return Figure(
        "chances", Message("quantity.row_number"), Message("quantity.right_chance"), series, y_ends=(0, 1)
    )


def _by_class(problem: Problem, x: Sym, y: Sym, *, moves: bool) -> list[Series]:
    return [
        Series(
            label, Look.DOTS, Over.ROWS, x, y, where=equal(ACTUAL_CLASS, group + 1), group=group, moves=moves
        )
        for group, label in enumerate(problem.classes)
    ]
