"""The charts and tables that need no interaction. Each function gives nothing where it does not apply."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from whydrift.base.findings import Row
from whydrift.report.features import bins_of, distances_of
from whydrift.report.history import History, grouped
from whydrift.report.performance import conditions_of, headline_rows, is_worse
from whydrift.report.wording import (
    clipped,
    counted,
    figure,
    long_day,
    metric_title,
    mix_and_rate_text,
    percent,
    rounded,
)

TOP_FEATURES, MOST_WEEKS, SHOWN_ROWS, MOST_VERSIONS = 10, 13, 20, 4
MINOR_SHARE = 0.02  # below it, ranks change by chance
IMPORTANCE_BASES = {
    "labels": "From a model refitted on the labelled rows.",
    "score": "From a surrogate of the score, since the labels were too few or showed nothing.",
    "supplied": "As supplied by the model's owners.",
    "coefficients": "From the supplied coefficients.",
}


@dataclass(frozen=True)
class Flag:
    """A table cell that stands out."""

    word: str
    value: str = ""


@dataclass(frozen=True)
class Panel:
    title: str
    kind: str  # `table`, `note`, or a chart that static/report.js knows
    data: Row
    note: str = ""
    wide: bool = False


def chart(kind: str, title: str, note: str = "", wide: bool = False, **data: Any) -> Panel:
    return Panel(title, kind, data | {"title": title}, note, wide)


def table(
    title: str, titles: Sequence[str], rows: Sequence[Sequence[object]], note: str = "", wide: bool = False
) -> Panel:
    """A title that starts with `>` heads a column of figures."""
    if len(rows) > SHOWN_ROWS:
        note = f"{note} The first {SHOWN_ROWS} of {len(rows):,} rows.".strip()
    return Panel(title, "table", {"titles": titles, "rows": rows[:SHOWN_ROWS]}, note, wide)


def mix_and_rate(history: History) -> Iterator[Panel]:
    today = next(iter(history.today("loss_changes")), {})
    note = "Not computed for this day: it needs enough labelled rows."
    if today.get("mix") is not None and today["rate"] is not None:
        note = mix_and_rate_text(today, history.about.get("pooled_days", 1))
        if not history.days:
            yield chart("bars", "Mix and rate", note, rows=[("Mix", today["mix"]), ("Rate", today["rate"])])
    if rate := history.line("loss_changes", "rate"):
        mix = history.line("loss_changes", "mix")
        yield chart("split", "Change in loss: mix and rate", note, wide=True, mix=mix, rate=rate)


def target_drift(history: History) -> Iterator[Panel]:
    for row in history.today("target_drift"):
        bins = bins_of(history.today("target_bins"))
        before, now = sum(each[1] for each in bins), sum(each[2] for each in bins)
        if row["psi"] is not None and before and now:
            shares = [(label, rounded(earlier / before), rounded(count / now)) for label, earlier, count, _ in bins]
            note = f"PSI {row['psi']:.3f} ({row['band']}), among labelled rows. {distances_of(row)}"
            yield chart("overlaid", "The target's distribution", note, rows=shares)


def calibration(history: History) -> Iterator[Panel]:
    bands = history.today("calibration")
    if rows := [(rounded(row["mean_score"]), rounded(row["positive_rate"]), row["row_count"]) for row in bands]:
        yield chart("calibration", "Calibration", "Above the diagonal, the model scores too low.", rows=rows)


def model_versions(history: History) -> Iterator[Panel]:
    rows = [row for row in headline_rows(history) if row["model_version"] is not None]
    rows.sort(key=lambda row: -(row["scored_count"] or 0))
    versions = sorted(list(grouped(rows, "model_version"))[:MOST_VERSIONS])
    if len(versions) < 2:
        return
    title = f"{metric_title(rows[0]['metric'])} by model version"
    if all(row["value"] is None for row in rows):
        yield Panel(title, "note", {}, f"Not computed: {rows[0]['reason']}.")
        return
    own = {row["model_version"]: conditions_of(row) for row in rows if len(conditions_of(row)) == 1}
    by_segment: dict[frozenset, dict[str, object]] = {frozenset(): {}}
    for row in rows:
        text = f"{figure(row['value'])} ({counted(row['row_count'], 'row')})"
        cells = by_segment.setdefault(conditions_of(row) - own[row["model_version"]], {})
        cells[row["model_version"]] = Flag("worse", text) if is_worse(row) else text
    lines = [
        [_segment_name(conditions), *(cells.get(version, "no rows") for version in versions)]
        for conditions, cells in by_segment.items()
    ]
    titles = ["Segment", *(f">{clipped(version)}" for version in versions)]
    yield table(title, titles, lines, wide=len(versions) > 2)


def _segment_name(conditions: frozenset) -> str:
    names = (f"{column} = {'null' if value is None else clipped(value)}" for column, value in sorted(conditions))
    return " and ".join(names) or "All rows"


def importance(history: History) -> Iterator[Panel]:
    ranked_days = history.tables.get("feature_importance", {})
    weeks = {day: rows for day, rows in ranked_days.items() if day and history.day and day <= history.day}
    latest = weeks[max(weeks)] if weeks else history.today("feature_importance")
    if not latest:
        return
    when = f" in the week to {long_day(max(weeks))}" if weeks else ""
    ranks = {
        day: {row["feature"]: row["rank"] for row in weeks[day] if row["rank"] and row["rank"] <= TOP_FEATURES}
        for day in list(weeks)[-MOST_WEEKS:]
    }
    names = dict.fromkeys(name for week in reversed(ranks.values()) for name in sorted(week, key=week.__getitem__))
    if len(ranks) > 1 and names:
        major = {row["feature"] for day in ranks for row in weeks[day] if (row["share"] or 0) >= MINOR_SHARE}
        lines = [
            {"name": name, "ranks": [week.get(name) for week in ranks.values()], "minor": name not in major}
            for name in names
        ]
        note = "" if major >= names.keys() else f"Faint lines never had {MINOR_SHARE:.0%} of the importance."
        top = max(map(len, ranks.values()))
        yield chart("ranks", "The top ten, week by week", note, weeks=list(map(str, ranks)), lines=lines, top=top)
    ranked = sorted((row for row in latest if row["rank"]), key=lambda row: row["rank"])
    if not ranked:
        yield Panel(f"Ranking{when}", "note", {}, f"Not computed: {latest[0]['reason']}.")
        return
    rows = [
        (row["rank"], row["feature"], percent(row["share"]), row["reference_rank"] or "–", _rank_change(row))
        for row in ranked
        if row["rank"] <= TOP_FEATURES or row["change"]
    ]
    titles = [">Rank", "Feature", ">Share", ">Was", ""]
    yield table(f"Ranking{when}", titles, rows, IMPORTANCE_BASES.get(ranked[0]["basis"], ""))


def _rank_change(row: Row) -> Flag | str:
    link = "at the expense of" if row["change"] in ("entered", "rose") else "in favour of"
    return Flag(row["change"], f"{link} {row['counterpart']}" if row["counterpart"] else "") if row["change"] else ""


def data_problems(history: History) -> Iterator[Panel]:
    # The stored example is left out: it is one row's value, and the page holds aggregates only.
    rows = [
        (row["column_name"], row["kind"].replace("_", " "), f"{row['row_count']:,} of {row['out_of']:,}")
        for row in history.today("data_problems")
    ]
    if rows:
        yield table("Problems in reading the rows", ["Column", "Problem", ">Rows"], rows)
