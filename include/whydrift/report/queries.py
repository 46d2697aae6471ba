"""From the warehouse to what a page is drawn from."""

from sqlalchemy import ColumnElement, Connection, Table, and_, or_, select

from whydrift.base.findings import Row
from whydrift.report.history import History, calendar_of, grouped
from whydrift.report.performance import chosen_segments, metrics_of
from whydrift.report.status import ModelStatus
from whydrift.warehouse.tables import metadata
from whydrift.warehouse.tables.results import confusion, feature_bins, feature_stats, performance
from whydrift.warehouse.tables.state import days, reference_versions
from whydrift.warehouse.tables.structure import cluster_centroids, cluster_distributions, reconstruction_parts
from whydrift.warehouse.tables.verdicts import feature_trends, suspects, verdicts

HISTORY_DAYS = 365
CELLS_A_DETAIL = 10  # of a confusion matrix, that take as long to read as one histogram
BOOKKEEPING = ("evidence", "intake", "provenance")  # long texts of `days` that no page shows
DETAILED = (feature_bins, feature_stats, reconstruction_parts)  # large, since they have rows for each feature


def read_history(connection: Connection, status: ModelStatus, most_details: int) -> History:
    """`most_details` limits the pairs of a feature and a day whose histograms are read, from the latest day back.

    Those of the day in view, and of any day's suspects, are read whatever the limit.
    """
    model, day = status.model, status.day
    if not day or not status.days:
        return History({}, [], day)
    calendar = calendar_of({*status.days, day})
    start = max(min(len(calendar) - HISTORY_DAYS, calendar.index(day) - HISTORY_DAYS // 2), 0)
    calendar = calendar[start : start + HISTORY_DAYS]

    def read(table: Table, *conditions: ColumnElement[bool], names: tuple[str, ...] = ()) -> dict:
        names = names or tuple(column.name for column in table.c if column.name != "model")
        within = table.c.model == model, table.c.day.between(calendar[0], calendar[-1]), *conditions
        rows = connection.execute(select(*table.c[*names]).where(*within).order_by(*table.primary_key))
        return grouped([dict(zip(names, row, strict=True)) for row in rows.all()], "day")

    of_versions = performance.c.model_version.is_not(None)
    tables = {
        "days": read(days, names=tuple(column.name for column in days.c if column.name not in BOOKKEEPING)),
        "feature_trends": read(feature_trends, feature_trends.c.began.is_not(None)),
        "cluster_distributions": read(cluster_distributions, cluster_distributions.c.scope == "all"),
        "versions": read(performance, of_versions, names=("day", "model_version")),
    }
    apart = {*tables, *(table.name for table in (*DETAILED, confusion, performance, verdicts, cluster_centroids))}
    tables |= {name: read(t) for name, t in metadata.tables.items() if t.info.get("written_by") and name not in apart}

    width = max(map(len, tables["feature_drift"].values()), default=1)
    detailed = [day, *calendar[::-1][: most_details // width]]
    for table in DETAILED:
        suspected = (suspects.c[name] == table.c[name] for name in ("model", "day", "feature"))
        wanted = [select(suspects).where(and_(*suspected)).exists()] if most_details else []
        tables[table.name] = read(table, or_(table.c.day.in_(detailed), *wanted))

    cells = max((len(grouped(rows, "class_name")) ** 2 for rows in tables["class_performance"].values()), default=1)
    recent = calendar[::-1][: most_details * CELLS_A_DETAIL // cells]
    tables["confusion"] = read(confusion, confusion.c.day.in_([day, *recent]))

    # The segments that were worst on the days that a reader will turn to first.
    with_rows = [each for each, (row,) in tables["days"].items() if row["labelled_count"] and each <= day]
    telling = [day, *with_rows[-1:], *(story.day for story in status.stories[::-1][:5])]
    some = History(tables | {"performance": read(performance, performance.c.day.in_(telling))}, calendar, day)
    segments = chosen_segments(some, dict.fromkeys(telling))
    shown = performance.c.segment.in_(["all", *segments])
    headline = performance.c.metric.in_([metric["name"] for metric in metrics_of(some)[:1]])
    tables["performance"] = read(performance, or_(shown, headline & (of_versions | (performance.c.day == day))))

    references = select(*reference_versions.c["version", "first_day", "last_day"])
    found = connection.execute(references.where(reference_versions.c.model == model))
    by_version: dict[str, list[Row]] = grouped((row._asdict() for row in found), "version")
    tables["reference_versions"] = {
        each: by_version[row["reference_version"]] for each, (row,) in tables["days"].items()
    }
    return History(tables, calendar, day, segments)
