"""Only evidence of recovery resolves an incident. Outcomes in the north flip on day 14, and stay so."""

import pytest

from tests.operations.support import headlines, receiving
from tests.pipeline.life import Life, column, numbered_log

LOG = numbered_log(23, changed_from=14)


@pytest.mark.parametrize("last_labelled", [17, 21])
def test_an_edit_of_the_segments_leaves_it_open(tmp_path, last_labelled):
    life = Life(tmp_path, LOG, LOG[LOG.day <= last_labelled])
    assert life.backfill(14, 17)[-1]["action"] == "retrain"
    life.edit(segments=["region"])
    actions = {verdict["action"] for verdict in life.backfill(18, 21)}
    assert column("resolved_day", "incidents") == [None]
    assert actions == {"retrain"} if last_labelled == 21 else "ok" not in actions


def test_labels_that_come_ninety_days_late_leave_it_open(tmp_path):
    log = numbered_log(108, changed_from=14, rows=400)
    log = log[(log.day < 18) | (log.day % 15 == 0) | (log.day == 107)]  # few days are run, since each takes time
    with receiving() as receiver:
        life = Life(tmp_path, log, log[log.day < 14], notify=[receiver.url])
        life.edit(labels={"source": "labels.parquet", "wait_days": 120})
        life.backfill(14, 17)
        for number in range(30, 107, 15):
            life.backfill(number, number)
        life.write(labels=log[log.day <= 17])
        assert life.night(107)["action"] != "ok"
    assert column("resolved_day", "incidents") == [None] and headlines(receiver) == ["Incident opened: retrain"]
