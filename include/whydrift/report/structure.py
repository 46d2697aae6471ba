"""Panels for correlations, components and clusters."""

import json
from collections.abc import Iterator

from whydrift.base.findings import Row
from whydrift.report.history import History, grouped
from whydrift.report.panels import SHOWN_ROWS, Flag, Panel, chart, table
from whydrift.report.wording import NOT_COMPUTED, clipped, figure, percent, rounded

CORRELATION = "correlation"  # the method that every task has; the others are a projection's own
MOST_LINES, MOST_PARTS = 4, 10
DISTRIBUTIONS = {
    "silhouette": ("Silhouette of the rows", "Near 1, a row sits well in its cluster; below 0, it is nearer another."),
    "stability": ("Stability", "How often two rows of a cluster stay together when a resample is clustered again."),
    "distance": ("Distance from the reference's centres", "In cluster radii."),
    "previous_distance": ("Distance from the previous period's centres", "In cluster radii."),
}


def correlations(history: History) -> Iterator[Panel]:
    pairs = [
        (
            f"{row['feature']} and {row['other_feature']}",
            _fixed(row["reference_correlation"]),
            _flagged(row, _fixed(row["correlation"])),
        )
        for row in history.today("correlation_changes")
    ]
    if pairs:
        yield table("The correlations that moved most", ["Pair", ">Reference", ">Now"], pairs)
    yield from _components(history, CORRELATION)
    yield from _reconstruction(history, CORRELATION)


def projection(history: History) -> Iterator[Panel]:
    for method in dict.fromkeys(row["method"] for row in history.today("reconstruction")):
        if method != CORRELATION:
            yield from _components(history, method)
            yield from _cosines(history, method)
            yield from _reconstruction(history, method)


def _of(rows: list[Row], method: str) -> list[Row]:
    return [row for row in rows if row["method"] == method]


def _titled(method: str, title: str) -> str:
    return title if method == CORRELATION else f"{title} ({method.upper()})"


def _components(history: History, method: str) -> Iterator[Panel]:
    rows = [
        (
            row["component"],
            _names(row["features"]) + (f"; moved: {_names(row['moved_features'])}" if row["unusual"] else ""),
            f"{percent(row['reference_explained_share'])}\u00a0→\u00a0{percent(row['explained_share'])}",
            _flagged(row, _fixed(row["cosine"], 3)),
        )
        for row in _of(history.today("components"), method)
    ]
    if rows:
        title = "Principal components" if method == CORRELATION else _titled(method, "Components")
        note = "A cosine of 1 with the reference's component means no change."
        yield table(title, [">#", "Mostly", ">Variance", ">Cosine"], rows[:MOST_PARTS], note)


def _cosines(history: History, method: str) -> Iterator[Panel]:
    numbers = (row["component"] for row in _of(history.today("components"), method))
    lines = {n: line for n in numbers if (line := history.line("components", "cosine", method=method, component=n))}
    lowest = sorted(lines, key=lambda number: min(value for value in lines[number] if value is not None))[:MOST_LINES]
    if lowest:
        shown = [{"name": f"Component {number}", "values": lines[number]} for number in sorted(lowest)]
        note = "The components that moved most." if len(lines) > MOST_LINES else ""
        yield chart("trend", _titled(method, "Cosine with the reference"), note, lines=shown)


def _reconstruction(history: History, method: str) -> Iterator[Panel]:
    title = _titled(method, "Reconstruction error")
    for row in _of(history.today("reconstruction"), method):
        note = f"Not computed: {row['reason']}."
        if row["error"] is not None:
            note = f"{figure(row['error'])}, against {figure(row['reference_error'])} in the reference."
            note += " That is unusual." if row["unusual"] else ""
        if line := history.line("reconstruction", "error", method=method):
            lines = [{"name": "Mean squared error", "values": line}]
            yield chart("trend", title, note, lines=lines, reference=row["reference_error"])
        else:
            yield Panel(title, "note", {}, note)
    parts = _of(history.today("reconstruction_parts"), method)
    parts.sort(key=lambda row: (row["reference_error"] or 0) - (row["error"] or 0))
    if rows := [(row["feature"], rounded(row["reference_error"]), rounded(row["error"])) for row in parts[:MOST_PARTS]]:
        note = "The features whose part rose most come first."
        yield chart("overlaid", _titled(method, "Each feature's part of that error"), note, rows=rows, shares=False)


def clusters(history: History) -> Iterator[Panel]:
    found = sorted(history.today("clusters"), key=lambda row: row["change"] is None)
    if not found:
        return
    titles = ["Cluster", "Change", ">Rows", ">Silhouette", ">Moved (radii)", ">Stability", "Mostly in"]
    rows = [
        (
            _cluster_name(row),
            _cluster_change(row),
            figure(row["row_count"] or 0),
            *(_fixed(row[name]) for name in ("silhouette", "distance", "stability")),
            _names(row["moved_features"]),
        )
        for row in found
    ]
    shown = slice(None if any(row[-1] for row in rows) else -1)
    yield table("Each cluster, matched with the reference's", titles[shown], [row[shown] for row in rows], wide=True)
    sizes = [(_cluster_name(row), rounded(row["reference_share"] or 0), rounded(row["share"] or 0)) for row in found]
    yield chart("overlaid", "Share of rows in each cluster", rows=sizes[:SHOWN_ROWS])
    by_measure = grouped((row for row in history.today("cluster_distributions") if row["scope"] == "all"), "measure")
    for measure, (title, note) in DISTRIBUTIONS.items():
        if bins := [(_between(row["lower"], row["upper"]), rounded(row["share"])) for row in by_measure[measure]]:
            yield chart("shares", title, note, rows=bins, least=1)


def _between(lower: float, upper: float | None) -> str:
    return f"{lower:g} or more" if upper is None else f"{lower:g} to {upper:g}"


def _cluster_name(row: Row) -> str:
    now, before = row["cluster"], row["reference_cluster"]
    if now is None:
        return clipped(f"(was {before})")
    return clipped(now if before in (None, now) else f"{now} (was {before})")


def _cluster_change(row: Row) -> Flag | str:
    link = {"split": "from", "merged": "with"}.get(row["change"])
    related = f"{link} {row['related_cluster']}" if link and row["related_cluster"] is not None else ""
    return Flag(row["change"], related) if row["change"] else "none"


def _fixed(value: float | None, places: int = 2) -> str:
    return NOT_COMPUTED if value is None else f"{value:z.{places}f}".replace("-", "−")


def _flagged(row: Row, text: str) -> Flag | str:
    return Flag("unusual", text) if row["unusual"] else text


def _names(listed: str | None) -> str:
    return ", ".join(json.loads(listed or "[]")[:3])
