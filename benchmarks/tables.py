"""Synthetic tables."""

from pathlib import Path

import numpy as np

# The built-in lessons that predict a number with one equation.
REGRESSIONS = (
    "line",
    "plane",
    "curve",
    "housing",
    "class-data",
    "outliers",
    "sgd",
    "optimizers",
    "overfit",
    "ridge",
)


def columns(rows: int, features: int, *, classes: bool = False) -> dict[str, np.ndarray]:
    random = np.random.RandomState(rows + features)
    inputs = (random.normal(size=(rows, features)) + 0.5 * random.normal(size=(rows, 1))).round(3)
    actual = (inputs @ random.normal(size=features) + 2 * random.normal(size=rows)).round(3)
    return {
        **{f"x{n}": column for n, column in enumerate(inputs.T, 1)},
        "y": 1.0 * (actual > 0) if classes else actual,
    }


def table(folder: Path, rows: int, features: int, *, classes: bool = False) -> Path:
    data = columns(rows, features, classes=classes)
    path = folder / f"{'classes' if classes else 'table'}-{rows}-{features}.csv"
    np.savetxt(path, np.column_stack(list(data.values())), "%g", ",", header=",".join(data), comments="")
    return path


def saved(path: Path, headings: list[str], rows: object) -> Path:
    np.savetxt(path, np.array(rows), "%s", ",", header=",".join(headings), comments="")
    return path


def labelled(folder: Path, rows: int, features: int, classes: int) -> Path:
    random = np.random.RandomState(rows)
    inputs = random.normal(size=(rows, features)).round(3)
    scores = inputs @ random.normal(size=(features, classes)) + random.gumbel(size=(rows, classes))
    cells = [[*row, f"class {label}"] for row, label in zip(inputs, scores.argmax(axis=1), strict=True)]
    return saved(folder / f"labelled-{rows}.csv", [*(f"x{n}" for n in range(features)), "kind"], cells)


def pictures(folder: Path, rows: int, side: int) -> Path:
    """Noise, with a bright row or a bright column."""
    random = np.random.RandomState(rows)
    pixels, cells = random.randint(0, 6, (rows, side, side)), []
    for place, picture in enumerate(pixels):
        (picture.T if place % 2 else picture)[random.randint(side)] += 10
        cells.append([*picture.ravel(), "down" if place % 2 else "across"])
    return saved(folder / "pictures.csv", [*(f"p{n}" for n in range(side * side)), "stroke"], cells)


def ratings(folder: Path, people: int, films: int) -> Path:
    random = np.random.RandomState(people)
    stars = (3 + random.normal(size=(people, 2)) @ random.normal(size=(2, films))).round().clip(1, 5)
    seen = np.argwhere(random.rand(people, films) < 0.6)
    cells = [[f"person {person}", f"film {film}", stars[person, film]] for person, film in seen]
    return saved(folder / "ratings.csv", ["person", "film", "stars"], cells)


def sentences(folder: Path) -> Path:
    sounds = {"cat": "meows", "dog": "barks", "cow": "moos", "owl": "hoots"}
    cells = [
        [f"the {animal} {when} {sound}"] for animal, sound in sounds.items() for when in ("often", "never")
    ]
    return saved(folder / "sentences.csv", ["sentence"], cells)


def large_file(folder: Path, rows: int, columns: int) -> Path:
    """9.5 bytes for each cell."""
    np.savetxt(
        path := folder / "large.csv", np.random.RandomState(0).normal(size=(rows, columns)), "%.6f", ","
    )
    return path
