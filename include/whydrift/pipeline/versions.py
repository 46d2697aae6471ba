"""Which settings make a reference, and which say where a day's rows and labels come from."""

import hashlib
import json
from typing import Any

from whydrift.errors import redact
from whydrift.monitor import Monitor
from whydrift.monitor.operations import OperationSettings
from whydrift.monitor.schema import ReferenceSettings
from whydrift.monitor.source import expand
from whydrift.tasks import task_of

Settings = dict[str, Any]

OF_ROWS = ("source", "timestamp", "timezone")
OF_LABELS = ("task", "target", "positive", "id", "labels")
_SHAPES_NO_REFERENCE: dict[str, Any] = dict.fromkeys(
    [*OperationSettings.model_fields, "bands", "mute", "engine", "importance", "metric", "metrics", "alerts"], True
) | {
    "labels": {"wait_days"},
    "columns": {"__all__": {"bands"}},
}


def shaping_settings(monitor: Monitor, reference: ReferenceSettings) -> Settings:
    """Defaults are left out, so that a release with a new setting still finds the stored reference."""
    settings = monitor.model_copy(update={"reference": reference}).model_dump(
        mode="json", exclude=_SHAPES_NO_REFERENCE, exclude_defaults=True
    )
    settings["columns"] = {column: given for column, given in settings.get("columns", {}).items() if given}
    # Naming a metric matters only where the reference would not have measured it anyway.
    if more := set(monitor.named_metrics) - {metric.name for metric in task_of(monitor).own_metrics}:
        settings["metrics"] = sorted(more)
    return {key: _without_credentials(value) for key, value in settings.items() if value != {}}


def _without_credentials(value: Any) -> Any:
    """A new password is no new source. Only a URL's password and options can hold one: a path or a query counts."""
    if isinstance(value, dict):
        return {key: _without_credentials(each) for key, each in value.items()}
    if not (isinstance(value, str) and "://" in value):
        return value
    address, mark, options = value.partition("?")
    if "@" in options:  # the password holds a question mark, or an option holds an at sign
        return redact(value)
    login, at, place = address.rpartition("@")
    return redact(login + at) + place + mark + redact(options)


def settings_text(settings: Any) -> str:
    return json.dumps(settings, sort_keys=True, indent=1)


def digest(settings: Any) -> str:
    return hashlib.sha256(settings_text(settings).encode()).hexdigest()[:12]


def origin_of(settings: Settings) -> str:
    """Two days have the same origin if their rows, scores and labels were read from the same places."""
    return digest([settings.get(key) for key in (*OF_ROWS, *OF_LABELS, "prediction")])


def variables_of(monitor: Monitor) -> str | None:
    """A digest of where the variables in its sources lead, if they have any."""
    written = [source.path or source.url or "" for source in (monitor.source, monitor.labels.source) if source]
    return digest([_without_credentials(expand(each)) for each in written]) if "${" in "".join(written) else None
