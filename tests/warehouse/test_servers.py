"""PostgreSQL as it is found in the wild."""

import pytest

import whydrift
from tests.services import running_pgbouncer
from tests.small_model import contents, scored_log, write_monitor

PLAN = "тариф…"


@pytest.fixture
def file(tmp_path):
    log = scored_log(days=16, rows=100).rename(columns={"plan": PLAN})
    return write_monitor(tmp_path, log=log, features=["income", PLAN], target=None)


def test_behind_a_pooler_in_transaction_mode(postgres, postgres_url, file):
    with running_pgbouncer(postgres) as port:
        url = postgres_url.replace(f":{postgres.port}/", f":{port}/")
        for _ in range(2):
            whydrift.backfill(file, "2024-01-15", "2024-01-16", warehouse=url)
    assert len(contents(postgres_url)["verdicts"]) == 2


def test_sql_ascii_keeps_any_text(postgres, file):
    with postgres.database("SQL_ASCII") as url:
        whydrift.run(file, "2024-01-15", warehouse=url)
        assert PLAN in {row["feature"] for row in contents(url)["feature_drift"]}


def test_latin1_is_refused_before_the_first_text_that_it_lacks(postgres, file):
    with postgres.database("LATIN1") as url, pytest.raises(whydrift.WhydriftError, match="is LATIN1.*ENCODING 'UTF8'"):
        whydrift.run(file, "2024-01-15", warehouse=url)
