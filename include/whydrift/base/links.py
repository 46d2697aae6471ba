"""Where a person can read about a model."""

import os
from datetime import date
from urllib.parse import quote

BASE_URL_VARIABLE = "WHYDRIFT_BASE_URL"


def report_path(model: str) -> str:
    """Within Airflow."""
    return f"/whydrift/models/{quote(model, safe='')}"


def day_link(model: str, day: date) -> str | None:
    """The base URL is that of Airflow, or of a file that `whydrift report` wrote."""
    base = os.environ.get(BASE_URL_VARIABLE, "").strip().rstrip("/")
    if base.endswith((".html", ".htm")):
        return f"{base}#model={quote(model, safe='')}&day={day}"
    return f"{base}{report_path(model)}?day={day}" if base else None
