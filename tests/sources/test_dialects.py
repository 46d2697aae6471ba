from datetime import date, datetime

import pytest
import sqlalchemy as sa
import sqlglot
from sqlalchemy.dialects import mssql, sqlite

from tests.services import running_mariadb
from tests.sources.logs import january, monitor_of, read, values
from whydrift.base.rows import NUMERIC
from whydrift.errors import WhydriftError
from whydrift.monitor import Source
from whydrift.sources import open_log, read_table
from whydrift.sources.statements import select_from

X, SECOND, NEW_YORK = {"x": NUMERIC}, date(2024, 1, 2), "America/New_York"
# In UTC. The first and the last are on the days either side of 2 January in New York.
TIMES = ["2024-01-02 04:59:59", "2024-01-02 05:00:00", "2024-01-03 04:59:59", "2024-01-03 05:00:00"]
FAR = ["2023-12-01 12:00:00", "2024-02-01 12:00:00"]


@pytest.fixture
def statements():
    sent = []

    def record(connection, cursor, statement, *rest):
        sent.append(" ".join(statement.split()))

    sa.event.listen(sa.Engine, "before_cursor_execute", record)
    yield sent
    sa.event.remove(sa.Engine, "before_cursor_execute", record)


def run(url, *statements):
    options = {"config": {"autoinstall_known_extensions": False}} if url.startswith("duckdb") else {}
    with sa.create_engine(url, poolclass=sa.NullPool, connect_args=options).begin() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)


def rows_of(written):
    return ", ".join(f"({written(time)}, {at})" for at, time in enumerate(TIMES + FAR))


def assert_only_the_day_is_read(source, statements, **keys):
    statements.clear()
    feed = open_log(monitor_of(source, timezone=NEW_YORK, **keys), X, january(2))
    assert sum(len(batch.table) for batch in feed.reader.read(feed.decode.request)) <= len(TIMES)
    on_the_log = [statement for statement in statements if " log" in statement or ".log" in statement]
    assert len(on_the_log) == 2 and on_the_log[0].endswith(("false", "false = 1", "0 = 1")) and ">=" in on_the_log[1]
    assert values(read(source, X, january(2), timezone=NEW_YORK, **keys)[SECOND], "x") == [1, 2]


def milliseconds(time):
    return int(datetime.fromisoformat(f"{time}Z").timestamp() * 1000)


@pytest.fixture(scope="module")
def mariadb():
    with running_mariadb() as url:
        yield url


@pytest.mark.parametrize("database", ["mariadb", "duckdb"])
@pytest.mark.parametrize("kind", ["instant", "datetime", "varchar(30)", "bigint"])
def test_every_statement_is_limited_to_the_day(request, tmp_path, statements, database, kind):
    url = request.getfixturevalue("mariadb") if database == "mariadb" else f"duckdb:///{tmp_path}/logs.duckdb"
    stored = kind if kind != "instant" else "timestamp null" if database == "mariadb" else "timestamptz"
    run(
        url,
        "set time_zone = '+00:00'" if database == "mariadb" else "set timezone = 'UTC'",
        f"create or replace table log (ts {stored}, x int)",
        f"insert into log values {rows_of(milliseconds if kind == 'bigint' else repr)}",
    )
    keys = {"timestamp_timezone": "UTC"} if kind in ("datetime", "varchar(30)") else {}
    assert_only_the_day_is_read({"url": url, "table": "log"}, statements, **keys)
    assert_only_the_day_is_read(
        {"url": url, "query": "with a as (select * from log) select * from a; -- all"}, statements, **keys
    )


def test_mysql_bits_json_and_zero_times(mariadb):
    run(
        mariadb,
        "set sql_mode = ''",
        "create or replace table odd (ts timestamp null, y bit(1), request json)",
        """insert into odd values ('2024-01-02 12:00', 1, '{"a": 5}'), ('2024-01-02 13:00', 0, '{"a": 6}'),
        ('2024-01-02 14:00', null, null), ('0000-00-00', 1, null)""",
    )
    rows = read({"url": mariadb, "table": "logs.odd"}, dict.fromkeys(["y", "request.a"], NUMERIC))[None]
    assert (values(rows, "y"), values(rows, "request.a")) == ([1, 0, None, 1], [5, 6, None, None])
    assert read_table(Source(url=mariadb, table="odd"))["ts"].is_null().to_pylist() == [False, False, False, True]


def test_duckdb_nested_values_under_a_name_of_three_parts(tmp_path):
    source = Source(url=f"duckdb:///{tmp_path}/lake.duckdb", table="lake.My Models.log")
    with pytest.raises(WhydriftError, match="no such file"):
        read_table(source)
    made = "select {'age': 31} as person, map {'k': 2} as counts, [0.5, 2]::float[2] as vector"
    run(source.url, 'create schema "My Models"', f'create table "My Models".log as {made}')
    expected = [{"person.age": 31, "counts.k": 2, "vector": [0.5, 2]}]
    assert read_table(source).to_pylist() == expected
    assert read_table(Source(url="duckdb:///:memory:", query=made)).to_pylist() == expected


def test_a_dialect_that_lowers_names_as_snowflakes_does(tmp_path, monkeypatch, statements):
    run(url := f"sqlite:///{tmp_path}/log.db", "create table log as select '2024-01-02' as SCORED_AT, 1 as x")
    monkeypatch.setattr(sqlite.base.SQLiteDialect, "requires_name_normalize", True)
    assert read_table(Source(url=url, table="log")).column_names == ["scored_at", "x"]
    assert statements[-1] == 'SELECT "SCORED_AT", "x" FROM log'


def test_sql_server_gets_with_at_the_start():
    query = (
        ";WITH a AS (SELECT ts, ')' AS x FROM log), b (ts, x) AS (SELECT * FROM a) -- select\nSELECT * FROM b; -- all"
    )
    select = select_from(Source(url="mssql://", query=query), mssql.dialect(), sa.column("x")).limit(1)
    found = str(select.compile(dialect=mssql.dialect(), compile_kwargs={"literal_binds": True}))
    expected = (
        "WITH a AS (SELECT ts, ')' AS x FROM log), b (ts, x) AS (SELECT * FROM a) "
        "SELECT TOP 1 x FROM (SELECT * FROM b) AS log"
    )
    assert sqlglot.parse(found, "tsql") == sqlglot.parse(expected, "tsql")
