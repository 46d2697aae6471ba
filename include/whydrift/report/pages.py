"""Whole pages. Every one, wherever it is shown, is made here."""

import base64
import hashlib
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from functools import cache
from importlib.resources import files

import vl_convert
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from whydrift.base.findings import Row
from whydrift.report import wording
from whydrift.report.contents import Contents
from whydrift.report.history import History
from whydrift.report.model_status import Standing
from whydrift.report.queries import read_history, read_standing
from whydrift.warehouse import Warehouse

VEGA_LITE = "6.4"
SCRIPTS = ("elements", "drawing", "timelines", "charts", "features", "performance", "page")

_templates = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_templates.globals |= {name: getattr(wording, name) for name in ("STATUSES", "CAUSES", "TASKS")}
_templates.filters |= {
    write.__name__: write
    for write in (wording.figure, wording.percent, wording.long_day, wording.counted, wording.metric_title)
}
_templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


def warehouse_report(
    warehouse: Warehouse, models: Sequence[str], day: date | None = None, *, overview_link: str | None = None
) -> str:
    """One model's report, or the overview of several with all their reports. The default day is each one's latest."""
    with warehouse.reading() as connection:
        histories = [read_history(connection, model, day) for model in models]
    histories.sort(key=lambda history: history.standing.precedence)
    reports = [Contents.of(history) for history in histories]
    if len(reports) == 1:
        return _page(reports, overview_link=overview_link)
    overview = [(history.standing, f"#model-{number}") for number, history in enumerate(histories, 1)]
    return _page(reports, overview, overview_link="#")


def overview_page(
    warehouse: Warehouse, models: Sequence[str], link: Callable[[str], str], day: date | None = None
) -> str:
    """The overview alone, for a server that has each model's report at its `link`."""
    with warehouse.reading() as connection:
        rank_changes = [read_standing(connection, model, day) for model in models]
    rank_changes.sort(key=lambda standing: standing.precedence)
    return _page([], [(standing, link(standing.model)) for standing in rank_changes])


def problem_page(problem: str) -> str:
    """What a server shows when it cannot read the warehouse."""
    return _page([], [], problem=problem)


def comparison_report(tables: Mapping[str, list[Row]], title: str = "Comparison") -> str:
    """The report of rows that were never published, by table."""
    return _page([Contents.of(History(Standing(title, None, tables["verdicts"][0], tables["suspects"]), tables))])


def notebook_frame(page: str) -> str:
    """The page in a frame of its own, so that it and the notebook cannot reach each other."""
    frame = '<iframe sandbox="allow-scripts" title="whydrift" width="100%" height="800" style="border:0" srcdoc="{}">'
    return str(Markup(frame + "</iframe>").format(page))


def _page(
    reports: list[Contents],
    overview: list[tuple[Standing, str]] | None = None,
    *,
    overview_link: str | None = None,
    problem: str | None = None,
) -> str:
    style = _static("style.css")
    scripts = _scripts() if any(report.data["features"] for report in reports) else ()
    # Only this very style and these very scripts may run, and nothing may be fetched.
    policy = (
        f"default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src {_digest(style)}; "
        f"script-src {' '.join(map(_digest, scripts)) or repr('none')}"
    )
    return _templates.get_template("page.html").render(
        reports=reports,
        overview=overview,
        problem=problem,
        overview_link=overview_link,
        policy=policy,
        style=Markup(style),
        scripts=map(Markup, scripts),
    )


def _static(name: str) -> str:
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")


@cache
def _scripts() -> tuple[str, str]:
    """The charting library and the page's own code. Bundling the library takes seconds, so it is done once."""
    library = vl_convert.javascript_bundle(vl_version=VEGA_LITE)  # type: ignore[call-arg]
    return library, "\n".join(_static(f"{name}.js") for name in SCRIPTS)


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
