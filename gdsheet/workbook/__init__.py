"""A run as a workbook of live formulas, each with numpy's value stored beside it."""
