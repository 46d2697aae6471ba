"""What one model's report holds: the parts of each day, and the data for its charts."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from whydrift.base.caching import cached_property
from whydrift.base.findings import Row
from whydrift.report import classes, panels, structure
from whydrift.report.events import StoryStep, events_in, steps_of
from whydrift.report.features import features_of
from whydrift.report.history import History
from whydrift.report.incidents import Story
from whydrift.report.panels import Panel
from whydrift.report.performance import metrics_of, segment_rows, segments_of
from whydrift.report.status import ModelStatus
from whydrift.report.tiles import Tile, tiles_of
from whydrift.report.wording import LABELS

# By title. A task's own sections go before the features, and the others follow them.
LEADING = {
    "Classes": [classes.confusion, classes.by_class],
    "Clusters": [structure.clusters],
    "Projection": [structure.projection],
}
FOLLOWING = {
    "Importance": [panels.importance],
    "Correlations": [structure.correlations],
    "Diagnostics": [panels.target_drift, panels.calibration, panels.model_versions, panels.data_problems],
}


@dataclass(frozen=True)
class DayContents:
    status: ModelStatus
    history: History

    @property
    def tiles(self) -> list[Tile]:
        return list(tiles_of(self.history)) if self.history.about.get("row_count") else []

    @property
    def evidence(self) -> History:
        day = self.status.evidence_day
        return self.history.on(day) if day in self.history.days and not self.history.today("suspects") else self.history

    @property
    def suspects(self) -> list[list[Row]]:
        """The columns of one segment have the same evidence and share, so they are listed together."""
        return [list(same) for _, same in groupby(self.evidence.today("suspects"), lambda row: row["evidence"])]

    @property
    def monitored(self) -> set[str]:
        """Other columns, such as those of `context`, have no row in the heat map."""
        return {row["feature"] for row in self.history.today("feature_drift")}

    @property
    def mix_and_rate(self) -> list[Panel]:
        return list(panels.mix_and_rate(self.history))

    @property
    def leading(self) -> Iterator[tuple[str, list[Panel]]]:
        return self._sections(LEADING)

    @property
    def following(self) -> Iterator[tuple[str, list[Panel]]]:
        return self._sections(FOLLOWING)

    def _sections(self, sections: dict[str, list]) -> Iterator[tuple[str, list[Panel]]]:
        for title, parts in sections.items():
            if found := [panel for part in parts for panel in part(self.history)]:
                yield title, found


@dataclass(frozen=True)
class Contents:
    status: ModelStatus
    history: History
    link: str = ""  # followed by a day, it is that day's address

    @property
    def shown(self) -> DayContents:
        return DayContents(self.status, self.history)

    @property
    def each_day(self) -> Iterator[DayContents]:
        return (DayContents(self.status.on(day), self.history.on(day)) for day in self.history.days)

    @property
    def segment_count(self) -> int:
        return len(segment_rows(self.history))

    @cached_property
    def stories(self) -> list[tuple[Story, list[StoryStep]]]:
        """The open ones first, then the latest."""
        days, events = self.history.days, events_in(self.history)
        stories = [each for each in self.status.stories[::-1] if days and each.day <= days[-1]]
        stories.sort(key=lambda each: not each.is_open(days[-1], present=True))
        return [(each, steps_of(each, self.history, events)) for each in stories]

    @cached_property
    def data(self) -> Row:
        """For the scripts."""
        history = self.history
        return {
            "days": [str(day) for day in history.days],
            "day": history.day and str(history.day),
            "link": self.link,
            "now": "This day" if history.days else "Current",
            "incidents": [self._mark(story.incident) for story, _ in self.stories[::-1]],
            "events": [{"day": str(day), "label": label} for day, label in events_in(history).items()],
            "metrics": metrics_of(history),
            "segments": segments_of(history),
            "features": features_of(history),
        }

    def _mark(self, incident: Row) -> Row:
        last = incident["last_day"] if incident["resolved_day"] else self.history.days[-1]
        return {
            "first": str(incident["day"]),
            "last": str(last),
            "label": f"Incident: {LABELS[incident['action']].title}",
        }
