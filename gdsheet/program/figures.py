"""The figures, as series of the program's quantities. Charts, stills and the playground all draw these."""

from collections.abc import Sequence
from enum import StrEnum, auto
from typing import NamedTuple

import numpy as np

from gdsheet.algebra.axes import member, trail
from gdsheet.algebra.expression import Expr, Kind, Sym, call, substitute
from gdsheet.algebra.logic import equal
from gdsheet.algebra.simplify import add, neg
from gdsheet.algebra.to_numpy import Array
from gdsheet.locales import Message
from gdsheet.methods.constants import THRESHOLD
from gdsheet.methods.optimizers import GRADIENT
from gdsheet.methods.optimizers import STEP_NUMBER as STEP_NUMBER
from gdsheet.program.convergence import by_least_squares
from gdsheet.program.function import HEIGHT, on_grid
from gdsheet.program.generalisation import BEST_STEP, BEST_TEST_LOSS, TEST_LOSS
from gdsheet.program.measures import ACTUAL_CLASS, PREDICTED_CLASS
from gdsheet.program.problem import Problem
from gdsheet.program.recipe import LOSS

ROW_NUMBER = Sym(Kind.ROW_MEASURE, "row_number")
SIDE = Sym(Kind.DATA, "±")  # the two ends of a tangent
_MOST_WEIGHTS = 8

Span = tuple[float, float]
Name = str | Message


class Look(StrEnum):
    DOTS = auto()
    STICKS = auto()  # from `base` up or down to the point
    LINE = auto()
    THIN = auto()
    GUIDE = auto()
    REGION = auto()
    ROUTE = auto()
    CONTOURS = auto()  # lines along which `base` stays the same


class Tone(StrEnum):
    """What sets a series apart from the others of its look."""

    USUAL = auto()
    TEST = auto()
    WRONG = auto()
    RIVAL = auto()  # another method's answer
    BEST = auto()


class Over(StrEnum):
    ROWS = auto()
    TEST_ROWS = auto()
    ONCE = auto()  # a single point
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
    tone: Tone = Tone.USUAL
    spans: tuple[Span, ...] = ()  # of the grid, if it does not run over a column of the table


class Figure(NamedTuple):
    key: str  # of its title and its caption
    x_title: Name
    y_title: Name
    series: Sequence[Series]
    edge: Expr | None = None  # the lead, if two regions meet in the straight line where it is 0


def fit(problem: Problem) -> Figure:
    """The picture that suits the inputs and the target."""
    model = problem.original
    numeric = all(symbol.name in problem.dataset.numbers for symbol in model.inputs)
    if problem.has_one_curve:
        figure = _curve(problem)
    elif not problem.classes:
        figure = _versus(model.targets, model.predictions)
    else:
        figure = _boundary(problem) if numeric and len(model.inputs) == 2 else _mistakes(problem)
    dots = [each for each in figure.series if each.look == Look.DOTS and problem.test_rows]
    return figure._replace(series=[*figure.series, *map(_tested, dots)])


def _tested(dots: Series) -> Series:
    name = Message("figure.test") if dots.group is None and dots.tone == Tone.USUAL else None
    return dots._replace(
        name=name or Message("figure.tested", name=dots.name),
        over=Over.TEST_ROWS,
        tone=Tone.TEST if dots.tone == Tone.USUAL else dots.tone,
    )


def loss(problem: Problem) -> Figure:
    """The loss over all training rows is the last series."""
    key = "figure.all_rows" if problem.batched else "word.loss"
    if problem.test_rows:
        key = "figure.training_penalised" if problem.recipe.penalised else "figure.training_loss"
    whole, series = Series(Message(key), Look.LINE, Over.MARKS, trail(STEP_NUMBER), trail(LOSS)), []
    if problem.batched:
        series.append(whole._replace(name=Message("figure.batch_loss"), look=Look.THIN, over=Over.STEPS))
    if problem.test_rows:
        series += [
            whole._replace(name=Message("figure.test_loss"), y=trail(TEST_LOSS), tone=Tone.TEST),
            Series(Message("figure.best"), Look.DOTS, Over.ONCE, BEST_STEP, BEST_TEST_LOSS, tone=Tone.BEST),
        ]
    return Figure("loss", Message("word.step"), Message("word.loss"), [*series, whole])


def weights(problem: Problem) -> Figure | None:
    """With a penalty: the first few weights at every step."""
    series = _over_the_steps([p for p in problem.recipe.penalised if p in problem.free])
    return Figure("weights", Message("word.step"), Message("figure.weight"), series) if series else None


def jitter(problem: Problem) -> Figure | None:
    """With mini-batches: a few parameters at every step. On their path, the jitter is one knot."""
    if not problem.batched or len(problem.free) > _MOST_WEIGHTS:
        return None
    return Figure("jitter", Message("word.step"), Message("workings.value"), _over_the_steps(problem.free))


def _over_the_steps(parameters: Sequence[Sym]) -> list[Series]:
    return [
        Series(parameter.name, Look.LINE, Over.STEPS, trail(STEP_NUMBER), trail(parameter), group=group)
        for group, parameter in enumerate(parameters[:_MOST_WEIGHTS])
    ]


def of_function(problem: Problem, points: Array) -> Figure:
    """A curve with its tangent and the hops, or contours with the path. The `points` are to be in view."""
    spans = tuple(map(_around, points.T[:2]))
    if len(problem.free) > 1:
        route = path(problem.free[:2])
        x, y = map(on_grid, problem.free[:2])
        lines = Series(
            Message("figure.level"), Look.CONTOURS, Over.GRID, x, y, (x, y), base=HEIGHT, spans=spans
        )
        return route._replace(series=[lines, *route.series]) if len(problem.parameters) == 2 else route
    (variable,), ((low, high), depth) = problem.free, _trimmed(problem, spans[0], points[:, 0])
    x, slope, spans = on_grid(variable), member(GRADIENT, variable), ((low, high),)
    # The tangent is about as long in the picture whatever its slope.
    reach, aspect = (float(f"{number:.2g}") for number in ((high - low) / 6, (high - low) / depth))
    run = SIDE * reach / call("max", 1, call("abs", slope) * aspect / 2)
    rise = slope * run
    series = [
        Series(Message("figure.function"), Look.LINE, Over.GRID, x, HEIGHT, (x,), spans=spans),
        Series(Message("figure.hops"), Look.ROUTE, Over.STEPS, trail(variable), trail(LOSS)),
        Series(
            Message("figure.tangent"),
            Look.GUIDE,
            Over.GRID,
            variable + run,
            LOSS + rise,
            (SIDE,),
            moves=True,
            spans=((-1, 1),),
        ),
        Series(Message("chart.shown"), Look.DOTS, Over.ONCE, variable, LOSS, moves=True),
    ]
    return Figure("function", variable.name, "E", series)


def _trimmed(problem: Problem, span: Span, points: Array) -> tuple[Span, float]:
    """Without the walls that would dwarf the points, and how much height is left."""
    xs = np.linspace(*span, 101)
    heights, reached = (
        problem.work_out([each])[LOSS] for each in (xs, points[(span[0] < points) & (points < span[1])])
    )
    reached = reached[np.isfinite(reached)]
    depth = float(np.ptp(reached)) if len(reached) else 0
    kept = xs[heights <= reached.max() + depth / 4] if depth else xs
    return ((float(kept[0]), float(kept[-1])) if len(kept) > 1 else span), depth or 1.0


def _around(values: Array) -> Span:
    """The first is where the descent starts. The last is its goal, which should not stand at an edge."""
    values = values[np.abs(values - values[0]) < 1e3 * (1 + abs(values[0]))]
    reach = float(np.ptp(values)) or max(1.0, abs(values[0]))
    low, high = min(values.min(), values[-1] - reach / 5), max(values.max(), values[-1] + reach / 5)
    return float(f"{low - reach / 10:.6g}"), float(f"{high + reach / 10:.6g}")


def path(pair: Sequence[Sym]) -> Figure:
    """Over two parameters, or over the steps if there is only one."""
    x, y = pair if len(pair) > 1 else (STEP_NUMBER, *pair)
    route = Series(Message("figure.every_step"), Look.ROUTE, Over.STEPS, trail(x), trail(y))
    return Figure("path", x.name if len(pair) > 1 else Message("word.step"), y.name, [route])


def _curve(problem: Problem) -> Figure:
    model = problem.original
    (x,), (target,), (prediction,) = model.inputs, model.targets, model.predictions
    series = [
        Series("", Look.STICKS, Over.ROWS, x, prediction, base=target, moves=True),
        Series("", Look.LINE, Over.GRID, x, prediction, grid=(x,), moves=True),
        Series(Message("figure.data"), Look.DOTS, Over.ROWS, x, target),
    ]
    if problem.has_a_rival and problem.model.inlined:
        rival = substitute(problem.model.inlined[prediction], {p: by_least_squares(p) for p in problem.free})
        series.append(Series(Message("figure.rival"), Look.LINE, Over.GRID, x, rival, (x,), tone=Tone.RIVAL))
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
    if len(scores) == 2:  # the threshold is a head start for the first class
        scores[0] = add(scores[0], call("ln", THRESHOLD / (1 - THRESHOLD)))
    for group, label in enumerate(problem.classes):
        lead = add(scores[group], neg(call("max", *scores[:group], *scores[group + 1 :])))
        name = Message("figure.region", name=label)
        regions.append(Series(name, Look.REGION, Over.GRID, x, y, (x, y), lead, group=group, moves=True))
    straight = len(model.scores) == 1 and model.is_linear(model.scores, model.inputs)
    series = [*regions, *_by_class(problem, x, y)]
    return Figure("boundary", x.name, y.name, series, edge=scores[1] - scores[0] if straight else None)


def _mistakes(problem: Problem) -> Figure:
    """The rows over the two inputs that best tell the classes apart, with a cross on each that is wrong."""
    known, numbers = problem.known(), problem.dataset.numbers
    classes = known[ACTUAL_CLASS]

    def tells_apart(symbol: Sym) -> tuple[bool, float]:
        column = known[symbol]
        within = sum(
            np.var(column[classes == each]) * np.mean(classes == each) for each in np.unique(classes)
        )
        return symbol.name not in numbers, round(float(within / np.var(column)), 9) if np.var(column) else 1

    first, *others = sorted(problem.original.inputs, key=tells_apart) or [ROW_NUMBER]
    x, y = first, others[0] if others and others[0].name in numbers else ROW_NUMBER
    wrong = 1 - equal(ACTUAL_CLASS, PREDICTED_CLASS)
    crosses = Series(
        Message("figure.wrong"), Look.DOTS, Over.ROWS, x, y, where=wrong, moves=True, tone=Tone.WRONG
    )
    titles: list[Name] = [Message("quantity.row_number") if s == ROW_NUMBER else s.name for s in (x, y)]
    return Figure("mistakes", titles[0], titles[1], [*_by_class(problem, x, y), crosses])


def _by_class(problem: Problem, x: Sym, y: Sym) -> list[Series]:
    return [
        Series(label, Look.DOTS, Over.ROWS, x, y, where=equal(ACTUAL_CLASS, group + 1), group=group)
        for group, label in enumerate(problem.classes)
    ]
