"""A ranking of the features against the reference's: what entered, what left, and what replaced what."""

from dataclasses import dataclass

import numpy as np

from whydrift.analyses.structure.common import MOST_NAMED, UNUSUAL_Z
from whydrift.base.caching import cached_property
from whydrift.base.findings import Finding, Results, Row
from whydrift.base.stored import Array
from whydrift.tasks.intervals import Figure

TOP = 10
LEAST_TOP_SHARE = 0.005  # with ten features or fewer, one that counts for nothing has still left
LEAST_CROSSING, LEAST_MOVE = 0.01, 0.05  # in shares
# Ratios of a feature's own importance. A sound feature can lose half its credit to a correlated one that rises.
LEAST_RISE_RATIO, LEAST_FALL_RATIO = 2, 3
_VERBS = {"entered": "entered the top ten", "left": "left the top ten", "rose": "rose", "fell": "fell"}


@dataclass(frozen=True)
class FeatureRanking:
    names: tuple[str, ...]
    values: Array  # in any unit, and never negative
    errors: Array  # standard errors in that unit; NaN where unknown

    @cached_property
    def shares(self) -> np.ndarray:
        return self.values / self.values.sum()

    @cached_property
    def share_variances(self) -> np.ndarray:
        """By the delta method: each share also moves with the others' values."""
        own = (self.errors / self.values.sum()) ** 2
        return (1 - self.shares) ** 2 * own + self.shares**2 * (own.sum() - own)

    @cached_property
    def ranks(self) -> np.ndarray:
        return np.argsort(np.argsort(-self.values, kind="stable")) + 1

    @property
    def on_top(self) -> np.ndarray:
        return (self.ranks <= TOP) & (self.shares >= LEAST_TOP_SHARE)


def rank_changes(now: FeatureRanking, before: FeatureRanking | None, about: Row) -> Results:
    """Both rank the same names. `about` is added to every row."""
    rows = []
    for name, rank, share, variance in zip(now.names, now.ranks.tolist(), now.shares, now.share_variances, strict=True):
        interval = Figure.around(share, variance, most=1)
        rows.append(
            about | {"feature": name, "rank": rank, "share": share, "lower": interval.lower, "upper": interval.upper}
        )
    if before is None:
        return Results({"feature_importance": rows})
    for row, rank, share in zip(rows, before.ranks.tolist(), before.shares, strict=True):
        row |= {"reference_rank": rank, "reference_share": share}
    gainers, losers = _movers(now, before)
    crossed = now.on_top != before.on_top
    for position in gainers:
        rows[position]["change"] = "entered" if before.ranks[position] > TOP else "rose"
    for position in losers:
        rows[position]["change"] = "left" if crossed[position] else "fell"
    clauses = [_clause(rows[position]) for position in gainers[:MOST_NAMED] + losers[:MOST_NAMED]]

    # A newcomer that replaced no loser pushed out a feature whose own importance need not have changed.
    pushed_out = [
        p for p in np.argsort(-before.ranks).tolist() if crossed[p] and now.ranks[p] > TOP and p not in losers
    ]
    newcomers = [position for position in gainers[len(losers) :] if crossed[position]]
    replacements = []
    for gainer, loser in [*zip(gainers, losers, strict=False), *zip(newcomers, pushed_out, strict=False)]:
        rows[gainer]["counterpart"], rows[loser]["counterpart"] = now.names[loser], now.names[gainer]
        rows[loser].setdefault("change", "left")
        replacements.append(f" {now.names[gainer]} took the place of {now.names[loser]}.")
    summary = f"In this week's feature importance, {'; '.join(clauses)}.{''.join(replacements[:MOST_NAMED])}"
    return Results({"feature_importance": rows}, [Finding("importance", "none", "never", summary)] if clauses else [])


def _movers(now: FeatureRanking, before: FeatureRanking) -> tuple[list[int], list[int]]:
    """The gainers and the losers, largest first.

    One feature's rise lowers every other share, so a feature's own importance must have changed too.
    """
    change = now.shares - before.shares
    spread = np.sqrt(np.nan_to_num(now.share_variances) + np.nan_to_num(before.share_variances))
    least = np.where(now.on_top != before.on_top, LEAST_CROSSING, LEAST_MOVE)
    news = (np.abs(change) >= np.maximum(least, UNUSUAL_Z * spread)) & (now.on_top | before.on_top)
    gained = news & (change > 0) & (now.values >= LEAST_RISE_RATIO * before.values)
    lost = news & (change < 0) & (before.values >= LEAST_FALL_RATIO * now.values)
    order = np.argsort(-np.abs(change), kind="stable")
    return order[gained[order]].tolist(), order[lost[order]].tolist()


def _clause(row: Row) -> str:
    return f"{row['feature']} {_VERBS[row['change']]} ({row['reference_share']:.0%} to {row['share']:.0%})"


def unranked(names: tuple[str, ...], reason: str) -> Results:
    return Results({"feature_importance": [{"feature": name, "reason": reason} for name in names]})
