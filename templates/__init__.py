"""Jinja2 templates, styles and scripts for the pages that gdsheet writes."""
