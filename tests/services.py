"""Real servers for the tests, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Postgres:
    def __init__(self, port):
        self.port = port

    def url(self, database):
        return f"postgresql+psycopg://postgres@127.0.0.1:{self.port}/{database}"

    def execute(self, statement):
        import psycopg

        with psycopg.connect(host="127.0.0.1", port=self.port, user="postgres", autocommit=True) as connection:
            connection.execute(statement)

    @contextmanager
    def database(self, encoding="UTF8"):
        """The URL of a new, empty database."""
        name = f"test_{uuid.uuid4().hex}"
        self.execute(f"CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0")
        yield self.url(name)
        self.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


@contextmanager
def running_postgres():
    pytest.importorskip("psycopg", reason="psycopg is not installed")
    # Debian keeps the server's programs off the PATH.
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        pytest.skip("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory(prefix="whydrift-postgres-") as folder:
        as_owner = []
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(folder, "postgres")
            as_owner = ["runuser", "-u", "postgres", "--"]

        def run(program, *arguments):
            command = [*as_owner, Path(initdb).resolve().with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, cwd=folder, stdout=subprocess.DEVNULL)

        port = free_port()
        settings = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync=off"
        run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "--options", settings)
        try:
            yield Postgres(port)
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@contextmanager
def running_mariadb():
    """Yields the URL of an empty database, on a server whose zone is not UTC."""
    pymysql = pytest.importorskip("pymysql", reason="PyMySQL is not installed")
    if not (program := shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("MariaDB is not installed")
    with tempfile.TemporaryDirectory(prefix="whydrift-mariadb-") as folder:
        port = free_port()
        options = [f"--datadir={folder}", f"--socket={folder}/socket", "--bind-address=127.0.0.1", f"--port={port}"]
        options += ["--skip-grant-tables", "--skip-innodb", "--default-storage-engine=Aria", "--user=root"]
        Path(folder, "logs").mkdir()
        command = [program, "--no-defaults", *options, "--default-time-zone=+05:30"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
            try:
                while server.poll() is None:
                    with suppress(pymysql.OperationalError), pymysql.connect(host="127.0.0.1", port=port, user="root"):
                        break
                    time.sleep(0.05)
                yield f"mysql+pymysql://root@127.0.0.1:{port}/logs"
            finally:
                server.kill()


@contextmanager
def running_pgbouncer(postgres):
    """In transaction mode, with one connection to the server for all clients. Yields its port."""
    if not (program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("PgBouncer is not installed")
    with tempfile.NamedTemporaryFile("w", suffix=".ini") as settings:
        settings.write(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=postgres\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {(port := free_port())}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        settings.flush()
        as_owner = ["--user", "postgres"] if os.geteuid() == 0 else []
        with subprocess.Popen([program, *as_owner, settings.name], stderr=subprocess.PIPE, text=True) as server:
            try:
                assert any("process up" in line for line in server.stderr)
                threading.Thread(target=server.stderr.read, daemon=True).start()
                yield port
            finally:
                server.kill()


@contextmanager
def running_s3(monkeypatch):
    """An S3-compatible server. Yields the options of a URL that reaches it; no client looks anywhere else."""
    server = pytest.importorskip("moto.server", reason="moto is not installed")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
    port = free_port()
    s3 = server.ThreadedMotoServer("127.0.0.1", port, verbose=False)
    s3.start()
    try:
        yield f"endpoint_override=127.0.0.1:{port}&scheme=http&region=us-east-1"
    finally:
        s3.stop()
