"""Each week's feature importance: from a model refitted on its labels, or else from a surrogate of its scores."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import date
from functools import reduce
from typing import ClassVar, Self

import numpy as np
import pyarrow as pa

from whydrift.analyses.learning.design import Cases, categorical_positions, days_of, design
from whydrift.analyses.learning.surrogate import Probe, Surrogate, scored
from whydrift.analyses.learning.trees import Trees, WhatIf
from whydrift.analyses.structure.common import SURPRISE
from whydrift.analyses.structure.standings import Ranking, standings, unranked
from whydrift.analyses.study import Day, Study
from whydrift.analyses.usual import Periods
from whydrift.findings import Results
from whydrift.scan.sample import Sample
from whydrift.tasks import Supervised

WEEK, SUNDAY = 7, 6
FEWEST_ROWS, MOST_ROWS, MOST_CELLS = 200, 8_000, 1_000_000
ROUNDS, PROBE_ROWS, MOST_REFITS = 30, 1_500, 4


@dataclass(frozen=True)
class WeekEnd:
    """Sunday, or for a log that rests at the weekend, its last working day."""

    name: ClassVar[str] = "week_end/1"
    weekday: int

    @classmethod
    def learn(cls, study: Study) -> Self:
        days = days_of(study.reference.scan.sample.rows)
        days = days[days >= 0]
        return cls(int((days % WEEK).max()) if len(days) and np.ptp(days) >= WEEK else SUNDAY)


def ends_week(study: Study, day: date) -> bool:
    return day.weekday() == study.lesson(WeekEnd).weekday


def days_for_importance(study: Study, day: date) -> int:
    return WEEK if ends_week(study, day) and not study.monitor.importance else 1


def _ranking(names: tuple[str, ...], effects: Iterable[np.ndarray]) -> Ranking | None:
    """From each feature's effect on each row. None where no feature has more than chance would give it."""
    means, errors = np.array([(each.mean(), each.std() / np.sqrt(len(each))) for each in effects]).T
    return Ranking(names, means.clip(0), errors) if (means > SURPRISE * errors).any() else None


def _held_out(cases: Cases) -> np.ndarray:
    """About a quarter. By day where there are enough, or a feature that tells the day would seem to matter."""
    days, order = np.unique(days_of(cases.table), return_inverse=True)
    by_day = order % 4 == 1
    return by_day if len(days) >= 4 and 0.1 < by_day.mean() < 0.5 else cases.folds(4) == 0


def _by_labels(study: Study, task: Supervised, rows: pa.Table) -> Ranking | None:
    """The rise in held-out loss when a feature is dealt to the wrong rows. Split gains would flatter an id."""
    names, plan, cases = study.monitor.feature_names, study.reference.plan, Cases.of(task, rows)
    held_out = _held_out(cases)
    if min(held_out.sum(), (~held_out).sum()) < FEWEST_ROWS / 8 or np.ptp(cases.labels[~held_out]) == 0:
        return None
    matrix, rounds = design(plan, cases.table, names), max(ROUNDS // cases.scores.shape[1], 8)
    trees = Trees.fit(
        matrix, cases.labels, categorical_positions(plan, names), rounds, held_out=held_out, learning_rate=0.2,
        lambda_l2=5, bin_construct_sample_cnt=2_000, **task.objective,
    )  # fmt: skip
    what_if, outcomes = WhatIf(trees, matrix[held_out][:PROBE_ROWS]), cases.outcomes[held_out][:PROBE_ROWS]

    def losses(margins: np.ndarray) -> np.ndarray:
        return task.losses(task.from_margins(margins), outcomes)

    usual = losses(what_if.margins)
    rises = (losses(what_if.shuffled(at)) - usual if gain else np.zeros(1) for at, gain in enumerate(trees.gains))
    return _ranking(names, rises)


def _by_scores(study: Study, task: Supervised, rows: pa.Table) -> Ranking | None:
    """The squared move of the score when a feature is dealt to the wrong rows."""
    names, plan = study.monitor.feature_names, study.reference.plan
    probe = Probe(Surrogate.fit(task, plan, names, [rows], ROUNDS), task, plan, rows[:PROBE_ROWS])
    return _ranking(names, map(probe.squared_moves, names))


@dataclass(frozen=True)
class _Basis:
    """A way to rank, and the reference's ranking in that way."""

    name: ClassVar[str]
    label: ClassVar[str]
    measure: ClassVar[Callable[[Study, Supervised, pa.Table], Ranking | None]]
    sample: ClassVar[str]  # the attribute of a `Sample` that holds its rows
    ranking: Ranking | None

    @classmethod
    def rank(cls, study: Study, rows: pa.Table) -> tuple[Ranking | None, int]:
        """With the number of rows behind it."""
        assert isinstance(study.task, Supervised)
        most = int(np.clip(MOST_CELLS // len(study.monitor.feature_names), 10 * FEWEST_ROWS, MOST_ROWS))
        rows = scored(study.task, rows)[:most]
        return cls.measure(study, study.task, rows) if len(rows) >= FEWEST_ROWS else None, len(rows)

    @classmethod
    def learn(cls, study: Study) -> Self:
        """Its errors include how far a refit on one of the reference's weeks strays: near-ties swap freely."""
        rows = getattr(study.reference.scan.sample, cls.sample)
        if (whole := cls.rank(study, rows)[0]) is None:
            return cls(None)
        weeks = list(Periods.of(days_of(rows), WEEK))[-MOST_REFITS:]
        parts = weeks if len(weeks) > 1 else np.array_split(np.arange(len(rows)), 2)
        refits = [ranking for part in parts if (ranking := cls.rank(study, rows.take(part))[0])]
        strays = [(refit.shares - whole.shares) * whole.values.sum() for refit in refits]
        scatter = np.sum(np.square(strays), axis=0) / max(len(refits) - 1, 1)
        return cls(replace(whole, errors=np.sqrt(np.maximum(whole.errors**2, scatter))))


class ByLabels(_Basis):
    name, label, measure, sample = "importance_by_labels/1", "labels", _by_labels, "labelled_rows"


class ByScores(_Basis):
    name, label, measure, sample = "importance_by_scores/1", "score", _by_scores, "rows"


def examine_importance(study: Study, day: Day) -> Results:
    if study.monitor.importance or not ends_week(study, day.date):
        return Results()
    sample = reduce(Sample.merge, (scan.sample.at_most(MOST_ROWS) for scan in day.last(WEEK)))
    for basis in (ByLabels, ByScores):
        ranking, count = basis.rank(study, getattr(sample, basis.sample))
        if ranking:
            return standings(ranking, study.lesson(basis).ranking, {"basis": basis.label, "row_count": count})
    thin = f"the week has fewer than {FEWEST_ROWS} scored rows"
    return unranked(study.monitor.feature_names, thin if count < FEWEST_ROWS else "no feature moves the score")
