"""The numbers that things to try tell a student to look for in the sheets."""

import csv

import numpy as np

import gdsheet
from gdsheet.lessons import FOLDER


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

    usual, text = gdsheet.run("movies"), (FOLDER / "movies.csv").read_text(encoding="utf-8")
    heading, *rows = csv.reader(text.replace("A,Space 1,4", "A,Space 1,1").splitlines())
    edited = gdsheet.run(
        dict(zip(heading, zip(*rows, strict=True), strict=True)),
        layers="embed:2,dot",
        l2=0.02,
        optimizer="adam",
        learning_rate=usual.learning_rate,
        steps=len(usual.losses) - 1,
        init={name: path[0] for name, path in usual.path.items()},
    )
    assert (recommended(usual), recommended(edited)) == (6, 1)
