"""What the analyses hand to the verdict and the warehouse."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

Cause = Literal["none", "data", "model", "population", "concept", "unexplained"]
Action = Literal["ok", "watch", "fix_data", "fix_model", "investigate", "retrain", "no_data"]
Urgency = Literal["now", "lasting", "never"]
Row = dict[str, Any]

PAGES = frozenset({"fix_data", "fix_model", "investigate", "retrain"})


@dataclass(frozen=True)
class Suspect:
    feature: str
    evidence: str  # a clause that a person can check: "income is null in 41% of rows, usually 0.2%"
    share: float | None = None  # its part in the change


@dataclass(frozen=True)
class Finding:
    """One thing that is seen on a day, or on a few. The verdict weighs it over time.

    `urgency` is `now` to act on its first day, `lasting` to act once it has lasted, and `never` only to watch.
    The cause decides what acting means.
    """

    kind: str
    cause: Cause
    urgency: Urgency
    summary: str  # whole sentences, with the figures
    suspects: tuple[Suspect, ...] = ()
    from_labels: bool = False  # so that a day without labels says nothing of whether it has gone
    days: int | None = None  # for which a `lasting` finding must last, where that is not the usual number
    rule: str = ""  # the user's own, that it breaks

    @property
    def subject(self) -> str | None:
        return self.suspects[0].feature if self.suspects else None


@dataclass(frozen=True)
class Movement:
    """How far one feature is from its usual level. The verdict follows these for trends."""

    feature: str
    shift: float  # signed, in standard deviations of the reference
    spread: float  # of that shift, over ordinary days
    matters: bool


@dataclass
class Results:
    """Rows by table name, without `model` and `day`. Rows that have the same key are joined into one."""

    tables: dict[str, list[Row]] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    movements: list[Movement] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # sentences for any verdict of the day: what was and was not judged
    judged: bool = True  # False when there were too few rows
    labelled: bool = False  # whether the loss was judged
    headline: str = ""  # a clause on the metric that the team cares about, with which the verdict begins
    scores_in_doubt: bool = False  # so that no estimate rests on them
    kept: dict[str, bytes] = field(default_factory=dict)  # by part: what the verdicts of later days need of this one

    @classmethod
    def join(cls, parts: Iterable["Results"]) -> "Results":
        whole = cls()
        for part in parts:
            for name, rows in part.tables.items():
                whole.tables.setdefault(name, []).extend(rows)
            whole.findings += part.findings
            whole.movements += part.movements
            whole.notes += part.notes
            whole.judged &= part.judged
            whole.labelled |= part.labelled
            whole.scores_in_doubt |= part.scores_in_doubt
            whole.headline = whole.headline or part.headline
            whole.kept |= part.kept
        return whole
