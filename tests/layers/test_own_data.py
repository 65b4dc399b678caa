"""Layers on a user's own table: what is learnt with no tuning, and what is refused."""

import re
import shlex

import by_autograd
import numpy as np
import pytest
from layered_tables import measurements, pictures, ratings, sentences
from sklearn.datasets import load_digits

import gdsheet
from gdsheet.errors import InputError
from gdsheet.lessons import FOLDER

UNEVEN = ["the cat sat on the mat", "a bird flew", "my dog ate my homework, sadly", "we sat down", "hello"]


def repeated(result, source):
    words = shlex.split(str(result).partition("To repeat")[2].splitlines()[0])
    return gdsheet.run(
        source,
        **{flag[2:].replace("-", "_"): value for flag, value in zip(words[::2], words[1::2], strict=True)},
    )


def test_pictures_are_learnt_wherever_their_label_stands():
    digits = load_digits()
    rows = np.flatnonzero(np.isin(digits.target, (4, 5, 6, 7, 8)))[:150]
    table = {
        "digit": digits.target[rows],
        **dict(zip(digits.feature_names, digits.data[rows].T, strict=True)),
    }
    result = gdsheet.run(table, image="8x8", test_rows=30)
    assert result.test_accuracy >= 0.9
    assert re.search(r"conv:3 → pool:2 → digit.*Adam.*best of \d.*batches of", str(result), re.DOTALL)
    assert repeated(result, table).loss == result.loss


@pytest.mark.parametrize("unit", [1, 20])
def test_ratings_are_filled_in_within_reason(unit):
    """Numbered viewers and films, and a time of day after the rating, as such files usually have."""
    random = np.random.RandomState(0)
    tastes, films = random.normal(size=(30, 2)), random.normal(size=(15, 2))
    who, what = np.nonzero(random.rand(30, 15) < 0.8)
    liking = np.sum(tastes[who] * films[what], axis=1)
    stars = unit * np.clip(np.round(liking + random.normal(3, 0.5, len(who))), 1, 5)
    table = {
        "userId": who,
        "movieId": 7 * what,
        "rating": stars,
        "timestamp": random.randint(1e9, size=len(who)),
    }
    usual, free = (
        gdsheet.run(table, layers="embed:2,dot", test_rows=40, l2=l2).to_dict()["result"] for l2 in (None, 0)
    )
    assert usual["test_r2"] > max(0.4, free["test_r2"] - 0.05)


def test_sentences_of_any_length_are_learnt_from_a_plain_file(tmp_path):
    (path := tmp_path / "lines.txt").write_text("\n".join(["line", *UNEVEN]), encoding="utf-8")
    result = gdsheet.run(path, text="line")
    assert result.accuracy == 1
    assert "4 sentences with 14 words" in str(result)
    assert "fewer than two words (1): line 6" in str(result)


@pytest.mark.parametrize("seed", range(4))
def test_only_attention_gets_every_last_word(seed):
    """Of the 18 words, three are a toss-up. The word before tells none of the six last ones."""
    options = {"text": "sentence", "seed": seed, "steps": 100}
    assert gdsheet.run(FOLDER / "attention.csv", **options).accuracy == pytest.approx(15 / 18)
    assert gdsheet.run(FOLDER / "attention.csv", layers="embed:4", **options).accuracy <= 11 / 18


def test_the_digits_lesson_reads_nine_in_ten():
    assert gdsheet.run("digits").test_accuracy >= 0.9


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (measurements(), {"layers": "conv:2"}, "conv:2 needs an image, but the table gives plain numbers"),
        (pictures(), {"layers": "dense:2,pool:2"}, "pool:2 needs an image, but dense:2 gives plain numbers"),
        (pictures(), {"layers": "pool:3,conv:2"}, "looks at 3x3 pixels, but only 2x2 reach it"),
        (pictures(), {"layers": "pool:1"}, "2 to 7"),
        (pictures(), {"layers": "konv:2"}, "Did you mean conv"),
        (pictures(), {"layers": "conv"}, "such as conv:2"),
        (pictures(), {"image": "8x8"}, "needs 64 columns of pixels, but there are 56 .* That fits 7x8, 8x7"),
        (pictures(), {"image": "8"}, "such as 8x8"),
        (sentences(), {"layers": "attention"}, "What can stand there: embed"),
        (sentences(), {"layers": "embed:2,attention:2"}, "takes no size"),
        (sentences(), {"layers": "embed:2,dot"}, "dot needs a vector for each label"),
        (sentences(), {"loss": "mse"}, "--text"),
        (sentences(["one", "two"]), {}, "Put a space between words"),
        (sentences(["a b", "a " * 31]), {}, "line 2: this sentence has 31 words"),
        (ratings(), {"layers": "embed:2,dot,dense:2"}, "has to come last"),
        (ratings(), {"layers": "embed:2,dot", "features": "who"}, "exactly two columns"),
        (ratings(), {"layers": "embed:2,dot", "loss": "cross-entropy"}, "dot gives one number"),
        (ratings(), {"layers": "conv:2", "features": "who,what"}, "Begin with embed"),
        (measurements(), {"layers": "embed:2"}, "needs a column of labels"),
        (measurements(), {"layers": "dense:2", "hidden": "2"}, "cannot be used together"),
    ],
)
def test_what_does_not_fit_is_refused(table, options, message):
    with pytest.raises(InputError, match=message):
        gdsheet.run(table.columns, **{**table.options, **options})


@pytest.mark.parametrize(
    ("table", "layers"),
    [(pictures(), "conv:30"), (sentences(), "embed:40,attention"), (measurements(), "dense:40,dense:40")],
)
def test_too_many_parameters_are_refused_with_layers_that_fit(table, layers):
    with pytest.raises(InputError, match="limit is 1,000") as refusal:
        gdsheet.run(table.columns, **table.options, layers=layers)
    result = gdsheet.run(
        table.columns,
        **table.options,
        layers=str(refusal.value).split()[-1],
        **{"steps": 1, "learning_rate": 0.1},
    )
    assert 200 < len(result.parameters) <= 1000


def test_too_large_a_workbook_is_refused_with_options_that_fit(tmp_path, monkeypatch):
    monkeypatch.setattr("gdsheet.limits.FORMULAS", 150_000)
    table = pictures(rows=400)
    options = {
        **table.options,
        "layers": "conv:1,pool:2",
        "output": tmp_path,
        "format": "xlsx",
        "learning_rate": 0.05,
    }
    with pytest.raises(InputError, match="too large for a workbook") as refusal:
        gdsheet.build(table.columns, **options)
    words = str(refusal.value).partition("fit: ")[2].split()
    smaller = {flag[2:].replace("-", "_"): value for flag, value in zip(words[::2], words[1::2], strict=True)}
    assert gdsheet.build(table.columns, **options, **smaller).files[0].exists()


def test_an_exercise_on_layers_is_refused(tmp_path):
    with pytest.raises(InputError, match="too long to work by hand"):
        gdsheet.exercise(pictures(2, 2, classes=2).columns, image="2x2", layers="pool:2", output=tmp_path)


def test_scale_none_leaves_pixels_as_they_are():
    table, layers = pictures(5, 4), "conv:2"
    run = gdsheet.run(
        table.columns, **table.options, layers=layers, scale="none", steps=1, learning_rate=0.01
    )
    loss, _ = by_autograd.loss_and_gradient(
        run.parameters, layers, 4 * table.inputs, table.actual, table.loss, "relu", 0
    )
    assert run.loss == pytest.approx(loss)
