"""The few figures beside the verdict."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from whydrift.base.findings import Row
from whydrift.report.history import History
from whydrift.report.performance import headline_rows, is_worse
from whydrift.report.wording import figure, metric_title, percent
from whydrift.tasks import TASKS, Supervised


@dataclass(frozen=True)
class Tile:
    """Without a value, it shows as not computed."""

    title: str
    value: str | None
    note: str
    flag: str = ""


def tiles_of(history: History) -> Iterator[Tile]:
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
