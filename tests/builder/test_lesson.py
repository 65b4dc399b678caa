"""Lessons in the builder, against the command line."""

import http.server
import shlex
import subprocess
import sys
import threading
import zipfile
from xml.etree.ElementTree import canonicalize

import openpyxl
import pytest
from axe_playwright_python.sync_playwright import Axe
from browsers import in_both_browsers
from python_calamine import CalamineWorkbook

import gdsheet
from gdsheet.lessons import in_teaching_order
from gdsheet.locales import catalogue
from gdsheet.settings import OPTIONS
from scripts.publish.runtime import LIBRARIES

pytestmark = pytest.mark.xdist_group("builder")

# Synthetic.
ROWS = [(52, 21, 1980), (61, 5, 3120), (75, 12, 3390), (48, 30, 1410), (90, 2, 4800), (68, 17, 2750)]
ATTACK = "<img src=x onerror=console.log(1)>"


def table(*headings, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in (headings, *ROWS))


def values(path):
    book = CalamineWorkbook.from_path(path)
    return {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names
    }


def agree(a, b):
    return a == b or (isinstance(a, float) and isinstance(b, float) and abs(a - b) <= 1e-9 * max(1, abs(b)))


def assert_same_values(path, expected_path):
    found, expected = values(path), values(expected_path)
    assert list(found) == list(expected)
    styles = [zipfile.ZipFile(each).read("xl/styles.xml") for each in (path, expected_path)]
    assert canonicalize(styles[0]) == canonicalize(styles[1])
    for name, rows in expected.items():
        cells, wanted = ([cell for row in sheet for cell in row] for sheet in (found[name], rows))
        assert [(a, b) for a, b in zip(cells, wanted, strict=True) if not agree(a, b)] == [], name


def assert_the_command_agrees(builder, folder):
    """Runs the command that the builder shows."""
    workbook = builder.save("xlsx")
    words = shlex.split(builder.page.inner_text("#lesson .command"))
    subprocess.run([sys.executable, "-m", *words], cwd=folder, check=True, capture_output=True)
    assert_same_values(workbook, folder / "out" / workbook.name)


@in_both_browsers
def test_a_shift_jis_file_gives_the_command_lines_workbook(builder, tmp_path):
    (path := tmp_path / "住宅.csv").write_bytes(table("面積", "築年数", "価格").encode("cp932"))
    builder.page.select_option("#language", "ja")
    builder.give("data", path)
    assert gdsheet.run(path, lang="ja").verdict in builder.result()
    assert "築年数" in builder.page.inner_text("#table")
    assert builder.page.inner_text("#source-heading") == catalogue("ja")("builder.source.heading")
    assert_the_command_agrees(builder, tmp_path)


@pytest.mark.parametrize("lesson", ["movies", "digits", "attention"])
def test_a_layered_lesson_gives_the_command_lines_workbook_and_a_lesson_file(builder, tmp_path, lesson):
    builder.start_from(lesson)
    builder.type(steps="2")
    expected = gdsheet.run(lesson, steps=2)
    assert expected.verdict in builder.result()
    assert_the_command_agrees(builder, tmp_path)
    builder.save("table")
    assert gdsheet.run(builder.save("toml")).loss == expected.loss


@in_both_browsers
def test_an_xlsx_file_with_chosen_columns_gives_the_command_lines_workbook(builder, tmp_path):
    book = openpyxl.Workbook()
    for row in (("floor area, m2", "age", "price"), *ROWS):
        book.active.append(row)
    book.save(tmp_path / "my houses.xlsx")
    builder.give("data", tmp_path / "my houses.xlsx")
    builder.result()
    builder.page.select_option("#target", "age")
    builder.result()
    builder.page.uncheck("#columns input[value=price]")
    assert '--target age --features "[floor area, m2]"' in builder.result()
    assert_the_command_agrees(builder, tmp_path)


@in_both_browsers
def test_pasted_cells_give_the_command_lines_workbook_and_markup_stays_text(builder, tmp_path):
    builder.page.fill("#pasted", table(ATTACK, "</script>", "price", separator="\t"))
    assert ATTACK in builder.result()
    assert_the_command_agrees(builder, builder.save("table").parent)
    preview = builder.page.frame_locator("#preview iframe").locator("body")
    for place in (builder.page.locator("#table"), builder.page.locator("#columns"), preview):
        place.get_by_text(ATTACK).first.wait_for(state="attached")
    builder.type(model=f"price = [{ATTACK}] * * a")
    assert ATTACK in builder.result()
    assert builder.page.locator("img").count() == preview.locator("img").count() == 0


def test_the_lesson_file_gives_the_same_workbook_here_and_on_the_command_line(builder, tmp_path):
    builder.page.select_option("#built-in", "housing")
    builder.type(
        steps="12", init="b=3", compare="0.1,adam:0.5", questions='[{question="Why?", answer="So."}]'
    )
    workbook, lesson, data = map(builder.save, ("xlsx", "toml", "table"))
    assert_the_command_agrees(builder, builder.folder)
    builder.page.click("#clear")
    workbook = workbook.rename(tmp_path / "first.xlsx")
    builder.give("data", lesson)
    assert "housing.csv" in builder.result()
    assert builder.page.locator("#lesson a").count() == 0
    builder.give("data", data)
    assert_same_values(builder.save("xlsx"), workbook)
    assert "Why?" in builder.save("html").read_text(encoding="utf-8")


def test_advice_is_about_the_form_and_another_task_starts_at_the_top(builder):
    page = builder.page
    page.fill(
        "#pasted", "kind\tx\ty\n" + "".join(f"{'ab'[n % 2]}\t{x}\t{y}\n" for n, (x, _, y) in enumerate(ROWS))
    )
    builder.result()
    assert "labels of kind, tick the box" in page.inner_text("#table")
    page.check("#columns input[value=kind]")
    assert "--features" in builder.result() and "tick the box" not in page.inner_text("#table")
    page.eval_on_selector(".inputs", "(pane) => (pane.scrollTop = 9999)")
    builder.turn_to("homework")
    box = page.locator("[data-drop=roster]").bounding_box()
    assert 100 < box["y"] < 700


def test_a_function_needs_no_table(builder, tmp_path):
    builder.page.fill("#function", "(x - 1)^2 + 2y^2")
    assert_the_command_agrees(builder, tmp_path)
    assert builder.page.locator("#mathematics msup").count() == 2
    assert_same_values(builder.save("xlsx"), gdsheet.build(builder.save("toml"), output=tmp_path).files[0])


def test_bad_input_gets_the_command_lines_message_and_loses_nothing(builder):
    builder.page.select_option("#built-in", "line")
    builder.type(steps="7", learning_rate="fast")
    with pytest.raises(gdsheet.InputError) as error:
        gdsheet.run("line", learning_rate="fast")
    assert builder.result().strip() == str(error.value)
    builder.type(learning_rate="", model="y = 傾き*x + * b")
    with pytest.raises(gdsheet.InputError) as error:
        gdsheet.run("line", model="y = 傾き*x + * b")
    assert builder.result().split() == str(error.value).split()
    assert builder.page.inner_html("#mathematics .place").startswith("  y = 傾き*x + <mark>*</mark> b")
    builder.page.select_option("#built-in", "plane")
    assert builder.result().endswith("gdsheet build plane")
    builder.page.select_option("#built-in", "line")
    assert builder.page.input_value("#option-steps") == "7"
    builder.type(model="y = a*x^2 + b")
    builder.result()
    assert builder.page.locator("#mathematics msup").count() == 1


def test_a_long_job_shows_progress_and_is_cancelled_and_what_is_typed_meanwhile_counts(builder):
    builder.start_from("line")
    builder.type(steps="1500", detail="all", spare_rows="300")
    builder.page.wait_for_selector("#progress[value]")
    builder.page.click("#cancel")
    assert builder.page.inner_text("#status") == "Cancelled."
    assert builder.page.eval_on_selector("#lesson", "(result) => result.inert")
    builder.type(steps="3", spare_rows="")
    assert builder.result().endswith("--steps 3 --detail 100001")


def test_it_works_by_keyboard_and_fits_a_phone(builder):
    page = builder.page
    page.focus("#built-in")
    page.select_option("#built-in", "plane")
    builder.result()
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.dataset.kind") == "xlsx":
            break
    else:
        pytest.fail("Tab does not reach the workbook")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert download.value.path().read_bytes() == builder.save("xlsx").read_bytes()
    page.set_viewport_size({"width": 390, "height": 844})
    page.focus("#modes :checked")
    for mode in ("lesson", "homework", "marking"):
        assert page.get_attribute("body", "data-mode") == mode
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        options = {"iframes": False, "resultTypes": ["violations"]}
        violations = Axe().run(page, options=options).response["violations"]
        assert [(each["id"], each["nodes"][0]["html"]) for each in violations] == []
        page.keyboard.press("ArrowRight")
    page.set_viewport_size({"width": 1366, "height": 768})


def test_every_option_lesson_and_licence_is_in_a_file_under_20_megabytes(builder, builder_file):
    builder.page.select_option("#built-in", "line")
    builder.result()
    names = builder.page.eval_on_selector_all("[name]", "(fields) => fields.map((field) => field.name)")
    assert set(OPTIONS) - set(names) <= {"lang", "minimize"}  # the switch, and a source
    lessons = builder.page.eval_on_selector_all("#built-in option", "(all) => all.map((each) => each.value)")
    assert lessons == list(in_teaching_order("en"))
    licences = builder.page.text_content("#licences").lower().replace("_", "-")
    carried = [f"{name} {version}" for pins in LIBRARIES.values() for name, version in pins.items()]
    assert [work for work in (*carried, "pyodide", "python 3") if work not in licences] == []
    assert builder_file.stat().st_size <= 20_000_000


_SEND = """async (address) => {
    const source = `fetch("${address}worker").finally(() => postMessage(""))`;
    const worker = new Worker(`data:text/javascript,${encodeURIComponent(source)}`, { type: "module" });
    const image = Object.assign(new Image(), { src: `${address}image` });
    const frame = Object.assign(document.createElement("iframe"), { sandbox: "allow-scripts" });
    frame.srcdoc = `<script>fetch("${address}frame").finally(() => parent.postMessage("", "*"))</script>`;
    document.body.append(frame);
    await Promise.allSettled([
        fetch(`${address}page`),
        image.decode(),
        new Promise((resolve) => (worker.onmessage = resolve)),
        new Promise((resolve) => addEventListener("message", resolve)),
    ]);
}"""


@in_both_browsers
def test_the_policy_stops_requests_with_the_network_on(browser, builder_file, tmp_path):
    heard = []

    class Listener(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(self.path)
            self.send_error(404)

    head = builder_file.read_text(encoding="utf-8").partition("<style>")[0]
    with (
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), Listener) as server,
        browser.new_context() as context,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = context.new_page()
        for name, text in {"with": head, "without": head.replace("Content-Security-Policy", "none")}.items():
            (tmp_path / f"{name}.html").write_text(text, encoding="utf-8")
            page.goto((tmp_path / f"{name}.html").as_uri())
            page.evaluate(_SEND, f"http://127.0.0.1:{server.server_port}/{name}/")
        server.shutdown()
    assert sorted(heard) == [f"/without/{sender}" for sender in ("frame", "image", "page", "worker")]
