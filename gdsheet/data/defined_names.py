"""The defined names by which a gdsheet workbook is read back as a table."""

# Of the columns. Each `TYPED` one runs from a heading down, and is what the workbook reads.
# Workbooks of release 0.1 have only the others, which start under the heading.
TYPED, TYPED_SWITCH = "typed_", "switch_column"
DATA, SWITCH = "data_", "use_row"
RATINGS = "ratings"  # a grid on Start, with its labels above it and at its left
HELD_OUT = "held_out_"  # and then the number of test rows
