"""What one model's report holds."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from whydrift.base.findings import Row
from whydrift.report import panels, structure
from whydrift.report.features import features_of
from whydrift.report.history import History
from whydrift.report.marks import event_marks, incident_marks, incidents_in
from whydrift.report.panels import Panel
from whydrift.report.performance import headline_rows, is_worse, metrics_of, segment_rows, segments_of
from whydrift.report.wording import counted, figure, metric_title, percent
from whydrift.tasks import TASKS, Supervised
from whydrift.verdict import Incident

# By title. A task's own sections go before the features, and the others follow them.
LEADING = ("Clusters", "Projection")
SECTIONS = {
    "Clusters": [structure.clusters],
    "Projection": [structure.projection],
    "Importance": [panels.importance],
    "Correlations": [structure.correlations],
    "Diagnostics": [panels.calibration, panels.model_versions, panels.data_problems],
}


@dataclass(frozen=True)
class Tile:
    """One of the few figures beside the verdict. Without a value, it shows as not computed."""

    title: str
    value: str | None
    note: str
    flag: str = ""


@dataclass(frozen=True)
class Contents:
    history: History
    tiles: list[Tile]
    incidents: list[Incident]
    mix_and_rate: list[Panel]
    sections: dict[str, list[Panel]]
    segment_count: int
    data: Row  # for the scripts

    @classmethod
    def of(cls, history: History) -> Self:
        sections = {title: [panel for part in parts for panel in part(history)] for title, parts in SECTIONS.items()}
        data = {
            "days": [str(day) for day in history.days],
            "now": "This day" if history.days else "Current",
            "incidents": incident_marks(history),
            "events": event_marks(history),
            "metrics": metrics_of(history),
            "segments": segments_of(history),
            "features": features_of(history),
            "suspects": [{name: row[name] for name in ("feature", "evidence")} for row in history.today("suspects")],
        }
        return cls(
            history,
            list(_tiles(history)) if history.about.get("row_count") else [],
            incidents_in(history),
            list(panels.mix_and_rate(history)),
            {title: found for title, found in sections.items() if found},
            len(segment_rows(history)),
            data,
        )

    @property
    def leading(self) -> list[str]:
        return [title for title in self.sections if title in LEADING]

    @property
    def following(self) -> list[str]:
        return [title for title in self.sections if title not in LEADING]

    def position_of(self, feature: str) -> int | None:
        """None for a column that has no row in the heat map, such as one of `context`."""
        return next((place for place, each in enumerate(self.data["features"]) if each["name"] == feature), None)


def _tiles(history: History) -> Iterator[Tile]:
    yield from (_metric_tile(row) for row in headline_rows(history) if row["segment"] == "all")
    features = [row for row in history.today("feature_drift") if row["role"] == "feature"]
    bands = Counter(row["band"] for row in features)
    words = {"major": "major", "moderate": "moderate", None: "not computed"}
    note = ", ".join(f"{bands[band]} {word}" for band, word in words.items() if bands[band]) or "all stable"
    if usual := sum(row["unusual"] is False for row in features if row["band"] in ("major", "moderate")):
        note += f"; {'all' if usual == bands['major'] + bands['moderate'] else usual} as usual"
    drifted = f"{bands['major'] + bands['moderate']} of {len(features)}" if bands[None] < len(features) else None
    yield Tile("Drifted features", drifted, note)
    about = history.about
    notes = [f"{percent(about['labelled_share'])} labelled"] if about["labelled_count"] else []
    if not notes and issubclass(TASKS[about["task"]], Supervised):
        notes.append("no labels")
    if about["pooled_days"] > 1:
        notes.append(f"judged over {counted(about['pooled_days'], 'day')}")
    yield Tile("Rows", figure(about["row_count"]), ", ".join(notes))


def _metric_tile(row: Row) -> Tile:
    title = metric_title(row["metric"])
    usual = "no reference" if row["reference_value"] is None else f"{figure(row['reference_value'])} in the reference"
    if row["usual_lower"] is not None:
        usual = f"usually {figure(row['usual_lower'])} to {figure(row['usual_upper'])}"
    if row["value"] is not None:
        return Tile(title, figure(row["value"]), usual, "worse" if is_worse(row) else "")
    if row["estimate"] is not None:
        return Tile(title, f"≈ {figure(row['estimate'])}", usual, "estimated")
    return Tile(title, None, row["reason"] or "")
