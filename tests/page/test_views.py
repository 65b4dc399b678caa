"""What the playground's views show at a step, against `gdsheet run`, the workbook and the page's own text."""

import re
import unicodedata

import numpy as np
import openpyxl
import pytest
from browsers import in_both_browsers
from page.page_reader import Page
from page.pages import known_page, known_run, page_of
from page.playing import (
    LAPTOP,
    PHONE,
    clipped_numbers,
    go_to,
    number_in,
    readings_of,
    state_of,
    type_into,
)

import gdsheet
from gdsheet.algebra.numerals import numeral
from gdsheet.classroom import exercise, grade
from gdsheet.lessons import built_in
from gdsheet.page.views.geometry import INNER_HEIGHT, INNER_WIDTH
from gdsheet.page.views.plot import Axis
from gdsheet.program import figures

pytestmark = pytest.mark.xdist_group("page")

NUMBER = r"−?\d+(?:[.,]\d+)*(?:×10[⁻⁰¹²³⁴-⁹]+)?%?"


def numbers_in(text):
    return set(map(number_in, re.findall(NUMBER, text)))


def assert_same_measures(page, run):
    measures = {key: value for key, value in run["result"].items() if isinstance(value, float)}
    shown = {key: value for key, value in readings_of(page).items() if value is not None}
    assert shown == pytest.approx(measures, rel=6e-4, abs=6e-4)
    assert page.inner_text("#verdict") == run["verdict"]


@in_both_browsers
@pytest.mark.parametrize(("name", "rate"), [("iris", 0.01), ("overfit", 0.2), ("two-valleys", 0.1)])
def test_the_measures_and_the_verdict_at_any_step_are_those_of_a_run_that_stops_there(visit, name, rate):
    page = visit(known_page(name))
    for step in (1, 17, 45, 80):
        go_to(page, f"#rate={rate}&step={step}")
        run = gdsheet.run(name, learning_rate=rate, steps=step).to_dict()
        assert_same_measures(page, run)


def test_the_threshold_moves_the_measures_and_the_boundary_but_no_weight(visit):
    page = visit(known_page("penguins"), "#step=60")
    before = page.evaluate("playground().path[60]"), page.get_attribute(".live .region", "d")
    type_into(page, "#threshold", 0.9)
    assert_same_measures(page, gdsheet.run("penguins", steps=60, set="threshold=0.9").to_dict())
    assert page.evaluate("playground().path[60]") == before[0]
    assert page.get_attribute(".live .region", "d") != before[1]
    assert page.locator("[data-baseline]").all_inner_texts() == [f"{151 / 219:.1%}", "—", "0.0%"]
    type_into(page, "#threshold", 1)
    assert "above 0 and below 1" in page.inner_text("#threshold-complaint")


@pytest.mark.parametrize("name", built_in())
def test_each_thing_to_try_plays_the_run_that_it_asks_for(visit, name):
    page = visit(known_page(name), reduced_motion="reduce")
    run = known_run(name)._run
    things = [thing for thing in run.problem.settings.things_to_try if thing.options]
    links = page.locator("#things_to_try a").all()
    assert len(links) == len(things)
    for link, thing in zip(links, things, strict=True):
        link.click()
        assert_same_measures(page, gdsheet.run(name, **thing.options).to_dict())


def test_the_best_step_and_the_test_rows_follow_the_rate(visit):
    page = visit(known_page("overfit"))
    for rate in (0.2, 0.02):
        type_into(page, "#rate", rate)
        best = gdsheet.run("overfit", learning_rate=rate).to_dict()["best_step"]
        assert page.inner_text(".live .best-step") == str(best)
    assert page.get_attribute(".live .plot .dots.test", "d").count("M") == 8


def test_the_tangent_touches_the_curve_at_the_current_step(visit):
    page = visit(known_page("slope"), "#step=1")

    def points(style):
        outline = page.get_attribute(f"[data-view=surface] .plot {style}", "d")
        return np.array(re.findall(r"(-?[\d.]+) (-?[\d.]+)", outline), dtype=float)

    (now,), curve, tangent = points(".now"), points(".neutral"), points(".tangent")
    assert tangent.mean(axis=0) == pytest.approx(now, abs=0.2)
    slope = np.polyval(np.polyder(np.polyfit(*curve.T, 2)), now[0])
    assert np.polyfit(*tangent.T, 1)[0] == pytest.approx(slope, rel=0.01)


@in_both_browsers
@pytest.mark.parametrize(("name", "rows_in_a_step"), [("overfit", 10), ("iris", 8), ("plane", 6)])
def test_every_number_that_an_answer_quotes_is_shown_by_its_link(visit, name, rows_in_a_step):
    page, quoted = visit(known_page(name)), 0
    for fold in Page(known_page(name)).section("experiments").iter("details"):
        shown = []
        for link in fold.getprevious().xpath("a/@href"):
            go_to(page, link)
            shown += [
                *page.locator(".summary, .live .caption").all_inner_texts(),
                page.get_attribute("#limit", "data-label"),
                numeral(state_of(page)["rate"]),
            ]
            for _ in range(5 if "sign=wrong" in link else 0):
                page.click("#back")
                shown.append(page.inner_text("#course"))
        said = " ".join(node.text_content() for node in fold.xpath(".//p | .//*[@class='caption']"))
        numbers = numbers_in(said) - {0, 1, rows_in_a_step}
        assert numbers <= numbers_in(" ".join(shown)), said
        quoted += len(numbers)
    assert quoted >= 12


def test_no_digits_are_quoted_of_a_chaotic_run():
    options = {"minimize": "x^4/4 - x^2/2", "init": "x=0.1", "steps": 200}  # its steps are the cubic map

    def ending(rate):
        return gdsheet.run(learning_rate=rate, **options).loss

    section = Page(page_of(None, learning_rate=1.4, **options)).section("experiments")
    rates = [float(re.search("rate=([^&]+)", link)[1]) for link in section.xpath(".//a/@href")[:2]]
    chaotic = [ending(rate) != pytest.approx(ending(rate * (1 + 1e-14)), rel=1e-6) for rate in rates]
    answers = [answer.text_content() for answer in section.find("details").findall("p")]
    assert chaotic == [False, True]
    assert [("chaotic" in text, "ends at" in text) for text in answers[:2]] == [(c, not c) for c in chaotic]


@pytest.mark.parametrize(
    ("name", "steps"), [("iris", [16, 340]), ("ridge", [1, 400]), ("sgd", [70]), ("optimizers", [7])]
)
def test_each_live_number_is_in_the_cell_beside_it_and_can_be_redone_by_hand(visit, built, name, steps):
    page, value_in = visit(built(name).text), built(name).value_in
    page.evaluate("document.querySelectorAll('#working details').forEach(fold => fold.open = true)")
    functions = {"relu": lambda u: max(u, 0), "exp": np.exp, "ln": np.log}
    for step in steps:
        go_to(page, f"#step={step}")
        lines = page.eval_on_selector_all(
            ".numbers",
            "all => all.map(p => ['.sum', 'b', '.cell'].map(part => p.querySelector(part)?.textContent))",
        )
        assert sum(bool(cell) for *_, cell in lines) >= 6
        for formula, value, address in lines:
            if address:
                assert number_in(value) == pytest.approx(value_in(address), rel=1e-3), address
            if formula:
                code = re.sub(NUMBER.removeprefix("−?"), lambda found: repr(number_in(found[0])), formula)
                code = re.sub("[²³⁴-⁹]", lambda power: f"**{unicodedata.digit(power[0])}", code)
                code = code.replace("½", "0.5").translate(
                    str.maketrans({"−": "-", "×": "*", "[": "(", "]": ")"})
                )
                largest = max(map(abs, numbers_in(formula)))
                assert eval(code, functions) == pytest.approx(number_in(value), rel=3e-3, abs=3e-3 * largest)
    type_into(page, "#rate", 0.001)
    assert not any(page.locator("#playground .cell").all_text_contents())


@in_both_browsers
def test_pointing_at_a_weight_lights_up_its_edge_its_formula_and_its_cell(visit, built):
    page, value_in = visit(built("xor").text, "#step=30", viewport=LAPTOP), built("xor").value_in
    weights = known_run("xor").to_dict()["steps"][30]["parameters"]
    page.evaluate("document.querySelector('#playground').scrollIntoView()")
    page.hover(".live .weight:has-text('w3')")
    assert page.locator(".live .network .lit .edge").count() == 1
    assert value_in(page.locator("#moves .lit .cell").first.inner_text()) == pytest.approx(weights["w3"])
    assert page.inner_text("#moves > .lit").count("←") == 1
    lit = page.locator("#working .forwards .lit").all_inner_texts()
    assert list(map(number_in, lit)) == pytest.approx([weights["w3"]], rel=1e-3)
    page.click(".live .weight:has-text('w3')")
    page.hover("#play")
    assert state_of(page)["x"] == "w3" and page.locator(".lit").count() == 0


def test_the_network_carries_the_chosen_rows_values_forwards_and_backwards(visit):
    page = visit(known_page("xor"), "#step=30")
    assert page.input_value("#row") == "4"  # in (1, 1), no product is 0
    assert "One row: row 4" in page.inner_text("#first_step")
    type_into(page, "#row", 3)
    p = known_run("xor").to_dict()["steps"][30]["parameters"]
    hidden, outgoing = np.tanh([p["w1"] + p["b1"], p["w3"] + p["b2"]]), np.array([p["v1"], p["v2"]])
    chance = 1 / (1 + np.exp(-(outgoing @ hidden + p["c"])))

    def shown(selector):
        return [number_in(text) for text in page.locator(f".live {selector}").all_text_contents() if text]

    assert shown(".value") == pytest.approx([1, 0, *hidden, chance], rel=6e-3)
    assert shown(".delta") == pytest.approx(
        [*(chance - 1) * outgoing * (1 - hidden**2), chance - 1], rel=6e-3
    )
    for flow, carried in (("forwards", outgoing * hidden), ("backwards", outgoing * (chance - 1))):
        page.check(f"[value={flow}]")
        assert shown(".size")[6:8] == pytest.approx(carried, rel=0.05)


def test_the_race_says_how_many_steps_each_run_needs(visit):
    page = visit(known_page("optimizers"))
    times = number_in(re.search(r"1/([\d,]+)", page.inner_text("[data-view=race] .caption"))[1])
    needed = []
    for name, rate in re.findall(
        r"(\w+):([\d.]+)", "gd:0.05 momentum:0.008 nesterov:0.008 adagrad:2 rmsprop:0.1 adam:0.5"
    ):
        steps = gdsheet.run("optimizers", optimizer=name, learning_rate=float(rate)).to_dict()["steps"]
        gaps = np.array([step["loss"] for step in steps]) - 2 / 3
        needed.append(np.flatnonzero(gaps > gaps[0] / times)[-1] + 1)
    assert page.locator("[data-view=race] .legend b").all_inner_texts() == [f"{n} steps" for n in needed]
    assert page.locator("#comparison td:nth-child(2)").all_inner_texts() == list(map(str, needed))
    assert page.locator("[data-view=race] .line.ahead").count() == 6
    type_into(page, "#rate", 0.001)
    assert "Your settings" in page.inner_text("[data-view=race] .legend")


@pytest.mark.parametrize("name", ["slope", "optimizers", "iris", "ridge"])
def test_play_and_the_updates_share_a_laptops_screen(visit, name):
    page = visit(known_page(name), viewport=LAPTOP)
    page.evaluate("document.querySelector('#moves').scrollIntoView({ block: 'end' })")
    play, views, moves = (
        page.locator(part).bounding_box() for part in (".controls", ".views.live", "#moves")
    )
    assert 0 <= play["y"] < play["y"] + play["height"] <= views["y"]
    assert moves["y"] + moves["height"] <= LAPTOP["height"] + 1


def test_a_round_bowl_is_drawn_round(visit):
    sizes = "all => all.map(ring => ring.getBBox().width / ring.getBBox().height)"
    page = visit(known_page("class-data"))
    assert page.inner_text("[data-view=surface] .caption").endswith("The bowl is round.")
    ratios = page.eval_on_selector_all(".live .plot .ring", sizes)
    assert ratios == pytest.approx([1] * 10, abs=0.03)


@pytest.mark.parametrize("name", ["xor", "iris"])
def test_the_page_and_the_workbook_draw_the_same_parameters(visit, built, name):
    words = [
        cell for row in built(name).rows_of("Surface")[:25] for cell in row if cell and isinstance(cell, str)
    ]
    state = state_of(visit(known_page(name)))
    assert f"{state['x']} →" in words and any(
        word.split()[-1] == state["y"] or word.split()[0] == state["y"] for word in words
    )


@pytest.mark.parametrize("name", ["slope", "two-valleys"])
def test_a_function_has_the_frame_of_its_workbooks_chart_and_its_start_is_in_it(visit, name):
    run, page = known_run(name)._run, visit(known_page(name))
    ((low, high),) = figures.of_function(run.problem, run.in_view).series[0].spans
    outline = page.get_attribute("[data-view=surface] .plot .now", "d")
    across, down = map(float, re.match(r"M(-?[\d.]+) (-?[\d.]+)", outline).groups())
    assert across / INNER_WIDTH == pytest.approx((run.path[0, 0] - low) / (high - low), abs=1e-3)
    assert 0 < down < INNER_HEIGHT


def test_a_point_off_the_scale_is_marked(visit):
    page = visit(known_page("line"), "#step=60")
    assert page.locator(".live .beyond").count() == 0
    for rate in (0.2, 1e9):
        type_into(page, "#rate", rate)
        for view in ("curves", "surface"):
            assert page.locator(f"[data-view={view}] .beyond").count() == 1
            assert "off the scale" in page.text_content(f"[data-view={view}] .off")


def test_the_browser_writes_numbers_and_axes_as_python_does(visit):
    random = np.random.default_rng(0)
    values = (random.normal(size=300) * 10.0 ** random.integers(-12, 13, 300)).tolist()
    ends = [[low, low + abs(low) * 10.0 ** random.uniform(-6, 1)] for low in values[:100]]
    numerals, frames = visit(known_page("line")).evaluate(
        """async ([values, ends]) => {
            const { numeral } = await import("gdsheet/numerals.js");
            const { Plot } = await import("gdsheet/plot.js");
            const plot = new Plot(document.querySelector("#stills figure"), "");
            const frames = ends.map(([low, high]) => {
                plot.setAxes(...Array(2).fill({ titles: ["x", "x"], low, high }));
                const texts = plot.svg.querySelectorAll(".frame :is(.end, .label:last-child)");
                return [...texts].map(text => text.textContent);
            });
            return [values.map(value => numeral(value)), frames];
        }""",
        [values, ends],
    )
    assert numerals == list(map(numeral, values))
    ticks = [Axis("x", *pair).ticks() for pair in ends]
    assert frames == [[*(label for _, label in marks), title] for marks, title in ticks]
    assert max(len(label) for marks, _ in ticks for _, label in marks) <= 6


@pytest.mark.parametrize("name", ["long names", "trillions", "overflow", "squared sigmoid"])
def test_no_number_of_an_odd_run_is_clipped_on_a_phone(visit, name):
    assert clipped_numbers(visit(known_page(name), "#step=3", viewport=PHONE)) == []


@in_both_browsers
def test_no_number_is_clipped_on_a_phone_in_a_lesson_or_in_feedback(visit, tmp_path):
    (tmp_path / "roster.csv").write_text("id,name\n1,Student\n")
    exercise("plane", output=tmp_path, roster=tmp_path / "roster.csv")
    (handed_in,) = (tmp_path / "students").glob("*.xlsx")
    book = openpyxl.load_workbook(handed_in)
    for name, place in book.defined_names.items():
        if name.startswith("answer_"):
            book.worksheets[0][next(place.destinations)[1].replace("$", "")] = -17.6412
    book.save(handed_in)
    grade(tmp_path / "key", handed_in, output=tmp_path / "marks")
    (feedback,) = (tmp_path / "marks").rglob("*.html")
    for text in (feedback.read_text(encoding="utf-8"), known_page("housing")):
        assert clipped_numbers(visit(text, viewport=PHONE)) == []


def test_in_print_the_answers_stand_on_a_page_after_all_the_questions(visit):
    page = visit(known_page("line"), media="print")
    tops = "all => all.map(node => node.getBoundingClientRect().top)"
    asked, answers = (page.eval_on_selector_all(f"#experiments > {part}", tops) for part in ("p", "details"))
    assert len(answers) == 4 and max(asked) < min(answers)
    assert page.eval_on_selector(".reveal", "fold => getComputedStyle(fold).breakBefore") == "page"
