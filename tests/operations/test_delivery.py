import io
import logging

import pytest

from tests.operations import services
from tests.operations.support import day
from tests.services import free_port
from whydrift.notifications.delivery import Message, check, send

TITLE = f"whydrift: {'m' * 100}, incident of {day(0)}"
LONG = "Incident opened: fix_data\n" + "a_<b> & *c* is null in 41% of rows, café. " * 1500


@pytest.mark.filterwarnings("ignore:Unverified HTTPS")
@pytest.mark.parametrize("service", [services.pager_duty, services.slack_blocks, services.teams, services.mail])
def test_a_long_message_is_cut_to_what_the_service_takes(service, monkeypatch):
    with service(monkeypatch) as server:
        assert send(server.url, Message(day(0), "opened", "fix_data", TITLE, LONG)) is None
    (text,) = (each.replace("\\", "") for each in server.received)
    assert TITLE in text
    assert "Incident opened: fix_data" in text
    assert "is null in 41% of rows, café" in text.replace("\xa0", " ")


@pytest.mark.filterwarnings("ignore:Unverified HTTPS")
@pytest.mark.parametrize("service", [services.pager_duty, services.teams])
def test_the_services_refuse_it_whole(service, monkeypatch):
    with service(monkeypatch) as server:
        url = server.url + ("&" if "?" in server.url else "?") + "overflow=upstream"
        assert "error=4" in send(url, Message(day(0), "opened", "fix_data", TITLE, LONG))


def test_users_text_mentions_nobody(receiver):
    assert send(receiver.url, Message(day(0), "opened", "fix_data", "title", "@everyone and <b>x</b>")) is None
    assert receiver.messages[0]["message"] == "@\N{WORD JOINER}everyone and <b>x</b>"


def test_problems_hold_no_part_of_the_address(caplog):
    caplog.set_level(logging.DEBUG)  # pytest's own handler also listens to loggers that do not propagate
    logging.root.addHandler(handler := logging.StreamHandler(logged := io.StringIO()))
    assert "not an Apprise URL" in check("nonsense://s3cr3t")
    closed = f"json://user:s3cr3t@127.0.0.1:{free_port()}/s3cr3t"
    problem = send(closed, Message(day(0), "opened", "fix_data", "title", "body"))
    logging.root.removeHandler(handler)
    assert "Connection error" in problem
    assert "s3cr3t" not in problem + logged.getvalue()
