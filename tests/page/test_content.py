"""What the page says, read without a browser."""

import re
import string
from urllib.parse import parse_qs
from xml.etree import ElementTree

import numpy as np
import pytest
from page.page_reader import Page, sides_of
from page.pages import HOSTILE, ODD_RUNS, RENTS, SMALL, known_page, known_run, page_of

import gdsheet
from gdsheet.algebra.expression import Kind, Sym, call
from gdsheet.lessons import built_in
from gdsheet.locales import catalogue, languages
from gdsheet.methods.optimizers import OPTIMIZERS, RATE, Optimizer
from gdsheet.page import picture, render_page
from gdsheet.page.views.plot import Axis
from gdsheet.page.views.surface import losses_over

pytestmark = pytest.mark.xdist_group("page")


def prose_of(text):
    root = Page(text).root
    for hidden in root.xpath("//script | //style"):
        hidden.drop_tree()
    return root.text_content()


@pytest.mark.parametrize("lang", languages())
@pytest.mark.parametrize("name", built_in())
def test_every_lesson_is_small_and_has_no_markup_showing(name, lang):
    text = known_page(name, lang=lang)
    assert len(text.encode()) < 500_000
    assert not re.findall(r"</?[a-z]+>|\*\*|\{\w+\}|&#?\w+;|\bnan\b|∞", prose_of(text))


@pytest.mark.parametrize("name", ODD_RUNS)
def test_odd_runs_have_figures_that_can_be_drawn(name):
    outlines = Page(known_page(name)).root.xpath("//path/@d")
    assert len(outlines) > 10
    assert not [outline for outline in outlines if re.search("nan|inf", outline)]


def test_the_same_run_gives_the_same_bytes():
    assert page_of("sgd") == known_page("sgd")


def test_every_language_has_the_same_entries_and_placeholders():
    def placeholders(language):
        entries = catalogue(language).entries
        return {
            key: {field for _, field, _, _ in string.Formatter().parse(entries[key]) if field}
            for key in entries
            if key.startswith("page.")
        }

    for language in languages():
        assert placeholders(language) == placeholders("en")


@pytest.mark.parametrize("name", ["hostile names", "hostile classes"])
def test_names_stay_text(name):
    page = Page(known_page(name))
    assert not page.root.xpath("//b")
    assert page.root.xpath("//script/@type") == ["importmap", "module"]
    for hostile in HOSTILE:
        assert hostile in page.text("data")


def test_long_names_give_way_to_letters_with_a_legend():
    page = Page(known_page("long names"))
    legend = {entry[0].text_content(): entry[1].text for entry in page.section("model").find("dl")}
    assert legend == dict(zip(["x1", "x2", "x3", "y"], RENTS, strict=True))
    assert "y stands for 月額家賃" in page.text("playground")
    for name in ("long names", "network in units"):
        assert not re.findall("<mtext>[^<]*", known_page(name))  # the playground's formulas too


def test_a_letter_is_never_one_that_the_model_uses():
    table = {"a long input name": SMALL["x"], "a long target name": SMALL["y"]}
    page = Page(page_of(table, model="[a long target name] = x*[a long input name] + y"))
    assert [term.text_content() for term in page.section("model").iter("dt")] == ["z", "p"]


@pytest.mark.parametrize("name", ["curve in units", "network in units"])
def test_round_units_are_explained_and_converted_back(name):
    run, page = known_run(name)._run, Page(known_page(name))
    assert f" {max(run.problem.scaling.units.values()):g}" in page.section("units").find("p").text_content()
    originals = [float(row[3].text.replace("−", "-")) for row in page.section("outcome").find(".//tbody")]
    assert originals == pytest.approx(list(run.result.values()), rel=1e-4)


@pytest.mark.parametrize(
    ("low", "high", "labels", "title"),
    [
        (-0.05, 1.05, "0 0.2 0.4 0.6 0.8 1", "y"),
        (4.7e14, 5.5e14, "4.8 5 5.2 5.4", "y (×10¹⁴)"),
        (-3e-7, 5e-7, "−2 0 2 4", "y (×10⁻⁷)"),
        (1e7 - 0.1, 1e7 + 3.1, "0 1 2 3", "y − 10000000"),
    ],
)
def test_an_axis_title_takes_what_would_make_its_labels_long(low, high, labels, title):
    ticks, shown = Axis("y", low, high).ticks()
    assert (" ".join(label for _, label in ticks), shown) == (labels, title)


def test_the_teachers_own_words_appear():
    asked = [{"question": "Why?", "answer": "Because."}]
    page = Page(
        page_of("line", title="T", introduction="Hello.", credit="Ours.", questions=asked, rate_symbol="γ")
    )
    assert [node.text for node in page.root.xpath("//title | //h1 | //p[@class='lead']")] == [
        "T",
        "T",
        "Hello.",
    ]
    assert "Ours." in page.text("data")
    assert page.text("questions").endswith("Why? Because.")
    assert "η" not in page.root.body.find("main").text_content()


def test_rows_that_were_left_out_are_named(tmp_path):
    (tmp_path / "gaps.csv").write_text("x,y\n1,2\n2,NA\n3,5\n5,8\n")
    assert "because y is missing (1): line 3" in Page(page_of(tmp_path / "gaps.csv")).text("data")


def test_the_link_to_the_workbook_is_relative_whatever_its_name():
    page = Page(render_page(gdsheet.run("line")._run, None, "a:b #1 表.xlsx"))
    assert page.root.xpath("//header//a/@href") == ["a%3Ab%20%231%20%E8%A1%A8.xlsx"]


@pytest.mark.parametrize("name", ["plane", "housing", "xor", "sgd", "optimizers"])
def test_each_worked_number_is_in_the_cell_that_the_page_names(name, built):
    book = built(name)
    page = Page(book.text)
    lines = page.section("first_step").xpath(".//div[contains(@class, 'lines')]/div")
    if name == "xor":  # a matrix has no cell for one row's term, a logarithm, or the update alone
        lines = [line for line in lines if line[2].text_content()]
    assert len(lines) >= 10
    assert_in_their_cells(lines, book)


def assert_in_their_cells(lines, book):
    for line in lines:
        cell = line[2].text_content()
        (result,) = sides_of(line, slice(-1, None))
        assert float(result) == pytest.approx(book.value_in(cell), rel=1e-4), cell


@pytest.mark.parametrize("name", ["movies", "digits", "attention"])
def test_each_layer_has_an_item_worked_out_in_its_cell(name, built):
    book = built(name, steps=1)
    page = Page(book.text)
    for section in map(page.section, ("forwards", "backwards")):
        lines = section.xpath(".//div[contains(@class, 'worked')]/*")
        assert {line.xpath("preceding::h3")[-1] for line in lines} == set(section.findall("h3"))
        # The workbook writes the δ that leaves a pooling straight into the next one.
        pooled = [line for line in lines if name == "digits" and line.text_content().startswith("δH1")]
        assert_in_their_cells([line for line in lines if line not in pooled], book)


def test_housing_takes_one_raw_step():
    raw = gdsheet.run("housing", scale="none", steps=1).to_dict()["steps"]
    page = Page(known_page("housing"))
    gradients = [float(row[3].text.replace("−", "-")) for row in page.section("why_scale").find(".//tbody")]
    assert gradients == pytest.approx(list(raw[0]["gradient"].values()), rel=1e-4)
    assert "A large input makes a large gradient" in page.text("why_scale")


@pytest.mark.parametrize("rate", [0.05, 5, 1e-7])
def test_the_three_rates_crawl_work_and_diverge_whatever_rate_was_asked_for(rate):
    section = Page(page_of("line", learning_rate=rate)).section("experiments")
    rates = [float(parse_qs(link[1:])["rate"][0]) for link in section.xpath(".//a/@href")[:3]]
    statuses = [gdsheet.run("line", learning_rate=each).status for each in rates]
    assert statuses == ["not-converged", "converged", "diverged"]
    assert re.search("larger learning rate.*Converged.*is too large", section.text_content(), re.S)


def test_a_surface_is_the_true_loss():
    axes = [Axis("a", -1, 4), Axis("b", 2, 9)]
    problem = gdsheet.run(SMALL, model="y = a*x + b", loss="sse", scale="none")._run.problem
    (slopes, intercepts), heights = losses_over(problem, np.zeros(2), [0, 1], axes)
    residuals = slopes[:, None, None] * SMALL["x"] + intercepts[:, None] - SMALL["y"]
    np.testing.assert_allclose(heights, (residuals**2).sum(axis=-1), rtol=1e-9)


def test_a_new_optimiser_needs_only_its_entry_and_its_name(monkeypatch):
    monkeypatch.setitem(OPTIMIZERS, "adam", Optimizer("signs", -RATE * call("sign", Sym(Kind.GRADIENT))))
    monkeypatch.setitem(catalogue("en").entries, "optimizer.signs.name", "sign descent")
    assert "sign\u2061(∂E∂a)" in Page(page_of("line", optimizer="adam")).text("update")


def test_a_notebook_gets_the_summary_and_the_curve_without_a_script():
    root = Page(gdsheet.run("line")._repr_html_()).root
    assert "y = 2·x + 3" in root.text_content()
    assert root.xpath("//svg//path[contains(@class, 'loss')]")
    assert not root.xpath("//script | //style")


@pytest.mark.parametrize("name", ["sgd", "iris"])
def test_a_batchs_loss_and_the_whole_loss_share_no_symbol_and_no_cell(name, built):
    page = Page(built(name).text)
    cells = {"E": set(), "EB": set()}
    for line in page.root.xpath("//div[contains(@class, 'lines')]/div"):
        cells.get(line[0].text_content(), set()).add(line[2].text_content())
    assert len(cells["EB"]) == len(cells["E"]) == 1 and cells["EB"] != cells["E"]


@pytest.mark.parametrize(
    ("name", "section", "words"),
    [
        ("xor", "model", ["tanh", "sigmoid", "start", "weight", "unit", "layer", "activation"]),
        ("iris", "model", ["relu", "exp", "Softmax", "start", "intercept"]),
        ("xor", "loss", ["ln"]),
        ("outliers", "loss", ["huber", "outlier"]),
        ("outliers", "derivation", ["clip"]),
        ("sgd", "update", ["schedule", "relu"]),
        ("line", "update", ["Momentum", "Nesterov's method", "AdaGrad", "RMSprop", "Adam"]),
        ("iris", "playground", ["loss", "gradient", "learning rate", "start", "batch", "δ", "relu"]),
    ],
)
def test_a_term_is_defined_where_it_first_appears(name, section, words):
    defined = [term.text for term in Page(known_page(name)).section(section).iter("strong")]
    assert set(words) <= set(defined)


@pytest.mark.parametrize("name", ["line", "xor", "optimizers"])
def test_a_lessons_picture_is_an_svg_file_with_its_own_colours(name):
    root = ElementTree.fromstring(picture(known_run(name)._run))
    assert root.tag == "{http://www.w3.org/2000/svg}svg" and "--parameter:" in root[0].text
    assert ("network" in root.get("class")) == (name == "xor")


@pytest.mark.parametrize(
    ("lang", "words"),
    [("en", r"\brows?\b|residual|predict(?!, then)|\bdata\b"), ("ja", "行|誤差|予測|データ")],
)
def test_a_function_has_no_word_of_a_table(lang, words):
    pages = [known_page(name, lang=lang) for name in ("slope", "two-valleys")]
    pages.append(page_of(None, **ODD_RUNS["bowl"][1], lang=lang))
    for text in pages:
        assert not re.findall(
            f".{{0,20}}(?:{words}).{{0,20}}", re.sub("この行を開く|行き|丸め誤差", "", prose_of(text)), re.I
        )


def test_the_key_words_name_only_what_the_playground_has():
    for name, has_map_and_terms in (("line", True), ("movies", False)):
        words = {term.text for term in Page(known_page(name)).section("playground").iter("strong")}
        assert "baseline" in words and ("ring" in words) == ("term" in words) == has_map_and_terms


def test_early_stopping_is_offered_only_where_the_test_loss_visibly_rises():
    assert "is called early stopping" in Page(known_page("overfit")).text("quality")
    assert "would gain nothing" in Page(known_page("ridge")).text("quality")


def test_the_measures_stand_beside_their_baselines():
    result = known_run("overfit").to_dict()["result"]
    r2, rmse = (
        [float(cell.text.replace("−", "-")) for cell in row[1:]]
        for row in Page(known_page("overfit")).section("quality").find(".//tbody")
    )
    assert r2 == pytest.approx([result["r2"], 0, result["test_r2"], 0], rel=1e-3)
    assert rmse[::2] == pytest.approx([result["rmse"], result["test_rmse"]], rel=1e-3)
    assert rmse[1] == pytest.approx(result["rmse"] / (1 - result["r2"]) ** 0.5, rel=1e-3)


def test_a_penalty_on_frozen_weights_alone_is_still_worked_out(built):
    chains = Page(built("line", l2=0.5, freeze="a", init="a=2").text).chains("first_step")
    assert [chain[-1] for chain in chains if str(chain[0]) == "P"] == [2]


def test_a_schedule_that_never_changes_has_its_cell(built):
    book = built("line", schedule="0.5")
    (line,) = Page(book.text).section("update").find("div")
    assert book.value_in(line[2].text_content()) == 0.015


def test_no_japanese_thing_to_try_begins_with_a_number_that_runs_into_the_lists_own():
    entries = catalogue("ja").entries
    things = [thing for name in built_in() for thing in entries[f"lesson.{name}.things-to-try"]]
    assert things
    assert [thing for thing in things if thing[0].isdigit()] == []


def test_each_layer_backwards_shows_the_delta_that_it_works_out():
    section = Page(known_page("digits")).section("backwards")
    layers = re.split(r"Layer \d: ", section.text_content())[1:]
    assert [re.findall(r"δH(\d)(?:\[f,y,x])?=", layer) for layer in layers] == [["2"], ["1"], []]


def test_a_page_asks_nothing_about_a_lowest_point_that_does_not_exist():
    asks = ["Does the lowest point move?" in known_page(name) for name in ("plane", "xor")]
    assert asks == [True, False]
