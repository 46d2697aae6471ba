"""A broken feed, through the commands."""

import pandas as pd
import pytest

from tests.operations.support import day, headlines, receiving
from tests.pipeline.life import Life, column, numbered_log, stored

LOG = numbered_log(24)


def actions(verdicts):
    return [verdict["action"] for verdict in verdicts]


def test_a_log_that_stops_opens_an_incident_on_the_second_working_day(tmp_path):
    log = LOG[(LOG["at"].dt.day_of_week < 5) & (LOG.day < 18)]  # day 18 is a Friday
    with receiving() as receiver:
        life = Life(tmp_path, log, notify=[receiver.url])
        life.backfill(17, 19)
        life.night(20)
        assert receiver.messages == []
        life.night(21)
    assert column("day", "incidents") == [str(day(21))] and headlines(receiver) == ["Incident opened: no_data"]


def test_a_collapse_pages_on_its_second_day(tmp_path):
    log = LOG[(LOG.day < 15) | (LOG.index % 400 < 28)]
    verdicts = Life(tmp_path, log).backfill(14, 17)
    assert actions(verdicts)[2:] == ["fix_data"] * 2 and column("day", "incidents") == [str(day(16))]
    assert "has 28 rows, against about 400" in verdicts[2]["summary"]


def test_a_day_that_is_loaded_again_is_named_and_nothing_is_invented(tmp_path):
    log = pd.concat([LOG, *[LOG[LOG.day == 15]] * 2, *[LOG[LOG.day == 16]] * 19])
    verdicts = Life(tmp_path, log).backfill(14, 16)
    assert actions(verdicts) == ["ok", "fix_data", "fix_data"] and "duplicates" in verdicts[1]["summary"]
    assert stored("select * from suspect_segments") == []


@pytest.mark.parametrize(("days", "share", "faulty"), [([15], 0.8, [15]), ([2, 3, 8, 12], 1, [])])
def test_unreadable_times_page_on_the_day_that_lost_its_rows_alone(tmp_path, days, share, faulty):
    lost = LOG.day.isin(days) & (LOG.index % 400 < 400 * share)
    verdicts = Life(tmp_path, LOG.assign(at=LOG["at"].astype(str).mask(lost, "soon"))).backfill(14, 20)
    assert [number for number, action in enumerate(actions(verdicts), 14) if action == "fix_data"] == faulty
    assert verdicts[0]["action"] == verdicts[-1]["action"] == "ok"


def test_labels_that_stop_joining_page_once_overdue_and_the_incident_outlives_their_return(tmp_path):
    life = Life(tmp_path, LOG, LOG.assign(id=LOG.id.mask(LOG.day >= 15, LOG.id.str.upper())))
    life.edit(labels={"source": "labels.parquet", "wait_days": 2})
    verdicts = life.backfill(14, 19)
    assert actions(verdicts) == ["ok"] * 4 + ["fix_data"] * 2
    assert "they still join" in verdicts[4]["summary"] and "`labels.wait_days` is 2" in verdicts[4]["summary"]
    life.write(labels=LOG)
    life.night(20)
    life.backfill(21, 23)
    assert stored("select day, resolved_day from incidents") == [(str(day(18)), str(day(22)))]
