"""From files, databases and data frames to typed rows.

A reader yields tables as they are stored. `feed` dates them and gathers them into batches, and `decoding` types them.
"""

from whydrift.sources.decoding import Decoder
from whydrift.sources.feed import Feed, has_rows, open_frame, open_log
from whydrift.sources.inference import infer_columns, infer_frame_columns
from whydrift.sources.readers import read_table
from whydrift.sources.spelling import spell_columns, spell_frame_columns

__all__ = [
    "Decoder",
    "Feed",
    "has_rows",
    "infer_columns",
    "infer_frame_columns",
    "open_frame",
    "open_log",
    "read_table",
    "spell_columns",
    "spell_frame_columns",
]
