"""The page in real Chromium. The `visit` fixture fails on any console message or request."""

import json

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from browsers import in_both_browsers
from page.pages import ODD_RUNS, known_page, known_run, page_of, synthetic
from page.playing import PHONE, clipped_numbers, state_of, type_into

import gdsheet
from gdsheet.lessons import built_in
from gdsheet.locales import languages
from gdsheet.methods.optimizers import OPTIMIZERS
from gdsheet.page.views.geometry import INNER_HEIGHT

pytestmark = pytest.mark.xdist_group("page")


def assert_same_run(page, source, **options):
    assert_shows(page, gdsheet.run(source, **options))


def assert_shows(page, result):
    """To 1e-9 of each quantity's largest size so far."""
    shown = page.evaluate("JSON.stringify(playground())")
    shown, steps = json.loads(shown), result.to_dict()["steps"]
    expected = {
        "losses": [step["loss"] for step in steps],
        "gradients": [list(step["gradient"].values()) for step in steps],
        "path": [[step["parameters"][name] for name in step["gradient"]] for step in steps],
    }
    for key, values in expected.items():
        sizes = np.maximum.accumulate(np.abs(values).reshape(len(steps), -1).max(axis=1))
        errors = np.abs(np.subtract(shown[key], values)).reshape(len(steps), -1).max(axis=1)
        assert np.all(errors <= 1e-9 * sizes), key


@pytest.mark.parametrize("lang", languages())
@pytest.mark.parametrize("name", built_in())
def test_after_the_rate_is_moved_the_numbers_are_those_of_a_run(visit, name, lang):
    page = visit(known_page(name, lang=lang), viewport=PHONE)
    usual = state_of(page)["rate"]
    for _ in range(3):
        page.press("#rate-slider", "ArrowLeft")
    rate = state_of(page)["rate"]
    assert 0.8 * usual < rate < 0.92 * usual
    assert_shows(page, result := gdsheet.run(name, learning_rate=rate, lang=lang))
    assert page.inner_text("#verdict") == result.verdict
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.press("#step", "End")
    assert clipped_numbers(page) == []


@pytest.mark.parametrize("name", ODD_RUNS)
def test_odd_runs_play(visit, name):
    page = visit(known_page(name), "#step=100000")
    assert "NaN" not in page.inner_text("#playground") + page.inner_html(".views.live")
    result = known_run(name)
    assert page.inner_text("#verdict") == result.verdict
    if result.status != "diverged":
        assert_shows(page, result)


@in_both_browsers
def test_every_switch_gives_the_run_of_the_matching_option(visit):
    page = visit(known_page("plane"))
    for optimizer in OPTIMIZERS:
        page.select_option("#optimizer", optimizer)
        assert_same_run(page, "plane", optimizer=optimizer)
    type_into(page, "#adam_beta1", 0.5)
    assert_same_run(page, "plane", optimizer="adam", set="adam_beta1=0.5")
    page.click("#reset")
    page.select_option("#total", "mean")
    page.check("#scale")
    page.select_option("#y", "c")
    type_into(page, "#start-y", -2)
    assert_same_run(page, "plane", loss="half-mse", scale="standard", init="c=-2")
    limit = gdsheet.run("plane", loss="half-mse", scale="standard").to_dict()["stable_rate"]
    assert page.get_attribute("#limit", "data-label") == f"stable below {limit:.3g}"


def test_the_schedule_can_be_switched_off(visit):
    page = visit(known_page("sgd"))
    page.uncheck("#schedule")
    assert_same_run(page, "sgd", schedule="1")


def test_the_arithmetic_shows_the_current_step(visit):
    page = visit(known_page("line"), "#rate=0.05")
    for button in ("#forward", "#forward", "#back"):
        page.click(button)
    # By hand: a = 0.05 × 33 and b = 0.05 × 17 after one step, and the first row is (−2, −2).
    assert page.locator("#rows tbody tr").first.locator("td").all_text_contents() == [
        "1",
        "1.65×(−2) + 0.85 = −2.45",
        "−2.45 − (−2) = −0.45",
        "½×(−0.45)² = 0.1013",
        "−0.45×(−2) = 0.9",
        "−0.45×1 = −0.45",
    ]
    assert "← 1.65 − 0.05×(−7.4) = 2.02" in page.inner_text("#moves")


def test_a_diverging_rate_is_explained_and_can_be_undone(visit):
    page = visit(known_page("line"), "#step=80")
    type_into(page, "#rate", 1e9)
    assert "Diverged" in page.inner_text("#verdict")
    assert "Stay below 0.132" in page.inner_text("#verdict")
    page.click("#reset")
    assert "Diverged" not in page.inner_text("#verdict")
    assert_same_run(page, "line")


@in_both_browsers
def test_the_start_moves_by_mouse_and_by_keyboard_and_survives_a_reload(visit):
    page = visit(known_page("line"))
    page.hover("#handle")
    box = page.locator("#handle").bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + 100, box["y"] - 60)
    page.mouse.up()
    a, b = state_of(page)["start"]
    assert a > 1 and b > 1
    page.press("#handle", "ArrowUp")
    page.click("#forward")
    state = state_of(page)
    assert state["start"][0] == a and state["start"][1] > b
    page.wait_for_function("location.hash.includes('step=1')")
    page.reload()
    assert state_of(page) == state
    assert_same_run(page, "line", init={"a": a, "b": state["start"][1]})


def test_nonsense_in_the_fragment_is_ignored(visit):
    page = visit(known_page("line"), "#rate=-1&step=x&optimizer=constructor&x=q&y=a&start.a=Infinity")
    assert_same_run(page, "line")


def test_an_experiment_sets_up_the_playground_and_plays(visit):
    page = visit(page_of("line", learning_rate=0.05))
    page.click("text=Use the wrong sign")
    page.wait_for_function("playground().state.step > 1")
    assert "every step goes uphill" in page.inner_text("#verdict")
    assert page.evaluate("playground().path[1]") == pytest.approx([-1.65, -0.85])
    page.click("#return")
    assert page.evaluate("document.activeElement.textContent") == "Use the wrong sign"


@pytest.mark.parametrize("name", ["optimizers", "penguins"])
def test_live_and_still_contours_enclose_the_same_ground(visit, name):
    """Where the loss is no bowl, one is marching squares in JavaScript and the other contourpy's."""
    still, live = visit(known_page(name)).eval_on_selector_all(
        ".views",
        """views => views.map(view => [...view.querySelectorAll('.ring')].map(ring => {
            const outline = new Path2D(ring.getAttribute('d'));
            const pen = new OffscreenCanvas(1, 1).getContext('2d');
            const inside = (_, i) => pen.isPointInPath(outline, 3 + 7 * (i % 40), 3 + 7 * Math.floor(i / 40));
            return Array.from({ length: 40 * 33 }, inside);
        }))""",
    )
    assert 0.2 < np.mean(still) < 0.5
    assert np.mean(np.not_equal(still, live)) < 0.02


def test_a_job_too_large_for_the_playground_says_what_it_leaves_out(visit):
    text = page_of(synthetic(30_000, 2), steps=20_000, learning_rate=2e-5, loss="sse")
    assert len(text.encode()) < 1_000_000
    page = visit(text)
    assert "a random 10,000 of the 30,000 training rows" in page.inner_text("#playground")
    assert page.inner_text("#course").startswith("Sample of 10,000 rows.")
    assert "lowest" not in page.inner_text("#course")
    assert "of the run's 20,000 steps" in page.inner_text("#playground")
    assert page.evaluate("playground().path.at(-1)") == pytest.approx([1, 1, 1], abs=0.05)


@pytest.mark.parametrize("name", ["long names", "trillions"])
def test_the_fit_shows_the_first_predictions_and_then_closes_in_on_the_data(visit, name):
    page = visit(known_page(name))

    def heights():
        return page.eval_on_selector(
            ".views.live .stick", "path => [path.getBBox().y, path.getBBox().y + path.getBBox().height]"
        )

    top, bottom = heights()
    assert 0 < top < bottom < INNER_HEIGHT
    page.press("#step", "End")
    top, bottom = heights()
    assert bottom - top > INNER_HEIGHT / 2


@pytest.mark.parametrize("name", ["long names", "trillions", "huge numbers"])
def test_nothing_is_cut_off_or_overprinted_on_a_laptop(visit, name):
    page = visit(known_page(name), "#step=3", viewport={"width": 1280, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    cut_off = "all => all.filter(box => box.scrollWidth > box.clientWidth).map(box => box.textContent)"
    assert page.eval_on_selector_all(".lines, .right, #rows", cut_off) == []
    overprinted = """plots => plots.flatMap(plot => {
        const texts = [...plot.querySelectorAll('text')].map(t => [t.textContent, t.getBoundingClientRect()]);
        const meet = (p, q) => p !== q && p.left < q.right && q.left < p.right
            && p.top < q.bottom - 3 && q.top < p.bottom - 3;
        return texts.filter(([, p]) => texts.some(([, q]) => meet(p, q))).map(([text]) => text);
    })"""
    assert page.eval_on_selector_all(".plot", overprinted) == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_number_can_be_read_on_the_strongest_shading(visit, scheme):
    contrasts = visit(known_page("attention"), color_scheme=scheme).eval_on_selector_all(
        ".views.live .cells rect:not(.absent):has(+ text)",
        """cells => cells.map(cell => {
            const channels = colour => colour.match(/[\\d.]+/g).map(channel => channel / 255);
            const linear = c => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
            const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
            const { fill, fillOpacity: share } = getComputedStyle(cell);
            const panel = channels(getComputedStyle(cell.closest("#playground")).backgroundColor);
            const ground = light(channels(fill).map((c, i) => share * c + (1 - share) * panel[i]));
            const ink = light(channels(getComputedStyle(cell.nextElementSibling).fill));
            return Math.max(ink / ground, ground / ink);
        })""",
    )
    assert min(contrasts) >= 4.5


def test_without_javascript_the_figures_stay_and_the_controls_go(visit):
    page = visit(known_page("plane"), java_script_enabled=False)
    assert page.locator("#playground svg.plot:visible").count() == 3
    assert page.locator(":is(button, input, select):visible").count() == 0


def test_print_opens_the_algebra_and_hides_the_controls_and_answers(visit):
    def shown(page):
        parts = [".algebra .lines", "#stills svg", "#play", ".question p"]
        return [page.eval_on_selector(part, "node => node.checkVisibility()") for part in parts]

    assert shown(visit(known_page("plane"))) == [False, False, True, False]
    assert shown(visit(known_page("plane"), media="print")) == [True, True, False, False]


@pytest.mark.parametrize(
    ("name", "lang", "options"),
    [("plane", "en", {}), ("xor", "ja", {"color_scheme": "dark", "viewport": PHONE})],
)
def test_axe_finds_nothing_serious(visit, name, lang, options):
    page = visit(known_page(name, lang=lang), **options)
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    found = Axe().run(page).response["violations"]
    assert not [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")]
