"""The most that a monitor file may ask for. Each is well above real use, and keeps a refusal quick."""

FILE_BYTES = 2**20
NESTING = 20
VALUES = 200_000  # with each alias counted as often as it is used
FEATURES = 10_000
CLASSES = 1_000
GROUPINGS = 500
GROUPING_COLUMNS = 5
BINS = 200
DAYS = 3_660
DIMENSIONS = 8_192  # of an embedding
TEXT_CHARACTERS = 2_000  # that are read for a text's topic and novelty
