"""The state of many models, one line each."""

from collections.abc import Iterator, Sequence

from rich.console import Group
from rich.text import Text

from whydrift.report.events import told
from whydrift.report.incidents import Concern
from whydrift.report.status import Group as ModelGroup
from whydrift.report.status import ModelStatus
from whydrift.report.text.cells import plain, table
from whydrift.report.text.verdicts import action_and_cause
from whydrift.report.wording import LABELS

_GAPS_SHOWN = 3


def overview(groups: Sequence[ModelGroup]) -> Group:
    shared = (
        f"{group.column} broke in {len(group.statuses)} models on {group.day}: "
        f"{', '.join(each.model for each in group.statuses)}. Look upstream of them all."
        for group in groups
        if group.column is not None
    )
    rows = [
        (each.model, each.day, _state(each), Text("\n".join(map(plain, _notes(each))), "yellow"))
        for group in groups
        for each in group.statuses
    ]
    grid = table("", ["Model", "Day", "Status", "Notes"], rows, unbroken=(1, 2))
    return Group(*(Text(plain(line) + "\n", "bold red") for line in shared), grid)


def problems(status: ModelStatus) -> Iterator[Text]:
    """Those that the verdict above the evidence does not tell."""
    shown = status.verdicts.get(status.evidence_day, {})
    for problem in status.problems:
        if problem.promotion or not problem.story or problem.summary != shown.get("summary"):
            sentence = (problem.promotion["note"] or "") if problem.promotion else problem.summary
            model = plain(status.model), "bold"
            yield Text.assemble(model, f"  {problem.summary_day}  ", _named(problem), f"\n{plain(sentence)}")


def _state(status: ModelStatus) -> Text | None:
    if status.problems:
        return _named(status.problems[0])
    return action_and_cause(status.kind, status.verdict["cause"]) if status.verdict else None


def _named(problem: Concern) -> Text:
    name = Text(problem.label.title.lower())
    if problem.story and not problem.promotion:
        name = action_and_cause(problem.kind, problem.cause)
    return Text(name.plain, "yellow" if problem.is_in_hand else "bold red")


def _notes(status: ModelStatus) -> Iterator[str]:
    if not status.verdict:
        yield f"not run; the latest day is {status.latest}" if status.latest else "no results yet"
    elif status.is_stale:
        yield f"stale: {status.days_behind:,} days behind"
    if status.verdict and status.verdict["action"] != status.kind:
        yield f"this day's verdict: {status.verdict['action']}"
    for problem in status.problems:
        if not problem.story:
            yield f"{LABELS[problem.kind].title.lower()}, for {problem.day}"
            continue
        yield f"incident open since {problem.day}" + f" ({problem.kind})" * (len(status.problems) > 1)
        if problem.acknowledgement:
            yield " ".join(told(problem.acknowledgement)).strip()
    for request in status.open_requests:
        yield f"retraining {request.state}, for {request.day}"
    for gap in status.gaps[-_GAPS_SHOWN:]:
        yield f"not run: {gap}"
    if earlier := status.gaps[:-_GAPS_SHOWN]:
        yield f"not run: {sum(map(len, earlier)):,} earlier days"
