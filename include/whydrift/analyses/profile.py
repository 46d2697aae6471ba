"""A day as a row of statistics, so that it can be set beside other days without their rows.

Each statistic is a mean over some rows. Its figures are that mean, the variance from row to row, and the effective
number of rows, in which copies of one row count once.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

import numpy as np
import pyarrow as pa

from whydrift.analyses.errors.labels import comparable_cases
from whydrift.analyses.errors.loss import loss_cap
from whydrift.analyses.groups import MEAN, ROWS, VARIANCE, Groups
from whydrift.base.caching import cached_property
from whydrift.base.rows import is_categorical, numbers
from whydrift.base.stored import Array
from whydrift.reference.dependence import Dependence
from whydrift.reference.design import Cases, days_of, design
from whydrift.reference.estimator import declared_segments
from whydrift.reference.fitted import FEWEST_ROWS, Reference
from whydrift.reference.recent import MOST_KEPT
from whydrift.reference.surrogate import PermutationImportance, Surrogate, scored
from whydrift.scan import KEY, Scan
from whydrift.scan.bins import NumericBins
from whydrift.scan.segments import groups
from whydrift.tasks import Supervised

Kind = Literal[
    "share", "novelty", "location", "dispersion", "dependence",  # of a feature
    "score_dispersion", "fidelity", "score_offset",  # of the scores
    "regret",  # the loss of the scores, less that of the surrogate's
    "loss", "excess", "sharpness", "level",  # of the outcomes
    "bin_excess", "bin_level", "segment_excess",  # of the outcomes in one place
]  # fmt: skip
INPUT_KINDS: tuple[Kind, ...] = ("share", "novelty", "location", "dispersion", "dependence")
SCORE_KINDS: tuple[Kind, ...] = ("score_dispersion", "fidelity", "score_offset")
WHOLE_KINDS: tuple[Kind, ...] = ("loss", "excess", "sharpness", "level")
PLACE_KINDS: tuple[Kind, ...] = ("bin_excess", "bin_level", "segment_excess")

MOST_DAYS, UNDATED_PARTS = 56, 8  # of the reference
FEWEST_FOR_SPREAD = 8
SURROGATE_ROWS, INPUT_ROWS = 3_000, 8_000  # a day. They measure far less than the least shift that matters


def excess_loss(task: Supervised, cases: Cases, cap: float, scores: np.ndarray | None = None) -> np.ndarray:
    """Each row's loss, beyond what its score itself leads one to expect. So harder cases alone add nothing."""
    scores = cases.scores if scores is None else scores
    return np.minimum(task.losses(scores, cases.outcomes), cap) - task.losses(scores, scores)


def capped_residuals(task: Supervised, cases: Cases, cap: float) -> np.ndarray:
    return task.residuals(cases.scores, cases.outcomes).clip(-(cap**0.5), cap**0.5)


@dataclass(frozen=True)
class Version:
    """One model version's part of a day."""

    share: float
    figures: dict[str, tuple[float, float, float]]  # by kind: those of the scores, and the regret


@dataclass(frozen=True)
class Profile:
    figures: Array  # figures × statistics, in the order of `Profiler.statistics`
    profiler: str  # the digest of the profiler that measured it
    versions: dict[str, Version] = field(default_factory=dict)


Block = tuple[Kind, str, np.ndarray]


@dataclass(frozen=True)
class Profiler:
    """The scales that the reference fixes for a profile, and the profiles of the reference's own days."""

    name: ClassVar[str] = "profiler/1"
    needs: ClassVar = (Dependence, PermutationImportance)

    scales: dict[str, tuple[float, float]]  # of each numeric feature: its median, and its standard deviation
    cap: float  # on one row's loss, so that one wild label does not make a bad day
    segments: dict[str, tuple[str, ...]]  # the declared ones, each with its columns
    versions: tuple[str, ...]  # of the model
    centre: Array  # of the margins, which the surrogate leaves out
    statistics: tuple[tuple[Kind, str, int], ...] = ()  # the kind, the column, and the bin or output
    days: tuple[int, ...] = ()  # as `days_of` counts them; negative for the parts of a reference with too few
    figures: Array = field(default_factory=lambda: np.zeros(0))  # days × figures × statistics

    @classmethod
    def fit(cls, reference: Reference) -> "Profiler":
        task, sample = reference.task_as(Supervised), reference.scan.sample
        cap, centre, cases = 1.0, np.zeros(1), None
        if "loss" in task.abilities:
            if len(rows := scored(task, sample.rows)):
                centre = task.margins(task.scores(rows)).mean(axis=0)
            cases = Cases.of(task, sample.labelled_rows)
            cap = loss_cap(cases.losses) if len(cases) else 1e150
        numeric = (name for name in reference.monitor.feature_names if not is_categorical(sample.rows, name))
        version, tallies = reference.monitor.model_version, reference.scan.segments[1:]
        columns = {each.name: tuple(column for column, _ in each.conditions) for each in tallies}
        segments = {name: own for name, own in columns.items() if version not in own}
        versions = tuple(each.conditions[0][1] or "" for each in tallies if columns[each.name] == (version,))
        bare = cls({name: _scale(numbers(sample.rows, name)) for name in numeric}, cap, segments, versions, centre)

        days = np.unique(parts_of(sample.rows, sample.rows))[-MOST_DAYS:]

        def by_day(rows: pa.Table) -> Groups:
            parts = parts_of(rows, sample.rows)
            return Groups.of(rows, np.where(np.isin(parts, days), days.searchsorted(parts), len(days)), len(days) + 1)

        labelled = None if cases is None else (cases, by_day(cases.table))
        blocks = list(bare._blocks(reference, sample.rows, by_day(sample.rows), labelled))
        statistics = tuple((kind, column, at) for kind, column, each in blocks for at in range(each.shape[2]))
        return replace(bare, statistics=statistics, days=tuple(days.tolist()), figures=_joined(blocks)[:-1])

    @cached_property
    def digest(self) -> str:
        """Equal for two references under which a day has the same profile."""
        return f"{len(self.statistics)}/{float(np.nansum(self.figures, dtype=float)):.12g}"

    def measure(self, reference: Reference, scan: Scan) -> Profile:
        task, rows, labelled = reference.task_as(Supervised), scan.sample.rows, None
        if "loss" in task.abilities:
            comparable = comparable_cases(reference, task, scan)
            labelled = comparable.cases, Groups.of(comparable.cases.table)
        figures = _joined(list(self._blocks(reference, rows, Groups.of(rows), labelled)))[0]
        if labelled and not comparable.fair:  # the labels that came first say nothing of the level of all
            figures[ROWS, [kind in ("level", "bin_level", "loss") for kind, _, _ in self.statistics]] = 0
        versions = dict(self._versions(reference, rows, labelled[0])) if labelled else {}
        return Profile(figures, self.digest, versions)

    def _blocks(
        self, reference: Reference, rows: pa.Table, days: Groups, labelled: tuple[Cases, Groups] | None
    ) -> Iterator[Block]:
        monitor, task = reference.monitor, reference.task_as(Supervised)
        yield from self._inputs(reference, rows[(some := slice(INPUT_ROWS * days.count))], days.where(some))
        if labelled is None:
            return
        cases, labelled_days = labelled
        yield from self._scores(reference, task, rows, days, cases, labelled_days)
        if monitor.target:
            yield from self._outcomes(reference, task, cases, labelled_days)

    def _inputs(self, reference: Reference, rows: pa.Table, days: Groups) -> Iterator[Block]:
        positions = {name: reference.plan.bins[name].positions(rows, name) for name in reference.monitor.feature_names}
        for name, cells in positions.items():
            yield "share", name, days.split(cells, reference.plan.bins[name].size).shares()
        for name, (median, deviation) in self.scales.items():
            values = numbers(rows, name)
            known = days if (finite := np.isfinite(values)).all() else days.where(finite)
            # Unlike the bins, this follows a feature beyond the reference's range, and still tames a wild value.
            tamed = np.arcsinh((values[finite] - median) / deviation)
            bins = reference.plan.bins[name]
            assert isinstance(bins, NumericBins)
            yield "novelty", name, days.split((values < bins.minimum) | (values > bins.maximum), 2).shares()[:, :, 1:]
            yield "location", name, known.means(tamed)
            yield "dispersion", name, known.means(np.abs(known.centred(tamed)))
        by_day = [np.flatnonzero(days.of_row == day) for day in range(days.count)]
        for name, (kept, variance) in reference[Dependence].kept(positions, by_day).items():
            yield "dependence", name, np.stack(np.broadcast_arrays(kept[:, None], variance, days.effective_rows), 1)

    def _scores(
        self, reference: Reference, task: Supervised, rows: pa.Table, days: Groups, cases: Cases, labelled: Groups
    ) -> Iterator[Block]:
        """The scores beside what the reference's model would have given for the same inputs."""
        if not (surrogate := reference[PermutationImportance].surrogate):
            return
        most, spread = SURROGATE_ROWS * days.count, reference[PermutationImportance].score_variance ** 0.5

        def expected(table: pa.Table) -> np.ndarray:
            matrix = design(reference.plan, table, surrogate.names)
            along = np.hstack([trees.predict(matrix) for trees in surrogate.trees]) if len(table) else matrix[:, :0]
            return self.centre + along @ surrogate.axes[: along.shape[1]]

        has_score = np.flatnonzero(np.isfinite(task.scores(rows[:most])).all(axis=1))
        some, days = rows.take(has_score), days.where(has_score)
        scores, margins, axis = task.scores(some), expected(some), surrogate.axes[0]
        axis = axis * np.sign(axis[np.abs(axis).argmax()])
        # In units of each row's error, so that a season which doubles every score doubles no gap.
        unit = spread * task.error_scale(scores)
        spread *= float(np.mean(task.error_scale(task.from_margins(self.centre[None]))))
        usual = task.from_margins(margins)
        offsets, given, usual = ((scores - usual) / unit) @ axis, scores @ axis / spread, usual @ axis / spread
        reach = days.means(np.abs(days.centred(usual)))[days.of_row, MEAN, 0].clip(0.05)
        yield (
            "score_dispersion",
            "",
            days.means(1 + (np.abs(days.centred(given)) - np.abs(days.centred(usual))) / reach),
        )
        yield "score_offset", "", days.means(offsets)
        first, second = (_standardised(days, each @ axis) for each in (task.margins(scores), margins))
        # The mean of this is their correlation, and its variance is that of a correlation: small where they agree.
        agreement = first * second - days.means(first * second)[days.of_row, MEAN, 0] * days.centred(first**2)
        yield "fidelity", "", days.means(agreement)
        if reference.monitor.target:
            kept = np.arange(len(cases)) < most
            same = cases.table is rows and len(some) == kept.sum()
            cases = cases.where(kept)
            theirs = task.losses(task.from_margins(margins if same else expected(cases.table)), cases.outcomes)
            regret = np.minimum(cases.losses, self.cap) - np.minimum(theirs, self.cap)
            yield "regret", "", labelled.where(kept).means(regret)

    def _outcomes(self, reference: Reference, task: Supervised, cases: Cases, days: Groups) -> Iterator[Block]:
        excess, residuals = excess_loss(task, cases, self.cap), capped_residuals(task, cases, self.cap)
        yield "loss", "", days.means(np.minimum(cases.losses, self.cap))
        yield "excess", "", days.means(excess)
        yield "sharpness", "", days.means(excess_loss(task, cases, self.cap, _levelled(task, cases, days)))
        yield "level", "", np.concatenate([days.means(each) for each in residuals.T], axis=2)

        own = {"excess": days.centred(excess), "level": days.centred(residuals[:, 0])}
        whole = {kind: days.means(values)[:, VARIANCE] for kind, values in own.items()}

        def placed(kind: str, places: Groups) -> np.ndarray:
            """A few rows can agree by chance, so no place is taken to be steadier than half the whole."""
            figures = places.means(own[kind][: len(places.of_row)])
            figures[:, VARIANCE] = np.maximum(figures[:, VARIANCE], whole[kind] / 2)
            return figures

        some = slice(MOST_KEPT * days.count)  # the search that follows an alarm has no more
        table, among = cases.table[some], days.where(some)
        for name in dict.fromkeys(reference.monitor.feature_names + reference.monitor.context):
            bins = reference.plan.bins[name]
            places = among.split(bins.positions(table, name), bins.size)
            yield "bin_excess", name, placed("excess", places)
            yield "bin_level", name, placed("level", places)
        inside = dict(declared_segments(reference, cases.table))
        for name in self.segments:
            cells = np.bincount(inside.get(name, np.zeros(0, np.intp)), minlength=len(cases))
            yield "segment_excess", name, placed("excess", days.split(cells, 2))[:, :, 1:]

    def _versions(self, reference: Reference, rows: pa.Table, cases: Cases) -> Iterator[tuple[str, Version]]:
        if not (column := reference.monitor.model_version):
            return
        task = reference.task_as(Supervised)
        labelled = dict(groups(cases.table, (column,), reference.plan))
        for conditions, own in groups(rows, (column,), reference.plan):
            some, theirs = rows.take(own), cases.where(np.isin(np.arange(len(cases)), labelled.get(conditions, ())))
            blocks = self._scores(reference, task, some, Groups.of(some), theirs, Groups.of(theirs.table))
            figures = {str(kind): tuple(each[0, :, 0].tolist()) for kind, _, each in blocks}
            yield conditions[0][1] or "", Version(len(own) / len(rows), figures)


def own_fidelity(reference: Reference, rows: pa.Table) -> float:
    """The correlation of half of the rows' scores with those of a surrogate that learnt from the other half."""
    task, names = reference.task_as(Supervised), reference.monitor.feature_names
    rows = scored(task, rows)[: 2 * SURROGATE_ROWS]
    learnt, tested = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    if len(learnt) < FEWEST_ROWS:
        return 0.0
    surrogate = Surrogate.fit(task, reference.plan, names, [learnt], rounds=30)
    both = (
        surrogate.trees[0].predict(design(reference.plan, tested, names))[:, 0],
        task.margins(task.scores(tested)) @ surrogate.axes[0],
    )
    first, second = (_standardised(Groups.of(tested), each) for each in both)
    return float((first * second).mean())


def parts_of(rows: pa.Table, reference: pa.Table) -> np.ndarray:
    """The day of each of some reference rows. A reference of under three days is dealt into parts, from -1 down."""
    if np.count_nonzero(np.unique(days_of(reference)) >= 0) >= 3:
        return np.where(days_of(rows) < 0, days_of(reference).max(), days_of(rows))
    return -1 - (numbers(rows, KEY) % np.uint64(UNDATED_PARTS)).astype(np.intp)


def _joined(blocks: list[Block]) -> np.ndarray:
    """A day of a few rows has a mean, but no spread or correlation to speak of."""
    for kind, _, figures in blocks:
        if kind in ("dispersion", "dependence", "score_dispersion", "fidelity", "sharpness"):
            figures[:, ROWS] *= figures[:, ROWS] >= FEWEST_FOR_SPREAD
    return np.concatenate([figures for _, _, figures in blocks], axis=2)


def _scale(values: np.ndarray) -> tuple[float, float]:
    if not len(finite := values[np.isfinite(values)]):
        return 0.0, 1.0
    tamed = finite.clip(*np.quantile(finite, [0.005, 0.995])).clip(-1e100, 1e100)
    return float(np.median(finite)), float(tamed.std() or finite.clip(-1e100, 1e100).std() or 1)


def _standardised(days: Groups, values: np.ndarray) -> np.ndarray:
    """Within each day. Values that do not vary become zeros."""
    centred = days.centred(values)
    deviations = np.sqrt(days.means(centred**2)[days.of_row, MEAN, 0])
    return centred / np.where(deviations > 1e-9 * np.abs(values), deviations + 1e-300, np.inf)


def _levelled(task: Supervised, cases: Cases, days: Groups) -> np.ndarray:
    """The scores, moved so that each day's mean is that of its outcomes: real days swing in their base rate."""
    margins, step = task.margins(cases.scores).copy(), 1e-3
    for _ in range(2):
        scores = task.from_margins(margins)
        slopes = np.column_stack(
            [(task.from_margins(margins + step * unit) - scores) @ unit / step for unit in np.eye(scores.shape[1])[:8]]
        )
        for output, slope in enumerate(slopes.T):
            gap, rate = (
                days.means(each)[:, MEAN, 0] for each in (cases.outcomes[:, output] - scores[:, output], slope)
            )
            margins[:, output] += (gap / np.maximum(rate, 0.02))[days.of_row]
    return task.from_margins(margins)
