"""How large a job may be. Past these, gdsheet refuses at once and says what to do instead."""

ROWS = 100_000
PARAMETERS = 200
LAYERED_PARAMETERS = 1_000
SENTENCE_WORDS = 30
STEPS = 100_000
FORMULAS = 5_000_000
FILE_BYTES = 100_000_000
MODEL_CHARACTERS = 10_000
MODEL_NESTING = 30
MAGNITUDE = 1e50  # of a value in the data; far larger ones overflow when sums of squares are multiplied
CLASSES = 20
DEGREE = 20
CONTENDERS = 8

EXCEL_FORMULA_CHARACTERS = 8_192
EXCEL_NESTING = 64
EXCEL_ROWS = 1_048_576
EXCEL_COLUMNS = 16_384
