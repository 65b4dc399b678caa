"""Predict, then try: other rates, other scaling, the sum for the mean, and the wrong sign."""

from dataclasses import replace
from urllib.parse import urlencode

import numpy as np

from gdsheet.descent.judge import Judge, Status
from gdsheet.descent.rounding import round_down
from gdsheet.descent.run import Run
from gdsheet.methods.optimizers import RATE
from gdsheet.page.blocks import Block, Blocks, Figures, Fold, Heading, Link, Links, Text
from gdsheet.page.curves import loss_curves
from gdsheet.page.lesson import Lesson
from gdsheet.page.prose import numeral
from gdsheet.page.sandbox import Sandbox
from gdsheet.page.surface import Window, surface


def experiments(lesson: Lesson) -> Blocks:
    good = _good_run(lesson.sandbox)
    yield Text(lesson.say("try.idea", steps=good.steps, start=good.judge.first_loss))
    if lesson.sandbox.sampled:
        yield Text(lesson.say("try.sampled", rows=good.problem.rows), "note")
    yield from _rates(lesson, good)
    yield from _scaling(lesson, good)
    yield from _sum_or_mean(lesson, good)
    yield from _wrong_sign(lesson, good)


def _good_run(sandbox: Sandbox) -> Run:
    run = sandbox.trial(sandbox.rate)
    if run.status != Status.CONVERGED and run.stable_rate:
        halfway = round_down(run.stable_rate / 2)
        if not halfway < run.rate < run.stable_rate:
            return sandbox.trial(halfway)
    for _ in range(12):
        if run.status != Status.DIVERGED:
            break
        run = sandbox.trial(round_down(run.rate / 10))
    return run


def _large_run(sandbox: Sandbox, good: Run) -> Run:
    if good.stable_rate:
        return sandbox.trial(float(f"{1.1 * good.stable_rate:.2g}"))
    for factor in (10, 100, 1000):
        if (run := sandbox.trial(round_down(factor * good.rate))).status == Status.DIVERGED:
            break
    return run


def _link(label: str, run: Run, **state: str) -> Link:
    return Link(label, urlencode({"rate": f"{abs(run.rate):.12g}", **state}))


def _answer(lesson: Lesson, *blocks: Block) -> Fold:
    return Fold(lesson.say("try.answer"), blocks, "reveal")


def _verdict(run: Run, good: Run) -> str:
    """What happened, judged from the numbers rather than from what the experiment hoped to show."""
    if run.status == Status.DIVERGED:
        return "diverges"
    if run.final_loss - good.final_loss <= 0.002 * (good.judge.first_loss - good.final_loss):
        return "works"
    return "crawls" if np.all(np.diff(run.epoch_losses) <= 0) or run.rate < good.rate else "bounces"


def _rates(lesson: Lesson, good: Run) -> Blocks:
    say, sandbox = lesson.say, lesson.sandbox
    runs = [sandbox.trial(round_down(good.rate / 50)), good, _large_run(sandbox, good)]
    symbol = lesson.problem.settings.rate_symbol
    names = [f"{symbol} = {numeral(run.rate)}" for run in runs]
    yield Heading(say("try.rates_title"))
    yield Text(say("try.rates", rates=[run.rate for run in runs]))
    yield Links([_link(name, run) for name, run in zip(names, runs, strict=True)])
    outcomes = [
        Text(say(f"try.{_verdict(run, good)}", name=name, loss=run.final_loss))
        for name, run in zip(names, runs, strict=True)
    ]
    if good.stable_rate:
        outcomes.append(Text(say("try.limit", rate=lesson.math(RATE), limit=numeral(good.stable_rate, 3))))
    yield _answer(lesson, Figures([loss_curves(lesson, runs, names)]), *outcomes)


def _scaling(lesson: Lesson, good: Run) -> Blocks:
    say, sandbox = lesson.say, lesson.sandbox
    other = sandbox.other_scale
    if other is None or len(lesson.pair) < 2:
        return
    raw, scaled = sorted((sandbox.judge, other), key=lambda judge: bool(judge.problem.scaling.columns))
    runs = {"none": _suited(sandbox, raw, good), "standard": _suited(sandbox, scaled, good)}
    yield Heading(say("try.scaling_title"))
    yield Text(say("try.scaling"))
    yield Links([_link(say(f"try.scale.{name}"), run, scale=name) for name, run in runs.items()])
    figures = []
    for name, run in runs.items():
        caption = say("try.scaled_run", name=say(f"try.scale.{name}"), rate=run.rate, loss=run.final_loss)
        window = Window.around_optimum(run.judge, run.path[:1])
        figures.append(surface(lesson, [run], window, np.inf, caption))
    blocks: list[Block] = [Figures(figures), Text(say("try.valley"))]
    if raw.curvatures is not None and scaled.curvatures is not None:
        before, after = (numeral(float(c[0] / c[-1]), 3) for c in (raw.curvatures, scaled.curvatures))
        blocks.append(Text(say("try.curvatures", before=before, after=after)))
    yield _answer(lesson, *blocks)


def _suited(sandbox: Sandbox, judge: Judge, good: Run) -> Run:
    """A run at a rate that this scaling can bear."""
    if judge is good.judge:
        return good
    limit = judge.stable_rate(good.optimizer)
    if limit and good.stable_rate:
        return sandbox.trial(round_down(good.rate * limit / good.stable_rate, range(1, 10)), judge)
    rate = good.rate
    while rate > 1e-12 * good.rate and not _is_calm(sandbox.trial(rate, judge, min(20, good.steps))):
        rate = round_down(rate / 10)
    return sandbox.trial(rate, judge)


def _is_calm(run: Run) -> bool:
    return bool(np.all(run.epoch_losses <= run.epoch_losses[0]))


def _sum_or_mean(lesson: Lesson, good: Run) -> Blocks:
    say, problem = lesson.say, good.problem
    if problem.batch_size == 1:
        return
    switched = replace(problem, loss=replace(problem.loss, averaged=not problem.loss.averaged))
    run = lesson.sandbox.trial(good.rate, Judge(switched))
    total, rows = "mean" if switched.loss.averaged else "sum", problem.batch_size
    yield Heading(say("try.total_title"))
    yield Text(say(f"try.to_{total}", rate=good.rate))
    yield Links([_link(say(f"try.use_{total}"), run, total=total)])
    reason = say("try.adaptive" if good.optimizer.stability is None else f"try.{total}", rows=rows)
    numbers = say("try.total_numbers", before=run.judge.first_loss, after=run.final_loss)
    yield _answer(lesson, Text(reason), Text(numbers))


def _wrong_sign(lesson: Lesson, good: Run) -> Blocks:
    say = lesson.say
    run = lesson.sandbox.trial(-good.rate, steps=min(5, good.steps))
    yield Heading(say("try.sign_title"))
    yield Text(say("try.sign"))
    yield Links([_link(say("try.use_wrong_sign"), run, sign="wrong")])
    losses = [run.judge.first_loss, *(run.judge.loss_at(point) for point in run.path[1:])]
    yield _answer(lesson, Text(say("try.climbs", losses=losses)))
