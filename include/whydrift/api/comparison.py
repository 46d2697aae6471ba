"""All that a night would find, for two frames."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from rich.console import Group
from rich.text import Text
from sqlalchemy import Double

from whydrift.api.frames import as_frame
from whydrift.api.roles import monitor_of
from whydrift.base.findings import Action, Cause, Row
from whydrift.pipeline.comparison import compare_frames
from whydrift.report.text.cells import as_text, plain
from whydrift.report.text.days import by_impact, evidence
from whydrift.report.text.verdicts import action_and_cause
from whydrift.warehouse.tables import metadata

_FEATURES_SHOWN = 20


@dataclass(frozen=True)
class Conclusion:
    action: Action
    cause: Cause
    summary: str


@dataclass(frozen=True, repr=False)
class Comparison:
    """The warehouse's tables for one comparison, without `model` and `day`. Print it, or show it in a notebook."""

    tables: Mapping[str, list[Row]]
    guesses: tuple[str, ...] = ()  # the columns that were left out, and what was in doubt

    @property
    def verdict(self) -> Conclusion:
        row = self.tables["verdicts"][0]
        return Conclusion(row["action"], row["cause"], row["summary"])

    @property
    def drift(self) -> pd.DataFrame:
        """By feature: the prediction first, then by impact."""
        return _frame("feature_drift", by_impact(self.tables["feature_drift"])).set_index("feature")

    @property
    def statistics(self) -> pd.DataFrame:
        """By feature, beside the reference's."""
        return self.table("feature_stats").set_index("feature")

    @property
    def performance(self) -> pd.DataFrame:
        """By segment and metric. Segment `all` is every row."""
        return self.table("performance").set_index(["segment", "metric"])

    @property
    def suspects(self) -> pd.DataFrame:
        return self.table("suspects").set_index("rank")

    @property
    def segments(self) -> pd.DataFrame:
        """Where the model got worse, by rank."""
        return self.table("suspect_segments").set_index("rank")

    def table(self, name: str) -> pd.DataFrame:
        """Any of the daily tables, such as `feature_bins` or `loss_changes`."""
        return _frame(name, self.tables.get(name, []))

    def to_html(self, title: str = "Comparison") -> str:
        """A whole page that needs no server."""
        from whydrift.report.pages import comparison_report

        return comparison_report(self.tables, title)

    def __rich__(self) -> Group:
        verdict = self.verdict
        headline = Text.assemble(action_and_cause(verdict.action, verdict.cause), f"\n{plain(verdict.summary)}")
        guesses = (Text(plain(guess), "dim") for guess in self.guesses[:_FEATURES_SHOWN])
        return Group(headline, *guesses, evidence(self.tables, _FEATURES_SHOWN))

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        from whydrift.report.pages import notebook_frame

        return notebook_frame(self.to_html())


def compare(
    reference: Any,
    current: Any,
    *,
    features: Sequence[str] | Mapping[str, Sequence[str]] | None = None,
    prediction: str | Mapping[str, str] | None = None,
    target: str | None = None,
    task: str | None = None,
    segments: Sequence[str | Sequence[str]] | None = None,
    context: Sequence[str] | None = None,
    **settings: Any,
) -> Comparison:
    """Drift, statistics, performance, suspects and a verdict for `current`, against `reference`.

    The keywords are the keys of a monitor file, and so are `settings`: `bins`, `columns`, `id`, `timestamp` and the
    rest. Without `features`, they are all the columns that have no other role. `task` is inferred where the
    prediction and the target leave no doubt.
    """
    before, after = as_frame(reference, "reference"), as_frame(current, "current")
    keys = {"features": features, "prediction": prediction, "target": target, "task": task}
    monitor, guesses = monitor_of(before, keys | {"segments": segments, "context": context} | settings)
    return Comparison(compare_frames(monitor, before, after), guesses)


def _frame(name: str, rows: Sequence[Row]) -> pd.DataFrame:
    columns = [column for column in metadata.tables[name].columns if column.name not in ("model", "day")]
    figures = {column.name: float for column in columns if isinstance(column.type, Double)}
    return pd.DataFrame(rows, columns=[column.name for column in columns]).astype(figures)
