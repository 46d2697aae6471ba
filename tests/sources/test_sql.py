import os
import subprocess
import sys
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa

from tests.services import free_port
from tests.sources.logs import drain, january, monitor_of, read, store, values
from whydrift.base.rows import CATEGORICAL, NUMERIC
from whydrift.errors import WhydriftError
from whydrift.monitor import Source, make_monitor
from whydrift.sources import open_log, read_table, sql

X = {"x": NUMERIC}
LOG = pd.DataFrame({"ts": pd.date_range("2024-01-01", periods=30), "x": np.arange(30.0)})
SECOND = date(2024, 1, 2)
OTHERS = "from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()"


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    server = request.getfixturevalue("postgres_url") if request.param == "postgres" else None
    return store(LOG, request.param, tmp_path, server)["url"]


def execute(url, statement):
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        result = connection.exec_driver_sql(statement)
        return result.all() if result.returns_rows else None


def test_the_database_picks_the_days(url):
    statements = []

    def record(connection, cursor, statement, *rest):
        statements.append(statement)

    feed = open_log(monitor_of({"url": url, "table": "log"}), X, january(10))
    sa.event.listen(sa.Engine, "before_cursor_execute", record)
    try:
        fetched = sum(len(batch.table) for batch in feed.reader.read(feed.decode.request))
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", record)
    assert 1 <= fetched <= 4
    assert statements and not any("2024" in statement for statement in statements)


@pytest.mark.parametrize("ending", ["", ";\n", " -- all of it", "; -- note; it's all", " /* a */ ;\n/* b; */\n"])
def test_a_query_keeps_its_colons_and_percent_signs(url, ending):
    query = f"with a as (select * from log) select ts, x, 'at :noon, 5%' as note from a where 'ab' like 'a%'{ending}"
    rows = read({"url": url, "query": query}, {**X, "note": CATEGORICAL}, january(2))[SECOND]
    assert (values(rows, "x"), values(rows, "note")) == ([1], ["at :noon, 5%"])


def test_awkward_names(stored):
    names = ["select", "net pay (€)", "a[0]", 'say "x"', "it's", "größe", "a.b", "5%", ":x", "Mixed", "x'); --"]
    rows = read(stored(pd.DataFrame({name: [at] for at, name in enumerate(names)})), dict.fromkeys(names, NUMERIC))[
        None
    ]
    assert [values(rows, name) for name in names] == [[at] for at in range(len(names))]


def test_a_table_name_is_never_run_as_sql(url):
    with pytest.raises(WhydriftError, match="Cannot read table"):
        read({"url": url, "table": "log; drop table log"}, X, january(2))
    assert execute(url, "select count(*) from log") == [(30,)]


def test_postgres_types_in_a_schema(postgres_url):
    execute(
        postgres_url,
        "create schema ml; create table ml.log as select date '2024-01-02' ts, 0.10::numeric(5,2) x, true flag, "
        "'NaN'::numeric gap, '00000000-0000-0000-0000-000000000001'::uuid who, 'ab'::char(4) code",
    )
    columns = {**dict.fromkeys(["x", "flag", "gap"], NUMERIC), "who": CATEGORICAL}
    rows = read({"url": postgres_url, "table": "ml.log"}, columns, january(2))[SECOND]
    assert [values(rows, name)[0] for name in columns] == [0.1, 1, None, "00000000-0000-0000-0000-000000000001"]
    cast = read({"url": postgres_url, "query": "select ts, x::int + 2 as x from ml.log"}, X, january(2))
    assert values(cast[SECOND], "x") == [2]


def test_a_query_cannot_write(postgres_url):
    execute(postgres_url, "create sequence counter")
    with pytest.raises(WhydriftError, match="read-only"):
        read({"url": postgres_url, "query": "select nextval('counter') as x"}, X)


def test_postgres_streams_and_its_loss_in_mid_read_is_a_clear_error(postgres_url):
    source = {"url": postgres_url, "query": "select generate_series(1, 100000000) x"}
    pieces = open_log(monitor_of(source), X, None).pieces()
    next(pieces)
    assert execute(postgres_url, f"select left(query, 4) {OTHERS} and state <> 'idle'") == [("COPY",)]
    execute(postgres_url, f"select pg_terminate_backend(pid, 5000) {OTHERS}")
    with pytest.raises(WhydriftError, match="Check that the database is up"):
        list(pieces)


def test_a_reader_that_stops_early_ends_its_query(postgres_url):
    source = {"url": postgres_url, "query": "select generate_series(1, 1000000000000) x"}
    assert read_table(Source(**source), at_least=3)["x"][:3].to_pylist() == [1, 2, 3]
    assert not execute(postgres_url, f"select query {OTHERS} and state = 'active'")


AWKWARD_VALUES = {
    "text": ["\ufeffmark", "", 'a "b", c', "two\r\nlines", "\\.", "\\N", " é ", "5%s"],
    "float8": ["0.1", "-0", "NaN", "Infinity", "-Infinity", "1e-320", "1.7976931348623157e308"],
    "float4": ["0.1", "16777216"],
    "int8": ["-9223372036854775808", "9007199254740993"],
    "numeric(9, 3)": ["5", "100", "0.25", "-0.001", "NaN"],
    "bool": ["true", "false"],
    "char(3)": ["a"],
    "date": ["0001-01-01", "9999-12-31"],
    "timestamp": ["2024-03-31 02:30:00.123456", "1969-12-31 23:59:59.9"],
    "interval": ["1 day 12 hours"],
    "inet": ["192.0.2.1"],
    "money": ["1.5"],
    "bit(1)": ["1"],
    "mood": ["sad"],
    "uuid": ["00000000-0000-0000-0000-000000000001"],
}


@pytest.mark.parametrize("kind", AWKWARD_VALUES)
def test_adbc_gives_what_psycopg_gives(postgres_url, kind, monkeypatch):
    execute(postgres_url, f"create type mood as enum ('sad'); create table log (x {kind})")
    with sa.create_engine(postgres_url, poolclass=sa.NullPool).begin() as connection:
        insert = sa.text(f"insert into log values (cast(:x as {kind}))")
        connection.execute(insert, [{"x": value} for value in [*AWKWARD_VALUES[kind], None]])

    def every_way():
        kinds = [NUMERIC] if kind == "interval" else [NUMERIC, CATEGORICAL]
        found = [read({"url": postgres_url, "table": "log"}, {"x": column})[None] for column in kinds]
        return [(values(rows, "x"), rows.problems) for rows in found]

    copied = every_way()
    monkeypatch.setattr(sql, "is_postgres", lambda connection: False)
    assert copied == every_way()


@pytest.mark.parametrize("kind", [NUMERIC, CATEGORICAL], ids=["numbers", "categories"])
def test_floats_that_travel_together_keep_their_columns_and_nulls(postgres_url, kind, monkeypatch):
    awkward = ", ".join(f"('{value}'::float8)" for value in AWKWARD_VALUES["float8"])
    query = f"""select x a, 7 b, -x c, 0.1::real d, 'text' e, null::float8 f, 2::float8 g
        from (values {awkward}, (null)) given (x)"""

    def columns():
        rows = read({"url": postgres_url, "query": query}, dict.fromkeys("abcdefg", kind))[None]
        return [values(rows, name) for name in "abcdefg"], rows.problems

    packed = columns()
    monkeypatch.setattr(sql, "is_postgres", lambda connection: False)
    assert packed == columns()


def test_a_float_that_travels_with_others_can_be_the_time(postgres_url):
    query = "select ts::float8, 1::float8 x, 2::float8 y, 3::float8 z from (values (1704196800), (null)) given (ts)"
    days = read({"url": postgres_url, "query": query}, dict.fromkeys("xyz", NUMERIC), january(2))
    assert [values(days[SECOND], name) for name in "xyz"] == [[1], [2], [3]]
    assert [(problem.column, problem.count) for problem in days[None].problems] == [("ts", 1)]


def test_postgres_ignores_the_zone_and_date_style_of_the_session(postgres_url):
    url = f"{postgres_url}?options=-c%20timezone%3DAsia/Kolkata%20-c%20datestyle%3DGerman"
    query = "select timestamptz '1800-01-02 03:04:05+00' a, date '2024-01-02' b"
    assert read_table(Source(url=url, query=query)).to_pylist() == [
        {"a": datetime(1800, 1, 2, 3, 4, 5, tzinfo=UTC), "b": SECOND}
    ]


def test_postgres_lists_nested_values_and_endless_dates(postgres_url):
    execute(postgres_url, "create type person as (age int, city text)")
    query = """select array[0.5, 2]::real[] a, array[0.1] b, '{"k": {"n": 3}}'::jsonb c, (31, 'Bern')::person d,
        date 'infinity' e"""
    assert read_table(Source(url=postgres_url, query=query)).to_pylist() == [
        {"a": [0.5, 2], "b": [0.1], "c.k.n": 3, "d.age": 31, "d.city": "Bern", "e": None}
    ]


def test_a_sqlite_file_is_beside_the_monitor_and_is_never_created(tmp_path):
    monitor = make_monitor(monitor_of({"url": "sqlite:///log.db", "table": "log"}).model_dump(), tmp_path)
    with pytest.raises(WhydriftError, match="no such file"):
        drain(open_log(monitor, X, None))
    store(LOG, "sqlite", tmp_path)
    assert len(drain(open_log(monitor, X, None))[None].table) == 30


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://user:hunter2@127.0.0.1:{port}/db",
        "postgres://user@corp:hunter2@127.0.0.1:{port}/db",
        "postgresql://127.0.0.1:{port}/db?password=hunter2",
        "postgresql://user:hunter2@127.0.0.1:port/db",
        "nosuchdatabase://user:hunter2@127.0.0.1/db",
        "user:hunter2@127.0.0.1/db",
    ],
)
def test_no_error_shows_the_password(url, monkeypatch):
    monkeypatch.setenv("DATABASE", url := url.format(port=free_port()))
    for given in (url, "${DATABASE}"):
        monitor = monitor_of({"url": given, "table": "log"})
        with pytest.raises(WhydriftError) as raised:
            drain(open_log(monitor, X, None))
        assert "hunter2" not in f"{raised.value} {monitor!r}"
        assert raised.value.__suppress_context__


def test_a_cause_hides_each_part_of_a_password():
    source = monitor_of({"url": "postgresql://user:hunter2@again@127.0.0.1/db", "table": "log"}).source
    assert source.cause("cannot resolve 'again@127.0.0.1'\nDETAIL") == "cannot resolve '***@127.0.0.1'"


def test_an_airflow_connection(postgres_url, tmp_path):
    pytest.importorskip("airflow.providers.postgres", reason="Airflow's PostgreSQL provider is not installed")
    store(LOG, "postgres", tmp_path, postgres_url)
    code = """
from whydrift.errors import WhydriftError
from whydrift.monitor import Source
from whydrift.sources import read_table
assert len(read_table(Source(connection="scores", table="log"))) == 30
try:
    read_table(Source(connection="unknown", table="log"))
except WhydriftError as error:
    print(error)
"""
    settings = {
        "AIRFLOW_HOME": str(tmp_path),
        "AIRFLOW_CONN_SCORES": postgres_url.replace("postgresql+psycopg", "postgres"),
    }
    result = subprocess.run([sys.executable, "-c", code], env=os.environ | settings, capture_output=True, text=True)
    assert "Cannot open the Airflow connection unknown" in result.stdout, result.stderr
