"""Marks that honest data does not bear: a flood of nulls or of new spellings, a stuck value, another unit."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np
import pyarrow as pa

from whydrift.base.phrases import figure, listed, percent, quoted
from whydrift.base.privacy import FEWEST_HOLDERS
from whydrift.base.rows import categories, numbers
from whydrift.base.stored import Array
from whydrift.reference.baseline import FEWEST_PERIOD_ROWS, Periods
from whydrift.reference.breakage import Breakage
from whydrift.reference.design import days_of
from whydrift.reference.fitted import Reference
from whydrift.scan import KEY, Scan
from whydrift.scan.bins import Bins, CategoryBins, number_text
from whydrift.scan.precision import as_single

LEAST_SHARE = 0.03
DEVIATIONS = 5
RARE_VALUE = 0.1  # a value is stuck only if the reference had it at most this fraction as often
_LEVELS = np.linspace(0.02, 0.98, 49)


@dataclass(frozen=True)
class Defect:
    kind: Literal["null", "unseen", "stuck", "range", "unit", "link"]
    evidence: str
    share: float = 1.0  # of the rows that bear it
    is_loss: bool = False  # whether those rows no longer say anything


@dataclass(frozen=True)
class Ceiling:
    """How high a share of the rows goes on the reference's days."""

    usual: float
    highest: float

    @classmethod
    def fit(cls, usual: float, by_day: np.ndarray) -> "Ceiling":
        if not len(by_day):
            return cls(usual, usual)
        return cls(usual, float(max(by_day.max(), by_day.mean() + DEVIATIONS * by_day.std())))

    def passed_by(self, share: float, rows: int) -> bool:
        # On the arcsine scale a share's sampling error is the same at every level.
        gap = np.arcsin(np.sqrt(share)) - np.arcsin(np.sqrt(self.usual))
        return bool(share > self.highest + LEAST_SHARE and gap * 2 * np.sqrt(rows) > DEVIATIONS)


@dataclass(frozen=True)
class QualityBaseline:
    nulls: Ceiling
    novel: Ceiling
    one_value: Ceiling  # of the largest gain of any one value over its share in the reference
    values: Array  # the reference's commonest values, as `_values` gives them, ascending
    shares: Array
    quantiles: Array
    is_daily: bool | None  # whether most days have one value, as the month has; None for a reference without days
    swing: float  # the standard deviation of the logarithm of its size, from day to day
    breakage: Breakage | None = None  # for each column of an embedding or a text, whose marks are its own
    ceilings: tuple[Ceiling, ...] = ()  # of those marks

    @classmethod
    def fit(cls, rows: pa.Table, name: str, bins: Bins, days: Periods) -> "QualityBaseline":
        values = _values(rows, name, bins)
        null = np.isnan(values)
        distinct, counts = np.unique(values[~null], return_counts=True)
        common = counts >= max(2, len(values) / 1000)
        distinct, shares = distinct[common], counts[common] / len(values)
        gains = np.array([_largest_gain(values[day], distinct, shares)[0] for day in days])
        # What is new to each day, given the other days, is what a future day will find new.
        novel = np.zeros(len(days))
        if len(days) > 1 and isinstance(bins, CategoryBins):
            pairs = np.unique((values * (len(days) + 1) + days.of_row)[~null])  # of a level and a day
            levels, spans = np.unique(pairs // (len(days) + 1), return_counts=True)
            novel = days.sums(np.isin(values, levels[spans == 1])) / days.sizes
        elif len(days):  # no range holds an infinity, even where every day has some
            novel = days.sums(np.isinf(values)) / days.sizes
        finite = values[np.isfinite(values)]
        return cls(
            Ceiling.fit(float(null.mean()), days.sums(null) / days.sizes),
            Ceiling.fit(float(novel.mean()) if len(novel) else 0.0, novel),
            Ceiling.fit(0.0, gains),
            distinct,
            shares,
            np.quantile(finite, _LEVELS) if len(finite) else np.zeros(0),
            bool(2 * sum((values[day] == values[day[0]]).all() for day in days) > len(days)) if len(days) else None,
            _swing(values, days),
        )

    def defect(self, scan: Scan, name: str, bins: Bins, moved: bool) -> Defect | None:
        """The scan is of the day alone, so that a fault is not diluted, and is not reported after it has gone."""
        rows, tally = scan.row_count, scan.columns[name]
        if rows < FEWEST_PERIOD_ROWS:
            return None
        if self.breakage:
            return self._broken(scan.sample.rows, self.breakage)
        if self.nulls.passed_by(share := tally.nulls / rows, rows):
            evidence = f"{name} is null in {percent(share)} of rows, usually {percent(self.nulls.usual)}"
            return Defect("null", evidence, share - self.nulls.usual, is_loss=True)
        if self.is_daily:  # a new month is no fault, and its range says nothing of the next
            if isinstance(bins, CategoryBins) or len(self.values) <= 12:
                return None
            return self._far(scan, name, bins.minimum, bins.maximum)
        if isinstance(bins, CategoryBins):
            if not bins.open_ended or self.novel.highest < 0.5:
                return self._unseen(scan, name, bins) or self._stuck(scan, name, bins, moved)
            return self._stuck(scan, name, bins, moved)
        unit = self._unit(scan, name) if moved else None
        marks = (self._stuck(scan, name, bins, moved), self._far(scan, name, bins.minimum, bins.maximum))
        return unit or max(filter(None, marks), key=lambda mark: round(mark.share, 1), default=None)

    def _broken(self, rows: pa.Table, breakage: Breakage) -> Defect | None:
        for mark, ceiling in zip(breakage.marks(rows), self.ceilings, strict=True):
            usual = ceiling.highest * (2 if mark.kind == "stuck" else 1)  # the commonest value grows with its subject
            if mark.share > usual + mark.least and ceiling.passed_by(mark.share, len(rows)):
                return Defect(mark.kind, mark.evidence, mark.share - ceiling.usual, is_loss=True)
        return None

    def _unseen(self, scan: Scan, name: str, bins: CategoryBins) -> Defect | None:
        share = scan.columns[name].novel / scan.row_count
        if not self.novel.passed_by(share, scan.row_count) or (bins.open_ended and not self.novel.usual):
            return None
        codes, names = categories(scan.sample.rows, name)
        # Copies of a row count once: a party of fifty from a new country is one new thing.
        codes = codes[np.unique(numbers(scan.sample.rows, KEY), return_index=True)[1]]
        counts = np.bincount(codes, minlength=len(names) + 1) * (bins.level_of(names) == -1)
        if not self.novel.passed_by(counts.sum() / len(codes), scan.row_count):
            return None
        commonest = np.argsort(-counts, kind="stable")[:3]
        examples = [quoted(names[code].as_py()) for code in commonest if counts[code] >= FEWEST_HOLDERS]
        such_as = f", such as {listed(examples)}" if examples else ""
        evidence = f"{name} has values that the reference never had in {percent(share)} of rows{such_as}"
        return Defect("unseen", evidence, share)

    def _stuck(self, scan: Scan, name: str, bins: Bins, moved: bool) -> Defect | None:
        # Sorting the column is the cost here, and on a full day a stuck value would have moved the bins.
        if not moved and scan.row_count > 2_000:
            return None
        values = _values(scan.sample.rows, name, bins)
        gain, value, usual = _largest_gain(values, self.values, self.shares)
        share = gain + usual
        if value == -1 and isinstance(bins, CategoryBins):
            return None
        odd = usual <= RARE_VALUE * share or (share > 0.99 and usual < 0.9)
        may_be_daily = self.is_daily is None and share > 0.99 and usual > 1 / 50
        # Some columns, such as the hour's weather, always come in lumps.
        is_filler = _stands_apart(value, values, bins)
        may_be_lump = self.one_value.highest > 0.15 and gain < 0.5 and not is_filler
        if may_be_daily or may_be_lump or not odd or not self.one_value.passed_by(gain, len(values)):
            return None
        text = quoted(bins.levels["name"][int(value)].as_py()) if isinstance(bins, CategoryBins) else number_text(value)
        text = text if round(share * len(values)) >= FEWEST_HOLDERS else "one value"
        evidence = f"{name} is {text} in {percent(share)} of rows, usually {percent(usual)}"
        used_to_vary = not isinstance(bins, CategoryBins) and self.shares.max(initial=0) < 0.5
        return Defect("stuck", evidence, gain, is_loss=is_filler or bool(gain > 0.9 and used_to_vary))

    def _unit(self, scan: Scan, name: str) -> Defect | None:
        """Every quantile is the reference's times one factor, which no shift can imitate."""
        values, usual = numbers(scan.sample.rows, name), self.quantiles
        if not len(finite := values[np.isfinite(values)]) or not usual.any():
            return None
        today = np.quantile(finite, _LEVELS)
        factor = float(np.median(today[usual != 0] / usual[usual != 0]))
        if factor <= 0 or 0.75 < factor < 1.33:
            return None
        # No season scales a column twentyfold, so from there the day's own shape need not agree so well.
        if (is_mild := 0.05 < factor < 20) and abs(np.log(factor)) < DEVIATIONS * self.swing:
            return None
        tolerance = 0.15 if is_mild else 1
        if factor * tolerance * np.abs(usual - np.median(usual)).mean() < np.abs(today - factor * usual).mean():
            return None
        rounded = figure(float(f"{factor:.2g}"))
        return Defect(
            "unit", f"{name} is about {rounded} times its usual size, as if its unit had changed", is_loss=not is_mild
        )

    def _far(self, scan: Scan, name: str, minimum: float, maximum: float) -> Defect | None:
        """Outside the reference's range by more than the range is wide. A season does not go that far."""
        if scan.columns[name].novel < LEAST_SHARE * scan.row_count or not maximum > minimum:
            return None
        values, width = numbers(scan.sample.rows, name), maximum - minimum
        far = values[(values < minimum - width) | (values > maximum + width)]
        if not self.novel.passed_by(share := len(far) / len(values), len(values)):
            return None
        return Defect(
            "range",
            f"{name} is far outside its range of {figure(minimum)} to {figure(maximum)} in {percent(share)} of rows, "
            f"at about {figure(np.sort(far)[len(far) // 2])}",
            share,
        )


@dataclass(frozen=True)
class QualityBaselines:
    name: ClassVar[str] = "quality/5"
    by_column: dict[str, QualityBaseline]

    @classmethod
    def fit(cls, reference: Reference) -> "QualityBaselines":
        rows, bins = reference.scan.sample.rows, reference.plan.bins
        days = Periods.of(days_of(rows), 1)
        names = reference.monitor.feature_names + reference.monitor.prediction_columns
        baselines = {name: QualityBaseline.fit(rows, name, bins[name], days) for name in names}
        for feature in reference.monitor.encoded_features:
            breakage = Breakage.fit(feature, reference.plan.columns[feature], rows)
            own = rows.select([name for name in names if reference.monitor.feature_of(name) == feature])
            shares = np.array([[mark.share for mark in breakage.marks(part)] for part in (own, *map(own.take, days))])
            ceilings = tuple(Ceiling.fit(float(usual), np.array(by_day)) for usual, *by_day in shares.T)
            for name in own.column_names:
                baselines[name] = replace(baselines[name], breakage=breakage, ceilings=ceilings)
        return cls(baselines)


def _values(rows: pa.Table, name: str, bins: Bins) -> np.ndarray:
    """Numbers at single precision, and categories as their level, -1 for any unseen one. Null is NaN."""
    if not isinstance(bins, CategoryBins):
        return as_single(numbers(rows, name))
    codes, names = categories(rows, name)
    levels = bins.level_of(names)
    return np.where(levels == -2, np.nan, levels)[codes]


def _stands_apart(value: float, values: np.ndarray, bins: Bins) -> bool:
    """Outside the reference's range, with no other value near it: a filler, and not the tail of a hot day."""
    if isinstance(bins, CategoryBins) or bins.minimum <= value <= bins.maximum:
        return False
    others = np.append(values[np.isfinite(values) & (values != value)], [bins.minimum, bins.maximum])
    return bool(np.abs(others - value).min() > (bins.maximum - bins.minimum) / 8)


def _swing(values: np.ndarray, days: Periods) -> float:
    if not (known := np.isfinite(values)).any():
        return 0.0
    sizes = np.where(known, np.abs(values).clip(max=np.quantile(np.abs(values[known]), 0.98)), 0)
    means = days.sums(sizes) / days.sums(known).clip(1)
    return float(np.log(means[means > 0]).std()) if means.any() else 0.0


def _largest_gain(values: np.ndarray, known: np.ndarray, shares: np.ndarray) -> tuple[float, float, float]:
    """The largest rise in one value's share of the rows, that value, and its share before."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if not len(distinct):
        return 0.0, np.nan, 1.0
    before = np.zeros(len(distinct))
    _, here, there = np.intersect1d(distinct, known, assume_unique=True, return_indices=True)
    before[here] = shares[there]
    gains = counts / len(values) - before
    best = gains.argmax()
    return max(float(gains[best]), 0.0), float(distinct[best]), float(before[best])
