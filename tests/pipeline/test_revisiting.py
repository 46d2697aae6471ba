"""A night judges again the days that gained, and never makes one poorer."""

import pandas as pd
import pytest

from tests.operations.support import day, headlines, receiving
from tests.pipeline.life import Life, column, numbered_log, results, stored, without
from whydrift.pipeline import inventory, revisiting

LOG = numbered_log(20)


def test_a_rotated_labels_file_leaves_an_incident_as_it_was(tmp_path):
    log = numbered_log(20, changed_from=14)
    with receiving() as receiver:
        life = Life(tmp_path, log, log, notify=[receiver.url])
        life.backfill(14, 17)
        life.night(18)
        before, told = results(18), headlines(receiver)
        life.write(labels=log[:0])
        assert life.night(19)["action"] != "ok"
    assert results(18) == before
    assert "lost rows or labels of 2024-01-15 to 2024-01-19, so their results are kept" in life.said
    assert headlines(receiver) == told and len(told) == 1
    assert column("resolved_day", "incidents") == [None]


@pytest.mark.parametrize("keys", [{}, {"absent_means": 0}])
def test_labels_that_were_rotated_away_are_missed_though_others_have_come(tmp_path, keys):
    positives = LOG[LOG.label == 1]
    life = Life(tmp_path, LOG, pd.concat([LOG[LOG.day < 14], positives[positives.index % 400 < 150]]).drop_duplicates())
    life.edit(labels={"source": "labels.parquet", "wait_days": 1} | keys)
    life.night(14)
    before = results(14)
    life.write(labels=LOG[(LOG.day < 14) | (LOG.index % 400 >= 150)])
    life.night(15)
    assert results(14) == before and "lost rows or labels of 2024-01-15" in life.said


def test_only_a_person_replaces_a_day_that_retention_has_cut(tmp_path):
    life = Life(tmp_path, LOG)
    life.backfill(14, 15)
    before = results(15)
    life.write(LOG[15 * 400 - 120 :])
    life.night(16)
    assert results(15) == before and "2024-01-15, so its results are kept" in life.said
    life.tonight(14)
    assert results(15) == before
    life.night(14)
    assert column("row_count") == [120, 400, 400]
    assert "replaced the results of 2024-01-15. They rested on 400 rows and 400 labels, and now on 120" in life.said


@pytest.mark.parametrize("edit", [{"source": "other.parquet"}, {"target": "other"}])
def test_another_source_rewrites_no_earlier_day(tmp_path, edit):
    life = Life(tmp_path, without(LOG, 15).assign(other=1 - LOG.label))
    life.backfill(14, 15)
    before = results(15)
    numbered_log(20, rows=500).to_parquet(tmp_path / "other.parquet")
    life.edit(**edit)
    life.night(16)
    assert results(15) == before and "now reads other rows or labels" in life.said
    assert column("resolved_day", "incidents")[0] is None


def test_a_variable_that_leads_to_another_log_rewrites_no_earlier_day(tmp_path, monkeypatch):
    monkeypatch.setenv("LOG", "churn.parquet")
    life = Life(tmp_path, without(LOG, 15), source="${LOG}")
    life.backfill(14, 15)
    before = results(15)
    pd.concat([LOG[LOG.day < 14], numbered_log(20, rows=500)[14 * 500 :]]).to_parquet(tmp_path / "other.parquet")
    monkeypatch.setenv("LOG", "other.parquet")
    life.night(16)
    assert results(15) == before and "now reads other rows or labels" in life.said


def test_a_log_that_has_moved_still_gets_its_labels_though_a_row_was_erased(tmp_path):
    life = Life(tmp_path, without(LOG, [14, 15], "label"))
    life.backfill(14, 15)
    without(LOG, 15, "label").to_parquet(tmp_path / "moved.parquet")
    life.edit(source="moved.parquet")
    life.night(16)
    assert column("labelled_count") == [400, 0, 400]
    life.edit(source="churn.parquet")
    life.write(LOG.drop(15 * 400))
    life.night(17)
    assert column("labelled_count") == [400, 399, 400, 400]


@pytest.mark.parametrize("large", [False, True])
def test_days_that_are_completed_or_repaired_are_judged_again_with_no_target(tmp_path, monkeypatch, large):
    monkeypatch.setattr(inventory, "CHEAP_CELLS", 1000 if large else inventory.CHEAP_CELLS)
    twice = LOG[LOG.day == 16]
    life = Life(tmp_path, pd.concat([without(LOG, [14, 15])[: 17 * 400 + 97], twice]), target=None)
    life.backfill(14, 18)
    assert column("row_count") == [400, 400, 800, 97, 0]
    assert column("action", "verdicts")[:2] == ["fix_data"] * 2
    life.write(LOG)
    life.night(19)
    assert column("row_count") == [400] * 6
    assert column("action", "verdicts") == ["ok"] * 6


def test_a_night_reads_no_feature_of_a_large_sound_log_and_judges_no_day_twice(tmp_path, monkeypatch):
    life = Life(tmp_path, LOG, LOG)
    life.backfill(14, 15)
    read, real, judged = [], revisiting.take_inventory, []
    monkeypatch.setattr(revisiting, "take_inventory", lambda *a, in_full: read.append(in_full) or real(*a, in_full))
    monkeypatch.setattr(revisiting, "_with_a_reference", lambda _, days: judged.extend(days) or days)
    life.night(16)
    monkeypatch.setattr(inventory, "CHEAP_CELLS", 1000)
    life.night(17)
    assert (read, judged, life.said) == ([True, False], [], "")


def test_labels_that_came_during_missed_nights_are_not_passed_over(tmp_path):
    life = Life(tmp_path, without(LOG, 14, "label"), labels=None)
    life.edit(labels={"wait_days": 2})
    life.night(14)
    life.write(LOG)
    life.night(19)
    assert stored("select labelled_count from days") == [(400,), (400,)]


def test_a_copy_that_keeps_the_name_is_refused_until_the_original_is_gone(tmp_path):
    life = Life(tmp_path, LOG)
    life.night(14)
    before, original = results(15), life.file
    life.file = tmp_path / "copy.yaml"
    life.file.write_text(original.read_text().replace("churn.parquet", "other.parquet"))
    LOG.assign(score=0.5).to_parquet(tmp_path / "other.parquet")
    for arguments in (["run", "--day", day(15)], ["backfill", "--start", day(14), "--end", day(14)]):
        life.command(*arguments, status=1)
        assert "both have the name 'churn'" in life.said
    assert results(15) == before and column("model", "failures") == ["broken_copy.yaml"]
    original.unlink()
    life.night(15)
    assert results(14) == before
