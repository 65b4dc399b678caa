import functools
import gc
import os

import oracle
import pytest
from browsers import Tab, launch
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

import gdsheet

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """As the command does. Collecting cycles, and BLAS threads that compete, would slow every build."""
    gc.freeze()
    gc.set_threshold(200_000)
    threadpool_limits(1)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so there a skipped test is a failed one."""
    report = yield
    if report.skipped and os.environ.get("GDSHEET_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipped, which CI forbids: {report.longrepr}"
    return report


@pytest.fixture
def workbook(tmp_path):
    """Builds a workbook, and gives its path."""

    def build(source, **options):
        return gdsheet.build(source, output=tmp_path, format="xlsx", force=True, **options).files[0]

    return build


@pytest.fixture(scope="session")
def lesson_workbook(tmp_path_factory):
    """A built-in lesson's workbook, built once. Do not change it. A `brief` large one has few steps."""
    paths = {}

    def build(name, lang="en", *, brief=False):
        steps = oracle.brief_steps(name) if brief else None
        if (key := (name, lang, steps)) not in paths:
            folder = tmp_path_factory.mktemp("lesson")
            paths[key] = gdsheet.build(name, output=folder, format="xlsx", lang=lang, steps=steps).files[0]
        return paths[key]

    return build


@pytest.fixture(scope="session")
def launched():
    """Gives a browser by its name, and starts each only once."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield functools.cache(functools.partial(launch, playwright))


@pytest.fixture
def browser_name():
    return "chromium"


@pytest.fixture
def browser(launched, browser_name):
    return launched(browser_name)


@pytest.fixture(scope="session")
def tabs():
    """A new tab costs twice as much as loading a page, so each kind is opened once."""
    return {}


@pytest.fixture
def visit(browser, tabs, tmp_path):
    """Opens a page's text, in place of the last. Any console message, error or request fails the test."""
    used = []

    def visit(text, fragment="", *, media=None, **options):
        if (kind := (browser, media, repr(options))) not in tabs:
            tabs[kind] = Tab(browser, [], **options)
            if media:
                tabs[kind].page.emulate_media(media=media)
        (path := tmp_path / f"page{len(used)}.html").write_text(text, encoding="utf-8")
        used.append(tabs[kind])
        return used[-1].open(path.as_uri() + fragment)

    yield visit
    assert not [complaint for tab in set(used) for complaint in tab.clear()]
