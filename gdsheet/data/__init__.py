"""Files, as people save them, to a clean table."""

from gdsheet.data.reading import read_table, table_from_columns
from gdsheet.data.table import Table

__all__ = ["Table", "read_table", "table_from_columns"]
