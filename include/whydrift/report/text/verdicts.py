"""Verdicts, one by one and over a range of days."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from rich.table import Table
from rich.text import Text

from whydrift.base.days import DayRange
from whydrift.report.text.cells import coloured, plain, table

if TYPE_CHECKING:
    from whydrift.verdict import Verdict


def action_and_cause(action: str, cause: str) -> Text:
    return Text.assemble(coloured(action), "" if cause == "none" else f" ({plain(cause)})")


def headline(verdict: "Verdict") -> Text:
    return Text.assemble(
        (plain(verdict.model), "bold"),
        f"  {verdict.day}  ",
        action_and_cause(verdict.action, verdict.cause),
        f"\n{plain(verdict.summary)}",
    )


def timeline(verdicts: Sequence["Verdict"]) -> Table:
    """One line for each run of days that have the same verdict."""
    runs = [list(run) for _, run in groupby(verdicts, lambda each: (each.action, each.cause, each.incident_day))]
    rows = [
        (
            DayRange(run[0].day, run[-1].day),
            action_and_cause(run[0].action, run[0].cause),
            "" if run[0].action == "ok" else run[0].summary,
        )
        for run in runs
    ]
    counts = ", ".join(f"{count} {action}" for action, count in Counter(each.action for each in verdicts).most_common())
    return table(f"{verdicts[0].model}: {counts}", ["Days", "Verdict", "On the first of them"], rows, unbroken=(0, 1))
