"""What happened along the calendar, and the steps of each incident's story."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from whydrift.base.findings import Row
from whydrift.report.history import History, grouped
from whydrift.report.incidents import Story
from whydrift.report.performance import headline_rows
from whydrift.report.wording import LABELS, clipped, counted, figure, long_day, metric_title, percent
from whydrift.warehouse.acknowledgements import Acknowledgement

MOST_CHANGES = 6
OUTCOMES = {
    "requested": "No job has taken the request yet.",
    "running": "A job is retraining the model.",
    "promoted": "A retrained model was promoted.",
    "rejected": "The retrained model was rejected.",
    "failed": "The retraining failed.",
    "superseded": "The request was withdrawn.",
}


@dataclass(frozen=True)
class StoryStep:
    day: date
    title: str
    text: str = ""


def events_in(history: History) -> dict[date, str]:
    """New model versions, new references, and the ends of gaps that the calendar cuts short."""
    rows = grouped(history.all_days("versions"), "day")
    versions = {day: {row["model_version"] for row in rows[day]} for day in rows}
    events = [
        {"day": day, "label": f"model {version}"}
        for before, day in pairwise(versions)
        for version in sorted(versions[day] - versions[before])
    ]
    for before, row in pairwise(history.all_days("days") if history.days else []):
        if row["reference_version"] != before["reference_version"]:
            events.append({"day": row["day"], "label": "new reference"})
    for earlier, day in pairwise(history.days):
        if (skipped := (day - earlier).days - 1) > 0:
            events.append({"day": day, "label": f"{counted(skipped, 'day')} left out"})
    by_day = grouped(events, "day")
    return {day: clipped(", ".join(each["label"] for each in by_day[day])) for day in sorted(by_day)}


def steps_of(story: Story, history: History, events: dict[date, str]) -> list[StoryStep]:
    """In order, up to the last day that the report holds."""
    end = story.incident["resolved_day"] or date.max
    steps = list(_pages(story))
    began = steps[0].day
    steps += [StoryStep(day, "Meanwhile:", f"{label}.") for day, label in events.items() if began <= day <= end]
    for given in story.acknowledgements:
        steps.append(StoryStep(given.as_of, *told(given)))
        if given.ended_day:
            steps.append(StoryStep(given.ended_day, "No longer quiet.", given.ended_because or ""))
    steps += [StoryStep(request["day"], "Retraining requested.", request_text(request)) for request in story.requests]
    if end < date.max:
        steps.append(StoryStep(end, "Resolved.", _recovery(history, story.incident["last_day"], end)))
    return sorted((step for step in steps if step.day <= history.days[-1]), key=lambda step: step.day)


def _pages(story: Story) -> Iterator[StoryStep]:
    """The first, those that asked for something else, and the last."""
    last = story.incident | {"day": story.incident["last_day"]}
    first, *later = story.pages or [last]
    if first.get("since") and first["since"] < story.day:
        yield StoryStep(first["since"], "The change began.")
    yield StoryStep(story.day, f"Opened: {LABELS[first['action']].title.lower()}.", first["summary"])
    changes = [
        page
        for before, page in pairwise([first, *later])
        if (page["action"], page["cause"]) != (before["action"], before["cause"]) and page["day"] < last["day"]
    ]
    for page in changes[-MOST_CHANGES:]:
        yield StoryStep(page["day"], f"Changed: {LABELS[page['action']].title.lower()}.", page["summary"])
    if last["day"] > first["day"]:
        yield StoryStep(last["day"], f"Latest page: {LABELS[last['action']].title.lower()}.", last["summary"])


def told(given: Acknowledgement) -> tuple[str, str]:
    """A title, and the person's own words."""
    what = "Closed as a false alarm" if given.kind == "false_alarm" else "Acknowledged"
    until = f", quiet until {long_day(given.until)}" if given.until else ""
    when = f"{long_day(given.given_at)}, {given.given_at:%H:%M} UTC"
    return f"{what} by {given.given_by} ({when}){until}.", given.note or ""


def request_text(request: Row) -> str:
    window = f"Train on {long_day(request['window_start'])} to {long_day(request['window_end'])}."
    gain = request["retrain_gain"]
    expected = "The gain is not known." if gain is None else f"Expected to remove {percent(max(gain, 0))} of the loss."
    return " ".join(filter(None, [window, expected, OUTCOMES[request["state"]], request["note"]]))


def _recovery(history: History, paged: date, resolved: date) -> str:
    rows = [row for day in (paged, resolved) for row in headline_rows(history.on(day)) if row["segment"] == "all"]
    if len(rows) < 2 or any(row["value"] is None for row in rows):
        return ""
    worst, now = rows
    reference = "" if now["reference_value"] is None else f"; the reference has {figure(now['reference_value'])}"
    return (
        f"{metric_title(now['metric'])} is {figure(now['value'])} on this day, "
        f"and was {figure(worst['value'])} on {long_day(paged)}{reference}."
    )
