"""Predict, then try: other rates, other scaling, the sum for the mean, and the wrong sign."""

from collections.abc import Mapping
from urllib.parse import urlencode

import numpy as np
from markupsafe import Markup

from gdsheet.algebra.numerals import numeral
from gdsheet.descent.optimum.landscape import Landscape
from gdsheet.descent.rounding import round_down
from gdsheet.descent.run import Run
from gdsheet.descent.tuning import run_with
from gdsheet.methods.optimizers import RATE
from gdsheet.page.blocks import Block, Blocks, Fold, Heading, Link, Links, Pictures, Text
from gdsheet.page.context import Page
from gdsheet.page.trials import Trials, scale_of
from gdsheet.page.views.curves import loss_curves
from gdsheet.page.views.surface import elongation, surface, window_on
from gdsheet.program.verdict import Status
from gdsheet.report.verdict import sentence


def experiments(page: Page) -> Blocks:
    good = _good_run(page.trials)
    yield Text(page.say("try.idea", steps=good.steps, start=good.problem.first_loss))
    if page.trials.sampled:
        yield Text(page.say("try.sampled", rows=good.problem.rows), "note")
    for experiment in (_rates, _stopping, _schedule, _scaling, _sum_or_mean, _wrong_sign):
        yield from experiment(page, good)


def _good_run(trials: Trials) -> Run:
    run = trials.trial(trials.rate)
    if run.status != Status.CONVERGED and run.outcome.reason != "overfits" and run.stable_rate:
        halfway = round_down(run.stable_rate / 2)
        if not halfway < run.rate < run.stable_rate:
            return trials.trial(halfway)
    for _ in range(12):
        if run.status != Status.DIVERGED:
            break
        run = trials.trial(round_down(run.rate / 10))
    return run


def _large_run(trials: Trials, good: Run) -> Run:
    if good.stable_rate:
        return trials.trial(float(f"{1.1 * good.stable_rate:.2g}"))
    for factor in (10, 100, 1000):
        if (run := trials.trial(round_down(factor * good.rate))).status == Status.DIVERGED:
            break
    return run


def _link(label: str, run: Run, **state: str) -> Link:
    return Link(label, urlencode({"rate": f"{abs(run.rate):.12g}", **state, "step": run.steps}))


def _ending(page: Page, run: Run, *, judged: bool = False) -> str:
    """Only what the playground is sure to show as well."""
    verdict = sentence(run, page.catalogue) if judged else ""
    if not np.isfinite(run.final_loss):
        return page.say("try.overflows") + verdict
    if not page.trials.repeats(run):
        rose = abs(run.final_loss) > 1e-12 * abs(run.problem.first_loss)
        return page.say("try.chaotic" if rose else "try.vanishes")
    tested = "" if run.test_loss is None else page.say("try.tested", loss=run.test_loss)
    return page.say("try.ends", loss=run.final_loss) + tested + verdict


def _answer(page: Page, name: str, *blocks: Block) -> Fold:
    """In print the answers stand apart, and so each says what it answers."""
    title = Markup('<span class="printed">{}</span>').format(
        page.say("try.answer_to", title=page.say(f"try.{name}_title"))
    )
    return Fold(page.say("try.answer") + title, blocks, "reveal")


def _rates(page: Page, good: Run) -> Blocks:
    say, trials = page.say, page.trials
    runs = [trials.trial(round_down(good.rate / 50)), good, _large_run(trials, good)]
    symbol = page.problem.settings.rate_symbol
    names = [f"{symbol} = {numeral(run.rate)}" for run in runs]
    yield Heading(say("try.rates_title"))
    yield Text(say("try.rates", rates=[run.rate for run in runs]))
    yield Links([_link(name, run) for name, run in zip(names, runs, strict=True)])
    outcomes = [
        Text(say("try.outcome", name=name) + _ending(page, run, judged=True))
        for name, run in zip(names, runs, strict=True)
    ]
    if good.stable_rate:
        outcomes.append(Text(say("try.limit", rate=page.math(RATE), limit=numeral(good.stable_rate, 3))))
    yield _answer(page, "rates", Pictures([loss_curves(page, runs, names)]), *outcomes)


def _side_by_side(page: Page, name: str, runs: Mapping[Markup, tuple[Run, dict[str, str]]]) -> Blocks:
    """A question, a link for each run with the state that sets it up, and how each ends."""
    yield Heading(page.say(f"try.{name}_title"))
    yield Text(page.say(f"try.{name}"))
    yield Links([_link(label, run, **state) for label, (run, state) in runs.items()])
    outcomes = [
        Text(page.say("try.outcome", name=label) + _ending(page, run)) for label, (run, _) in runs.items()
    ]
    yield _answer(page, name, *outcomes, Text(page.say(f"try.{name}_moral")))


def _stopping(page: Page, good: Run) -> Blocks:
    if good.outcome.reason == "overfits" and good.best_step and page.trials.repeats(good):
        runs = [good.stopped_at(good.best_step), good]
        labels = [page.say("try.stop_at", step=run.steps) for run in runs]
        yield from _side_by_side(
            page, "stopping", {label: (run, {}) for label, run in zip(labels, runs, strict=True)}
        )


def _schedule(page: Page, good: Run) -> Blocks:
    if good.optimizer.schedule:
        steady = page.trials.optimizers["off"][good.optimizer.name]
        runs = {"on": good, "off": run_with(good.landscape, steady, good.rate, good.steps)}
        labelled = {page.say(f"try.schedule_{key}"): (run, {"schedule": key}) for key, run in runs.items()}
        yield from _side_by_side(page, "schedule", labelled)


def _scaling(page: Page, good: Run) -> Blocks:
    say, trials = page.say, page.trials
    other = trials.other_scale
    if other is None or len(page.pair) < 2:
        return
    raw, scaled = sorted(
        (trials.landscape, other), key=lambda landscape: bool(landscape.problem.scaling.columns)
    )
    if scaled.curvatures is not None and scaled.curvatures[0] > 100 * scaled.curvatures[-1]:
        return  # inputs that move together, such as powers, leave no round bowl to show
    runs = {"none": _suited(trials, raw, good), "standard": _suited(trials, scaled, good)}
    yield Heading(say("try.scaling_title"))
    yield Text(say("try.scaling"))
    yield Links([_link(say(f"try.scale.{name}"), run, scale=name) for name, run in runs.items()])
    figures = []
    for name, run in runs.items():
        caption = say("try.scaled_run", name=say(f"try.scale.{name}"), rate=run.rate)
        figures.append(surface(page, [run], window_on(page, run.landscape), caption + _ending(page, run)))
    blocks: list[Block] = [Pictures(figures), Text(say("try.valley"))]
    if (before := elongation(raw)) and (after := elongation(scaled)):
        blocks.append(Text(say("try.curvatures", before=before, after=after)))
    yield _answer(page, "scaling", *blocks)


def _suited(trials: Trials, landscape: Landscape, good: Run) -> Run:
    """A run at a rate that this scaling can bear."""
    if landscape is good.landscape:
        return good
    limit = landscape.stable_rate(good.optimizer)
    if limit and good.stable_rate:
        return trials.trial(round_down(good.rate * limit / good.stable_rate, range(1, 10)), landscape)
    rate = good.rate
    while rate > 1e-12 * good.rate and not _is_calm(trials.trial(rate, landscape, min(20, good.steps))):
        rate = round_down(rate / 10)
    return trials.trial(rate, landscape)


def _is_calm(run: Run) -> bool:
    return bool(np.all(run.epoch_losses <= run.epoch_losses[0]))


def _sum_or_mean(page: Page, good: Run) -> Blocks:
    say, problem = page.say, good.problem
    if problem.batch_size <= 1 or problem.recipe.penalised or problem.settings.is_layered:
        return
    if good.outcome.reason == "no-optimum":  # the question is about the lowest point
        return
    total, rows = "sum" if problem.loss.averaged else "mean", problem.batch_size
    run = page.trials.trial(good.rate, page.trials.variants[scale_of(problem)][total])
    yield Heading(say("try.total_title"))
    yield Text(say(f"try.to_{total}", rate=good.rate))
    yield Links([_link(say(f"try.use_{total}"), run, total=total)])
    reason = say("try.adaptive" if good.optimizer.stability is None else f"try.{total}", rows=rows)
    numbers = (
        say("try.total_numbers", before=run.problem.first_loss) + _ending(page, run) + say("try.total_moral")
    )
    yield _answer(page, "total", Text(reason), Text(numbers))


def _wrong_sign(page: Page, good: Run) -> Blocks:
    say = page.say
    run = page.trials.trial(-good.rate, steps=min(5, good.steps))
    yield Heading(say("try.sign_title"))
    yield Text(say("try.sign"))
    yield Links([_link(say("try.use_wrong_sign"), run, sign="wrong")])
    losses = run.problem.losses_at(run.path)
    yield _answer(page, "sign", Text(say("try.climbs", losses=losses[np.isfinite(losses)].tolist())))
