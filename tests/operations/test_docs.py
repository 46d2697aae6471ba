import re

import pytest
import yaml
from sklearn.metrics import log_loss

import whydrift
from tests.live.compose import CHECKOUT
from tests.operations.support import Story, day, query, scored_log
from whydrift.monitor.operations import OperationSettings
from whydrift.notifications.news import notify
from whydrift.retraining.requesting import request_retraining


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (CHECKOUT / "docs" / page).read_text(), re.S)


@pytest.mark.parametrize("page", ["deployment.md", "retraining.md"])
def test_the_defaults_are_those_shown(page):
    assert OperationSettings(**yaml.safe_load(blocks(page, "yaml")[0])) == OperationSettings()


def test_the_sql_for_a_dashboard(tmp_path, warehouse_url):
    log = scored_log(18).assign(version="v1")
    story = Story(tmp_path, log, model_version="version", notify="${UNSET_HOOK}")
    whydrift.backfill(story.file, day(14), day(15))
    story.publish(16, "c")
    request_retraining(story.monitor, story.warehouse, day(16))
    notify(story.monitor, story.warehouse)

    (standing,), (request,), (version,), (message,) = (query(warehouse_url, sql) for sql in blocks("tables.md", "sql"))
    measured = log[log["at"].dt.date.between(day(14), day(15))]
    assert standing[2:4] == ("retrain", "concept")
    assert request[2:4] == ("requested", "region")
    assert version[3:] == (pytest.approx(log_loss(measured["label"], measured["score"])), 800)
    assert message[2:4] == ("opened", 1)
