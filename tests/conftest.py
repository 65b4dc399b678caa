import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

import gdsheet

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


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
    """A built-in lesson's workbook, built once. Do not change it."""
    paths = {}

    def build(name, lang="en"):
        if (name, lang) not in paths:
            folder = tmp_path_factory.mktemp("lesson")
            paths[name, lang] = gdsheet.build(name, output=folder, format="xlsx", lang=lang).files[0]
        return paths[name, lang]

    return build


@pytest.fixture(scope="session")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page's text in Chromium. Any console message, error or request fails the test."""
    complaints, contexts = [], []

    def visit(text, fragment="", **options):
        path = tmp_path / f"page{len(contexts)}.html"
        path.write_text(text, encoding="utf-8")
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(20_000)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.on("request", lambda sent: sent.url.startswith(path.as_uri()) or complaints.append(sent.url))
        page.goto(path.as_uri() + fragment)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not complaints
