"""Whatever is in a file, reading gives a table or an InputError that can be told in each language."""

import io
import random
import zipfile

import openpyxl

from gdsheet.data import read_table
from gdsheet.errors import InputError
from gdsheet.locales import catalogue, languages

CELLS = [
    *[
        "",
        "",
        "0",
        "1",
        "2",
        "2020",
        "-3.5",
        "1,234",
        "1.234",
        "1e308",
        "1e999",
        "５",
        "7%",
        "$4",
        "(2)",
        "NA",
    ],
    *[
        "x",
        "y",
        "id",
        "Date",
        "Total",
        "Max",
        "小計",
        "kg",
        "Source:",
        "# a",
        '"',
        "\0",
        "{x}",
        "٣",
        "\uffff",
        " ",
    ],
]


def is_read(path, content, **options):
    path.write_bytes(content)
    try:
        table = read_table(path, **options)
        assert table.names
        for name in table.names:
            table.unfit(name)
            assert len(table.texts(name)) == len(table) > 0
            if table.is_numeric(name):
                assert len(table.numbers(name)) == len(table)
    except InputError as error:
        assert all(catalogue(language).say(error.message) for language in languages())
        return False
    return True


def damaged(content, chance):
    content = bytearray(content)
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(content))
        content[start : start + chance.randint(0, 3)] = chance.choice([chance.randbytes(1), b"9", b"A", b""])
    return bytes(content)


def test_random_text(tmp_path):
    chance = random.Random(1)
    outcomes = set()
    for _ in range(1500):
        separator, width = chance.choice(",;\t |"), chance.randint(1, 4)
        rows = [chance.choices(CELLS, k=width + (chance.random() < 0.1)) for _ in range(chance.randint(1, 9))]
        content = ("\n".join(map(separator.join, rows)) + "\n").encode()
        if chance.random() < 0.1:
            content = damaged(content + b"\n" * 9, chance)
        options = {
            "header_row": chance.choice([None] * 4 + [0, 2]),
            "decimal": chance.choice([None, None, ","]),
        }
        outcomes.add(is_read(tmp_path / "fuzz.csv", content, **options))
    assert outcomes == {True, False}


def test_damaged_workbooks(tmp_path):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in [["x", "y"], [1, 2], [3, "4"], [5, 6]]:
        book.active.append(row)
    book.save(saved)
    package = zipfile.ZipFile(saved)
    parts = {name: package.read(name) for name in package.namelist()}
    chance = random.Random(2)
    outcomes = set()
    for _ in range(200):
        victim = chance.choice(["xl/workbook.xml", "xl/worksheets/sheet1.xml", "xl/_rels/workbook.xml.rels"])
        with zipfile.ZipFile(rebuilt := io.BytesIO(), "w") as copy:
            for name, content in parts.items():
                copy.writestr(name, damaged(content, chance) if name == victim else content)
        outcomes.add(is_read(tmp_path / "fuzz.xlsx", rebuilt.getvalue()))
    assert outcomes == {True, False}
