import os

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
