from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import whydrift
from tests.operations.support import NORTH, Story, day, scored_log
from whydrift.errors import WhydriftError
from whydrift.retraining.requesting import request_retraining
from whydrift.retraining.requests import mark_announced

pytestmark = pytest.mark.usefixtures("warehouse_url")


def offered(story, night):
    return request_retraining(story.monitor, story.warehouse, day(night))


def nights(story, first, letters):
    """The days of all requests after these nights."""
    for offset, letter in enumerate(letters):
        story.publish(first + offset, letter)
        offered(story, first + offset)
    return [request.day for request in whydrift.retrain_requests("churn")]


def test_a_request_carries_the_evidence_and_a_window_without_broken_days(tmp_path):
    story = Story(tmp_path, retraining={"window_days": 10})
    story.publish(14, "d....dd....c")
    request = offered(story, 25)
    assert (request.day, request.cause, request.state) == (day(25), "concept", "requested")
    assert "The north changed." in request.reason
    assert (request.suspects, request.segments) == (["region"], [NORTH])
    assert request.training_days == [day(number) for number in (16, 17, 18, 21, 22, 23, 24, 25)]


def test_one_incident_makes_one_request_through_reruns_and_a_flicker(tmp_path):
    story = Story(tmp_path, retraining={"cool_down_days": 0})
    assert nights(story, 14, ".cc.c") == [day(15)]
    assert nights(story, 15, "c") == [day(15)]
    assert nights(story, 14, "c") == [day(15)]  # the incident now opens a day earlier


def test_a_new_incident_waits_for_the_cool_down_and_replaces_a_request_that_nobody_took(tmp_path):
    assert nights(Story(tmp_path), 14, "c....ccccc") == [day(14), day(22)]
    assert [request.state for request in whydrift.retrain_requests("churn")] == ["superseded", "requested"]


@pytest.mark.parametrize(("letters", "night"), [("cd", 15), ("cd", 14), ("cd.", 16), ("c....", 14), ("uuu", 16)])
def test_no_request_when_the_data_broke_or_the_trouble_is_over_or_unexplained(tmp_path, letters, night):
    story = Story(tmp_path)
    story.publish(14, letters)
    assert offered(story, night) is None
    assert whydrift.retrain_requests("churn") == []


def test_retraining_can_be_switched_off(tmp_path):
    assert nights(Story(tmp_path, retraining={"enabled": False}), 14, "c") == []


def test_days_that_still_await_labels_do_not_overtake_a_late_verdict(tmp_path):
    log = scored_log(22)
    log.loc[log["at"].dt.date > day(15), "label"] = np.nan
    story = Story(tmp_path, log)
    story.publish(14, ".c......")
    assert offered(story, 21).day == day(15)


def test_a_muted_outage_is_left_out_of_the_window(tmp_path):
    story = Story(tmp_path, mute=[{"start": day(14), "end": day(15)}])
    story.publish(14, "dd.c")
    assert offered(story, 17).excluded_days == [day(14), day(15)]


def test_a_request_is_offered_until_its_event_is_confirmed(tmp_path):
    story = Story(tmp_path)
    story.publish(14, "c")
    request = offered(story, 14)
    assert offered(story, 14) == request  # the task crashed after the row
    story.publish(15, "d")
    assert offered(story, 15) is None
    story.publish(16, "c")
    assert offered(story, 16) == request
    mark_announced(story.warehouse, "churn", request.day)
    assert offered(story, 16) is None
    whydrift.update_request(request, "requested")
    assert offered(story, 16) == request


def test_runs_at_the_same_time_write_one_request_and_one_job_takes_it(tmp_path):
    story = Story(tmp_path)
    story.publish(14, "c")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: offered(story, 14), range(4)))
        (taken,) = filter(None, pool.map(lambda job: whydrift.take_request("churn", by=job), "abcd"))
    assert whydrift.retrain_requests("churn") == [taken]
    assert taken.state == "running"


def test_a_job_keeps_its_request_until_it_ends(tmp_path):
    nights(Story(tmp_path), 14, "c")
    request = whydrift.take_request("churn", by="job")
    whydrift.update_request(request, "failed", "Out of memory.")
    assert whydrift.take_request("churn", by="another") is None
    assert whydrift.take_request("churn", by="job") == request
    whydrift.update_request(request, "promoted", "Better.")
    assert whydrift.take_request("churn", by="job") is None
    assert [(each.state, each.note) for each in whydrift.retrain_requests("churn")] == [("promoted", "Better.")]
    with pytest.raises(WhydriftError, match="'done' is not a state"):
        whydrift.update_request(request, "done")
