"""What may be shown of values that could not be read."""

import pyarrow as pa
import pyarrow.compute as pc

from whydrift.base.privacy import FEWEST_HOLDERS, shape, shown
from whydrift.base.rows import DataProblem
from whydrift.sources.values import to_text

CONFLICT = "two different labels for one id"  # stands in for a label, and is no cell of the user's


def example(stored: pa.Array) -> str | None:
    """The shape of one of the values: the same in any order of the rows."""
    # Arrow does the bulk, which leaves few that differ.
    blurred = pc.replace_substring_regex(pc.replace_substring_regex(to_text(stored), r"\pL+", "a"), r"\d", "9")
    return min(map(shape, filter(None, blurred.unique().to_pylist())), default=None)


def unknown_labels(name: str, stored: pa.Array) -> DataProblem:
    """Unlike a cell in the wrong column, a label such as `pending` is worth naming, if many rows hold it."""
    text = to_text(stored)
    if not (least := pc.min(text).as_py()):
        return DataProblem(name, "unreadable", len(stored))
    holders = FEWEST_HOLDERS if least == CONFLICT else pc.sum(pc.equal(text, least)).as_py()
    return DataProblem(name, "unreadable", len(stored), shown(least, holders), label=(least, holders))
