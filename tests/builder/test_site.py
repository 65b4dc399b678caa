from html.parser import HTMLParser

from gdsheet.lessons import read_built_in
from gdsheet.locales import catalogue
from scripts.publish.course import write_site


class Links(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        if tag in ("a", "img"):
            self.found |= {value.partition("#")[0] for name, value in attributes if name in ("href", "src")}


def test_the_front_pages_lead_to_every_file_in_the_order_given(tmp_path, monkeypatch):
    monkeypatch.setattr("gdsheet.classroom.handing_out.MOST_PARAMETERS", 2)  # too few for plane
    write_site(tmp_path, ["plane", "line"], "the builder")
    linked = set()
    for language, name in {"en": "index.html", "ja": "index.ja.html"}.items():
        html = (tmp_path / name).read_text(encoding="utf-8")
        plane, line = (html.index(read_built_in(lesson, language)["title"]) for lesson in ("plane", "line"))
        assert plane < html.index(catalogue(language)("site.no_practice")) < line
        assert f'<html lang="{language}">' in (tmp_path / language / "line.html").read_text(encoding="utf-8")
        linked |= Links(html).found
    files = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()}
    assert linked == files >= {"gdsheet.html", "ja/line-practice.xlsx", "en/plane.xlsx"}
