import csv
import json
import os
import re
import signal
import subprocess
import sys
import tomllib

import pandas
import pytest
from engines import needs_office
from python_calamine import CalamineWorkbook

import gdsheet
from gdsheet.lessons import built_in, in_teaching_order
from gdsheet.settings import OPTIONS


@pytest.fixture
def cli(tmp_path):
    def run(*words, status=0, **environment):
        environment = {**os.environ, "PYTHONIOENCODING": "utf-8", **environment}
        done = subprocess.run(
            [sys.executable, "-m", "gdsheet", *words], cwd=tmp_path, env=environment, capture_output=True
        )
        out, err = (stream.decode(environment["PYTHONIOENCODING"]) for stream in (done.stdout, done.stderr))
        assert (done.returncode, "Traceback" in err) == (status, False), err
        return out, err

    return run


def test_build_writes_every_format_and_a_summary(cli, tmp_path):
    out, _ = cli("build", "plane", "--format", "xlsx,html,csv,json", "--steps", "90")
    assert all(words in out for words in ("z = a·x + b·y + c", "Converged", "plane.xlsx", "plane.html"))
    report = json.loads((tmp_path / "out/plane.json").read_bytes())
    rows = list(csv.DictReader((tmp_path / "out/plane.csv").read_text("utf-8-sig").splitlines()))
    assert [float(row["gradient_b"]) for row in rows] == [step["gradient"]["b"] for step in report["steps"]]
    assert len(rows) == 91


def test_json_is_strict_and_alone_on_standard_output(cli):
    out, err = cli("run", "line", "--learning-rate", "1000", "--format", "json")
    report = json.loads(out, parse_constant=pytest.fail)
    assert (report["status"], report["steps"][-1]["loss"], report["result"]["loss"]) == (
        "diverged",
        None,
        None,
    )
    assert "Stay below 0.132" in err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["build", "plain"], "Did you mean plane?"),
        (["build", "absent.csv"], "no file called absent.csv"),
        (["build", "line", "--learning-rate", "-1"], "--learning-rate cannot be '-1'"),
        (["build", "line", "--loss", "mes"], "Did you mean mse?"),
        (["build", "line", "--init", "q=1"], "no parameter called q"),
        (["build", "line", "--format", "xls"], "Did you mean xlsx?"),
        (["build", "line", "--steps", "3", "--epochs", "2"], "cannot be used together"),
        (["run", "line", "--model", "y = a*(x", "--lang", "ja"], "かっこが閉じていません"),
        (["new", "notes.txt"], "must end in .toml"),
        (["verify", "absent.xlsx"], "no file called"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(cli, tmp_path, words, message):
    assert message in cli(*words, status=2)[1]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("encoding", ["cp932", "cp1252"])
def test_a_legacy_console_gets_a_summary(cli, encoding):
    assert "2" in cli("run", "curve", "--lang", "ja", PYTHONIOENCODING=encoding)[0]


def test_help_and_lessons_do_not_load_numpy(cli):
    for words in (["--help"], ["build", "--help"], ["--version"], ["lessons"]):
        out, imports = cli(*words, PYTHONPROFILEIMPORTTIME="1")
        assert "numpy" not in imports
        assert "click" in imports
    assert [line.split()[0] for line in out.splitlines()] == list(in_teaching_order("en"))


@pytest.mark.parametrize("lang", ["en", "ja"])
@pytest.mark.parametrize("name", built_in())
def test_a_new_lesson_file_is_the_built_in_lesson(tmp_path, name, lang):
    from gdsheet.lessons.template import new_lesson

    for file, content in new_lesson("mine.toml", name, lang).items():
        (tmp_path / file).write_bytes(content)
    copy, original = gdsheet.run(tmp_path / "mine.toml", steps=3), gdsheet.run(name, steps=3, lang=lang)
    assert copy.to_dict() == original.to_dict()


def test_new_offers_every_option_and_keeps_an_edited_file(cli, tmp_path):
    cli("new", "week3.toml")
    path = tmp_path / "week3.toml"
    keys = tomllib.loads(re.sub(r"(?m)^# (?=[a-z2-]+ = )", "", path.read_text(encoding="utf-8")))
    assert {key.replace("-", "_") for key in keys} == {*OPTIONS, "version", "data"}
    path.write_text("mine", encoding="utf-8")
    cli("new", "week3.toml", status=1)
    assert path.read_text(encoding="utf-8") == "mine"


VERSION_1_LESSON = """
version = 1
title = "Week 3"
data = "tables/points.csv"
model = "y = w*x + b"
learning-rate = 0.1
steps = 2
init = { w = 1 }
rate-symbol = "α"
questions = [{ question = "Why?", answer = "Because." }]
"""


def test_a_version_1_lesson_opens_with_paths_relative_to_it_and_options_on_top(tmp_path):
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/points.csv").write_text("x,y\n1,3\n2,5\n", encoding="utf-8")
    (lesson := tmp_path / "week3.toml").write_text(VERSION_1_LESSON, encoding="utf-8-sig")
    assert gdsheet.run(lesson).path["w"][:2] == pytest.approx([1, 1 + 0.1 * (2 + 6)])
    assert gdsheet.run(lesson, learning_rate=0.01, init="b=1").path["w"][1] == pytest.approx(
        1 + 0.01 * (1 + 4)
    )
    lesson.write_text(VERSION_1_LESSON + "stesp = 3", encoding="utf-8")
    with pytest.raises(gdsheet.InputError, match=r"stesp in week3\.toml .* Did you mean steps"):
        gdsheet.run(lesson)


def test_a_data_frame_is_a_source_and_a_list_is_not():
    with pytest.raises(gdsheet.InputError, match="cannot be a list"):
        gdsheet.run([[1, 2], [3, 4]])
    frame = pandas.DataFrame({"x": [1, 2, 3, None], "y": [3, 5, 7, 1]})
    assert gdsheet.run(frame).exact == pytest.approx({"w1": 2, "b": 1})


def test_a_missing_libreoffice_is_said_before_anything_is_written(cli, tmp_path):
    _, err = cli("build", "line", "--format", "xlsx,pdf", status=1, GDSHEET_SOFFICE=str(tmp_path / "absent"))
    assert "LibreOffice" in err
    assert list(tmp_path.iterdir()) == []


@needs_office
def test_pdf_ods_and_verify(cli, tmp_path):
    cli("build", "plane", "--format", "xlsx,pdf,ods")
    assert 4 <= len(re.findall(rb"/Type\s*/Page\b", (tmp_path / "out/plane.pdf").read_bytes())) <= 10
    assert "Steps" in CalamineWorkbook.from_path(tmp_path / "out/plane.ods").sheet_names
    assert "recalculate to their stored values" in cli("verify", "out/plane.xlsx")[0]


def test_long_work_shows_progress_on_a_terminal(monkeypatch, capsys):
    from gdsheet.cli import console

    monkeypatch.setattr(console, "PATIENCE", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with console.progress_bar("en"):
        gdsheet.run("line")
    assert "Descending" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("version", "refusal"),
    [('"1"', None), ("1.0", None), ('"2"', "Update gdsheet"), ("0", "version = 1"), ('"one"', "version = 1")],
)
def test_only_a_later_version_asks_for_an_update(tmp_path, version, refusal):
    lesson = tmp_path / "lesson.toml"
    lesson.write_text(f"version = {version}\n[data]\nx = [1, 2]\ny = [3, 5]\n", encoding="utf-8")
    if refusal:
        with pytest.raises(gdsheet.InputError, match=refusal):
            gdsheet.run(lesson)
    else:
        assert gdsheet.run(lesson).exact == pytest.approx({"w1": 2, "b": 1})


posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and user IDs")


@posix_only
@pytest.mark.parametrize("fault", ["file for a folder", "folders for files", "cut short"])
def test_a_page_is_written_without_the_template_cache(cli, tmp_path, fault):
    cache = tmp_path / f"_jinja2-cache-{os.getuid()}"
    cli("build", "line", "--format", "html", "-o", "first", TMPDIR=str(tmp_path))
    for file in list(cache.iterdir()):
        start = file.read_bytes()[:20]
        file.unlink()
        if fault == "folders for files":
            file.mkdir()
        elif fault == "cut short":
            file.write_bytes(start)
    if fault == "file for a folder":
        cache.rmdir()
        cache.touch()
    cli("build", "line", "--format", "html", TMPDIR=str(tmp_path))
    assert (tmp_path / "out/line.html").read_bytes() == (tmp_path / "first/line.html").read_bytes()


SIGNALLED = """
import os, runpy, signal, sys

signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
sent = []

def send(event, details):
    if event == {event!r} and str(details[0]).endswith({ending!r}) and not sent:
        sent.append(True)
        os.kill(os.getpid(), signal.{name})

sys.addaudithook(send)
sys.argv[1:] = ["build", "line"]
runpy.run_module("gdsheet", run_name="__main__")
"""


@posix_only
@pytest.mark.parametrize(
    ("name", "event", "ending"),
    [
        *(("SIGINT", "import", module) for module in ("tomli", "click", "datetime", "numpy")),
        *((name, "os.rename", ".new") for name in ("SIGINT", "SIGTERM", "SIGHUP")),
    ],
)
def test_a_signal_leaves_no_traceback_and_no_files(tmp_path, name, event, ending):
    script = SIGNALLED.format(name=name, event=event, ending=ending)
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert b"Traceback" not in done.stderr
    assert done.returncode == (1 if name == "SIGINT" else 128 + signal.Signals[name])
    assert list(tmp_path.iterdir()) == []


@posix_only
def test_a_build_needs_no_standard_output(tmp_path):
    words = [sys.executable, "-m", "gdsheet", "build", "slope"]
    done = subprocess.run(words, cwd=tmp_path, stderr=subprocess.PIPE, preexec_fn=lambda: os.close(1))
    assert (done.returncode, done.stderr) == (0, b"") and (tmp_path / "out/slope.xlsx").exists()
