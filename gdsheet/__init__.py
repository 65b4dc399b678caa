"""Gradient descent as a live spreadsheet, and a page that explains it."""

__version__ = "0.1.0"
