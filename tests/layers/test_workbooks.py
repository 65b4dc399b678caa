"""A layered model's workbook, in real engines: as built, and after what a learner does to it."""

import re

import by_autograd
import numpy as np
import openpyxl
import pytest
from engines import Calc, assert_recalculates, edit_in_office
from layered_tables import MODELS, SENTENCES, measurements, pictures, ratings, sentences
from lint import lint

import gdsheet
from gdsheet.workbook.verify import read_values

FIXED = {"learning_rate": 0.1, "steps": 3}
# Between them these have every layer, every kind of head and every way back.
BUILT = [MODELS[place] for place in (1, 2, 4, 6, 9, 11, 12, 15)]


def build(tmp_path, table, **options):
    return gdsheet.build(
        table.columns, output=tmp_path, format="xlsx", **table.options, **{**FIXED, **options}
    )


def rerun(built, table, columns, **options):
    """On other data, from the same start."""
    start = built.to_dict()["steps"][0]["parameters"]
    return gdsheet.run(columns, **table.options, init=start, **{**FIXED, **options})


@pytest.mark.parametrize(("layers", "table", "activation"), BUILT, ids=[layers for layers, _, _ in BUILT])
def test_recalculates_and_ends_where_autograd_does(tmp_path, layers, table, activation):
    built = build(
        tmp_path, table, layers=layers, activation=activation, optimizer="gd", l2=0.02, batch_size=4
    )
    calc = assert_recalculates(built.files[0])
    assert lint(built.files[0]) == []
    final = {name: calc[f"final_{name}"] for name in built.parameters}
    loss, _ = by_autograd.loss_and_gradient(
        final, layers, table.inputs, table.actual, table.loss, activation, 0.02
    )
    assert calc["final_loss"] == pytest.approx(loss, rel=1e-9)
    assert calc["verdict"] == built.verdict
    assert calc.edit("shown_step", 1)["gradient_check"] is True  # of the short batch, where there is one


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (pictures(5, 5), {"layers": "conv:1,pool:2", "spare_rows": 2, "freeze": "w1_1_2,b3_1"}),
        (ratings(), {"layers": "embed:2,dot", "spare_rows": 2, "loss": "huber"}),
        (
            ratings(),
            {"layers": "embed:2,dot", "compare": "gd,0.01", "test_rows": 3, "schedule": "1/(1+step)"},
        ),
        (sentences(), {"layers": "embed:2,attention", "test_rows": 2, "batch_size": 1, "lang": "ja"}),
        (measurements(), {"hidden": "2", "spare_rows": 2, "optimizer": "nesterov"}),
    ],
)
def test_other_options_recalculate(tmp_path, table, options):
    built = build(tmp_path, table, **options)
    calc = assert_recalculates(built.files[0])
    assert (calc["verdict"], calc["gradient_check"]) == (built.verdict, True)


def test_the_check_notices_a_broken_formula_on_steps(tmp_path):
    calc = Calc(build(tmp_path, sentences(), layers="embed:2,attention").files[0])
    steps = calc.grids()["Steps"]
    line = next(number for number, row in enumerate(steps) if any(str(cell).startswith("δQ") for cell in row))
    column = next(number for number, cell in enumerate(steps[line]) if str(cell).startswith("δQ"))
    assert calc["gradient_check"] is True
    calc.model.set_user_input(calc.sheets.index("Steps"), line + 4, column + 1, "0.5")
    assert calc.edit("shown_step", 0)["gradient_check"] is False


def test_iris_has_each_matrix_beside_its_gradient_and_its_next_value(lesson_workbook):
    path = lesson_workbook("iris")
    book = openpyxl.load_workbook(path, read_only=True)
    formulas = [
        [getattr(cell, "text", cell) for cell in row]
        for row in book["Steps"].iter_rows(max_row=70, values_only=True)
    ]
    assert path.stat().st_size < 5_000_000
    assert book["Steps"].max_column <= 30
    assert {"start_w2_1_3", "final_w2_1_3", "shown_row"} <= set(book.defined_names)
    row = next(row for row in formulas if "=start_w2_1_3" in row)
    weight, gradient, following = (place for place in range(row.index("=start_w2_1_3"), 15, 5))
    assert re.fullmatch(r"=SUMPRODUCT\(([A-Z]+)(\d+):\1(\d+),([A-Z]+)\2:\4\3\)/\S+", row[gradient])
    assert re.fullmatch(r"=\$[A-Z]\$\d+-learning_rate\*\$?[A-Z]\$?\d+", row[following])
    assert weight < gradient < following


class TestSentences:
    @pytest.fixture(scope="class")
    @classmethod
    def built(cls, tmp_path_factory):
        return build(tmp_path_factory.mktemp("words"), sentences(), layers="embed:3,attention")

    @pytest.mark.parametrize("typed", ["b", "  d\u3000b ", "a b c d"])
    def test_it_goes_on_with_the_likeliest_words(self, built, typed):
        words, network = typed.split(), by_autograd.Network(built.parameters, "relu")
        while len(words) < 5:
            numbers = np.array([(["abcde".index(word) for word in words] + [0] * 4)[:4]])
            words.append("abcde"[network.scores(numbers, "embed:3,attention")[0, len(words) - 1].argmax()])
        assert Calc(built.files[0]).edit("first_words", typed)["continuation"] == " ".join(words)

    @pytest.mark.parametrize(
        ("typed", "message"),
        [
            ("a zebra", "never seen “zebra”"),
            ("A", "never seen “A”"),
            ("?", "never seen"),
            ("a b c d e", "at most 4"),
            (" ", "Type a word"),
        ],
    )
    def test_it_says_what_it_cannot_go_on_from(self, built, typed, message):
        calc = Calc(built.files[0]).edit("first_words", typed)
        assert message in calc["continuation"]
        assert not [cell for row in calc.grids()["Start"] for cell in row if str(cell).startswith("#")]
        assert calc["verdict"] == built.verdict

    def test_an_edited_sentence_retrains_it(self, built):
        edited = ["e d", "b a c c d", *SENTENCES[2:]]
        calc = Calc(built.files[0]).edit("data_line", edited[0]).edit("data_line", edited[1], 1)
        again = rerun(built, sentences(), {"line": edited}, layers="embed:3,attention")
        assert calc["final_loss"] == pytest.approx(again.loss, rel=1e-9) != built.loss
        assert calc["verdict"] == again.verdict

    @pytest.mark.parametrize(
        ("sentence", "message"), [("a zebra", "does not know"), ("a", "2 to 5"), ("a b c d e a", "2 to 5")]
    )
    def test_a_sentence_that_it_cannot_learn_is_named(self, built, sentence, message):
        assert message in Calc(built.files[0]).edit("data_line", sentence)["verdict"]


class TestRatings:
    @pytest.fixture(scope="class")
    @classmethod
    def built(cls, tmp_path_factory):
        return build(tmp_path_factory.mktemp("stars"), ratings(), layers="embed:2,dot")

    @staticmethod
    def recommended(calc):
        return {row[0]: row[1] for row in calc.grids()["Start"] if re.fullmatch(r"u\d", str(row[0]))}

    def test_it_recommends_the_best_that_is_unrated(self, built):
        network, table = by_autograd.Network(built.parameters, "relu"), ratings()
        for who, words in enumerate(self.recommended(Calc(built.files[0])).values()):
            unrated = np.setdiff1d(range(5), table.inputs[1][table.inputs[0] == who])
            guesses = network.scores([np.full(len(unrated), who), unrated], "embed:2,dot")[:, 0]
            assert words == f"f{unrated[guesses.argmax()]} ({guesses.max():.1f})"
        assert who == 3

    def test_a_rating_can_be_changed_on_start_or_on_data(self, built, tmp_path):
        table = ratings()
        who, what = table.inputs
        row = next(
            row for row in range(len(who)) if what[row] == 0 and np.sum((who == who[row]) & (what == 0)) == 1
        )
        stars = np.where(np.arange(len(who)) == row, 9, table.actual)
        again = rerun(
            built,
            table,
            {**table.columns, "stars": stars},
            layers="embed:2,dot",
            l2=Calc(built.files[0])["l2_penalty"],
        )
        for name, offset in (("ratings", int(who[row])), ("data_stars", row)):
            calc = Calc(built.files[0]).edit(name, 9, offset)
            assert calc["final_loss"] == pytest.approx(again.loss, rel=1e-9) != built.loss
            assert self.recommended(calc) != self.recommended(Calc(built.files[0]))
            calc.model.save_to_xlsx(str(saved := tmp_path / f"{name}.xlsx"))
            assert rerun(
                built, table, saved, layers="embed:2,dot", l2=calc["l2_penalty"]
            ).loss == pytest.approx(again.loss)

    def test_typing_into_a_gap_is_named(self, built):
        who, what = ratings().inputs
        gap = min(set(range(4)) - set(who[what == 0].tolist()))
        assert "only ratings that exist" in Calc(built.files[0]).edit("ratings", 3, gap)["verdict"]

    def test_an_unknown_label_gets_a_plain_message(self, built):
        calc = Calc(built.files[0]).edit("input_who", "nobody")
        assert calc["prediction_message"] == "The model has never seen that who. It knows u0, u1, u2, u3."
        assert calc["predicted_stars"] == "—"
        assert "does not know" in calc.edit("data_what", "f9")["verdict"]


def test_a_drawing_gets_the_networks_probabilities(tmp_path):
    table = pictures(5, 4)
    built = build(tmp_path, table, layers="conv:2,pool:2")
    calc, drawing = Calc(built.files[0]), table.inputs[-1].copy()
    for line, ink in enumerate([4, "", 3, 0, 1]):
        calc.edit("drawing", ink, line)
        drawing[0, line, 0] = (ink or 0) / 4
    scores = by_autograd.Network(built.parameters, "relu").scores(drawing[None], "conv:2,pool:2")[0]
    assert [calc[f"probability_c{n}"] for n in range(3)] == pytest.approx(
        np.exp(scores) / np.exp(scores).sum()
    )
    assert calc["predicted_class"] == f"c{scores.argmax()}"
    assert "only numbers" in calc.edit("drawing", "x")["prediction_message"]


@pytest.mark.parametrize(
    ("lesson", "edit", "changed"),
    [
        ("attention", ["data_sentence", 0, "dogs often say meow"], "continuation"),
        ("movies", ["ratings", 1, 5], "final_loss"),
    ],
)
def test_a_lesson_retrains_in_libreoffice_as_in_ironcalc(workbook, lesson, edit, changed):
    path, names = workbook(lesson, steps=12), ["final_loss", "verdict", changed]
    (found,) = edit_in_office(path, [edit], names)
    calc = Calc(path)
    before = calc["final_loss"]
    calc.edit(edit[0], edit[2], edit[1])
    assert found["values"] == pytest.approx({name: calc[name] for name in names})
    assert calc["final_loss"] != before


def test_words_stay_text(tmp_path):
    texts = ['=1+1 "a" <b>', "{0} * =1+1", "0012 TRUE 0012 *"]
    built = build(tmp_path, sentences(texts), layers="embed:2")
    assert_recalculates(built.files[0])
    assert set(texts) <= {cell for row in read_values(built.files[0])["Data"] for cell in row}
    assert gdsheet.run(built.files[0], text="line", layers="embed:2", **FIXED).loss == built.loss
