"""The commands that read the warehouse."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from whydrift.cli.failures import Failures
from whydrift.cli.options import Json, day_option
from whydrift.cli.terminal import out, print_json, progress, save
from whydrift.errors import WhydriftError

if TYPE_CHECKING:
    from whydrift.report.status import Group, ModelStatus
    from whydrift.report.text.days import Tables

Models = Annotated[
    list[str] | None,
    typer.Argument(metavar="[MONITOR]...", help="Monitor files, folders of them, or models' names. Default: all."),
]
DayOption = Annotated[date | None, day_option("The day to show. Default: each model's latest.")]


def status(monitors: Models = None, day: DayOption = None, json: Json = False) -> None:
    """Show where each model stands, the most urgent first, and the evidence of those that need attention."""
    from whydrift.report.status import groups_of, read_statuses
    from whydrift.report.text.days import SHOWN_TABLES, day_view
    from whydrift.report.text.statuses import overview, problems
    from whydrift.verdict import Verdict
    from whydrift.warehouse import open_warehouse
    from whydrift.warehouse.reading import read_day

    failures = Failures()
    names, broken = _names(monitors or [], failures)
    with open_warehouse(create=False).reading() as connection:
        groups = groups_of(read_statuses(connection, names or None, day, broken))
        statuses = [each for group in groups for each in group.statuses]
        # JSON has the rows of the verdict that it quotes.
        shown = {each.model: each.day if json else each.evidence_day for each in statuses}
        evidence = {
            each.model: read_day(connection, each.model, of, SHOWN_TABLES)
            for each in statuses
            if (of := shown[each.model]) in each.verdicts and of and (json or len(statuses) == 1 or each.kind != "ok")
        }
    if json:
        print_json([_as_json(each, group, evidence.get(each.model, {})) for group in groups for each in group.statuses])
    elif not statuses:
        out.print("The warehouse has no results yet. Fill it with `whydrift run` or `whydrift backfill`.")
    else:
        out.print(overview(groups))
        for each in statuses:
            for problem in problems(each):
                out.print("", problem, sep="\n")
            if each.model in evidence:
                out.print("", day_view(Verdict(**each.verdicts[each.evidence_day]), evidence[each.model]))
    failures.exit()


def report(
    file: Annotated[Path, typer.Option("--out", metavar="FILE", help="The HTML file to write.")],
    monitors: Models = None,
    day: DayOption = None,
    period: Annotated[
        str | None, typer.Option(metavar="MONTH", help="Measure a month, a quarter or a year as one: 2024-03, 2024-Q1.")
    ] = None,
) -> None:
    """Write one HTML file that needs no server: a model's report, or an overview of several."""
    from whydrift.report.pages import warehouse_report
    from whydrift.report.status import read_statuses
    from whydrift.warehouse import open_warehouse

    if period:
        save(file, _period_report(monitors or [], period, day))
        return
    failures = Failures()
    names, broken = _names(monitors or [], failures)
    warehouse = open_warehouse(create=False)
    with warehouse.reading() as connection:
        statuses = read_statuses(connection, names or None, broken=broken)
    models = [each.model for each in statuses]
    if not any(each.verdict or each.failure for each in statuses):
        raise WhydriftError(
            f"The warehouse has no results for {', '.join(models) or 'any model'}. "
            "`whydrift status` lists its models, and `whydrift run` adds one."
        )
    with progress("Drawing the report"):
        page = warehouse_report(warehouse, models, day, broken)
    save(file, page)
    failures.exit()


def _period_report(monitors: list[str], period: str, day: date | None) -> str:
    from whydrift.monitor import load_monitor
    from whydrift.pipeline.periods import days_of_period, period_tables
    from whydrift.report.pages import comparison_report
    from whydrift.warehouse import open_warehouse

    if day or len(monitors) != 1 or not Path(monitors[0]).is_file():
        raise WhydriftError("--period reads a model's log. Give it one monitor file, and no --day.")
    monitor = load_monitor(Path(monitors[0]))
    days = days_of_period(period, monitor.timezone)
    with progress("Reading the log"):
        return comparison_report(period_tables(monitor, open_warehouse(), days), f"{monitor.name}, {days}")


def _names(given: list[str], failures: Failures) -> tuple[list[str], dict[str, str]]:
    """The models, and the mistake in each monitor file that has one."""
    paths = [text for text in given if _is_path(Path(text)) or "/" in text]
    sound, unusable = failures.load(map(Path, paths))
    broken = {each.model: each.problem for each in unusable if each.file.exists()}
    names = [*(text for text in given if text not in paths), *(each.name for each in sound.values()), *broken]
    if not names:
        failures.exit()  # rather than show all models in place of those that were asked for
    return names, broken


def _is_path(path: Path) -> bool:
    """A folder that merely has the model's name, such as that of its logs, is not meant."""
    from whydrift.monitor import monitor_files

    return bool(monitor_files([path])) if path.is_dir() else path.is_file() or path.suffix.lower() in (".yaml", ".yml")


def _as_json(status: "ModelStatus", group: "Group", tables: "Tables") -> dict[str, Any]:
    from whydrift.report.text.days import by_impact

    open_incidents = sorted((each for each in status.problems if each.story), key=lambda each: each.day)
    return {
        **(status.verdict or {"model": status.model, "day": None, "action": "no_data"}),
        "status": status.kind,
        "needs_person": status.needs_person,
        "failure": status.failure if any(not each.story for each in status.problems) else None,
        "shared_fault": None if group.column is None else {"column": group.column, "day": group.day},
        "days_behind": status.days_behind if status.verdict else None,
        "stale": status.is_stale or not status.verdict,
        "gaps": status.gaps,
        "open_incidents": [
            each.story.incident | {"acknowledgement": each.acknowledgement} for each in open_incidents if each.story
        ],
        "open_requests": status.open_requests,
        **{name: tables.get(name, []) for name in ("suspects", "suspect_segments", "loss_changes")},
        "performance": [row for row in tables.get("performance", ()) if row["segment"] == "all"],
        "feature_drift": by_impact(tables.get("feature_drift", [])),
    }
