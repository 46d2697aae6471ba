"""Panels for a classifier's classes."""

from collections.abc import Iterator

from whydrift.base.findings import Row
from whydrift.report.history import History, grouped
from whydrift.report.panels import Flag, Panel, table
from whydrift.report.wording import clipped, figure, metric_title, percent

WIDEST_MATRIX = 5  # beyond it, only the mistakes that grew most are listed
MOST_MISTAKES = 10
METRICS = ("precision", "recall", "f1")


def confusion(history: History) -> Iterator[Panel]:
    cells = {(row["actual"], row["predicted"]): row for row in history.today("confusion")}
    if not any(row["row_count"] for row in cells.values()):
        return
    names = sorted({name for pair in cells for name in pair})
    note = "Shares of the labelled rows, in the reference → now."
    if len(names) <= WIDEST_MATRIX:
        rows = [[clipped(actual), *(_shares(cells.get((actual, each))) for each in names)] for actual in names]
        titles = ["Actual", *(f">Predicted {clipped(name)}" for name in names)]
        yield table("Confusion matrix", titles, rows, note, wide=len(names) > 3)
        return
    mistakes = [row for row in cells.values() if row["actual"] != row["predicted"]]
    mistakes.sort(key=lambda row: (row["reference_share"] or 0) - (row["share"] or 0))
    rows = [[clipped(row["actual"]), clipped(row["predicted"]), _shares(row)] for row in mistakes[:MOST_MISTAKES]]
    yield table("The mistakes that grew most", ["Actual", "Predicted", ">Share"], rows, note)


def by_class(history: History) -> Iterator[Panel]:
    classes = {
        name: {row["metric"]: row for row in rows}
        for name, rows in grouped(history.today("class_performance"), "class_name").items()
    }
    if not any(row["value"] is not None for row in history.today("class_performance")):
        return
    worst = sorted(classes, key=lambda name: min(map(_change, classes[name].values())))
    rows = [[clipped(name), *(_reading(classes[name].get(metric)) for metric in METRICS)] for name in worst]
    titles = ["Class", *(f">{metric_title(metric)}" for metric in METRICS)]
    yield table("Each class", titles, rows, "In the reference → now. The class that fell most comes first.", wide=True)


def _shares(row: Row | None) -> str:
    if not row:
        return percent(0)
    return f"{'–' if row['reference_share'] is None else percent(row['reference_share'])} → {percent(row['share'])}"


def _change(row: Row) -> float:
    return 0 if None in (row["value"], row["reference_value"]) else row["value"] - row["reference_value"]


def _reading(row: Row | None) -> Flag | str:
    if not row:
        return figure(None)
    text = f"{'–' if row['reference_value'] is None else figure(row['reference_value'])} → {figure(row['value'])}"
    fell = None not in (row["upper"], row["reference_value"]) and row["upper"] < row["reference_value"]
    return Flag("worse", text) if fell else text
