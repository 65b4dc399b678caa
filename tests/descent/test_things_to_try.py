"""What each lesson's things to try say will happen. One that changes options is tried with its own `with`."""

import csv

import numpy as np
import oracle
import pytest

import gdsheet
from gdsheet.lessons import FOLDER, built_in, in_teaching_order, read_built_in
from gdsheet.program.network.pictures import with_role


def tried(name, **more):
    """The lesson as it is, and then each thing to try that changes options."""
    things = [thing["with"] for thing in read_built_in(name, "en")["things-to-try"] if "with" in [*thing]]
    changes = [{key.replace("-", "_"): value for key, value in each.items()} for each in things]
    return [gdsheet.run(name, **change | more) for change in ({}, *changes)]


def with_data(name, **columns):
    keys, data = oracle.lesson(name)
    options = {
        key.replace("-", "_"): keys[key]
        for key in ("model", "loss", "learning-rate", "steps", "scale")
        if key in keys
    }
    return gdsheet.run(data | columns, **options)


def test_a_lesson_comes_after_what_it_needs():
    lessons = in_teaching_order("en")
    names = list(lessons)
    assert names[0] == "slope" and sorted(names) == sorted(built_in())
    for place, keys in enumerate(lessons.values()):
        assert set(keys.get("needs", ())) <= set(names[:place]) and bool(place) == ("needs" in keys)
        assert len(keys["things-to-try"]) >= 2


def test_they_are_dropped_once_options_change_the_numbers():
    assert gdsheet.run("line", lang="ja", title="…")._run.problem.settings.things_to_try
    assert not gdsheet.run("line", loss="mse")._run.problem.settings.things_to_try


def test_slope():
    _, exact, crossing, climbing, left = tried("slope")
    assert exact.path["x"][1] == 2
    offsets = crossing.path["x"] - 2
    assert np.all((offsets[1:] / offsets[:-1] > -1) & (offsets[1:] / offsets[:-1] < 0))
    assert np.all(np.diff(climbing.losses) > 0)
    assert left.path["x"][1] > left.path["x"][0] == -1


def test_line():
    usual, slow, fast, far = tried("line")
    assert (slow.to_dict()["reason"], fast.status, far.status) == ("crawls", "diverged", "converged")
    assert 0.13 < usual.to_dict()["stable_rate"] < 0.14


def test_plane():
    usual, far, fast = tried("plane")
    assert (far.status, fast.status) == ("converged", "diverged")
    assert all(np.abs(far.path[name] - usual.path[name]).max() > 0.1 for name in "ab")


def test_curve():
    assert tried("curve")[1].status == "diverged"


def test_housing():
    usual, quick = tried("housing")[0], tried("housing", steps=5)[1]
    assert quick.loss == pytest.approx(usual.loss, rel=1e-4)


def test_class_data():
    _, data = oracle.lesson("class-data")
    slipped = with_data("class-data", span=[*data["span"], 170], height=[*data["height"], 1.7])
    assert slipped.measures["rmse"] > 20 * gdsheet.run("class-data").measures["rmse"]


def test_outliers():
    usual, wide = tried("outliers")
    _, data = oracle.lesson("outliers")
    wilder, mended = (np.append(data["y"][:-1], last) for last in (-50, 11))
    assert with_data("outliers", y=wilder).parameters == pytest.approx(usual.parameters, rel=1e-9)
    assert list(wide.parameters.values()) == pytest.approx(np.polyfit(data["x"], data["y"], 1))
    assert usual.measures["r2"] < 0 and usual.parameters["a"] > 3 * wide.parameters["a"]
    assert list(with_data("outliers", y=mended).parameters.values()) == pytest.approx(
        np.polyfit(data["x"], mended, 1)
    )


def test_sgd():
    usual, early, slow = tried("sgd")
    assert early.loss > 1.5 * usual.loss
    jitter, calmer = (np.abs(np.diff(each.path["a"])) for each in (usual, slow))
    assert jitter[30:50].mean() > 2 * calmer[30:50].mean()
    assert all(each[-10:].mean() < each[30:50].mean() / 10 for each in (jitter, calmer))
    assert (usual.verdict[0], slow.verdict[0]) == ("✓", "…")


def test_sgds_jitter_is_a_tenth_of_its_loss_chart_and_then_gone():
    losses = np.array([epoch["loss"] for epoch in gdsheet.run("sgd").to_dict()["epochs"]])
    assert np.ptp(losses[4:11]) > losses.max() / 10 > 10 * np.ptp(losses[12:])


def test_two_valleys():
    ends = [
        each.parameters["x"] for each in (*tried("two-valleys"), gdsheet.run("two-valleys", init="x=0.3"))
    ]
    deep, _, shallow = np.sort(np.roots([1, 0, -2, 0.4]))
    assert ends == pytest.approx([shallow, deep, deep, shallow, shallow], abs=2e-3)


def test_optimizers():
    usual, without, heavy = tried("optimizers")
    assert without.loss > 2 * usual.loss
    assert np.count_nonzero(np.diff(np.sign(heavy.path["b"] - usual.exact["b"]))) >= 2
    assert gdsheet.run("optimizers", optimizer="gd", learning_rate=0.07).status == "diverged"


def test_overfit():
    usual, stopped, slow = tried("overfit")
    assert (usual.to_dict()["reason"], usual.best_step, len(stopped.losses) - 1) == ("overfits", 20, 20)
    assert stopped.measures["test_rmse"] < usual.measures["test_rmse"] / 2
    assert (slow.to_dict()["reason"], slow.best_step) == ("overfits", pytest.approx(200, rel=0.1))


def test_ridge():
    usual, free, squeezed = tried("ridge")
    path, overfit = (np.array(list(each.path.values())) for each in (usual, gdsheet.run("overfit")))
    assert path[:, 0] == pytest.approx(overfit[:, -1], abs=0.05)
    assert np.linalg.norm(path[:, -1]) < np.linalg.norm(path[:, 0]) / 3
    assert np.linalg.norm([each[-1] for each in free.path.values()]) > np.linalg.norm(path[:, 0])
    assert free.measures["test_rmse"] > 3 * usual.measures["test_rmse"]
    assert all(squeezed.measures[key] > 1.5 * usual.measures[key] for key in ("rmse", "test_rmse"))


def test_penguins():
    usual, eager, wary, early = tried("penguins")
    assert eager.measures["recall"] > usual.measures["recall"] > wary.measures["recall"]
    assert eager.measures["precision"] < usual.measures["precision"] < wary.measures["precision"]
    assert early.accuracy > usual.accuracy - 0.02 and early.loss > 1.5 * usual.loss
    assert gdsheet.run("penguins", steps=3).accuracy < 0.7  # so there is something to watch


def test_xor():
    usual, twins = tried("xor")
    assert twins.accuracy < 1 and np.array_equal(twins.path["w1"], twins.path["w3"])
    assert usual.loss < usual.losses[0] / 20


def test_iris():
    _, early, slow = tried("iris")
    assert 0.5 < early.accuracy < 0.95 and slow.accuracy < 0.6


@pytest.mark.parametrize("options", [{"features": "bill_length"}, {"loss": "cross-entropy"}, {"degree": 2}])
def test_a_lessons_start_gives_way_to_another_model(options):
    assert not any(path[0] for path in gdsheet.run("penguins", steps=1, **options).path.values())


def test_movies():
    def guesses(result):
        people, films = (
            np.reshape([v for k, v in result.parameters.items() if k[:2] == table], (-1, 2))
            for table in ("e1", "e2")
        )
        own, theirs = (
            np.array([v for k, v in result.parameters.items() if k[:2] == table]) for table in ("b1", "b2")
        )
        return people @ films.T + own[:, None] + theirs + result.parameters["b"], films

    def nearest(films):
        return np.argsort(np.linalg.norm(films[:, None] - films, axis=2), axis=1)[:, 1].tolist()

    usual, free, early = tried("movies")
    assert free.measures["rmse"] < usual.measures["rmse"]
    assert np.abs(guesses(free)[0] - 3).max() > 3 > np.abs(guesses(usual)[0] - 3).max()
    assert nearest(guesses(usual)[1]) == [1, 0, 3, 2, 5, 4] != nearest(guesses(early)[1])


def test_digits():
    usual, early = tried("digits")
    assert early.accuracy < 0.8 < usual.accuracy


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_attention(lang):
    def on_the_first_word(result):
        (grid,) = with_role(result._run.problem.model.network, "attention")
        return result._run.values[grid][2, 0].ravel()

    usual, early = tried("attention", lang=lang)
    assert early.accuracy < 0.6 < usual.accuracy
    assert on_the_first_word(early).mean() < 0.5 < on_the_first_word(usual).min()
    assert on_the_first_word(usual)[:3].min() > 0.8  # in the sentences that are to be typed


def retrained(name, old, new, **options):
    """As the workbook would after an edit of its table: from the same start."""
    usual = gdsheet.run(name)
    heading, *rows = csv.reader(
        (FOLDER / f"{name}.csv").read_text(encoding="utf-8").replace(old, new).splitlines()
    )
    start = {parameter: path[0] for parameter, path in usual.path.items()}
    table = dict(zip(heading, zip(*rows, strict=True), strict=True))
    return gdsheet.run(
        table, init=start, learning_rate=usual.learning_rate, steps=len(usual.losses) - 1, **options
    )


def test_an_edited_rating_or_sentence_is_learnt_within_the_lessons_steps():
    assert retrained("movies", "A,Space 1,4", "A,Space 1,1", layers="embed:2,dot", l2=0.02).verdict[0] == "✓"
    assert (
        retrained(
            "attention", "meow\ndogs often say woof", "woof\ndogs often say meow", text="sentence"
        ).accuracy
        > 0.8
    )


def test_a_high_intercept_holds_the_planes_slope_back():
    paths = (gdsheet.run("plane", init={"c": c}).path["a"] for c in (0, 20))
    assert [np.argmax(path > 1.9) for path in paths] == [8, 30]


def test_a_lowered_rating_changes_what_is_recommended():
    def recommended(result):
        """To viewer A, who has not rated films 1 and 6."""
        found = result.parameters
        return max(
            (1, 6),
            key=lambda n: found[f"b2_{n}"] + sum(found[f"e1_1_{k}"] * found[f"e2_{n}_{k}"] for k in (1, 2)),
        )

    edited = retrained(
        "movies", "A,Space 1,4", "A,Space 1,1", layers="embed:2,dot", l2=0.02, optimizer="adam"
    )
    assert (recommended(gdsheet.run("movies")), recommended(edited)) == (6, 1)
