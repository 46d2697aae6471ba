"""The commands that read the warehouse."""

from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from whydrift.base.days import yesterday
from whydrift.cli.failures import Failures
from whydrift.cli.options import Json, day_option
from whydrift.cli.terminal import out, print_json, progress, save
from whydrift.errors import WhydriftError

if TYPE_CHECKING:
    from whydrift.report.status import Status
    from whydrift.report.text.days import Tables

Models = Annotated[
    list[str] | None,
    typer.Argument(metavar="[MONITOR]...", help="Monitor files, folders of them, or models' names. Default: all."),
]


def status(monitors: Models = None, json: Json = False) -> None:
    """Show each model's latest verdict, worst first, and the evidence of those that need attention."""
    from whydrift.report.status import read_statuses
    from whydrift.report.text.days import SHOWN_TABLES, day_view
    from whydrift.report.text.statuses import overview
    from whydrift.warehouse import open_warehouse
    from whydrift.warehouse.reading import read_day

    failures = Failures()
    names = _names(monitors or [], failures)
    with open_warehouse(create=False).reading() as connection:
        statuses = read_statuses(connection, names, yesterday("UTC"))
        evidence = {
            each.model: read_day(connection, each.model, each.verdict.day, SHOWN_TABLES)
            for each in statuses
            if each.verdict and (json or len(statuses) == 1 or each.verdict.action != "ok")
        }
    if json:
        print_json([_as_json(each, evidence.get(each.model, {})) for each in statuses])
    elif not statuses:
        out.print("The warehouse has no results yet. Fill it with `whydrift run` or `whydrift backfill`.")
    else:
        out.print(overview(statuses))
        for each in statuses:
            if each.verdict and each.model in evidence:
                out.print("", day_view(each.verdict, evidence[each.model]))
    failures.exit()


def report(
    file: Annotated[Path, typer.Option("--out", metavar="FILE", help="The HTML file to write.")],
    monitors: Models = None,
    day: Annotated[date | None, day_option("The day to show. Default: each model's latest.")] = None,
) -> None:
    """Write one HTML file that needs no server: a model's report, or an overview of several."""
    from whydrift.report.pages import warehouse_report
    from whydrift.report.status import read_statuses
    from whydrift.warehouse import open_warehouse

    failures = Failures()
    names = _names(monitors or [], failures)
    warehouse = open_warehouse(create=False)
    with warehouse.reading() as connection:
        statuses = read_statuses(connection, names, yesterday("UTC"))
    models = [each.model for each in statuses]
    if not any(each.verdict for each in statuses):
        raise WhydriftError(
            f"The warehouse has no results for {', '.join(models) or 'any model'}. "
            "`whydrift status` lists its models, and `whydrift run` adds one."
        )
    with progress("Drawing the report"):
        page = warehouse_report(warehouse, models, day)
    save(file, page)
    failures.exit()


def _names(given: list[str], failures: Failures) -> list[str]:
    paths = [text for text in given if _is_path(Path(text)) or "/" in text]
    names = [text for text in given if text not in paths] + failures.each_monitor(map(Path, paths), lambda m: m.name)
    if not names:
        failures.exit()  # rather than show all models in place of those that were asked for
    return names


def _is_path(path: Path) -> bool:
    """A folder that merely has the model's name, such as that of its logs, is not meant."""
    from whydrift.monitor import monitor_files

    return bool(monitor_files([path])) if path.is_dir() else path.is_file() or path.suffix.lower() in (".yaml", ".yml")


def _as_json(status: "Status", tables: "Tables") -> dict[str, Any]:
    from whydrift.report.text.days import by_impact

    verdict = asdict(status.verdict) if status.verdict else {"day": None, "action": "no_data"}
    about = {name: value for name, value in asdict(status).items() if name != "verdict"}
    overall = [row for row in tables.get("performance", ()) if row["segment"] == "all"]
    evidence = {name: tables.get(name, []) for name in ("suspects", "suspect_segments", "loss_changes")}
    drift = by_impact(tables.get("feature_drift", []))
    return {**verdict, **about, "stale": status.stale, **evidence, "performance": overall, "feature_drift": drift}
