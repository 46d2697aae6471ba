import sqlite3
import sys
import traceback
from datetime import date

import pytest
from sqlalchemy import func, select

from tests.services import free_port
from whydrift import WhydriftError
from whydrift.warehouse import open_warehouse
from whydrift.warehouse.tables.state import baselines


def refusal(url, **options):
    with pytest.raises(WhydriftError) as caught:
        open_warehouse(url, **options)
    shown = "".join(traceback.format_exception(caught.value, limit=0))
    assert "hunter" not in shown
    return shown


@pytest.mark.parametrize(
    ("url", "fix"),
    [
        ("results.db", "sqlite:///path/to/file.db"),
        ("postgresql:/me:hunter2@127.0.0.1/db", "not a database URL"),
        ("postgresql://me:hunter2", "not a database URL"),
        ("postgresql://me:a@hunter2@127.0.0.1/db", "%40"),
        ("postgresql+nothing://me:hunter2@127.0.0.1/db", "pip install 'psycopg"),
        ("mysql://me:hunter2@127.0.0.1/db", "must be SQLite or PostgreSQL"),
        ("sqlite://", "path of a file"),
        ("sqlite:///:memory:", "path of a file"),
    ],
)
def test_a_wrong_url_gets_its_fix_and_keeps_its_password(url, fix):
    assert fix in refusal(url)


def test_a_missing_driver_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert "pip install 'psycopg" in refusal(f"postgresql://me:hunter2@127.0.0.1:{free_port()}/db")


@pytest.mark.parametrize("form", ["postgres://me:hunter2@{}/db", "postgresql://me@{}/db?password=hunter2"])
def test_an_unreachable_server(form):
    pytest.importorskip("psycopg")
    address = f"127.0.0.1:{free_port()}"
    message = refusal(form.format(address))
    assert address in message
    assert "Check that the database is up" in message


def test_a_sqlite_file_in_no_folder(tmp_path):
    assert "Check that its folder exists" in refusal(f"sqlite:///{tmp_path}/absent/results.db")


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (file := tmp_path / "notes.txt").write_text("Some notes. " * 20)
    assert "another file" in refusal(f"sqlite:///{file}")
    assert file.read_text() == "Some notes. " * 20


def test_reading_creates_nothing(warehouse_url, tmp_path):
    for _ in range(2):
        assert "no warehouse" in refusal(warehouse_url, create=False)
    assert not list(tmp_path.iterdir())


def test_the_default_is_a_file_in_the_folder_where_it_was_opened(tmp_path, monkeypatch):
    monkeypatch.delenv("WHYDRIFT_WAREHOUSE")
    monkeypatch.chdir(tmp_path)
    warehouse = open_warehouse()
    monkeypatch.chdir(tmp_path.parent)
    with warehouse.writing("m") as connection:
        connection.execute(baselines.insert().values(model="m", day=date(2024, 1, 1)))
    assert sqlite3.connect(tmp_path / "whydrift.db").execute("SELECT model FROM baselines").fetchall() == [("m",)]


def test_a_reader_sees_one_snapshot(postgres_url):
    warehouse, count = open_warehouse(postgres_url), select(func.count()).select_from(baselines)
    with warehouse.reading() as reader:
        assert reader.scalar(count) == 0
        with warehouse.writing("m") as writer:
            writer.execute(baselines.insert().values(model="m", day=date(2024, 1, 1)))
        assert reader.scalar(count) == 0
    with warehouse.reading() as reader:
        assert reader.scalar(count) == 1


def test_a_schema_of_its_own(postgres_url):
    with (public := open_warehouse(postgres_url)).writing("") as connection:
        connection.exec_driver_sql("CREATE SCHEMA whydrift")
    with open_warehouse(f"{postgres_url}?options=-csearch_path%3Dwhydrift").writing("m") as connection:
        connection.execute(baselines.insert().values(model="m", day=date(2024, 1, 1)))
    with public.reading() as connection:
        assert connection.exec_driver_sql("SELECT model FROM whydrift.baselines").all() == [("m",)]
        assert connection.execute(select(baselines)).all() == []
