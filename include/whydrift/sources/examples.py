"""What may be shown of values that could not be read."""

import pyarrow as pa
import pyarrow.compute as pc

from whydrift.base.privacy import shape
from whydrift.sources.values import to_text

CONFLICT = "two different labels for one id"  # stands in for a label, and is no cell of the user's


def example(stored: pa.Array) -> str | None:
    """The shape of one of the values: the same in any order of the rows."""
    values = to_text(stored).unique().drop_null()
    own = pc.equal(values, CONFLICT)
    # Arrow does the bulk, which leaves few that differ.
    blurred = pc.replace_substring_regex(values.filter(pc.invert(own)), r"\pL+", "a")
    shapes = map(shape, pc.replace_substring_regex(blurred, r"\d", "9").unique().to_pylist())
    return min(filter(None, [*shapes, *values.filter(own).to_pylist()]), default=None)
