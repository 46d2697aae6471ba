import numpy as np
import pytest

import whydrift
from tests.operations.support import Story, day, query, scored_log
from whydrift.errors import WhydriftError
from whydrift.pipeline.references import References
from whydrift.pipeline.tidying import drop_unused_samples
from whydrift.retraining.requesting import request_retraining


def chosen(story, first):
    baseline = whydrift.rebaseline(story.file, day(first))
    return (baseline.first_day - day(0)).days, (baseline.last_day - day(0)).days


def test_earlier_days_keep_their_reference_and_later_ones_are_judged_again(tmp_path, warehouse_url):
    log = scored_log(30)
    log.loc[log["at"].dt.date >= day(16), "z"] += 3
    story = Story(tmp_path, log)
    story.publish(14, "..cc")
    request_retraining(story.monitor, story.warehouse, day(16))

    baseline = whydrift.rebaseline(story.file, day(17), start=day(20), end=day(29))
    whydrift.backfill(story.file, day(16), day(16))

    assert (baseline.row_count, baseline.rejudged) == (10 * 400, 1)
    versions = [version for (version,) in query(warehouse_url, "select reference_version from verdicts order by day")]
    assert versions[0] == versions[2] != versions[3] == baseline.version
    bands = query(warehouse_url, "select band from feature_drift where feature = 'z' order by day")
    assert bands == [("major",), ("stable",)]
    assert whydrift.retrain_requests("churn")[0].state == "superseded"


def test_by_default_it_is_the_four_weeks_from_the_day(tmp_path):
    assert chosen(Story(tmp_path), 20) == (20, 47)


def test_by_default_broken_and_unlabelled_days_are_left_out(tmp_path):
    log = scored_log(35)
    log.loc[log["at"].dt.date > day(31), "label"] = np.nan
    story = Story(tmp_path, log)
    story.publish(20, "..d")
    assert chosen(story, 20) == (23, 31)


def test_where_the_log_ends_it_is_the_days_since_the_change(tmp_path):
    story = Story(tmp_path, scored_log(26))
    story.publish(14, "....cccccccc")
    assert chosen(story, 26) == (18, 25)


def test_a_retrained_model_is_not_judged_against_the_days_of_the_old_one(tmp_path):
    story = Story(tmp_path, scored_log(26))
    story.publish(18, "cccccccc")
    whydrift.update_request(request_retraining(story.monitor, story.warehouse, day(25)), "promoted")
    with pytest.raises(WhydriftError, match="Try again later"):
        chosen(story, 26)


def test_by_default_only_the_serving_version_counts(tmp_path):
    log = scored_log(26)
    log["version"] = np.where(log["at"] < f"{day(17)} 12:00", "v1", "v2")
    story = Story(tmp_path, log, model_version="version")
    whydrift.backfill(story.file, day(14), day(25))
    assert chosen(story, 26) == (18, 25)


@pytest.mark.parametrize(
    ("first", "days", "message"),
    [
        (27, {}, "needs 7 days"),
        (20, {"start": day(20)}, "both the start and the end"),
        (20, {"start": day(25), "end": day(20)}, "Swap them"),
        (20, {"start": day(40), "end": day(50)}, "no rows"),
        (20, {"start": day(28), "end": day(29)}, "has a label yet"),
        (20, {"start": "2199-01-01", "end": "2199-01-09"}, "not over yet"),
    ],
)
def test_a_bad_range_changes_nothing(tmp_path, first, days, message):
    log = scored_log(30)
    log.loc[log["at"].dt.date >= day(28), "label"] = np.nan
    story = Story(tmp_path, log)
    story.publish(14, ".")
    with pytest.raises(WhydriftError, match=message):
        whydrift.rebaseline(story.file, day(first), **days)
    counts = "select count(*) from baselines union all select count(*) from reference_versions"
    assert query(story.warehouse.engine.url, counts) == [(0,), (1,)]


def test_the_sample_of_an_old_reference_is_dropped_and_its_results_are_kept(tmp_path, warehouse_url):
    story = Story(tmp_path)
    story.publish(14, ".")
    baseline = whydrift.rebaseline(story.file, day(20))

    def kept_after(night):
        drop_unused_samples(References(story.monitor, story.warehouse), day(night))
        return query(warehouse_url, "select distinct version from reference_parts")

    assert len(kept_after(15)) == len(kept_after(100)) == 2
    assert kept_after(110) == [(baseline.version,)]
    assert query(warehouse_url, "select action from verdicts") == [("ok",)]
