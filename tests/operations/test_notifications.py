import io
import logging
from datetime import timedelta

import pytest

import whydrift
from tests.operations.support import Story, day, headlines, query, receiving, write_monitor
from tests.services import free_port
from whydrift.errors import WhydriftError
from whydrift.notifications import outbox
from whydrift.notifications.delivery import Message, check, send
from whydrift.notifications.news import notify


@pytest.fixture
def logged(caplog):
    """All that reaches the root logger. pytest's own handler also listens to loggers that do not propagate."""
    caplog.set_level(logging.DEBUG)
    logging.root.addHandler(handler := logging.StreamHandler(text := io.StringIO()))
    yield text
    logging.root.removeHandler(handler)


@pytest.fixture
def story(tmp_path, warehouse_url, receiver):
    return Story(tmp_path, notify="${HOOK}")


def nights(story, first, letters):
    problems = []
    for offset, letter in enumerate(letters):
        story.publish(first + offset, letter)
        problems += notify(story.monitor, story.warehouse)
    return problems


def test_one_message_when_an_incident_opens_changes_and_resolves(story, receiver):
    assert nights(story, 14, ".ddcc....") == []
    nights(story, 15, "d")  # a rerun of an old day
    assert headlines(receiver) == [
        "Incident opened: fix_data",
        "Incident changed: fix_data to retrain",
        "Incident resolved: ok",
    ]
    opened, changed, resolved = receiver.messages
    assert "x is broken." in opened["message"]
    assert "Suspect 1: x (x is null)" in opened["message"]
    assert "Segment 1: region is north" in changed["message"]
    assert (opened["type"], resolved["type"]) == ("failure", "success")
    assert opened["title"] == resolved["title"] == "whydrift: churn"


def test_old_incidents_are_news_only_when_late_labels_show_them(story, receiver):
    story.publish(14, "cc.....")
    notify(story.monitor, story.warehouse)
    assert receiver.messages == []
    for _ in range(2):
        notify(story.monitor, story.warehouse, revisited=[day(14), day(15)])
    (headline,) = headlines(receiver)
    assert headline.startswith("Late labels show an incident")


def test_an_incident_that_corrected_labels_take_back_is_resolved(story, receiver):
    nights(story, 14, "c")
    nights(story, 14, ".")
    assert headlines(receiver) == ["Incident opened: retrain", "Incident resolved: ok"]


def test_failed_deliveries_are_kept_and_sent_in_order_with_no_secret_shown(story, receiver, warehouse_url, logged):
    receiver.status = 500
    problems = nights(story, 14, "dc")
    assert "entry 1 of `notify` was not delivered" in problems[0]
    assert "500" in problems[0]
    assert "s3cr3t" not in f"{problems}{logged.getvalue()}{query(warehouse_url, 'select * from notifications')}"
    receiver.status = 200
    assert nights(story, 16, "cc") == []
    assert headlines(receiver) == ["Incident opened: fix_data", "Incident changed: fix_data to retrain"]
    assert query(warehouse_url, "select attempts from notifications order by number") == [(3,), (1,)]


def test_stale_messages_give_way_to_how_the_model_stands(story, receiver, monkeypatch):
    receiver.status = 500
    nights(story, 14, "dc")
    later = outbox.now() + timedelta(days=15)
    monkeypatch.setattr(outbox, "now", lambda: later)
    receiver.status = 200
    nights(story, 16, "c")
    assert headlines(receiver) == ["Incident opened: retrain"]


def test_a_recipient_that_fails_neither_blocks_nor_repeats_another(tmp_path, receiver):
    with receiving() as refusing:
        refusing.status = 500
        problems = nights(Story(tmp_path, notify=[refusing.url, "${UNSET_HOOK}", "${HOOK}"]), 14, "dd")
    assert len(receiver.messages) == 1
    assert "Export UNSET_HOOK" in problems[1]


def test_a_failed_run_is_told_once(tmp_path, warehouse_url, receiver):
    file = write_monitor(tmp_path, notify="${HOOK}")
    for _ in range(2):
        with pytest.raises(WhydriftError, match="No data file"):
            whydrift.run(file, day(14))
    (headline,) = headlines(receiver)
    assert headline.startswith("The run for 2024-01-15 failed. No data file")


def test_a_failed_run_is_told_when_the_warehouse_is_down(tmp_path, receiver):
    with pytest.raises(WhydriftError):
        whydrift.run(write_monitor(tmp_path, notify="${HOOK}"), day(14), warehouse=f"sqlite:///{tmp_path}")
    assert "warehouse" in headlines(receiver)[0]


def test_users_text_mentions_nobody(receiver):
    assert send(receiver.url, Message(day(0), "opened", "fix_data", "title", "@everyone and <b>x</b>")) is None
    assert receiver.messages[0]["message"] == "@\N{WORD JOINER}everyone and <b>x</b>"


def test_problems_hold_no_part_of_the_address(logged):
    assert "not an Apprise URL" in check("nonsense://s3cr3t")
    closed = f"json://user:s3cr3t@127.0.0.1:{free_port()}/s3cr3t"
    problem = send(closed, Message(day(0), "opened", "fix_data", "title", "body"))
    assert "Connection error" in problem
    assert "s3cr3t" not in problem + logged.getvalue()
