"""Labelled rows that can be compared with other days', while some labels are still on their way."""

from dataclasses import dataclass

import numpy as np

from whydrift.reference.design import Cases
from whydrift.reference.fitted import Reference
from whydrift.reference.surrogate import scored
from whydrift.scan import Scan
from whydrift.tasks import Supervised
from whydrift.tasks.classification import Classifier

COMPLETE = 0.99  # of the reference's labelled share
SELECTIVE = 2.5  # the z-score from which the rows that have labels differ from those that have none


@dataclass(frozen=True)
class Labelled:
    cases: Cases
    arrived: float  # the labelled share, over the reference's
    fair: bool = True  # whether the labels that are missing are missing at random


def comparable_cases(reference: Reference, task: Supervised, scan: Scan) -> Labelled:
    """The first labels are often of one kind. Their level is then put back to that which the scores expect."""
    cases, usual = Cases.of(task, scan.sample.labelled_rows), reference.scan
    arrived = min(scan.labelled_count / scan.row_count * usual.row_count / max(usual.labelled_count, 1), 1.0)
    if arrived >= COMPLETE or not len(cases):
        return Labelled(cases, arrived)
    everyone = scored(task, scan.sample.rows)
    scores = task.scores(everyone)
    if not _is_selective(scores, np.isfinite(task.labels(everyone)), cases.scores):
        return Labelled(cases, arrived)
    if "classes" not in task.abilities:
        labels = cases.labels - (cases.outcomes - cases.scores).mean()
        outcomes = task.outcomes(labels)
        return Labelled(
            Cases(cases.table, cases.scores, labels, outcomes, task.losses(cases.scores, outcomes)), arrived, False
        )
    task = reference.task_as(Classifier)
    before = Cases.of(task, usual.sample.labelled_rows)
    bias = (before.outcomes - before.scores).mean(axis=0) if len(before) else 0
    expected = task.by_class((scores.mean(axis=0) + bias)[None].clip(0, 1))[0]
    seen = task.by_class(cases.outcomes).mean(axis=0) * arrived
    # The missing labels go to the classes that fall short of expectation; rows are then thinned to that mix.
    shortfall = np.maximum(expected - seen, 0)
    whole = seen + shortfall / shortfall.sum() * (1 - arrived)
    present = whole > 0.01
    chances = np.minimum((seen[present] / whole[present]).min() * whole / np.maximum(seen, 1e-12), 1)
    kept = np.random.default_rng(0).random(len(cases)) < chances[cases.labels.astype(np.intp)]
    return Labelled(cases.where(kept), arrived, False)


def _is_selective(scores: np.ndarray, labelled: np.ndarray, theirs: np.ndarray) -> bool:
    """Scores go with outcomes, so labels that come by their outcome come to rows of other scores."""
    if not len(others := scores[~labelled]):
        return False
    errors = np.sqrt(scores.var(axis=0) * (1 / len(others) + 1 / len(theirs)))
    return bool((np.abs(theirs.mean(axis=0) - others.mean(axis=0)) >= SELECTIVE * errors).any())
