"""The evidence behind one day's verdict, or a comparison's."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text
from sqlalchemy import Connection

from whydrift.base.findings import Row
from whydrift.base.phrases import listed
from whydrift.report.text.cells import as_text, coloured, figure, plain, table
from whydrift.report.text.verdicts import headline
from whydrift.report.wording import mix_and_rate_text
from whydrift.verdict import Verdict
from whydrift.warehouse.reading import read_day

Tables = Mapping[str, Sequence[Row]]

SHOWN_TABLES = ("suspects", "suspect_segments", "loss_changes", "performance", "feature_drift", "feature_stats", "days")
_MAIN_METRICS = (
    *("auc", "log_loss", "accuracy", "rmse", "r2", "bias", "ndcg@10", "mrr"),
    *("silhouette", "sse_per_row", "cluster_count", "reconstruction_error", "explained_share"),
)


def day_as_text(connection: Connection, verdict: Verdict) -> str:
    return as_text(day_view(verdict, read_day(connection, verdict.model, verdict.day, SHOWN_TABLES)))


def day_view(verdict: Verdict, tables: Tables) -> Group:
    return Group(headline(verdict), evidence(tables, most_features=5))


def evidence(tables: Tables, most_features: int) -> Group:
    return Group(*(each for part in _parts(tables, most_features) for each in (Text(), part)))


def by_impact(drift: Sequence[Row]) -> list[Row]:
    """The prediction, then any feature that could not be measured, then the rest by what matters."""
    return sorted(
        drift,
        key=lambda row: (
            row["role"] != "prediction",
            row["psi"] is not None,
            -(row["impact"] or 0),
            -(row["psi"] or 0),
        ),
    )


def _parts(tables: Tables, most_features: int) -> Iterator[RenderableType]:
    if suspects := tables.get("suspects"):
        # The columns of one segment have the same evidence and share.
        groups = (list(same) for _, same in groupby(suspects, lambda row: row["evidence"]))
        rows = [
            (rank, listed([row["feature"] for row in same]), figure(same[0]["share"], ".0%"), same[0]["evidence"])
            for rank, same in enumerate(groups, 1)
        ]
        yield table("Suspects", [">#", "Feature", ">Part", "Evidence"], rows)
    if segments := tables.get("suspect_segments"):
        yield _segments(segments)
    for change in tables.get("loss_changes", ()):
        if change["mix"] is not None and change["rate"] is not None:
            pooled = next((row["pooled_days"] for row in tables.get("days", ())), 1)
            yield Text.assemble(("Mix and rate\n", "bold"), plain(mix_and_rate_text(change, pooled)))
    overall = {row["metric"]: row for row in tables.get("performance", ()) if row["segment"] == "all"}
    named = [row["metric"] for row in tables.get("days", ()) if row.get("metric")]
    if main := [overall[name] for name in dict.fromkeys([*named, *_MAIN_METRICS]) if name in overall]:
        yield _performance(main)
    if drift := tables.get("feature_drift"):
        yield _drift(by_impact(drift), {row["feature"]: row for row in tables["feature_stats"]}, most_features)


def _segments(segments: Sequence[Row]) -> Table:
    rows = [
        (row["description"], figure(row["row_count"], ","), figure(row["value"], ".3g"))
        + (figure(row["reference_value"], ".3g"), figure(row["loss_share"], ".0%"))
        for row in segments
    ]
    return table("Segments", ["Where", ">Rows", f">{segments[0]['metric']}", ">Usually", ">Of extra loss"], rows)


def _performance(metrics: Sequence[Row]) -> Table:
    def interval(row: Row) -> str | None:
        return None if None in (row["lower"], row["upper"]) else f"{row['lower']:.3g} to {row['upper']:.3g}"

    rows = [
        (row["metric"], *(figure(row[name], ".3g") for name in ("reference_value", "value")), interval(row))
        + (figure(row["estimate"], ".3g"),)
        for row in metrics
    ]
    reasons = "; ".join(dict.fromkeys(row["reason"] for row in metrics if row["value"] is None and row["reason"]))
    headers = ["Metric", ">Reference", ">Now", ">95% interval", ">Estimate"]
    return table("Performance", headers, rows, reasons and f"Not computed: {reasons}.")


def _drift(drift: Sequence[Row], statistics: Mapping[str, Row], most_features: int) -> Table:
    shown = drift[: most_features + sum(row["role"] == "prediction" for row in drift)]
    rows = [
        (row["feature"] + " (prediction)" * (row["role"] == "prediction"), figure(row["impact"], ".3f"))
        + (figure(row["psi"], ".3f"), coloured(row["band"]), row["reason"] or _changes(statistics.get(row["feature"])))
        for row in shown
    ]
    rest = len(drift) - len(shown)
    headers = ["Feature", ">Impact", ">PSI", "Band", "From the reference to now"]
    return table("Drift, by impact on the predictions", headers, rows, f"And {rest:,} more." if rest else "")


def _changes(row: Row | None) -> str:
    if not row or not row["row_count"] or not row["reference_row_count"]:
        return ""
    changes = []
    if row["mean"] is not None and row["reference_mean"] is not None:
        changes.append(f"mean {figure(row['reference_mean'])} to {figure(row['mean'])}")
    before, now = row["reference_null_count"] / row["reference_row_count"], row["null_count"] / row["row_count"]
    if abs(now - before) >= 0.01:
        changes.append(f"null {before:.0%} to {now:.0%}")
    for name, words in (("out_of_range_count", "out of range"), ("unseen_count", "unseen")):
        if (share := (row[name] or 0) / row["row_count"]) >= 0.01:
            changes.append(f"{share:.0%} {words}")
    return ", ".join(changes)
