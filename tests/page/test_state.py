"""The playground's state, against the address, the browser's history and the controls."""

from urllib.parse import parse_qs

import pytest
from browsers import in_both_browsers
from page.pages import known_page, page_of
from page.playing import LAPTOP, go_to, state_of, travel, type_into

pytestmark = pytest.mark.xdist_group("page")


def address_of(page):
    return {key: value for key, (value,) in parse_qs(page.evaluate("location.hash")[1:]).items()}


def is_on_screen(page, selector):
    top = page.eval_on_selector(selector, "node => node.getBoundingClientRect().top")
    return -1 <= top < LAPTOP["height"]


@in_both_browsers
def test_contents_links_back_forward_and_reload_all_keep_the_state(visit):
    page = visit(known_page("line"), viewport=LAPTOP)
    type_into(page, "#rate", 0.05)
    typed = state_of(page)
    page.click("nav a[href='#update']")
    assert is_on_screen(page, "#update h2")
    assert (state_of(page), address_of(page)) == (typed, {"rate": "0.05"})

    page.press("#handle", "ArrowRight")
    moved = state_of(page)
    assert moved["start"][0] > 0
    travel(page, -1)
    assert (state_of(page), address_of(page)) == (typed, {"rate": "0.05"})
    assert page.input_value("#start-x") == "0"
    travel(page, 1)
    assert state_of(page) == moved
    page.reload()
    assert state_of(page) == moved
    assert page.input_value("#rate") == "0.05"


@in_both_browsers
def test_an_address_may_name_a_section_as_well_as_a_state(visit):
    page = visit(known_page("line"), "#update&rate=0.05", viewport=LAPTOP)
    page.wait_for_function("scrollY > 0")
    assert is_on_screen(page, "#update h2") and state_of(page)["rate"] == 0.05
    go_to(page, "#step=3")
    assert (state_of(page)["rate"], state_of(page)["step"]) == (0.03, 3)


@in_both_browsers
def test_back_from_an_experiment_returns_to_it_with_the_earlier_state(visit):
    page = visit(known_page("line"), "#rate=0.05", viewport=LAPTOP)
    before = state_of(page)
    page.click("text=Use the mean")
    assert is_on_screen(page, "#play") and state_of(page)["total"] == "mean"
    travel(page, -1)
    page.wait_for_function("scrollY > 3000")
    assert is_on_screen(page, "text=Use the mean")
    assert state_of(page) == before and page.inner_text("#play") == "Play"
    travel(page, 1)
    assert state_of(page)["total"] == "mean"


@in_both_browsers
def test_the_address_follows_play(visit):
    page = visit(known_page("xor"))
    page.click("#play")
    page.wait_for_function("/step=[1-9]/.test(location.hash) && playground().state.step < 200")
    page.click("#play")
    page.wait_for_function("location.hash === `#step=${playground().state.step}`")
    assert page.inner_text("#play") == "Play"


def test_play_lingers_where_the_loss_changes(visit):
    page = visit(page_of("line", learning_rate=0.09, steps=3000))
    times = page.evaluate(
        """async () => (await import("gdsheet/player.js")).timetable(
            { marks: playground().losses.map((_, step) => step), markedLosses: playground().losses })"""
    )
    assert times[3] > 1500 and times[3000] - times[1500] < 2000 and times[3000] < 14_001


@in_both_browsers
def test_the_rate_box_steps_by_round_rates_and_says_what_it_cannot_take(visit):
    page = visit(known_page("line"))
    rates = []
    for key in ["ArrowUp", *["ArrowDown"] * 4, "ArrowUp"]:
        page.press("#rate", key)
        rates.append(state_of(page)["rate"])
    assert rates == [0.04, 0.03, 0.02, 0.01, 0.009, 0.01]
    for bad in ("-1", "0", "fast", ""):
        type_into(page, "#rate", bad)
        assert (page.input_value("#rate"), state_of(page)["rate"]) == (bad, 0.01)
        assert "above 0" in page.inner_text("#rate-complaint")
    type_into(page, "#rate", "０．０５")
    assert (state_of(page)["rate"], page.text_content("#rate-complaint")) == (0.05, "")
    type_into(page, "#start-x", "here")
    assert page.is_visible("#start-x-complaint")
    page.click("#reset")
    assert (page.input_value("#start-x"), page.text_content("#start-x-complaint")) == ("0", "")


def test_the_slider_keeps_its_scale_while_it_is_dragged(visit):
    page = visit(known_page("line"), "#rate=50", viewport=LAPTOP)
    box, scales = page.locator("#rate-slider").bounding_box(), set()
    page.mouse.move(box["x"] + box["width"] - 20, box["y"] + box["height"] / 2)
    page.mouse.down()
    for share in (1.1, 0.8, 0.5, -0.1, 0.3):
        page.mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] / 2)
        scales.add((page.get_attribute("#rate-slider", "min"), page.get_attribute("#rate-slider", "max")))
    page.mouse.up()
    assert scales == {("-4", "2")}
    assert state_of(page)["rate"] == pytest.approx(10 ** (-4 + 0.3 * 6), rel=0.3)


def test_another_optimiser_keeps_the_rate_offers_its_own_and_is_explained(visit):
    page = visit(known_page("optimizers"))
    type_into(page, "#rate", 0.02)
    page.select_option("#optimizer", "adam")
    assert state_of(page)["rate"] == 0.02
    assert page.inner_text("#explanation").startswith("Adam keeps")
    page.click("#offer")
    assert state_of(page)["rate"] == 0.5 and not page.is_visible("#offer")


def test_the_page_works_in_a_frame_that_has_no_address(visit):
    page = visit('<link rel="icon" href="data:,"><iframe sandbox="allow-scripts" width="900" height="700">')
    page.eval_on_selector("iframe", "(frame, text) => frame.srcdoc = text", known_page("line"))
    inner = page.frame_locator("iframe")
    inner.locator("#forward").click()
    inner.locator("nav a").first.click()
    assert inner.locator("#step-count").inner_text() == "1 / 80"
