"""Synthetic exports, laid out as Moodle's gradingtable.php and Canvas's gradebook_exporter.rb write them."""

import csv
import io
import zipfile

import pytest
from engines import Calc

from gdsheet import InputError
from gdsheet.classroom import exercise, grade

WORKSHEET = """\ufeffIdentifier,"Full name","ID number","Email address",Status,Grade,"Maximum Grade",\
"Grade can be changed","Last modified (submission)","Last modified (grade)","Feedback comments"
"Participant 501","Sample_A One",0071,one@example.org,"No submission",,20.00,Yes,-,-,
"Participant 502","=Sample Two",,two@example.org,"No submission",,20.00,Yes,-,-,
"Participant 503","Sample Three",0073,three@example.org,"No submission",7.00,20.00,Yes,-,-,"Seen, on paper"
"""
JAPANESE = """ID,フルネーム,メールアドレス,ステータス,評点,最大評点,評点変更可,"最終更新日時 (評定)"
参加者501,"見本 一",one@example.org,提出なし,,"20,00",Yes,-
"""
PARTICIPANTS = """"First name","Last name","ID number","Email address",Groups
Sample,One,0071,one@example.org,
Sample,Two,,two@example.org,"A, B"
"""
CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Week 2 (11),Week 3 (12),{other}Current Score
,,,,,Manual Posting,,{blank}
    Points Possible,,,,,10.00,40.00,{points}(read only)
"One, Sample",901,0071,one@example.org,A,9.00,,{blank}90.00
"Two, Sample",902,,two@example.org,A,8.00,,{blank}80.00
"Three, Sample",903,0073,three@example.org,A,EX,,{blank}
"Student, Test",999,,5f0c2e,A,,,{blank}
"""
ONE_UNMARKED = CANVAS.format(other="", blank="", points="")
TWO_UNMARKED = CANVAS.format(other="Exam (13),", blank=",", points="50.00,")


def table(text):
    return list(csv.reader(io.StringIO(text)))


@pytest.fixture
def round_trip(tmp_path, opened):
    """The first student is all right, and the second steps uphill. Returns the lines of gradebook.csv."""

    def go(export, folder="out", **options):
        (tmp_path / "export.csv").write_text(export, encoding="utf-8")
        exercise("line", roster=tmp_path / "export.csv", seed=1, output=tmp_path / folder, **options)
        with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
            for number, student, slip in ((501, "0071", ""), (502, "two@example.org", "added")):
                if (path := tmp_path / folder / f"students/{student}.xlsx").exists():
                    work = opened(path).save(tmp_path / "work.xlsx", opened(path).work(slip=slip))
                    archive.write(work, f"Someone_{number}_assignsubmission_file/work.xlsx")
        grade(tmp_path / folder, tmp_path / "download.zip", output=tmp_path / folder)
        return table((tmp_path / folder / "gradebook.csv").read_text(encoding="utf-8"))

    return go


def feedback(folder):
    """By participant, as Moodle's importziplib.php reads the names."""
    with zipfile.ZipFile(folder / "feedback.zip") as archive:
        parts = {name: name.split("_", 4) for name in archive.namelist()}
        assert all(each[2:] == ["assignsubmission", "file", "feedback.html"] for each in parts.values())
        return {each[1]: archive.read(name).decode() for name, each in parts.items()}


def test_a_moodle_worksheet_comes_back_with_only_its_grades_changed(round_trip, tmp_path):
    expected = table(WORKSHEET)
    expected[1][5], expected[2][5], expected[2][1] = "20.00", "15.00", "'=Sample Two"
    assert round_trip(WORKSHEET) == expected
    pages = feedback(tmp_path / "out")
    assert list(pages) == ["501", "502"] and "75 out of 100" in pages["502"]


def test_a_japanese_worksheet_with_a_decimal_comma(tmp_path):
    (tmp_path / "export.csv").write_text(JAPANESE, encoding="utf-8")
    exercise("line", roster=tmp_path / "export.csv", lang="ja", output=tmp_path)
    (row,) = grade(tmp_path, tmp_path / "key/one@example.org.xlsx", output=tmp_path).rows
    assert (row.id, row.name) == ("one@example.org", "見本 一")
    assert table((tmp_path / "gradebook.csv").read_text(encoding="utf-8"))[1][4] == "20.00"


def test_a_participant_list_gains_a_column(round_trip, tmp_path):
    marks = ["Fitting a line", "100.00", "75.00"]
    assert round_trip(PARTICIPANTS) == [
        [*line, mark] for line, mark in zip(table(PARTICIPANTS), marks, strict=True)
    ]
    assert list(feedback(tmp_path / "out")) == ["501", "502"]


@pytest.mark.parametrize(
    ("export", "folder", "column"),
    [
        (ONE_UNMARKED, "out", ["Week 3 (12)", "40.00", "40.00", "30.00", ""]),
        (
            ONE_UNMARKED.replace(",", ";").replace(".00", ",00"),
            "out",
            ["Week 3 (12)", "40,00", "40.00", "30.00", ""],
        ),
        (TWO_UNMARKED, "week3", ["Week 3 (12)", "40.00", "40.00", "30.00", ""]),
        (TWO_UNMARKED, "out", ["Fitting a line", "100.00", "100.00", "75.00", ""]),
    ],
)
def test_a_canvas_gradebook_comes_back_with_one_assignment(export, folder, column, round_trip, tmp_path):
    lines = round_trip(export.replace("Student; Test", "Student, Test"), folder)
    assert lines[0][:5] == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    assert [line[1] for line in lines[2:]] == ["901", "902", "903"] and "Points Possible" in lines[1][0]
    assert [line[5:] for line in lines] == [[cell] for cell in column]
    assert not (tmp_path / folder / "feedback.zip").exists()


def test_a_fresh_export_keeps_each_student_and_the_assignment(round_trip, tmp_path):
    first = round_trip(ONE_UNMARKED)
    before = sorted(tmp_path.glob("out/students/*"))
    again = round_trip(ONE_UNMARKED.replace("902,,", "902,0072,").replace("A,9.00,,", "A,9.00,40.00,"))
    assert sorted(tmp_path.glob("out/students/*")) == before
    assert [line[-1] for line in again] == [line[-1] for line in first]


@pytest.mark.parametrize(
    ("export", "typed"),
    [(WORKSHEET, "0071"), (PARTICIPANTS, "One@Example.org"), (ONE_UNMARKED, "one@example.org")],
)
def test_students_type_their_id_number_or_their_email(export, typed, tmp_path, opened):
    (tmp_path / "export.csv").write_text(export, encoding="utf-8")
    exercise("line", roster=tmp_path / "export.csv", one_file=True, output=tmp_path)
    calc = Calc(tmp_path / "students/class.xlsx")
    calc.model.update_cell_with_text(*calc.place("student_id"), typed)
    calc.model.evaluate()
    key = opened(tmp_path / "key/0071.xlsx", values=True)
    sheet, line, column = calc.place("answer_step0_judgement_y")
    assert [calc.model.get_cell_value(sheet, line, column - back) for back in (3, 2, 1)] == key.rates()
    book = opened(tmp_path / "students/class.xlsx")
    book.cell("student_id").value = typed
    row = grade(tmp_path, book.save(tmp_path / "work.xlsx", key.answers()), output=tmp_path).rows[0]
    assert (row.id, row.score) == ("0071", 100)


@pytest.mark.parametrize(
    ("export", "message"),
    [
        (WORKSHEET.replace("Maximum Grade", "Scale"), "not graded in points"),
        (WORKSHEET.replace("two@example.org", ""), "no ID number or email for =Sample Two"),
        (WORKSHEET.replace("0073", "0071"), "both line 2 and line 4"),
    ],
)
def test_an_export_that_cannot_serve_is_refused(export, message, round_trip):
    with pytest.raises(InputError, match=message):
        round_trip(export, one_file=True)
