"""What is told of stored incidents, which these tests write by hand."""

import lzma
import shutil
import sqlite3
from datetime import timedelta

import pytest

from tests.operations.services import trickling
from tests.operations.support import day, headlines, query, receiving, write_monitor
from tests.warehouse.keep_format import FORMATS
from whydrift.monitor import load_monitor
from whydrift.notifications import delivery, outbox
from whydrift.notifications.news import notify
from whydrift.warehouse import open_warehouse
from whydrift.warehouse.acknowledgements import acknowledge
from whydrift.warehouse.tables.results import loss_changes
from whydrift.warehouse.tables.verdicts import incidents, verdicts


class Model:
    def __init__(self, folder, *urls):
        self.monitor, self.warehouse = load_monitor(write_monitor(folder, notify=list(urls))), open_warehouse()

    def night(self, number, stored, revisited=(), loss=None):
        """`stored` has each incident's action by its first day, with a day after it if it was resolved."""
        rows, tonight = [], {"model": "churn", "day": day(number)}
        for first, action in stored.items():
            action, *resolved = action.split()
            end = day(int(resolved[0])) if resolved else None
            rows.append(
                {"model": "churn", "day": day(first), "action": action, "summary": f"Problem {first}."}
                | {"state": "resolved" if end else "ongoing", "last_day": day(number), "resolved_day": end}
            )
        lead = ([row for row in rows if not row["resolved_day"]] or rows or [{"day": None, "state": None}])[-1]
        with self.warehouse.writing("churn") as connection:
            connection.execute(incidents.delete())
            for row in rows:
                connection.execute(incidents.insert().values(row))
            connection.execute(verdicts.delete().where(verdicts.c.day == day(number)))
            about = {"action": "ok", "incident_day": lead["day"], "incident_state": lead["state"]}
            connection.execute(verdicts.insert().values(tonight | about))
            if loss:
                figures = {"metric": "log_loss", "reference_loss": 0.4, "change": loss, "usual_spread": 0.01}
                connection.execute(loss_changes.insert().values(tonight | figures))
        return notify(self.monitor, self.warehouse, list(map(day, revisited)))


@pytest.fixture
def model(tmp_path, receiver, pager):
    return Model(tmp_path, "${HOOK}", pager.url)


def test_each_incident_has_its_own_messages_and_alarm(warehouse_url, model, receiver, pager):
    model.night(1, {1: "investigate"})
    model.night(2, {1: "investigate", 2: "no_data"})
    for _ in range(2):
        model.night(3, {1: "fix_model", 2: "no_data"})
    assert len(pager.alarms) == 2
    model.night(4, {1: "fix_model", 2: "no_data 4"})
    (alarm,) = pager.alarms.values()
    assert "Problem 1." in alarm
    model.night(5, {1: "fix_model 5", 2: "no_data 4"})
    assert (pager.alarms, pager.pages) == ({}, 2)
    assert [(each["title"][-10:], each["message"].splitlines()[0]) for each in receiver.messages] == [
        ("2024-01-02", "Incident opened: investigate"),
        ("2024-01-03", "Incident opened: no_data"),
        ("2024-01-02", "Incident changed: investigate to fix_model"),
        ("2024-01-03", "Incident resolved: another is still open"),
        ("2024-01-02", "Incident resolved: ok"),
    ]


def test_old_incidents_are_news_only_when_late_labels_show_them(model, receiver):
    model.night(5, {1: "retrain 5"})
    assert receiver.messages == []
    for _ in range(2):
        model.night(5, {1: "retrain 5"}, revisited=[5])
    (headline,) = headlines(receiver)
    assert headline.startswith("Late labels show an incident")


def test_an_incident_that_vanishes_is_never_called_resolved(model, receiver, pager):
    model.night(1, {1: "retrain"})
    for number in (2, 3):
        model.night(number, {})
    assert headlines(receiver) == ["Incident opened: retrain", "Incident withdrawn: retrain"]
    assert len(pager.alarms) == 1


def test_an_incident_whose_first_day_moves_pages_once(model, pager):
    model.night(5, {5: "retrain"})
    model.night(6, {3: "retrain"})
    model.night(7, {3: "retrain 7"})
    assert (pager.alarms, len(pager.received)) == ({}, 1)


def test_an_incident_that_the_first_release_told_gets_no_second_page(tmp_path, receiver, whydrift):
    shutil.copytree(FORMATS / "0001", tmp_path, dirs_exist_ok=True)
    (tmp_path / "warehouse.db").write_bytes(lzma.decompress((tmp_path / "warehouse.db.xz").read_bytes()))
    with (file := tmp_path / "churn.yaml").open("a") as opened:
        opened.write("notify: ${HOOK}\n")
    with sqlite3.connect(tmp_path / "warehouse.db") as connection:
        connection.execute(
            "INSERT INTO notifications VALUES ('churn', ?, 1, '2024-01-20', 'opened', 'fix_data', 'whydrift: churn', "
            "'Incident opened', '2024-01-21 04:00:00', '2024-01-21 04:00:00', 1, NULL)",
            [outbox._recipient("${HOOK}")],
        )
    whydrift("run", file, "--day", "2024-01-21")
    assert receiver.messages == []
    whydrift("ack", "churn", "--false-alarm")
    whydrift("run", file, "--day", "2024-01-21")
    assert [(each["title"], each["type"]) for each in receiver.messages] == [("whydrift: churn", "success")]


def test_an_acknowledged_incident_is_quiet_until_its_loss_doubles_and_another_is_not(model, receiver):
    model.night(1, {1: "investigate"}, loss=0.1)
    acknowledge(model.warehouse, "churn", by="on call")
    model.night(2, {1: "retrain"}, loss=0.19)
    model.night(3, {1: "retrain", 3: "fix_model"}, loss=0.9)
    assert headlines(receiver) == ["Incident opened: investigate", "Incident opened: fix_model"]
    for number in (4, 5):
        model.night(number, {1: "retrain", 3: "fix_model 4"}, loss=0.21)
    assert headlines(receiver)[2:] == ["Incident still open: retrain", "Incident resolved: another is still open"]
    assert "the rise in loss is 0.21 on 2024-01-05, and was at most 0.1" in receiver.messages[2]["message"]


def test_failed_deliveries_are_kept_and_sent_in_order_with_no_secret_shown(warehouse_url, model, receiver):
    receiver.status = 500
    problems = model.night(1, {1: "fix_data"}) + model.night(2, {1: "retrain"})
    assert "entry 1 of `notify` was not delivered" in problems[0]
    assert "500" in problems[0]
    assert "s3cr3t" not in f"{problems}{query(warehouse_url, 'select * from notifications')}"
    receiver.status = 200
    assert model.night(3, {1: "retrain"}) == []
    assert headlines(receiver) == ["Incident opened: fix_data", "Incident changed: fix_data to retrain"]


def test_a_message_that_is_refused_blocks_no_other_and_never_undoes_a_later_one(model, receiver):
    receiver.refused = "opened: retrain"
    assert model.night(1, {1: "retrain"})
    assert model.night(2, {1: "retrain 2", 2: "fix_data"})
    receiver.refused = None
    assert model.night(3, {1: "retrain 2", 2: "fix_data"}) == []
    assert headlines(receiver) == ["Incident resolved: another is still open", "Incident opened: fix_data"]


def test_stale_messages_give_way_to_how_the_model_stands(model, receiver, monkeypatch):
    receiver.status = 500
    model.night(1, {1: "fix_data"})
    later = outbox.now() + timedelta(days=15)
    monkeypatch.setattr(outbox, "now", lambda: later)
    receiver.status = 200
    model.night(2, {1: "retrain"})
    assert headlines(receiver) == ["Incident opened: retrain"]


def test_a_recipient_that_fails_neither_blocks_nor_repeats_another(tmp_path, receiver):
    with receiving() as refusing:
        refusing.status = 500
        model = Model(tmp_path, refusing.url, "${UNSET_HOOK}", "${HOOK}")
        problems = model.night(1, {1: "fix_data"}) + model.night(2, {1: "fix_data"})
    assert len(receiver.messages) == 1
    assert "Export UNSET_HOOK" in problems[1]


def test_a_webhook_that_trickles_is_given_up_for_the_night(tmp_path, monkeypatch):
    monkeypatch.setattr(delivery, "TIMEOUT_SECONDS", 1)
    with trickling() as server:
        (problem,) = Model(tmp_path, server.url).night(2, {1: "retrain", 2: "fix_data"})
    assert "did not finish its answer" in problem
    assert len(server.received) <= 1


@pytest.mark.parametrize(
    ("base", "link"),
    [
        ("https://airflow.example.com/ml/", "https://airflow.example.com/ml/whydrift/models/churn?day=2024-01-02"),
        ("https://example.com/models.html", "https://example.com/models.html#model=churn&day=2024-01-02"),
    ],
)
def test_a_message_links_to_its_day(model, receiver, monkeypatch, base, link):
    monkeypatch.setenv("WHYDRIFT_BASE_URL", base)
    model.night(1, {1: "retrain"})
    assert receiver.messages[0]["message"].splitlines()[1] == link
