"""A run in words and as data: the summary, the table, CSV and JSON."""
