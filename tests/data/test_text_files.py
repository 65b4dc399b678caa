import numpy as np
import pytest

from gdsheet import limits
from gdsheet.data import read_table
from gdsheet.errors import InputError

CLEAN = "name,area,price\nAnn,50.5,1200\nBob,61.25,1500\nCy,-7,2100\n"
ROWS = CLEAN.partition("\n")[2]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read


def refusal(call, *arguments, **options):
    with pytest.raises(InputError) as caught:
        call(*arguments, **options)
    return str(caught.value)


SAME_TABLE = {
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   "),
    "spaces round commas": CLEAN.replace(",", " , "),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Rents, spring 2024\n\n" + CLEAN,
    "padded title": "Rents,,\n" + CLEAN,
    "title with a comma above semicolons": "Rents, all\n" + CLEAN.replace(",", ";") + "Source: us, them\n",
    "export details": "Exported by,Ann\nRows,3\n\n" + CLEAN,
    "export details without a gap": "Rows,3\n" + CLEAN,
    "comments": "# made by hand, twice\n# units: m, yen\n" + CLEAN,
    "codes above the header": "A1,B1,B2\n" + CLEAN,
    "groups above the header": ",measured,\n" + CLEAN,
    "heading merged over two rows": "name,measured,\n,area,price\n" + ROWS,
    "units below the header": "name,area,price\n,m²,円\n" + ROWS,
    "units that are not known": "name,area,price\n,tsubo,gold\n" + ROWS,
    "kinds below the header": "name,area,price\ntext,number,number\n" + ROWS,
    "symbols and units below the header": "name,area,price\nn,A,p\n,a,G\n\n" + ROWS,
    "names in single quotes": "'name' 'area' 'price'\n" + ROWS.replace(",", " "),
    "tabs among spaces": "name\tarea price\nAnn\t50.5  1200\nBob\t\t61.25 1500\nCy\t-7   2100\n",
    "preamble and a label": "Rents of 3 flats (lines 7 to 9)\nStart 1 2.5 3.5\nNo more was noted\n\n"
    + ("Data: " + CLEAN.replace(",", " ")),
    "notes that spill": CLEAN + "Remarks,,\n,the tape was,\n,,too short\n",
    "a note that spills from the first column": CLEAN + "The tape,was short,\n",
    "bracketed units": "name,area,price\n(text),(tsubo),(gold)\n" + ROWS,
    "dashes for units": "name,area,price\n-,-,-\n" + ROWS,
    "markdown": "".join(
        f"| {line.replace(',', ' | ')} |\n" for line in ["name,area,price", ":--,--:,---", *ROWS.split()]
    ),
    "blank rows": CLEAN.replace("\n", "\n,,\n \n"),
    "blank columns": "".join(f",{line.replace(',', ',,')},,\n" for line in CLEAN.splitlines()),
    "notes": CLEAN + "\nMeasured in spring\nSource:,2024\n",
    "note without a gap": CLEAN + "※ 税込み\n",
    "total": CLEAN + "Total,104.75,4800\n",
    "spaced japanese total": CLEAN + "合　計,104.75,4800\n",
    "total without a label": CLEAN + ",104.75,4800\n",
    "statistics": CLEAN + "Mean,34.9,1600\nMax,61.25,2100\nSD,30,374\n",
    "subtotal": CLEAN.replace("Cy", "小計,111.75,2700\nCy"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
}


@pytest.mark.parametrize("content", SAME_TABLE.values(), ids=SAME_TABLE)
def test_every_way_of_saving_gives_the_same_table(read, content):
    table = read(content)
    assert table.names == ("name", "area", "price")
    assert table.texts("name") == ["Ann", "Bob", "Cy"]
    assert table.numbers("area").tolist() == [50.5, 61.25, -7]
    assert table.numbers("price").tolist() == [1200, 1500, 2100]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [("cp932", ("広さ（㎡）", "家賃")), ("utf-8", ("広さ", "家賃")), ("cp1252", ("Größe", "Preis €"))],
)
def test_encodings(read, encoding, names):
    assert read(f"{','.join(names)}\n1,2\n3,5\n".encode(encoding)).names == names


def test_the_whole_file_decides_the_encoding(read):
    content = "name,y\n" + "Somebody with a long name,1\n" * 9000 + "山田さんと鈴木さん,2\n"
    assert read(content).texts("name")[-1] == "山田さんと鈴木さん"


def test_a_named_encoding_is_used(read):
    assert read("вес,рост\n1,2\n".encode("cp1251"), encoding="cp1251").names == ("вес", "рост")
    assert "--encoding" in refusal(read, "広さ,y\n1,2\n".encode("cp932"), encoding="utf-8")
    assert "klingon" in refusal(read, CLEAN, encoding="klingon")


@pytest.mark.parametrize(
    ("content", "names", "last_column"),
    [
        ("1,2,3\n4,5,7\n", ("x1", "x2", "y"), [3, 7]),
        ("My data\n1,2\n4,5\n", ("x1", "y"), [2, 5]),
        ("Ann,2\nBob,5\n", ("x1", "y"), [2, 5]),
        ("0,1\n1,3\n2,5\n", ("x1", "y"), [1, 3, 5]),
        ("2001,5\n2002,7\n", ("x1", "y"), [5, 7]),
        ("1,2000\n2,3500\n3,4100\n", ("x1", "y"), [2000, 3500, 4100]),
        ("Ann,2000\nBob,3500\nCy,4100\n", ("x1", "y"), [2000, 3500, 4100]),
        ("1,5;2,5\n3,5;4,5\n", ("x1", "y"), [2.5, 4.5]),
        ("  1,5  2,5\n  3,5  4,5\n", ("x1", "y"), [2.5, 4.5]),
        ("# t v\n1.0e+00 2.5e+00\n2.0e+00 4.0e+00\n", ("t", "v"), [2.5, 4]),
        ("Floor area   Monthly rent\n50   1200\n61   1500\n", ("Floor area", "Monthly rent"), [1200, 1500]),
        ("x\t\ty\n1\t\t2\n100000000\t5\n", ("x", "y"), [2, 5]),
        ('"x" "y"\n"1" 3 4\n"2" 5 7\n', ("column1", "x", "y"), [4, 7]),
        ("country,2019,2020\nPeru,3,4\nChad,5,7\n", ("country", "2019", "2020"), [4, 7]),
        (",0,1\n0,3.5,4\n1,5.5,7\n", ("column1", "0", "1"), [4, 7]),
        ("Rents, spring\nn,x,y\n,m,kg\nA,1,2\nB,3,5\n", ("n", "x", "y"), [2, 5]),
        (",x,y\nA,NA,NA\nB,1,2\nC,3,5\n", ("column1", "x", "y"), [np.nan, 2, 5]),
        ("Rents, spring\nx,y\n1,2\n3,5\n", ("x", "y"), [2, 5]),
        ("no,test,,sum\n,maths,art,\n1,2,3,5\n2,4,4,8\n", ("no", "maths", "art", "sum"), [5, 8]),
        (",May,June\nname,mark,mark\nAnn,1,2\nBob,3,5\n", ("name", "May mark", "June mark"), [2, 5]),
        ("n\ttel\ty\nA\t03 12\t5\nB\t03 14\t6\nC\t06 12\t8\n", ("n", "tel", "y"), [5, 6, 8]),
        ("Both were measured in 1990\nby the same two people\n\n1 2\n3 5\n", ("x1", "y"), [2, 5]),
        ("1 2\n3\n4 5\n6\n7 8\n9\n", ("x1", "x2", "y"), [3, 6, 9]),
        ("a b c\n1 2\n3\n4 5\n6\n7 8\n9\n", ("a", "b", "c"), [3, 6, 9]),
        ("a b\nc\n1 2\n3\n4 5\n6\n7 8\n9\n", ("a", "b", "c"), [3, 6, 9]),
        ("x,x,x_2\n1,2,3\n", ("x", "x_3", "x_2"), [3]),
        ("day,y\n31 Jan 2024,5\n1 Feb 2024,6\n", ("day", "y"), [5, 6]),
        ("x,y\n1,2\n2,4\n3,6\n6,12\n", ("x", "y"), [2, 4, 6, 12]),
        ("name,y\nAnn,1\nBob,2\nMax,3\n", ("name", "y"), [1, 2, 3]),
        ("rating,y\nAverage,1\nGood,2\nAverage,3\n", ("rating", "y"), [1, 2, 3]),
        ("x,y,,\n1,2,,slope\n2,4,,\n3,7,,\n", ("x", "y"), [2, 4, 7]),
        ("x,y\n1,NA\n2,NA\n3,NA\n4,NA\n5,7\n", ("x", "y"), [np.nan] * 4 + [7]),
        ("name,y\nAnn,\nBob,2\nCy,3\nDi,\n", ("name", "y"), [np.nan, 2, 3, np.nan]),
    ],
)
def test_header_and_extent(read, content, names, last_column):
    table = read(content)
    assert table.names == names
    np.testing.assert_array_equal(table.numbers(names[-1]), last_column)


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("id,name\n007,Ann Lee\n010,Bob\n", ["007", "010"]),
        ("Class 3B\n\nid,name\nS01,Ann\nS02,Bob\n", ["S01", "S02"]),
        ("S01,Ann\nS02,Bob\n", ["S01", "S02"]),
        ("name\nAnn Lee\nBob\n", ["Ann Lee", "Bob"]),
        ("id\nPupil 1\nPupil 2\n", ["Pupil 1", "Pupil 2"]),
        ("id,name\nann,Ann\nbob,\n", ["ann", "bob"]),
        ("id,name\n1,Ann\n2,Sum\n", ["1", "2"]),
        ("id,name\nA7,Ann\n12,Bob\nB9,Cy\n", ["A7", "12", "B9"]),
    ],
)
def test_rosters(read, content, ids):
    table = read(content)
    assert table.texts(table.names[0]) == ids


def test_lines_are_those_of_the_file(read):
    table = read('Title\n\nname,y\n"two\nlines",1\n\nBob,2\nTotal,3\n')
    assert table.lines.tolist() == [4, 7]
    assert table.skipped == [8]


def test_header_row_settles_a_doubt(read):
    content = "0,1\n0.5,1.5\n2.5,3.5\n"
    assert "--header-row" in refusal(read, content)
    assert read(content, header_row=1).names == ("0", "1")
    assert read(content, header_row=0).numbers("y").tolist() == [1, 1.5, 3.5]
    assert "line 9" in refusal(read, content, header_row=9)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (" \n,,\n", "empty"),
        ("x,y\n", "no rows"),
        ("x,y\n1,900\n2,1,250\n3,950\n", "line 3"),
        ("x y z\n1 2 3\n4 5\n6 7 8\n", "line 3"),
        ("x y z\n1 2\n3 4 5\n6 7 8\n9 1 2\n", "line 2"),
        ("1 2\n3\n4 5\n6\n7 8\n9\n1 2\n4 5\n6\n", "line 7: each record is wrapped"),
        ("Site Day Mean air heat\ncode code (K)\nA 1 2 3\nA 2 4 5\nA 3 4 7\n", "--header-row"),
        ('name,y\nAnn,1\n"Bob,2\nCy,3\n', "line 3"),
        ("name,score\nAnn,ill\nBob,2\nCy,3\n", "line 2"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "neither text"),
        (b"PK\x03\x04 and no more", "damaged"),
    ],
)
def test_refusals_name_the_cause(read, content, cause):
    assert cause in refusal(read, content)


def test_paths_that_are_no_file(tmp_path):
    assert "no file" in refusal(read_table, tmp_path / "absent.csv")
    assert "folder" in refusal(read_table, tmp_path)


@pytest.mark.parametrize("rows", [11, 2000])
def test_row_limit(read, rows):
    content = "Title\nx,y\n" + "1,2\n" * rows
    assert "--sample" in refusal(read, content, max_rows=10)
    assert len(read(content, max_rows=rows)) == len(read(content, max_rows=None)) == rows


def test_size_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", len(CLEAN))
    assert len(read(CLEAN)) == 3
    assert "limit" in refusal(read, CLEAN + "\n")


@pytest.mark.parametrize(
    ("towns", "names"),
    [
        (["甲"], ["風速"]),
        (["甲", "乙"], ["甲 風速", "乙 風速"]),
        (["甲", "乙", "丙"], ["甲 風速", "乙 風速", "丙 風速"]),
    ],
)
def test_sub_headings_mark_flags(read, towns, names):
    lines = [
        "".join(f",{town}" * 3 for town in towns),
        "年月日" + ",風速,風速,風速" * len(towns),
        ",,風向,風向" * len(towns),
        ",,,品質情報" * len(towns),
        "2026/3/1" + ",2.5,北,8" * len(towns),
        "2026/3/2" + ",3.5,南,5" * len(towns),
    ]
    table = read("\n".join(lines))
    assert [name for name in table.names if not table.unfit(name)] == names
    assert table.numbers(names[-1]).tolist() == [2.5, 3.5]
    assert table.numbers(f"{names[-1]} 風向 品質情報").tolist() == [8, 5]


@pytest.mark.parametrize(("line", "names", "skipped"), [(1, ("Time", "Path"), [2, 3]), (2, ("t", "x"), [3])])
def test_header_row_picks_one_of_several_headers(read, line, names, skipped):
    table = read("Time,Path\nt,x\ns,m\n1,2\n3,5\n4,6\n", header_row=line)
    assert (table.names, table.skipped, len(table)) == (names, skipped, 3)


def test_a_pupil_without_marks_is_no_note(read):
    assert read("name,a,b\nAnn,1,2\nBob,3,4\nCy,,\n").texts("name") == ["Ann", "Bob", "Cy"]
