import re
from pathlib import Path
from string import Formatter

import pytest

import gdsheet
from gdsheet.lessons import built_in
from gdsheet.locales import catalogue, languages
from gdsheet.methods.losses import LOSSES
from gdsheet.methods.optimizers import OPTIMIZERS
from gdsheet.settings import OPTIONS

ENGLISH = catalogue("en").entries


def placeholders(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name} | set(re.findall("«(.*?)»", text))


@pytest.mark.parametrize("lang", [lang for lang in languages() if lang != "en"])
def test_a_language_has_every_key_and_placeholder(lang):
    entries = catalogue(lang).entries
    lessons = {
        f"lesson.{name}.{key}"
        for name in built_in()
        for key in ("title", "introduction", "credit", "things-to-try")
    }
    # A lesson may also have data of its own in the language, and a start that suits it.
    own = {key for key in entries if re.fullmatch(r"lesson\.[\w-]+\.(data|seed)", key)}
    assert set(entries) ^ (set(ENGLISH) | lessons | own) == set()
    assert [key for key in ENGLISH if placeholders(entries[key]) != placeholders(ENGLISH[key])] == []


def test_every_key_in_the_code_is_in_the_catalogue():
    source = "".join(path.read_text(encoding="utf-8") for path in Path(gdsheet.__file__).parent.rglob("*.py"))
    keys = set(re.findall(r'(?:say|Error|Message)\(\s*"([a-z_]+\.[\w.-]+)"', source))
    keys |= {f"option.help.{name}" for name in OPTIONS}
    keys |= {f"loss.{name}.name" for name in LOSSES} | {f"optimizer.{name}.name" for name in OPTIMIZERS}
    assert len(keys) > 200
    # The page and the classroom leave off the name of their own table.
    assert keys - {re.sub(r"^(page|classroom)\.", "", key) for key in ENGLISH} - set(ENGLISH) == set()
