"""A second thread changes how long a build takes, and nothing else."""

import threading

import pytest

import gdsheet
from gdsheet.errors import GdsheetError


@pytest.fixture
def with_threads(monkeypatch):
    return lambda: monkeypatch.setattr("gdsheet.workbook.xlsx.package._LARGE", 0)


def test_the_files_are_the_same(tmp_path, with_threads):
    alone = gdsheet.build("housing", output=tmp_path / "alone").files
    with_threads()
    shared = gdsheet.build("housing", output=tmp_path / "shared").files
    assert [path.read_bytes() for path in shared] == [path.read_bytes() for path in alone]


@pytest.mark.parametrize("work", ["gdsheet.page.render_page", "gdsheet.workbook.xlsx.package.rows_xml"])
def test_its_failure_is_reported_and_leaves_nothing_behind(tmp_path, with_threads, monkeypatch, work):
    threads, before = [], set(threading.enumerate())

    def fail(*_):
        threads.append(threading.current_thread())
        raise OSError(0, "no luck")

    with_threads()
    monkeypatch.setattr(work, fail)
    with pytest.raises(GdsheetError, match="no luck"):
        gdsheet.build("line", output=tmp_path / "out")
    assert threads[0] is not threading.current_thread()
    assert not list(tmp_path.iterdir())
    assert set(threading.enumerate()) <= before
