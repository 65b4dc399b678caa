"""From a table and settings to a problem: its columns, its model, its units and its start."""
