"""Writes the course site, with the builder, into site/ or the folder that is named."""

import sys
from pathlib import Path

from gdsheet.lessons import in_teaching_order
from gdsheet.locales import DEFAULT_LANGUAGE
from scripts.publish.builder import builder_html
from scripts.publish.course import write_site

folder = Path(sys.argv[1] if sys.argv[1:] else "site")
write_site(folder, list(in_teaching_order(DEFAULT_LANGUAGE)), builder_html())
print(f"Wrote {folder / 'index.html'}")
