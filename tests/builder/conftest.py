"""One builder is made, and opened once in each browser: from disk, with the network off."""

import base64
import functools

import pytest
from browsers import open_offline

from scripts.publish.builder import builder_html

# The policy lets no script fetch a download's address, and Firefox does not report downloads.
_KEEP_DOWNLOADS = """() => {
    const create = URL.createObjectURL;
    window.offered = {};
    URL.createObjectURL = (blob) => {
        const address = create(blob);
        offered[address] = blob;
        return address;
    };
}"""
_READ = """(link) => new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve([link.download, reader.result.split(",")[1]]);
    reader.readAsDataURL(offered[link.href]);
})"""
_START_FROM = """(lesson) => {
    document.querySelector("#built-in").value = lesson;
    document.querySelector("#use-built-in").checked = true;
}"""
# While the source is an empty function, no change starts a job that the next test would wait for.
_TIDY = """() => {
    const one = (selector) => document.querySelector(selector);
    const chooseNothing = () => { one("#function").value = ""; one("#use-function").click(); };
    const click = (selector) => document.querySelectorAll(selector).forEach((button) => button.click());
    chooseNothing();
    one("#language").value = "en";
    one("#language").dispatchEvent(new Event("change"));
    click("#modes [value=lesson], #clear");
    one("#built-in").value = "slope";
    click(".chosen:not([hidden]) button");
    chooseNothing();
    document.querySelectorAll("details").forEach((fold) => (fold.open = false));
}"""


class Builder:
    def __init__(self, browser, path):
        self.complaints = []
        self.page = open_offline(
            browser, path.as_uri(), self.complaints, viewport={"width": 1366, "height": 768}
        )
        self.page.set_default_timeout(120_000)
        self.page.evaluate(_KEEP_DOWNLOADS)
        self.folder = None

    def turn_to(self, mode):
        self.page.click(f"#modes label:has([value={mode}])")

    def result(self):
        """Its text, once all the work is done."""
        self.page.wait_for_selector("body:is([data-state=done], [data-state=failed])")
        return self.page.inner_text(f"#{self.page.get_attribute('body', 'data-mode')}")

    def give(self, zone, *paths):
        self.page.set_input_files(f"#{zone}-file", paths)
        self.page.wait_for_function("(id) => !document.getElementById(id).value", arg=f"{zone}-file")

    def type(self, **options):
        for name, value in options.items():
            self.page.eval_on_selector(
                f"#option-{name}", "(field) => field.closest('details')?.setAttribute('open', '')"
            )
            self.page.fill(f"#option-{name}", value)

    def save(self, kind):
        self.result()
        name, content = self.page.eval_on_selector(f"a[data-kind={kind}]", _READ)
        (path := self.folder / name).write_bytes(base64.b64decode(content))
        return path

    def start_from(self, lesson):
        """Unlike choosing it, this builds nothing until the next change."""
        self.page.evaluate(_START_FROM, lesson)

    def tidy(self):
        self.page.evaluate(_TIDY)


@pytest.fixture(scope="session")
def builder_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("builder") / "gdsheet.html"
    path.write_bytes(builder_html().encode())
    return path


@pytest.fixture(scope="session")
def opened_builder(launched, builder_file):
    return functools.cache(lambda name: Builder(launched(name), builder_file))


@pytest.fixture
def builder(opened_builder, browser_name, tmp_path):
    """Any console message, error or request fails the test."""
    builder = opened_builder(browser_name)
    builder.folder = tmp_path / "downloads"
    builder.folder.mkdir()
    builder.tidy()
    yield builder
    complaints, builder.complaints[:] = list(builder.complaints), []
    assert not complaints
