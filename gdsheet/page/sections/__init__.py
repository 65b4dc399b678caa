"""A module for each section of the page, or for a few that belong together."""
