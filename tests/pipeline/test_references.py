"""The life of a reference."""

import pytest
from sklearn.metrics import precision_score

from tests.operations.support import day
from tests.pipeline.life import REFERENCE, Life, column, numbered_log, results, stored
from whydrift.monitor import load_monitor
from whydrift.pipeline.versions import digest, shaping_settings

LOG = numbered_log(19)


def reference_precision():
    return [value for (value,) in stored("select reference_value from performance where metric = 'precision'")]


def precision(rows):
    return pytest.approx(precision_score(rows.label, rows.score >= 0.5))


def test_an_earlier_version_is_used_again_after_its_samples_were_tidied(tmp_path):
    life = Life(tmp_path, LOG)
    first = life.night(14)["reference_version"]
    life.edit(threshold=0.4)
    life.night(200)
    assert first not in [version for (version,) in stored("select version from reference_parts")]
    life.edit(threshold=None)
    assert life.night(15)["reference_version"] == first


@pytest.mark.parametrize("early", [LOG[:0], LOG[LOG.label == 1]], ids=["none", "positives"])
def test_it_is_fitted_again_as_its_labels_arrive(tmp_path, early):
    life = Life(tmp_path, LOG, LOG[(LOG.day >= 14) | LOG.index.isin(early.index)])
    life.night(14)
    life.write(labels=LOG)
    life.night(15)
    assert reference_precision() == [precision(REFERENCE)] * 2
    life.write(labels=LOG[LOG.day >= 7])
    life.night(16)
    assert reference_precision() == [precision(REFERENCE)] * 3


def test_it_learns_a_negative_label_that_came_after_it_was_fitted(tmp_path):
    final = LOG.assign(label=LOG.label.map({0: "stayed", 1: "left"}))
    life = Life(tmp_path, final.replace({"label": {"stayed": "pending"}}), positive="left")
    life.night(14)
    life.write(final)
    life.night(15)
    assert column("labelled_count") == [400, 400]


def test_a_replaced_holdout_counts_and_a_remnant_of_one_does_not(tmp_path):
    life, holdout = Life(tmp_path, LOG, reference="holdout.parquet"), tmp_path / "holdout.parquet"
    first = REFERENCE[:2000]
    rescored = first.assign(score=first.score**2)
    for number, rows in enumerate([first, rescored, rescored[:84], first], 14):
        rows.to_parquet(holdout)
        life.night(number)
        assert ("has only 84 rows" in life.said) == (len(rows) == 84)
    assert reference_precision() == [precision(rows) for rows in (first, rescored, rescored, first)]
    one, two, three, four = column("reference_version")
    assert one == four != two == three


def test_an_edit_of_a_path_that_looks_like_a_secret_counts(tmp_path):
    life, holdouts = Life(tmp_path, LOG), [REFERENCE[:1000], REFERENCE[1000:2000]]
    for key, rows in enumerate(holdouts):
        (tmp_path / f"model_key={key}").mkdir()
        rows.to_parquet(tmp_path / f"model_key={key}/holdout.parquet")
        life.edit(reference=f"model_key={key}/holdout.parquet")
        life.night(14 + key)
    assert reference_precision() == list(map(precision, holdouts))


def test_an_edit_after_a_purge_says_why_it_cannot_go_on(tmp_path):
    life = Life(tmp_path, LOG)
    life.night(14)
    before = results(14)
    life.write(LOG[14 * 400 - 84 :])
    life.edit(threshold=0.4)
    life.night(15, status=1)
    assert "has only 84 rows and 84 labels left, and had 5,600 rows" in life.said
    life.edit(threshold=None)
    assert life.night(15)["action"] == "ok"
    assert results(14) == before and stored("select row_count from reference_versions") == [(5600,)]


def test_an_edit_of_the_reference_counts_after_a_rebaseline(tmp_path):
    life = Life(tmp_path, LOG)
    life.command("rebaseline", "--day", day(14), "--start", day(7), "--end", day(13))
    life.night(14)
    life.edit(reference={"start": day(0), "end": day(4)})
    life.night(15)
    assert reference_precision() == [precision(LOG[LOG.day.between(*days)]) for days in ((7, 13), (0, 4))]


@pytest.mark.parametrize(
    ("source", "counts"),
    [
        ({"path": "logs/model_key=%s/a.csv"}, True),
        ({"path": "s3://bucket/model_key=%s/a.csv?region=eu"}, True),
        ({"url": "postgresql://me:pw@db/x", "query": "select * from log where model_key=%s"}, True),
        ({"url": "postgresql://me:pw%s@db/x", "table": "log"}, False),
        ({"path": "s3://bucket/a.csv?token=%s"}, False),
    ],
)
def test_only_credentials_are_left_out_of_a_version(tmp_path, source, counts):
    life, versions = Life(tmp_path, LOG[:1]), set()
    for value in "12":
        life.edit(source={key: text.replace("%s", value) for key, text in source.items()})
        monitor = load_monitor(life.file)
        versions.add(digest(shaping_settings(monitor, monitor.reference)))
    assert len(versions) == 1 + counts
