"""Models that put the items of each query in order.

Only ranks count: the served position where it is logged, and otherwise the order of the scores. Items that tie share
their ranks evenly, as in McSherry and Najork (2008), so each figure is its mean over the ways of breaking the ties.

For the diagnosis, a row's score is the discount of its rank and its outcome is its relevance, both standardised within
the query. The mean squared gap between them is 2 × (1 − their correlation), which falls in step as the DCG rises.
"""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from scipy.special import gammaln

from whydrift.base.caching import cached_property
from whydrift.base.rows import IDENTIFIER, NUMERIC, QUERY, Column, day_keys, mix, numbers, row_hashes, row_weights
from whydrift.tasks.base import Fitted, Supervised
from whydrift.tasks.intervals import Figure, powers
from whydrift.tasks.metric import SHARE, Metric
from whydrift.tasks.totals import Totals, Weights

_DISCOUNT, _RELEVANCE = "__discount__", "__relevance__"


def _of_queries(name: str, words: str) -> Metric:
    def measure(totals: Totals) -> Figure:
        mean = totals.mean(name)
        return replace(mean, upper=mean.upper and min(mean.upper, 1))

    return Metric(name, words, "higher", SHARE, measure)


def _rank_error(totals: Totals) -> Figure:
    """Its interval is from the queries, since the rows of one rise and fall together."""
    rows, losses = totals.sums["rank_error"][:2]
    row_squares, products, loss_squares = totals.squares.sums["rank_error"][2:]
    if not rows:
        return Figure(reason="in no query does one item matter more than another")
    mean = losses / rows
    return Figure.around(mean, (loss_squares - 2 * mean * products + mean**2 * row_squares) / rows**2, most=4)


class _Runs:
    """Neighbouring rows that are equal in all of some arrays."""

    def __init__(self, *keys: np.ndarray) -> None:
        begins = np.concatenate([[True], np.any([key[1:] != key[:-1] for key in keys], axis=0)])
        self.starts, self.of_row = np.flatnonzero(begins), begins.cumsum() - 1
        self.first = self.starts[self.of_row]
        self.place = np.arange(len(begins)) - self.first  # from 0
        self.size = self.sum(np.ones(len(begins)))

    def sum(self, values: np.ndarray) -> np.ndarray:
        """For each row, over its run."""
        return np.bincount(self.of_row, values)[self.of_row]

    def mean(self, values: np.ndarray) -> np.ndarray:
        return self.sum(values) / self.size

    def standardised(self, values: np.ndarray) -> np.ndarray:
        """NaN where they do not vary."""
        values = values - values[self.first]
        centred = values - self.mean(values)
        return centred / np.sqrt(self.mean(centred**2))


@dataclass(frozen=True)
class _Lists:
    """Rows by query and then by rank. Each figure is that of the row's query, and NaN where no item is relevant."""

    queries: _Runs
    ties: _Runs
    gains: np.ndarray

    @classmethod
    def of(cls, queries: np.ndarray, served: np.ndarray, labels: np.ndarray) -> "_Lists":
        """An item with no rank comes last. A query has figures once all its items have labels."""
        gains = np.where(np.isfinite(labels), labels.clip(0), np.nan)
        return cls(_Runs(queries), _Runs(queries, np.where(np.isnan(served), np.inf, served)), gains)

    @cached_property
    def discounts(self) -> np.ndarray:
        return 1 / np.log2(self.queries.place + 2)

    def ndcg(self, k: int) -> np.ndarray:
        discounts = self.discounts * (self.queries.place < k)
        ideal = self.gains[np.lexsort([-self.gains, self.queries.of_row])]
        return self.queries.sum(self.ties.mean(self.gains) * discounts) / self.queries.sum(ideal * discounts)

    def recall(self, k: int) -> np.ndarray:
        relevant = self.gains > 0
        return self.queries.sum(self.ties.mean(relevant) * (self.queries.place < k)) / self.queries.sum(relevant)

    def reciprocal_rank(self) -> np.ndarray:
        relevant, ties = self.gains > 0, self.ties
        earlier, found = relevant.cumsum() - relevant, ties.sum(relevant)
        behind = ties.size - ties.place - 1
        may_be_first = (earlier[ties.first] == earlier[self.queries.first]) & (found > 0) & (behind >= found - 1)
        # The first relevant item is here if the tie's other relevant ones are all behind it.
        chance = np.where(may_be_first, np.exp(_log_choose(behind, found - 1) - _log_choose(ties.size, found)), 0)
        return self.queries.sum(chance / (self.queries.place + 1))


def _log_choose(n: np.ndarray, k: np.ndarray) -> np.ndarray:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def ndcg_by_row(queries: np.ndarray, scores: np.ndarray, labels: np.ndarray, k: int) -> np.ndarray:
    """That of each row's query, for rows in any order."""
    figures = np.empty(len(queries))
    if len(order := np.lexsort([-scores, queries])):
        with np.errstate(invalid="ignore"):
            figures[order] = _Lists.of(queries[order], -scores[order], labels[order]).ndcg(k)
    return figures


_AT_K = {"ndcg": ("NDCG", _Lists.ndcg), "recall": ("recall", _Lists.recall)}


def _at_k(family: str, k: int) -> Metric:
    return _of_queries(f"{family}@{k}", f"{_AT_K[family][0]}@{k}")


class Ranking(Supervised):
    prediction_column = target_column = NUMERIC
    own_metrics = (
        _at_k("ndcg", 10),
        _of_queries("mrr", "MRR"),
        _at_k("recall", 10),
        Metric("rank_error", "rank error", "lower", (0, 4), _rank_error),
    )
    loss_name = "rank_error"
    objective = {"objective": "regression"}

    @classmethod
    def metric_named(cls, name: str) -> Metric | None:
        at_k = re.fullmatch(r"(ndcg|recall)@([1-9]\d{0,5})", name)
        return _at_k(at_k[1], int(at_k[2])) if at_k else super().metric_named(name)

    @property
    def columns(self) -> dict[str, Column]:
        return super().columns | {self.monitor.query or "": IDENTIFIER}

    @property
    def steady_predictions(self) -> tuple[str, ...]:
        return ()

    @cached_property
    def _by_query(self) -> dict[str, str]:
        """The metrics that are means over queries, and the derived column that holds each."""
        return {name: f"__{name}__" for name in self.metrics if name == "mrr" or name.partition("@")[0] in _AT_K}

    @property
    def tally_columns(self) -> list[str]:
        return [*super().tally_columns, QUERY, _DISCOUNT, _RELEVANCE, *self._by_query.values()]

    def derive(self, rows: pa.Table) -> pa.Table:
        """Each row carries its query's figures, so that it still has them in a segment or a sample."""
        names = [_DISCOUNT, _RELEVANCE, *self._by_query.values()]
        derived = np.full((len(names), len(rows)), np.nan)
        monitor, hashes = self.monitor, row_hashes(rows)
        given = numbers(rows, monitor.query or "")
        # An id that comes back on another day is another query, and a row with none is a query of its own.
        queries = np.where(np.isnan(given), hashes, mix(mix(given) + day_keys(rows))) >> 12
        if len(known := np.flatnonzero(~np.isnan(given))):
            served = (
                numbers(rows, monitor.position) if monitor.position else -numbers(rows, monitor.prediction_columns[0])
            )
            # The hash breaks ties by chance, as the user met them, so that flat scores have a random order's loss.
            order = known[np.lexsort([hashes[known], served[known], queries[known]])]
            with np.errstate(invalid="ignore", divide="ignore"):
                derived[:, order] = self._figures(queries[order], served[order], super().labels(rows)[order])
        return pa.table([*rows.columns, queries.astype(float), *derived], [*rows.column_names, QUERY, *names])

    def _figures(self, keys: np.ndarray, served: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
        lists = _Lists.of(keys, served, labels)
        queries, gains = lists.queries, lists.gains
        ranked = ~np.isnan(served[queries.first])
        judged = ranked & (queries.sum(gains) > 0)
        figures = []
        for name in self._by_query:
            family, _, k = name.partition("@")
            figures.append(np.where(judged, _AT_K[family][1](lists, int(k)) if k else lists.reciprocal_rank(), np.nan))
        return [np.where(ranked, queries.standardised(lists.discounts), np.nan), queries.standardised(gains), *figures]

    def scores(self, rows: pa.Table) -> np.ndarray:
        return numbers(rows, _DISCOUNT)[:, None]

    def labels(self, rows: pa.Table) -> np.ndarray:
        return numbers(rows, _RELEVANCE)

    def outcomes(self, labels: np.ndarray) -> np.ndarray:
        return labels[:, None]

    def losses(self, scores: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        return (scores - outcomes)[:, 0] ** 2

    def margins(self, scores: np.ndarray) -> np.ndarray:
        return scores

    def from_margins(self, margins: np.ndarray) -> np.ndarray:
        return margins

    def tally(self, rows: pa.Table, fitted: Fitted, resolution: int) -> Totals:
        """A segment's figures are those of the queries that have an item in it. A query weighs the mean of its rows."""
        judged, weights = np.isfinite(numbers(rows, self._by_query["mrr"])), row_weights(rows, self.monitor.weight)
        weights = np.ones(len(rows)) if weights is None else weights
        if not (judged := judged & (weights > 0)).any():
            return Totals()
        rows = rows.filter(judged)
        _, first, query = np.unique(numbers(rows, QUERY), return_index=True, return_inverse=True)
        losses = self.losses(self.scores(rows), self.outcomes(self.labels(rows)))
        sizes, losses = np.bincount(query, np.isfinite(losses)), np.bincount(query, np.nan_to_num(losses))
        errors = np.array([sizes, losses, sizes**2, sizes * losses, losses**2])

        def tally(weights: Weights) -> Totals:
            sums = {name: powers(numbers(rows, column)[first], weights) for name, column in self._by_query.items()}
            return Totals(len(rows), sums | {"rank_error": errors @ weights})

        return Totals.weighted(tally, np.bincount(query, weights[judged]) / np.bincount(query))
