"""The workbooks that students are given."""
