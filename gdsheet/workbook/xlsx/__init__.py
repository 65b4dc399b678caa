"""Sheets, styles and charts as an xlsx file. Nothing else knows openpyxl's objects or XML."""
