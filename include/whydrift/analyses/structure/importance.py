"""Each week's feature importance: from a model refitted on its labels, or else from a surrogate of its scores."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import reduce
from typing import ClassVar, Self

import numpy as np
import pyarrow as pa

from whydrift.analyses.analysis import Day
from whydrift.analyses.structure.common import UNUSUAL_Z
from whydrift.analyses.structure.rank_changes import FeatureRanking, rank_changes, unranked
from whydrift.base.findings import Results
from whydrift.reference.baseline import Periods
from whydrift.reference.design import Cases, categorical_positions, days_of, design
from whydrift.reference.fitted import Reference
from whydrift.reference.surrogate import Surrogate, WhatIfScores, scored
from whydrift.reference.trees import Trees, WhatIf
from whydrift.scan.sample import Sample
from whydrift.tasks import Supervised

WEEK = 7
FEWEST_RANKED_ROWS, MOST_RANKED_ROWS, MOST_CELLS = 200, 8_000, 1_000_000
REFIT_ROUNDS, SHUFFLED_ROWS, MOST_REFITS = 30, 1_500, 4


def ends_week(reference: Reference, day: date) -> bool:
    return day.weekday() == reference.last_weekday


def days_for_importance(reference: Reference, day: date) -> int:
    return WEEK if ends_week(reference, day) and not reference.monitor.importance else 1


def _ranking(names: tuple[str, ...], effects: Iterable[np.ndarray]) -> FeatureRanking | None:
    """From each feature's effect on each row. None where no feature has more than chance would give it."""
    means, errors = np.array([(each.mean(), each.std() / np.sqrt(len(each))) for each in effects]).T
    return FeatureRanking(names, means.clip(0), errors) if (means > UNUSUAL_Z * errors).any() else None


def _held_out(cases: Cases) -> np.ndarray:
    """About a quarter. By day where there are enough, or a feature that tells the day would seem to matter."""
    days, order = np.unique(days_of(cases.table), return_inverse=True)
    by_day = order % 4 == 1
    return by_day if len(days) >= 4 and 0.1 < by_day.mean() < 0.5 else cases.folds(4) == 0


def _by_labels(reference: Reference, task: Supervised, rows: pa.Table) -> FeatureRanking | None:
    """The rise in held-out loss when a feature is dealt to the wrong rows. Split gains would flatter an id."""
    names, plan, cases = reference.monitor.feature_names, reference.plan, Cases.of(task, rows)
    held_out = _held_out(cases)
    if min(held_out.sum(), (~held_out).sum()) < FEWEST_RANKED_ROWS / 8 or np.ptp(cases.labels[~held_out]) == 0:
        return None
    matrix, rounds = design(plan, cases.table, names), max(REFIT_ROUNDS // cases.scores.shape[1], 8)
    trees = Trees.fit(
        matrix, cases.labels, categorical_positions(plan, names), rounds, held_out=held_out, learning_rate=0.2,
        lambda_l2=5, bin_construct_sample_cnt=2_000, **task.objective,
    )  # fmt: skip
    what_if, outcomes = WhatIf(trees, matrix[held_out][:SHUFFLED_ROWS]), cases.outcomes[held_out][:SHUFFLED_ROWS]

    def losses(margins: np.ndarray) -> np.ndarray:
        return task.losses(task.from_margins(margins), outcomes)

    usual = losses(what_if.margins)
    rises = (losses(what_if.shuffled(at)) - usual if gain else np.zeros(1) for at, gain in enumerate(trees.gains))
    return _ranking(names, rises)


def _by_scores(reference: Reference, task: Supervised, rows: pa.Table) -> FeatureRanking | None:
    """The squared move of the score when a feature is dealt to the wrong rows."""
    names, plan = reference.monitor.feature_names, reference.plan
    what_if = WhatIfScores(Surrogate.fit(task, plan, names, [rows], REFIT_ROUNDS), task, plan, rows[:SHUFFLED_ROWS])
    return _ranking(names, map(what_if.squared_moves, names))


@dataclass(frozen=True)
class _Basis:
    """A way to rank, and the reference's ranking in that way."""

    name: ClassVar[str]
    label: ClassVar[str]
    measure: ClassVar[Callable[[Reference, Supervised, pa.Table], FeatureRanking | None]]
    sample: ClassVar[str]  # the attribute of a `Sample` that holds its rows
    ranking: FeatureRanking | None

    @classmethod
    def rank(cls, reference: Reference, rows: pa.Table) -> tuple[FeatureRanking | None, int]:
        """With the number of rows behind it."""
        task = reference.task_as(Supervised)
        most = int(
            np.clip(MOST_CELLS // len(reference.monitor.feature_names), 10 * FEWEST_RANKED_ROWS, MOST_RANKED_ROWS)
        )
        rows = scored(task, rows)[:most]
        return cls.measure(reference, task, rows) if len(rows) >= FEWEST_RANKED_ROWS else None, len(rows)

    @classmethod
    def fit(cls, reference: Reference) -> Self:
        """Its errors include how far a refit on one of the reference's weeks strays: near-ties swap freely."""
        rows = getattr(reference.scan.sample, cls.sample)
        if (whole := cls.rank(reference, rows)[0]) is None:
            return cls(None)
        weeks = list(Periods.of(days_of(rows), WEEK))[-MOST_REFITS:]
        parts = weeks if len(weeks) > 1 else np.array_split(np.arange(len(rows)), 2)
        refits = [ranking for part in parts if (ranking := cls.rank(reference, rows.take(part))[0])]
        strays = [(refit.shares - whole.shares) * whole.values.sum() for refit in refits]
        scatter = np.sum(np.square(strays), axis=0) / max(len(refits) - 1, 1)
        return cls(replace(whole, errors=np.sqrt(np.maximum(whole.errors**2, scatter))))


class ByLabels(_Basis):
    name, label, measure, sample = "importance_by_labels/1", "labels", _by_labels, "labelled_rows"


class ByScores(_Basis):
    name, label, measure, sample = "importance_by_scores/1", "score", _by_scores, "rows"


def rankings_needed(reference: Reference, day: Day) -> Iterator[type[_Basis]]:
    """The scores stand in for a week, or a reference, whose labels rank nothing."""
    if ends_week(reference, day.date) and not reference.monitor.importance:
        if labelled := sum(scan.labelled_count for scan in day.last(WEEK)) >= FEWEST_RANKED_ROWS:
            yield ByLabels
        if not (labelled and reference[ByLabels].ranking):
            yield ByScores


def examine_importance(reference: Reference, day: Day) -> Results:
    if reference.monitor.importance or not ends_week(reference, day.date):
        return Results()
    sample = reduce(Sample.merge, (scan.sample.at_most(MOST_RANKED_ROWS) for scan in day.last(WEEK)))
    needed = list(rankings_needed(reference, day))
    for basis in (ByLabels, ByScores):
        ranking, count = basis.rank(reference, getattr(sample, basis.sample))
        if ranking:
            before = reference[basis].ranking if basis in needed else None
            return rank_changes(ranking, before, {"basis": basis.label, "row_count": count})
    thin = f"the week has fewer than {FEWEST_RANKED_ROWS} scored rows"
    return unranked(
        reference.monitor.feature_names, thin if count < FEWEST_RANKED_ROWS else "no feature moves the score"
    )
