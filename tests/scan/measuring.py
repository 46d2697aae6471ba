"""Drift, statistics and performance of two frames, without the analyses that train models."""

import numpy as np
import pandas as pd
import pytest

from whydrift.analyses.drift import measure_drift
from whydrift.analyses.performance import ReferencePerformance, measure_segments, performance_results
from whydrift.analyses.statistics import ReferenceStatistics, summarise
from whydrift.base.findings import Results
from whydrift.monitor import make_monitor
from whydrift.pipeline.comparison import day_of_frame, reference_of_frame


def monitor_of(**keys):
    defaults = {
        "name": "model",
        "task": "binary",
        "source": "log.parquet",
        "timestamp": "at",
        "prediction": "score",
        "features": ["x"],
        "reference": {"start": "2024-01-01", "end": "2024-01-01"},
    }
    return make_monitor(defaults | keys)


def frame_of(rows):
    """Bare values are the feature x. The score is constant unless it is given."""
    frame = pd.DataFrame(rows if isinstance(rows, dict | pd.DataFrame) else {"x": rows})
    return frame if "score" in frame else frame.assign(score=0.5)


def scanned(baseline, current, **keys):
    reference = reference_of_frame(monitor_of(**keys), frame_of(baseline))
    return reference, day_of_frame(reference, frame_of(current))


def measured(baseline, current, **keys):
    """Each table as a data frame."""
    reference, day = scanned(baseline, current, **keys)
    reference.provide([ReferenceStatistics, ReferencePerformance])
    results = Results.join(analysis(reference, day) for analysis in (measure_drift, summarise))
    results.tables |= performance_results(reference, day, measure_segments(reference, day.scan)).tables
    return {name: pd.DataFrame(rows) for name, rows in results.tables.items()}


def of_feature(tables, feature="x"):
    """Its drift, its statistics, and its bins by label."""
    drift, stats, bins = (
        tables[name][tables[name]["feature"] == feature] for name in ("feature_drift", "feature_stats", "feature_bins")
    )
    return drift.iloc[0], stats.iloc[0], bins.set_index("label")


def psi_of_shares(before, after):
    before, after = np.asarray(before), np.asarray(after)
    return float(((after - before) * np.log(after / before)).sum())


def in_batches_of(monkeypatch, rows):
    monkeypatch.setattr("whydrift.sources.batches.BATCH_ROWS", rows)


def assert_same(first, second):
    assert (first.row_count, first.labelled_count) == (second.row_count, second.labelled_count)
    assert first.label_digest == second.label_digest
    for name, tally in first.columns.items():
        other = second.columns[name]
        np.testing.assert_equal(vars(tally) | {"moments": None}, vars(other) | {"moments": None})
        assert vars(tally.moments) == pytest.approx(vars(other.moments), rel=1e-9)
    outcomes = {segment.name: segment.totals for segment in second.segments}
    assert outcomes.keys() == {segment.name for segment in first.segments}
    for segment in first.segments:
        other = outcomes[segment.name]
        np.testing.assert_equal(list(map(vars, segment.totals.ranks)), list(map(vars, other.ranks)))
        for name, sums in segment.totals.sums.items():
            np.testing.assert_allclose(sums, other.sums[name], rtol=1e-9)
    for rows in ("rows", "labelled_rows"):
        pd.testing.assert_frame_equal(*(getattr(scan.sample, rows).to_pandas() for scan in (first, second)))
