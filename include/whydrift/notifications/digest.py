"""A published day in a few lines, for a message."""

from datetime import date

from sqlalchemy import Connection

from whydrift.warehouse.reading import rows_of
from whydrift.warehouse.tables.results import loss_changes, suspect_segments
from whydrift.warehouse.tables.verdicts import suspects

MOST_LISTED = 3


def details(connection: Connection, model: str, day: date) -> list[str]:
    """The first suspects and segments, and the change in loss as mix and rate."""
    lines = [
        f"Suspect {row['rank']}: {row['feature']} ({row['evidence']})"
        for row in rows_of(connection, suspects, model, day)[:MOST_LISTED]
    ]
    lines += [
        f"Segment {row['rank']}: {row['description']}"
        for row in rows_of(connection, suspect_segments, model, day)[:MOST_LISTED]
    ]
    lines += [
        f"Change in {row['metric']}: {row['change']:+.3g}, of which mix {row['mix']:+.3g} and rate {row['rate']:+.3g}"
        for row in rows_of(connection, loss_changes, model, day)
        if None not in (row["change"], row["mix"], row["rate"])
    ]
    return lines
