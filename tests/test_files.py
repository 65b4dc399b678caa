import errno
import os
from pathlib import Path

import pytest

from gdsheet.errors import GdsheetError
from gdsheet.files import MANIFEST, check_targets, safe_name, write_files

FIRST = {"a.xlsx": b"first", "key/b.html": b"page"}
SECOND = {"a.xlsx": b"second", "new/c.csv": b"new", "key/b.html": b"other"}


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def assert_refused(folder, contents, cause, **options):
    before = snapshot(folder)
    with pytest.raises(GdsheetError, match=cause) as caught:
        write_files(folder, contents, **options)
    assert snapshot(folder) == before
    return caught.value


def test_bytes_and_writers_become_ordinary_files(tmp_path):
    def writer(file):
        file.write(b"pace")
        file.seek(2)
        file.write(b"g")
        file.close()

    out = tmp_path / "out"
    written = write_files(out, {"a.xlsx": b"book", "key/b.html": writer})
    assert [path.read_bytes() for path in written] == [b"book", b"page"]
    assert set(snapshot(out)) == {*written, out / "key", out / MANIFEST}
    (tmp_path / "ordinary").touch()
    assert written[0].stat().st_mode == (tmp_path / "ordinary").stat().st_mode


def test_its_own_untouched_files_are_replaced(tmp_path):
    write_files(tmp_path, FIRST)
    write_files(tmp_path, {"unrelated.csv": b""})
    assert [path.read_bytes() for path in write_files(tmp_path, SECOND)] == list(SECOND.values())
    assert not list(tmp_path.rglob(".gdsheet-*"))


def test_an_edited_file_stops_everything_until_forced(tmp_path):
    write_files(tmp_path, FIRST)
    (tmp_path / "key/b.html").write_bytes(b"edited")
    assert assert_refused(tmp_path, SECOND, r"b\.html has been changed.*--force").exit_status == 1
    with pytest.raises(GdsheetError, match="changed"):
        check_targets(tmp_path, SECOND, force=False, inputs=())
    write_files(tmp_path, SECOND, force=True)
    assert (tmp_path / "key/b.html").read_bytes() == b"other"


@pytest.mark.parametrize(
    "manifest",
    [b"", b"[1]", b'{"files": 3}', b'{"files": [[1, 2]]}', b"\xff", pytest.param(b"[" * 10**5, id="deep")],
)
def test_a_damaged_manifest_vouches_for_nothing(tmp_path, manifest):
    write_files(tmp_path, FIRST)
    (tmp_path / MANIFEST).write_bytes(manifest)
    assert_refused(tmp_path, SECOND, "no record")
    write_files(tmp_path, SECOND, force=True)
    write_files(tmp_path, FIRST)


def test_an_input_is_never_replaced(tmp_path):
    write_files(tmp_path, FIRST)
    assert_refused(tmp_path, SECOND, "is an input", force=True, inputs=iter([tmp_path / "key/../a.xlsx"]))


def test_an_edit_saved_during_the_work_survives(tmp_path):
    write_files(tmp_path, FIRST)

    def slow_writer(file):
        (tmp_path / "a.xlsx").write_bytes(b"edited meanwhile")

    with pytest.raises(GdsheetError, match="changed"):
        write_files(tmp_path, {"a.xlsx": slow_writer})
    assert (tmp_path / "a.xlsx").read_bytes() == b"edited meanwhile"


@pytest.mark.parametrize(
    ("failure", "cause"),
    [(OSError(errno.ENOSPC, "No space"), "disk is full"), (KeyboardInterrupt(), "Stopped")],
)
def test_a_failure_while_writing_changes_nothing(tmp_path, failure, cause):
    def writer(file):
        file.write(b"half")
        raise failure

    write_files(tmp_path, FIRST)
    assert_refused(tmp_path, SECOND | {"key/b.html": writer}, cause)


@pytest.mark.parametrize("successes", range(7))
@pytest.mark.parametrize(
    ("failure", "cause"), [(PermissionError(), "Excel"), (KeyboardInterrupt(), "Stopped")]
)
def test_a_failure_at_any_point_of_the_swap_is_undone(tmp_path, monkeypatch, successes, failure, cause):
    write_files(tmp_path, FIRST)
    calls = iter(range(100))

    def replace(source, target):
        if next(calls) == successes:
            raise failure
        os.replace(source, target)  # noqa: PTH105

    monkeypatch.setattr(Path, "replace", replace)
    assert_refused(tmp_path, SECOND, cause)
    write_files(tmp_path, SECOND)


@pytest.mark.parametrize("name", ["../a", "/a", "a/../../b", "C:/a", "..\\a", "", "nul.xlsx", "a.", MANIFEST])
def test_names_stay_inside_the_folder(tmp_path, name):
    with pytest.raises(GdsheetError):
        write_files(tmp_path / "out", {name: b""}, force=True)
    assert not snapshot(tmp_path)


def test_names_that_are_one_file_elsewhere_are_refused(tmp_path):
    assert_refused(tmp_path, {"Zoé.xlsx": b"", "zoe\u0301.xlsx": b""}, "same file")


def test_files_and_folders_in_each_others_way(tmp_path):
    write_files(tmp_path, FIRST)
    assert_refused(tmp_path, {"key": b""}, "not an ordinary file", force=True)
    assert_refused(tmp_path, {"a.xlsx/b": b""}, "folder is needed", force=True)


@pytest.mark.parametrize(
    ("text", "stem"),
    [
        ("山田 太郎", "山田 太郎"),
        ("../a/b", "_a_b"),
        ('a:b*c?"\n', "a_b_c__"),
        ("CON", "CON_"),
        ("nul.txt", "nul_.txt"),
        ("Connie", "Connie"),
        ("J. R. ", "J. R"),
        ("..", "_"),
        ("あ" * 100, "あ" * 40),
    ],
)
def test_safe_name(tmp_path, text, stem):
    assert safe_name(text) == stem
    assert write_files(tmp_path, {f"{stem}.xlsx": b""})[0].parent == tmp_path
