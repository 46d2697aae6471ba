import shutil
import signal
import subprocess
import sys
from datetime import date

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect, select

from tests.warehouse.processes import at_once
from whydrift import WhydriftError
from whydrift.warehouse import Warehouse, open_warehouse, schema
from whydrift.warehouse.address import engine_for
from whydrift.warehouse.migrations import upgrade
from whydrift.warehouse.tables import metadata
from whydrift.warehouse.tables.state import baselines

LATER_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9000", "{latest}"

def upgrade():
    with op.batch_alter_table("baselines", recreate="auto") as table:
        table.add_column(sa.Column("note", sa.Text()))
        table.drop_column("last_day")
    op.execute("UPDATE baselines SET note = 'migrated'")
"""


def test_the_migrations_give_the_tables_as_they_are_defined(warehouse_url):
    with Warehouse(engine_for(warehouse_url)).writing("") as connection:
        upgrade(connection, schema.MIGRATIONS)
        context = MigrationContext.configure(connection, opts={"version_table": schema.version_table.name})
        assert compare_metadata(context, metadata) == [], "Run: make migration NAME='What changed'"
        assert schema.revision_of(connection) == schema.latest_revision()
        for table in metadata.sorted_tables:  # Alembic does not compare primary keys
            stored = inspect(connection).get_pk_constraint(table.name)["constrained_columns"]
            assert stored == [column.name for column in table.primary_key]


def test_an_up_to_date_warehouse_opens_without_alembic_while_another_process_holds_its_lock(warehouse_url):
    script = "import sys, whydrift.warehouse as w; w.open_warehouse(); sys.exit('alembic' in sys.modules)"
    with open_warehouse().writing(""):
        assert subprocess.run([sys.executable, "-c", script], timeout=120).returncode == 0


def test_a_warehouse_of_a_newer_release_is_refused(warehouse_url):
    with open_warehouse().writing("") as connection:
        connection.execute(schema.version_table.update().values(version_num="9000"))
    with pytest.raises(WhydriftError, match="newer release.*9000.*pip install --upgrade"):
        open_warehouse()


def test_the_tables_of_other_programs_are_left_alone(warehouse_url):
    database = Warehouse(engine_for(warehouse_url))
    with database.writing("") as connection:
        connection.exec_driver_sql("CREATE TABLE alembic_version (version_num TEXT)")
        connection.exec_driver_sql("CREATE TABLE performance (review TEXT)")
    with pytest.raises(WhydriftError, match="did not create.*: performance\\. "):
        open_warehouse()
    with database.writing("") as connection:
        connection.exec_driver_sql("DROP TABLE performance")
    with open_warehouse().reading() as connection:
        assert connection.exec_driver_sql("SELECT * FROM alembic_version").all() == []


def test_a_killed_migration_changes_nothing_and_several_at_once_migrate_once(warehouse_url, tmp_path):
    later = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
    (later / "versions" / "9000_later.py").write_text(LATER_MIGRATION.format(latest=schema.latest_revision()))
    row = {"model": "m", "day": date(2024, 3, 1), "first_day": date(2024, 2, 1), "last_day": date(2024, 2, 28)}
    with (warehouse := open_warehouse()).writing("m") as connection:
        connection.execute(baselines.insert().values(row))
    migrate, call = "tests.warehouse.processes.open_with_migrations", (warehouse_url, later)

    for statement in ("ALTER TABLE", "UPDATE baselines", "UPDATE whydrift_version"):
        assert at_once(migrate, [call], kill_after=statement) == [-signal.SIGKILL]
        with open_warehouse().reading() as connection:
            assert connection.execute(select(*baselines.c[*row])).one()._asdict() == row

    assert at_once(migrate, [call] * 3) == [0, 0, 0]
    with warehouse.reading() as connection:
        assert connection.exec_driver_sql("SELECT model, note FROM baselines").all() == [("m", "migrated")]
        assert connection.scalars(select(schema.version_table)).all() == ["9000"]
