"""Whole pages. Every one, wherever it is shown, is made here."""

import base64
import gzip
import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from whydrift.base.findings import Row
from whydrift.report import events, wording
from whydrift.report.contents import Contents
from whydrift.report.history import History
from whydrift.report.queries import read_history
from whydrift.report.scripts import charting_library, own_scripts, static
from whydrift.report.status import NO_MISTAKES, Mistakes, ModelStatus, groups_of, read_statuses
from whydrift.report.where import where_clause
from whydrift.warehouse import Warehouse

MOST_DETAILS = 5000  # histograms in one file, beside those of the suspects and of its own day
PARTS = ("heading", "steps", "verdict", "mix_and_rate", "leading", "following")  # the macros of day.html

_templates = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_templates.globals |= {name: getattr(wording, name) for name in ("LABELS", "CAUSES", "TASKS")}
_templates.filters |= {
    write.__name__: write
    for write in (wording.figure, wording.percent, wording.long_day, wording.counted, wording.metric_title)
    + (events.told, events.request_text, where_clause)
}
_templates.policies["json.dumps_kwargs"] = _JSON = dict[str, Any](separators=(",", ":"), allow_nan=False)


def warehouse_report(
    warehouse: Warehouse, models: Sequence[str], day: date | None = None, broken: Mistakes = NO_MISTAKES
) -> str:
    """A file that holds every day up to the given one, by default each model's latest. Several get an overview."""
    with warehouse.reading() as connection:
        statuses = [status.without_later_days() for status in read_statuses(connection, models, day, broken)]
        histories = [read_history(connection, status, MOST_DETAILS // len(statuses)) for status in statuses]
    reports = [
        Contents(status, history, f"{_fragment(status.model)}&day=")
        for status, history in zip(statuses, histories, strict=True)
    ]
    if len(reports) == 1:
        return _page(reports)
    return _page(reports, overview=_overview(statuses, _fragment, "&day="), overview_link="#")


def model_page(
    warehouse: Warehouse, model: str, day: date | None, broken: Mistakes, *, overview_link: str, action: str | None
) -> str:
    """One day within the model's history, for a server that takes `?day=`. Acknowledgements are posted to `action`."""
    with warehouse.reading() as connection:
        (status,) = read_statuses(connection, [model], day, broken)
        report = Contents(status, read_history(connection, status, 0), "?day=")
    return _page([report], served=True, overview_link=overview_link, action=action)


def overview_page(
    warehouse: Warehouse, models: Sequence[str], day: date | None, broken: Mistakes, link: Callable[[str], str]
) -> str:
    """The overview alone, for a server that has each model's page at its `link`."""
    with warehouse.reading() as connection:
        statuses = read_statuses(connection, models, day, broken)
    return _page([], served=True, overview=_overview(statuses, link, "?day=") | {"day": day})


def message_page(title: str, message: str, overview_link: str | None = None) -> str:
    """What a server shows in place of results."""
    return _page([], message=(title, message), overview_link=overview_link)


def comparison_report(tables: Mapping[str, list[Row]], title: str = "Comparison") -> str:
    """The report of rows that were never published, by table."""
    return _page([Contents(ModelStatus(title, None, {None: tables["verdicts"][0]}), History.of_comparison(tables))])


def notebook_frame(page: str) -> str:
    """The page in a frame of its own, so that it and the notebook cannot reach each other."""
    frame = '<iframe sandbox="allow-scripts" title="whydrift" width="100%" height="800" style="border:0" srcdoc="{}">'
    return str(Markup(frame + "</iframe>").format(page))


def _fragment(model: str) -> str:
    return f"#model={quote(model, safe='')}"


def _overview(statuses: list[ModelStatus], link: Callable[[str], str], day_key: str) -> Row:
    return {"statuses": statuses, "groups": groups_of(statuses), "link": link, "day_key": day_key, "day": None}


def _page(reports: list[Contents], *, served: bool = False, **given: Any) -> str:
    style = static("style.css")
    scripts = [charting_library()] if any(report.data["features"] for report in reports) else []
    scripts += [own_scripts()] if reports else []
    # Only this very style and these very scripts may run, and nothing may be fetched.
    policy = (
        f"default-src 'none'; base-uri 'none'; form-action {'self' if served else 'none'!r}; img-src data:; "
        f"style-src {_digest(style)}; script-src {' '.join(map(_digest, scripts)) or repr('none')}"
    )
    return _templates.get_template("page.html").render(
        dict.fromkeys(["overview", "overview_link", "message", "action"]) | given,
        reports=[(report, _packed(report, served)) for report in reports],
        served=served,
        policy=policy,
        style=Markup(style),
        scripts=map(Markup, scripts),
    )


def _packed(report: Contents, served: bool) -> str:
    """The charts' data and, in a file, the parts of every day. Days are much alike, so they compress well."""
    macros = _templates.get_template("day.html").module
    parts = {
        str(day.status.day): {name: getattr(macros, name)(day, report.link) for name in PARTS}
        for day in (() if served else report.each_day)
    }
    text = json.dumps(report.data | {"parts": parts}, **_JSON)
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
